"""One criterion of a recipe: its members, its rule and its router."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from judgeaudit.core.history_cells import JudgeCell
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.mend.opinions import Opinions, Signal
from judgeaudit.mend.rule import Router, Rule
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.study.catalog import Rows


class MemberRecord(Section):
    """What a member's new scores must be like."""

    judge_hash: str | None
    prompt_hash: str | None
    judgments: int
    """For the usual answer: repeats times orders."""
    signals: list[Signal]
    share: float = Field(0, ge=0, le=1)
    """Of the scored answers, those that it scored."""


class Decisions(NamedTuple):
    scores: Floats
    confidence: Floats
    left: Bools
    """The scored answers that go to people."""


class CriterionRecipe(Section):
    criterion: str
    history: JudgeCell
    """The question and the scale, and the faults that the members were known to have."""
    as_pass_fail: bool
    members: dict[str, MemberRecord]
    rule: Rule
    routed: bool
    router: Router | None

    @property
    def as_scored(self) -> Criterion:
        terms = self.history.model_dump(include={"scale", "higher_is_better", "pass_at"})
        return Criterion.model_validate({"name": self.criterion, "question": self.criterion, **terms})

    @property
    def needed(self) -> list[str]:
        """A lone judge's stand-ins need not be there."""
        return self.rule.members[:1] if self.rule.method == "judge" and not self.router else list(self.members)

    def decide(self, opinions: Opinions) -> Decisions:
        """On the scale that it was labelled on."""
        criterion = self.as_scored.as_pass_fail if self.as_pass_fail else self.as_scored
        rule = self.rule.model_copy(
            update={"members": [each for each in self.rule.members if each in opinions.members]}
        )
        scores, router = rule.decide(opinions, criterion.scale), self.router
        if router is None or router.least_confidence is None:
            return Decisions(scores, np.full(len(scores), np.nan), np.isfinite(scores) & self.routed)
        confidence = router.confidence(opinions, scores, criterion)
        return Decisions(scores, confidence, np.isfinite(scores) & ~(confidence >= router.least_confidence))

    def opinions_on(self, said: Mapping[str, list[Rating]], answer_id: str, lengths: Sequence[float]) -> Opinions:
        rows = {name: Rows(Ratings.from_rows(own), np.zeros(len(own), dtype=int), 1) for name, own in said.items()}
        return Opinions.of(rows, self.as_scored, self.as_pass_fail, [answer_id], np.array([lengths], dtype=float))

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        """A trial run finds any member, weight or shift that is missing."""
        scale = self.history.scale
        said = {name: [Rating("", "", name, scale.bounds[0])] for name in self.members}
        try:
            self.decide(self.opinions_on(said, "", [1, 1] if scale.paired else [1]))
        except (LookupError, FloatingPointError) as error:
            raise ValueError("its parts do not fit together") from error
        if (self.rule.model is None) == (self.rule.method == "fitted"):
            raise ValueError("a fitted rule, and no other, has a model")
        return self
