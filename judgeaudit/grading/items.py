"""Reads the items that a loaded judge is given, as `score` would read the same rows."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.item import SHOWN_COLUMNS, Item, replace_lone_surrogates
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.content import cells, item_texts
from judgeaudit.inputs.content_ids import IDENTIFYING, content_id
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.limits import MAX_CELL_CHARACTERS
from judgeaudit.inputs.logs import rows_with_answers
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.judging.backends.base import Backend
from judgeaudit.judging.material import checked_items, texts_needed, unshown_question
from judgeaudit.options.process_state import leaving_the_process_as_it_was
from judgeaudit.options.spec import checked_argument

_PLAIN_COLUMNS = frozenset({"id", *SHOWN_COLUMNS})


class Given(NamedTuple):
    """The items of one request, as they were read."""

    items: dict[str, Item]
    notes: list[str]
    rows: list[str | None]
    """The id in each row that gets a grade, or None for a row that has no answer."""


class ItemReader:
    """Reads items for one judge. One that `is_audited` is never asked about an answer whose question it would miss."""

    def __init__(self, rubric: Rubric, backend: Backend, reading: ReadOptions, is_audited: bool) -> None:
        self._rubric, self._backend, self._reading, self._is_audited = rubric, backend, reading, is_audited
        self._needed = texts_needed(rubric).keys()
        self._may_be_plain = not (reading.columns or reading.as_text or rubric.has_checklist or rubric.columns_shown)

    def one(self, item: object) -> Given:
        if not isinstance(item, Mapping | Item):
            raise InputError(
                f'An item is a dict, such as {{"input": "...", "output": "..."}}, and this is of type '
                f"{type(item).__name__}. For many, use `grade_all`."
            )
        if not isinstance(item, Item):
            item = {name: cell for name, cell in item.items() if name != "id" or cell is not None}
            if plain := self._plain(item):
                return Given({plain.id: plain}, [], [plain.id])
        return self._from_table([item], may_lack_answers=False)

    def many(self, items: Any) -> Given:
        if not isinstance(items, list):
            items = checked_argument("items", "TableSource", items)
        if isinstance(items, str | os.PathLike):
            return self._from_table(items, may_lack_answers=False)
        items = items if hasattr(items, "columns") else list(items)
        return self._from_table(items, may_lack_answers=True) if len(items) else Given({}, [], [])

    def _plain(self, row: dict[str, Any]) -> Item | None:
        """Return the item if it is only standard columns of prose. A table for it would cost as much as its call."""
        if not (self._may_be_plain and self._needed <= row.keys() <= _PLAIN_COLUMNS):
            return None
        if not all(map(_is_read_as_it_is, row.values())):
            return None
        names = [name for name in IDENTIFYING if name in row]
        item_id = row["id"].strip() if "id" in row else content_id(names, [row[name] for name in names])
        item = Item(**row | {"id": item_id})
        return None if self._backend.objection(item, self._rubric) else item

    def _from_table(self, items: Any, may_lack_answers: bool) -> Given:
        with leaving_the_process_as_it_was():
            table = read_any_table(items, "items", self._reading)
            if may_lack_answers and not all(answered := rows_with_answers(table)):
                if not any(answered):
                    return Given({}, [], [None] * len(items))
                table = table.only_rows(answered)
            read, notes = checked_items(table, self._rubric, self._backend, self._reading.plain_columns)
        if column := unshown_question(table, self._rubric, self._backend):
            mapped = Option("columns", {"items.input": column})
            problem = f'The judge is not shown "{column}", and there is no "input". Rename it, or give {mapped}.'
            if self._is_audited:
                raise InputError(f"{problem} If the audited judge saw no question either, leave the column out.")
            notes.append(problem)
        if isinstance(items, str | os.PathLike):
            return Given(read, notes, list(read))
        # A row with no answer keeps its place, or each later grade would be set beside another item.
        by_row = dict(zip(table.numbers, read, strict=True))
        return Given(read, notes, [by_row.get(row) for row in range(1, len(items) + 1)])


def _is_read_as_it_is(cell: object) -> bool:
    if type(cell) is not str or len(cell) > MAX_CELL_CHARACTERS or not cell.strip():
        return False
    return cells.is_prose(cell) and item_texts.is_prose(cell) and replace_lone_surrogates(cell) == cell
