"""The labelled answers that rules are fitted to and chosen on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.core.rubric import Criterion
from judgeaudit.mend.opinions import Opinions, on_axes
from judgeaudit.mend.rule import outcome_of, outcomes
from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.moments import Space
from judgeaudit.stats.votes import Votes
from judgeaudit.study.labelled import Labelled

FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Training:
    criterion: Criterion
    labelled: Labelled
    opinions: Opinions
    raw: dict[str, Votes]
    """Each member's scores, as an audit would take them."""
    seen: Bools
    """The answers whose right score some member was shown."""

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, answers: Bools) -> Self:
        return replace(
            self,
            labelled=self.labelled[answers],
            opinions=self.opinions[answers],
            raw={name: votes[answers] for name, votes in self.raw.items()},
            seen=self.seen[answers],
        )

    def without(self, member: str) -> Self:
        others = [name for name in self.opinions.members if name != member]
        return replace(self, opinions=self.opinions.of_members(others), raw={name: self.raw[name] for name in others})

    @cached_property
    def groups(self) -> Ints:
        return self.labelled.sample.group_codes(len(self))

    def folds(self) -> Iterator[Bools]:
        """Each fold's own answers. A group is kept whole, and the folds are about equal in size."""
        sizes = np.bincount(self.groups)
        order = np.random.default_rng(self.labelled.sample.confidence.seed).permutation(len(sizes))
        fold_of_group, filled = np.zeros(len(sizes), dtype=int), np.zeros(FOLDS)
        for group in order[np.argsort(-sizes[order], kind="stable")]:
            fold_of_group[group] = emptiest = filled.argmin()
            filled[emptiest] += sizes[group]
        return (fold_of_group[self.groups] == fold for fold in np.flatnonzero(filled))

    @cached_property
    def weights(self) -> Floats:
        """With a mean of 1, so that the penalty weighs the same under any design."""
        return np.asarray(self.labelled.weights / self.labelled.weights.mean())

    @cached_property
    def targets(self) -> Floats:
        """The people's mean score, or each label's share of theirs."""
        human = self.labelled.human
        return np.column_stack([human.average(axis) for axis in on_axes(human.value, self.criterion.scale).T])

    @cached_property
    def outcome_shares(self) -> Floats:
        human = self.labelled.human
        given = outcome_of(human.value, self.criterion)
        return np.column_stack([human.average(given == outcome) for outcome in range(outcomes(self.criterion))])

    def for_fitting(self, shares: Floats) -> tuple[Opinions, Floats, Floats]:
        """With the weights. Where which answer is called A means nothing, the model must not learn it."""
        if not self.labelled.levels.mirrored:
            return self.opinions, shares, self.weights
        return self.opinions.with_mirror_images(), np.vstack([shares, shares[:, ::-1]]), np.tile(self.weights / 2, 2)

    @cached_property
    def _space(self) -> Space:
        scale = self.criterion.scale
        return moments.interval_space(*scale.bounds) if scale.numeric else moments.nominal_space(np.array(scale.values))

    def kappa(self, scores: Votes | Floats) -> float:
        """The gated kappa, on the answers that have a score. Minus infinity where it is undefined."""
        votes = scores if isinstance(scores, Votes) else votes_of(scores)
        totals = (self.weights * votes.present) @ moments.between(votes, self.labelled.human, self._space)
        with np.errstate(divide="ignore", invalid="ignore"):
            (kappa,) = self.labelled.levels.mirrored_if_paired(moments.kappa)(totals[None])
        return float(kappa) if np.isfinite(kappa) else -np.inf


def votes_of(scores: Floats) -> Votes:
    """One for each answer that has a score."""
    scored = np.flatnonzero(np.isfinite(scores))
    return Votes.equal(scored, scores[scored], len(scores))
