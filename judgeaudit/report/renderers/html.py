"""A document as HTML, with no script and nothing to fetch.

Charts are styled HTML and a little SVG, and not a plotting library's pictures, so that their text
wraps on a phone and follows dark mode.
"""

from judgeaudit.outputs.pages import render_page
from judgeaudit.report.document import Document

_MOST_OPEN_PARTS = 12


def as_html(document: Document, whole_page: bool = True) -> str:
    """Not a whole page, it is a fragment whose styles reach nothing outside it, as a notebook needs."""
    unfolded = whole_page and sum(part.role == "evidence" for part in document.parts) <= _MOST_OPEN_PARTS
    template = "page.html" if whole_page else "report.html"
    return render_page("judgeaudit.report.renderers", template, document=document, unfolded=unfolded)
