"""A table in columns, from a file, a list of dicts or a data frame."""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from judgeaudit.core.item import ANSWER_COLUMNS, as_text, mend_surrogates
from judgeaudit.core.rubric import name_key
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.column_hints import column_hint
from judgeaudit.inputs.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_NESTING
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import Row, UnreadTab, cell_too_long, too_wide
from judgeaudit.inputs.text import too_deep


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | DataFrame

_SHARED_CELL_LENGTH = 40
_ROWS_A_BATCH = 256
_SHARED_BY_RATERS = frozenset({"id", "criterion", "sheet_key", "blind", "final", "status", "input", *ANSWER_COLUMNS})
_PANDAS_INDEX = re.compile(r"unnamed:_\d+")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class UnrecordedDraw(NamedTuple):
    """Of labels from a platform that does not say how their answers were chosen."""

    way_out: str
    """What to do if they are in fact blind and random."""
    design: Literal["random", "unknown", "handpicked"]
    """Random as the user says, or hand-picked as its corrections show, whatever the user says."""


@dataclass(frozen=True)
class Table:
    name: str
    role: Role
    numbers: list[int]
    """Each row's number in its file."""
    columns: dict[str, list[Any]]
    """By `name_key`. An absent cell is None."""
    notes: tuple[str, ...] = ()
    """What was left out in reading it."""
    unread_tabs: tuple[UnreadTab, ...] = ()
    logged: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    """By id and column, the whole trace or the passages, where an export has more than the cell."""
    draw: UnrecordedDraw | None = None

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {self.numbers[row]}: {message}")

    def require(self, name: str) -> None:
        if name not in self.columns:
            raise self.missing_column(name)

    def missing_column(self, name: str) -> InputError:
        return InputError(
            f'{self.name}: there is no "{name}" column; its columns are {quoted(list(self.columns), 12)}. '
            f"Rename the right one, or name it{column_hint(self.columns, self.role, name)}"
        )

    def texts(self, column: str) -> list[str]:
        """A column as trimmed text; empty where the cell or the whole column is absent."""
        if column not in self.columns:
            return [""] * len(self.numbers)
        try:
            return list(map(str.strip, self.columns[column]))
        except TypeError:  # not every cell is text
            return ["" if cell is None else as_text(cell).strip() for cell in self.columns[column]]

    def names(self, column: str) -> list[str]:
        """Of judges or raters. Those that differ only in letter case are one, in the commonest spelling."""
        texts = self.texts(column)
        counts = Counter(texts)
        spelling = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
        return texts if len(spelling) == len(counts) else [spelling[text.casefold()] for text in texts]

    def figures(self, column: str, words: Collection[str] = ()) -> list[str]:
        """A column that may hold numbers, with decimal commas made points. `words` are no numbers."""
        texts = self.texts(column)
        commas = {text for text in set(texts) if _DECIMAL_COMMA.fullmatch(text) and text not in words}
        # One number that can't be thousands, such as 0,5, settles it for the column.
        if commas and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
            row = next(row for row, text in enumerate(texts) if text in commas)
            raise self.error(row, f'the comma in "{texts[row]}" may mark decimals or thousands. Use a point, or none.')
        return [text.replace(",", ".") if text in commas else text for text in texts] if commas else texts

    def scores(self, column: str, options: ReadOptions) -> list[str]:
        """A column of scores, with the user's own label words and markers for no score replaced."""
        texts = self.figures(column)
        meanings = {text: options.label(text) for text in set(texts)}
        return [meanings[text] for text in texts]

    def ids(self) -> list[str]:
        self.require("id")
        ids = self.texts("id")
        if "" in ids:
            raise self.error(ids.index(""), "the id is empty. Give the row an id, or remove it.")
        return ids


def quoted(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(f'"{name[:60]}"' for name in names[:most]) + (", ..." if len(names) > most else "")


def source_name(source: TableSource, role: Role) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} table"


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


def clean(cell: Any, place: str, depth: int = 0) -> Any:
    """A cell as plain JSON values."""
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_CHARACTERS:
            raise cell_too_long(place)
        return mend_surrogates(str(cell))
    if isinstance(cell, float):
        return None if cell != cell else float(cell)
    if cell is None or isinstance(cell, int):
        return cell
    if depth >= MAX_NESTING:
        raise too_deep(place)
    if isinstance(cell, dict):
        return {mend_surrogates(str(key)): clean(value, place, depth + 1) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [clean(value, place, depth + 1) for value in cell]
    if hasattr(cell, "model_dump") and any(hasattr(cell, name) for name in ("role", "type", "object")):
        return clean(cell.model_dump(mode="json"), place, depth + 1)  # a message, as an SDK returns it
    return clean(cell.tolist() if hasattr(cell, "tolist") else str(cell), place, depth + 1)


def unpack_json(cell: Any) -> Any:
    """A spreadsheet cell holds a list or an object as JSON text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            return clean(json.loads(cell), "")
        except (ValueError, RecursionError, InputError):
            pass
    return cell
