"""Lays out for review the answers on which a judge and people disagree, or on which the raters do."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from judgeaudit.audit.checks.examples import most_telling_errors
from judgeaudit.audit.checks.raters import in_conflict
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.content import as_plain_text
from judgeaudit.core.digest import digest
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.question import Question
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet import KEY_COLUMN, AsReviewed, SheetKey
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.inputs.label_columns import FINAL, FINAL_COLUMN
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.sheet_file import fit_to_cell, text_styles
from judgeaudit.outputs.table_file import new_workbook, write_table, write_text
from judgeaudit.outputs.users_work import read_lone_table
from judgeaudit.outputs.writer import Destination, OutputKind
from judgeaudit.stats.estimate import Floats

ReviewRow = dict[str, str]

_COLUMNS = (
    *("id", "criterion", "judge", "question", *SHOWN_COLUMNS, "judge_score", "judge_explanation", "labels", "notes"),
    *("score", "note", "rater", "blind", FINAL_COLUMN, KEY_COLUMN),
)
_EDITABLE_COLUMNS = ("labels", "notes", "score", "note")
"""A reviewer may type in these columns, so a change to any of them marks the file as someone's work."""
_OPTIONAL_COLUMNS = (*SHOWN_COLUMNS, "question")
"""These columns are left out where no row has any text in them."""
_WIDE_COLUMNS = (*SHOWN_COLUMNS, "judge_explanation", "notes")


class ReviewedCriterion(Section):
    judge: str | None
    criterion: str
    labelled: int
    disagreements: int
    """This counts disagreements with the judge or, in a review of the raters, among them."""


class Review(Section):
    schema_version: Literal[1] = 1
    split: Literal["tune", "test", "all"]
    raters: bool = False
    criteria: list[ReviewedCriterion]
    out: str | None
    notes: list[str]


def disagreements_of(panel: Panel) -> Iterator[ReviewRow]:
    """Yield a row for each answer on which the judge and the raters disagree, the most telling first."""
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
        yield row | {KEY_COLUMN: _key(item, scored.criterion, AsReviewed(label, _digest_of_cells(row))).encode()}


def conflicts_of(panel: Panel) -> Iterator[ReviewRow]:
    """Yield a row for each answer on which the raters disagree. No row, nor their order, depends on the judge."""
    labelled, criterion = panel.all_labels, panel.criterion
    ids = panel.catalog.ids_of(labelled.items)
    conflicts = {ids[answer]: int(answer) for answer in np.flatnonzero(in_conflict(labelled.raters, criterion))}
    for item_id in shuffled(conflicts, 0, "conflicts"):
        item = panel.catalog.items.get(item_id) or Item(id=item_id)
        row = {**_as_labelled(item, criterion, labelled, conflicts[item_id]), "score": "", FINAL_COLUMN: FINAL}
        key = _key(item, panel.as_scored.criterion, AsReviewed("", _digest_of_cells(row)))
        yield row | {KEY_COLUMN: key._replace(kind="conflict").encode()}


def _as_labelled(item: Item, criterion: Criterion, labelled: Labelled, answer: int) -> ReviewRow:
    """Return what the raters saw and what they said. `answer` is the item's position among the labelled ones."""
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
    """Return the commonest label, or an empty string where several are equally common."""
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


def _digest_of_cells(row: ReviewRow) -> str:
    """Hash the cells that a reviewer may type in. Spacing is ignored, since a file's format may change it."""
    return digest(["".join(fit_to_cell(row.get(name, "")).split()) for name in _EDITABLE_COLUMNS])


def review_table(rows: list[ReviewRow]) -> list[ReviewRow]:
    """Give all rows the same columns: with an empty `note` for the reviewer, and without the texts that no row has."""
    given = {name for row in rows for name, cell in row.items() if cell or name not in _OPTIONAL_COLUMNS}
    header = [name for name in _COLUMNS if name in given or name == "note"]
    return [{name: row.get(name, "") for name in header} for row in rows]


def write_review(to: Destination, table: list[ReviewRow]) -> None:
    header, rows = list(table[0]), [list(map(fit_to_cell, row.values())) for row in table]
    if to.path.suffix.lower() != ".xlsx":
        write_table(to, header, rows)
        return
    with new_workbook(to) as book:
        _fill_workbook(book, header, rows)


def _fill_workbook(book: Any, header: list[str], rows: list[list[str]]) -> None:
    styles = text_styles(book)
    tab = book.add_worksheet("Disagreements")
    tab.freeze_panes(1, 1)
    for column, name in enumerate(header):
        tab.set_column(column, column, 42 if name in _WIDE_COLUMNS else 24 if name in ("question", "note") else 13)
        write_text(tab, 0, column, name, styles.heading)
        style = styles.aside if name in ("rater", "blind", FINAL_COLUMN, KEY_COLUMN) else styles.plain
        for line, row in enumerate(rows, 1):
            write_text(tab, line, column, row[column], style)


def _is_untouched_review(path: Path) -> bool:
    table = read_lone_table(path)
    if table is None or not {KEY_COLUMN, "labels"} <= table.columns.keys() <= set(_COLUMNS):
        return False
    try:
        as_written = [SheetKey.decode(text).reviewed for text in table.texts(KEY_COLUMN)]
    except ValueError:
        return False
    columns = {name: table.texts(name) for name in table.columns}
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    if set(table.texts(FINAL_COLUMN)) - {"", FINAL}:
        return False
    return all(own and own.cells == _digest_of_cells(row) for own, row in zip(as_written, rows, strict=True))


REVIEW = OutputKind("a review", _is_untouched_review)
