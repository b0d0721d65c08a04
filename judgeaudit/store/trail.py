"""When each wording was first scored on each answer. The uses of a test half are counted from this."""

import sqlite3
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from judgeaudit.core.halves import SplitKey
from judgeaudit.store.current import Current

_Asked = tuple[str, str]
"""The start of a setup's hash, as a provenance has it, and the hash of one criterion's wording."""


@dataclass(frozen=True)
class Trail:
    first_scored: dict[str, dict[_Asked, dict[str, int]]]
    """By criterion, by what was asked and by id: the number of the first attempt that gave a score."""
    split_keys: frozenset[SplitKey]
    """All that its rubrics record."""

    def uses(self, criterion: str, ids: Set[str]) -> list[_Asked]:
        """All that has a score on any of these answers, in the order in which it got one."""
        since = {
            asked: min(attempts[each] for each in ids & attempts.keys())
            for asked, attempts in self.first_scored.get(criterion, {}).items()
            if not ids.isdisjoint(attempts)
        }
        return sorted(since, key=lambda asked: (since[asked], asked))


def trail_of(db: sqlite3.Connection) -> Trail:
    first_scored: defaultdict[str, dict[_Asked, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for criterion, setup_hash, wording, item_id, attempt in db.execute(
        "SELECT criterion, setup_hash, wording_hash, item, min(attempts.id) FROM judgments JOIN attempts USING (key) "
        "WHERE variant = '' AND status = 'ok' GROUP BY 1, 2, 3, 4"
    ):
        first_scored[criterion][setup_hash[:12], wording][item_id] = attempt
    current = Current(db)
    keys = frozenset(run.rubric.split for run in (*current.runs, *current.tuning_runs) if run.rubric.split)
    return Trail(dict(first_scored), keys)
