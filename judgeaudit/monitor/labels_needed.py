"""How many labels a period it takes to catch a given rise in the judge's errors."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from judgeaudit.core.formatting import count
from judgeaudit.core.scale import Binary, Scale
from judgeaudit.monitor.episodes import WINDOWS
from judgeaudit.monitor.result import LabelsToCatch
from judgeaudit.monitor.series import Sides, TimeSeries
from judgeaudit.options.commands import MonitorOptions
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.shift import p_of_rise

_POWER = 0.8
_RECENT = 4
"""The periods that show how many labels one has these days."""
_ASSUMED = np.array([[0.9, 0.1]])
"""Without labels: a judge that differs from people on a tenth of the answers."""
_SIZES = range(5, 100_000, 5)


@dataclass(frozen=True)
class Decline:
    size: float = MonitorOptions.decline
    within: int = MonitorOptions.within


@dataclass(frozen=True, kw_only=True)
class _Plan:
    errors: Floats
    """Each level's share of the labels today, as a tally."""
    decline: Decline
    threshold: float
    design_effect: float

    @cached_property
    def worse(self) -> Floats | None:
        """The errors, once enough of them have grown by a step or two. None where they can't."""
        steps = self.errors.shape[1] - 1
        jump = min(steps, math.ceil(2 * self.decline.size * steps))
        movable = self.errors[:, :-jump]
        if (share := self.decline.size * steps / jump / max(movable.sum(), 1e-9)) > 1:
            return None
        worse = self.errors.copy()
        worse[:, :-jump] -= share * movable
        worse[:, jump:] += share * movable
        return worse

    @property
    def window(self) -> int:
        return max(each for each in WINDOWS if each <= self.decline.within)

    def catches(self, per_period: float, baseline: float) -> bool:
        """The test's normal deviate varies by about 1 around that of the expected tallies."""
        assert self.worse is not None
        recent, earlier = self.worse * per_period * self.window, self.errors * baseline
        expected = special.ndtri(p_of_rise(recent / self.design_effect, earlier / self.design_effect))
        return bool(expected <= special.ndtri(self.threshold) - special.ndtri(_POWER))

    def sizes(self, baseline: float) -> tuple[int, int]:
        """Labels a period, and more for the baseline. One that is smaller than the window would waste them."""
        position = bisect_left(
            _SIZES, True, hi=len(_SIZES) - 1, key=lambda n: self.catches(n, max(baseline, n * self.window))
        )
        per_period = _SIZES[position]
        return per_period, 10 * math.ceil(max(0, per_period * self.window - baseline) / 10)


def labels_to_catch(
    criterion: str,
    scale: Scale | None,
    errors: TimeSeries | None,
    *,
    periods: range,
    decline: Decline,
    threshold: float,
) -> LabelsToCatch:
    """`periods` are those of the present baseline. `scale` and `errors` are None without labels."""
    baseline, now, shares, effect = 0.0, 0, _ASSUMED, 1.0
    if errors is not None and (baseline := float(errors.sizes[periods].sum())):
        shares, effect = errors.tally(periods) / baseline, errors.design_effect(Sides(periods, []))
        # The first period may hold a whole audit's labels, and so counts only while it is alone.
        recent = periods[1:][-_RECENT:] or periods
        now = round(float(errors.sizes[recent].mean()))
    plan = _Plan(errors=shares, decline=decline, threshold=threshold, design_effect=effect)
    per_period, more = (None, 0) if plan.worse is None else plan.sizes(baseline)
    rise = _rise_in_words(decline, scale if baseline and scale else Binary())
    finding = f'On "{criterion}" the errors are already too many to grow by {rise}.'
    if per_period is not None:
        finding = (
            f'On "{criterion}", catching a rise in errors of {rise} within {count(decline.within, "period")} takes '
            f"about {per_period:,} labels a period"
            + (f", and {more:,} more on the periods so far" if more else "")
            + (f". It has had about {now:,} a period." if baseline else ", if the judge now errs on 10%.")
        )
    return LabelsToCatch(
        criterion=criterion,
        decline=decline.size,
        within=decline.within,
        per_period=per_period,
        more_in_baseline=more,
        now_per_period=now,
        finding=finding,
    )


def _rise_in_words(decline: Decline, scale: Scale) -> str:
    if scale.numeric:
        return f"{decline.size * scale.width:.3g} on its scale of {scale.describe()}"
    return f"{decline.size * 100:.3g} points in 100"
