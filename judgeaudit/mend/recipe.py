"""A derived judge as plain numbers, which can be saved as JSON and applied to new scores."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from judgeaudit.core.digest import digest
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import name_key
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.mend.criterion_recipe import CriterionRecipe
from judgeaudit.mend.derived import on_the_judges_scale
from judgeaudit.mend.said import Said, ratings_given

KIND = "judgeaudit recipe"


class RecipeScore(NamedTuple):
    """What a recipe makes of one answer."""

    score: str | float | None
    status: str
    confidence: float | None


class Recipe(Section):
    """A derived judge, as `calibrate_judge` saves it and `load_recipe` reads it.

    Attributes:
        name: The derived judge's.
        criteria: For each, the `members` that it needs, its `rule`, and any `router`.
        fitted_on: The answers whose labels made it, by id, each with a hash of its texts where those were known.
        where: The filter that those answers had been through.
    """

    model_config = ConfigDict(extra="forbid")

    schema_version: Literal[1] = 1
    kind: Literal["judgeaudit recipe"] = "judgeaudit recipe"
    name: str
    criteria: list[CriterionRecipe] = Field(min_length=1)
    where: dict[str, list[str]] = {}
    fitted_on: dict[str, str | None]

    @field_validator("criteria")
    @classmethod
    def _each_once(cls, criteria: list[CriterionRecipe]) -> list[CriterionRecipe]:
        if len({name_key(step.criterion) for step in criteria}) < len(criteria):
            raise ValueError("a criterion is there twice")
        return criteria

    @property
    def hash(self) -> str:
        """Of all that decides a score."""
        aside: dict[str, Any] = {"history": True, "members": {"__all__": {"share"}}}
        return digest([step.model_dump(mode="json", exclude=aside) for step in self.criteria])

    def apply(
        self,
        scores: Mapping[str, Said],
        *,
        criterion: str | None = None,
        answer: str | tuple[str, str] | None = None,
        id: str = "",
    ) -> RecipeScore:
        """Score one new answer from what the members said of it. It is up to you that they are the same judges.

        Args:
            scores: By member: a score, None for a failed call, or a dict with `score` and its `confidence` or
                `probabilities`; or a list of those, for repeats and orders. A pair's score names the original answer.
            criterion: Its name. Default: the only one.
            answer: The answer's text, or those of A and B. Needed where routing reads the length.
            id: The answer's id, which settles a dead heat just as it is settled in a table.

        Returns:
            A named tuple of the `score` (a number, a label or None), the `status` ("ok", "abstained" or "error"), and
            with routing the `confidence`.

        Raises:
            InputError: A member is missing or unknown, a score is off the scale, or something else is needed.
        """
        step = self._step(criterion)
        if wrong := sorted(set(step.needed) - scores.keys()) or sorted(scores.keys() - step.members.keys()):
            raise InputError(f'The recipe takes the scores of {", ".join(step.members)}. Check "{wrong[0]}".')
        if answer is None and step.router and step.router.model.inputs.length:
            raise InputError("This recipe routes by length too. Give the answer's text as `answer`.")
        scale = step.as_scored.scale
        texts = [] if answer is None else [answer] if isinstance(answer, str) else answer[::-1]
        sides = 2 if scale.paired else 1
        if texts and len(texts) != sides:
            raise InputError("`answer` is one text or, for a pairwise criterion, the texts of A and B.")
        said = {name: ratings_given(own, name, step.as_scored, step.members[name]) for name, own in scores.items()}
        opinions = step.opinions_on(said, id, list(map(len, texts)) or [np.nan] * sides)
        (value,), (confidence,), (is_left,) = decided = step.decide(opinions)
        if np.isnan(value) or is_left:
            has_failed = not is_left and any(each.status != ABSTAINED for own in said.values() for each in own)
            return RecipeScore(None, "error" if has_failed else ABSTAINED, None)
        if step.as_pass_fail:
            (value,) = on_the_judges_scale(decided.scores, opinions, step.as_scored)
        score = float(value) if scale.numeric else scale.label(value)
        return RecipeScore(score, "ok", None if np.isnan(confidence) else float(confidence))

    def _step(self, criterion: str | None) -> CriterionRecipe:
        found = [step for step in self.criteria if criterion is None or name_key(criterion) == name_key(step.criterion)]
        if len(found) != 1:
            raise InputError(
                f"Name one of the recipe's criteria: {', '.join(step.criterion for step in self.criteria)}."
            )
        return found[0]
