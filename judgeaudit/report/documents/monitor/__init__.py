"""A judge over time: the alarms that stand, then the figures behind them."""

from collections.abc import Iterator

from judgeaudit.core.wording import count, exact_percent, listed
from judgeaudit.decide.monitor.judge_changes import change_in_words
from judgeaudit.decide.monitor.result import Ending, Monitor
from judgeaudit.report.document import Block, Bullets, Card, Document, Headline, Note, Part
from judgeaudit.report.documents.monitor.criterion import CriterionOverTime
from judgeaudit.report.documents.shared.closing import command_part, limits_part
from judgeaudit.report.documents.shared.verdicts import notes_part

LATEST_PERIODS = 8
"""All that a terminal shows."""
_ENDINGS: dict[Ending, str] = {
    "accepted": "Accepted from",
    "recovered": "Back to normal by",
    "replaced": "Gave way to another alarm in",
}


def monitor_document(result: Monitor, command: str | None = None, most_periods: int | None = None) -> Document:
    names = list(dict.fromkeys(each.criterion for period in result.periods for each in period.criteria))
    criteria = [CriterionOverTime(result, name) for name in names]
    headline = Headline(result.summary, "bad" if result.standing else None)
    parts = [
        Part([headline, *_opening(result)]),
        notes_part(result.notes),
        Part([line for each in criteria for line in each.timelines()], role="context"),
        *(Part(list(each.tables(most_periods)), f"{each.name}, period by period", "evidence") for each in criteria),
        Part([Bullets(past)] if (past := list(_history(result))) else [], "Earlier alarms and changes", "context"),
        Part([Bullets([each.finding for each in result.labels_needed])], "Labels needed", "context"),
        limits_part(_limits(result)),
        command_part(command, "How this was made"),
    ]
    title = f"Has anything moved in {count(len(result.periods), 'period')} of judging?"
    return Document(title, parts, recap=[headline])


def _opening(result: Monitor) -> Iterator[Block]:
    for alarm in result.standing:
        yield Card("bad", alarm.finding, [Note("Note", alarm.cause)], Note("Next", alarm.next_step))
    if result.mock:
        yield Note("Mind", "The judge is a mock: its scores are simulated.")
    yield from (Note("Mind", warning) for warning in result.warnings)
    if not result.standing:
        yield Note("Next", result.next_step)


def _history(result: Monitor) -> Iterator[str]:
    for end in result.ended:
        alarm = result.alarms[end.alarm]
        yield f"Raised in {alarm.period}: {alarm.finding} {_ENDINGS[end.how]} {end.period}."
    yield from map(change_in_words, result.judge_changes)
    if result.accepted:
        yield f"A new baseline starts in {listed(result.accepted)}."


def _limits(result: Monitor) -> list[str]:
    rate = (1 - result.level) * 100
    return [
        "No alarm is no verdict: a judge that was bad from the start raises none. Only `judgeaudit audit` gives trust.",
        f"If nothing changes, the chance of any alarm in {result.looks} periods is at most {rate:g}%. One "
        f"period's {exact_percent(result.level)} interval, in brackets, is no such test: some will stray by chance.",
    ]
