"""Estimates the score that people would give all the answers, from a judge's scores of all and labels of some.

Which method fits depends on how the labelled answers were drawn: `post_stratified` is for a random draw, and
`lang_reiczigel` for a draw of so many passes and so many failures.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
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
    labelled ones. The estimate is from the counts as they are. Padded counts are for the interval alone.
    """
    n, z = len(human), judged.confidence.z
    if not (human.any() and (1 - human).any()):
        return Estimate.undefined("a balanced sample needs both passes and failures", n)
    apparent = _padded_rate(all_passes, np.ones(len(all_passes)), judged, padding=z**2)
    tpr = _padded_rate(passes, human, labelled, padding=2)
    tnr = _padded_rate(1 - passes, 1 - human, labelled, padding=2)
    above_chance = tpr.value + tnr.value - 1
    totals = _class_features(passes, human).sum(axis=0)
    unpadded = _Rates.of(np.array([[*totals, len(all_passes), all_passes.sum()]]))
    if min(above_chance, unpadded.above_chance[0]) <= 0:
        return Estimate.undefined("the judge does no better than chance, so its pass rate says nothing", n)
    rate = (apparent.value + tnr.value - 1) / above_chance
    centre = rate + 2 * z**2 * (rate * tpr.variance - (1 - rate) * tnr.variance)
    margin = z * np.sqrt(apparent.variance + (1 - rate) ** 2 * tnr.variance + rate**2 * tpr.variance) / above_chance
    low, high = np.clip([centre - margin, centre + margin], 0, 1)
    return Estimate.of(unpadded.pass_rate[0], low, high, n, "Lang-Reiczigel")


def kappa_at_corrected_rate(
    all_passes: Floats, judged: Sample, passes: Floats, human: Floats, labelled: Sample
) -> Estimate:
    """Estimate kappa on all the answers, from labels drawn separately from each human class.

    TPR and TNR hold for any mix of the classes. With the judge's own pass rate they give the true one, and so kappa.
    Every draw works that rate out afresh, so the interval allows for its error. The arguments are those of
    `lang_reiczigel`.
    """
    n = len(human)
    if not (human.any() and (1 - human).any()):
        return Estimate.undefined("a balanced sample needs both passes and failures", n)
    each_class = np.array([1.0, 0.0])
    misses, matches = _class_features(1 - each_class, each_class), _class_features(each_class, each_class)
    by_class = envelope(_class_features(passes, human), misses, matches, labelled, pseudo_total=2)
    # Another seed keeps the two samples' draws independent.
    confidence = replace(labelled.confidence, seed=labelled.confidence.seed + 1)
    features, either = np.column_stack([np.ones(len(all_passes)), all_passes]), np.array([[1.0, 0], [1, 1]])
    overall = envelope(features, either, either, replace(judged, confidence=confidence))
    both = replace(
        by_class,
        totals=np.hstack([by_class.totals, overall.totals]),
        low_draws=np.hstack([by_class.low_draws, overall.low_draws]),
        high_draws=np.hstack([by_class.high_draws, overall.high_draws]),
    )
    return both.estimate(lambda totals: _Rates.of(totals).kappa)


def _class_features(passes: Floats, human: Floats) -> Floats:
    return np.column_stack([human, human * passes, 1 - human, (1 - human) * (1 - passes)])


class _Rates(NamedTuple):
    """A judge's rates, with an entry for each draw. `apparent` is the share of all answers that it passes."""

    tpr: Floats
    tnr: Floats
    apparent: Floats

    @classmethod
    def of(cls, totals: Floats) -> Self:
        """Read totals of `_class_features`, followed by the numbers of all answers and of those that it passes."""
        return cls(*(totals[:, 1::2] / totals[:, ::2]).T)

    @property
    def above_chance(self) -> Floats:
        return self.tpr + self.tnr - 1

    @property
    def pass_rate(self) -> Floats:
        """The share that people would pass. It means nothing unless the judge differs from chance."""
        divisor = np.where(self.above_chance == 0, 1, self.above_chance)
        return np.asarray(np.clip((self.apparent + self.tnr - 1) / divisor, 0, 1))

    @property
    def kappa(self) -> Floats:
        rate = self.pass_rate
        differ_by_chance = rate * (1 - self.apparent) + (1 - rate) * self.apparent
        return np.asarray(2 * rate * (1 - rate) * self.above_chance / differ_by_chance.clip(1e-12))


class _Rate(NamedTuple):
    value: float
    variance: float


def _padded_rate(hits: Floats, counts: Floats, sample: Sample, padding: float) -> _Rate:
    """Return a rate and its variance, after adding `padding` made-up cases of which half are hits."""
    is_case = counts > 0
    cases = counts.sum() / design_effect(hits[is_case], sample[is_case])
    rate = (np.average(hits, weights=counts) * cases + padding / 2) / (cases + padding)
    return _Rate(float(rate), float(rate * (1 - rate) / (cases + padding)))
