"""Holds the scores that one side, the judge or the people, gave each item."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.stats.estimate import Bools, Floats, Ints


@dataclass(frozen=True)
class Votes:
    """One side's votes, as arrays with an entry for each vote: its item's number, its score and its weight.

    An item's weights add up to 1, so an item with many votes counts no more than one with few.
    """

    item: Ints
    value: Floats
    weight: Floats
    size: int
    """The number of items, some of which may have no votes."""

    @classmethod
    def equal(cls, item: Ints, value: Floats, size: int) -> Self:
        """Make votes that share their item's weight equally."""
        return cls(item, value, 1 / np.bincount(item, minlength=size)[item], size)

    @classmethod
    def of(cls, *columns: Floats) -> Self:
        """Make votes from columns of scores, each of which gives every item one vote."""
        size = len(columns[0])
        return cls.equal(np.tile(np.arange(size), len(columns)), np.concatenate(columns).astype(float), size)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.item, minlength=self.size)

    @cached_property
    def present(self) -> Bools:
        return self.counts > 0

    def average(self, per_vote: Floats | Bools) -> Floats:
        """Return each item's weighted mean of a figure known for each vote, or 0 where the item has no votes."""
        # Rounded, so that three thirds of a pass are one pass.
        return np.bincount(self.item, self.weight * per_vote, minlength=self.size).astype(float).round(12)

    @cached_property
    def means(self) -> Floats:
        return self.average(self.value)

    @cached_property
    def variances(self) -> Floats:
        """Each item's sample variance, or 0 where it has fewer than two votes."""
        return self.unbiased(self.average((self.value - self.means[self.item]) ** 2))

    def unbiased(self, spread: Floats) -> Floats:
        """Scale up each item's spread by n / (n - 1), since a few votes understate it (Bessel's correction)."""
        return np.asarray(spread * self.counts / (self.counts - 1).clip(1))

    def __getitem__(self, items: Bools) -> Self:
        """Return the votes on only these items, which are numbered afresh."""
        kept = items[self.item]
        return type(self)(
            (np.cumsum(items) - 1)[self.item[kept]], self.value[kept], self.weight[kept], int(items.sum())
        )

    def with_values(self, value: Floats | Bools) -> Self:
        return replace(self, value=value.astype(float))

    def weighted(self, item_weights: Floats) -> Self:
        """Multiply each vote's weight by its item's, for ranks and tallies. An item's weights no longer add up to 1."""
        return replace(self, weight=self.weight * item_weights[self.item])

    def tallied(self) -> Self:
        """Merge the votes that give an item the same score, adding up their weights."""
        values, code = np.unique(self.value, return_inverse=True)
        cells, cell = np.unique(self.item * len(values) + code, return_inverse=True)
        item, code = np.divmod(cells, max(len(values), 1))
        return type(self)(item, values[code], np.bincount(cell, self.weight).astype(float), self.size)

    def majority(self) -> Self:
        """Return each item's commonest score as its only vote. Scores that tie share the weight."""
        tally = self.tallied()
        most = np.zeros(self.size)
        np.maximum.at(most, tally.item, tally.weight)
        won = np.isclose(tally.weight, most[tally.item])
        return self.equal(tally.item[won], tally.value[won], self.size)

    def averaged(self) -> Self:
        """Return each item's mean score as its only vote."""
        return self.equal(np.flatnonzero(self.present), self.means[self.present].round(9), self.size)
