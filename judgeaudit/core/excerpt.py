"""Shortens an item's texts for a report's examples."""

from collections.abc import Sequence

from judgeaudit.core.item import Item
from judgeaudit.core.showing import Shown, as_plain_text

MOST_CHARACTERS = 1200
_MOST_OF_A_STEP, _MOST_STEPS = 600, 40


def excerpt(text: str | None, most: int = MOST_CHARACTERS) -> str | None:
    return text if text is None or len(text) <= most else f"{text[:most]} [...]"


def excerpt_of(item: Item | None, column: str) -> str | None:
    if item is None or column not in item.contents:
        return excerpt(item.field(column)) if item else None
    return excerpt_of_steps(item.shown(column))


def excerpt_of_steps(shown: Sequence[Shown]) -> str | None:
    """Each step is cut by itself, so that a long result hides no later call."""
    if len(shown) <= 1:
        return excerpt(as_plain_text(shown)) if shown else None
    steps = [each._replace(text=excerpt(each.text, _MOST_OF_A_STEP) or "") for each in shown]
    if (left_out := len(steps) - _MOST_STEPS) > 0:
        steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [Shown("message", f"[... {left_out} more steps]", "")]
    return as_plain_text(steps)


def columns_in_steps(*items: Item | None) -> list[str]:
    """Either answer of a pair counts as "output"."""
    columns = (column for item in items if item for column, each in item.contents.items() if len(each.steps) > 1)
    return sorted({column.removesuffix("_a").removesuffix("_b") for column in columns} - {"reference"})
