"""Builds the report of a judge over time: the alarms that stand, then the figures behind them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.audit.checks.score import Score
from judgeaudit.core.formatting import Format, count, decimal, exact_percent, listed, percent
from judgeaudit.monitor.alarms import change_in_words
from judgeaudit.monitor.result import Alarm, Ending, Lapse, Monitor, PeriodCriterion, Trend
from judgeaudit.report.charts import AlarmSpan, Axis, Cells, Timeline, cell
from judgeaudit.report.document import Block, Bullets, Card, Document, Headline, Note, Paragraph, Part
from judgeaudit.report.documents.shared import command_part, limits_part, notes_part
from judgeaudit.stats.estimate import Estimate

_Column = Callable[[PeriodCriterion], str]

TERMINAL_PERIODS = 8
"""How many of the latest periods a terminal shows."""
_ENDINGS: dict[Ending, str] = {
    "accepted": "Accepted from",
    "recovered": "Back to normal by",
    "replaced": "Gave way to another alarm in",
}


def monitor_document(result: Monitor, command: str | None = None, most_periods: int | None = None) -> Document:
    names = list(dict.fromkeys(each.criterion for period in result.periods for each in period.criteria))
    criteria = [_CriterionOverTime(result, name) for name in names]
    headline = Headline(result.summary, "bad" if result.standing else "open" if result.lapses else None)
    parts = [
        Part([headline, *_opening(result)]),
        notes_part(result.notes),
        Part([*(line for each in criteria for line in each.timelines()), *_trend_lines(result, None)], role="context"),
        *(Part(list(each.tables(most_periods)), f"{each.name}, period by period", "evidence") for each in criteria),
        Part(list(_trend_tables(result, most_periods)), "Other figures, period by period", "evidence"),
        Part([Bullets(_key(result))], "How to read the figures", "context"),
        Part([Bullets(past)] if (past := list(_history(result))) else [], "Earlier alarms and changes", "context"),
        Part([Bullets([each.finding for each in result.labels_needed])], "Labels needed", "context"),
        limits_part(_limits(result)),
        command_part(command, "How this was made"),
    ]
    title = f"Has anything moved in {count(len(result.periods), 'period')} of judging?"
    return Document(title, parts, recap=[headline])


class _Quantity(NamedTuple):
    """Something that is followed over time, with how to read each of its lines from a period."""

    title: str
    lines: dict[str, Callable[[PeriodCriterion], Estimate | None]]
    figure: str = ""
    """Its name in the alarms that it raises, which alone are drawn over it."""
    limits: Axis = (0, 1)
    write: Format = percent

    @property
    def columns(self) -> dict[str, _Column]:
        def column(name: str) -> _Column:
            return lambda each: cell(self.lines[name](each), self.write)

        return {name: column(name) for name in self.lines}


@dataclass(frozen=True)
class _CriterionOverTime:
    """Builds one criterion's timelines and tables."""

    result: Monitor
    name: str

    @cached_property
    def _by_period(self) -> dict[str, PeriodCriterion]:
        periods = self.result.periods
        return {period.period: each for period in periods for each in period.criteria if each.criterion == self.name}

    @property
    def _latest(self) -> PeriodCriterion:
        return next(reversed(self._by_period.values()))

    def _scores(self) -> Iterator[_Quantity]:
        scale, figure = self._latest.scale, f"score:{self.name}"
        if scale.per_check:
            means = (each.score.judge for each in self._by_period.values() if each.score)
            lowest = min([0, *(mean.lower for mean in means if mean.defined)])
            yield _score("mean score", figure, lambda each: each.score)._replace(limits=(lowest, 1), write=decimal)
        elif scale.score_name:
            write = decimal if scale.numeric else percent
            yield _score(scale.score_name, figure, lambda each: each.score)._replace(limits=scale.bounds, write=write)
        if self._latest.pass_rate:
            yield _score("pass rate", f"pass-rate:{self.name}", lambda each: each.pass_rate)
        yield from (_share(label, figure) for label in self._latest.shares or ())

    @property
    def _errors(self) -> _Quantity:
        errors = _Quantity(
            "share of labels that the judge differs from", {"Errors": lambda each: each.error}, f"agreement:{self.name}"
        )
        if (scale := self._latest.scale).numeric:
            return errors._replace(
                title="the judge's average distance from people's scores", limits=(0, scale.width), write=decimal
            )
        return errors

    @property
    def _has_failures(self) -> bool:
        return any(each.counts.failed or (each.checks and each.checks.failed) for each in self._by_period.values())

    def timelines(self) -> Iterator[Timeline]:
        yield from map(self._timeline, [*self._scores(), self._errors])
        yield from _trend_lines(self.result, self.name)
        has_own_chart = any((each.criterion, each.watched) == (self.name, "failed") for each in self.result.trends)
        if self._has_failures and not has_own_chart:
            yield self._timeline(_FAILURES)

    def _timeline(self, quantity: _Quantity) -> Timeline:
        own = [self._by_period.get(each.period) for each in self.result.periods]
        lines = {name: [line(each) if each else None for each in own] for name, line in quantity.lines.items()}
        return _timeline(self.result, f"{self.name}: {quantity.title}", quantity, lines)

    def tables(self, most_periods: int | None) -> Iterator[Block]:
        periods = list(self._by_period.items())
        shown = periods[-most_periods:] if most_periods else periods

        def table(columns: dict[str, _Column]) -> Cells:
            rows = [(name, *(column(each) for column in columns.values())) for name, each in shown]
            return Cells(("Period", *columns), rows)

        for score in self._scores():
            yield table({"Answers": lambda each: f"{each.counts.items:,}", **score.columns})
        columns: dict[str, _Column] = {}
        if any((each.checks or each.counts).labelled for _, each in shown):
            columns["Labels"] = lambda each: f"{each.counts.labelled:,}"
            if self._latest.checks:
                columns = {"Labelled checks": lambda each: f"{(each.checks or each.counts).labelled:,}"}
            columns |= self._errors.columns
            columns["Kappa"] = lambda each: cell(each.kappa, decimal)
        if self._has_failures:
            columns |= _FAILURES.columns
        if columns:
            yield table(columns)
        if earlier := len(periods) - len(shown):
            yield Paragraph(f"{Option('html')} and {Option('json')} also have the {count(earlier, 'earlier period')}.")


def _score(title: str, figure: str, score: Callable[[PeriodCriterion], Score | None]) -> _Quantity:
    def line(part: str) -> Callable[[PeriodCriterion], Estimate | None]:
        return lambda each: getattr(score(each), part, None)

    lines = {f"Judge's {title}": line("judge"), "Corrected by labels": line("corrected")}
    return _Quantity(title, lines, figure)


def _share(label: str, figure: str) -> _Quantity:
    return _score(f'share of "{label}"', f"{figure}:{label}", lambda each: (each.shares or {}).get(label))


_FAILURES = _Quantity("share of judgments that failed", {"Failed": lambda each: each.failures})


def _timeline(result: Monitor, title: str, quantity: _Quantity, lines: dict[str, list[Estimate | None]]) -> Timeline:
    at = {period.period: position for position, period in enumerate(result.periods)}
    last = {end.alarm: at[end.period] - 1 for end in result.ended}
    return Timeline(
        title=title,
        periods=list(at),
        lines=lines,
        limits=quantity.limits,
        write=quantity.write,
        alarms=[
            AlarmSpan(at[alarm.since], at[alarm.period], last.get(number, len(at) - 1))
            for number, alarm in enumerate(result.alarms)
            if alarm.figure == quantity.figure
        ],
        judge_changes=sorted({at[change.period] for change in result.judge_changes}),
    )


def _as_quantity(trend: Trend) -> _Quantity:
    title = f"{trend.criterion}: {trend.title}" if trend.criterion else trend.title[0].upper() + trend.title[1:]
    if trend.watched == "length":
        longest = max(10, *(each.upper for each in trend.values if each))
        unit = 10 ** math.floor(math.log10(longest))
        return _Quantity(title, {}, trend.figure, (0, unit * math.ceil(longest / unit)), "{:,.0f}".format)
    return _Quantity(title, {}, trend.figure, trend.limits or (0, 1), decimal if trend.limits else percent)


def _trend_lines(result: Monitor, criterion: str | None) -> Iterator[Timeline]:
    for trend in (each for each in result.trends if each.criterion == criterion):
        quantity = _as_quantity(trend)
        yield _timeline(result, quantity.title, quantity, {"In each period": trend.values})


def _trend_tables(result: Monitor, most_periods: int | None) -> Iterator[Cells]:
    """Yield a table for each trend. A report that is short of room has only those that raised an alarm."""
    for trend in result.trends:
        if not most_periods or any(alarm.figure == trend.figure for alarm in result.alarms):
            quantity = _as_quantity(trend)
            own = zip(result.periods, trend.values, strict=True)
            rows: list[tuple[str, ...]] = [(period.period, cell(each, quantity.write)) for period, each in own]
            yield Cells(("Period", quantity.title), rows[-most_periods:] if most_periods else rows)


def _key(result: Monitor) -> list[str]:
    key = [
        f"Each figure comes with a range that holds its true value {exact_percent(result.level)} of the time. A table "
        "has the range in brackets, and a chart has it as a thin upright line."
    ]
    if any(each.error.defined for period in result.periods for each in period.criteria):
        key += [
            '"Corrected by labels" is the judge\'s score after allowing for the mistakes that the labels show. '
            "It jumps about where a period has few labels.",
            "Kappa is how well the judge agrees with people: 1 is full agreement, and 0 is no better than chance.",
        ]
    return key


def _opening(result: Monitor) -> Iterator[Block]:
    gravest = next(iter([*result.standing, *result.lapses]), None)

    def step(found: Alarm | Lapse) -> Note:
        return Note("Next" if found is gravest else "After that", found.next_step)

    for alarm in result.standing:
        yield Card("bad", alarm.finding, [Note("Note", alarm.cause)], step(alarm))
    for lapse in result.lapses:
        if lapse.finding in result.summary:
            yield step(lapse)
        else:
            yield Card("open", lapse.finding, [], step(lapse))
    if result.mock:
        yield Note("Mind", "The judge is a mock: its scores are simulated.")
    yield from (Note("Mind", warning) for warning in result.warnings)
    if result.status == "quiet":
        yield Note("Next", result.next_step)


def _history(result: Monitor) -> Iterator[str]:
    for end in result.ended:
        alarm = result.alarms[end.alarm]
        yield f"Raised in {alarm.period}: {alarm.finding} {_ENDINGS[end.how]} {end.period}."
    yield from map(change_in_words, result.judge_changes)
    if result.accepted:
        yield f"A change was accepted in {listed(result.accepted)}."


def _limits(result: Monitor) -> list[str]:
    rate = (1 - result.level) * 100
    return [
        "The absence of an alarm is not a verdict: a judge that was bad from the start raises none. "
        f"Only {Command('audit')} can show that it is to be trusted.",
        f"If nothing changes, the chance of any alarm in {result.looks} periods is at most {rate:g}%. Some periods "
        "will look high or low by chance alone, so go by the alarms and not by one period's figure.",
    ]
