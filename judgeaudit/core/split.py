"""Splits answers into a half to learn from and a half to test on, and counts the tries on the test half."""

import hashlib
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from judgeaudit.core.digest import digest
from judgeaudit.options.groups import Half as Half

SplitKey = Literal["id", "group", "case", "question"]
"""What the answers were halved by. An answer that has no such group, case or question goes by its id."""
WordingKey = tuple[str, str]
"""How a judge was asked about one criterion: the start of its setup's hash, and the hash of the wording."""
MAX_TEST_USES = 40
"""The most tries on one test half. A later wording's share of the error rate is finer than an interval can resolve."""


def half_of(item_id: str, group: str | None) -> Half:
    """Return the half that an answer is in. Stored rubrics rely on this, so it takes no seed and can never change."""
    first_byte = hashlib.sha256((group or item_id).encode(errors="replace")).digest()[0]
    return "test" if first_byte % 2 else "tune"


@dataclass(frozen=True)
class SplitUsage:
    """When each wording in a run file first scored each answer. The uses of the test half are counted from this."""

    first_scored: dict[str, dict[WordingKey, dict[str, int]]]
    """The number of the first attempt that gave a score, by criterion, by how it was asked and by id."""
    split_keys: frozenset[SplitKey]
    """The splits that the run file's rubrics record."""
    renamed: dict[str, set[str]]
    """For each criterion, the others that may be the same one under another name."""
    once_in_tune_half: frozenset[str]
    """The ids that are in the tune half under any group that they were ever stored with."""
    current: frozenset[WordingKey]
    """How the run file's current judges are asked, on every criterion."""
    is_temporary: bool = False
    """The run file was made for one call from Python, and so knows of no try before it."""

    @cached_property
    def run(self) -> str:
        """A hash that tells this run file's tries from another's."""
        tries = self.first_scored.items()
        return digest(sorted((name, *asked, min(ids.values())) for name, own in tries for asked, ids in own.items()))

    def _on(self, criterion: str) -> dict[WordingKey, dict[str, int]]:
        names = criterion, *self.renamed.get(criterion, ())
        return {asked: attempts for name in names for asked, attempts in self.first_scored.get(name, {}).items()}

    def uses(self, criterion: str, ids: Set[str]) -> list[WordingKey]:
        """Return the wordings that have scored any of these answers, in the order in which they began to."""
        since = {
            asked: min(attempts[each] for each in ids & attempts.keys())
            for asked, attempts in self._on(criterion).items()
            if not ids.isdisjoint(attempts)
        }
        return sorted(since, key=lambda asked: (since[asked], asked))

    def earlier_tries(self, criterion: str, asked: WordingKey) -> dict[WordingKey, set[str]]:
        """Return, for each other wording, the ids that it had scored before this one scored them."""
        tries = self._on(criterion)
        own = tries.get(asked, {})
        earlier = {
            other: {each for each, attempt in attempts.items() if attempt < own.get(each, 0)}
            for other, attempts in tries.items()
            if other != asked
        }
        return {wording: ids for wording, ids in earlier.items() if ids}

    def scored_before(self, criterion: str, asked: WordingKey) -> set[str]:
        """Return the ids that had a score before this wording's first, if any other wording came before it."""
        tries = self._on(criterion)
        start = min(tries.get(asked, {}).values(), default=0)
        earlier = {other: {each for each, at in own.items() if at < start} for other, own in tries.items()}
        # A current judge is a rival, and not a step on the way to this one.
        has_forerunner = any(ids and other not in self.current for other, ids in earlier.items())
        return set[str]().union(*earlier.values()) if has_forerunner else set()
