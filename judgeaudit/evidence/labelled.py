"""Labelled answers with their weights: the only form in which a check gets labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.agreement import Agreement, Levels
from judgeaudit.stats.estimate import Bools, Confidence, Floats
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes


@dataclass(frozen=True, kw_only=True)
class Labelled:
    """All but `items` is numbered by labelled answer. Any part of it keeps its weights."""

    items: Bools
    """Which of the study's items these are."""
    judge: Votes
    human: Votes
    """Both pooled as the settings say."""
    raters: Votes
    """Each rater's own label."""
    rater_names: NDArray[Any]
    notes: NDArray[Any]
    """This and `rater_names` have an entry for each vote in `raters`."""
    levels: Levels
    sample: Sample

    def __len__(self) -> int:
        return self.human.size

    def __getitem__(self, part: Bools) -> Self:
        if part.all():
            return self
        items, votes = self.items.copy(), part[self.raters.item]
        items[self.items] = part
        return replace(
            self,
            items=items,
            judge=self.judge[part],
            human=self.human[part],
            raters=self.raters[part],
            rater_names=self.rater_names[votes],
            notes=self.notes[votes],
            sample=self.sample[part],
        )

    def within(self, items: Bools) -> Self:
        """Those that are among some of the study's items."""
        return self[items[self.items]]

    def bonferroni(self, tests: int) -> Self:
        """With intervals wide enough for this many to hold at once."""
        return replace(self, sample=self.sample.bonferroni(tests))

    def at_use(self, use: int) -> Self:
        """With intervals that allow for the tries that came before, on these same labels."""
        return self.at(self.sample.confidence.at_use(use))

    def at(self, confidence: Confidence) -> Self:
        same = confidence == self.sample.confidence
        return self if same else replace(self, sample=replace(self.sample, confidence=confidence))

    @cached_property
    def weights(self) -> Floats:
        return self.sample.weights(len(self))

    @cached_property
    def by_two_raters(self) -> Self:
        """The answers with two labels or more."""
        return self[self.raters.counts > 1]

    @cached_property
    def agreement(self) -> Agreement:
        """Where the judge scored every one."""
        return Agreement(self.judge, self.human, self.levels, self.sample)

    def as_pass_fail(self, criterion: Criterion) -> Agreement:
        """Where the criterion has a pass mark."""
        judge, human = (side.with_values(criterion.passes(side.value)) for side in (self.judge, self.human))
        return Agreement(judge, human, Levels((0.0, 1.0), "nominal"), self.sample)

    def for_every_item(self, values: Floats) -> Floats:
        """Numbered by the study's items; NaN for those that are not here."""
        spread = np.full(len(self.items), np.nan)
        spread[self.items] = values
        return spread


def share_passing(votes: Votes, criterion: Criterion) -> Floats:
    """Of each answer's votes. The criterion must have a pass mark."""
    return votes.average(criterion.passes(votes.value))
