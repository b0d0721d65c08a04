"""Differences between agreement figures that were measured on the same items, for two judges or for many at once.

Every pair gets the interval of `gaps.kappa_lead`, but all are read from one set of draws. Since the intervals hold
together (Bonferroni), the pair to speak of may be chosen after looking, as the best judge and the next always are.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from judgeaudit.stats import moments
from judgeaudit.stats.agreement import Levels, unequal_pairs
from judgeaudit.stats.envelope import Envelope, Statistic, envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.moments import Space
from judgeaudit.stats.rates import of_halves
from judgeaudit.stats.sample import Sample, average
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


_THINNEST_TAIL = 0.0005
"""That the draws can place. A thinner one is reached by stretching the interval, as for a normal figure."""


@dataclass(frozen=True)
class KappaLeads:
    judges: list[str]
    kappas: Envelope
    """Its totals and draws are already kappas, with a column for each judge."""
    stretch: float

    @classmethod
    def of(cls, judges: Mapping[str, Votes], human: Votes, levels: Levels, sample: Sample) -> Self:
        """All have votes on the same items."""
        space = levels.space(levels.kappa_metric, *judges.values(), human)
        used = np.concatenate([side.value for side in (*judges.values(), human)])
        one, another = map(Votes.of, unequal_pairs(levels.pseudo_values(used)))
        drawn = envelope(
            np.hstack([moments.between(votes, human, space) for votes in judges.values()]),
            low=np.tile(moments.between(one, another, space), len(judges)),
            high=np.tile(moments.between(another, another, space), len(judges)),
            sample=sample,
        )
        kappa = levels.mirrored_if_paired(moments.kappa)

        def each_kappa(totals: Floats) -> Floats:
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.array([kappa(own) for own in np.hsplit(totals, len(judges))]).T

        wanted_tail = sample.confidence.tail / math.comb(len(judges), 2)
        tail = max(wanted_tail, _THINNEST_TAIL)
        kappas = replace(
            drawn,
            totals=each_kappa(drawn.totals),
            low_draws=each_kappa(drawn.low_draws),
            high_draws=each_kappa(drawn.high_draws),
            tails=(tail, tail),
        )
        return cls(list(judges), kappas, NormalDist().inv_cdf(wanted_tail) / NormalDist().inv_cdf(tail))

    def lead(self, first: str, second: str) -> Estimate:
        """The first judge's kappa minus the second's."""
        one, other, kappas = self.judges.index(first), self.judges.index(second), self.kappas
        gap = replace(
            kappas,
            totals=kappas.totals[:, one] - kappas.totals[:, other],
            low_draws=kappas.low_draws[:, one] - kappas.high_draws[:, other],
            high_draws=kappas.high_draws[:, one] - kappas.low_draws[:, other],
        ).estimate(lambda differences: differences)
        value, low, high = gap.numbers
        below, above = self.stretch * (value - low), self.stretch * (high - value)
        return Estimate.of(value, value - below, value + above, gap.n, gap.method)
