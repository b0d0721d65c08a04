"""Looks up stored calls: how they were planned, what became of them, and the replies that they got.

The plan, where a function speaks of one, is the temporary table that `RunWriter.begin` fills.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, OwnPrompt, SharedPrompt
from judgeaudit.core.status import FAILURES, UNDECIDED
from judgeaudit.store import format1
from judgeaudit.store.current import runs_of, versions_of
from judgeaudit.store.records import (
    ATTEMPT_COLUMNS,
    NOT_YET_READ,
    PARSER,
    PARSER_KEY,
    WHOLE_REPLY_STATUSES,
    Attempt,
    PlannedJudgment,
    Reopened,
    Setup,
    judgment_and_attempt,
    wording_hash,
)
from judgeaudit.store.schema import JOIN_OUTCOME

# Every parser reads the default prompt's format alike, unless criteria share a prompt. Leaving it out here keeps a
# large file quick to open.
_IS_STANDARD = """
CASE WHEN status = 'ok' AND json_valid(reply) THEN json_remove(reply, '$.explanation', '$.score') = '{}' ELSE 0 END
"""
_BY_EARLIER_PARSER = f"""
(run IN (SELECT id FROM runs WHERE coalesce(json_extract(setup, '$.{PARSER_KEY}'), {format1.PARSER}) < {PARSER})
    AND (run IN (SELECT value FROM json_each(:sharing)) OR NOT {_IS_STANDARD}))
"""
# The subquery comes first, or SQLite looks up the key of every attempt before it sees that none is to be read.
_TO_READ = f"""
SELECT sent.id, sent.key, sent.run, counts.status, counts.score FROM attempts AS sent
JOIN attempts AS counts ON counts.id = (SELECT max(id) FROM attempts WHERE key = sent.key AND retryable = 0)
WHERE sent.id IN (SELECT id FROM attempts WHERE {_BY_EARLIER_PARSER} OR explanation = :not_yet_read)
AND (counts.id = sent.id OR EXISTS (SELECT 1 FROM attempts WHERE id = sent.id AND {_BY_EARLIER_PARSER}))
AND sent.status IN {WHOLE_REPLY_STATUSES} AND sent.reply != ''
AND sent.id = (SELECT max(id) FROM attempts WHERE key = sent.key AND retryable = 0 AND output_mode != 'reread')
"""


class PlannedCall(NamedTuple):
    """A planned call, with all that is needed to read its reply and to store it."""

    run: int
    judge: str
    setup: Setup
    criterion: Criterion
    own: OwnPrompt
    item: Item
    order: str
    key: str


class _Asking(NamedTuple):
    """The latest run in which a judge, under one setup, was asked one wording of a criterion."""

    run: int
    setup: Setup
    criterion: Criterion
    own: OwnPrompt


class PlannedCalls:
    """Finds planned calls by key, and stores a batch's replies to them.

    It adds no run, so the current rubric and settings stay as they are.
    """

    def __init__(self, db: sqlite3.Connection, add: Callable[[str, Attempt, int], None]) -> None:
        self._db, self._add = db, add
        self._askings: dict[tuple[str, str, str], _Asking] = {}
        for run in runs_of(db):
            for criterion in run.rubric.criteria:
                asking = _Asking(run.id, run.setup, criterion, own=run.rubric.prompt_for(criterion))
                self._askings[run.judge, run.setup_hash, wording_hash(run.rubric, criterion)] = asking
        db.execute(
            "CREATE TEMP TABLE planned AS SELECT key, judge, setup_hash, wording_hash, item, text_hash, shown_order "
            "FROM judgments WHERE variant = '' GROUP BY key"
        )
        db.execute("CREATE INDEX temp.planned_by_key ON planned (key)")

    def find(self, key: str) -> PlannedCall | None:
        """Return the call with this key, or None if no score in this file has it."""
        if not key.isascii():  # no key is, and SQLite refuses a lone surrogate
            return None
        row = self._db.execute(
            "SELECT judge, setup_hash, wording_hash, item, text_hash, shown_order FROM planned WHERE key = ?", (key,)
        ).fetchone()
        if row is None:
            return None
        judge, setup_hash, wording, item_id, text_as_sent, order = row
        asking = self._askings[judge, setup_hash, wording]
        return PlannedCall(
            run=asking.run,
            judge=judge,
            setup=asking.setup,
            criterion=asking.criterion,
            own=asking.own,
            item=versions_of(self._db, item_id, asking.setup, asking.criterion.shows)[text_as_sent],
            order=order,
            key=key,
        )

    def add_once(self, planned: PlannedCall, attempt: Attempt) -> bool:
        """Store the attempt, or return False if a batch has brought the same reply or error before.

        A batch's attempts are the ones with no latency.
        """
        earlier = self._db.execute(f"SELECT {ATTEMPT_COLUMNS} FROM attempts WHERE key = ?", (planned.key,)).fetchall()
        attempts = list(map(Attempt._make, earlier))
        if any(each.latency is None and _as_sent(each) == _as_sent(attempt) for each in attempts):
            return False
        if any(each.status in ("ok", *UNDECIDED) for each in attempts):
            # Kept for its cost, but not as final: the latest final attempt would replace the score.
            attempt = attempt._replace(retryable=True)
        self._add(planned.key, attempt, planned.run)
        return True


def _as_sent(attempt: Attempt) -> tuple[object, ...]:
    """Return what the provider sent, without what was worked out from it here, such as the score and the cost."""
    said = attempt.explanation if attempt.reply is None else attempt.reply
    return said, attempt.finish_reason, attempt.input_tokens, attempt.output_tokens


class StoredReply(NamedTuple):
    """A stored reply, with its current status and score, and all that is needed to read it again."""

    key: str
    run: int
    status: str
    score: str | None
    unread: Attempt
    criterion: Criterion
    own: OwnPrompt
    item: Item
    order: str
    is_as_shown: bool
    """Whether `item` has the text that the judge saw. For a probe's call it lacks the change."""


class _Judgment(NamedTuple):
    setup_hash: str
    wording_hash: str
    item: str
    text_hash: str
    shown_order: str
    variant: str


def replies_to_read(db: sqlite3.Connection) -> Iterator[StoredReply]:
    """Yield the replies that an earlier parser read, and those that a slow pattern has not finished reading."""
    runs = runs_of(db)
    sharing = [
        run.id
        for run in runs
        if any(isinstance(run.rubric.prompt_for(each), SharedPrompt) for each in run.rubric.criteria)
    ]
    found = db.execute(_TO_READ, {"not_yet_read": NOT_YET_READ, "sharing": json.dumps(sharing)}).fetchall()
    if not found:
        return
    keys = {key for _, key, *_ in found}
    judgments = {
        key: _Judgment(*columns)
        for key, *columns in db.execute(f"SELECT key, {', '.join(_Judgment._fields)} FROM judgments")
        if key in keys
    }
    setups = {run.setup_hash: run.setup for run in runs}
    asked = {
        wording_hash(run.rubric, criterion): (criterion, run.rubric.prompt_for(criterion))
        for run in runs
        for criterion in run.rubric.criteria
    }

    @lru_cache(1024)
    def versions(item_id: str, setup_hash: str, own_columns: tuple[str, ...]) -> dict[str, Item]:
        return versions_of(db, item_id, setups[setup_hash], own_columns)

    for attempt_id, key, run, status, score in found:
        if (judgment := judgments.get(key)) is None:
            continue
        row = db.execute(f"SELECT {ATTEMPT_COLUMNS} FROM attempts WHERE id = ?", (attempt_id,)).fetchone()
        criterion, own = asked[judgment.wording_hash]
        texts = versions(judgment.item, judgment.setup_hash, criterion.shows)
        yield StoredReply(
            key=key,
            run=run,
            status=status,
            score=score,
            unread=Attempt._make(row)._replace(status="ok"),
            criterion=criterion,
            own=own,
            item=texts.get(judgment.text_hash) or list(texts.values())[-1],
            order=judgment.shown_order,
            is_as_shown=judgment.text_hash in texts and not judgment.variant,
        )


def reopened_keys(db: sqlite3.Connection, asked: str, reopened: Reopened) -> set[str]:
    """Return the keys in the table `asked` whose final failure is to be asked again."""
    rows = db.execute(
        f"SELECT asked.key, {ATTEMPT_COLUMNS} FROM {asked} AS asked {JOIN_OUTCOME} "
        f"WHERE NOT retryable AND status IN ({', '.join('?' * len(FAILURES))})",
        FAILURES,
    )
    failures = ((key, Attempt._make(outcome)) for key, *outcome in rows)
    return {key for key, outcome in failures if reopened(outcome) or format1.was_wrongly_final(outcome)}


def keys_settled_by(db: sqlite3.Connection, runs: list[int]) -> set[str]:
    """Return the keys of the calls that these runs were the first to settle."""
    rows = db.execute("SELECT key, run, min(id) FROM attempts WHERE NOT retryable GROUP BY key")
    return {key for key, run, _ in rows if run in runs}


def attempts_at_plan(db: sqlite3.Connection) -> Iterator[tuple[PlannedJudgment, Attempt]]:
    """Yield every attempt at the plan's calls by any command, oldest first, each with a judgment of its call."""
    rows = db.execute(
        f"SELECT asked.*, {ATTEMPT_COLUMNS} FROM (SELECT * FROM plan GROUP BY key) AS asked JOIN attempts USING (key) "
        "ORDER BY attempts.id"
    )
    return map(judgment_and_attempt, rows)


def outcomes_of_plan(db: sqlite3.Connection) -> list[tuple[PlannedJudgment, Attempt]]:
    """Return each of the plan's judgments that has been made, with the attempt that counts."""
    rows = db.execute(f"SELECT asked.*, {ATTEMPT_COLUMNS} FROM plan AS asked {JOIN_OUTCOME} WHERE status IS NOT NULL")
    return list(map(judgment_and_attempt, rows))


def reply_counts(db: sqlite3.Connection) -> Iterator[tuple[str, Attempt, int]]:
    """Group the plan's whole replies by how they were read, and yield a criterion, example and count for each."""
    rows = db.execute(
        "SELECT criterion, status, CASE status WHEN 'unparsed' THEN explanation END, explanation, "
        "coalesce(reply, (SELECT reply FROM attempts WHERE key = asked.key AND reply != '')), "
        f"count(DISTINCT asked.key) FROM plan AS asked {JOIN_OUTCOME} "
        f"WHERE status IN {WHOLE_REPLY_STATUSES} GROUP BY 1, 2, 3"
    )
    for criterion, status, _, explanation, reply, number in rows.fetchall():
        yield criterion, Attempt(status, explanation, reply=reply), number


def plan_probabilities(db: sqlite3.Connection) -> Iterator[tuple[str, bool, str | None]]:
    """Yield for each score of the plan its criterion, whether it has log-probabilities, and its `probabilities`."""
    return db.execute(
        f"SELECT criterion, logprobs IS NOT NULL, probabilities FROM plan AS asked {JOIN_OUTCOME} WHERE status = 'ok'"
    )
