"""Gathers what raters wrote about the answers that they failed, to write a rubric from. It uses no judge's score."""

from collections import defaultdict
from collections.abc import Set

import numpy as np

from judgeaudit.core.item import Item, excerpt_of
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.labels import Labels


class NotedFailure(Section):
    id: str
    rater: str
    labels: list[str]
    """Each names what the answer failed on and gives the label, as in "correct: fail"."""
    note: str
    input: str | None
    output: str | None
    """A pair has `output_a` and `output_b` in its place. Long texts are cut."""
    output_a: str | None = None
    output_b: str | None = None


class FailureNotes(Section):
    labelled: int
    failed: int
    """This many of the labelled answers failed on something, for some rater."""
    held_back: int
    """This many notes are on answers of the other half, and are not listed."""
    listed: list[NotedFailure]


def is_failure(criterion: Criterion, value: float, is_a_fault: bool = False) -> bool:
    """Say whether a label finds fault. With no pass mark, that is the worse half of a numeric scale.

    `is_a_fault` marks a check that fails by being met. Pairs and classes have no failure.
    """
    if np.isnan(value):
        return False
    if criterion.scale.per_check:
        return bool(value) == is_a_fault
    if criterion.pass_mark is not None:
        return not criterion.passes(np.array([value]))[0]
    return criterion.scale.numeric and criterion.direction * (value - sum(criterion.scale.bounds) / 2) <= 0


def can_fail(criterion: Criterion) -> bool:
    return criterion.scale.per_check or criterion.scale.numeric or criterion.pass_mark is not None


def failure_notes(scores: Scores, labels: Labels, among: Set[str] | None) -> FailureNotes:
    """List the notes on the failed answers in `among`. On pairs and classes, which can't fail, every note is listed."""
    criteria = {
        each.name: each.as_pass_fail if each.name in labels.pass_fail else each for each in scores.rubric.criteria
    }
    failed, noted = set[str](), defaultdict[tuple[str, str, str], list[str]](list)
    for label in labels.ratings.rows():
        criterion, check = criteria[label.criterion], scores.checklist(label.id).get(label.check)
        if is_failed := is_failure(criterion, label.value, bool(check and check.is_fault)):
            failed.add(label.id)
        if label.explanation and label.status == "ok" and (is_failed or not can_fail(criterion)):
            subject = (check.text or f"check {check.id}") if check else criterion.name
            noted[label.id, label.source, label.explanation].append(f"{subject}: {criterion.scale.word(label.value)}")
    listed = [
        NotedFailure(id=item_id, rater=rater, labels=own, note=note, **_texts(scores.items.get(item_id)))
        for (item_id, rater, note), own in noted.items()
        if among is None or item_id in among
    ]
    return FailureNotes(labelled=len(labels.ids), failed=len(failed), held_back=len(noted) - len(listed), listed=listed)


def _texts(item: Item | None) -> dict[str, str | None]:
    return {column: excerpt_of(item, column) for column in ("input", "output", "output_a", "output_b")}
