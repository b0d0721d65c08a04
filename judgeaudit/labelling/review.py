"""The answers on which a judge and the people disagree, or the raters do, laid out to be read."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from judgeaudit.audit.checks.conflicts import in_conflict
from judgeaudit.audit.checks.errors import most_telling_errors
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.digest import digest
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.question import Question
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet_key import KEY_COLUMN, AsReviewed, SheetKey
from judgeaudit.core.showing import as_plain_text
from judgeaudit.inputs.final_labels import FINAL, FINAL_COLUMN
from judgeaudit.labelling.cells import fit_to_cell
from judgeaudit.labelling.draw import shuffled
from judgeaudit.stats.estimate import Floats
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

ReviewRow = dict[str, str]

_TYPED_IN = ("labels", "notes", "score", "note")


class ReviewedCriterion(Section):
    judge: str | None
    criterion: str
    labelled: int
    disagreements: int
    """With the judge or, in a review of the raters, among them."""


class Review(Section):
    schema_version: Literal[1] = 1
    split: Literal["tune", "test", "all"]
    raters: bool = False
    criteria: list[ReviewedCriterion]
    out: str | None
    notes: list[str]


def disagreements_of(panel: Panel) -> Iterator[ReviewRow]:
    """The most telling first."""
    if not (labelled := panel.labelled):
        return
    criterion, scored = panel.criterion, panel.as_scored
    positions = np.flatnonzero(labelled.items)
    for answer in most_telling_errors(labelled, criterion):
        item = panel.catalog.item(positions[answer]) or Item(id=panel.catalog.ids[positions[answer]])
        judged = scored.judgments.ratings[(scored.judgments.item == positions[answer]) & ~scored.judgments.no_score]
        label = _consensus(labelled.raters.value[labelled.raters.item == answer], criterion)
        row = {
            **_as_labelled(item, criterion, labelled, answer),
            "judge": panel.judge.name,
            "judge_score": ", ".join(map(scored.criterion.scale.label, judged.value)),
            "judge_explanation": "\n".join(dict.fromkeys(filter(None, judged.explanation))),
            "score": label,
            "rater": f"review of {panel.judge.name}",
            "blind": "no",
        }
        yield row | {KEY_COLUMN: _key(item, scored.criterion, AsReviewed(label, digest_of_cells(row))).encode()}


def conflicts_of(panel: Panel) -> Iterator[ReviewRow]:
    """Neither a row nor their order owes anything to the judge."""
    labelled, criterion = panel.all_labels, panel.criterion
    ids = panel.catalog.ids_of(labelled.items)
    conflicts = {ids[answer]: int(answer) for answer in np.flatnonzero(in_conflict(labelled.raters, criterion))}
    for item_id in shuffled(conflicts, 0, "conflicts"):
        item = panel.catalog.items.get(item_id) or Item(id=item_id)
        row = {**_as_labelled(item, criterion, labelled, conflicts[item_id]), "score": "", FINAL_COLUMN: FINAL}
        key = _key(item, panel.as_scored.criterion, AsReviewed("", digest_of_cells(row)))
        yield row | {KEY_COLUMN: key._replace(kind="conflict").encode()}


def digest_of_cells(row: ReviewRow) -> str:
    """Spacing aside, which a file's format may change."""
    return digest(["".join(fit_to_cell(row.get(name, "")).split()) for name in _TYPED_IN])


def _as_labelled(item: Item, criterion: Criterion, labelled: Labelled, answer: int) -> ReviewRow:
    """What the raters saw, and what they said. `answer` is the item's position among the labelled ones."""
    own = labelled.raters.item == answer
    raters = labelled.rater_names[own].tolist()
    return {
        "id": item.id,
        "criterion": criterion.name,
        "question": criterion.question if Question.of(criterion) else "",
        **{column: as_plain_text(item.shown_to_people(column, criterion.shows)) for column in SHOWN_COLUMNS},
        "labels": _by_rater(raters, list(map(criterion.scale.label, labelled.raters.value[own]))),
        "notes": _by_rater(raters, labelled.notes[own].tolist()),
    }


def _by_rater(raters: list[str], texts: list[str]) -> str:
    return "\n".join(
        f"{rater}: {text}" if len(raters) > 1 else text for rater, text in zip(raters, texts, strict=True) if text
    )


def _consensus(values: Floats, criterion: Criterion) -> str:
    """Empty where no label is commoner than every other."""
    distinct, counts = np.unique(values, return_counts=True)
    commonest = distinct[counts == counts.max()]
    return criterion.scale.label(float(commonest[0])) if len(commonest) == 1 else ""


def _key(item: Item, criterion: Criterion, reviewed: AsReviewed) -> SheetKey:
    question = Question.of(criterion)
    questions = {name_key(criterion.name): question} if question else {}
    return SheetKey(
        id=item.id,
        answer=answer_hash(item),
        where={},
        stratum=None,
        questions=questions,
        input=input_hash(item),
        reviewed=reviewed,
    )
