"""Estimates over a monitor's periods, with its alarms."""

import math
from dataclasses import dataclass
from functools import cached_property

from judgeaudit.core.wording import Format
from judgeaudit.report.charts.bars import Axis
from judgeaudit.stats.estimate import Estimate


@dataclass(frozen=True)
class Stretch:
    """When an alarm was up, by the periods' positions."""

    kind: str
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
    """What the figures cannot go beyond."""
    write: Format
    alarms: list[Stretch]
    judge_changes: list[int]

    @cached_property
    def points(self) -> dict[str, dict[int, Estimate]]:
        """Of each line that has any, by the period's position."""
        lines = {name: dict(enumerate(line)) for name, line in self.lines.items()}
        known = {name: {at: each for at, each in own.items() if each and each.defined} for name, own in lines.items()}
        return {name: own for name, own in known.items() if own}

    @cached_property
    def axis(self) -> Axis:
        """In whole tenths of the limits, around every interval."""
        least, most = self.limits
        tenth, drawn = (most - least) / 10, [each for own in self.points.values() for each in own.values()]
        low = min(9, math.floor((min(each.lower for each in drawn) - least) / tenth))
        high = max(low + 1, math.ceil((max(each.upper for each in drawn) - least) / tenth))
        return least + low * tenth, least + high * tenth

    def x(self, position: float) -> float:
        """From 0 to 100."""
        return round(100 * (position + 0.5) / len(self.periods), 2)

    def y(self, value: float) -> float:
        """From 0 at the top to 100."""
        low, high = self.axis
        return round(100 * (high - value) / (high - low), 1)
