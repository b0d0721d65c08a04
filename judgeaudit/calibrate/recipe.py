"""A derived judge as plain numbers, which can be saved as JSON and applied to new scores."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from judgeaudit.calibrate.opinions import Opinions, Signal
from judgeaudit.calibrate.rule import Router, Rule, on_the_judges_scale
from judgeaudit.core.digest import digest
from judgeaudit.core.history_cells import JudgeCell
from judgeaudit.core.ratings import Rating, Ratings, level_shares
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import Rows
from judgeaudit.inputs.text import UTF8, read_json
from judgeaudit.outputs.users_work import start_of
from judgeaudit.outputs.writer import Destination, OutputKind
from judgeaudit.stats.estimate import Bools, Floats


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


GivenScore = str | float | bool | None
Said = GivenScore | Mapping[str, object] | Sequence[GivenScore | Mapping[str, object]]


def ratings_given(said: Said, judge: str, criterion: Criterion, member: MemberRecord) -> list[Rating]:
    given = said if isinstance(said, list | tuple) else [said]
    if len(given) < member.judgments:
        raise InputError(f'The recipe was fitted on {member.judgments} judgments an answer by "{judge}". Give as many.')
    return [_rating(each if isinstance(each, Mapping) else {"score": each}, judge, criterion, member) for each in given]


def _rating(given: Mapping[str, object], judge: str, criterion: Criterion, member: MemberRecord) -> Rating:
    scale, score = criterion.scale, given.get("score")
    if score is None or score == ABSTAINED or score != score:  # only NaN differs from itself
        return Rating("", "", judge, np.nan, status=ABSTAINED if score == ABSTAINED else "error")
    if (value := scale.find(score)) is None:
        raise InputError(f'The score "{str(score)[:60]}" by "{judge}" is outside the scale ({scale.describe()}).')
    if lacking := [signal for signal in member.signals if signal != "scores" and signal not in given]:
        raise InputError(f'The recipe reads the {lacking[0]} of "{judge}" too. Give a dict with `score` and that.')
    confidence, by_label = given.get("confidence"), given.get("probabilities")
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise InputError(f'The confidence of "{judge}" is not a number from 0 to 1.')
    probabilities = None if by_label is None else level_shares(by_label, scale)
    if by_label is not None and probabilities is None:
        raise InputError(f'The probabilities of "{judge}" are not a dict from levels to shares of 1.')
    return Rating(
        "", "", judge, value, confidence=np.nan if confidence is None else confidence, probabilities=probabilities
    )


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


RECIPE = OutputKind("a recipe", lambda path: f'"kind": "{KIND}"' in start_of(path))


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read a recipe that `calibrate_judge` saved. It is plain JSON, and reading it runs no code.

    Args:
        path: The file.

    Returns:
        A `Recipe`, whose `apply` scores one new answer.

    Raises:
        InputError: The file is no recipe, is damaged, or is from a later release.
    """
    document = read_json(Path(path), UTF8)
    if not (isinstance(document, dict) and document.get("kind") == KIND):
        raise InputError(f"{path}: this is not a recipe. Save one with `judgeaudit calibrate --save`.")
    if not isinstance(version := document.get("schema_version"), int | float):
        raise InputError(f'{path}: this recipe is damaged, at "schema_version". Calibrate again.')
    if version > 1:
        raise InputError(f"{path}: this recipe is in a newer format. Upgrade judgeaudit.")
    try:
        return Recipe.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))[:120]
        raise InputError(f'{path}: this recipe is damaged, at "{place}". Calibrate again.') from None


def save_recipe(recipe: Recipe, to: Destination) -> None:
    to.write_text(json.dumps(recipe.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n")
