"""Looks up what became of calls, to decide what a command asks and what it may still spend."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

from judgeaudit.core.status import FAILURES
from judgeaudit.store.records import ATTEMPT_COLUMNS, Attempt, PlannedJudgment
from judgeaudit.store.schema import JOIN_OUTCOME

Reopened = Callable[[Attempt], bool]
"""Whether a final failure is to be asked again."""


def reopened_keys(db: sqlite3.Connection, asked: str, reopened: Reopened) -> set[str]:
    """`asked` is a table with the keys to look at."""
    rows = db.execute(
        f"SELECT asked.key, {ATTEMPT_COLUMNS} FROM {asked} AS asked {JOIN_OUTCOME} "
        f"WHERE NOT retryable AND status IN ({', '.join('?' * len(FAILURES))})",
        FAILURES,
    )
    return {key for key, *outcome in rows if reopened(Attempt._make(outcome))}


def judgment_and_attempt(row: tuple[Any, ...]) -> tuple[PlannedJudgment, Attempt]:
    """From a row with the columns of both, in that order."""
    size = len(PlannedJudgment._fields)
    return PlannedJudgment._make(row[:size]), Attempt._make(row[size:])


def attempts_at_plan(db: sqlite3.Connection) -> Iterator[tuple[PlannedJudgment, Attempt]]:
    """Every attempt at the plan's calls by any command, oldest first, each with one judgment that shares its call."""
    rows = db.execute(
        f"SELECT asked.*, {ATTEMPT_COLUMNS} FROM (SELECT * FROM plan GROUP BY key) AS asked JOIN attempts USING (key) "
        "ORDER BY attempts.id"
    )
    return map(judgment_and_attempt, rows)


def outcomes_of_plan(db: sqlite3.Connection) -> list[tuple[PlannedJudgment, Attempt]]:
    rows = db.execute(f"SELECT asked.*, {ATTEMPT_COLUMNS} FROM plan AS asked {JOIN_OUTCOME} WHERE status IS NOT NULL")
    return list(map(judgment_and_attempt, rows))


def keys_made_by(db: sqlite3.Connection, runs: list[int]) -> set[str]:
    """The calls that these runs were the first to settle."""
    rows = db.execute("SELECT key, run, min(id) FROM attempts WHERE NOT retryable GROUP BY key")
    return {key for key, run, _ in rows if run in runs}
