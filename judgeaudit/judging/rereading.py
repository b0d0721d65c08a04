"""Reads again, with no call, the stored replies that an earlier parser read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from judgeaudit.advice import Command
from judgeaudit.core.formatting import count
from judgeaudit.core.scores import Scores
from judgeaudit.judging.prompt import Call, CriterionPrompt
from judgeaudit.judging.unread_replies import RegexTimeBudget, timed_out
from judgeaudit.store.lookups import StoredReply
from judgeaudit.store.read import read_replies, read_run_and_replies
from judgeaudit.store.records import NOT_YET_READ, Attempt, as_rereading
from judgeaudit.store.write import RunWriter

_IN_DOUBT = "The reply was read again without the text that the judge saw, so its score is in doubt."


class RereadResult(BaseModel):
    """What `reread_replies` returns.

    Attributes:
        run: The run file's path.
        changed: The stored replies that now read differently.
        corrected: Those of them that had a score, and now have another.
        withdrawn: Those that had a score, and now have none.
        recovered: Those that had no score, and now have one.
    """

    schema_version: Literal[1] = 1
    run: str
    changed: int = 0
    corrected: int = 0
    withdrawn: int = 0
    recovered: int = 0

    @property
    def finding(self) -> str:
        """A sentence that says what changed."""
        if not self.changed:
            return "Every stored reply reads as it did."
        kinds = {
            "now with another score": self.corrected,
            "now with no score": self.withdrawn,
            "newly scored": self.recovered,
        }
        parts = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items() if number)
        return (
            f"Stored replies were read again, with no call: {self.changed:,} changed{f' ({parts})' if parts else ''}."
        )


class _Change(NamedTuple):
    stored: StoredReply
    now: Attempt


def reread_stored(writer: RunWriter, path: Path) -> RereadResult:
    """Add a row for each stored reply that now reads differently. No earlier row is touched."""
    result = RereadResult(run=str(path))
    for stored, now in _changes(writer.replies_to_read()):
        writer.add(stored.key, as_rereading(now), stored.run)
        result.changed += 1
        result.corrected += stored.status == now.status == "ok"
        result.withdrawn += stored.status == "ok" != now.status
        result.recovered += stored.status != "ok" == now.status
    return result


def misreading_notes(path: Path) -> tuple[str, ...]:
    """Return a note if stored replies now read differently, for a command that takes the scores as they are stored."""
    return _notes_on(read_replies(path, _count_changes), path)


def read_run_and_misreadings(path: str | os.PathLike[str]) -> tuple[Scores, tuple[str, ...]]:
    """Return a run file's scores as they are stored, and its `misreading_notes`."""
    scores, changed = read_run_and_replies(path, _count_changes)
    return scores, _notes_on(changed, Path(path))


def _count_changes(replies: Iterable[StoredReply]) -> int:
    return sum(1 for _ in _changes(replies))


def _notes_on(changed: int, path: Path) -> tuple[str, ...]:
    if not changed:
        return ()
    named = f"./{path}" if str(path).startswith("-") else str(path)
    return (
        f"{count(changed, 'stored judgment')} may be misread: today's parser reads the same replies differently. "
        f"Run {Command('reread', named)}, which makes no call.",
    )


def _changes(replies: Iterable[StoredReply]) -> Iterator[_Change]:
    time_budget = RegexTimeBudget()
    for stored in replies:
        # Only what reading needs: a template in a run file is never compiled.
        question = CriterionPrompt(stored.criterion, "", None, stored.own)
        now = time_budget.read(stored.unread, Call(question, stored.item, order=stored.order))
        is_first_reading = stored.unread.explanation == NOT_YET_READ
        if not is_first_reading and (timed_out(now) or (now.status, now.score) == (stored.status, stored.score)):
            continue
        if not stored.is_as_shown and now.status != "unparsed":
            # A new score might be a quotation from a text that is not at hand.
            now = now._replace(status="unparsed", score=None, explanation=_IN_DOUBT)
        if is_first_reading or now.status != "unparsed" or stored.status != "unparsed":
            yield _Change(stored, now)
