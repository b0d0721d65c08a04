"""Holds a table of items without their texts, so that a year of answers fits in memory."""

import os
import sys
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, cast

from judgeaudit.core.answer_record import AnswerRecord, question_hash
from judgeaudit.core.checklist import CHECKLIST_COLUMN, Check, checklist_of
from judgeaudit.core.compact import compact
from judgeaudit.core.item import ANSWER_COLUMNS, ITEM_COLUMNS, Item
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import names_a_kind
from judgeaudit.inputs.formats import format_of
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.joining import joined_to
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import LAYOUT_COLUMNS
from judgeaudit.inputs.rows import read_rows
from judgeaudit.inputs.table import Table, TableSource, source_name
from judgeaudit.inputs.table_source import table_of

_READ_WHOLE_BYTES = 10**7
_READ_BY_ROWS = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
_ROWS_AT_A_TIME = 10_000
_ALWAYS_KEPT = ("system", "group", "case")


class Outline(NamedTuple):
    """One item without its texts, and a record of their lengths and of its question's hash."""

    item: Item
    record: AnswerRecord

    def completed_by(self, other: "Outline") -> "Outline":
        """Return this outline, with whatever it lacks taken from the other."""
        own = {name: value for name, value in self.item if value} | {"fields": other.item.fields | self.item.fields}
        recorded = self.record.model_dump(exclude_none=True)
        return Outline(other.item.model_copy(update=own), other.record.model_copy(update=recorded))


class Outlines:
    """The outlines of one table's items, stored by column.

    They keep each item's length, a hash of its question, its checks without their texts, its `wanted` fields, and any
    other field that may name a kind of answer.
    """

    def __init__(self, name: str, wanted: Collection[str], whole_ids: Set[str] = frozenset()) -> None:
        self.name, self.notes = name, list[str]()
        self.whole: dict[str, Item] = {}
        """The full items for the ids in `whole_ids`, whose labels must be checked against their texts."""
        self.field_names: set[str] = set()
        self.second_values: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By field and id, the value in a later row of an answer, where it differs from that in the first row."""
        self.checks: dict[str, tuple[Check, ...]] = {}
        self._distinct_lists: dict[tuple[Check, ...], tuple[Check, ...]] = {}
        self._wanted, self._whole_ids = {*wanted, *_ALWAYS_KEPT}, whole_ids
        self._positions: dict[str, int] = {}
        self._rows: list[int | None] = []
        self._fields: dict[str, list[str | None]] = {}
        self._lengths: dict[str, list[int | None]] = {}
        self._questions: list[str | None] = []

    def add(self, items: Mapping[str, Item], rows: list[int] | None = None) -> None:
        start = len(self._rows)
        self._rows += rows or [None] * len(items)
        for position, item_id in enumerate(items, start):
            if (first := self._positions.setdefault(sys.intern(item_id), position)) != position:
                raise InputError(
                    f'{self.name}, row {self._rows[position]}: id "{item_id}" is also in row {self._rows[first]}. '
                    "Give each item its own id."
                )
        self._questions += [(own := question_hash(item)) and sys.intern(own) for item in items.values()]
        self.whole |= {item_id: items[item_id] for item_id in items.keys() & self._whole_ids}
        self.field_names.update(*(item.fields for item in items.values()))
        for item_id, item in items.items() if CHECKLIST_COLUMN in self.field_names else ():
            if checks := without_texts(checklist_of(item).values()):
                self.checks[sys.intern(item_id)] = self._distinct_lists.setdefault(checks, checks)
        if self.checks:
            self.field_names.discard(CHECKLIST_COLUMN)
        for name in self.field_names | self._wanted:
            _extend(self._fields, name, start, self._kept(name, [item.field(name) for item in items.values()]))
        for column in ANSWER_COLUMNS:
            _extend(self._lengths, column, start, [item.length(column) for item in items.values()])

    def add_in_parts(self, items: Mapping[str, Item]) -> None:
        """Add items that may be on disk, and too many to hold at once."""
        unread = iter(items.items())
        while part := dict(islice(unread, _ROWS_AT_A_TIME)):
            self.add(part)

    def _kept(self, name: str, values: list[str | None]) -> list[str | None]:
        shared = {value: value for value in values if value is not None}
        if name not in self._wanted and not all(map(names_a_kind, shared)):
            return []
        return [value and shared[value] for value in values]

    def __contains__(self, item_id: str) -> bool:
        return item_id in self._positions

    def position(self, item_id: str) -> int:
        return self._positions[item_id]

    def field(self, item_id: str, name: str) -> str | None:
        position = self._positions.get(item_id)
        return None if position is None else _at(self._fields.get(name, []), position)

    def has_field(self, name: str) -> bool:
        return name in self._fields

    @property
    def ids(self) -> Collection[str]:
        return self._positions.keys()

    def place_of(self, name: str, text: str) -> str | None:
        """Return the file and row of the first item whose field holds this text."""
        for item_id, row, value in zip(self._positions, self._rows, self._fields.get(name, []), strict=False):
            if value and text in value:
                return f"{self.name}, row {row}" if row else f'{self.name}, id "{item_id}"'
        return None

    def outline(self, item_id: str) -> Outline:
        position = self._positions[item_id]
        cells = {name: value for name, column in self._fields.items() if (value := _at(column, position))}
        known = {name: cells.pop(name) for name in cells.keys() & ITEM_COLUMNS}
        length, length_a, length_b = (_at(self._lengths.get(column, []), position) for column in ANSWER_COLUMNS)
        return Outline(
            compact(Item.model_validate(known | {"id": item_id, "fields": cells, "contents": {}})),
            AnswerRecord(length=length, length_a=length_a, length_b=length_b, question=self._questions[position]),
        )


def in_turn(*tables: Mapping[str, Item]) -> Mapping[str, Item]:
    """Join tables of items without reading them. Where several have an id, the first counts."""
    return ChainMap(*cast(tuple[dict[str, Item], ...], tables))


def without_texts(checks: Iterable[Check]) -> tuple[Check, ...]:
    return tuple(check._replace(id=sys.intern(check.id), text=None) for check in checks)


def _extend(columns: dict[str, list[Any]], name: str, start: int, cells: list[Any]) -> None:
    if any(cell is not None for cell in cells):
        column = columns.setdefault(name, [])
        column += [None] * (start - len(column)) + cells


def _at(column: list[Any], position: int) -> Any:
    return column[position] if position < len(column) else None


def read_outlines(
    source: TableSource,
    options: ReadOptions,
    wanted: Collection[str],
    whole_ids: Set[str],
    scored: Set[str],
    rubric: Rubric | None = None,
) -> Outlines:
    """Read a table of items, with any ids that became decimals spelled as the `scored` ones are.

    Its checklists are read if it has any and the rubric asks about them. The scores may have brought their own.
    """
    outlines = Outlines(source_name(source, "items"), wanted, whole_ids)
    for table in _in_parts(source, options):
        asked = rubric if CHECKLIST_COLUMN in table.columns else None
        outlines.add(items_of(joined_to(table, scored, {}, options), asked), table.numbers)
        outlines.notes += table.notes
    return outlines


def outlines_in_scores(source: TableSource, options: ReadOptions, wanted: Collection[str]) -> Outlines:
    """Read outlines from a table of scores that has the items' columns too, using each answer's first row."""
    outlines = Outlines(source_name(source, "scores"), wanted)
    for table in _in_parts(source, options):
        first_rows: dict[str, int] = {}
        for row, item_id in enumerate(table.ids()):
            if item_id not in outlines:
                first_rows.setdefault(item_id, row)
        outlines.field_names.update(table.columns.keys() - LAYOUT_COLUMNS)
        kept = table.columns.keys() & {"id", "input", "context", *wanted, *_ALWAYS_KEPT, *ANSWER_COLUMNS}
        columns = {name: [table.columns[name][row] for row in first_rows.values()] for name in kept}
        numbers = [table.numbers[row] for row in first_rows.values()]
        outlines.add(items_of(replace(table, columns=columns, numbers=numbers)), numbers)
        for name in wanted:
            for item_id, value in zip(table.ids(), table.texts(name), strict=True):
                if value and value != (outlines.field(item_id, name) or "").strip():
                    outlines.second_values[name][item_id] = value
    return outlines


def _in_parts(source: TableSource, options: ReadOptions) -> Iterator[Table]:
    """Yield a table whole or, if it is a large file that can be read row by row, in parts."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    has_lines = path is not None and format_of(path) in _READ_BY_ROWS and path.is_file()
    if not (path and has_lines and path.stat().st_size > _READ_WHOLE_BYTES):
        yield read_any_table(source, "items", options)
        return
    rows = read_rows(path, {"id", options.source_column("items", "id")}, options.encoding_of("items"))
    for first in rows:
        if not _has_an_id(first[1], options):  # the copies of an answer are numbered across the whole file
            yield read_any_table(source, "items", options)
            return
        yield table_of(chain([first], islice(rows, _ROWS_AT_A_TIME - 1)), str(source), "items", options)


def _has_an_id(row: Mapping[str, Any], options: ReadOptions) -> bool:
    mapping, names = options.columns_of("") | options.columns_of("items"), set(map(name_key, row))
    return mapping.get("id") in names or "id" in names.difference(mapping.values())
