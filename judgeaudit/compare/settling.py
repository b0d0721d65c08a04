"""Estimates the chance that more labels will settle a comparison that is looked at again and again.

This is the predictive power of Spiegelhalter, Freedman and Blackburn (1986), with a flat prior and normal limits. It
errs towards going on: it takes all of an interval's width to be due to the labels, and ignores the number of tests.
"""

import math
from collections import defaultdict
from statistics import NormalDist

from judgeaudit.compare.result import Comparison, Comparisons
from judgeaudit.stats.estimate import Confidence, Estimate

_FEWEST_CASES, _MOST_CASES = 30, 1000
"""Labelling is never given up before the first, and nobody is expected to label more than the second."""
_LEAST_CHANCE = 0.05


def is_futile(result: Comparisons, labelled: int, available: int) -> bool:
    """Say whether a decision is unlikely even with more labels. The counts are of cases, pairs or turns."""
    if result.decision.verdict != "inconclusive" or not _FEWEST_CASES <= labelled < available:
        return False
    progress = labelled / min(available, max(_MOST_CASES, 2 * labelled))
    z = Confidence(result.level).for_many_looks(labelled).z
    chances = defaultdict[str, list[tuple[float, float]]](list)
    for each in result.comparisons:
        chances[each.candidate] += [_chances(gain, margin, progress, z) for gain, margin in _gains(each)]
    # A candidate is about as likely to ship as to pass its hardest test, and to be held as to fail its likeliest.
    to_ship = 0 if result.not_compared else sum(min(passes for passes, _ in own) for own in chances.values())
    to_hold = min(max(fails for _, fails in own) for own in chances.values())
    return to_ship + to_hold < _LEAST_CHANCE


def _gains(each: Comparison) -> list[tuple[Estimate, float]]:
    """Return the corrected gain in the mean and in any pass rate, each with its margin."""
    rate = [(each.pass_rate.corrected, each.pass_rate.margin or 0)] if each.pass_rate else []
    return [(each.corrected.times(each.direction), each.margin or 0), *rate]


def _chances(gain: Estimate, margin: float, progress: float, z: float) -> tuple[float, float]:
    """Return the chances of a pass and of a loss in the end, if the labels in hand are `progress` of them all."""
    if not gain.defined:
        return 1, 1
    error = max((gain.upper - gain.lower) / (2 * z), 1e-9)
    then, reach = NormalDist(gain.point, error * math.sqrt(1 - progress)), z * error * math.sqrt(progress)
    return 1 - then.cdf(reach - margin), then.cdf(-reach)
