"""A pass rate's intervals, and which to quote."""

from judgeaudit.core.wording import exact_percent, percent, span
from judgeaudit.decide.interval import IntervalResult
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Document, Headline, Paragraph, Part


def interval_document(result: IntervalResult) -> Document:
    value, low, high = result.exact.numbers
    digits = 3 if high - low > 0.01 else 6
    headline = Headline(
        f"{result.passes:,} of {result.cases:,} passed ({percent(value)}). The true pass rate on such cases could be "
        f"anywhere from {low:.{digits - 2}%} to {high:.{digits - 2}%} ({exact_percent(result.level)} confidence)."
    )
    methods = [
        ("exact", result.exact, "quote this one"),
        ("Wilson", result.wilson, "a little narrow at some rates"),
        ("normal", result.normal, "too narrow with few passes or few fails"),
        ("bootstrap", result.bootstrap, "likewise"),
    ]
    table = Cells(
        ("Method", "Interval", ""),
        [(name, span(each, lambda rate: f"{rate:.{digits}f}"), use) for name, each, use in methods],
    )
    advice = Paragraph(
        "Quote the exact (Clopper-Pearson) interval: only it holds the true rate as often as it claims, at every "
        "rate and size. All four take the cases as independent, and each pass or fail as correct."
    )
    return Document("How sure is this pass rate?", [Part([headline, table, advice])])
