"""Reads from a run file when each wording first scored each answer."""

import sqlite3
from collections import defaultdict

from judgeaudit.core.split import Asked, SplitUsage, half_of
from judgeaudit.store.current import Current
from judgeaudit.store.judge_versions import other_names


def split_usage_of(db: sqlite3.Connection) -> SplitUsage:
    first_scored: defaultdict[str, dict[Asked, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for criterion, setup_hash, wording, item_id, attempt in db.execute(
        "SELECT criterion, setup_hash, wording_hash, item, min(attempts.id) FROM judgments JOIN attempts USING (key) "
        "WHERE variant = '' AND status = 'ok' GROUP BY 1, 2, 3, 4"
    ):
        first_scored[criterion][setup_hash[:12], wording][item_id] = attempt
    current = Current(db)
    keys = frozenset(run.rubric.split for run in (*current.runs, *current.tuning_runs) if run.rubric.split)
    groups = db.execute("SELECT DISTINCT id, json_extract(item, '$.group') AS own FROM items WHERE own != ''")
    in_tune_half = frozenset(item_id for item_id, group in groups if half_of(item_id, group) == "tune")
    return SplitUsage(dict(first_scored), keys, other_names(current), in_tune_half)
