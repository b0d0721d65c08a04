"""Joins a table to answers where one side has ids from its content, and the other has ids of the user's own."""

from collections.abc import Collection, Mapping, Set
from dataclasses import replace

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.groups import is_content_id
from judgeaudit.core.item import Item
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.column_names import named_as
from judgeaudit.inputs.content_ids import IDENTIFYING
from judgeaudit.inputs.decimal_ids import with_ids_like
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table


def joined_to(table: Table, known: Set[str], items: Mapping[str, Item], options: ReadOptions) -> Table:
    """Return the table with its ids as the known answers have them, or name the option that would join the two.

    `items` are those of the answers whose columns are at hand. If they were scored under ids from their content, a
    table may still name them by another column, once the user has said which.
    """
    table = with_ids_like(table, known)
    if "id" not in table.columns or KEY_COLUMN in table.columns or not known.isdisjoint(ids := table.texts("id")):
        return table
    refuse_unnamed_ids(table, known)
    named = {options.source_column(role, "id") for role in ("items", table.role)}
    own_ids = _own_ids([item for item in items.values() if is_content_id(item.id)])
    matching = [name for name, own in own_ids.items() if not own.keys().isdisjoint(ids)]
    if name := next((each for each in matching if each in named), None):
        return replace(table, columns=table.columns | {"id": [own_ids[name].get(each, each) for each in ids]})
    if matching:
        name = _likeliest({each: own_ids[each].keys() for each in matching}, set(ids))
        raise InputError(
            f'{table.name}: its ids are those in the items\' column "{name}", which was not taken for their id. '
            f"To join them by it, give {Option('columns', {'items.id': name})}"
        )
    return table


def refuse_unnamed_ids(table: Table, others: Set[str]) -> None:
    """Refuse a table that got ids from its content, although another of its columns holds the other file's ids."""
    if not table.ids_from or not others.isdisjoint(table.texts("id")):
        return
    columns = {name: set(table.texts(name)) for name in table.columns.keys() - {*IDENTIFYING, "score"}}
    answers = len(set(table.texts("id")))
    if matching := {name: own for name, own in columns.items() if len(own) >= answers and own & others}:
        name = _likeliest(matching, others)
        raise InputError(
            f'{table.name}: it has no "id" column, and the other file\'s ids are in its column "{name}". '
            f"To join them by it, give {Option('columns', {f'{table.role}.id': name})}"
        )


def _own_ids(items: list[Item]) -> dict[str, dict[str, str]]:
    """Return, for each column that differs in every item, the item's id by its value there."""
    found = {}
    for name in sorted({name for item in items for name in item.fields}):
        values = [(value, item.id) for item in items if (value := item.field(name))]
        if len(by_value := dict(values)) == len(values):
            found[name] = by_value
    return found


def _likeliest(columns: Mapping[str, Set[str]], ids: Set[str]) -> str:
    named = named_as("id", list(columns))
    return max(sorted(columns), key=lambda name: (len(columns[name] & ids), name in named))


def remedy_for_other_ids(first: Collection[str], second: Collection[str]) -> str:
    """Return what to do about two files that have no id in common."""
    made = [any(map(is_content_id, ids)) for ids in (first, second)]
    if all(made):
        return (
            f"Neither has ids of its own, so both got them from {quoted(list(IDENTIFYING), 8)}, where they have those. "
            f"Give both the same such columns and texts, under the same {Option('columns')}."
        )
    if any(made):
        return (
            "One of them has no id column, and so got ids from its content. If it has ids under another name, give "
            f"that name, as in {Option('columns', {'items.id': 'NAME'})}, to this command and to {Command('score')}."
        )
    return "Use the same ids in both."
