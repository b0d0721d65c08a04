"""Defines the report blocks that hold numbers. HTML draws each chart, and other media show its `table`."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal

from judgeaudit.core.formatting import Format, exact_percent, percent, span
from judgeaudit.stats.estimate import Estimate

Tone = Literal["good", "bad", "open"]
Axis = tuple[float, float]
"""The lowest and the highest value of an axis."""


@dataclass(frozen=True)
class Cells:
    """A table of text. If every title in its header is empty, no header is shown."""

    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class GridCell:
    """A word or a figure, with details under it. Its text says what its tone does, for those who see no colour."""

    text: str
    detail: str = ""
    tone: Tone | None = None
    evidence: str | None = None
    """The title of the part that has the evidence for this cell, which a page links to."""


@dataclass(frozen=True)
class Grid:
    """A small table of verdicts. It stays a table on a phone, so it has room for only a few columns."""

    MOST_COLUMNS: ClassVar = 4

    corner: str
    columns: list[str]
    rows: list[tuple[str, list[GridCell]]]

    def table(self) -> Cells:
        rows = [(name, *(f"{each.text} {each.detail}".strip() for each in cells)) for name, cells in self.rows]
        return Cells((self.corner, *self.columns), rows)


def cell(estimate: Estimate | None, write: Format) -> str:
    """Write an estimate and its interval for a table's cell, or a dash where there is none."""
    if estimate is None or not estimate.defined:
        return "-"
    return f"{write(estimate.point)} [{write(estimate.lower)}, {write(estimate.upper)}]"


@dataclass(frozen=True)
class Figure:
    """An estimate, drawn as a bar that spans its interval."""

    name: str
    estimate: Estimate
    write: Format
    meaning: str = ""
    """An explanation for someone who is no statistician, shown by a medium that has the room."""
    axis: Axis | None = None
    """The axis to draw the bar on. With None, no bar is drawn."""
    marks: tuple[float, ...] = ()
    """The gates or tolerances to draw as lines."""
    details: dict[str, str] = field(default_factory=dict)
    """More cells for the figure's row, by column title."""
    result: str = ""
    mark_names: dict[float, str] = field(default_factory=dict)
    """The label of each mark whose value alone would not say what it is."""
    tone: Tone | None = None
    """The colour of the bar. A figure that has one says the same in its `result`."""

    @property
    def value(self) -> str:
        return self.write(self.estimate.point) if self.estimate.defined else "undefined"

    @property
    def interval(self) -> str:
        return span(self.estimate, self.write) if self.estimate.defined else self.estimate.reason or ""

    @property
    def n(self) -> str:
        return f"{self.estimate.n:,}"

    @property
    def drawn_values(self) -> list[float]:
        ends = [self.estimate.lower, self.estimate.upper] if self.estimate.defined else []
        return [value for value in (*ends, *self.marks) if math.isfinite(value)]

    def name_of(self, mark: float) -> str:
        return self.mark_names.get(mark, self.write(mark) if mark else "0")

    def place(self, value: float) -> float:
        """Return a value's position along the axis, from 0 to 100."""
        low, high = self.axis or (0, 1)
        return round(100 * (min(max(value, low), high) - low) / (high - low), 1)


@dataclass(frozen=True)
class Figures:
    """A group of figures under one title."""

    title: str
    figures: list[Figure]
    legend: str = ""
    quantity: str = ""
    """What all the figures measure, where each one's name says only what it was measured on."""
    level: float | None = None
    """The confidence level of the intervals, to be named above them."""

    @property
    def fitted(self) -> list[Figure]:
        """The figures, on axes that hold all their bars and marks. Those that shared an axis still do."""
        values: dict[Axis, list[float]] = {}
        for figure in self.figures:
            if figure.axis:
                values.setdefault(figure.axis, []).extend(figure.drawn_values)
        return [
            replace(each, axis=_widened(each.axis, values[each.axis])) if each.axis else each for each in self.figures
        ]

    def table(self, with_meanings: bool = False) -> Cells:
        """Return the figures as a table, without the columns that have nothing in them."""
        interval = f"{exact_percent(self.level)} interval" if self.level else "Interval"
        rows = [
            {
                self.quantity or "Value": figure.value,
                interval: figure.interval,
                "n": figure.n,
                **figure.details,
                "Result": figure.result,
                "Meaning": figure.meaning if with_meanings else "",
            }
            for figure in self.figures
        ]
        titles = dict.fromkeys(title for row in rows for title in row)
        columns = [title for title in titles if any(row.get(title) for row in rows)]
        return Cells(
            ("", *columns),
            [
                (figure.name, *(row.get(title, "") for title in columns))
                for figure, row in zip(self.figures, rows, strict=True)
            ],
        )


def _widened(axis: Axis, values: list[float]) -> Axis:
    """Widen the axis to hold these values, by whole quarters of its length so that its ends stay round."""
    low, high = axis
    quarter = (high - low) / 4
    below, above = low - min(low, *values, high), max(low, *values, high) - high
    return low - quarter * math.ceil(round(below / quarter, 9)), high + quarter * math.ceil(round(above / quarter, 9))


@dataclass(frozen=True)
class Heatmap:
    """A table of counts by two labellings, with the same labels down and across."""

    title: str
    legend: str
    down: str
    across: str
    labels: list[str]
    counts: list[list[float]]

    @staticmethod
    def write(count: float) -> str:
        return f"{count:,.1f}".removesuffix(".0")

    def table(self) -> Cells:
        rows = [(label, *map(self.write, row)) for label, row in zip(self.labels, self.counts, strict=True)]
        return Cells((f"{self.down} \\ {self.across}", *self.labels), rows)


@dataclass(frozen=True)
class Band:
    """A range of a count, such as length, and the number of answers in it."""

    least: int
    most: int
    n: int


@dataclass(frozen=True)
class LineChart:
    """One or two lines over bands of a count. It illustrates a finding, so a medium short of room may skip it."""

    title: str
    legend: str
    across: str
    bands: list[Band]
    lines: dict[str, list[Estimate]]
    """Each line by its name, with an estimate for each band."""
    axis: Axis
    write: Format

    def table(self) -> Cells:
        rows = [
            (
                f"{band.least:,} to {band.most:,}",
                f"{band.n:,}",
                *(cell(line[position], self.write) for line in self.lines.values()),
            )
            for position, band in enumerate(self.bands)
        ]
        return Cells((self.across, "n", *self.lines), rows)


@dataclass(frozen=True)
class ErrorCurve:
    """A judge's error against the share of the answers that it decides. A medium short of room may skip it."""

    ACROSS: ClassVar = "Share decided"
    write: ClassVar = staticmethod(percent)

    title: str
    legend: str
    errors: dict[float, Estimate]
    """The judge's error at each share decided."""
    allowed: float
    chosen: float

    @property
    def allowed_text(self) -> str:
        return f"allowed: {exact_percent(self.allowed)}"

    @property
    def top(self) -> float:
        """The top of the axis, rounded up to a whole tenth."""
        return math.ceil(10 * max(self.allowed, *(error.upper for error in self.errors.values()))) / 10

    def table(self) -> Cells:
        rows = [
            (percent(share), cell(error, percent), "chosen" if share == self.chosen else "")
            for share, error in self.errors.items()
        ]
        return Cells((self.ACROSS, f"Error ({self.allowed_text})", ""), list(rows))


@dataclass(frozen=True)
class AlarmSpan:
    """The periods in which an alarm stood, each given by its position."""

    since: int
    raised: int
    last: int


@dataclass(frozen=True)
class Timeline:
    """One or two lines over periods. Only a page draws it, so a table of the same figures belongs beside it."""

    title: str
    periods: list[str]
    lines: dict[str, list[Estimate | None]]
    limits: Axis
    """The lowest and the highest value that the figures can take."""
    write: Format
    alarms: list[AlarmSpan]
    judge_changes: list[int]

    @cached_property
    def points(self) -> dict[str, dict[int, Estimate]]:
        """The defined estimates of each line that has any, by the period's position."""
        lines = {name: dict(enumerate(line)) for name, line in self.lines.items()}
        known = {name: {at: each for at, each in own.items() if each and each.defined} for name, own in lines.items()}
        return {name: own for name, own in known.items() if own}

    @cached_property
    def axis(self) -> Axis:
        """The axis that holds every interval, in whole tenths of the limits."""
        least, most = self.limits
        tenth, drawn = (most - least) / 10, [each for own in self.points.values() for each in own.values()]
        low = min(9, math.floor((min(each.lower for each in drawn) - least) / tenth))
        high = max(low + 1, math.ceil((max(each.upper for each in drawn) - least) / tenth))
        return least + low * tenth, least + high * tenth

    def ticks(self, most: int) -> range:
        """Return the positions of the periods to name, evenly spaced and each with room for its name on both sides."""
        step = math.ceil(len(self.periods) / most)
        return range(0, len(self.periods) - step // 2, step)

    def reading(self, position: int) -> str:
        """Write a period's name and figures, for a reader who points at it."""
        figures = (f"{name}: {cell(own[position], self.write)}" for name, own in self.points.items() if position in own)
        return "\n".join([self.periods[position], *figures])

    def x(self, position: float) -> float:
        """Return a period's horizontal position, from 0 to 100."""
        return round(100 * (position + 0.5) / len(self.periods), 2)

    def y(self, value: float) -> float:
        """Return a value's vertical position, from 0 at the top to 100."""
        low, high = self.axis
        return round(100 * (high - value) / (high - low), 1)
