"""One stretch of a judge's work: what a monitor is given."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from judgeaudit.evidence.evidence import Evidence


@dataclass(frozen=True)
class Period:
    name: str
    evidence: Evidence
    """Its scores stand under one judge's name, though the judge may have been replaced along the way."""
    setup: Mapping[str, Set[str]] = field(default_factory=dict)
    """For each recorded setting of the judge, the values that it had."""
