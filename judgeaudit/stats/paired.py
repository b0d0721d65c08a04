"""Tests the difference between two systems on the same cases, and works out how many cases tell them apart."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import special

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import Envelope, Statistic, envelope
from judgeaudit.stats.estimate import Confidence, Estimate, Floats
from judgeaudit.stats.sample import Sample

EXACT = "exact paired"
"""The method name of an estimate whose test is McNemar's."""

_POWER = 0.8
"""The usual power: the chance that a test detects a difference that is really there."""
_MOST_EXACT_PAIRS = 20_000
MOST_CASES = 1_000_000
"""The most cases that are ever advised. A difference that takes more is too small to chase."""


class Tested(NamedTuple):
    """A difference with its test."""

    difference: Estimate
    p_value: float
    """The chance of a difference this large, in either direction, between systems that are really equal."""


def mcnemar(wins: int, losses: int) -> float:
    """Return the p-value of wins and losses being equally likely, by the exact two-sided test of McNemar (1947)."""
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def paired_test(differences: Floats, width: float, sample: Sample) -> Tested:
    """Estimate and test the mean of the cases' differences, each of which lies within ±width.

    Independent pass/fail pairs get the exact test, and everything else gets the envelope.
    """
    n = len(differences)
    if width == 1 and rates.independent(sample) and np.isin(differences, (-1, 0, 1)).all():
        return _exact(int((differences > 0).sum()), int((differences < 0).sum()), n, sample.confidence)
    worst_loss, best_win = np.array([[1.0, -width]]), np.array([[1.0, width]])
    return tested(envelope(np.column_stack([np.ones(n), differences]), worst_loss, best_win, sample), rates.ratio)


def _exact(wins: int, losses: int, n: int, confidence: Confidence) -> Tested:
    """Test pass/fail pairs with the envelope integrated, not drawn, so that it can't contradict McNemar's test."""

    def lower_limit(wins: int, losses: int) -> float:
        """Find the interval's lower limit by bisection."""
        low, high = -1.0, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if _chance_below(middle, wins, losses, n) < confidence.tail else (low, middle)
        return low

    difference = Estimate.of((wins - losses) / n, lower_limit(wins, losses), -lower_limit(losses, wins), n, EXACT)
    return Tested(difference, mcnemar(wins, losses))


def _chance_below(limit: float, wins: int, losses: int, n: int) -> float:
    """Return the chance that the true difference is under `limit`, after one made-up loss is added.

    The difference is (share of pairs that differ) * (2 * wins' share of those - 1). The two shares have
    independent beta distributions, so the second's distribution function is averaged over the first.
    """
    differing, tied = wins + losses, n - wins - losses
    if not wins:
        # The difference is then minus the share that differ.
        return 1.0 if limit >= 0 or not tied else float(special.betaincc(differing + 1, tied, min(-limit, 1)))
    share_won_at_limit = ((limit / _shares_differing(differing, tied) + 1) / 2).clip(0, 1)
    return float(special.betainc(wins, losses + 1, share_won_at_limit).mean())


@lru_cache(maxsize=1)
def _shares_differing(differing: int, tied: int) -> Floats:
    """Return evenly spaced quantiles of the share of pairs that differ.

    They cost most of the test's time and are the same at every step of a bisection, so they are cached.
    """
    quantiles = (np.arange(400) + 0.5) / 400
    return special.betaincinv(differing + 1, tied, quantiles) if tied else np.ones(1)


def tested(drawn: Envelope, statistic: Statistic) -> Tested:
    return Tested(drawn.estimate(statistic), drawn.p_value(statistic))


def holm(p_values: Sequence[float]) -> list[float]:
    """Raise p-values to allow for the luck of making several comparisons (Holm, 1979). They keep their order."""
    order = np.argsort(p_values, kind="stable")
    tests_left = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * tests_left).clip(max=1)
    return [float(each) for each in adjusted]


def cases_for_mean(sd: float, difference: float, confidence: Confidence, power: float = _POWER) -> int:
    """Return the number of pairs needed to detect a mean difference, by the normal approximation."""
    return math.ceil(((NormalDist().inv_cdf(power) + confidence.z) * sd / difference) ** 2)


def pairs_needed(discordance: float, difference: float, confidence: Confidence, power: float = _POWER) -> int:
    """Return the number of pass/fail pairs that the exact McNemar test needs to detect a difference.

    `discordance` is the share of pairs on which the systems differ, and is at least `difference`. The search starts
    from the normal formula of Connor (1987).
    """
    z, z_power = confidence.z, NormalDist().inv_cdf(power)
    n = math.ceil(((z * math.sqrt(discordance) + z_power * math.sqrt(discordance - difference**2)) / difference) ** 2)
    if n > _MOST_EXACT_PAIRS:
        return math.ceil(n + 2 / difference)  # the continuity correction, which by now is as good
    # The normal formula has only 76-79% power.
    while _exact_power(n, discordance, difference, confidence.tail) < power:
        n += 1 + n // 2000
    return n


def _exact_power(n: int, discordance: float, difference: float, tail: float) -> float:
    """Return the chance that the exact McNemar test detects this difference in n pairs."""
    spread = 6 * math.sqrt(n * discordance * (1 - discordance)) + 1
    differing = np.arange(max(1, int(n * discordance - spread)), min(n, int(n * discordance + spread)) + 1)
    chances = special.bdtr(differing, n, discordance) - special.bdtr(differing - 1, n, discordance)
    # The most losses that still reject: the normal guess is within one of it.
    most = np.floor((differing + special.ndtri(tail) * np.sqrt(differing)) / 2).clip(0)
    for _ in range(3):
        most -= (most >= 0) & (special.bdtr(most.clip(0), differing, 0.5) >= tail)
    rejects = np.where(most >= 0, special.bdtr(most.clip(0), differing, (1 - difference / discordance) / 2), 0)
    return float(chances @ rejects)
