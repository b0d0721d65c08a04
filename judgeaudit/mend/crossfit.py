"""Cross-fitting: every labelled answer gets its score from a rule that was fitted, and chosen, without it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from judgeaudit.mend.candidates import best_member, winner
from judgeaudit.mend.jury import Jury
from judgeaudit.mend.rule import Rule
from judgeaudit.mend.training import FOLDS, Training
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.votes import Votes

FEWEST_LABELS = 20


class Fit(NamedTuple):
    answers: Bools
    """Those of the catalog that it scores: one fold's, or all that have no label."""
    training: Training
    rule: Rule
    scores: Floats
    """For the whole catalog."""


@dataclass(frozen=True)
class CrossFit:
    jury: Jury
    final: Fit
    folds: list[Fit]
    """Empty where there are too few labels. The plain vote then stands."""

    @classmethod
    def of(cls, jury: Jury) -> Self:
        training, scale = jury.training, jury.criterion.scale
        stand_ins = [name for name in jury.panels if not jury.is_convicted(name)]

        def fit(answers: Bools, labels: Training) -> Fit:
            # A member is right about what it was shown, which would earn it weight for nothing.
            unseen = labels[~labels.seen]
            rule = _without_idle_members(winner(unseen, stand_ins), jury)
            return Fit(answers, unseen, rule, rule.decide(jury.opinions, scale))

        if not has_enough_labels(training):
            rule = Rule(method="vote" if len(jury.panels) > 1 else "judge", members=list(jury.panels))
            return cls(jury, Fit(jury.asked, training, rule, rule.decide(jury.opinions, scale)), [])
        folds = [fit(training.labelled[fold].items, training[~fold]) for fold in training.folds()]
        return cls(jury, fit(~training.labelled.items, training), folds)

    @property
    def fits(self) -> list[Fit]:
        return [self.final, *self.folds]

    def joined(self, by_fit: list[Floats]) -> Floats:
        """Each answer's value from the fit that scores it. `by_fit` follows `fits`."""
        return np.select([fit.answers for fit in self.fits], by_fit, np.nan)

    @cached_property
    def scores(self) -> Floats:
        return self.joined([fit.scores for fit in self.fits])

    @cached_property
    def best_raw(self) -> Votes:
        """For the labelled answers: the votes of the best member as it is, picked in the same folds."""
        training, parts = self.jury.training, []
        for fit in self.folds:
            votes = training.raw[best_member(fit.training)]
            own = fit.answers[training.labelled.items][votes.item]
            parts.append((votes.item[own], votes.value[own], votes.weight[own]))
        item, value, weight = map(np.concatenate, zip(*parts, strict=True))
        return Votes(item, value, weight, len(training))


def has_enough_labels(training: Training) -> bool:
    unseen = training[~training.seen]
    is_varied = not unseen.labelled.levels.one_class(unseen.labelled.human)
    return len(unseen) >= FEWEST_LABELS and len(np.unique(unseen.groups)) >= FOLDS and is_varied


def _without_idle_members(rule: Rule, jury: Jury) -> Rule:
    """A judge that never needs a stand-in owes nothing to the others, nor inherits from them."""
    if rule.method != "judge":
        return rule
    spoke = jury.opinions.of_members(rule.members).spoke
    best_is_silent = ~spoke[:, 0]
    stands_in = spoke[best_is_silent].any(axis=0)
    return rule.model_copy(update={"members": [rule.members[0], *np.array(rule.members)[stands_in].tolist()]})
