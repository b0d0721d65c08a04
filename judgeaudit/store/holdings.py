"""Sums up what a run file holds and what it has cost, without reading its scores."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.store.current import Current
from judgeaudit.store.judge_rows import JudgeRows
from judgeaudit.store.read import require_database
from judgeaudit.store.records import IS_REQUEST, StoredRun
from judgeaudit.store.snapshot import read_snapshot

_SPENT = f"""
SELECT
    count(*),
    round(total(cost), 9),
    count(*) FILTER (WHERE cost IS NULL AND coalesce(reply, input_tokens) IS NOT NULL)
FROM attempts WHERE {IS_REQUEST}
"""


class Judges(NamedTuple):
    """The judges that have been asked for scores, and the rubric that they now go by."""

    latest: dict[str, StoredRun]
    """Each judge's latest scoring run, by its name. The judge that scored last comes last."""
    rubric: Rubric
    has_scores: bool


class Holdings(NamedTuple):
    items: Mapping[str, Item]
    repeats: int


class Spending(NamedTuple):
    """All the requests that a run file records, those of probes, tuning and earlier wordings too."""

    requests: int = 0
    cost: float = 0.0
    unpriced: int = 0
    """This many replies have no known price, and so add nothing to `cost`."""


def read_judges(path: Path) -> Judges | None:
    """Return None if there is no run file yet, or nothing has been asked for in it."""

    def read(db: sqlite3.Connection) -> Judges | None:
        current = Current(db)
        if not current.scoring_runs:
            return None
        latest = sorted({run.judge: run for run in current.scoring_runs}.items(), key=lambda each: each[1].id)
        answered = db.execute("SELECT 1 FROM attempts WHERE status = 'ok' LIMIT 1").fetchone()
        return Judges(dict(latest), current.rubric, bool(answered))

    if not path.exists():
        return None
    require_database(path)
    return read_snapshot(path, read)


def read_holdings(path: Path, run: StoredRun) -> Holdings:
    """Read the items of a run file, and how often the judge of this run was asked about each."""

    def read(db: sqlite3.Connection) -> Holdings:
        (repeats,) = db.execute(
            "SELECT coalesce(max(repeat), 1) FROM judgments WHERE judge = ? AND variant = '' AND setup_hash = ?",
            (run.judge, run.setup_hash),
        ).fetchone()
        return Holdings(Current(db).items, repeats)

    return read_snapshot(path, read)


def read_states(path: Path, run: StoredRun, items: Mapping[str, Item]) -> Counter[str]:
    """Count the current judgments of this run's judge, in each state that `JudgeRows.progress` names."""

    def read(db: sqlite3.Connection) -> Counter[str]:
        rubric = Current(db).rubric_of(run.judge)
        rows = JudgeRows(db, run.judge, setup_hash=run.setup_hash, setup=run.setup, rubric=rubric, items=items)
        return rows.progress()

    return read_snapshot(path, read)


def read_spending(path: Path) -> Spending:
    return read_snapshot(path, lambda db: Spending(*db.execute(_SPENT).fetchone())) if path.exists() else Spending()
