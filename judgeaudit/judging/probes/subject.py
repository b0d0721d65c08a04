"""Defines what a probe is given, which is the answer to change, and what it returns: an edit or a reason to skip."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judgeaudit.core.item import Cell, Item
from judgeaudit.store.records import digest


@dataclass(frozen=True)
class Subject:
    """A subject is the answer that a probe is about to change."""

    item: Item
    column: str
    pool: Sequence[Item]
    """The pool is every item in the table."""
    chance: random.Random
    for_function: bool = False
    """The judge is a Python function, which reads the columns themselves, and not their steps."""

    @property
    def answer(self) -> str:
        """Return the answer's text, which for a trace is its final message."""
        return self.item.final_message(self.column) or ""


class Edit(NamedTuple):
    """An edit holds the changed texts by column, and those to compare them with where these are not the item's own."""

    changed: Mapping[str, Cell]
    original: Mapping[str, Cell] = {}


class Skipped(NamedTuple):
    why: str
    """The reason is worded to follow a count such as "12 answers"."""


def pick_columns(item: Item, columns: set[str], seed: int) -> list[str]:
    """Return the columns to change.

    Of a pair, one side is drawn at random, since in many files A is always the better answer, and could not rise.
    """
    spared = random.Random(digest(seed, item.id)).choice(("output_a", "output_b"))
    return sorted(columns - {spared})
