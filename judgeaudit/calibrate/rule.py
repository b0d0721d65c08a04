"""Turns several judges' opinions into one score: by the best judge, by a vote or by a fitted logistic regression.

It is stored as plain numbers and applied with NumPy, so only fitting needs scikit-learn.

A number is fitted as a share of its scale (Papke and Wooldridge, 1996), which suits scores that crowd at one end. A
silent member is taken to agree with the others.
"""

import warnings
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator
from scipy import special

from judgeaudit.calibrate.opinions import SIGNALS, Opinions, Signal, mean_of_known
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.stats.estimate import Floats, Ints

_INVERSE_PENALTY = 0.25
_LEAST_SPREAD_OF_A_SHARE = 0.2
"""So that a label which a judge hardly ever gives is not blown up into a strong signal."""
_PSEUDO_ANSWER = 0.25
_DIGITS = 8


class Standard(Section):
    """One input's mean and standard deviation among the labelled answers, on each of its axes."""

    mean: list[float]
    spread: list[PositiveFloat]

    @model_validator(mode="after")
    def _has_both_for_each_axis(self) -> Self:
        if len(self.mean) != len(self.spread):
            raise ValueError("the means and the spreads differ in number")
        return self

    @classmethod
    def of(cls, values: Floats, least_spread: float) -> Self:
        known = values[np.isfinite(values).all(axis=1)]
        spread = np.maximum(known.std(axis=0), least_spread)
        return cls(mean=_plain(known.mean(axis=0)), spread=_plain(np.where(spread > 1e-6, spread, 1)))

    def scores(self, values: Floats) -> Floats:
        return np.asarray((values - self.mean) / self.spread)


class Inputs(Section):
    members: dict[str, dict[Signal, Standard]]
    length: Standard | None = None

    @classmethod
    def of(cls, opinions: Opinions, with_length: bool) -> Self:
        least = _LEAST_SPREAD_OF_A_SHARE if opinions.signals.shape[-1] > 1 else 0
        members = {
            name: {
                signal: Standard.of(opinions.signals[:, position, SIGNALS.index(signal)], least)
                for signal in opinions.signals_of(name)
            }
            for position, name in enumerate(opinions.members)
        }
        has_length = with_length and np.isfinite(opinions.lengths).all(axis=1).mean() > 0.5
        return cls(members=members, length=Standard.of(opinions.lengths, 0) if has_length else None)

    def features(self, opinions: Opinions) -> Floats:
        """A silent member is taken to agree with the others, each measured against its own habits."""
        columns = []
        for number, signal in enumerate(SIGNALS):
            given = [
                own[signal].scores(opinions.signals[:, opinions.members.index(name), number])
                for name, own in self.members.items()
                if signal in own
            ]
            others = mean_of_known(np.stack(given), axis=0) if given else np.empty(0)
            columns += [np.where(np.isfinite(each), each, others) for each in given]
        if self.length:
            columns.append(self.length.scores(opinions.lengths))
        return np.asarray(np.nan_to_num(np.hstack(columns)))


class Logistic(Section):
    inputs: Inputs
    weights: list[list[float]]
    """A row for each class."""
    intercepts: list[float]

    @model_validator(mode="after")
    def _has_a_row_for_each_class(self) -> Self:
        if len(self.weights) != len(self.intercepts):
            raise ValueError("the weights and the intercepts differ in number")
        return self

    @classmethod
    def fitted(cls, opinions: Opinions, shares: Floats, weights: Floats, with_length: bool = False) -> Self:
        """`shares` has each class's share of an answer's labels. A fraction counts as that much of an answer."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        inputs, classes = Inputs.of(opinions, with_length), shares.shape[1]
        features = inputs.features(opinions)
        answer, label = np.nonzero(shares)
        # An average answer for every class, so that one that nobody gave is unlikely, and not impossible.
        x = np.vstack([features[answer], np.zeros((classes, features.shape[1]))])
        y = np.concatenate([label, np.arange(classes)])
        counts = np.concatenate([shares[answer, label] * weights[answer], np.full(classes, _PSEUDO_ANSWER)])
        with warnings.catch_warnings():
            # However far the solver got, the model is judged on answers that it has not seen.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = LogisticRegression(C=_INVERSE_PENALTY).fit(x, y, sample_weight=counts)
        slopes, intercepts = model.coef_, model.intercept_
        if classes == 2:  # scikit-learn keeps only the second class's row
            slopes, intercepts = np.vstack([np.zeros_like(slopes), slopes]), np.append(0, intercepts)
        return cls(inputs=inputs, weights=list(map(_plain, slopes)), intercepts=_plain(intercepts))

    def probabilities(self, opinions: Opinions) -> Floats:
        """Answers x classes."""
        logits = self.inputs.features(opinions) @ np.array(self.weights).T + self.intercepts
        return np.asarray(special.softmax(logits, axis=1))


def _plain(values: Floats) -> list[float]:
    return [float(f"{value:.{_DIGITS}g}") for value in values]


Method = Literal["judge", "vote", "fitted"]
METHODS: tuple[Method, ...] = ("judge", "vote", "fitted")
"""The simplest first."""

_BY_THE_LEADER, _BY_LOT = 1e-3, 1e-6
"""What settles a tie among labels: each too small to overturn a vote."""
_CONTINUOUS_DIGITS = 6


class Rule(Section):
    """Under "judge" the first member decides, and the others stand in where it is silent."""

    method: Method
    members: list[str]
    """The best comes first."""
    model: Logistic | None = None
    stretch: float = 1.0
    shifts: list[float] = []
    """With `stretch`, from the model's probabilities to a score: one for a number, or one for each label."""

    def decide(self, opinions: Opinions, scale: Scale) -> Floats:
        """NaN where all its members are silent."""
        own = opinions.of_members(self.members)
        leanings = self._leanings(own, scale)
        return np.where(own.spoke.any(axis=1), _nearest(np.nan_to_num(leanings), own.lots, scale), np.nan)

    def _leanings(self, opinions: Opinions, scale: Scale) -> Floats:
        if self.model is not None:
            probabilities = self.model.probabilities(opinions)
            if scale.numeric:
                probabilities = scale.bounds[0] + scale.width * probabilities[:, 1:]
            return np.asarray(self.stretch * probabilities + self.shifts)
        vote, leader = mean_of_known(opinions.votes, axis=1), opinions.votes[:, 0]
        if self.method == "judge":
            return np.where(np.isfinite(leader), leader, vote)
        return vote if scale.numeric else vote + _BY_THE_LEADER * np.nan_to_num(leader)


def _nearest(leanings: Floats, lots: Floats, scale: Scale) -> Floats:
    if not scale.numeric:
        tilt = _BY_LOT * lots[:, None] * np.arange(leanings.shape[1])
        return np.asarray(np.array(scale.values)[np.argmax(leanings + tilt, axis=1)])
    if scale.values is None:
        return np.asarray(leanings[:, 0].round(_CONTINUOUS_DIGITS).clip(*scale.bounds))
    return np.asarray((leanings[:, 0] + _BY_LOT * lots).round().clip(*scale.bounds) + 0.0)


class Router(Section):
    """The judge decides an answer where its score is at least this likely to be right."""

    model: Logistic
    least_confidence: float | None = None
    """None decides nothing."""

    def confidence(self, opinions: Opinions, scores: Floats, criterion: Criterion) -> Floats:
        """NaN where there is no score, or no length for a model that reads it."""
        of_each = self.model.probabilities(opinions)
        given = outcome_of(np.nan_to_num(scores, nan=criterion.scale.bounds[0]), criterion)
        chosen = of_each[np.arange(len(scores)), given]
        lacks_length = np.isnan(opinions.lengths).any(axis=1) & (self.model.inputs.length is not None)
        return np.where(np.isnan(scores) | lacks_length, np.nan, chosen.round(_CONTINUOUS_DIGITS))


def outcomes(criterion: Criterion) -> int:
    """How many there are for a score to be right or wrong about. A continuous scale with no pass mark has none."""
    return 2 if criterion.pass_mark is not None else len(criterion.scale.values or ())


def outcome_of(scores: Floats, criterion: Criterion) -> Ints:
    """Fail or pass where there is a pass mark, and otherwise the level's position. A mean goes to the nearest."""
    if criterion.pass_mark is not None:
        return criterion.passes(scores).astype(int)
    return np.asarray(np.abs(scores[:, None] - np.array(criterion.scale.values)).argmin(axis=1))


_NEAR_MISS = 1e-6


def on_the_judges_scale(decisions: Floats, opinions: Opinions, criterion: Criterion) -> Floats:
    """From pass or fail to the members' mean number, moved to that side of the pass mark if need be."""
    scale, mark = criterion.scale, criterion.pass_mark
    assert mark is not None
    numbers = mean_of_known(opinions.numbers, axis=1).round(0 if scale.values else 6)
    # Turned so that higher is better.
    turned, mark = criterion.direction * numbers, criterion.direction * mark
    least_pass, best_fail = (
        (np.ceil(mark), np.ceil(mark) - 1) if scale.values else (mark, mark - _NEAR_MISS * scale.width)
    )
    moved = np.where(decisions == 1, np.maximum(turned, least_pass), np.minimum(turned, best_fail))
    return np.where(np.isnan(decisions), np.nan, (criterion.direction * moved).clip(*scale.bounds) + 0.0)
