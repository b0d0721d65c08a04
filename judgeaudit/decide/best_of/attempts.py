"""What one attempt, the best of n and the judge's pick of n would score at each case.

A case with more than n attempts is averaged over every subset of n, and one with fewer is left out. The judge's ties
are split evenly.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from judgeaudit.decide.best_of.result import Strategies
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.summaries import average
from judgeaudit.study.panel import Panel

Cases = list[Ints]
"""For each case, its attempts' positions in the catalog."""


def pick_chances(ranks: Floats, n: int) -> Floats:
    """Each attempt's chance of being the top of n drawn without replacement, with ties split evenly.

    Weighting passes by their own chances gives the unbiased pass@k of Chen et al. (2021).
    """
    _, level, tied = np.unique(ranks, return_inverse=True, return_counts=True)
    subsets = comb(len(ranks), n)
    at_most = [comb(int(attempts), n) / subsets for attempts in np.cumsum(tied)]
    return np.asarray((np.diff(at_most, prepend=0) / tied)[level])


class Outcomes(NamedTuple):
    """An entry for each case; NaN where none of its attempts has a value."""

    one_attempt: Floats
    oracle: Floats
    judge_pick: Floats
    gain: Floats
    """How much better the pick is than one attempt."""

    @property
    def known(self) -> Bools:
        return np.isfinite(self.one_attempt)


@dataclass(frozen=True)
class Attempts:
    """One system's cases that have at least n attempts."""

    panel: Panel
    cases: Cases
    n: int

    @cached_property
    def sample(self) -> Sample:
        """Of the cases."""
        return self.panel.sample(np.array([case[0] for case in self.cases], dtype=np.int64))

    @cached_property
    def ranks(self) -> Floats:
        """For each item. The highest is picked, and an attempt with no score last."""
        own = self.panel.as_scored
        return np.where(own.scored, own.criterion.direction * own.scores.means, -np.inf)

    @property
    def largest_gain(self) -> float:
        """One attempt is the pick once in n times, so no gain spans the whole scale."""
        return self.panel.criterion.scale.width * (1 - 1 / self.n)

    @cached_property
    def claimed(self) -> Outcomes:
        """By the judge's own scores."""
        return self.outcomes(np.where(self.panel.scored, self.panel.scores.means, np.nan))

    @cached_property
    def by_judge(self) -> Strategies | None:
        return self.strategies(self.claimed, gain_bounds=(0, self.largest_gain))

    def outcomes(self, values: Floats) -> Outcomes:
        """`values` has an entry for each item. NaN is never a score: each outcome is given that it has a value."""
        one_attempt, oracle, judge_pick = np.full((3, len(self.cases)), np.nan)
        direction = self.panel.criterion.direction
        for row, case in enumerate(self.cases):
            own, known = values[case], np.isfinite(values[case])
            if known.any():
                true_ranks = np.where(known, direction * own, -np.inf)
                one_attempt[row] = own[known].mean()
                oracle[row] = average(own[known], pick_chances(true_ranks, self.n)[known])
                judge_pick[row] = average(own[known], pick_chances(self.ranks[case], self.n)[known])
        one_attempt, oracle, judge_pick = one_attempt.round(10), oracle.round(10), judge_pick.round(10)
        return Outcomes(one_attempt, oracle, judge_pick, gain=(direction * (judge_pick - one_attempt)).round(10))

    def strategies(self, outcomes: Outcomes, gain_bounds: Bounds) -> Strategies | None:
        if not (known := outcomes.known).any():
            return None
        bounds, sample = self.panel.criterion.scale.bounds, self.sample[known]
        return Strategies(
            one_attempt=rates.mean(outcomes.one_attempt[known], bounds, sample),
            oracle=rates.mean(outcomes.oracle[known], bounds, sample),
            judge_pick=rates.mean(outcomes.judge_pick[known], bounds, sample),
            gain=rates.mean(outcomes.gain[known], gain_bounds, sample),
        )
