"""Holds a table in columns, and reads its cells as texts, names, numbers and JSON."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import as_text, replace_lone_surrogates
from judgeaudit.errors import InputError
from judgeaudit.inputs.column_hints import column_hint
from judgeaudit.inputs.limits import MAX_CELL_CHARACTERS, MAX_NESTING
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.parquet_child import as_json, hugging_face_file
from judgeaudit.inputs.printed import Abridged, from_printed
from judgeaudit.inputs.rows import UnreadTab, cell_too_long
from judgeaudit.inputs.text import too_deep


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | DataFrame

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MARKS_OF_A_REPLY = ("role", "type", "object", "candidates", "choices", "message", "messages", "parts")
"""An SDK's message or response has one of these. Other objects keep their text, under which stored runs know them."""
_MISSING_IN_PANDAS = ("NAType", "NaTType")


class UnrecordedDraw(NamedTuple):
    """Describes labels from a platform that does not record how their answers were chosen."""

    remedy: str
    """This tells the user what to do if the labels are in fact blind and random."""
    design: Literal["random", "unknown", "handpicked"]
    """The design is "random" if the user says so, but always "handpicked" if the labels are corrections of scores."""


@dataclass(frozen=True)
class Table:
    name: str
    role: Role
    numbers: list[int]
    """These are the rows' numbers in their file."""
    columns: dict[str, list[Any]]
    """The keys are made by `name_key`, and an absent cell is None."""
    notes: tuple[str, ...] = ()
    """The notes say what was left out in reading the table."""
    unread_tabs: tuple[UnreadTab, ...] = ()
    logged: Mapping[tuple[str, str], Any] = field(default_factory=dict)
    """This holds the whole trace or the passages by id and column, where an export has more than the cell."""
    draw: UnrecordedDraw | None = None
    mapped: frozenset[str] = frozenset()
    """These are the columns that the user named with the `columns` option."""
    ids_from: tuple[str, ...] = ()
    """The ids were made from these columns, if the table had none of its own."""
    as_logged: Mapping[str, list[Any]] = field(default_factory=dict)
    """These are the columns as the file names them, with all their rows."""

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, row {self.numbers[row]}: {message}")

    def only_rows(self, kept: Sequence[bool]) -> "Table":
        columns = {name: list(compress(cells, kept)) for name, cells in self.columns.items()}
        return replace(self, numbers=list(compress(self.numbers, kept)), columns=columns)

    def require(self, name: str) -> None:
        if name not in self.columns:
            raise self.missing_column(name)

    def missing_column(self, name: str) -> InputError:
        if name == "id" and self.role == "items":  # they need no ids, but what ids are made from
            name = "output"
        return InputError(
            f'{self.name}: there is no "{name}" column; its columns are {quoted(list(self.columns), 12)}. '
            f"Rename the right one, or name it{column_hint(self.columns, self.role, name)}"
        )

    def texts(self, column: str) -> list[str]:
        """Return a column as trimmed text, with "" where the cell or the whole column is absent."""
        if column not in self.columns:
            return [""] * len(self.numbers)
        try:
            return list(map(str.strip, self.columns[column]))
        except TypeError:  # not every cell is text
            return ["" if cell is None else as_text(cell).strip() for cell in self.columns[column]]

    def names(self, column: str) -> list[str]:
        """Return a column of judges' or raters' names.

        Names that differ only in letter case, or in how Unicode writes the same letters, get the commonest spelling.
        """
        texts = self.texts(column)
        counts = Counter(texts)
        folded = {name: unicodedata.normalize("NFKC", name).casefold() for name in counts}
        spelling = {folded[name]: name for name in sorted(counts, key=lambda name: (counts[name], name))}
        return texts if len(spelling) == len(counts) else [spelling[folded[text]] for text in texts]

    def figures(self, column: str, words: Collection[str] = ()) -> list[str]:
        """Return a column that may hold numbers, with decimal commas turned into points, except in any of `words`.

        A list of one value is that value, as tools that allow several choices write a single one.
        """
        texts = self.texts(column)
        if lists := {text: _lone_value(text) for text in set(texts) if text.startswith("[") and text not in words}:
            texts = [lists.get(text, text) for text in texts]
        commas = {text for text in set(texts) if _DECIMAL_COMMA.fullmatch(text) and text not in words}
        # One number that can't be thousands, such as 0,5, settles it for the column.
        if commas and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
            row = next(row for row, text in enumerate(texts) if text in commas)
            raise self.error(row, f'the comma in "{texts[row]}" may mark decimals or thousands. Use a point, or none.')
        return [text.replace(",", ".") if text in commas else text for text in texts] if commas else texts

    def scores(self, column: str, options: ReadOptions) -> list[str]:
        """Return a column of scores, with the user's own label words and markers for no score replaced."""
        texts = self.figures(column)
        meanings = {text: options.label(text) for text in set(texts)}
        return [meanings[text] for text in texts]

    def ids(self) -> list[str]:
        self.require("id")
        ids = self.texts("id")
        if "" in ids:
            raise self.error(ids.index(""), "the id is empty. Give the row an id, or remove it.")
        return ids


def source_name(source: TableSource, role: Role) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} table"


def as_json_value(cell: Any, place: str, depth: int = 0) -> Any:
    """Return a cell as plain JSON values. `place` names it in an error."""
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_CHARACTERS:
            raise cell_too_long(place)
        return replace_lone_surrogates(str(cell))
    if isinstance(cell, float):
        return None if cell != cell else float(cell)
    if cell is None or isinstance(cell, int):
        return cell
    if depth >= MAX_NESTING:
        raise too_deep(place)
    if isinstance(cell, dict):
        if cell.keys() == {"bytes", "path"} and isinstance(cell["bytes"], bytes):
            cell = hugging_face_file(cell)
        return {
            replace_lone_surrogates(str(key)): as_json_value(value, place, depth + 1) for key, value in cell.items()
        }
    if isinstance(cell, list | tuple):
        return [as_json_value(value, place, depth + 1) for value in cell]
    if hasattr(cell, "model_dump") and any(hasattr(cell, name) for name in _MARKS_OF_A_REPLY):
        return as_json_value(cell.model_dump(mode="json"), place, depth + 1)
    if isinstance(cell, bytes):
        return as_json_value(as_json(cell), place, depth + 1)
    if type(cell).__name__ in _MISSING_IN_PANDAS:
        return None
    return as_json_value(cell.tolist() if hasattr(cell, "tolist") else str(cell), place, depth + 1)


def unpack_json(cell: Any) -> Any:
    """Return the list or object that a cell holds as JSON text, as a spreadsheet's must.

    Any other cell stays as it is.
    """
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            return as_json_value(json.loads(cell), "")
        except (ValueError, RecursionError, InputError):
            pass
    return cell


def unpack_data(cell: Any) -> Any:
    """Return the list or object that a cell holds as JSON, or as Python prints it, where it can't be meant as text."""
    with suppress(Abridged):
        return from_printed(unpack_json(cell))
    return cell


def list_in(cell: Any) -> list[Any] | None:
    return values if isinstance(values := unpack_data(cell), list) else None


def _lone_value(text: str) -> str:
    match list_in(text):
        case [] | [None]:
            return ""
        case [only]:
            return as_text(only).strip()
    return text
