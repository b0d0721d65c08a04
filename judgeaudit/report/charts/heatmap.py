"""A confusion matrix."""

from dataclasses import dataclass

from judgeaudit.report.charts.cells import Cells


@dataclass(frozen=True)
class Heatmap:
    """Counts by two labellings, with the same labels down and across."""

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
