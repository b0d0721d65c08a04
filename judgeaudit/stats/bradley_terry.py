"""Fits Bradley and Terry's (1952) model to pairs of systems, and carries a limit on wins over to a system's score.

The chance that one system beats another is the logistic function of the gap between their strengths, and a tie is half
a win. A system's score is the mean of its chances against each of the others.

Near the fit, a score is a weighted share of wins. Where all systems meet equally often it is just the system's own
share. Elsewhere other systems' pairs count too, and a pair that links two clusters counts most. A `Lever` holds those
weights. `stats.pair_wins` puts a limit on that share, and the strengths are then moved until the model gives it. They
move in the direction that the data pin down least, which is Stein's (1956) least favourable family.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy import special

from judgeaudit.stats.estimate import Confidence, Estimate, Floats, Ints

METHOD = "Bradley-Terry"
_ALMOST_NONE = 1e-7
"""A ridge this slight moves no score, but keeps finite the strength of a system that always wins."""
_FURTHEST = 60.0
"""A move of this many logits takes any chance to 0 or 1."""


@dataclass(frozen=True)
class Matchups:
    """Which systems meet, and how often. `first`, `second` and `pairs` have an entry for each two that meet."""

    systems: int
    first: Ints
    second: Ints
    pairs: Floats

    @classmethod
    def of(cls, a: Ints, b: Ints) -> tuple[Self, Ints]:
        """Return the matchups of these pairs and each pair's matchup, in which the lower number comes first."""
        systems = int(max(a.max(), b.max())) + 1
        codes, matchup, pairs = np.unique(
            np.minimum(a, b) * systems + np.maximum(a, b), return_inverse=True, return_counts=True
        )
        return cls(systems, *np.divmod(codes, systems), pairs.astype(float)), matchup

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def design(self) -> Floats:
        """A row for each matchup, with 1 for its first system and -1 for its second."""
        each = np.eye(self.systems)
        return np.asarray(each[self.first] - each[self.second])

    def gaps(self, values: Floats) -> Floats:
        return np.asarray(values[self.first] - values[self.second])

    def strengths(self, wins: Floats, pairs: Floats) -> Floats:
        """Return the likeliest strengths, given how many of each matchup's pairs its first system won."""
        return logistic_fit(self.design, wins, pairs, _ALMOST_NONE)

    def tempered_strengths(self, wins: Floats, pairs: Floats) -> Floats:
        """Return the strengths after about one made-up tie for each system, so that none is extreme."""
        rivals = np.abs(self.design).sum(axis=0)
        ties = (1 / rivals[self.first] + 1 / rivals[self.second]) / 2
        return self.strengths(wins + ties / 2, pairs + ties)

    def response(self, strengths: Floats, gradient: Floats) -> Floats:
        """Return how far one more win for each system moves a figure that has this gradient in the strengths."""
        weights = self.pairs * _spread(self.gaps(strengths)).clip(1e-9)
        information = np.zeros((self.systems, self.systems))
        information[self.first, self.second] = information[self.second, self.first] = -weights
        np.fill_diagonal(information, -information.sum(axis=1))
        # Adding a constant fixes the strengths' mean, which the data leave free.
        return np.linalg.solve(information + weights.mean(), gradient)


def linked_sets(a: Ints, b: Ints, systems: int) -> Ints:
    """Return, for each system, the lowest number among those that it meets through some chain of pairs."""
    linked = np.eye(systems)
    linked[a, b] = linked[b, a] = 1
    for _ in range(systems.bit_length()):
        linked = np.sign(linked @ linked)
    return np.array([row.argmax() for row in linked], dtype=np.int64)


def logistic_fit(design: Floats, wins: Floats, trials: Floats, ridge: float) -> Floats:
    """Return the coefficients of a ridge logistic regression, by Newton's method. Wins may be fractions."""

    def loss(coefficients: Floats) -> float:
        logits = design @ coefficients
        misfit = wins @ np.logaddexp(0, -logits) + (trials - wins) @ np.logaddexp(0, logits)
        return float(misfit + ridge * coefficients @ coefficients / 2)

    fit: Floats = np.zeros(design.shape[1])
    for _ in range(100):
        logits = design @ fit
        slope = design.T @ (wins - trials * special.expit(logits)) - ridge * fit
        curvature = (design.T * (trials * _spread(logits))) @ design + ridge * np.eye(len(fit))
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-10:
            return np.asarray(fit + step)
        before = loss(fit)
        while loss(fit + step) > before * (1 + 1e-12):
            step /= 2
        fit = fit + step
    return fit


def scores(strengths: Floats) -> Floats:
    """Return each system's mean chance of beating the others."""
    chances = special.expit(strengths[:, None] - strengths)
    return np.asarray((chances.sum(axis=1) - 0.5) / (len(strengths) - 1))


def _spread(logits: Floats) -> Floats:
    return np.asarray(special.expit(logits) * special.expit(-logits))


@dataclass(frozen=True)
class Lever:
    """A figure, seen near some strengths as a weighted share of the results that raise it."""

    matchups: Matchups
    strengths: Floats
    direction: Floats
    """The way in which the strengths move as the figure rises."""

    @classmethod
    def of(cls, matchups: Matchups, strengths: Floats, gradient: Floats) -> Self:
        direction = matchups.response(strengths, gradient)
        return cls(matchups, strengths, direction / np.abs(matchups.gaps(direction)).max())

    @cached_property
    def pull(self) -> Floats:
        """The weight of a pair in each matchup, up to 1. It is negative where the second system's win is what helps."""
        return self.matchups.gaps(self.direction).round(9)

    @cached_property
    def helpful_logits(self) -> Floats:
        """The log odds, in each matchup, of the result that raises the figure."""
        return np.asarray(np.sign(self.pull) * self.matchups.gaps(self.strengths))

    @cached_property
    def _weights(self) -> Floats:
        total = np.abs(self.pull) * self.matchups.pairs
        return np.asarray(total / total.sum())

    @property
    def share(self) -> float:
        """The weighted share of helpful results that the model expects."""
        return float(self._weights @ special.expit(self.helpful_logits))

    def strengths_at(self, share: float) -> Floats:
        """Return the strengths at which the model expects this share, by Newton's method kept within a bracket."""
        speed, low, high, move = np.abs(self.pull), -_FURTHEST, _FURTHEST, 0.0
        for _ in range(40):
            chances = special.expit(self.helpful_logits + move * speed)
            excess = float(self._weights @ chances) - share
            if abs(excess) < 1e-10:
                break
            low, high = (move, high) if excess < 0 else (low, move)
            move -= excess / max(float(self._weights @ (speed * chances * (1 - chances))), 1e-12)
            if not low < move < high:
                move = (low + high) / 2
        return self.strengths + move * self.direction


class Wins(Protocol):
    """What the judge, or people, made of the pairs of systems that are all linked."""

    @property
    def matchups(self) -> Matchups: ...

    @property
    def n(self) -> int:
        """How many pairs the figures rest on."""

    @property
    def tally(self) -> tuple[Floats, Floats]:
        """For each matchup, the first system's wins and the number of pairs that they are out of."""

    def least_share(self, lever: Lever, tail: float) -> float:
        """Return the lower limit of the lever's weighted share of helpful results."""

    def slot_share(self, lever: Lever) -> float:
        """Return the most that a liking for a slot could add to that share, between equal systems."""


@dataclass(frozen=True)
class Table:
    """Each system's score with its interval, and which systems surely beat which."""

    wins: Wins
    confidence: Confidence

    @cached_property
    def _points(self) -> Floats:
        return scores(self.wins.matchups.strengths(*self.wins.tally)).round(6)

    @cached_property
    def _strengths(self) -> Floats:
        return self.wins.matchups.tempered_strengths(*self.wins.tally)

    @cached_property
    def order(self) -> list[int]:
        """The systems, best first."""
        return [int(system) for system in np.argsort(-self._points, kind="stable")]

    @cached_property
    def estimates(self) -> list[Estimate]:
        return [self.estimate(system, self.confidence) for system in range(len(self._points))]

    def estimate(self, system: int, confidence: Confidence) -> Estimate:
        low, high = self._limit(system, 1, confidence.tail), self._limit(system, -1, confidence.upper_tail)
        return Estimate.of(self._points[system], low, high, self.wins.n, METHOD)

    def _limit(self, system: int, sign: int, tail: float) -> float:
        """Return the lower limit of a system's score, or with a sign of -1 its upper limit."""
        gradient = -_spread(self._strengths[system] - self._strengths)
        gradient[system] -= gradient.sum()
        lever = Lever.of(self.wins.matchups, self._strengths, sign * gradient)
        limit = float(scores(lever.strengths_at(self.wins.least_share(lever, tail)))[system])
        # Rounded outwards, so that it can reach the end of the scale, which no finite strengths do.
        return sign * math.floor(sign * limit * 1000) / 1000

    def best_beaten(self, also_in: Sequence[Self] = ()) -> list[int | None]:
        """Return, for each system, the best of those that it surely beats here and in these other tables, if any."""
        order, tables = self.order, (self, *also_in)
        below = {system: order[place + 1 :] for place, system in enumerate(order)}
        return [
            next((each for each in below[one] if all(table.beats(one, each) for table in tables)), None)
            for one in sorted(order)
        ]

    def beats(self, better: int, worse: int) -> bool:
        """Test two systems at the nearest strengths that make them equal, as a score test does.

        The data choose the order, so the error rate is shared among every two systems, both ways round (Bonferroni).
        """
        ahead, behind = self.estimates[better], self.estimates[worse]
        if not (ahead.above(behind.point) and behind.below(ahead.point)):
            return False
        gradient = np.zeros(self.wins.matchups.systems)
        gradient[[better, worse]] = 1, -1
        direction = self.wins.matchups.response(self._strengths, gradient)
        level = self._strengths - direction * (gradient @ self._strengths) / (gradient @ direction)
        lever = Lever.of(self.wins.matchups, level, gradient)
        tail = min(self.confidence.tail, self.confidence.upper_tail) / math.comb(len(gradient), 2)
        return self.wins.least_share(lever, tail) - self.wins.slot_share(lever) > lever.share
