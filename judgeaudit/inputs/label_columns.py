"""Reads the columns that only a table of labels has: a sheet's keys, and the marks on final labels."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from judgeaudit.core.checklist import CHECK_COLUMN, check_key
from judgeaudit.core.formatting import count
from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.ratings import FINAL_RATER
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.core.sheet import (
    BLIND_SCORE_COLUMN,
    CHECK_TEXT_COLUMN,
    KEY_COLUMN,
    KEY_PREFIXES,
    PATTERN_COLUMN,
    SheetKey,
    as_swapped,
    is_served_swapped,
    text_header,
)
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.renamed_criteria import under_todays_names
from judgeaudit.inputs.table import Table

FINAL_COLUMN, FINAL = "final", "true"
_MARKS = {
    **dict.fromkeys(("true", "yes", "y", "x", "1", "final"), True),
    **dict.fromkeys(("false", "no", "n", "0", ""), False),
}
_PAIRS_OF_WORDS = ({"true", "false"}, {"yes", "no"}, {"1", "0"})


class OpenedSheet(NamedTuple):
    table: Table
    keys: list[SheetKey]


def open_sheet(table: Table, rubric: Rubric, options: ReadOptions | None = None) -> OpenedSheet:
    """Return a labelling sheet as a plain table of labels, with each row's key.

    Any other table is returned as it is, with no keys. Given `options`, labels follow a criterion that was renamed.
    """
    if KEY_COLUMN not in table.columns:
        return OpenedSheet(table, [])
    keys = [_sheet_key(table, row, text) for row, text in enumerate(table.texts(KEY_COLUMN))]
    criteria = {name_key(criterion.name) for criterion in rubric.criteria}
    dropped = {KEY_COLUMN, *(text_header(column, criteria) for column in SHOWN_COLUMNS)}
    dropped |= {CHECK_TEXT_COLUMN} - criteria
    dropped |= {PATTERN_COLUMN} if any(key.reviewed for key in keys) else set()
    columns = {name: cells for name, cells in table.columns.items() if name not in dropped}
    if any(key.check for key in keys):
        columns[CHECK_COLUMN] = _check_names(keys)
        if criteria == {CHECK_COLUMN}:  # or else the checks' ids would be read as that criterion's labels
            columns.setdefault("criterion", [CHECK_COLUMN] * len(keys))
    table = replace(table, columns=columns | {"id": [key.id for key in keys]})
    if "criterion" in columns and all(key.kind == "sequential" for key in keys):
        table = _with_swapped_notes_marked(_with_blind_labels(table), rubric)
    return OpenedSheet(*under_todays_names(table, keys, rubric, options)) if options else OpenedSheet(table, keys)


def _check_names(keys: list[SheetKey]) -> list[str]:
    """Return each row's check from its key, since a spreadsheet may rewrite an id such as 1.10.

    A labels file keeps the rows of a check's earlier wordings, which must not be taken for repeats.
    """
    wordings = Counter((item_id, check.id) for item_id, check in {(key.id, key.check) for key in keys if key.check})
    return [
        "" if key.check is None else key.check.id if wordings[key.id, key.check.id] == 1 else key.check.name
        for key in keys
    ]


def _with_blind_labels(table: Table) -> Table:
    """Return a labels file with each label as it stood before its rater was shown the judge's scores."""
    both = list(zip(table.texts(BLIND_SCORE_COLUMN), table.texts("score"), strict=True))
    if not (edited := sum(bool(blind) and blind.casefold() != now.casefold() for blind, now in both)):
        return table
    note = (
        f"{table.name}: {count(edited, 'label')} changed after the rater had seen the report, so the first, blind "
        f'label in "{BLIND_SCORE_COLUMN}" counts instead.'
    )
    scores = [blind or now for blind, now in both]
    return replace(table, columns=table.columns | {"score": scores}, notes=(*table.notes, note))


def _with_swapped_notes_marked(table: Table, rubric: Rubric) -> Table:
    """Mark the notes that were written on swapped pairs, which a labels file of release 0.1.0 did not."""
    if "note" not in table.columns or not any(each.scale.paired for each in rubric.criteria):
        return table
    rows = zip(table.ids(), table.texts("rater"), table.texts("note"), strict=True)
    notes = [as_swapped(note) if note and is_served_swapped(item_id, rater) else note for item_id, rater, note in rows]
    return replace(table, columns=table.columns | {"note": notes})


def _sheet_key(table: Table, row: int, text: str) -> SheetKey:
    version = text.partition("_")[0].removeprefix("ja")
    if text.startswith("ja") and version.isdecimal() and not text.startswith(KEY_PREFIXES):
        raise table.error(row, f"this sheet is in format {version[:9]}, which is unknown here. Upgrade judgeaudit.")
    try:
        return SheetKey.decode(text)
    except ValueError:
        raise table.error(
            row, f"the {KEY_COLUMN} is {'damaged' if text else 'empty'}. Copy it from the sheet as first written."
        ) from None


def with_finals_marked(table: Table, rubric: Rubric) -> Table:
    """Return the table with each final label in a row of its own.

    Such a row has FINAL in the "final" column, and FINAL_RATER as its rater. In the given table, that column may hold
    either marks on rows or the final labels themselves.
    """
    if FINAL_COLUMN not in table.columns or ("criterion" not in table.columns and rubric.find(FINAL_COLUMN)):
        return table
    has_no_labels = table.columns.keys().isdisjoint({"score", *(name_key(each.name) for each in rubric.criteria)})
    if has_no_labels:
        blank = replace(table, columns=table.columns | {"score": [None] * len(table.numbers)})
        return _finals_from_labels(blank, rubric, table.figures(FINAL_COLUMN, rubric.nominal_labels))
    cells = table.figures(FINAL_COLUMN, rubric.nominal_labels)
    if all(cell.casefold() in _MARKS for cell in cells):
        _refuse_marks_that_may_be_labels(table, rubric, cells)
        _refuse_marks_in_the_labels_words(table, rubric, cells)
        return _finals_from_marks(table, [_MARKS[cell.casefold()] for cell in cells])
    return _finals_from_labels(table, rubric, cells)


def _subjects(table: Table, rubric: Rubric) -> list[tuple[str, str, str]]:
    """Return the answer, the criterion and the check that each row is about."""
    checks = table.texts(CHECK_COLUMN if rubric.has_checklist else "")
    return list(zip(table.ids(), table.texts("criterion"), map(check_key, checks), strict=True))


def _refuse_marks_that_may_be_labels(table: Table, rubric: Rubric, cells: list[str]) -> None:
    """Refuse marks on two rows of one answer, since they settle nothing and were surely meant as labels."""
    marked: dict[tuple[str, str, str], int] = {}
    for row, answer in enumerate(_subjects(table, rubric)):
        if _MARKS[cells[row].casefold()] and marked.setdefault(answer, row) != row:
            raise table.error(
                row,
                f'id "{answer[0]}" is marked "final" in row {table.numbers[marked[answer]]} too. Mark one row or, if '
                "the column holds the final label itself, write that as pass or fail.",
            )


def _refuse_marks_in_the_labels_words(table: Table, rubric: Rubric, cells: list[str]) -> None:
    """Refuse marks such as true and false where the labels use those words too, unless they are clearly marks.

    A true mark stands on a row beside the first labels, or on every row. Someone who writes false marks leaves no cell
    empty.
    """
    given, scores = {cell.casefold() for cell in cells}, {cell.casefold() for cell in table.texts("score")}
    if KEY_COLUMN in table.columns or not any(given & words and scores & words for words in _PAIRS_OF_WORDS):
        return
    marks = [_MARKS[cell.casefold()] for cell in cells]
    answers = _subjects(table, rubric)
    rows_of = Counter(answers)
    for row, cell in enumerate(cells):
        is_alone = marks[row] and rows_of[answers[row]] == 1 and not all(marks)
        if is_alone or (cell and not marks[row] and "" in given):
            raise table.error(
                row,
                f'"{cell}" in "final" may be a label, or may mark this row. Write a label there as pass or fail, or '
                "mark the final labels' rows with x.",
            )


def _finals_from_marks(table: Table, marks: list[bool]) -> Table:
    """Turn the marked rows into final labels."""
    if "score" in table.columns and KEY_COLUMN not in table.columns:
        for row, score in enumerate(table.texts("score")):
            if marks[row] and not score:
                raise table.error(row, 'this is marked "final", but has no score. Put the label in "score".')
    raters = [FINAL_RATER if is_final else rater for rater, is_final in zip(table.texts("rater"), marks, strict=True)]
    cells = [FINAL if is_final else "" for is_final in marks]
    return replace(table, columns=table.columns | {"rater": raters, FINAL_COLUMN: cells})


def _finals_from_labels(table: Table, rubric: Rubric, cells: list[str]) -> Table:
    """Add a row for each final label in `cells`. Several raters' rows of one answer may all repeat its final label."""
    if "score" not in table.columns:
        row = next(row for row, cell in enumerate(cells) if cell.casefold() not in _MARKS)
        raise table.error(row, f'"final" is "{cells[row][:40]}". Give true on a row of its own, with the final labels.')
    first_row: dict[tuple[str, str, str], int] = {}
    for row, answer in enumerate(_subjects(table, rubric)):
        is_unfilled = cells[row].casefold() == FINAL and KEY_COLUMN in table.columns
        if (
            cells[row]
            and not is_unfilled
            and cells[first_row.setdefault(answer, row)].casefold() != cells[row].casefold()
        ):
            earlier = table.numbers[first_row[answer]]
            raise table.error(row, f'id "{answer[0]}" has another final label in row {earlier}. Keep one.')
    rows, size = list(first_row.values()), len(cells)
    columns = {name: [*own, *(own[row] for row in rows)] for name, own in table.columns.items()}
    columns["score"][size:] = [cells[row] for row in rows]
    columns["rater"] = [*table.texts("rater"), *[FINAL_RATER] * len(rows)]
    columns[FINAL_COLUMN] = [""] * size + [FINAL] * len(rows)
    return replace(table, columns=columns, numbers=[*table.numbers, *(table.numbers[row] for row in rows)])
