"""How the items behind a figure were drawn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgeaudit.stats.estimate import Bools, Confidence, Floats, Ints

FEW_GROUPS = 10
"""Below this, it is more groups that narrow an interval, and not more items."""


@dataclass(frozen=True)
class Population:
    """The judged items that a labelled sample is weighted back to, by the strata of the judge's score."""

    strata: Ints
    """Of each item in the sample."""
    other_strata: Ints
    """Of each judged item that is not in the sample."""
    other_groups: Ints | None = None
    adverse_weight: float = 2.0
    """How many pseudo-items the strata share between them."""

    @property
    def weights(self) -> Floats:
        """How many judged items each item in the sample stands for."""
        codes = np.unique(np.concatenate([self.strata, self.other_strata]), return_inverse=True)[1]
        sampled = codes[: len(self.strata)]
        return np.asarray(np.bincount(codes)[sampled] / np.bincount(sampled)[sampled])


@dataclass(frozen=True)
class Sample:
    confidence: Confidence
    groups: Ints | None = None
    """A code for each item; items with the same code are not independent."""
    population: Population | None = None

    def __getitem__(self, items: Bools | Ints) -> Self:
        """Some of the items, taken as they are: weights that held for the whole don't hold for a part."""
        return replace(self, groups=None if self.groups is None else self.groups[items], population=None)

    def group_count(self, n: int) -> int:
        """Among its n items."""
        return n if self.groups is None else len(np.unique(self.groups))

    def group_codes(self, n: int) -> Ints:
        """For each of its n items, numbered from 0 with no gaps."""
        return np.arange(n) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    def pseudo_size(self, n: int) -> float:
        """A pseudo-item stands for an unseen group, whose items are alike but not copies."""
        return float(np.sqrt(n / self.group_count(n)))

    def bonferroni(self, looks: int) -> Self:
        return replace(self, confidence=self.confidence.bonferroni(looks))
