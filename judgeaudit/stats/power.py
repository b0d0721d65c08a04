"""How many cases it takes to tell two systems apart."""

import math
from statistics import NormalDist

import numpy as np
from scipy import special

from judgeaudit.stats.estimate import Confidence

POWER = 0.8
MOST_EXACT_PAIRS = 20_000
MOST_CASES = 1_000_000
"""A difference that takes more is too small to chase."""


def cases_for_mean(sd: float, difference: float, confidence: Confidence, power: float = POWER) -> int:
    """The pairs needed to detect a mean difference, by the normal approximation."""
    return math.ceil(((NormalDist().inv_cdf(power) + confidence.z) * sd / difference) ** 2)


def pairs_needed(discordance: float, difference: float, confidence: Confidence, power: float = POWER) -> int:
    """For the exact McNemar test, where a share `discordance` of pairs differ; it is at least `difference`.

    It starts from the normal formula of Connor (1987).
    """
    z, z_power = confidence.z, NormalDist().inv_cdf(power)
    n = math.ceil(((z * math.sqrt(discordance) + z_power * math.sqrt(discordance - difference**2)) / difference) ** 2)
    if n > MOST_EXACT_PAIRS:
        return math.ceil(n + 2 / difference)  # the continuity correction, which by now is as good
    # The normal formula has only 76-79% power.
    while _exact_power(n, discordance, difference, confidence.tail) < power:
        n += 1 + n // 2000
    return n


def _exact_power(n: int, discordance: float, difference: float, tail: float) -> float:
    spread = 6 * math.sqrt(n * discordance * (1 - discordance)) + 1
    differing = np.arange(max(1, int(n * discordance - spread)), min(n, int(n * discordance + spread)) + 1)
    chances = special.bdtr(differing, n, discordance) - special.bdtr(differing - 1, n, discordance)
    # The most losses that still reject: the normal guess is within one of it.
    most = np.floor((differing + special.ndtri(tail) * np.sqrt(differing)) / 2).clip(0)
    for _ in range(3):
        most -= (most >= 0) & (special.bdtr(most.clip(0), differing, 0.5) >= tail)
    rejects = np.where(most >= 0, special.bdtr(most.clip(0), differing, (1 - difference / discordance) / 2), 0)
    return float(chances @ rejects)
