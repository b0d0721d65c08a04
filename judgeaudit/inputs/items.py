"""Reads the answers that are judged."""

import json
from typing import Any

from pydantic import ValidationError

from judgeaudit.core.item import ANSWER_COLUMNS, ITEM_COLUMNS, Item, as_text
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, TableSource, clean
from judgeaudit.inputs.table_source import read_table

_NAMES = ("system", "group", "case")
_FIGURES = ("latency", "cost", "attempts", "mock_quality")
_MENDS = {
    "input": "Give text, or a list of messages that each have a role and a text content.",
    "token_logprobs": "Give a list of numbers, such as [-0.1, -2.3].",
}


def read_items(source: TableSource, options: ReadOptions) -> dict[str, Item]:
    return items_of(read_table(source, "items", options))


def items_of(table: Table) -> dict[str, Item]:
    """Items by id, in the table's order."""
    items: dict[str, Item] = {}
    ids = table.ids()
    columns = table.columns | {name: table.figures(name) for name in _FIGURES if name in table.columns}
    for row, item_id in enumerate(ids):
        if item_id in items:
            first = table.numbers[ids.index(item_id)]
            raise table.error(row, f'id "{item_id}" is also in row {first}. Give each item its own id.')
        known: dict[str, Any] = {"id": item_id, "fields": {}}
        for name, column in columns.items():
            cell = column[row]
            # An empty answer is an answer; any other empty cell is no value.
            if name == "id" or cell is None or (name not in ANSWER_COLUMNS and not as_text(cell).strip()):
                continue
            if name in ITEM_COLUMNS:
                known[name] = _typed(name, cell)
            else:
                known["fields"][name] = cell.strip() if isinstance(cell, str) else cell
        try:
            items[item_id] = Item.model_validate(known)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            mend = _MENDS.get(name, "Give a number from 0 up, or leave the cell empty.")
            raise table.error(row, f'{name} "{as_text(known[name])[:60]}" cannot be used. {mend}') from None
    return items


def _typed(name: str, cell: Any) -> Any:
    if name in _NAMES:
        return as_text(cell).strip()
    if name in (*ANSWER_COLUMNS, "reference", "context"):
        return as_text(cell)
    if name == "input":
        turns = unpack_json(cell)
        is_conversation = isinstance(turns, list) and any(isinstance(t, dict) and "role" in t for t in turns)
        return turns if is_conversation else as_text(cell)
    return unpack_json(cell)


def unpack_json(cell: Any) -> Any:
    """A spreadsheet cell holds a list or an object as JSON text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            return clean(json.loads(cell), "")
        except (ValueError, RecursionError, InputError):
            pass
    return cell
