"""Reads a table from a file, a list of dicts or a data frame, into columns under judgeaudit's own names."""

import math
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import ANSWER_COLUMNS, SHOWN_COLUMNS, replace_lone_surrogates
from judgeaudit.core.progress import showing_progress
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.sheet import KEY_COLUMN, RUBRIC_TAB
from judgeaudit.errors import InputError
from judgeaudit.inputs.annotation_tools import with_a_row_for_each_rater
from judgeaudit.inputs.column_names import HEADERS_OF_TEXTS
from judgeaudit.inputs.decimal_ids import in_one_spelling
from judgeaudit.inputs.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS
from judgeaudit.inputs.logs import as_answers, with_ids_of_answers
from judgeaudit.inputs.nested import nested_columns
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import ErrorCell, Line, Row, as_lines, read_lines, read_workbook, records_as_rows, too_wide
from judgeaudit.inputs.table import Table, TableSource, as_json_value, source_name

_SHARED_CELL_LENGTH = 40
_ROWS_PER_BATCH = 512
_SHARED_BY_RATERS = frozenset(
    {"id", "criterion", "check", "sheet_key", "blind", "final", "status", "input", *ANSWER_COLUMNS}
)
_PANDAS_INDEX = re.compile(r"unnamed:_\d+")

_SUMMARY_ID = re.compile(
    r"(grand |sub ?|overall )?(average|avg|mean|median|totals?|sum|count|overall|std|stdev)( (score|rate))?:?",
    re.IGNORECASE,
)
_TEXT_COLUMNS = (*SHOWN_COLUMNS, "changed", "original", "text")
_LOOKUP_FAILED = "#N/A"


def read_table(source: TableSource, role: Role, options: ReadOptions) -> Table:
    """Read a table from a file's path, a list of dicts, or a pandas or polars data frame."""
    name, id_columns = source_name(source, role), {"id", options.source_column(role, "id")}
    if not isinstance(source, str | os.PathLike):
        # Python 3.12 never frees an interned text, and a server may pass new rows for months.
        return _table_of_lines(as_lines(_rows_in_memory(source, name)), name, role, options, share=str)
    path = Path(source)
    if path.suffix.lower() == ".xlsx":
        return _without_summary(_read_xlsx(path, name, id_columns, role, options))
    lines = read_lines(path, id_columns, options.encoding_of(role), _text_headers(role, options))
    return _without_summary(_table_of_lines(lines, name, role, options))


def _text_headers(role: Role, options: ReadOptions) -> frozenset[str]:
    names = (options.source_column(each, column) for each in (role, "items") for column in ("input", *ANSWER_COLUMNS))
    return HEADERS_OF_TEXTS.union(names)


def _rows_in_memory(records: Any, name: str) -> Iterator[Row]:
    if hasattr(records, "iter_rows"):  # polars
        records = records.iter_rows(named=True)
    elif hasattr(records, "notna"):  # pandas, which has several markers for an absent cell
        if any(level and level not in records.columns for level in records.index.names):
            records = records.reset_index()
        records = records.astype(object).where(records.notna(), None).to_dict("records")
    return records_as_rows(records, name)


def _read_xlsx(path: Path, name: str, id_columns: set[str], role: Role, options: ReadOptions) -> Table:
    """Read the table in an xlsx workbook, with notes on the tabs and formula errors that were left out."""
    holds_scores = role in ("scores", "human")
    workbook = read_workbook(path, id_columns, holds_scores, _text_headers(role, options))
    needed = id_columns if holds_scores else id_columns | {options.source_column(role, each) for each in _TEXT_COLUMNS}
    unmatched: list[int] = []

    def checked(row: Row) -> Row:
        """Refuse or blank the row's formula errors.

        One in a column of scores stays, and is refused later as a word that is not on the scale.
        """
        number, cells = row
        for header, cell in cells.items():
            if isinstance(cell, ErrorCell) and name_key(header) in needed:
                raise InputError(
                    f'{name}, row {number}: "{header}" is the formula error {cell}. Correct it; text that starts with '
                    "=, + or - needs an apostrophe before it."
                )
            if isinstance(cell, ErrorCell) and (cell == _LOOKUP_FAILED or not holds_scores):
                cells[header] = ""
                unmatched.append(number)
        return row

    table = table_of(map(checked, workbook.rows), name, role, options)
    unread = tuple(tab for tab in workbook.unread if not (KEY_COLUMN in table.columns and tab.name == RUBRIC_TAB))
    notes = list(table.notes)
    if unread:
        others = quoted([tab.name for tab in unread], 12)
        notes.append(f'{name}: only the tab "{workbook.tab}" was read, and not {others}.')
    if unmatched:
        notes.append(
            f"{name}: {count(len(unmatched), 'formula error')} read as empty, the first in row {unmatched[0]}."
        )
    return replace(table, notes=tuple(notes), unread_tabs=unread)


def _without_summary(table: Table) -> Table:
    """Drop closing rows such as "Average", which sum up the answers above them."""
    ids = table.texts("id")
    end = len(ids)
    while end > 1 and _SUMMARY_ID.fullmatch(ids[end - 1]):
        end -= 1
    if end == len(ids) or not _are_summaries(table, ids, end):
        return table
    note = f"{table.name}: left out {quoted(ids[end:])} (from row {table.numbers[end]}) as a summary of the rows above."
    columns = {name: cells[:end] for name, cells in table.columns.items()}
    return replace(table, numbers=table.numbers[:end], columns=columns, notes=(*table.notes, note))


def _without_rows_of_layout(table: Table, answers: list[str]) -> Table:
    """From items with no ids, drop the headers of appended files, and closing rows such as "Total" with no answer."""
    if len(table.columns) < 2:
        return table
    first, firsts = next(iter(table.columns.items()))
    kept = [
        not (isinstance(cell, str) and len(cell) < 100 and name_key(cell.lstrip("\ufeff")) == first)
        or not all(name_key(str(cells[row])) == name for name, cells in islice(table.columns.items(), 1, None))
        for row, cell in enumerate(firsts)
    ]
    texts = [table.columns[name] for name in answers if name in table.columns]
    for row in range(len(kept) - 1, 0, -1):
        if not (texts and _SUMMARY_ID.fullmatch(str(firsts[row]).strip())) or any(
            cells[row] not in (None, "") for cells in texts
        ):
            break
        kept[row] = False
    if all(kept) or not any(kept):
        return table
    note = (
        f"{table.name}: left out {count(kept.count(False), 'row')} as a repeated header or a summary, "
        f"the first in row {table.numbers[kept.index(False)]}."
    )
    return replace(table.only_rows(kept), notes=(*table.notes, note))


def _are_summaries(table: Table, ids: list[str], start: int) -> bool:
    """Return whether the rows from `start` on are summaries.

    Where ids are words, a real answer may be called "total" too.
    """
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
    """Return whether the cell is about the sum or the mean of the cells above it."""
    numbers, stated = [number for text in above if (number := _number(text)) is not None], _number(cell)
    if stated is None or not numbers:
        return stated is not None
    return any(math.isclose(stated, each, rel_tol=0.02) for each in (sum(numbers), sum(numbers) / len(numbers)))


def _number(text: str) -> float | None:
    return parse_number(text.removesuffix("%").replace(",", ".").strip())


def table_of(rows: Iterable[Row], name: str, role: Role, options: ReadOptions) -> Table:
    """Collect rows into a table, with its cells cleaned and its columns renamed as the options say."""
    return _table_of_lines(as_lines(rows), name, role, options)


def _table_of_lines(
    lines: Iterable[Line], name: str, role: Role, options: ReadOptions, share: Callable[[str], str] = sys.intern
) -> Table:
    with showing_progress("Reading the table") as advance:
        numbers, columns = _collected(lines, name, share, advance)
    table = Table(name, role, numbers, columns, as_logged=columns)
    if role == "human":
        options = _with_rater_lists_split(options, columns)
    mapping = options.columns_of("") | options.columns_of(role)
    table = replace(table, columns=columns | nested_columns(columns, mapping.values()))
    if role == "items" and mapping.get("id", "id") not in table.columns:
        table = _without_rows_of_layout(table, [mapping.get(column, column) for column in ANSWER_COLUMNS])
    if role in ("scores", "human") and KEY_COLUMN not in columns:
        table = with_ids_of_answers(table, options)
    if role == "human":
        of_all = _SHARED_BY_RATERS | {mapping[ours] for ours in _SHARED_BY_RATERS & mapping.keys()}
        table = with_a_row_for_each_rater(table, set(mapping.values()), of_all)
    mapped = frozenset(ours for ours, theirs in mapping.items() if theirs in table.columns)
    columns = _renamed(table.columns, name, role, options)
    # An id recurs only among scores and labels. Two items may be 7 and 7.0, however unlikely that is.
    for key in columns.keys() & {"group", "case", *(["id"] if role in ("scores", "human") else [])}:
        columns[key] = in_one_spelling(columns[key])
    table = replace(table, columns=columns, mapped=mapped)
    if role == "items":
        return as_answers(table, mapping)
    return _one_row_per_rater(table, options.rater_columns()) if role == "human" else table


def _collected(
    lines: Iterable[Line], name: str, share: Callable[[str], str], advance: Callable[[int], None]
) -> tuple[list[int], dict[str, list[Any]]]:
    """Return the rows' numbers, and their cleaned cells in columns of equal length."""
    numbers: list[int] = []
    columns: dict[str, list[Any]] = {}
    keys: dict[object, str] = {}
    for headers, own_numbers, own_columns in _batches(lines):
        place = f"{name}, row {own_numbers[0]}"
        for header, cells in zip(headers, own_columns, strict=True):
            if (key := keys.get(header)) is None:
                key = keys[header] = name_key(replace_lone_surrogates(str(header)))
                if len(keys) > MAX_COLUMNS + 1:
                    raise too_wide(place)
            if not key:
                continue
            column = columns.setdefault(key, [])
            if len(column) > len(numbers):
                raise InputError(f'{place}: two columns are named "{key}". Rename one.')
            column += [None] * (len(numbers) - len(column))
            column += _cleaned(cells, own_numbers, name, share)
        numbers += own_numbers
        advance(len(own_numbers))
    if not numbers:
        raise InputError(f"{name}: this is empty. It needs a header and at least one row.")
    for column in columns.values():
        column.extend([None] * (len(numbers) - len(column)))
    return numbers, columns


class _Batch(NamedTuple):
    """A batch holds consecutive rows that have the same headers."""

    headers: tuple[object, ...]
    numbers: list[int]
    columns: Iterable[tuple[Any, ...]]


def _batches(lines: Iterable[Line]) -> Iterator[_Batch]:
    """Group the rows into batches, since a column's cells are far quicker to clean together than one by one."""
    for headers, alike in groupby(lines, itemgetter(1)):
        while batch := list(islice(alike, _ROWS_PER_BATCH)):
            numbers, _, cells = zip(*batch, strict=True)
            yield _Batch(headers, list(numbers), zip(*cells, strict=True))


def _cleaned(cells: Sequence[Any], numbers: list[int], name: str, share: Callable[[str], str]) -> Iterable[Any]:
    """Return the cells as plain JSON values.

    Equal texts share one string, to save memory: short ones across the table, and long ones within a batch.
    """
    met: dict[str, str] = {}
    if set(map(type, cells)) == {str} and all(map(str.isascii, cells)):
        if (longest := max(map(len, cells))) <= _SHARED_CELL_LENGTH:
            return map(share, cells)
        if longest <= MAX_CELL_CHARACTERS:
            return map(met.setdefault, cells, cells)

    def cleaned(cell: Any, number: int) -> Any:
        if type(cell) is not str:
            return as_json_value(cell, f"{name}, row {number}")
        if cell not in met:
            is_short = len(cell) <= _SHARED_CELL_LENGTH and cell.isascii()
            met[cell] = share(cell) if is_short else as_json_value(cell, f"{name}, row {number}")
        return met[cell]

    return map(cleaned, cells, numbers)


def _with_rater_lists_split(options: ReadOptions, columns: Collection[str]) -> ReadOptions:
    """Take a mapping to "ann,bob" as one column for each rater, if the table has those and none of that whole name."""
    lists = {}
    for ours, theirs in options.columns_of("human").items():
        names = [name.strip("_") for name in theirs.split(",")]
        if theirs not in columns and all(name in columns for name in names):
            lists[f"human.{ours}"] = names
    return replace(options, columns={**options.columns, **lists}) if lists else options


def _renamed(columns: dict[str, list[Any]], name: str, role: Role, options: ReadOptions) -> dict[str, list[Any]]:
    """Return the columns under judgeaudit's names, without the index column that pandas writes."""
    if KEY_COLUMN in columns and "score" in columns and columns.keys().isdisjoint(options.columns_of(role).values()):
        return columns  # the names are meant for another table of labels
    for ours, theirs in options.columns_of(role).items():
        if theirs not in columns and (role, ours) != ("items", "error"):  # logs have no errors until a call fails
            raise InputError(
                f'{name}: {Option("columns")} names "{theirs}" for {role}.{ours}, '
                f"but the table's columns are {quoted(list(columns), 12)}."
            )
    mapped = options.columns_of("") | options.columns_of(role)
    kept = {
        key: cells for key, cells in columns.items() if key not in mapped.values() and not _PANDAS_INDEX.fullmatch(key)
    }
    return kept | {ours: columns[theirs] for ours, theirs in mapped.items() if theirs in columns}


def _one_row_per_rater(table: Table, stacked: Mapping[str, list[str]]) -> Table:
    """Turn a table with a column for each rater into one with a row for each rater.

    `stacked` maps each of judgeaudit's columns to the raters' columns, in the raters' order.
    """
    if not stacked:
        return table
    theirs = [name for names in stacked.values() for name in names]
    if absent := [name for name in theirs if name not in table.columns]:
        raise InputError(
            f'{table.name}: {Option("columns")} names "{absent[0]}", '
            f"but the table's columns are {quoted(list(table.columns), 12)}."
        )
    raters, size = max(stacked.values(), key=len), len(table.numbers)
    columns = {name: cells * len(raters) for name, cells in table.columns.items() if name not in theirs}
    # Any other criterion has one rater, whose label must not be counted once for each.
    for name in columns.keys() - _SHARED_BY_RATERS:
        columns[name] = table.columns[name] + [None] * size * (len(raters) - 1)
    for ours, names in stacked.items():
        blanks = [None] * size * (len(raters) - len(names))
        columns[ours] = [cell for name in names for cell in table.columns[name]] + blanks
    columns["rater"] = [rater for rater in raters for _ in range(size)]
    return replace(table, numbers=table.numbers * len(raters), columns=columns)
