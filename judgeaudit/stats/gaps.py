"""Differences between two agreement figures that were measured on the same items."""

import numpy as np

from judgeaudit.stats import moments
from judgeaudit.stats.agreement import Levels, unequal_pairs
from judgeaudit.stats.envelope import Statistic, envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.moments import Space
from judgeaudit.stats.rates import of_halves
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.summaries import average
from judgeaudit.stats.votes import Votes

Pair = tuple[Votes, Votes]


def _gap(first: Pair, second: Pair, space: Space, values: Floats, statistic: Statistic, sample: Sample) -> Estimate:
    """A pseudo-item is one on which one pair agrees and the other differs. It takes its scores from `values`."""
    one, another = map(Votes.of, unequal_pairs(values))
    differ, agree = moments.between(one, another, space), moments.between(another, another, space)
    features = np.hstack([moments.between(*first, space), moments.between(*second, space)])
    drawn = envelope(features, low=np.hstack([differ, agree]), high=np.hstack([agree, differ]), sample=sample)
    return drawn.estimate(of_halves(statistic))


def kappa_lead(first: Votes, second: Votes, human: Votes, levels: Levels, sample: Sample) -> Estimate:
    """One judge's gated kappa minus another's, against the same labels."""
    if levels.one_class(human):
        return Estimate.undefined("the human labels are all the same", human.size)
    space = levels.space(levels.kappa_metric, first, second, human)
    values = levels.pseudo_values(np.concatenate([first.value, second.value, human.value]))
    return _gap((first, human), (second, human), space, values, levels.mirrored_if_paired(moments.kappa), sample)


def correlation_gap(first: tuple[Floats, Floats], second: tuple[Floats, Floats], sample: Sample) -> Estimate:
    """The correlation of the first two figures, minus that of the second two."""
    figures = (*first, *second)
    if not all(np.ptp(figure) for figure in figures):
        return Estimate.undefined("the data do not vary enough", len(figures[0]))

    def from_0_to_1(pair: tuple[Floats, Floats]) -> Pair:
        x, y = pair
        return Votes.of((x - x.min()) / np.ptp(x)), Votes.of((y - y.min()) / np.ptp(y))

    # Between pass and fail there are no near misses: values in between would weaken the pseudo-items.
    values = np.linspace(0, 1, min(5, max(len(np.unique(figure)) for figure in figures)))
    space = moments.interval_space(0, 1)
    return _gap(from_0_to_1(first), from_0_to_1(second), space, values, moments.correlation, sample)


def spread_ratio(judge: Votes, human: Votes, levels: Levels, sample: Sample) -> Estimate:
    """The SD of the judge's scores over the SD of the people's.

    A pseudo-item has one side at an end of the scale and the other at its own mean.
    """
    space, weights = levels.space("interval", judge, human), sample.weights(judge.size)
    values = levels.pseudo_values(np.union1d(judge.value, human.value))
    ends = Votes.of(np.array([values.min(), values.max()]))
    judge_mean = Votes.of(np.full(ends.size, average(judge.means, weights)))
    human_mean = Votes.of(np.full(ends.size, average(human.means, weights)))
    low, high = moments.between(judge_mean, ends, space), moments.between(ends, human_mean, space)
    return envelope(moments.between(judge, human, space), low, high, sample).estimate(moments.spread_ratio)
