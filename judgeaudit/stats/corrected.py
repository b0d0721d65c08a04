"""Estimates the score that people would give all the answers, from a judge's scores of all and labels of some.

Which method fits depends on how the labelled answers were drawn: `post_stratified` is for a random draw, and
`lang_reiczigel` for a draw of so many passes and so many failures.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Sample


def post_stratified(human: Floats, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate the people's mean in each band of the judge's score, and weight each band by its share of all answers.

    This is post-stratification (Cochran, 1977, chapter 5A). It is for labels drawn at random, or at random within the
    strata of `sample.population`. The bands share one pseudo-item, and a band with no labels may lie anywhere on the
    scale.
    """
    assert sample.population is not None
    return rates.mean(human, bounds, replace(sample, population=replace(sample.population, adverse_weight=1)))


def design_effect(values: Floats, sample: Sample) -> float:
    """Return how many times larger the variance of a mean is because its items come in groups (Kish, 1965).

    At 2, the items tell as much as half as many independent ones would.
    """
    centred = values - values.mean()
    if sample.groups is None or not centred.any():
        return 1.0
    return max(1.0, float((np.bincount(sample.groups, centred) ** 2).sum() / (centred**2).sum()))


def lang_reiczigel(all_passes: Floats, judged: Sample, passes: Floats, human: Floats, labelled: Sample) -> Estimate:
    """Estimate the true pass rate from labels drawn separately from each human class (Lang and Reiczigel, 2014).

    It undoes the judge's known error rates (Rogan and Gladen, 1978) by solving `judge's rate = rate * TPR + (1 - rate)
    * (1 - TNR)`, which needs a judge that beats chance. Dividing the counts by the groups' design effect is our
    addition.

    `all_passes` is the judge's pass rate on every item. `passes` and `human` are the judge's and the people's on the
    labelled ones.
    """
    n, z = len(human), judged.confidence.z
    if not (human.any() and (1 - human).any()):
        return Estimate.undefined("a balanced sample needs both passes and failures", n)
    apparent = _padded_rate(all_passes, np.ones(len(all_passes)), judged, padding=z**2)
    tpr = _padded_rate(passes, human, labelled, padding=2)
    tnr = _padded_rate(1 - passes, 1 - human, labelled, padding=2)
    above_chance = tpr.value + tnr.value - 1
    if above_chance <= 0:
        return Estimate.undefined("the judge does no better than chance, so its pass rate says nothing", n)
    rate = (apparent.value + tnr.value - 1) / above_chance
    centre = rate + 2 * z**2 * (rate * tpr.variance - (1 - rate) * tnr.variance)
    margin = z * np.sqrt(apparent.variance + (1 - rate) ** 2 * tnr.variance + rate**2 * tpr.variance) / above_chance
    value, low, high = np.clip([rate, centre - margin, centre + margin], 0, 1)
    return Estimate.of(value, low, high, n, "Lang-Reiczigel")


class _Rate(NamedTuple):
    value: float
    variance: float


def _padded_rate(hits: Floats, counts: Floats, sample: Sample, padding: float) -> _Rate:
    """Return a rate and its variance, after adding `padding` made-up cases of which half are hits."""
    is_case = counts > 0
    cases = counts.sum() / design_effect(hits[is_case], sample[is_case])
    rate = (np.average(hits, weights=counts) * cases + padding / 2) / (cases + padding)
    return _Rate(float(rate), float(rate * (1 - rate) / (cases + padding)))
