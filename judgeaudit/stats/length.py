"""Whether a judge rewards length beyond what the human labels explain."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

CUTS = (75, 90, 95)
FEWEST_FOR_SLOPE = 10


def excess_slope(lengths: Floats, judge: Floats, humans: Votes, sample: Sample) -> Estimate:
    """Gamma: the judge's slope on log length, less the slope that it would have by following true quality.

    A regression on the human score accuses fair judges, because a noisy rater makes the judge's link to
    quality look weaker than it is. Two raters measure that noise; with one, it is bracketed.
    """
    if (twice := humans.counts > 1).mean() >= 0.5:
        lengths, judge, humans, sample = lengths[twice], judge[twice], humans[twice], sample[twice]
    n = len(judge)
    groups = sample.group_codes(n)
    if n < FEWEST_FOR_SLOPE or groups.max() < 2:
        return Estimate.undefined("too few labelled answers", n)
    if not (np.ptp(lengths.clip(1)) and np.ptp(judge)):
        return Estimate.undefined("the lengths or the judge's scores are all the same", n)
    length, judge = ((x - x.mean()) / x.std() for x in (np.log(lengths.clip(1)), judge))
    human = humans.means - humans.means.mean()
    judge_slope, human_slope = float(np.mean(length * judge)), float(np.mean(length * human))
    judge_rest, human_rest = judge - judge_slope * length, human - human_slope * length
    t = special.stdtrit(min(n - 3, groups.max()), 1 - sample.confidence.tail)
    leverage = ((1 + length**2) / n).clip(max=0.99)

    def error(influence: Floats) -> float:
        return float(np.sqrt((np.bincount(groups, influence) ** 2).sum()) / n)

    def gamma(u: Floats, v: Floats, method: str) -> Estimate:
        beta = u.mean() / v.mean()
        influence = length * (judge_rest - beta * human_rest) - human_slope * (u - beta * v) / v.mean()
        value, margin = judge_slope - beta * human_slope, t * error(influence / (1 - leverage))
        return Estimate.of(value, value - margin, value + margin, n, method)

    def is_surely_positive(products: Floats) -> bool:
        return bool(products.mean() > max(t * error(products - products.mean()), 1e-12))

    shared = judge_rest * human_rest
    if (humans.counts > 1).all():
        signal = human_rest**2 - humans.variances / humans.counts
        if not is_surely_positive(signal):
            return Estimate.undefined("the raters agree too little to tell quality from length", n)
        return gamma(shared, signal, "instrumental variable")
    if not is_surely_positive(shared):
        return Estimate.undefined("the judge follows the labels too little to tell quality from length", n)
    # The far end: all noise is the rater's, though never more than half of that rater's variance.
    far = min((judge_rest**2, shared), (shared, human_rest**2 / 2), key=lambda pair: pair[0].mean() / pair[1].mean())
    ends = gamma(shared, human_rest**2, "bracket"), gamma(*far, "bracket")
    _, low, high = ends[0].hull(ends[1]).numbers
    return Estimate.of((ends[0].point + ends[1].point) / 2, low, high, n, "bracket")


@dataclass(frozen=True)
class TailGap:
    """Among answers with one human label: the judge's pass rate above a length, minus its rate below."""

    percentile: int
    human_passed: bool
    longer: Bools
    rate_longer: float
    rate_shorter: float
    gap: Estimate


def tail_gaps(lengths: Floats, judge_passes: Floats, human_passes: Floats, sample: Sample) -> list[TailGap]:
    """Pass/fail faults sit in the longest answers, where a slope misses them. Items whose raters tie are left out."""
    gaps = []
    for percentile, cut in zip(CUTS, np.percentile(lengths, CUTS), strict=True):
        for passed in (False, True):
            longer, shorter = ((human_passes == passed) & side for side in (lengths > cut, lengths <= cut))
            if longer.any() and shorter.any():
                in_class = (longer | shorter).astype(float)
                gap = rates.against_rest(judge_passes, longer, (0, 1), sample.bonferroni(len(CUTS)), in_class)
                above, below = float(judge_passes[longer].mean()), float(judge_passes[shorter].mean())
                gaps.append(TailGap(percentile, passed, longer, above, below, gap))
    return gaps


def preference_for_longer(judge: Votes, humans: Votes, sample: Sample) -> Estimate:
    """Votes are 1 for the longer answer, 0 for the shorter and ½ for a tie.

    Either interval alone accuses fair judges: the first when people mostly pick the longer answer and the
    judge is noisy, the second when the judge follows true quality better than the raters do.
    """
    more_often = rates.mean(judge.means - humans.means, (-1, 1), sample)
    longer, shorter = (judge.average(judge.value == side) for side in (1, 0))
    against = longer, humans.average(humans.value == 0), shorter, humans.average(humans.value == 1)
    lopsided = rates.contrast(*against, (0, 1), sample)
    if not lopsided.defined:
        return Estimate.undefined("people never picked the shorter answer, or never the longer", judge.size)
    value, low, high = (number / 2 for number in lopsided.numbers)
    return more_often.hull(Estimate.of(value, low, high, lopsided.n, lopsided.method))
