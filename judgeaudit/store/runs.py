"""The commands that have written to a run file."""

import json
import sqlite3
from typing import NamedTuple

from judgeaudit.core.rubric import Rubric
from judgeaudit.store.records import KIND_KEY, CommandKind, Setup, wording_hash


class StoredRun(NamedTuple):
    id: int
    judge: str
    setup_hash: str
    setup: Setup
    rubric: Rubric
    kind: CommandKind
    by_first_release: bool
    """Which did not record a command's kind, and let a probe store its own texts over scored ones."""


def runs_of(db: sqlite3.Connection) -> list[StoredRun]:
    """The earliest first."""
    runs = []
    for run_id, judge, setup_hash, setup_json, rubric_json in db.execute(
        "SELECT id, judge, setup_hash, setup, rubric FROM runs ORDER BY id"
    ):
        setup, rubric = Setup.model_validate_json(setup_json), Rubric.model_validate_json(rubric_json)
        kind = json.loads(setup_json).get(KIND_KEY)
        runs.append(StoredRun(run_id, judge, setup_hash, setup, rubric, kind or "score", by_first_release=kind is None))
    if any(run.by_first_release for run in runs) and db.execute("SELECT 1 FROM variants").fetchone():
        return _with_kinds_inferred(db, runs)
    return runs


def _with_kinds_inferred(db: sqlite3.Connection, runs: list[StoredRun]) -> list[StoredRun]:
    """A run was a probe if it made a probe's call, or if no score was ever asked for with its setup and rubric."""
    probe_keys = "SELECT key FROM judgments WHERE variant > ''"
    probing = {run_id for (run_id,) in db.execute(f"SELECT DISTINCT run FROM attempts WHERE key IN ({probe_keys})")}
    scored = set(db.execute("SELECT DISTINCT judge, setup_hash, wording_hash FROM judgments WHERE variant = ''"))

    def was_probe(run: StoredRun) -> bool:
        asked = {(run.judge, run.setup_hash, wording_hash(run.rubric, each)) for each in run.rubric.criteria}
        return run.id in probing or not asked <= scored

    return [run._replace(kind="probe") if run.by_first_release and was_probe(run) else run for run in runs]
