"""The blocks that hold numbers. HTML draws each chart, under its legend; other media show its `table`."""

from judgeaudit.report.charts.bars import Axis, Figure, Figures
from judgeaudit.report.charts.cells import Cells, cell
from judgeaudit.report.charts.heatmap import Heatmap
from judgeaudit.report.charts.lines import Band, ErrorCurve, LineChart
from judgeaudit.report.charts.timeline import Stretch, Timeline

__all__ = [
    "Axis",
    "Band",
    "Cells",
    "ErrorCurve",
    "Figure",
    "Figures",
    "Heatmap",
    "LineChart",
    "Stretch",
    "Timeline",
    "cell",
]
