"""Settles what an item's texts show where that depends on which column is the request, and which the reply."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.item import ANSWER_COLUMNS, as_text
from judgeaudit.inputs.content.conversation import as_turns, entries_of
from judgeaudit.inputs.content.dialects import translated
from judgeaudit.inputs.content.envelopes import instructions_in, not_among, request_in
from judgeaudit.inputs.content.model_names import PRINTED_OBJECT, Side, models_named, without_model
from judgeaudit.inputs.printed import Abridged, from_printed, may_be_printed
from judgeaudit.inputs.table import unpack_json

_REQUEST_AND_REPLIES = ("input", "reference", *ANSWER_COLUMNS)
_UNSHARED = (
    "Some pairs of answers were written under different instructions. Neither judge nor raters are shown those, since "
    "they would tell the two apart."
)


class ItemTexts(NamedTuple):
    cells: dict[str, Any]
    logged: dict[str, Any]
    """What to show for a column, where that is not its own value."""
    notes: list[str]


def item_texts(cells: dict[str, Any], logged: dict[str, Any], plain: Collection[str]) -> ItemTexts:
    """Put the system prompt in the input, and leave out the names of models. The columns in `plain` stay whole."""
    if not logged and all(is_prose(cells[name]) for name in _REQUEST_AND_REPLIES if name in cells):
        return ItemTexts(cells, {}, [])
    given = {
        name: _unpacked(cells[name])
        for name in _REQUEST_AND_REPLIES
        if name in cells and name not in plain and name not in logged
    }
    asked = unpack_json(cells.get("input")) if "input" in plain else given.get("input")
    if isinstance(asked, list) and _is_a_conversation(asked) and (turns := list(map(translated, asked))) != asked:
        cells, given = cells | {"input": turns}, given | {"input": turns}
    known = models_named(asked, without_model(asked, "request")) if isinstance(asked, dict) else set()
    logged, notes = dict(logged), []
    for name, own in given.items():
        side: Side = "request" if name == "input" else "reply"
        if (entries := _entries(own, side)) is not None:
            logged |= {name: entries} if entries else {}
        elif (cleaned := without_model(own, side, known)) != own:
            logged[name] = [{"type": "text", "text": as_text(cleaned)}]
            notes.append(note_on_model_names(name))
    prompts = [instructions_in(given[name]) for name in ANSWER_COLUMNS if name in given]
    if any(each != prompts[0] for each in prompts):
        notes.append(_UNSHARED)
    elif prompts and prompts[0] and "input" not in plain:
        before = logged.get("input") or as_turns(given.get("input"))
        if missing := not_among(prompts[0], before):
            cells, logged["input"] = {"input": ""} | cells, [*missing, *before]
    return ItemTexts(cells, logged, notes)


def note_on_model_names(column: str) -> str:
    return (
        f"In {column}, what seems to name the model is shown to neither judge nor raters. If it is data of your "
        f"own, give {Option('as_text', column)}."
    )


def is_prose(cell: Any) -> bool:
    """Tell quickly whether a cell is text that can be neither messages nor an SDK's object, as most are."""
    return isinstance(cell, str) and not (may_be_printed(cell) or PRINTED_OBJECT.match(cell))


def _unpacked(cell: Any) -> Any:
    """Return the JSON in a cell, or the messages or the request that pandas printed there."""
    if isinstance(given := unpack_json(cell), str):
        with suppress(Abridged):  # the cell's reader refuses it
            if not isinstance(printed := from_printed(given), str) and (entries_of(printed) or request_in(printed)):
                return printed
    return given


def _is_a_conversation(given: Any) -> bool:
    return isinstance(given, list) and any(isinstance(each, dict) and "role" in each for each in map(translated, given))


def _entries(given: Any, side: Side) -> list[Any] | None:
    """Return the entries to show in place of a cell's own, which may be none. Return None if it has no messages."""
    if isinstance(given, str):
        return None
    if side == "request" and (request := request_in(given)):
        return request.entries
    if (entries := entries_of(given)) is None:
        return [] if side == "request" and _is_a_conversation(given) else None
    return [*prompts, *entries] if side == "request" and (prompts := instructions_in(given)) else []
