"""Works out how many labels each period needs to catch a given rise in the judge's errors."""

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
from judgeaudit.monitor.series import PeriodSplit, TimeSeries
from judgeaudit.options.commands import MonitorOptions
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.shift import p_of_rise

_POWER = 0.8
_RECENT_PERIODS = 4
"""The current rate of labelling is the mean over this many of the latest periods."""
_ASSUMED_ERRORS = np.array([[0.9, 0.1]])
"""Without labels, the judge is assumed to differ from people on a tenth of the answers."""
_SIZES = range(5, 100_000, 5)


@dataclass(frozen=True)
class Decline:
    """The rise in errors to catch, as a share of the scale, and the number of periods in which to catch it."""

    size: float = MonitorOptions.decline
    within: int = MonitorOptions.within


def labels_to_catch(
    criterion: str,
    scale: Scale | None,
    errors: TimeSeries | None,
    *,
    periods: range,
    decline: Decline,
    threshold: float,
    checks_an_answer: float | None = None,
) -> LabelsToCatch:
    """Work out the labels needed on one criterion.

    `periods` are those of the present baseline. `scale` and `errors` are None where there are no labels. On a
    checklist, the figures are of answers with all their checks labelled.
    """
    baseline, now, shares, effect = 0.0, 0, _ASSUMED_ERRORS, 1.0
    size, labels = checks_an_answer or 1, "labelled answers" if checks_an_answer else "labels"
    if errors is not None and (baseline := float(errors.sizes[periods].sum())):
        shares, effect = errors.tally(periods) / baseline, errors.design_effect(PeriodSplit(periods, []))
        # The first period may hold a whole audit's labels, and so counts only while it is alone.
        recent = periods[1:][-_RECENT_PERIODS:] or periods
        now = round(float(errors.sizes[recent].mean()) / size)
        baseline, effect = baseline / size, effect / size
    analysis = _PowerAnalysis(errors=shares, decline=decline, threshold=threshold, design_effect=effect)
    per_period, more = (None, 0) if analysis.risen_errors is None else analysis.labels_needed(baseline)
    rise = _rise_in_words(decline, scale if baseline and scale else Binary())
    finding = f'On "{criterion}" the errors are already too many to grow by {rise}.'
    if per_period is not None:
        finding = (
            f'On "{criterion}", catching a rise in errors of {rise} within {count(decline.within, "period")} takes '
            f"about {per_period:,} {labels} a period"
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
    return f"{decline.size * 100:.3g} percentage points"


@dataclass(frozen=True, kw_only=True)
class _PowerAnalysis:
    """Finds the number of labels at which the monitor's test on errors catches a decline four times in five."""

    errors: Floats
    """The share of today's labels at each size of error, as a tally of strata x levels."""
    decline: Decline
    threshold: float
    design_effect: float

    @cached_property
    def risen_errors(self) -> Floats | None:
        """The tally after the decline, in which enough errors have grown. It is None if they can't grow so far."""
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
        """Say whether these labels give enough power. The test's z varies by about 1 around its expected value."""
        assert self.risen_errors is not None
        recent, earlier = self.risen_errors * per_period * self.window, self.errors * baseline
        expected = special.ndtri(p_of_rise(recent / self.design_effect, earlier / self.design_effect))
        return bool(expected <= special.ndtri(self.threshold) - special.ndtri(_POWER))

    def labels_needed(self, baseline: float) -> tuple[int, int]:
        """Return the labels needed in each period, and how many more the baseline needs.

        The baseline is topped up to the size of the window, since a smaller one would waste the new labels.
        """
        position = bisect_left(
            _SIZES, True, hi=len(_SIZES) - 1, key=lambda n: self.catches(n, max(baseline, n * self.window))
        )
        per_period = _SIZES[position]
        return per_period, 10 * math.ceil(max(0, per_period * self.window - baseline) / 10)
