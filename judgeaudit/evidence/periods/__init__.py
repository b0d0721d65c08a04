"""Cuts the evidence into periods, which are what a monitor is given.

`stream.py` makes the periods. It reads each file of scores with `feed.py`, which keeps only the `outlines.py` of its
items, and places their dates with `calendar.py`. `judge_versions.py` says whose scores count, and `label_pools.py`
whose labels.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from judgeaudit.evidence.evidence import Evidence


@dataclass(frozen=True)
class Period:
    """The evidence from one stretch of a judge's work."""

    name: str
    evidence: Evidence
    """The period's evidence. Its scores stand under one name, though the judge may have been replaced along the way."""
    setup: Mapping[str, Set[str]] = field(default_factory=dict)
    """For each recorded setting of the judge, the values that it had."""
