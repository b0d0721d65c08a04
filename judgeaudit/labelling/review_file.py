"""Writes the disagreements as a plain table, or as a workbook that can be read without widening a column."""

from pathlib import Path
from typing import Any

from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.sheet_key import KEY_COLUMN, SheetKey
from judgeaudit.inputs.final_labels import FINAL, FINAL_COLUMN
from judgeaudit.labelling.cells import fit_to_cell, text_styles
from judgeaudit.labelling.review import ReviewRow, digest_of_cells
from judgeaudit.outputs.table_file import new_workbook, write_table, write_text
from judgeaudit.outputs.users_work import table_at
from judgeaudit.outputs.writer import Destination, OutputKind

_WIDE = (*SHOWN_COLUMNS, "judge_explanation", "notes")
_WHERE_FILLED = (*SHOWN_COLUMNS, "question")
_COLUMNS = (
    *("id", "criterion", "judge", "question", *SHOWN_COLUMNS, "judge_score", "judge_explanation", "labels", "notes"),
    *("score", "note", "rater", "blind", FINAL_COLUMN, KEY_COLUMN),
)


def _is_untouched_review(path: Path) -> bool:
    table = table_at(path)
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
    return all(own and own.cells == digest_of_cells(row) for own, row in zip(as_written, rows, strict=True))


REVIEW = OutputKind("a review", _is_untouched_review)


def as_table(rows: list[ReviewRow]) -> list[ReviewRow]:
    """With an empty `note` for the reader, and without the texts that no answer has."""
    given = {name for row in rows for name, cell in row.items() if cell or name not in _WHERE_FILLED}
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
        tab.set_column(column, column, 42 if name in _WIDE else 24 if name in ("question", "note") else 13)
        write_text(tab, 0, column, name, styles.heading)
        style = styles.aside if name in ("rater", "blind", FINAL_COLUMN, KEY_COLUMN) else styles.plain
        for line, row in enumerate(rows, 1):
            write_text(tab, line, column, row[column], style)
