"""When each wording was first scored on each answer. The uses of a test half are counted from this."""

import sqlite3
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from judgeaudit.core.split import SplitKey, half_of
from judgeaudit.store.current import Current
from judgeaudit.store.judge_versions import other_names

_Asked = tuple[str, str]
"""The start of a setup's hash, as a provenance has it, and the hash of one criterion's wording."""


@dataclass(frozen=True)
class SplitUsage:
    first_scored: dict[str, dict[_Asked, dict[str, int]]]
    """By criterion, by what was asked and by id: the number of the first attempt that gave a score."""
    split_keys: frozenset[SplitKey]
    """All that its rubrics record."""
    renamed: dict[str, set[str]]
    """By criterion, the others that may be the same one under another name."""
    once_in_tune_half: frozenset[str]
    """The ids that any group which they were stored with puts there."""

    def uses(self, criterion: str, ids: Set[str]) -> list[_Asked]:
        """All that has a score on any of these answers, in the order in which it got one."""
        since = {
            asked: min(attempts[each] for each in ids & attempts.keys())
            for name in (criterion, *self.renamed.get(criterion, ()))
            for asked, attempts in self.first_scored.get(name, {}).items()
            if not ids.isdisjoint(attempts)
        }
        return sorted(since, key=lambda asked: (since[asked], asked))


def split_usage_of(db: sqlite3.Connection) -> SplitUsage:
    first_scored: defaultdict[str, dict[_Asked, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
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
