"""Reads a table from a file, a list of dicts or a data frame, less what a spreadsheet adds to it."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.sheet import RUBRIC_TAB
from judgeaudit.core.sheet_key import KEY_COLUMN
from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import Row, read_rows, read_workbook, records_as_rows
from judgeaudit.inputs.table import Table, TableSource, quoted, source_name
from judgeaudit.inputs.table_building import table_of
from judgeaudit.inputs.workbook import ErrorCell

_SUMMARY_ID = re.compile(
    r"(grand |sub ?|overall )?(average|avg|mean|median|totals?|sum|count|overall|std|stdev)( (score|rate))?:?",
    re.IGNORECASE,
)
_TEXT_COLUMNS = (*SHOWN_COLUMNS, "changed", "original", "text")
_NO_MATCH = "#N/A"


def read_table(source: TableSource, role: Role, options: ReadOptions) -> Table:
    name, id_columns = source_name(source, role), {"id", options.source_column(role, "id")}
    if not isinstance(source, str | os.PathLike):
        return table_of(_rows_in_memory(source, name), name, role, options)
    path = Path(source)
    if path.suffix.lower() == ".xlsx":
        return _without_summary(_of_workbook(path, name, id_columns, role, options))
    return _without_summary(table_of(read_rows(path, id_columns, options.encoding_of(role)), name, role, options))


def _rows_in_memory(records: Any, name: str) -> Iterator[Row]:
    if hasattr(records, "iter_rows"):  # polars
        records = records.iter_rows(named=True)
    elif hasattr(records, "notna"):  # pandas, which has several markers for an absent cell
        if any(level and level not in records.columns for level in records.index.names):
            records = records.reset_index()
        records = records.astype(object).where(records.notna(), None).to_dict("records")
    return records_as_rows(records, name)


def _of_workbook(path: Path, name: str, id_columns: set[str], role: Role, options: ReadOptions) -> Table:
    holds_scores = role in ("scores", "human")
    workbook = read_workbook(path, id_columns, percentages=holds_scores)
    needed = id_columns if holds_scores else id_columns | {options.source_column(role, each) for each in _TEXT_COLUMNS}
    unmatched: list[int] = []

    def checked(row: Row) -> Row:
        """An error in a column of scores is refused later, as a word that is not on the scale."""
        number, cells = row
        for header, cell in cells.items():
            if isinstance(cell, ErrorCell) and name_key(header) in needed:
                raise InputError(
                    f'{name}, row {number}: "{header}" is the formula error {cell}. Mend it; a text that starts with '
                    "=, + or - needs an apostrophe before it."
                )
            if isinstance(cell, ErrorCell) and (cell == _NO_MATCH or not holds_scores):
                cells[header] = ""
                unmatched.append(number)
        return row

    table = table_of(map(checked, workbook.rows), name, role, options)
    unread = tuple(tab for tab in workbook.unread if not (KEY_COLUMN in table.columns and tab.name == RUBRIC_TAB))
    notes = []
    if unread:
        others = quoted([tab.name for tab in unread], 12)
        notes.append(f'{name}: only the tab "{workbook.tab}" was read, and not {others}.')
    if unmatched:
        notes.append(
            f"{name}: {count(len(unmatched), 'formula error')} read as empty, the first in row {unmatched[0]}."
        )
    return replace(table, notes=tuple(notes), unread_tabs=unread)


def _without_summary(table: Table) -> Table:
    """Closing rows such as "Average" are no answers."""
    ids = table.texts("id")
    end = len(ids)
    while end > 1 and _SUMMARY_ID.fullmatch(ids[end - 1]):
        end -= 1
    if end == len(ids) or not _are_summaries(table, ids, end):
        return table
    note = f"{table.name}: left out {quoted(ids[end:])} (from row {table.numbers[end]}) as a summary of the rows above."
    columns = {name: cells[:end] for name, cells in table.columns.items()}
    return replace(table, numbers=table.numbers[:end], columns=columns, notes=(*table.notes, note))


def _are_summaries(table: Table, ids: list[str], start: int) -> bool:
    """An answer may be called "total" too, where ids are words."""
    if not set(ids[:start]).isdisjoint(ids[start:]):
        return False
    if table.role not in ("scores", "human"):
        texts = [text for column in _TEXT_COLUMNS for text in table.texts(column)[start:]]
        return not any(text and _number(text) is None for text in texts)
    columns = [table.texts(name) for name in table.columns if name != "id"]
    if any(Binary().has(text) and _number(text) is None for texts in columns for text in texts[start:]):
        return False
    ids_are_numbered = sum(bool(re.search(r"\d", each)) for each in ids[:start]) > start / 2
    return ids_are_numbered or any(_sums_up(texts[:start], texts[start]) for texts in columns)


def _sums_up(above: list[str], cell: str) -> bool:
    numbers, stated = [number for text in above if (number := _number(text)) is not None], _number(cell)
    if stated is None or not numbers:
        return stated is not None
    return any(math.isclose(stated, each, rel_tol=0.02) for each in (sum(numbers), sum(numbers) / len(numbers)))


def _number(text: str) -> float | None:
    return parse_number(text.removesuffix("%").replace(",", ".").strip())
