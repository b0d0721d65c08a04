"""What a judge of the first release did not see. It dropped an input's tool calls, and pasted images in as text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from judgeaudit.core.content import ASSISTANT, TOOL_ROLES
from judgeaudit.core.formatting import count
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted

UNSEEN = "made without sight of a tool call or an image"
_IMAGE_IN_JSON = re.compile(r'"image": ?"data:image/|"media_type": ?"image/|"type": ?"(image_url|input_image)"')


def _is_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def is_image_as_text(value: object) -> bool:
    return _is_json(value) and bool(_IMAGE_IN_JSON.search(str(value)))


def has_more_than_its_columns(item: Item, reads_json: bool = False) -> bool:
    """`reads_json` is for a judge that is a function, which could take an image out of a column's JSON itself."""
    return any(
        content.beyond_column and not (reads_json and _is_json(getattr(item, column)))
        for column, content in item.contents.items()
    )


def was_stored_incomplete(item: Item, reads_json: bool = False) -> bool:
    """Whether an item in a run file shows by itself that something was kept from its judge."""
    if item.contents:
        return False
    if not reads_json and any(is_image_as_text(getattr(item, column)) for column in SHOWN_COLUMNS):
        return True
    turns = item.input if isinstance(item.input, tuple) else ()
    return any(
        one.role == ASSISTANT and not one.content.strip() and two.role in TOOL_ROLES for one, two in pairwise(turns)
    )


def may_be_incomplete(item: Item) -> bool:
    """A tool's result with no call before it. Only the items themselves can tell."""
    return not item.contents and isinstance(item.input, tuple) and any(turn.role in TOOL_ROLES for turn in item.input)


def have_same_columns(first: Item, second: Item) -> bool:
    return all(getattr(first, column) == getattr(second, column) for column in SHOWN_COLUMNS)


def without_unseen(run: Scores, given: Mapping[str, Item], name: str) -> Scores:
    """The first release stored an item without its tool calls, so only the user's own items can show the loss."""
    functions = all(judge.provenance and judge.provenance.provider == "python" for judge in run.judges.values())
    unseen = sorted(
        item_id
        for item_id, stored in run.items.items()
        if item_id in given and item_id in run.ids and not stored.contents
        if have_same_columns(stored, given[item_id]) and has_more_than_its_columns(given[item_id], functions)
    )
    if not unseen:
        return _with_doubts(run, given)
    note = (
        f"Left out the judgments of {count(len(unseen), 'answer')} ({quoted(unseen)}), {UNSEEN}; "
        "`judgeaudit score` asks for them again."
    )
    if not (kept := run.ids.difference(unseen)):
        raise InputError(f"{name}: this run file holds no current judgments. {note}")
    return _with_doubts(replace(run.where("id", kept), notes=(*run.notes, note)), given)


def _with_doubts(run: Scores, given: Mapping[str, Item]) -> Scores:
    ids = sorted(
        each for each, item in run.items.items() if may_be_incomplete(item) and each not in given and each in run.ids
    )
    if not ids:
        return run
    note = (
        f"{count(len(ids), 'conversation')} ({quoted(ids)}) were stored with a tool's result and no call, so the judge "
        "may not have seen the calls. Give --items, and any such judgments are left out."
    )
    return replace(run, notes=(*run.notes, note))
