"""Defines a recipe: a derived judge as plain numbers, which can be saved as JSON and applied to new scores."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from judgeaudit.advice import Command
from judgeaudit.calibrate.opinions import Opinions, Signal
from judgeaudit.calibrate.rule import Router, Rule, on_the_judges_scale
from judgeaudit.calibrate.shared_words import shared_words
from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import listed
from judgeaudit.core.history_cells import JudgeCell
from judgeaudit.core.overlap import SOURCES, Source
from judgeaudit.core.ratings import Rating, Ratings, level_shares
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import TOTAL, Criterion, Total, name_key
from judgeaudit.core.scale import Binary
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import Rows
from judgeaudit.inputs.text import UTF8, read_json
from judgeaudit.options.spec import checked_argument
from judgeaudit.outputs.seal import BLANK_SEAL, SEAL_KEY
from judgeaudit.outputs.users_work import start_of_file
from judgeaudit.outputs.writer import Destination, OutputKind
from judgeaudit.stats.estimate import Bools, Floats

_KIND = "judgeaudit recipe"
RECIPE = OutputKind("a recipe", lambda path: f'"kind": "{_KIND}"' in start_of_file(path))

GivenScore = str | float | bool | None
MemberScores = GivenScore | Mapping[str, object] | Sequence[GivenScore | Mapping[str, object]]


class MemberRecord(Section):
    """What a member's scores were like when the recipe was fitted, and so what its new scores must be like."""

    judge_hash: str | None
    prompt_hash: str | None
    judgments: int
    """The usual answer had this many judgments: repeats times orders."""
    signals: list[Signal]
    share: float = Field(0, ge=0, le=1)
    """The member scored this share of the answers that any member scored."""


class Decisions(NamedTuple):
    """The derived judge's score and confidence for each answer."""

    scores: Floats
    confidence: Floats
    left: Bools
    """This marks the scored answers that go to people."""


class Decision(NamedTuple):
    """One answer's entry in `Decisions`."""

    score: float
    confidence: float
    is_left: bool


class Answer(NamedTuple):
    """What a router may read of one answer. A trace's length is not that of its text."""

    text: str | None = None
    length: int | None = None


class CriterionRecipe(Section):
    """The part of a recipe that scores one criterion."""

    criterion: str
    history: JudgeCell
    """This holds the question, the scale, and the faults that the members were known to have."""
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
    def _as_decided(self) -> Criterion:
        """The criterion on the scale that the rule reads. That of a checklist is pass and fail."""
        return self.as_scored.on_scale(Binary()) if self.history.scale.per_check else self.as_scored

    @property
    def needed(self) -> list[str]:
        """The members whose scores must be given. The stand-ins of a single judge may be missing."""
        return self.rule.members[:1] if self.rule.method == "judge" and not self.router else list(self.members)

    @property
    def sources(self) -> list[Source]:
        """The texts that an answer must come with to be decided, since the router compares its words with theirs."""
        return self.router.sources if self.router and self.router.least_confidence is not None else []

    def decide(self, opinions: Opinions) -> Decisions:
        """Score each answer, on the scale that the criterion was labelled on."""
        criterion = self.as_scored.as_pass_fail if self.as_pass_fail else self._as_decided
        rule = self.rule.model_copy(
            update={"members": [each for each in self.rule.members if each in opinions.members]}
        )
        scores, router = rule.decide(opinions, criterion.scale), self.router
        if router is None or router.least_confidence is None:
            return Decisions(scores, np.full(len(scores), np.nan), np.isfinite(scores) & self.routed)
        confidence = router.confidence(opinions, scores, criterion)
        return Decisions(scores, confidence, np.isfinite(scores) & ~(confidence >= router.least_confidence))

    def decide_one(
        self,
        given_scores: Mapping[str, list[Rating]],
        subject: tuple[str, str],
        answers: Sequence[Answer],
        sources: Mapping[Source, str | None],
        is_fault: bool = False,
    ) -> Decision:
        """Score one answer, or one check of it, on the judges' own scale. Of a pair's `answers`, B comes first."""
        if is_fault:
            given_scores = {name: list(map(_turned, own)) for name, own in given_scores.items()}
        rows = {
            name: Rows(Ratings.from_rows(own), np.zeros(len(own), dtype=int), 1) for name, own in given_scores.items()
        }
        lengths = np.array([[each.length for each in answers]], dtype=float)
        texts = [each.text for each in answers]
        opinions = replace(
            Opinions.of(rows, self._as_decided, self.as_pass_fail, [subject], lengths),
            shared_words={source: shared_words(texts, sources[source])[None] for source in self.sources},
        )
        scores, (confidence,), (is_left,) = self.decide(opinions)
        (value,) = on_the_judges_scale(scores, opinions, self.as_scored) if self.as_pass_fail else scores
        return Decision(float(1 - value if is_fault else value), float(confidence), bool(is_left))

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        """Score a dummy answer, which finds any member, weight or shift that is missing."""
        scale = self.history.scale
        given_scores = {name: [Rating("", "", name, scale.bounds[0])] for name in self.members}
        if self.rule.model and self.rule.model.inputs.shared_words:
            raise ValueError("shared words never feed a score")
        answers = [Answer("a", 1)] * (2 if scale.paired else 1)
        try:
            self.decide_one(given_scores, ("", ""), answers, dict.fromkeys(SOURCES, "a"))
        except (LookupError, FloatingPointError, AssertionError) as error:
            raise ValueError("its parts do not fit together") from error
        if (self.rule.model is None) == (self.rule.method == "fitted"):
            raise ValueError("a fitted rule, and no other, has a model")
        return self


class RecipeScore(NamedTuple):
    """The score that a recipe gives one answer."""

    score: str | float | None
    status: str
    confidence: float | None


class Recipe(Section):
    """A derived judge, as `calibrate_judge` saves it and `load_recipe` reads it.

    Attributes:
        name: The derived judge's name.
        criteria: For each criterion, the `members` that it needs, its `rule`, and any `router`.
        fitted_on: The answers whose labels made it, by id, each with a hash of its texts where those were known.
        where: The filter that those answers had been through.
        total: How the rubric's total is worked out from the criteria, or None.
        together: The members that gave their scores in joint calls.
        has_faults: Whether the checklists that it was fitted on had checks with negative points.
    """

    model_config = ConfigDict(extra="forbid")

    schema_version: Literal[1] = 1
    kind: Literal["judgeaudit recipe"] = "judgeaudit recipe"
    name: str
    criteria: list[CriterionRecipe] = Field(min_length=1)
    where: dict[str, list[str]] = {}
    fitted_on: dict[str, str | None]
    total: Total | None = None
    together: list[str] = []
    has_faults: bool = False

    @field_validator("criteria")
    @classmethod
    def _each_once(cls, criteria: list[CriterionRecipe]) -> list[CriterionRecipe]:
        if len({name_key(part.criterion) for part in criteria}) < len(criteria):
            raise ValueError("a criterion is there twice")
        return criteria

    @property
    def hash(self) -> str:
        """The hash of everything in the recipe that decides a score."""
        excluded: dict[str, Any] = {"history": True, "members": {"__all__": {"share"}}}
        return digest([part.model_dump(mode="json", exclude=excluded) for part in self.criteria])

    def apply(
        self,
        scores: Mapping[str, MemberScores],
        *,
        criterion: str | None = None,
        answer: str | tuple[str, str] | None = None,
        reference: str | None = None,
        context: str | None = None,
        input: str | None = None,
        id: str = "",
        check: str = "",
        points: float | None = None,
    ) -> RecipeScore:
        """Score one new answer from what the members said of it. It is up to you that they are the same judges.

        Args:
            scores: For each member, a score, None for a failed call, or a dict with `score` and its `confidence` or
                `probabilities`; or a list of those, for repeats and orders. A pair's score names the original answer.
            criterion: The criterion's name. Default: the only one.
            answer: The answer's text, or those of A and B. Needed where routing reads the length.
            reference: The right answer. Needed where routing reads the words that the answer shares with it. Give ""
                for an answer that has none, which is then left to people.
            context: The source material, which is needed in the same way.
            input: The question, which is needed in the same way.
            id: The answer's id, which breaks a tie just as it is broken in a table.
            check: On a checklist, the id of the check that the scores are about. It breaks a tie together with `id`.
            points: That check's points. Needed where the recipe was fitted on checklists with faults.

        Returns:
            A named tuple of the `score` (a number, a label or None), the `status` ("ok", "abstained" or "error"), and
            with routing the `confidence`.

        Raises:
            InputError: A member is missing or unknown, a score is off the scale, or something else is needed.
        """
        scores = checked_argument("scores", Mapping[str, Any], scores)
        answer = checked_argument("answer", str | Sequence[str] | None, answer)
        given: dict[Source, str | None] = {"reference": reference, "context": context, "input": input}
        sources = {name: checked_argument(name, str | None, text) for name, text in given.items()}
        (id,) = checked_argument("id", Sequence[str], [id], "Give text or a number.")
        (check,) = checked_argument("check", Sequence[str], [check], "Give text or a number.")
        points = checked_argument("points", float | None, points)
        part = self._part_for(checked_argument("criterion", str | None, criterion))
        if wrong := sorted(set(part.needed) - scores.keys()) or sorted(scores.keys() - part.members.keys()):
            raise InputError(f'The recipe takes the scores of {", ".join(part.members)}. Check "{wrong[0]}".')
        if answer is None and part.router and part.router.model.inputs.length:
            raise InputError(
                "This recipe reads an answer's length to choose what to leave to people. Give its text as `answer`."
            )
        if part.sources and (answer is None or any(sources[name] is None for name in part.sources)):
            raise InputError(
                "This recipe chooses what to leave to people by the words that an answer shares with its "
                f"{listed(part.sources)}. "
                f"Give {listed([f'`{name}`' for name in ('answer', *part.sources)])}."
            )
        scale = part.as_scored.scale
        if scale.per_check and self.has_faults and points is None:
            raise InputError("This recipe treats faults apart from requirements. Give the check's `points`.")
        is_fault = scale.per_check and (points or 0) < 0
        texts = [] if answer is None else [answer] if isinstance(answer, str) else answer[::-1]
        sides = 2 if scale.paired else 1
        if texts and len(texts) != sides:
            raise InputError("`answer` is one text or, for a pairwise criterion, the texts of A and B.")
        given_scores = {
            name: _given_ratings(own, name, part.as_scored, part.members[name]) for name, own in scores.items()
        }
        subject, answers = (id, check if scale.per_check else ""), [Answer(each, len(each)) for each in texts]
        value, confidence, is_left = part.decide_one(
            given_scores, subject, answers or [Answer()] * sides, sources, is_fault
        )
        if np.isnan(value) or is_left:
            has_failed = not is_left and any(each.status != ABSTAINED for own in given_scores.values() for each in own)
            return RecipeScore(None, "error" if has_failed else ABSTAINED, None)
        score = value if scale.numeric else scale.label(value)
        return RecipeScore(score, "ok", None if np.isnan(confidence) else confidence)

    def _part_for(self, criterion: str | None) -> CriterionRecipe:
        found = [part for part in self.criteria if criterion is None or name_key(criterion) == name_key(part.criterion)]
        if not found and self.total and name_key(criterion or "") == TOTAL:
            raise InputError(
                "A total is never fitted. Apply the recipe to each of its parts, and work it out from those."
            )
        if len(found) != 1:
            raise InputError(
                f"Name one of the recipe's criteria: {', '.join(part.criterion for part in self.criteria)}."
            )
        return found[0]


def _turned(rating: Rating) -> Rating:
    """Turn a rating of a fault from met and unmet into fail and pass."""
    return rating._replace(value=1 - rating.value, probabilities=rating.probabilities and rating.probabilities[::-1])


def _given_ratings(given_scores: MemberScores, judge: str, criterion: Criterion, member: MemberRecord) -> list[Rating]:
    given = given_scores if isinstance(given_scores, list | tuple) else [given_scores]
    if len(given) < member.judgments:
        raise InputError(
            f'The recipe was fitted on {member.judgments} judgments of each answer by "{judge}". Give that many.'
        )
    return [_rating(each if isinstance(each, Mapping) else {"score": each}, judge, criterion, member) for each in given]


def _rating(given: Mapping[str, object], judge: str, criterion: Criterion, member: MemberRecord) -> Rating:
    scale, score = criterion.scale, given.get("score")
    if score is None or score == ABSTAINED or score != score:  # only NaN differs from itself
        return Rating("", "", judge, np.nan, status=ABSTAINED if score == ABSTAINED else "error")
    if (value := scale.find(score)) is None:
        raise InputError(f'The score "{str(score)[:60]}" by "{judge}" is outside the scale ({scale.describe()}).')
    if lacking := [signal for signal in member.signals if signal != "scores" and signal not in given]:
        raise InputError(
            f'The recipe reads the {lacking[0]} of "{judge}" too. Give a dict with `score` and `{lacking[0]}`.'
        )
    confidence, by_label = given.get("confidence"), given.get("probabilities")
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise InputError(f'The confidence of "{judge}" is not a number from 0 to 1.')
    probabilities = None if by_label is None else level_shares(by_label, scale)
    if by_label is not None and probabilities is None:
        raise InputError(f'The probabilities of "{judge}" are not a dict from levels to shares of 1.')
    return Rating(
        "", "", judge, value, confidence=np.nan if confidence is None else confidence, probabilities=probabilities
    )


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read a recipe that `calibrate_judge` saved. It is plain JSON, and reading it runs no code.

    Args:
        path: The file.

    Returns:
        A `Recipe`, whose `apply` scores one new answer.

    Raises:
        InputError: The file is no recipe, is damaged, or is from a later release.
    """
    document = read_json(Path(checked_argument("path", "FilePath", path)), UTF8)
    if not (isinstance(document, dict) and document.get("kind") == _KIND):
        raise InputError(f"{path}: this is not a recipe. Save one with {Command('calibrate', save='recipe.json')}.")
    if not isinstance(version := document.get("schema_version"), int | float):
        raise InputError(f'{path}: this recipe is damaged, at "schema_version". Calibrate again.')
    if version > 1:
        raise InputError(f"{path}: this recipe is in a newer format. Upgrade judgeaudit.")
    document.pop(SEAL_KEY, None)
    try:
        return Recipe.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))[:120]
        raise InputError(f'{path}: this recipe is damaged, at "{place}". Calibrate again.') from None


def save_recipe(recipe: Recipe, to: Destination) -> None:
    unused = {name for name in ("total", "together", "has_faults") if not getattr(recipe, name)}
    sealed = recipe.model_dump(mode="json", exclude=unused) | {SEAL_KEY: BLANK_SEAL}
    to.write_text(json.dumps(sealed, indent=1, ensure_ascii=False) + "\n")
