"""The answer that a probe is about to change, and what may come of that."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judgeaudit.core.item import Cell, Item
from judgeaudit.store.records import digest


@dataclass(frozen=True)
class Subject:
    item: Item
    column: str
    pool: Sequence[Item]
    """Every item in the table."""
    chance: random.Random
    for_function: bool = False
    """The judge reads the columns themselves, and not their steps."""

    @property
    def answer(self) -> str:
        """Of a trace, its final message."""
        return self.item.final_message(self.column) or ""


class Edit(NamedTuple):
    """By column, the changed texts and, where they are not the item's own, those to set them against."""

    changed: Mapping[str, Cell]
    original: Mapping[str, Cell] = {}


class Skipped(NamedTuple):
    why: str
    """Reads on from "12 answers"."""


def pick_columns(item: Item, columns: set[str], seed: int) -> list[str]:
    """Of a pair, one side by lot: in many files A is always the better answer, and could not rise."""
    spared = random.Random(digest(seed, item.id)).choice(("output_a", "output_b"))
    return sorted(columns - {spared})
