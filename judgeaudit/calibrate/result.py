"""What calibrating returns. The JSON report is this model, dumped."""

from typing import Literal, Self

from judgeaudit.calibrate.gain import Gain, Member
from judgeaudit.calibrate.routing import Routing
from judgeaudit.calibrate.rule import Method
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.result import Reason, Section, Verdict
from judgeaudit.core.status import ABSTAINED


class CalibrationSubject(Section):
    # A base class only so that these two come first in the JSON.
    criterion: str
    method: Method


class DecisionCounts(Section):
    """Of the answers."""

    decided: int
    abstained: int
    failed: int

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        decided, abstained = (int((ratings.status == status).sum()) for status in ("ok", ABSTAINED))
        return cls(decided=decided, abstained=abstained, failed=int(ratings.failed.sum()))


class CriterionCalibration(DecisionCounts, Gain, CalibrationSubject):
    """When a recipe is applied, nothing is measured: the estimates are undefined, and the verdict is inconclusive."""

    finding: str
    verdict: Verdict
    """Of the audit of the derived judge, with every check. The next three are that audit's too."""
    summary: str
    reasons: list[Reason]
    warnings: list[str]
    next_step: str
    routing: Routing | None
    members: list[Member]
    labelled: int


class Calibrated(Section):
    schema_version: Literal[1] = 1
    judge: str
    mock: bool
    verdict: Verdict
    criteria: list[CriterionCalibration]
    recipe_hash: str
    from_recipe: bool
    level: float
    out: str | None = None
    saved: str | None = None
    notes: list[str]
