"""A document as HTML, with no script and nothing to fetch.

Charts are styled HTML and a little SVG, and not a plotting library's pictures, so that their text
wraps on a phone and follows dark mode.
"""

from judgeaudit.outputs.pages import render_page
from judgeaudit.report.document import Document
from judgeaudit.report.renderers.commands import split_at_commands

_MOST_PRINTED_PARTS = 12
"""Of evidence. With more, paper gets only those that the reader has unfolded."""


def as_html(document: Document, whole_page: bool = True) -> str:
    """Not a whole page, it is a fragment whose styles reach nothing outside it, as a notebook needs."""
    folds = sum(part.role == "evidence" for part in document.shown_parts)
    return render_page(
        "judgeaudit.report.renderers",
        "page.html" if whole_page else "report.html",
        document=document,
        unfolded=whole_page and folds == 1,
        prints_whole=folds <= _MOST_PRINTED_PARTS,
        split_at_commands=split_at_commands,
    )
