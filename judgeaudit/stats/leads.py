"""By how much each of several judges leads each other in kappa, with intervals that hold for all pairs at once.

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
from judgeaudit.stats.envelope import Envelope, envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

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
