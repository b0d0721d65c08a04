"""Renders a document as HTML, with no script and nothing to fetch.

Charts are styled HTML and a little SVG, and not a plotting library's pictures, so that their text
wraps on a phone and follows dark mode.
"""

from judgeaudit.outputs.pages import render_page
from judgeaudit.report.document import Document
from judgeaudit.report.renderers.typesetting import breakable, prose, width_needed, with_code, words


def as_html(document: Document, whole_page: bool = True) -> str:
    """Render a whole page or else, as a notebook needs, a fragment whose styles reach nothing outside it."""
    folds = [part for part in document.shown_parts if part.role == "evidence"]
    return render_page(
        "judgeaudit.report.renderers",
        "page.html" if whole_page else "report.html",
        document=document,
        unfolded=whole_page and sum(not part.unfolded for part in folds) == 1,
        # A notebook may hold several reports, whose anchors would clash.
        anchors={part.title: f"part-{number}" for number, part in enumerate(folds, 1) if whole_page},
        words=words,
        prose=prose,
        with_code=with_code,
        breakable=breakable,
        width_needed=width_needed,
    )
