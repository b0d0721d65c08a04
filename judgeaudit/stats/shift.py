"""Tests whether a figure is higher in recent answers than in earlier ones, comparing like with like.

This is the permutation test within strata (Mantel and Haenszel, 1959; Mantel, 1963, for more than two levels). A
monitor looks far out in its tail, where the usual normal approximation raises too many alarms. So the tail comes from
the double saddlepoint approximation (Skovgaard, 1987), which follows the exact one there. Unlike the exact one, it
takes counts that are not whole, as weights and groups make them.

A tally has a row for each stratum and a column for each level, from 0 up. Leading axes hold several tallies.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from judgeaudit.stats.estimate import Floats

_TINY = 1e-9
_MOST_STEPS = 100


class Rise(NamedTuple):
    """The size of a rise, and a rough measure of how sure it is."""

    levels: Floats
    """How far the recent mean is above the earlier one, averaged over the strata with Mantel and Haenszel's weights."""
    z: Floats
    """The rise in standard errors, by the normal approximation. It can rule an alarm out, but not raise one."""


def rise(recent: Floats, earlier: Floats) -> Rise:
    """Measure how far the recent tally lies above the earlier one."""
    levels = np.arange(recent.shape[-1])
    both = recent + earlier
    recent_count, count = recent.sum(axis=-1), np.maximum(both.sum(axis=-1), _TINY)
    mean = both @ levels / count
    variance = (both @ levels**2 / count - mean**2).clip(0)
    weight = recent_count * earlier.sum(axis=-1) / count
    excess = (recent @ levels - recent_count * mean).sum(axis=-1)
    return Rise(
        levels=excess / np.maximum(weight.sum(axis=-1), _TINY),
        z=excess / np.sqrt(np.maximum((weight * variance).sum(axis=-1), _TINY)),
    )


def p_of_rise(recent: Floats, earlier: Floats) -> float:
    """Return the chance of a recent total this high, were each stratum's answers dealt to the two sides at random.

    Any chance of about a half or more is given as 1.
    """
    compared = (recent.sum(axis=1) > _TINY) & (earlier.sum(axis=1) > _TINY)
    recent, both = recent[compared], (recent + earlier)[compared]
    levels = np.arange(both.shape[1], dtype=float)
    model = _SideModel(both, recent.sum(axis=1), total=(recent @ levels).sum() - 0.5)  # corrected for continuity
    share = model.recent_counts / both.sum(axis=1)
    if model.total <= share @ both @ levels + _TINY:
        return 1.0
    at_random = np.append(special.logit(share), 0)
    best = model.fit(at_random)
    deviance_root = np.sqrt(2 * max(model.likelihood(best) - model.likelihood(at_random), 0))
    if deviance_root < 0.1:  # where the formula below is 0/0
        return 1.0
    information = np.linalg.slogdet(model.curvature(best))[1]
    information -= np.log(np.diag(model.curvature(at_random))[:-1]).sum()
    wald = 2 * np.sinh(best[-1] / 2) * np.exp(information / 2)
    return float(special.ndtr(-(deviance_root + np.log(wald / deviance_root) / deviance_root)))


class _SideModel(NamedTuple):
    """A logistic model of which side an answer is on. Its terms are an intercept for each stratum, and then a slope."""

    both: Floats
    recent_counts: Floats
    total: float

    @property
    def _levels(self) -> Floats:
        return np.arange(self.both.shape[1], dtype=float)

    def _log_odds(self, terms: Floats) -> Floats:
        return np.asarray(terms[:-1, None] + terms[-1] * self._levels)

    def likelihood(self, terms: Floats) -> float:
        observed = terms[:-1] @ self.recent_counts + terms[-1] * self.total
        return float(observed - (self.both * np.logaddexp(0, self._log_odds(terms))).sum())

    def gradient(self, terms: Floats) -> Floats:
        expected = self.both * special.expit(self._log_odds(terms))
        return np.append(self.recent_counts - expected.sum(axis=1), self.total - (expected @ self._levels).sum())

    def curvature(self, terms: Floats) -> Floats:
        log_odds = self._log_odds(terms)
        variances = self.both * special.expit(log_odds) * special.expit(-log_odds)
        matrix = np.diag(np.append(variances.sum(axis=1), (variances @ self._levels**2).sum()) + _TINY)
        matrix[-1, :-1] = matrix[:-1, -1] = variances @ self._levels
        return matrix

    def fit(self, terms: Floats) -> Floats:
        """Find the likeliest terms by Newton's method, halving each step until it raises the likelihood."""
        for _ in range(_MOST_STEPS):
            step, height = np.linalg.solve(self.curvature(terms), self.gradient(terms)), self.likelihood(terms)
            while self.likelihood(terms + step) < height and abs(step).max() > _TINY:
                step /= 2
            terms = terms + step
            if abs(step).max() < 1e-6:
                break
        return terms
