"""The answers on which a judge and the people disagree, or the raters do, laid out to be read."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from judgeaudit.audit.checks.conflicts import in_conflict
from judgeaudit.audit.checks.errors import most_telling_errors
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.digest import digest
from judgeaudit.core.item import Item
from judgeaudit.core.question import Question
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet import KEY_COLUMN, TEXT_COLUMNS, AsReviewed, SheetKey
from judgeaudit.core.showing import as_plain_text
from judgeaudit.inputs.final_labels import FINAL, FINAL_COLUMN
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.sheet_file import fit_to_cell
from judgeaudit.stats.estimate import Floats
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
        own = labelled.raters.item == answer
        values, raters = labelled.raters.value[own], labelled.rater_names[own].tolist()
        label = _consensus(values, criterion)
        row = {
            "id": item.id,
            "criterion": criterion.name,
            "judge": panel.judge.name,
            "question": criterion.question if Question.of(criterion) else "",
            **_texts(item, criterion),
            "judge_score": ", ".join(map(scored.criterion.scale.label, judged.value)),
            "judge_explanation": "\n".join(dict.fromkeys(filter(None, judged.explanation))),
            "labels": _by_rater(raters, list(map(criterion.scale.label, values))),
            "notes": _by_rater(raters, labelled.notes[own].tolist()),
            "score": label,
            "rater": f"review of {panel.judge.name}",
            "blind": "no",
        }
        yield row | {KEY_COLUMN: _key(item, scored.criterion, AsReviewed(label, digest_of_cells(row))).encode()}


def conflicts_of(panel: Panel) -> Iterator[ReviewRow]:
    """Neither a row nor their order owes anything to the judge."""
    labelled, criterion = panel.all_labels, panel.criterion
    ids = panel.catalog.ids_of(labelled.items)
    conflicts = {ids[answer]: answer for answer in np.flatnonzero(in_conflict(labelled.raters, criterion))}
    for item_id in shuffled(conflicts, 0, "conflicts"):
        item, own = panel.catalog.items.get(item_id) or Item(id=item_id), labelled.raters.item == conflicts[item_id]
        raters = labelled.rater_names[own].tolist()
        row = {
            "id": item.id,
            "criterion": criterion.name,
            "question": criterion.question if Question.of(criterion) else "",
            **_texts(item, criterion),
            "labels": _by_rater(raters, list(map(criterion.scale.label, labelled.raters.value[own]))),
            "notes": _by_rater(raters, labelled.notes[own].tolist()),
            "score": "",
            FINAL_COLUMN: FINAL,
        }
        key = _key(item, panel.as_scored.criterion, AsReviewed("", digest_of_cells(row)))
        yield row | {KEY_COLUMN: key._replace(kind="conflict").encode()}


def digest_of_cells(row: ReviewRow) -> str:
    """Spacing aside, which a file's format may change."""
    return digest(["".join(fit_to_cell(row.get(name, "")).split()) for name in _TYPED_IN])


def _texts(item: Item, criterion: Criterion) -> ReviewRow:
    return {column: as_plain_text(item.shown_to_people(column, criterion.shows)) for column in TEXT_COLUMNS}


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
    return SheetKey(item.id, answer_hash(item), {}, None, questions, input_hash(item), reviewed=reviewed)
