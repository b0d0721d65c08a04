"""Gathers rows into a table's columns, under judgeaudit's own names."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from judgeaudit.core.item import ANSWER_COLUMNS, mend_surrogates
from judgeaudit.core.rubric import name_key
from judgeaudit.core.sheet_key import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_COLUMNS
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import Row, too_wide
from judgeaudit.inputs.table import Table, clean, quoted

_SHARED_CELL_LENGTH = 40
_ROWS_A_BATCH = 256
_SHARED_BY_RATERS = frozenset({"id", "criterion", "sheet_key", "blind", "final", "status", "input", *ANSWER_COLUMNS})
_PANDAS_INDEX = re.compile(r"unnamed:_\d+")


def table_of(rows: Iterable[Row], name: str, role: Role, options: ReadOptions) -> Table:
    numbers: list[int] = []
    columns: dict[str, list[Any]] = {}
    keys: dict[object, str] = {}
    for headers, own_numbers, own_columns in _batches(rows):
        place = f"{name}, row {own_numbers[0]}"
        for header, cells in zip(headers, own_columns, strict=True):
            if (key := keys.get(header)) is None:
                key = keys[header] = name_key(mend_surrogates(str(header)))
                if len(keys) > MAX_COLUMNS + 1:
                    raise too_wide(place)
            if not key:
                continue
            column = columns.setdefault(key, [])
            if len(column) > len(numbers):
                raise InputError(f'{place}: two columns are named "{key}". Rename one.')
            column += [None] * (len(numbers) - len(column))
            column += _cleaned(cells, own_numbers, name)
        numbers += own_numbers
    if not numbers:
        raise InputError(f'{name}: this is empty. It needs an "id" column and at least one row.')
    for column in columns.values():
        column.extend([None] * (len(numbers) - len(column)))
    table = Table(name, role, numbers, _renamed(columns, name, role, options))
    return _one_row_a_rater(table, options.rater_columns()) if role == "human" else table


class _Batch(NamedTuple):
    """Rows that follow each other and have the same headers."""

    headers: tuple[object, ...]
    numbers: list[int]
    columns: Iterable[tuple[Any, ...]]


def _batches(rows: Iterable[Row]) -> Iterator[_Batch]:
    """A column's cells are mostly alike, and are far quicker to take together than one by one."""
    headers: tuple[object, ...] = ()
    numbers: list[int] = []
    cells: list[tuple[Any, ...]] = []
    for number, row in rows:
        if tuple(row) != headers or len(numbers) == _ROWS_A_BATCH:
            if numbers:
                yield _Batch(headers, numbers, zip(*cells, strict=True))
            headers, numbers, cells = tuple(row), [], []
        numbers.append(number)
        cells.append(tuple(row.values()))
    if numbers:
        yield _Batch(headers, numbers, zip(*cells, strict=True))


def _cleaned(cells: Sequence[Any], numbers: list[int], name: str) -> Iterable[Any]:
    """Equal texts share one string, which keeps a large table small in memory: short ones always, long ones if near."""
    if set(map(type, cells)) == {str} and max(map(len, cells)) <= _SHARED_CELL_LENGTH and "".join(cells).isascii():
        return map(sys.intern, cells)
    met: dict[str, str] = {}

    def cleaned(cell: Any, number: int) -> Any:
        if type(cell) is not str:
            return clean(cell, f"{name}, row {number}")
        if cell not in met:
            is_short = len(cell) <= _SHARED_CELL_LENGTH and cell.isascii()
            met[cell] = sys.intern(cell) if is_short else clean(cell, f"{name}, row {number}")
        return met[cell]

    return map(cleaned, cells, numbers)


def _renamed(columns: dict[str, list[Any]], name: str, role: Role, options: ReadOptions) -> dict[str, list[Any]]:
    if KEY_COLUMN in columns and "score" in columns and columns.keys().isdisjoint(options.columns_of(role).values()):
        return columns  # the names are meant for another table of labels
    for ours, theirs in options.columns_of(role).items():
        if theirs not in columns:
            raise InputError(
                f'{name}: --column {role}.{ours} names "{theirs}", but its columns are {quoted(list(columns), 12)}.'
            )
    mapped = options.columns_of("") | options.columns_of(role)
    kept = {
        key: cells for key, cells in columns.items() if key not in mapped.values() and not _PANDAS_INDEX.fullmatch(key)
    }
    return kept | {ours: columns[theirs] for ours, theirs in mapped.items() if theirs in columns}


def _one_row_a_rater(table: Table, stacked: Mapping[str, list[str]]) -> Table:
    """Where each rater has a column. `stacked` gives those columns for each column of ours, in the raters' order."""
    if not stacked:
        return table
    theirs = [name for names in stacked.values() for name in names]
    if absent := [name for name in theirs if name not in table.columns]:
        raise InputError(
            f'{table.name}: --column names "{absent[0]}", but its columns are {quoted(list(table.columns), 12)}.'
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
