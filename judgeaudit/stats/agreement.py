"""How well two sides agree on the same items.

Every figure compares one vote of the judge's with one of a rater's, averaged over all such pairings on an item.
Scores are placed in a `Space`, in which squared distance is disagreement, and `moments` works the statistics out from
sums over the items. Intervals come from `envelope`, a bootstrap that adds a made-up miss ("pseudo-item") to the draws
of the lower limit and a made-up match to those of the upper, so that a perfect record still leaves some doubt.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from judgeaudit.stats import moments, rates
from judgeaudit.stats.envelope import Envelope, Statistic, envelope
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.moments import Space
from judgeaudit.stats.sample import Sample, standardised
from judgeaudit.stats.votes import Votes

Metric = Literal["nominal", "ordinal", "interval"]

_MOST_PSEUDO_VALUES = 11


@dataclass(frozen=True)
class Levels:
    """What the statistics need to know of a scale."""

    values: tuple[float, ...] | None
    metric: Metric
    mirrored: bool = False
    """Pairs judged in both orders, where which answer is called A means nothing."""

    @property
    def few(self) -> bool:
        return self.values is not None and len(self.values) <= _MOST_PSEUDO_VALUES

    def pseudo_values(self, used: Floats) -> Floats:
        """The scores that pseudo-items take: every level or, where there are many, five across those in use."""
        if self.few:
            return np.array(self.values)
        if self.metric == "nominal":
            return np.union1d(used, (self.values or ())[:2])[:_MOST_PSEUDO_VALUES]
        return np.linspace(used.min(), used.max(), 5)

    def space(self, metric: Metric, *sides: Votes) -> Space:
        used = np.unique(np.concatenate([side.value for side in sides]))
        if metric == "nominal":
            return moments.nominal_space(np.union1d(used, self.pseudo_values(used)))
        return moments.rank_space(*sides) if metric == "ordinal" else moments.interval_space(used[0], used[-1])

    @property
    def kappa_metric(self) -> Metric:
        """Of the kappa that a trusted judge must reach a threshold (a gate) on."""
        return "nominal" if self.metric == "nominal" else "interval"

    def mirrored_if_paired(self, statistic: Statistic) -> Statistic:
        # Each draw is mirrored after it is weighted. Mirroring the data would count every pair twice.
        return (lambda totals: statistic(moments.mirror(totals))) if self.mirrored else statistic

    def one_class(self, votes: Votes) -> bool:
        used = np.unique(votes.value)
        return len(np.union1d(used, 1 - used) if self.mirrored else used) < 2


def _ranks(votes: Votes) -> Floats:
    return moments.rank_space(votes)(votes.value).ravel()


def unequal_pairs(values: Floats) -> tuple[Floats, Floats]:
    """Every way to pick two different values, as the first picks and the second picks."""
    first, second = np.nonzero(~np.eye(len(values), dtype=bool))
    return values[first], values[second]


@dataclass(frozen=True)
class Agreement:
    """Both sides have votes on every item."""

    judge: Votes
    human: Votes
    levels: Levels
    sample: Sample

    @cached_property
    def _used(self) -> Floats:
        return np.union1d(self.judge.value, self.human.value)

    @cached_property
    def _if_matches_are_meaningless(self) -> Estimate | None:
        """The undefined figure to give, where scores need not be levels: on a continuous scale, or as means."""
        if self.levels.values is None:
            return self._undefined("a continuous scale has no exact matches")
        if not np.isin(self._used, self.levels.values).all():
            return self._undefined("a consensus falls between the levels")
        return None

    def _undefined(self, reason: str) -> Estimate:
        return Estimate.undefined(reason, self.human.size)

    def _envelope(self, space: Space) -> Envelope:
        values = self.levels.pseudo_values(self._used)
        one, another = map(Votes.of, unequal_pairs(values))
        every_miss = moments.between(one, another, space)
        every_match = moments.between(Votes.of(values), Votes.of(values), space)
        return envelope(moments.between(self.judge, self.human, space), every_miss, every_match, self.sample)

    @property
    def _weights(self) -> Floats:
        return self.sample.weights(self.human.size)

    @cached_property
    def _as_in_population(self) -> tuple[Votes, Votes]:
        """Both sides, weighted so that a score's rank is its rank among all judged items."""
        return self.judge.weighted(self._weights), self.human.weighted(self._weights)

    @cached_property
    def _envelopes(self) -> dict[Metric, Envelope]:
        return {}

    def _estimate(self, metric: Metric, statistic: Statistic) -> Estimate:
        if self.levels.one_class(self.human):
            return self._undefined("the human labels are all the same")
        if metric not in self._envelopes:
            self._envelopes[metric] = self._envelope(self.levels.space(metric, *self._as_in_population))
        return self._envelopes[metric].estimate(self.levels.mirrored_if_paired(statistic))

    def accuracy(self) -> Estimate:
        if self._if_matches_are_meaningless:
            return self._if_matches_are_meaningless
        return rates.mean(moments.match_chances(self.judge, self.human), (0, 1), self.sample)

    def kappa(self) -> Estimate:
        return self._if_matches_are_meaningless or self._estimate("nominal", moments.kappa)

    def weighted_kappa(self) -> Estimate:
        return self._estimate("interval", moments.kappa)

    def gated_kappa(self) -> Estimate:
        """Where scores are numbers, a near miss gets some credit."""
        return self.kappa() if self.levels.metric == "nominal" else self.weighted_kappa()

    def alpha(self) -> Estimate:
        return self._estimate("interval" if self._if_matches_are_meaningless else self.levels.metric, moments.alpha)

    def pearson(self) -> Estimate:
        if self.levels.few:
            return self._estimate("interval", moments.correlation)
        return self._correlation(self.judge.value, self.human.value)

    def spearman(self) -> Estimate:
        judge, human = self._as_in_population
        found = self._correlation(_ranks(judge), _ranks(human))
        if not found.defined or found.n < 3:
            return found
        # Ranks within a sample pull the figure towards 0 (Moran, 1948), and near 1 by more than its spread.
        # The pull depends on Kendall's tau, which is taken as it would be for normal scores.
        rho = found.point
        tau = 2 / np.pi * np.arcsin(2 * np.sin(np.pi * rho / 6))
        pull = 3 * (rho - tau) / (found.n - 2)
        low, high = max(found.lower + min(pull, 0), -1), min(found.upper + max(pull, 0), 1)
        return Estimate.of(rho, low, high, found.n, found.method)

    def _correlation(self, judge: Floats, human: Floats) -> Estimate:
        """On standard scores: where a judge is lenient or compressed, equal raw scores would lower a correlation."""
        if self.levels.one_class(self.human):
            return self._undefined("the human labels are all the same")
        if not np.ptp(judge):
            return self._undefined("the data do not vary enough")
        x = self.judge.with_values(standardised(judge, self._weights[self.judge.item]))
        y = self.human.with_values(standardised(human, self._weights[self.human.item]))
        return Agreement(x, y, Levels(None, "interval"), self.sample)._estimate("interval", moments.correlation)

    def tpr(self, pass_mark: float = 1) -> Estimate:
        """Of the answers that people pass, the share that the judge passes."""
        return self._recall(self.judge.value >= pass_mark, self.human.value >= pass_mark, "pass")

    def tnr(self, pass_mark: float = 1) -> Estimate:
        """Of the answers that people fail, the share that the judge fails."""
        return self._recall(self.judge.value < pass_mark, self.human.value < pass_mark, "fail")

    def _recall(self, by_judge: Bools, by_human: Bools, kind: str) -> Estimate:
        if not by_human.any():
            return Estimate.undefined(f"no label is a {kind}")
        return rates.mean(self.judge.average(by_judge), (0, 1), self.sample, counts=self.human.average(by_human))


def correlation(x: Floats, y: Floats, sample: Sample) -> Estimate:
    """Pearson's correlation of two figures that need not share a scale."""
    if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
        return Estimate.undefined("the data do not vary enough", len(x))
    return Agreement(Votes.of(x), Votes.of(y), Levels(None, "interval"), sample).pearson()
