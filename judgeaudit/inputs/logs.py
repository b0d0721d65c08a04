"""Makes a table of logs into one of answers: it cuts up conversations, drops failed calls and adds missing ids."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from judgeaudit.core.formatting import count
from judgeaudit.core.groups import is_content_id, original_of
from judgeaudit.core.item import ANSWER_COLUMNS, as_text
from judgeaudit.inputs.content_ids import IDENTIFYING, content_ids
from judgeaudit.inputs.nested import nested_columns, question_and_answer, turns_in
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, unpack_data

_NO_ERROR = frozenset(
    {"", "0", "false", "no", "none", "null", "nan", "{}", "[]", "ok", "success", "succeeded", "completed", "200"}
)
_BESIDE_AN_ERROR = frozenset({"type", "request_id", "status", "status_code"})


def as_answers(table: Table, mapping: Mapping[str, str]) -> Table:
    """Finish a table of items whose columns have been renamed by this mapping."""
    table = replace(table, columns=_with_conversations_cut(table, table.columns, mapping))
    if "id" not in table.columns or "error" in mapping:
        table = without_failed_calls(table)
    return with_content_ids(table, [name for name in IDENTIFYING if name in table.columns], "token_logprobs")


def with_content_ids(table: Table, identifying: Sequence[str], otherwise: str) -> Table:
    """Give ids to items that have none. Without an input or an answer, they come from the column `otherwise`.

    A table that has neither gets no ids, since it may be one that was misread.
    """
    if "id" in table.columns:
        return table
    if {"input", *ANSWER_COLUMNS}.isdisjoint(identifying):
        if otherwise not in table.columns:
            return table
        identifying = [*identifying, otherwise]
    ids, notes = content_ids(table.columns, identifying), table.notes
    if copies := [row for row, each in enumerate(ids) if original_of(each) != each]:
        first = sorted(table.numbers[row] for row in (ids.index(original_of(ids[copies[0]])), copies[0]))
        notes += (
            f"{table.name}: found {count(len(copies), 'repeated answer')}, as in rows {first[0]} and {first[1]}. "
            "Each is kept under an id of its own, and the copies of an answer count as one group.",
        )
    return replace(table, columns={"id": ids} | table.columns, notes=notes, ids_from=tuple(identifying))


def with_ids_of_answers(table: Table, options: ReadOptions) -> Table:
    """Give ids to scores or labels that were added to a copy of the logs. Their columns have not yet been renamed.

    What names the items' columns then names these too.
    """
    own = options.columns_of("") | options.columns_of(table.role)
    mapping = options.columns_of("items") | own
    if own.get("id") in table.columns or "id" in options.columns_of(table.role):
        return table
    if "id" in table.columns and ("id" not in mapping.values() or any(map(is_content_id, table.texts("id")))):
        return table
    given = table.columns | nested_columns(table.columns, mapping.values())
    present = {ours: theirs for ours, theirs in mapping.items() if theirs in given}
    columns = {name: cells for name, cells in table.columns.items() if name not in present.values()}
    columns |= {ours: given[theirs] for ours, theirs in present.items()}
    if "id" in columns:
        return replace(table, columns=table.columns | {"id": columns["id"]})
    if columns.keys().isdisjoint(ANSWER_COLUMNS):
        return table
    columns = _with_conversations_cut(table, columns, present)
    identifying = [name for name in IDENTIFYING if name in columns]
    ids = content_ids(columns, identifying, of_ratings=True)
    return replace(table, columns=table.columns | {"id": ids}, ids_from=tuple(identifying))


def _with_conversations_cut(
    table: Table, columns: dict[str, list[Any]], mapping: Mapping[str, str]
) -> dict[str, list[Any]]:
    """Where one column of conversations is named as both the input and the answer, give each its own part."""
    if "output" not in columns or "input" not in mapping or mapping["input"] != mapping.get("output"):
        return columns
    conversations = list(map(turns_in, columns["output"]))
    if not any(conversations):
        return columns
    for row, (turns, cell) in enumerate(zip(conversations, columns["output"], strict=True)):
        if not turns and cell not in (None, "", [], "[]"):
            raise table.error(row, f'"{mapping["input"]}" holds no conversation, as it does in other rows. Correct it.')
    questions, answers = zip(*map(question_and_answer, conversations), strict=True)
    return columns | {"input": list(questions), "output": list(answers)}


def without_failed_calls(table: Table, but: Collection[str] = ()) -> Table:
    """Leave out the rows that have no answer, but for these ids.

    An empty text is an answer, unless an error stands beside it.
    """
    kept = rows_with_answers(table, but)
    if all(kept) or not any(kept):
        return table
    note = (
        f"{table.name}: left out {count(kept.count(False), 'row')} with no answer, the first in row "
        f"{table.numbers[kept.index(False)]}. No rate counts them as failures."
    )
    return replace(table.only_rows(kept), notes=(*table.notes, note))


def rows_with_answers(table: Table, but: Collection[str] = ()) -> list[bool]:
    """Tell of each row whether it has an answer, or one of these ids. With no column of answers, every row counts."""
    if not (answers := [table.columns[name] for name in ANSWER_COLUMNS if name in table.columns]):
        return [True] * len(table.numbers)
    return [
        item_id in but or all(_is_an_answer(cell, error.casefold() not in _NO_ERROR) for cell in cells)
        for item_id, error, *cells in zip(table.texts("id"), table.texts("error"), *answers, strict=True)
    ]


def _is_an_answer(cell: Any, has_an_error: bool) -> bool:
    if cell is None or (has_an_error and as_text(cell).strip() in ("", "[]", "{}")):
        return False
    match unpack_data(cell) if isinstance(cell, str) and "error" in cell else cell:
        case {"error": {"message": str()}, **rest}:  # what an API sends in place of a reply
            return any(each is not None for key, each in rest.items() if key not in _BESIDE_AN_ERROR)
    return True
