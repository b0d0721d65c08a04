"""What a judge of the first release did not see. It dropped an input's tool calls, and pasted images in as text."""

import re
from itertools import pairwise

from judgeaudit.core.content import ASSISTANT, TOOL_ROLES
from judgeaudit.core.item import SHOWN_COLUMNS, Item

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
