"""Cuts the evidence into periods, which are what a monitor is given.

`stream.py` makes the periods. It reads each file of scores with `feed.py`, which keeps only the `outlines.py` of its
items, and places their dates with `calendar.py`. `judge_versions.py` says whose scores count, and `label_pools.py`
whose labels. `unscored.py` finds the answers that lack a score.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from judgeaudit.evidence.evidence import Evidence


@dataclass(frozen=True)
class Selection:
    """How another command can be given just one period's answers."""

    file: str | None = None
    """The file of scores that holds them, if there are several."""
    where: Mapping[str, list[str]] = field(default_factory=dict)
    """The filter that keeps them."""
    to_mark: str | None = None
    """Describes them, if no column's values pick them out. The filter then needs a new column, `MARK_FIELD`."""


MARK_FIELD = "monitor_period"


@dataclass(frozen=True)
class Period:
    """The evidence from one stretch of a judge's work."""

    name: str
    evidence: Evidence
    """The period's evidence. Its scores stand under one name, though the judge may have been replaced along the way."""
    setup: Mapping[str, Set[str]] = field(default_factory=dict)
    """For each recorded setting of the judge, the values that it had."""
    missing: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    """For each criterion, the ids that have no row and count as failed, each with the name of its group."""
    unscored_after: Sequence[str] = ()
    """The periods that have items and no scores, if this is the last one with scores."""
    unplaced: int = 0
    """How many answers of the whole stream have no row and no known period, if that is more than a stray few."""
    selection: Selection = field(default_factory=Selection)
