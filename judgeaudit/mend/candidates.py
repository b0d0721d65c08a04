"""Makes the three candidates from labelled answers, and chooses among them out of fold."""

from collections.abc import Collection

import numpy as np

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.mend.logistic import Logistic
from judgeaudit.mend.rule import METHODS, Method, Rule
from judgeaudit.mend.training import Training
from judgeaudit.stats.estimate import Floats

_LEAST_KAPPA = 0.1
"""Bounds the stretch, where the judges know next to nothing."""
_ROUNDS = 2


def best_member(training: Training) -> str:
    """Among those that scored about as many answers as any, so that none wins on the easy ones."""
    scored = {name: votes.present.sum() for name, votes in training.raw.items()}
    eligible = [name for name, answers in scored.items() if answers >= (1 - MOST_FAILED) * max(scored.values())]
    return max(eligible, key=lambda name: training.kappa(training.raw[name]))


def candidate(method: Method, training: Training, stand_ins: Collection[str]) -> Rule:
    """`stand_ins` are the members that may score what the best one did not."""
    if method == "fitted":
        return _fitted(training)
    best = best_member(training)
    others = [name for name in training.opinions.members if name != best and (method == "vote" or name in stand_ins)]
    return Rule(method=method, members=[best, *others])


def _fitted(training: Training) -> Rule:
    """A regression hedges towards the usual score, and kappa punishes that. So its output is then moved.

    Kappa is one minus a ratio. Setting its derivative to zero gives the best score for an answer: on numbers, the
    expected score stretched by 1 / kappa about the mean; on labels, the one whose probability most exceeds
    (1 - kappa) times its share of all labels. Kappa itself is found by repeating that, as in Dinkelbach (1967).
    """
    scale, targets = training.criterion.scale, training.targets
    shares = targets
    if scale.numeric:
        height = (targets - scale.bounds[0]) / scale.width
        shares = np.hstack([1 - height, height])
    opinions, shares, weights = training.for_fitting(shares)
    model = Logistic.fitted(opinions, shares, weights)
    usual, slope = np.average(shares, axis=0, weights=weights), 1.0
    if scale.numeric:
        slope = _slope(model.probabilities(opinions)[:, 1], shares[:, 1], weights)

    def moved(kappa: float) -> Rule:
        stretch, shifts = 1.0, -(1 - kappa) * usual
        if scale.numeric:
            stretch = slope / kappa
            shifts = (1 - stretch) * (scale.bounds[0] + scale.width * usual[1:])
        return Rule(
            method="fitted", members=list(opinions.members), model=model, stretch=stretch, shifts=shifts.tolist()
        )

    rule = moved(0.5)
    for _ in range(_ROUNDS):
        rule = moved(max(training.kappa(rule.decide(training.opinions, scale)), _LEAST_KAPPA))
    return rule


def _slope(fitted: Floats, actual: Floats, weights: Floats) -> float:
    """Undoes the penalty's shrinking."""
    deviation = fitted - np.average(fitted, weights=weights)
    spread = weights @ deviation**2
    return float(weights @ (deviation * actual) / spread) if spread > 1e-12 else 0.0


def out_of_fold(method: Method, training: Training, stand_ins: Collection[str]) -> Floats:
    scores = np.full(len(training), np.nan)
    for fold in training.folds():
        rule = candidate(method, training[~fold], stand_ins)
        scores[fold] = rule.decide(training.opinions[fold], training.criterion.scale)
    return scores


def winner(training: Training, stand_ins: Collection[str]) -> Rule:
    """Of equals, the simplest."""
    methods = [method for method in METHODS if method != "vote" or len(training.raw) > 1]
    kappas = {method: round(training.kappa(out_of_fold(method, training, stand_ins)), 9) for method in methods}
    return candidate(max(methods, key=kappas.__getitem__), training, stand_ins)
