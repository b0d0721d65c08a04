"""What a check for drift returns."""

from typing import Literal

from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.panel import Counts
from judgeaudit.stats.estimate import Estimate

DriftStatus = Literal["changed", "unchanged", "inconclusive"]
MeasureName = Literal["excess_flips", "noise", "score", "share", "failed", "undecided", "kappa", "length", "slice"]


class Measure(Section):
    """One figure in both runs."""

    name: MeasureName
    label: str
    is_share: bool
    before: Estimate
    after: Estimate
    difference: Estimate
    """After minus before. For `excess_flips`, `before` is the judge's own noise and `after` the flips between runs."""
    tolerance: float
    status: DriftStatus


class CriterionDrift(Section):
    """On the answers that both runs hold."""

    criterion: str
    scale: Scale
    status: DriftStatus
    finding: str
    before: Counts
    after: Counts
    flips: Estimate
    """The chance that a judgment from each run differ."""
    measures: list[Measure]
    warnings: list[str]


class NewAnswers(Section):
    """The answers that only the second run holds, against all those of the first."""

    status: DriftStatus
    finding: str
    measures: list[Measure]
    not_checked: list[str]


class Run(Section):
    judge: str
    mock: bool
    answers: int
    judgments: int
    failed: int


class SetupChange(Section):
    setting: str
    before: str
    after: str


class Drift(Section):
    schema_version: Literal[1] = 1
    status: DriftStatus
    summary: str
    next_step: str
    before: Run
    after: Run
    same_answers: int
    text_changed: int
    """Ids in both runs whose text differs. They are not the same answers."""
    text_unknown: int
    """Of the same answers, those that were matched by id alone."""
    criteria: list[CriterionDrift]
    new_answers: NewAnswers | None
    setup_changes: list[SetupChange] | None
    """None unless both runs record how they were made."""
    tolerance: float
    looks: int
    """The number of comparisons, which the intervals are widened for."""
    level: float
    """Of all the differences at once."""
    seed: int
    notes: list[str]

    @property
    def gate_exit_code(self) -> ExitCode:
        """What the command exits with under --gate."""
        codes = {"unchanged": ExitCode.DONE, "changed": ExitCode.GATE_FAILED, "inconclusive": ExitCode.GATE_UNDECIDED}
        return codes[self.status]


def status_of(difference: Estimate, tolerance: float, either_way: bool = True) -> DriftStatus:
    if difference.above(-tolerance) and difference.below(tolerance):
        return "unchanged"
    return "changed" if difference.above(0) or (either_way and difference.below(0)) else "inconclusive"


def gravest(statuses: list[DriftStatus]) -> DriftStatus:
    order: list[DriftStatus] = ["changed", "inconclusive", "unchanged"]
    return min(statuses, key=order.index, default="inconclusive")
