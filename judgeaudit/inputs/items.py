"""Reads the answers that are judged."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from judgeaudit.core.item import ANSWER_COLUMNS, ITEM_COLUMNS, SHOWN_COLUMNS, Item, as_text
from judgeaudit.inputs.content.cells import CellReader
from judgeaudit.inputs.content.images import Unshowable
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, TableSource, unpack_json
from judgeaudit.inputs.table_source import read_table

_NAMES = ("system", "group", "case")
_FIGURES = ("latency", "cost", "attempts", "mock_quality")
_MENDS = {
    "token_logprobs": "Give a list of numbers, such as [-0.1, -2.3].",
}


class ItemsRead(NamedTuple):
    items: dict[str, Item]
    notes: list[str]
    """On what a judge and raters will not be shown."""


def read_items(source: TableSource, options: ReadOptions) -> dict[str, Item]:
    return items_of(read_table(source, "items", options))


def items_of(table: Table) -> dict[str, Item]:
    """Items by id, in the table's order."""
    return items_to_show(table).items


def items_to_show(table: Table, plain: Collection[str] = ()) -> ItemsRead:
    """The columns in `plain` are never read as messages or passages."""
    items: dict[str, Item] = {}
    ids = table.ids()
    columns = table.columns | {name: table.figures(name) for name in _FIGURES if name in table.columns}
    # A table in memory has no path in its name, so its folder is the current one.
    reader = CellReader(Path(table.name).parent, plain)
    for row, item_id in enumerate(ids):
        if item_id in items:
            first = table.numbers[ids.index(item_id)]
            raise table.error(row, f'id "{item_id}" is also in row {first}. Give each item its own id.')
        cells = {name: column[row] for name, column in columns.items() if _has_a_value(name, column[row])}
        cells |= {name: "" for name in SHOWN_COLUMNS if (item_id, name) in table.logged and name not in cells}
        items[item_id] = _item(item_id, cells, table, row, reader)
    return ItemsRead(items, reader.notes())


def _has_a_value(name: str, cell: Any) -> bool:
    """An empty answer is an answer; any other empty cell is no value."""
    if name == "id" or cell is None:
        return False
    return name in ANSWER_COLUMNS or not isinstance(cell, str) or bool(cell.strip())


def _item(item_id: str, cells: dict[str, Any], table: Table, row: int, reader: CellReader) -> Item:
    known: dict[str, Any] = {"id": item_id, "fields": {}, "contents": {}}
    for name, cell in cells.items():
        if name in SHOWN_COLUMNS:
            try:
                known[name], content = reader.read(name, cell, table.logged.get((item_id, name)))
            except Unshowable as error:
                raise table.error(row, f'id "{item_id}", {name}, {error}') from None
            if content is not None:
                known["contents"][name] = content
        elif name in ITEM_COLUMNS:
            known[name] = as_text(cell).strip() if name in _NAMES else unpack_json(cell)
        else:
            known["fields"][name] = cell.strip() if isinstance(cell, str) else cell
    try:
        return Item.model_validate(known)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        mend = _MENDS.get(name, "Give a number from 0 up, or leave the cell empty.")
        raise table.error(row, f'{name} "{as_text(known[name])[:60]}" cannot be used. {mend}') from None
