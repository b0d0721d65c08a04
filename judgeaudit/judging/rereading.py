"""Reads again, with no call, the stored replies that an earlier parser read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from judgeaudit.advice import Command
from judgeaudit.core.formatting import count
from judgeaudit.core.scores import Scores
from judgeaudit.judging.backends.base import TRUNCATED
from judgeaudit.judging.plan import call_to_read
from judgeaudit.judging.unread_replies import RegexTimeBudget, timed_out
from judgeaudit.store.lookups import StoredReply
from judgeaudit.store.read import read_replies, read_run_and_replies
from judgeaudit.store.records import NOT_YET_READ, Attempt, as_rereading, key_of_part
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
    """A new reading of one part of a reply."""

    key: str
    status_before: str
    now: Attempt


def reread_stored(writer: RunWriter, path: Path) -> RereadResult:
    """Add a row for each stored judgment that now reads differently. No earlier row is touched."""
    result, time_budget = RereadResult(run=str(path)), RegexTimeBudget()
    for stored in writer.replies_to_read():
        if changes := list(_changes(stored, time_budget)):
            writer.add_all(((each.key, as_rereading(each.now)) for each in changes), stored.run)
        for _, before, now in changes:
            result.changed += 1
            result.corrected += before == now.status == "ok"
            result.withdrawn += before == "ok" != now.status
            result.recovered += before != "ok" == now.status
    return result


def misreading_notes(path: Path) -> tuple[str, ...]:
    """Return a note if stored replies now read differently, for a command that takes the scores as they are stored."""
    return _notes_on(read_replies(path, _count_changes), path)


def read_run_and_misreadings(
    path: str | os.PathLike[str], texts_in_memory: bool = True
) -> tuple[Scores, tuple[str, ...]]:
    """Return a run file's scores as they are stored, and its `misreading_notes`."""
    scores, changed = read_run_and_replies(path, _count_changes, texts_in_memory)
    return scores, _notes_on(changed, Path(path))


def _count_changes(replies: Iterable[StoredReply]) -> int:
    time_budget = RegexTimeBudget()
    return sum(1 for stored in replies for _ in _changes(stored, time_budget))


def _notes_on(changed: int, path: Path) -> tuple[str, ...]:
    if not changed:
        return ()
    named = f"./{path}" if str(path).startswith("-") else str(path)
    return (
        f"{count(changed, 'stored judgment')} may be misread: today's parser reads the same replies differently. "
        f"Run {Command('reread', named)}, which makes no call.",
    )


def _changes(stored: StoredReply, time_budget: RegexTimeBudget) -> Iterator[_Change]:
    unread, is_first_reading = stored.unread, stored.unread.explanation == NOT_YET_READ
    if unread.cut_short:
        unread = unread._replace(status=TRUNCATED[0], explanation=TRUNCATED[1])
    readings = time_budget.read(unread, call_to_read(stored.asked))
    for part, ((status, score), now) in enumerate(zip(stored.readings, readings, strict=True)):
        if not is_first_reading and (timed_out(now) or (now.status, now.score) == (status, score)):
            continue
        if not stored.asked.is_as_shown and now.status != "unparsed":
            # A new score might be a quotation from a text that is not at hand.
            now = now._replace(status="unparsed", score=None, explanation=_IN_DOUBT)
        if is_first_reading or now.status != "unparsed" or status != "unparsed":
            yield _Change(key_of_part(stored.key, part), status, now)
