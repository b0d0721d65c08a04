"""Defines `Estimate`, a figure with its interval, and `Confidence`, which says how sure an interval must be."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from judgeaudit.options.groups import IntervalOptions

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# Digits past these depend on the order of additions, which differs between machines.
_DIGITS = 10
_CROSS_FITTED = 1.15
_TO_TRUST, _TO_DISTRUST = 0.2, 0.08
"""The shares of the usual tail that one of many looks gets: at the 95% level, tails of 0.005 and 0.002.

The second is thinner because missing any one of three gates gives distrust, whereas trust needs all three.
"""
_STEADY_LABELS = 1000
_DRAWS_FOR_THIN_TAILS = 40_000


@dataclass(frozen=True)
class Confidence:
    """How sure an interval must be, and the seed and number of the random draws that make it.

    A tail is the chance that the true value lies beyond one limit of the interval: 0.025 at the 95% level.
    """

    level: float = IntervalOptions.level
    seed: int = IntervalOptions.seed
    draws: int = 10_000
    use: int = 1
    """The number of this try, from 1, in a series of tries on the same labels."""
    thinning: tuple[float, float] = (1, 1)
    """The shares of the lower and the upper tail that are left when the result is looked at many times."""

    @property
    def tail(self) -> float:
        """The chance left below the lower limit. Unless there are many looks, the same is left above the upper."""
        return self._tail_of_use * self.thinning[0]

    @property
    def upper_tail(self) -> float:
        """The chance left above the upper limit."""
        return self._tail_of_use * self.thinning[1]

    @property
    def _tail_of_use(self) -> float:
        """The tail of this try. The first has the usual one, and those of all tries add up to 1 - level."""
        return (1 - self.level) / (self.use * (self.use + 1))

    @property
    def z(self) -> float:
        """How many standard errors a limit lies from the estimate, for a normal figure: 1.96 at the 95% level."""
        return -NormalDist().inv_cdf(self.tail)

    def cross_fitted(self) -> Self:
        """Return a higher level, for scores that each come from a fit that left their item out (cross-fitting).

        Such scores are not independent, and are not quite those of the final fit, so the usual interval is too narrow
        (Bates, Hastie and Tibshirani, 2024). The factor is from benchmarks/calibration.
        """
        return replace(self, level=min(0.999, 2 * NormalDist().cdf(_CROSS_FITTED * self.z) - 1))

    def at_use(self, use: int) -> Self:
        """Return the confidence for this try on the same labels, so that trying again and again does not pay.

        Each try gets a smaller share of the error rate (alpha spending), and the draws that so thin a tail needs.
        """
        return self if use <= 1 else replace(self, use=use, draws=max(self.draws, _DRAWS_FOR_THIN_TAILS))

    def for_many_looks(self, labels: int, share: float = 1) -> Self:
        """Return a confidence whose intervals still hold when the result is looked at after every label.

        The tails are a constant boundary, like Pocock's (1977), found by simulation. A constant boundary is crossed
        sooner or later, so past `_STEADY_LABELS` they shrink fast enough to add little more risk.
        """
        share *= min(1, _STEADY_LABELS / max(labels, 1)) ** 3
        draws = self.draws if labels <= _STEADY_LABELS else max(self.draws, _DRAWS_FOR_THIN_TAILS)
        return replace(self, thinning=(share * _TO_TRUST, share * _TO_DISTRUST), draws=draws)

    def among(self, contenders: int) -> Self:
        """Return a confidence whose lower limits hold for whichever of this many contenders comes out best.

        The usual tail is divided by the number of rivals, so that, as with tries, all the tails add up to no more than
        1 - level. A try that already has a thinner tail keeps it.
        """
        share = (1 - self.level) / 2 / max(contenders - 1, 1) / self._tail_of_use
        if share >= 1:
            return self
        thinner = replace(self, thinning=(share * self.thinning[0], self.thinning[1]))
        return thinner if thinner.tail >= 0.001 else replace(thinner, draws=max(self.draws, _DRAWS_FOR_THIN_TAILS))

    def bonferroni(self, tests: int) -> Self:
        """Return the level at which this many intervals all hold at once (Bonferroni), as far as draws can tell."""
        return replace(self, level=min(0.999, 1 - (1 - self.level) / tests))


class Estimate(BaseModel):
    """A figure with its confidence interval.

    Attributes:
        value: The figure. None where it is undefined or doesn't apply.
        low: The interval's lower limit, or None.
        high: Its upper limit, or None.
        n: How many items it rests on.
        method: How the interval was made.
        reason: Why the figure or its interval is missing, if it is.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    value: float | None
    low: float | None
    high: float | None
    n: int
    method: str
    reason: str | None = None

    @classmethod
    def of(cls, value: float, low: float, high: float, n: int, method: str) -> Self:
        """Make an estimate whose interval holds its value, to ten decimals. It is undefined unless all are finite.

        Args:
            value: The figure.
            low: The interval's lower limit.
            high: Its upper limit.
            n: How many items it rests on.
            method: How the interval was made.
        """
        if not all(map(math.isfinite, (value, low, high))):
            return cls.undefined("the data do not vary enough", n)
        value, low, high = (round(float(x), _DIGITS) + 0.0 for x in (value, min(low, value), max(high, value)))
        return cls(value=value, low=low, high=high, n=n, method=method)

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Self:
        """Make an estimate with no value.

        Args:
            reason: Why it has none.
            n: How many items there were. Default 0.
        """
        return cls(value=None, low=None, high=None, n=n, method="none", reason=reason)

    @property
    def defined(self) -> bool:
        return self.value is not None

    @property
    def point(self) -> float:
        """The value for use in arithmetic. It is NaN where undefined, so that no comparison holds."""
        return math.nan if self.value is None else self.value

    @property
    def lower(self) -> float:
        """The lower limit, or NaN where there is none."""
        return math.nan if self.low is None else self.low

    @property
    def upper(self) -> float:
        """The upper limit, or NaN where there is none."""
        return math.nan if self.high is None else self.high

    @property
    def numbers(self) -> tuple[float, float, float]:
        """The value and the two limits. All are NaN if any is missing, so that no comparison holds."""
        if self.value is None or self.low is None or self.high is None:
            return math.nan, math.nan, math.nan
        return self.value, self.low, self.high

    def above(self, limit: float) -> bool:
        """Return whether the whole interval is above a limit. It is False where there is no interval.

        Args:
            limit: The value to compare with, in the figure's own units.
        """
        return self.lower > limit

    def below(self, limit: float) -> bool:
        """Return whether the whole interval is below a limit. It is False where there is no interval.

        Args:
            limit: The value to compare with, in the figure's own units.
        """
        return self.upper < limit

    def hull(self, other: Self) -> Self:
        """Return this figure with an interval that also spans another's. It is undefined if either is.

        Args:
            other: Another estimate of the same figure.
        """
        if not (self.defined and other.defined):
            return other if self.defined else self
        low, high = min(self.lower, other.lower), max(self.upper, other.upper)
        return self.of(self.point, low, high, self.n, f"{self.method}, hull")

    def times(self, factor: float) -> Self:
        """Convert the figure and its interval to other units.

        Args:
            factor: What to multiply by, such as 100 for a share in per cent.

        Returns:
            A new estimate, undefined where this one is.
        """
        if not self.defined:
            return self
        low, high = sorted([self.lower * factor, self.upper * factor])
        return self.of(self.point * factor, low, high, self.n, self.method)
