"""Turns an answer's judgments into one grade, by the rules that an audit, a recipe and an export follow."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NoReturn

import numpy as np
from pydantic import BaseModel, Field

from judgeaudit.core.checklist import Check, Checklist, checklist_of
from judgeaudit.core.formulas import AllChecksPass, ChecklistScore, Formula, TotalScore
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.status import ABSTAINED, MISSING, NOT_APPLICABLE, gravest_status
from judgeaudit.evidence.catalog import Rows
from judgeaudit.evidence.settings import across_orders, pooled
from judgeaudit.evidence.worked_out import results_of_one
from judgeaudit.grading.calibration import Calibration
from judgeaudit.outputs.scores_table import score_cell
from judgeaudit.store.records import Attempt, PlannedJudgment, confidence_and_probabilities

Outcome = tuple[PlannedJudgment, Attempt]
_EVENLY_SPLIT = "The repeats are evenly split. Give an odd number of them."


class CheckGrade(BaseModel):
    """What a judge made of one check on a checklist. Its `score` is "met", "unmet" or None."""

    score: str | None
    status: str
    explanation: str


class Grade(BaseModel):
    """What a loaded judge made of one answer. It has no truth value of its own: test `passed`, or a score.

    Attributes:
        id: The item's id, or one from its content.
        scores: By criterion, the score as an export has it, such as "pass" or 4, or None where there is none. Repeats
            give their majority or mean. An answer of a pair wins only by winning in both orders. A checklist gives the
            points met over the positive points.
        statuses: By criterion, "ok" where there is a score. Otherwise "abstained", "not_applicable", or how the call
            failed: "error", "unparsed", "off_scale", "truncated", "refused" or "too_long". It is "missing" for a row
            with no answer.
        explanations: By criterion, the judge's reason, or else why there is no score.
        total: The rubric's total, from 0 to 1. It is None if the rubric has none, or a score that it needs is missing.
        passed: Whether the answer reaches the total's `pass_at` or, without one, passes every criterion that can be
            passed and every check. It is None where a missing score leaves that open, or nothing has a pass mark.
        checks: For each checklist, by the check's id, its `score` ("met" or "unmet"), `status` and `explanation`.
        confidence: By criterion, how sure the judge or its recipe is, from 0 to 1, where that is known.
        probabilities: By criterion, the judge's probability for each level, where those were asked for and given.
        notes: What to mind, such as a column of passages that the judge is not shown, or a repeat that failed.
        mock: Whether the judge is simulated.
    """

    id: str
    scores: dict[str, str | int | float | None]
    statuses: dict[str, str]
    explanations: dict[str, str]
    total: float | None = None
    passed: bool | None = None
    checks: dict[str, dict[str, CheckGrade]] = Field(default_factory=dict)  # a plain default would be deep-copied
    confidence: dict[str, float] = Field(default_factory=dict)
    probabilities: dict[str, dict[str, float]] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    mock: bool = False

    def __bool__(self) -> NoReturn:
        # Otherwise `assert judge.grade(item)` would pass for a bad answer, and for a failed call.
        raise TypeError("A grade is neither true nor false. Test `grade.passed`, or one of `grade.scores`.")


class Grading:
    """Makes the grades for one rubric, with a recipe if there is one.

    With `needs_most_repeats`, an answer has no score unless most of its repeats got a reply that could be read.
    """

    def __init__(self, rubric: Rubric, mock: bool, calibration: Calibration | None, needs_most_repeats: bool) -> None:
        self.calibration, self._mock, self._needs_most_repeats = calibration, mock, needs_most_repeats
        self._rubric = calibration.rubric if calibration else rubric
        self._criteria = {each.name: each for each in self._rubric.criteria}
        self._total = TotalScore.of(self._rubric)

    def grade(self, item: Item, outcomes: Sequence[Outcome]) -> Grade:
        checks = checklist_of(item) if self._rubric.has_checklist else {}
        asked = defaultdict[tuple[str, str], list[Rating]](list)
        for judgment, attempt in outcomes:
            asked[judgment.criterion, judgment.check_id].append(self._rating(judgment, attempt))
        if self._needs_most_repeats:
            asked |= {key: _unless_most_failed(own) for key, own in asked.items()}
        given = {key: self._calibrated(own, item, checks.get(key[1])) for key, own in asked.items()}
        agreed = {key: _consensus(own, self._criteria[key[0]]) for key, own in given.items()}
        grade = Grade(id=item.id, scores={}, statuses={}, explanations={}, mock=self._mock)
        grade.notes += (
            f'On "{key[0]}", the score leaves out {len(failed)} of {len(own)} judgments, which failed.'
            for key, own in asked.items()
            if agreed[key].status == "ok" and (failed := _failed(own))
        )
        rows = [rating for own in given.values() for rating in own]
        passes: list[Rating] = []
        for name, criterion in self._criteria.items():
            if criterion.scale.per_check:
                own = [agreed[name, check_id] for check_id in checks]
                grade.checks[name] = {each.check: _check_grade(each, criterion) for each in own}
                formula = ChecklistScore.of(criterion, [checks])
                result = _worked_out(formula, checks, rows)._replace(explanation=_on_checks(own, checks))
                _record(grade, result, formula.criterion)
                passes.append(_worked_out(AllChecksPass.of(criterion), checks, rows))
            else:
                _record(grade, agreed[name, ""], criterion)
                if criterion.pass_mark is not None:
                    passes.append(_as_a_pass(agreed[name, ""], criterion))
        if self._total:
            total = _worked_out(self._total, checks, rows)
            grade.total = total.value if total.status == "ok" else None
            if self._total.criterion.pass_at is not None:
                grade.passed = _all_pass([_as_a_pass(total, self._total.criterion)])
                return grade
        is_open = any(status not in ("ok", NOT_APPLICABLE) for status in grade.statuses.values())
        passed = _all_pass(passes)
        grade.passed = None if passed and is_open else passed
        return grade

    def no_answer(self) -> Grade:
        names = self._criteria
        return Grade(
            id="",
            scores=dict.fromkeys(names),
            statuses=dict.fromkeys(names, MISSING),
            explanations=dict.fromkeys(names, "This row has no answer, so no call was made."),
            mock=self._mock,
        )

    def _rating(self, judgment: PlannedJudgment, attempt: Attempt) -> Rating:
        scale = self._criteria[judgment.criterion].scale
        value = scale.read(attempt.score) if attempt.status == "ok" else math.nan
        rating = Rating(
            *(judgment.item, judgment.criterion, "", value, judgment.repeat, judgment.shown_order),
            *(attempt.status, attempt.explanation.strip()),
            check=judgment.check_id,
        )
        if attempt.status != "ok" or attempt.probabilities is None:
            return rating
        confidence, probabilities = confidence_and_probabilities(attempt.probabilities, value, scale)
        return rating._replace(confidence=confidence, probabilities=probabilities)

    def _calibrated(self, ratings: list[Rating], item: Item, check: Check | None) -> list[Rating]:
        criterion = self._criteria[ratings[0].criterion]
        if not (self.calibration and self.calibration.covers(criterion)):
            return ratings
        if all(each.status != "ok" for each in ratings):
            return [_gravest(ratings)._replace(repeat=1)]
        return [self.calibration.applied(ratings, item, criterion, check)]


def _gravest(ratings: Sequence[Rating]) -> Rating:
    status = gravest_status(each.status for each in ratings if each.status != "ok")
    return next(each for each in ratings if each.status == status)


def _failed(ratings: list[Rating]) -> list[Rating]:
    return [each for each in ratings if each.status not in ("ok", ABSTAINED, NOT_APPLICABLE)]


def _unless_most_failed(ratings: list[Rating]) -> list[Rating]:
    """Return the ratings or, if half or more of them failed, a failure in the place of each."""
    if 2 * len(failed := _failed(ratings)) < len(ratings):
        return ratings
    return [_gravest(failed)._replace(repeat=each.repeat, order=each.order) for each in ratings]


def _consensus(ratings: list[Rating], criterion: Criterion) -> Rating:
    """Return one rating for an answer's repeats and orders, as an audit of their consensus takes it."""
    if len(ratings) == 1:
        return ratings[0]
    rows, scale = Rows(Ratings.from_rows(ratings), np.zeros(len(ratings), dtype=int), 1), criterion.scale
    votes = across_orders(*rows.by_order) if scale.paired else pooled(rows.votes, "consensus", scale)
    if not len(votes.value):
        return _gravest(ratings)
    if len(votes.value) > 1:
        return Rating(*ratings[0][:3], math.nan, status=ABSTAINED, explanation=_EVENLY_SPLIT, check=ratings[0].check)
    value, scored = float(votes.value[0]), [each for each in ratings if each.status == "ok"]
    nearest = min(scored, key=lambda each: abs(each.value - value))
    rating = nearest._replace(value=value, confidence=math.nan, probabilities=None)
    if scale.paired and nearest.value != value:
        rating = rating._replace(explanation="The judge preferred another answer when their order was swapped.")
    if known := [each.probabilities for each in scored if each.probabilities]:
        rating = rating._replace(probabilities=tuple(map(fmean, zip(*known, strict=True))))
    return rating


def _worked_out(formula: Formula, checks: Checklist, ratings: list[Rating]) -> Rating:
    """Return a formula's result for the one answer, as the mean over the repeats that have one."""
    found = results_of_one(formula, checks, ratings)
    results = [Rating("", formula.criterion.name, "", value, status=status) for value, status in found]
    if values := [each.value for each in results if each.status == "ok"]:
        return results[0]._replace(value=round(fmean(values), 12), status="ok")
    return _gravest(results)


def _record(grade: Grade, rating: Rating, criterion: Criterion) -> None:
    name, scale = criterion.name, criterion.scale
    grade.scores[name] = score_cell(float(rating.value), scale) if rating.status == "ok" else None
    grade.statuses[name], grade.explanations[name] = rating.status, rating.explanation
    if not math.isnan(rating.confidence):
        grade.confidence[name] = rating.confidence
    if rating.probabilities:
        grade.probabilities[name] = dict(zip(map(scale.label, scale.values or ()), rating.probabilities, strict=True))


def _check_grade(rating: Rating, criterion: Criterion) -> CheckGrade:
    score = criterion.scale.label(rating.value) if rating.status == "ok" else None
    return CheckGrade(score=score, status=rating.status, explanation=rating.explanation)


def _on_checks(ratings: list[Rating], checks: Checklist) -> str:
    """Explain a checklist's score by the checks that did not pass."""
    lines = [
        f"Check {each.check}: {each.explanation or ('It fails.' if each.status == 'ok' else each.status)}"
        for each in ratings
        if each.status != NOT_APPLICABLE and each.value != (0 if checks[each.check].is_fault else 1)
    ]
    return "\n".join(lines) or "Every check that applies passes."


def _as_a_pass(rating: Rating, criterion: Criterion) -> Rating:
    return rating._replace(value=float(criterion.passes(np.array(rating.value))))


def _all_pass(passes: list[Rating]) -> bool | None:
    applying = [each for each in passes if each.status != NOT_APPLICABLE]
    if any(each.status == "ok" and each.value <= 0.5 for each in applying):
        return False
    return True if applying and all(each.status == "ok" for each in applying) else None
