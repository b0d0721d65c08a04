"""One stretch of a judge's work: what a monitor is given."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from judgeaudit.core.scores import Scores
from judgeaudit.evidence.labels import Labels


@dataclass(frozen=True)
class Period:
    name: str
    scores: Scores
    """Under one judge's name, though the judge may have been replaced along the way."""
    labels: Labels
    setup: Mapping[str, Set[str]] = field(default_factory=dict)
    """For each recorded setting of the judge, the values that it had."""
