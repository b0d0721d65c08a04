"""Text in a spreadsheet's cell: how much of it fits, and how it is styled."""

from typing import Any, NamedTuple

from judgeaudit.outputs.text import printable

# A cell holds 32,767 UTF-16 units.
_CELL_UNITS = 32_000


class TextStyles(NamedTuple):
    """Each is marked as text, so that a spreadsheet turns nothing into a number or a date."""

    plain: Any
    heading: Any
    aside: Any
    """Grey and on one line, for what a reader should leave alone."""


def text_styles(book: Any) -> TextStyles:
    text = {"valign": "top", "num_format": "@"}
    return TextStyles(
        plain=book.add_format(text | {"text_wrap": True}),
        heading=book.add_format(text | {"text_wrap": True, "bold": True, "bottom": 1}),
        aside=book.add_format(text | {"font_color": "#999999", "align": "fill"}),
    )


def is_cut(text: str) -> bool:
    return fit_to_cell(text) != printable(text)


def fit_to_cell(text: str) -> str:
    text = printable(text)
    kept = text.encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
    return text if kept == text else f"{kept} [... cut: {len(text) - len(kept):,} more characters]"
