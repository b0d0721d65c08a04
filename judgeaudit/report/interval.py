"""A pass rate's intervals in the terminal."""

from judgeaudit.core.wording import percent, span
from judgeaudit.decide.interval import IntervalResult
from judgeaudit.report.terminal import Terminal


def print_interval(terminal: Terminal, result: IntervalResult) -> None:
    value, low, high = result.exact.numbers
    digits = 3 if high - low > 0.01 else 6
    terminal.say(
        f"{result.passes:,} of {result.cases:,} passed ({percent(value)}). The true pass rate on such cases could be "
        f"anywhere from {low:.{digits - 2}%} to {high:.{digits - 2}%} ({result.level * 100:g}% confidence).",
        "bold",
    )
    terminal.say()
    rows = [
        ("exact", result.exact, "quote this one"),
        ("Wilson", result.wilson, "a little narrow at some rates"),
        ("normal", result.normal, "too narrow with few passes or few fails"),
        ("bootstrap", result.bootstrap, "likewise"),
    ]
    terminal.table(
        ["Method", "Interval", ""], [(name, span(each, lambda x: f"{x:.{digits}f}"), use) for name, each, use in rows]
    )
    terminal.say()
    terminal.say(
        "Quote the exact (Clopper-Pearson) interval: only it holds the true rate as often as it claims, at every "
        "rate and size. All four take the cases as independent, and each pass or fail as correct."
    )
