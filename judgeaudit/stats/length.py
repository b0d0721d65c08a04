"""Tests whether a judge is swayed by the length of answers, beyond what people's labels explain.

Longer answers are often better, so a judge that scores them higher is not thereby biased. Each test sets the judge
against people: `tail_gaps` for pass/fail, `preference_for_longer` for pairs, and `excess_slope` for numeric scores.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.sample import Sample, average, percentiles, standardised
from judgeaudit.stats.votes import Votes

CUTS = (75, 90, 95)
"""The percentiles of length above which an answer counts as long."""

_FEWEST_ANSWERS = 10
_FITTED_TERMS = 3
"""An intercept, length and quality."""


@dataclass(frozen=True, kw_only=True)
class TailGap:
    """The judge's pass rate on long answers against shorter ones, among those that people gave one label."""

    percentile: int
    human_passed: bool
    past_cut: Bools
    """Marks the long answers, whatever their label."""
    longer: Bools
    rate_longer: float
    rate_shorter: float
    gap: Estimate
    """The estimate of `rate_longer` minus `rate_shorter`."""


def tail_gaps(lengths: Floats, judge_passes: Floats, human_passes: Floats, sample: Sample) -> list[TailGap]:
    """Compare the judge's pass rate on the longest answers with that on others that people labelled the same.

    Pass/fail faults sit in the longest answers, where a slope misses them. So there is a gap for each human class at
    each of `CUTS`, and the intervals allow for three comparisons. Items whose raters tie are left out.
    """
    weights, gaps = sample.weights(len(lengths)), []
    for percentile, cut in zip(CUTS, percentiles(lengths, CUTS, weights), strict=True):
        for passed in (False, True):
            in_class = human_passes == passed
            longer, shorter = in_class & (lengths > cut), in_class & (lengths <= cut)
            if not (longer.any() and shorter.any()):
                continue
            gap = rates.against_rest(judge_passes, longer, (0, 1), sample.bonferroni(len(CUTS)), in_class.astype(float))
            gaps.append(
                TailGap(
                    percentile=percentile,
                    human_passed=passed,
                    past_cut=lengths > cut,
                    longer=longer,
                    rate_longer=average(judge_passes, weights * longer),
                    rate_shorter=average(judge_passes, weights * shorter),
                    gap=gap,
                )
            )
    return gaps


def preference_for_longer(judge: Votes, humans: Votes, sample: Sample) -> Estimate:
    """Estimate how much more often than people the judge picks the longer answer of a pair.

    Votes are 1 for the longer answer, 0 for the shorter and ½ for a tie. The interval spans two measures, since
    either alone accuses fair judges: the plain difference when people mostly pick the longer answer and the
    judge is noisy, and lopsided errors when the judge follows true quality better than the raters do.
    """
    more_often = rates.mean(judge.means - humans.means, (-1, 1), sample)
    # How often it picks the longer where people pick the shorter, minus how often it errs the other way.
    lopsided = rates.contrast(
        a=judge.average(judge.value == 1),
        a_counts=humans.average(humans.value == 0),
        b=judge.average(judge.value == 0),
        b_counts=humans.average(humans.value == 1),
        bounds=(0, 1),
        sample=sample,
    )
    if not lopsided.defined:
        return Estimate.undefined("people never picked the shorter answer, or never the longer", judge.size)
    # Halved, it is the plain difference where people pick each length equally often.
    return more_often.hull(lopsided.times(0.5))


def excess_slope(lengths: Floats, judge: Floats, humans: Votes, sample: Sample) -> Estimate:
    """Estimate how much faster the judge's score rises with length than the answers' quality can explain.

    `judge` is each item's mean score. Where half of the items have two labels, only those are used. The result is

        the judge's slope on log length - gain * the people's slope on log length

    where the gain is how many units the judge's score moves for a unit of true quality, at a fixed length. Log length
    and the judge's score are standardised, so the result is in standard deviations of score for each of length.

    Regressing the judge on the labels would accuse fair judges: a rater's noise makes the gain look smaller than it is
    (attenuation; Fuller, 1987, chapter 1). Two raters measure that noise, and it is taken out, as an instrumental
    variable would. With one rater the gain is bracketed between the direct and the reverse regression (Frisch, 1934).
    Intervals are by the delta method, with errors clustered by group and corrected for leverage (HC3; MacKinnon and
    White, 1985).
    """
    twice = humans.counts > 1
    if twice.mean() >= 0.5:
        lengths, judge, humans, sample = lengths[twice], judge[twice], humans[twice], sample[twice]
    n = len(judge)
    if n < _FEWEST_ANSWERS or sample.group_count(n) < _FITTED_TERMS:
        return Estimate.undefined("too few labelled answers", n)
    if not (np.ptp(lengths.clip(1)) and np.ptp(judge)):
        return Estimate.undefined("the lengths or the judge's scores are all the same", n)
    weights = sample.weights(n) / sample.weights(n).mean()
    length = standardised(np.log(lengths.clip(1)), weights)
    fit = _Fit(
        length=length,
        judge=_OnLength.of(standardised(judge, weights), length, weights),
        human=_OnLength.of(humans.means - average(humans.means, weights), length, weights),
        weights=weights,
        groups=sample.group_codes(n),
        tail=sample.confidence.tail,
    )
    return _with_noise_measured(fit, humans) if (humans.counts > 1).all() else _with_noise_bracketed(fit)


class _OnLength(NamedTuple):
    """One side's scores, split into a slope on length and the residual that the slope does not explain."""

    slope: float
    residual: Floats

    @classmethod
    def of(cls, centred: Floats, length: Floats, weights: Floats) -> Self:
        slope = average(length * centred, weights)
        return cls(slope, centred - slope * length)


class _Gain(NamedTuple):
    """A ratio of two means, kept item by item so that each item's influence on it is known."""

    numerator: Floats
    denominator: Floats


@dataclass(frozen=True, kw_only=True)
class _Fit:
    """The judge's and the people's slopes on length, with what their interval needs."""

    length: Floats
    judge: _OnLength
    human: _OnLength
    weights: Floats
    """The items' weights, whose mean is 1."""
    groups: Ints
    """A code for each item, shared by items that are not independent. The codes run from 0 with no gaps."""
    tail: float
    """The chance left outside the interval on each side."""

    def value_of(self, gain: _Gain) -> float:
        return average(gain.numerator, self.weights) / average(gain.denominator, self.weights)

    def margin(self, influence: Floats) -> float:
        """Return half the width of a figure's interval. An item's influence is how far it moves the figure, times n."""
        n = len(influence)
        error = np.sqrt((np.bincount(self.groups, self.weights * influence) ** 2).sum()) / n
        degrees_of_freedom = min(n - _FITTED_TERMS, len(np.unique(self.groups)) - 1)
        return float(special.stdtrit(degrees_of_freedom, 1 - self.tail) * error)

    def is_surely_positive(self, values: Floats) -> bool:
        mean = average(values, self.weights)
        return mean > max(self.margin(values - mean), 1e-12)

    def excess(self, gain: _Gain, method: str) -> Estimate:
        """Estimate the excess slope at this gain.

        An item moves the result both through the two slopes and through the gain. One of extreme length pulls the fit
        towards itself and so hides its own error, which dividing by 1 - leverage restores.
        """
        factor, n = self.value_of(gain), len(self.length)
        through_slopes = self.length * (self.judge.residual - factor * self.human.residual)
        on_gain = (gain.numerator - factor * gain.denominator) / average(gain.denominator, self.weights)
        leverage = (self.weights * (1 + self.length**2) / n).clip(max=0.99)
        margin = self.margin((through_slopes - self.human.slope * on_gain) / (1 - leverage))
        value = self.judge.slope - factor * self.human.slope
        return Estimate.of(value, value - margin, value + margin, n, method)


def _with_noise_measured(fit: _Fit, humans: Votes) -> Estimate:
    """Estimate the excess slope where every item has two labels or more, which show how noisy a label is."""
    # How far an item's raters differ from each other shows how noisy their mean is.
    noise_in_mean_label = humans.variances / humans.counts
    true_variance = fit.human.residual**2 - noise_in_mean_label
    if not fit.is_surely_positive(true_variance):
        return Estimate.undefined("the raters agree too little to tell quality from length", humans.size)
    return fit.excess(_Gain(fit.judge.residual * fit.human.residual, true_variance), "instrumental variable")


def _with_noise_bracketed(fit: _Fit) -> Estimate:
    """Estimate the excess slope where the raters' noise is unknown, with an interval that spans its likely range."""
    shared, n = fit.judge.residual * fit.human.residual, len(fit.length)
    if not fit.is_surely_positive(shared):
        return Estimate.undefined("the judge follows the labels too little to tell quality from length", n)
    if_rater_is_exact = _Gain(shared, fit.human.residual**2)
    if_judge_is_exact = _Gain(fit.judge.residual**2, shared)
    # The departure from Frisch: a rater's variance is taken to be at most half noise.
    if_rater_is_half_noise = _Gain(shared, fit.human.residual**2 / 2)
    lowest = fit.excess(if_rater_is_exact, "bracket")
    highest = fit.excess(min(if_judge_is_exact, if_rater_is_half_noise, key=fit.value_of), "bracket")
    both = lowest.hull(highest)
    return Estimate.of((lowest.point + highest.point) / 2, both.lower, both.upper, n, "bracket")
