"""Holds one figure for each answer over time, and tests how it differs between two sets of periods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Confidence, Estimate, Floats, Ints
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.shift import p_of_rise


class Readings(NamedTuple):
    """One period's values of one figure. An answer with several votes has a row for each, and they share its weight."""

    value: Floats
    """Each value runs from 0 to 1, unless it is the code of a category."""
    weight: Floats
    group: Ints
    """The code of the answer's group, which is the same in every period."""
    stratum: Ints | None = None


class PeriodSplit(NamedTuple):
    """The two sets of periods that a test compares, by their numbers."""

    earlier: Sequence[int]
    recent: Sequence[int]


class Difference(NamedTuple):
    """A figure in the earlier and in the recent periods, and the change between them."""

    before: float
    """The earlier figure, reweighted so that its strata are mixed as they are in the recent periods."""
    after: float
    change: Estimate


@dataclass(frozen=True, kw_only=True)
class TimeSeries:
    """The `Readings` of every period, joined end to end."""

    period: Ints
    value: Floats | Bools
    weight: Floats
    group: Ints
    stratum: Ints
    periods: int
    steps: int
    """The tests round each value to one of this many equal steps above 0."""
    floor: float = 0
    """An interval allows for unseen values down to this, or to the lowest one seen."""

    @classmethod
    def of(cls, readings: dict[int, Readings], periods: int, steps: int = 1, floor: float = 0) -> Self:
        own = readings.values()
        strata = [np.zeros(len(each.value), np.int8) if each.stratum is None else each.stratum for each in own]
        return cls(
            period=np.repeat(np.array(list(readings), np.int16), [len(each.value) for each in own]),
            value=np.concatenate([each.value for each in own]),
            weight=np.concatenate([each.weight for each in own]),
            group=np.concatenate([each.group for each in own]),
            stratum=np.concatenate(strata),
            periods=periods,
            steps=steps,
            floor=floor,
        )

    def share_of(self, value: float) -> Self:
        """Turn a series of category codes into the series of one category's share."""
        return replace(self, value=self.value == value, steps=1)

    def without_strata(self) -> Self:
        return replace(self, stratum=np.zeros_like(self.stratum))

    @cached_property
    def tallies(self) -> Floats:
        """The total weight in each cell of an array of periods x strata x levels."""
        shape = (self.periods, int(self.stratum.max(initial=0)) + 1, self.steps + 1)
        level = np.rint(self.value * float(self.steps)).astype(int)
        cell = np.ravel_multi_index((self.period, self.stratum, level), shape)
        return np.bincount(cell, self.weight, int(np.prod(shape))).astype(float).reshape(shape)

    @cached_property
    def sizes(self) -> Floats:
        """The number of answers in each period."""
        return np.asarray(self.tallies.sum(axis=(1, 2)))

    def tally(self, periods: Sequence[int]) -> Floats:
        """Sum the tallies of these periods into one array of strata x levels."""
        return np.asarray(self.tallies[list(periods)].sum(axis=0))

    def p_value(self, split: PeriodSplit, direction: int, threshold: float) -> float:
        """Return the one-sided p-value of a rise (`direction` 1) or a fall (-1).

        A p-value above `threshold` may be too low, since the costly allowance for groups is then skipped.
        """
        recent, earlier = (self.tally(periods)[:, ::direction] for periods in (split.recent, split.earlier))
        if (as_if_independent := p_of_rise(recent, earlier)) > threshold:
            return as_if_independent
        effect = self.design_effect(split)
        return p_of_rise(recent / effect, earlier / effect)

    def p_of_steady_strata(self, periods: Sequence[int]) -> float:
        """Test whether the mix of strata stays the same across these periods, by Pearson's chi-squared.

        Every cut into earlier and later periods is tried, and the least p-value is returned.
        """
        sizes = np.cumsum(self.tallies[list(periods)].sum(axis=2), axis=0)
        early, total = sizes[:-1], sizes[-1]
        share = early.sum(axis=1, keepdims=True) / total.sum()
        chi_squared = ((early - share * total) ** 2 / np.maximum(share * (1 - share) * total, 1e-9)).sum(axis=1)
        return float(special.chdtrc(max(1, np.count_nonzero(total) - 1), chi_squared.max()))

    def _rows_of(self, split: PeriodSplit) -> tuple[Ints, Bools]:
        """Return the rows on either side of the split, and mark those that are recent."""
        side = np.zeros(self.periods, np.int8)
        side[list(split.earlier)], side[list(split.recent)] = -1, 1
        rows = np.flatnonzero(side[self.period])
        return rows, side[self.period[rows]] > 0

    def design_effect(self, split: PeriodSplit) -> float:
        """Return how many answers are worth one independent answer (Kish, 1965).

        The recent groups alone may be too few to show it, so it is at least what the groups of every period show.
        """
        rows, is_recent = self._rows_of(split)
        weight, stratum, group = self.weight[rows].astype(float), self.stratum[rows], self.group[rows].astype(np.int64)
        size = np.maximum(np.bincount(stratum, weight), 1e-9)
        residual = self.value[rows] - (np.bincount(stratum, weight * self.value[rows]) / size)[stratum]
        contrast = is_recent - (np.bincount(stratum, weight * is_recent) / size)[stratum]

        def inflation(terms: Floats, clusters: Ints) -> float:
            return float((np.bincount(clusters, weight * terms) ** 2).sum() / max((weight * terms**2).sum(), 1e-12))

        within_a_period = np.unique(group * self.periods + self.period[rows], return_inverse=True)[1]
        return max(1, inflation(residual, within_a_period), inflation(residual * contrast, group))

    def by_period(self, like: Sequence[int], bounds: rates.Bounds, confidence: Confidence) -> list[Estimate | None]:
        """Estimate the figure in each period, as if its strata were mixed as they are in the periods `like`."""
        shifts = np.zeros(1)
        if self.stratum.any():
            sizes = np.maximum(np.bincount(self.stratum, self.weight), 1e-9)
            means = np.bincount(self.stratum, self.weight * self.value) / sizes
            shifts = np.average(means, weights=self.tally(like).sum(axis=1)) - means

        def estimate(rows: slice) -> Estimate:
            values = self.value[rows] + shifts[self.stratum[rows]]
            reach = min(bounds[0], float(values.min())), max(bounds[1], float(values.max()))
            found = rates.mean(values, reach, Sample(confidence, self.group[rows]), self.weight[rows].astype(float))
            value, low, high = np.clip(found.numbers, *bounds).tolist()
            return Estimate.of(value, low, high, found.n, found.method)

        starts = np.searchsorted(self.period, range(self.periods + 1))
        return [estimate(slice(start, end)) if start < end else None for start, end in pairwise(starts)]

    def difference(self, split: PeriodSplit, confidence: Confidence) -> Difference | None:
        """Estimate the change across the split. Return None where the two sides share no stratum."""
        rows, is_recent = self._rows_of(split)
        earlier, recent = (self.tally(periods).sum(axis=1) for periods in split)
        if not (shared := (earlier > 0) & (recent > 0)).any():
            return None
        to_recent_mix = np.divide(recent, earlier, out=np.zeros(len(shared)), where=shared)
        to_recent_mix *= earlier[shared].sum() / recent[shared].sum()
        value, stratum = self.value[rows].astype(float), self.stratum[rows]
        after = self.weight[rows] * is_recent * shared[stratum]
        before = self.weight[rows] * ~is_recent * to_recent_mix[stratum]
        bounds = min(self.floor, float(value.min())), 1
        change = rates.contrast(value, after, value, before, bounds, Sample(confidence, self.group[rows]))
        return Difference(
            before=float(np.average(value, weights=before.astype(float))),
            after=float(np.average(value, weights=after.astype(float))),
            change=change.model_copy(update={"n": round((earlier + recent)[shared].sum())}),
        )
