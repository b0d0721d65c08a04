"""Shortens an item's texts for a report's examples."""

import re
from collections.abc import Sequence

from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.showing import Shown, as_plain_text

MOST_CHARACTERS = 1200
WHOLE = 8000
"""Enough for nearly any answer, where a reader is to see all that the judge did."""
_MOST_STEPS = 40
_FIRST_WORD, _LAST_WORD = re.compile(r"\A\S{0,30}\s"), re.compile(r"\s\S{0,30}\Z")
"""Which a cut may have broken."""


def excerpt(text: str | None, most: int = MOST_CHARACTERS) -> str | None:
    return text if text is None or len(text) <= most else f"{text[:most]} [...]"


def both_ends(text: str, most: int) -> str:
    """Cut in the middle, since a conversation's last turn and an answer's conclusion come at the end."""
    if len(text) <= most:
        return text
    start, end = text[: most // 2], text[-most // 2 :]
    return f"{_LAST_WORD.sub('', start)} [...] {_FIRST_WORD.sub('', end)}"


def excerpt_of(item: Item | None, column: str, most: int = MOST_CHARACTERS) -> str | None:
    return excerpt_of_steps(item.shown(column), most) if item else None


def excerpt_of_steps(shown: Sequence[Shown], most: int = MOST_CHARACTERS) -> str | None:
    """Each step is cut by itself, so that a long result hides no later call."""
    if len(shown) <= 1:
        return both_ends(as_plain_text(shown), most) if shown else None
    most_of_a_step = max(MOST_CHARACTERS // 2, 2 * most // max(len(shown), 4))
    steps = [each._replace(text=both_ends(each.text, most_of_a_step)) for each in shown]
    if (left_out := len(steps) - _MOST_STEPS) > 0:
        steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [Shown("message", f"[... {left_out} more steps]", "")]
    return as_plain_text(steps)


def columns_in_steps(*items: Item | None) -> list[str]:
    """Either answer of a pair counts as "output"."""
    columns = (column for item in items if item for column in SHOWN_COLUMNS if len(item.shown(column)) > 1)
    return sorted({column.removesuffix("_a").removesuffix("_b") for column in columns} - {"reference"})
