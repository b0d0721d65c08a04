"""Defines what calibrating returns. The JSON report is this model, dumped."""

from typing import Literal, Self

from judgeaudit.advice import Command
from judgeaudit.calibrate.gain import Gain, Member
from judgeaudit.calibrate.routing import Routing
from judgeaudit.calibrate.rule import Method
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.result import Reason, Section, Verdict
from judgeaudit.core.status import ABSTAINED
from judgeaudit.stats.estimate import Estimate


class _CriterionAndMethod(Section):
    """This is a base class only so that its two fields come first in the JSON."""

    criterion: str
    method: Method | Literal["total"]
    """The method of a rubric's total is "total": it is worked out from the other criteria, and never fitted."""


class DecisionCounts(Section):
    """How many answers the derived judge decided, left to people, and failed on."""

    decided: int
    abstained: int
    failed: int

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        decided, abstained = (int((ratings.status == status).sum()) for status in ("ok", ABSTAINED))
        return cls(decided=decided, abstained=abstained, failed=int(ratings.failed.sum()))


class CriterionCalibration(DecisionCounts, Gain, _CriterionAndMethod):
    """The derived judge's results on one criterion.

    When a recipe is applied, nothing is measured: the estimates are undefined, and the verdict is inconclusive.
    """

    finding: str
    verdict: Verdict
    """The verdict, `summary`, `reasons` and `warnings` come from a full audit of the derived judge."""
    summary: str
    reasons: list[Reason]
    warnings: list[str]
    next_step: str
    next_command: Command | None = None
    """This is the first command that `next_step` names, if it names any."""
    routing: Routing | None
    on_decided: Estimate | None = None
    """Where some answers are left to people, this is the kappa on the others, which the verdict goes by."""
    members: list[Member]
    labelled: int
    unit: str = "answer"
    """What the counts and the shares are of: "answer" or, on a checklist, "check"."""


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
    undecided: int = 0
    """Where the judge abstained, so many answers lack a score on some criterion, and a sheet for people takes them."""
    notes: list[str]
