"""Reads the answers that are judged, and the changed answers of a user's own probe."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

from pydantic import ValidationError

from judgeaudit.advice import Option
from judgeaudit.core.compact import compact
from judgeaudit.core.item import ANSWER_COLUMNS, ITEM_COLUMNS, SHOWN_COLUMNS, Item, as_text
from judgeaudit.core.probe import Change, Expectation, Variant
from judgeaudit.core.rubric import Rubric
from judgeaudit.inputs.checklists import with_checklists_read
from judgeaudit.inputs.content.cells import CellReader
from judgeaudit.inputs.content.item_texts import ItemTexts, item_texts
from judgeaudit.inputs.content.parts import Unshowable
from judgeaudit.inputs.decimal_ids import with_ids_like
from judgeaudit.inputs.limits import MAX_ITEM_IMAGE_BYTES
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, TableSource, unpack_data
from judgeaudit.inputs.table_source import read_table

_NAME_COLUMNS = ("system", "group", "case")
_NUMBER_COLUMNS = ("latency", "cost", "attempts", "mock_quality")
_REMEDIES = {
    "token_logprobs": "Give a list of numbers, such as [-0.1, -2.3].",
}


class ItemsRead(NamedTuple):
    items: dict[str, Item]
    notes: list[str]
    """The notes say what the judge and the raters will not be shown."""


def read_items(source: TableSource, options: ReadOptions) -> dict[str, Item]:
    return items_of(read_table(source, "items", options))


def items_of(table: Table, rubric: Rubric | None = None) -> dict[str, Item]:
    """Return the items by id, in the table's order. Their checklists are read if the rubric has one."""
    return items_to_show(with_checklists_read(table, rubric)).items


def items_to_show(table: Table, plain: Collection[str] = ()) -> ItemsRead:
    """Return the items, with notes on what will not be shown.

    The columns in `plain` are never read as messages or passages.
    """
    items: dict[str, Item] = {}
    ids = table.ids()
    columns = table.columns | {name: table.figures(name) for name in _NUMBER_COLUMNS if name in table.columns}
    # A table in memory has no path in its name, so its folder is the current one.
    reader = CellReader(Path(table.name).parent, plain)
    notes: dict[str, None] = {}
    may_be_logged = SHOWN_COLUMNS if table.logged else ()
    for row, item_id in enumerate(ids):
        if item_id in items:
            first = table.numbers[ids.index(item_id)]
            raise table.error(row, f'id "{item_id}" is also in row {first}. {_remedy_for_repeated_ids(table)}')
        cells = {name: column[row] for name, column in columns.items() if _has_a_value(name, column[row])}
        logged = {name: table.logged[item_id, name] for name in may_be_logged if (item_id, name) in table.logged}
        texts = item_texts(cells | {name: "" for name in logged if name not in cells}, logged, plain)
        notes |= dict.fromkeys(texts.notes)
        items[item_id] = _item(item_id, texts, table, row, reader)
    return ItemsRead(items, [*reader.notes(), *notes])


def _remedy_for_repeated_ids(table: Table) -> str:
    if table.columns.keys().isdisjoint(ANSWER_COLUMNS):
        return "Give each item its own id."
    if "id" in table.mapped:
        return (
            f"Give each item its own id, or name no column for id in {Option('columns')}, "
            "and each gets one from its content."
        )
    as_group = Option("columns", {"items.logged_id" if "group" in table.columns else "items.group": "id"})
    return (
        f"Give each item its own id. If these name a session or a user, give {as_group}, "
        "and each answer gets an id from its content."
    )


def _has_a_value(name: str, cell: Any) -> bool:
    """Return whether a cell holds a value. An empty answer is still an answer, unlike any other empty cell."""
    if name == "id" or cell is None:
        return False
    return name in ANSWER_COLUMNS or not isinstance(cell, str) or bool(cell.strip())


def _item(item_id: str, texts: ItemTexts, table: Table, row: int, reader: CellReader) -> Item:
    known: dict[str, Any] = {"id": item_id, "fields": {}, "contents": {}}
    for name, cell in texts.cells.items():
        if name in SHOWN_COLUMNS:
            try:
                known[name], content = reader.read(name, cell, texts.logged.get(name))
            except Unshowable as error:
                raise table.error(row, f'id "{item_id}", {name}, {error}') from None
            if content is not None:
                known["contents"][name] = content
        elif name in ITEM_COLUMNS:
            known[name] = as_text(cell).strip() if name in _NAME_COLUMNS else unpack_data(cell)
        else:
            known["fields"][name] = cell.strip() if isinstance(cell, str) else cell
    try:
        return compact(Item.model_validate(known))
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        remedy = _REMEDIES.get(name, "Give a number from 0 up, or leave the cell empty.")
        raise table.error(row, f'{name} "{as_text(known[name])[:60]}" cannot be used. {remedy}') from None


def why_unshowable(item: Item) -> str | None:
    """Return why no judge can be shown all of this item, if that is so."""
    for column, content in item.contents.items():
        if content.unshowable:
            is_data = not (content.beyond_column or isinstance(getattr(item, column), tuple))
            otherwise = f" If this is plain data, give {Option('as_text', column)}" if is_data else ""
            return f'id "{item.id}", {column}, {content.unshowable[0]}{otherwise}'
    if (size := sum(len(image.data) for image in item.images) * 3 // 4) > MAX_ITEM_IMAGE_BYTES:
        return (
            f'the images of id "{item.id}" come to {size / 1e6:,.1f} MB, past the limit of '
            f"{MAX_ITEM_IMAGE_BYTES / 1e6:.0f} MB for one item. Make them smaller."
        )
    return None


def read_pairs(
    source: TableSource, items: Mapping[str, Item], answers: set[str], options: ReadOptions
) -> dict[str, list[Change]]:
    """Read a table of changed answers into changes by item id. `answers` names the columns that the rubric judges."""
    table = with_ids_like(read_table(source, "pairs", options), items.keys())
    table.require("changed")
    changes: dict[str, list[Change]] = {}
    expected: dict[str, str] = {}
    reader = CellReader(Path(table.name).parent, options.plain_columns)
    columns = table.ids(), *map(table.texts, ("probe", "expect", "side", "original"))
    for row, (item_id, probe, expect, side, original) in enumerate(zip(*columns, strict=True)):
        expect = expect.lower() or "same"
        probe = probe or f"own-{expect}"
        if item_id not in items:
            raise table.error(row, f'id "{item_id}" is not among the items. Use an id from the items table.')
        if expect not in get_args(Expectation):
            raise table.error(row, f'expect "{expect}" is unknown. Give one of {", ".join(get_args(Expectation))}.')
        if expected.setdefault(probe, expect) != expect:
            raise table.error(
                row, f'probe "{probe}" expects "{expected[probe]}" in other rows. Give this one its own name.'
            )
        if any(change.variant.probe == probe for change in changes.get(item_id, ())):
            raise table.error(
                row, f'id "{item_id}" stands twice under "{probe}". Name each change in a "probe" column.'
            )
        targets = answers & {"output", f"output_{side.lower()}"}
        if "output_a" in answers and targets <= {"output"}:
            raise table.error(row, 'the rubric judges pairs. Say which answer is changed, A or B, in a "side" column.')
        changed = "" if (cell := table.columns["changed"][row]) is None else cell
        try:
            cells = reader.read("output", changed), reader.read("output", original)
        except Unshowable as error:
            raise table.error(row, str(error)) from None
        if faults := [fault for each in cells if each.content for fault in each.content.unshowable]:
            raise table.error(row, faults[0])
        change = Change(
            Variant(probe=probe, expect=cast(Expectation, expect)),
            changed=dict.fromkeys(sorted(targets), cells[0]),
            original=dict.fromkeys(sorted(targets) if original else (), cells[1]),
        )
        changes.setdefault(item_id, []).append(change)
    return changes
