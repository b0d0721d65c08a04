"""How well people agree with each other, and the judge beside them. An estimate needs two ratings of every item.

The judge is set against one rater, and not against the majority. That is steadier than a person, and would flatter it.
"""

import numpy as np

from judgeaudit.stats import moments
from judgeaudit.stats.agreement import Levels, Metric, unequal_pairs
from judgeaudit.stats.envelope import Statistic, envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.rates import of_halves
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.summaries import average
from judgeaudit.stats.votes import Votes


def _among(
    humans: Votes, levels: Levels, sample: Sample, *, metric: Metric, statistic: Statistic, counts: Floats
) -> Estimate:
    """`counts` is how many pairs of ratings each item is worth."""
    if len(np.unique(humans.value)) < 2:
        return Estimate.undefined("the human labels are all the same", humans.size)
    # Krippendorff ranks the ratings themselves, however they are spread over the items.
    every_rating = Votes.of(humans.value).weighted(sample.weights(humans.size)[humans.item])
    space, values = levels.space(metric, every_rating), levels.pseudo_values(humans.value)
    # A pseudo-item weighs as much as a real one.
    raters_differ = moments.within(Votes.of(*unequal_pairs(values)), space) * counts.mean()
    raters_agree = moments.within(Votes.of(values, values), space) * counts.mean()
    features = moments.within(humans, space) * counts[:, None]
    return envelope(features, raters_differ, raters_agree, sample).estimate(statistic)


def rater_alpha(humans: Votes, levels: Levels, sample: Sample) -> Estimate:
    """Krippendorff's (2004) alpha, in which an item counts by its number of ratings."""
    return _among(humans, levels, sample, metric=levels.metric, statistic=moments.alpha, counts=humans.counts / 2)


def rater_kappa(humans: Votes, levels: Levels, sample: Sample) -> Estimate:
    """The gated kappa, between two raters of an item taken at random. On labels it is Fleiss's (1971)."""
    kappa = levels.mirrored_if_paired(moments.kappa)
    return _among(humans, levels, sample, metric=levels.kappa_metric, statistic=kappa, counts=np.ones(humans.size))


def kappa_gap(judge: Votes, humans: Votes, levels: Levels, sample: Sample) -> Estimate:
    """The judge's kappa with one rater, minus one rater's kappa with another."""
    if len(np.unique(humans.value)) < 2:
        return Estimate.undefined("the human labels are all the same", humans.size)
    space = levels.space(levels.kappa_metric, judge, humans)

    def features(by_judge: Votes, by_people: Votes) -> Floats:
        return np.hstack([moments.between(by_judge, by_people, space), moments.within(by_people, space)])

    one, another = unequal_pairs(levels.pseudo_values(np.union1d(judge.value, humans.value)))
    only_the_judge_differs = features(Votes.of(one), Votes.of(another, another))
    only_a_rater_differs = features(Votes.of(one), Votes.of(one, another))
    drawn = envelope(features(judge, humans), only_the_judge_differs, only_a_rater_differs, sample)
    return drawn.estimate(of_halves(levels.mirrored_if_paired(moments.kappa)))


def label_noise(labels: Votes, weights: Floats) -> float | None:
    """The variance that raters' noise adds to the items' mean labels. None unless half of the items have two."""
    twice = labels.counts > 1
    if twice.mean() < 0.5:
        return None
    of_one_label = average(labels.variances[twice], weights[twice])
    return of_one_label * average(1 / labels.counts, weights)
