"""How many cases, or labels, a question takes.

A pass/fail table has four cells, always in this order: both pass, only the people pass, only the judge passes, and
both fail. With the people as the truth, they are true positives, false negatives, false positives and true negatives.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy import special

from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Confidence, Floats, Ints
from judgeaudit.stats.votes import Votes

_SIMULATED_AUDITS = 1000
_LEAST_DRAWS = 400
_CHUNKS = 10  # so that the draws of all the audits are never in memory at once

_JUDGE_PASSES = np.array([1.0, 0, 1, 0])
_PEOPLE_PASS = np.array([1.0, 1, 0, 0])
_MOMENTS_OF_CELLS = moments.between(
    Votes.of(_JUDGE_PASSES), Votes.of(_PEOPLE_PASS), moments.nominal_space(np.array([0.0, 1]))
)

# The envelope's pseudo-items, each split between two cells.
_ONE_DISAGREEMENT = np.array([0, 0.5, 0.5, 0])
_ONE_AGREEMENT = np.array([0.5, 0, 0, 0.5])


def least_size(sizes: range, enough: Callable[[int], bool]) -> int | None:
    """The first size that is enough, or None. Found by bisection, so every larger size is taken to be enough too."""
    index = bisect_left(sizes, True, key=enough)
    return sizes[index] if index < len(sizes) else None


def exact_half_width(rate: float, cases: int, confidence: Confidence) -> float:
    """Of the interval of Clopper and Pearson (1934), at the expected number of passes, which need not be whole."""
    hits, misses = rate * cases, (1 - rate) * cases
    low = special.betaincinv(hits, misses + 1, confidence.tail)
    high = special.betaincinv(hits + 1, misses, 1 - confidence.tail)
    return float(high - low) / 2


def cases_for_rates(first: float, second: float, confidence: Confidence, power: float) -> int:
    """The cases that each of two unpaired systems needs for a two-sided test to tell their rates apart.

    The normal formula, with the continuity correction that an exact test needs (Casagrande, Pike and Smith, 1978).
    """
    difference = abs(second - first)
    pooled = (first + second) / 2
    sd_if_equal = math.sqrt(2 * pooled * (1 - pooled))
    sd_if_different = math.sqrt(first * (1 - first) + second * (1 - second))
    z_power = float(special.ndtri(power))
    uncorrected = ((confidence.z * sd_if_equal + z_power * sd_if_different) / difference) ** 2
    return math.ceil(uncorrected / 4 * (1 + math.sqrt(1 + 4 / (uncorrected * difference))) ** 2)


def cell_shares(rate: float, tpr: float, tnr: float) -> Floats:
    """The table that a judge is expected to give, where people pass a share `rate` of the answers."""
    return np.array([rate * tpr, rate * (1 - tpr), (1 - rate) * (1 - tnr), (1 - rate) * tnr])


def table_kappa(tables: Floats) -> Floats:
    """Kappa (Cohen, 1960) of each table. The last axis holds the four cells."""
    return moments.kappa(tables.reshape(-1, 4) @ _MOMENTS_OF_CELLS).reshape(tables.shape[:-1])


def verdict_chance(
    shares: Floats, labels: int, gates: tuple[float, float, float], trust: bool, confidence: Confidence
) -> float:
    """The share of simulated audits that clear the kappa, TPR and TNR gates or, without `trust`, surely miss one.

    Each audit draws `labels` independent answers from the table `shares`. It uses a real audit's intervals, the
    envelope for kappa and Clopper-Pearson for the rates, but with fewer draws.
    """
    kappa_gate, tpr_gate, tnr_gate = gates
    random = np.random.default_rng(confidence.seed)
    tables = random.multinomial(labels, shares, _SIMULATED_AUDITS)
    true_passes, false_fails, false_passes, true_fails = tables.T
    has_both_classes = (true_passes + false_fails > 0) & (false_passes + true_fails > 0)
    tail = confidence.tail

    if trust:
        reaching = _draws_reaching(kappa_gate, tables + _ONE_DISAGREEMENT, tail, random)
        kappa_clears = has_both_classes & (1 - reaching < tail)
        tpr_clears = _chance_of_so_many(true_passes, false_fails, tpr_gate) <= tail
        tnr_clears = _chance_of_so_many(true_fails, false_passes, tnr_gate) <= tail
        return float((kappa_clears & tpr_clears & tnr_clears).mean())

    reaching = _draws_reaching(kappa_gate, tables + _ONE_AGREEMENT, tail, random)
    kappa_misses = has_both_classes & (reaching < tail)
    tpr_misses = _chance_of_so_many(false_fails, true_passes, 1 - tpr_gate) <= tail
    tnr_misses = _chance_of_so_many(false_passes, true_fails, 1 - tnr_gate) <= tail
    return float((kappa_misses | tpr_misses | tnr_misses).mean())


def _draws_reaching(gate: float, tables: Floats, tail: float, random: np.random.Generator) -> Floats:
    """For each table, the share of its Bayesian bootstrap draws (Rubin, 1981) whose kappa reaches the gate."""
    draws = max(_LEAST_DRAWS, math.ceil(2 / tail))  # enough for two of them to fall in the tail
    shares = []
    for chunk in np.array_split(tables, _CHUNKS):
        # The weights of a cell's c items add up to one Gamma(c) weight.
        reweighted = random.standard_gamma(chunk[:, None], (len(chunk), draws, 4))
        shares.append((table_kappa(reweighted) >= gate).mean(axis=1))
    return np.concatenate(shares)


def _chance_of_so_many(hits: Ints, misses: Ints, rate: float) -> Floats:
    """The binomial chance of this many hits or more at that rate: the test that a Clopper-Pearson limit inverts."""
    return np.where(hits > 0, special.betainc(hits.clip(1), misses + 1, rate), 1.0)
