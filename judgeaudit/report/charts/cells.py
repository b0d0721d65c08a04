"""A table of text, which is also what a chart becomes in a medium that can't draw."""

from dataclasses import dataclass

from judgeaudit.core.wording import Format
from judgeaudit.stats.estimate import Estimate


@dataclass(frozen=True)
class Cells:
    """A table. One whose header is all empty shows none."""

    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def cell(estimate: Estimate | None, write: Format) -> str:
    if estimate is None or not estimate.defined:
        return "-"
    return f"{write(estimate.point)} [{write(estimate.lower)}, {write(estimate.upper)}]"
