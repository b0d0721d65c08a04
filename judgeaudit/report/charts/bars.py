"""Estimates as bars that span their intervals."""

import math
from dataclasses import dataclass, field, replace

from judgeaudit.core.wording import Format, exact_percent, span
from judgeaudit.report.charts.cells import Cells
from judgeaudit.stats.estimate import Estimate

Axis = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    """An estimate, drawn as a bar that spans its interval."""

    name: str
    estimate: Estimate
    write: Format
    meaning: str = ""
    """A gloss for someone who is no statistician, for a medium with the room."""
    axis: Axis | None = None
    """What to draw it against. None draws no bar."""
    marks: tuple[float, ...] = ()
    """Gates or tolerances, drawn as lines."""
    details: dict[str, str] = field(default_factory=dict)
    """More cells of its row, by column."""
    result: str = ""
    mark_names: dict[float, str] = field(default_factory=dict)
    """What to write at a mark, where its value alone would not say what it is."""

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
        """From 0 to 100 along the axis."""
        low, high = self.axis or (0, 1)
        return round(100 * (min(max(value, low), high) - low) / (high - low), 1)


def _widened(axis: Axis, values: list[float]) -> Axis:
    """By whole quarters of its length, so that its ends stay round."""
    low, high = axis
    quarter = (high - low) / 4
    below, above = low - min(low, *values, high), max(low, *values, high) - high
    return low - quarter * math.ceil(round(below / quarter, 9)), high + quarter * math.ceil(round(above / quarter, 9))


@dataclass(frozen=True)
class Figures:
    title: str
    figures: list[Figure]
    legend: str = ""
    quantity: str = ""
    """What all the figures measure, where their names say only of what."""
    level: float | None = None
    """Of the intervals, to be named above them."""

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
        """Columns with nothing in them are left out."""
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
