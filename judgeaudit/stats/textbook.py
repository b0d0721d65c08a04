"""The textbook intervals for a rate. They can cover less often than they claim (Brown, Cai and DasGupta, 2001)."""

import math

import numpy as np

from judgeaudit.stats.estimate import Confidence, Estimate


def wilson(hits: int, cases: int, confidence: Confidence) -> Estimate:
    """The score interval (Wilson, 1927), with no continuity correction."""
    z = confidence.z
    centre = (hits + z**2 / 2) / (cases + z**2)
    half_width = z * math.sqrt(hits * (cases - hits) / cases + z**2 / 4) / (cases + z**2)
    return Estimate.of(hits / cases, low=centre - half_width, high=centre + half_width, n=cases, method="Wilson")


def normal(hits: int, cases: int, confidence: Confidence) -> Estimate:
    """The Wald interval, cut off at 0 and 1. It has no width at a rate of 0 or 1."""
    rate = hits / cases
    half_width = confidence.z * math.sqrt(rate * (1 - rate) / cases)
    return Estimate.of(rate, low=max(0, rate - half_width), high=min(1, rate + half_width), n=cases, method="normal")


def bootstrap(hits: int, cases: int, confidence: Confidence) -> Estimate:
    """The percentile bootstrap (Efron and Tibshirani, 1993).

    No cases are resampled: the passes in a resample are binomial, so their number is drawn directly.
    """
    rate = hits / cases
    resampled_rates = np.random.default_rng(confidence.seed).binomial(cases, rate, confidence.draws) / cases
    low, high = np.quantile(resampled_rates, [confidence.tail, 1 - confidence.tail])
    return Estimate.of(rate, low=low, high=high, n=cases, method="percentile bootstrap")
