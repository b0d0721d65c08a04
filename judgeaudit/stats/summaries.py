"""Plain summaries of a sample whose items have weights. They come with no interval."""

from collections.abc import Sequence

import numpy as np

from judgeaudit.stats.estimate import Floats


def average(values: Floats, weights: Floats) -> float:
    return float((values * weights).sum()) / float(weights.sum())


def covariance(x: Floats, y: Floats, weights: Floats) -> float:
    """Without Bessel's correction."""
    return average((x - average(x, weights)) * (y - average(y, weights)), weights)


def variance(values: Floats, weights: Floats) -> float:
    return covariance(values, values, weights)


def deviation(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(variance(values, weights)))


def pearson(x: Floats, y: Floats, weights: Floats) -> float:
    return covariance(x, y, weights) / (deviation(x, weights) * deviation(y, weights))


def standardised(values: Floats, weights: Floats) -> Floats:
    """With mean 0 and standard deviation 1."""
    return (values - average(values, weights)) / deviation(values, weights)


def percentiles(values: Floats, percents: Sequence[float], weights: Floats) -> Floats:
    """NumPy interpolates between two values only where the weights are equal."""
    if not np.ptp(weights):
        return np.asarray(np.percentile(values, percents))
    return np.asarray(np.percentile(values, percents, weights=weights, method="inverted_cdf"))
