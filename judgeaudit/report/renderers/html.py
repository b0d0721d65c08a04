"""A document as HTML, with no script and nothing to fetch.

Charts are styled HTML and a little SVG, and not a plotting library's pictures, so that their text
wraps on a phone and follows dark mode.
"""

from judgeaudit.outputs.pages import render_page
from judgeaudit.report.document import Document, Quotes
from judgeaudit.report.renderers.commands import split_at_commands

_MOST_PRINTED_PARTS = 12
_MOST_PRINTED_QUOTATION = 40_000
"""Parts of evidence, and characters of examples. With more, paper gets only those that the reader has unfolded."""


def as_html(document: Document, whole_page: bool = True) -> str:
    """Not a whole page, it is a fragment whose styles reach nothing outside it, as a notebook needs."""
    folds = sum(part.role == "evidence" for part in document.shown_parts)
    return render_page(
        "judgeaudit.report.renderers",
        "page.html" if whole_page else "report.html",
        document=document,
        unfolded=whole_page and folds == 1,
        prints_parts=folds <= _MOST_PRINTED_PARTS,
        prints_quotes=folds <= _MOST_PRINTED_PARTS and _quoted_characters(document) <= _MOST_PRINTED_QUOTATION,
        split_at_commands=split_at_commands,
    )


def _quoted_characters(document: Document) -> int:
    lists = [block for part in document.parts for block in part.blocks if isinstance(block, Quotes)]
    return sum(len(text) for each in lists for quote in each.quotes for text in quote.all_texts.values())
