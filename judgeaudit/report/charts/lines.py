"""Estimates as lines: over bands of a count, or over the share that a judge decides."""

import math
from dataclasses import dataclass
from typing import ClassVar

from judgeaudit.core.wording import Format, percent
from judgeaudit.report.charts.bars import Axis
from judgeaudit.report.charts.cells import Cells, cell
from judgeaudit.stats.estimate import Estimate


@dataclass(frozen=True)
class Band:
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
    """By name, an estimate for each band."""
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
    """By share."""
    allowed: float
    chosen: float

    @property
    def top(self) -> float:
        """Of the axis, in whole tenths."""
        return math.ceil(10 * max(self.allowed, *(error.upper for error in self.errors.values()))) / 10

    def table(self) -> Cells:
        rows = [
            (percent(share), cell(error, percent), "chosen" if share == self.chosen else "")
            for share, error in self.errors.items()
        ]
        return Cells((self.ACROSS, "Error", ""), list(rows))
