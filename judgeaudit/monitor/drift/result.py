"""The models that a check for drift returns, and the rules that give their statuses."""

from typing import Literal

from judgeaudit.advice import Command
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.panel import Counts
from judgeaudit.stats.estimate import Estimate

DriftStatus = Literal["changed", "unchanged", "inconclusive"]
MeasureName = Literal["excess_flips", "noise", "score", "share", "failed", "undecided", "kappa", "length", "slice"]


class Measure(Section):
    """One figure, as measured in each of the two runs."""

    name: MeasureName
    label: str
    is_share: bool
    before: Estimate
    after: Estimate
    difference: Estimate
    """The figure after minus the figure before.

    For `excess_flips`, `before` is the judge's own noise, and `after` is the flip rate between the runs.
    """
    tolerance: float
    status: DriftStatus


class CriterionDrift(Section):
    """Whether the judge changed on one criterion, going by the answers that both runs hold."""

    criterion: str
    scale: Scale
    status: DriftStatus
    finding: str
    before: Counts
    after: Counts
    flips: Estimate
    """The chance that two judgments of one answer, one from each run, differ."""
    measures: list[Measure]
    warnings: list[str]


class NewAnswers(Section):
    """How the answers that only the second run holds compare with all those of the first."""

    status: DriftStatus
    finding: str
    measures: list[Measure]
    not_checked: list[str]


class Run(Section):
    """The judge and the size of one of the two runs."""

    judge: str
    mock: bool
    answers: int
    judgments: int
    failed: int


class SetupChange(Section):
    """A setting of the judge that differs between the runs."""

    setting: str
    before: str
    after: str


class Drift(Section):
    """Whether the judge or the answers changed between two runs."""

    schema_version: Literal[1] = 1
    status: DriftStatus
    summary: str
    next_step: str
    next_command: Command | None = None
    """The command that `next_step` says to run first, if it names one."""
    before: Run
    after: Run
    same_answers: int
    text_changed: int
    """The number of ids that are in both runs with different texts. They do not count as the same answers."""
    text_unknown: int
    """How many of the same answers were matched by id alone."""
    criteria: list[CriterionDrift]
    new_answers: NewAnswers | None
    setup_changes: list[SetupChange] | None
    """The settings that differ, or None unless both runs record how they were made."""
    tolerance: float
    looks: int
    """The number of comparisons, which the intervals are widened for."""
    level: float
    """The confidence level at which all the differences' intervals hold at once."""
    seed: int
    notes: list[str]

    @property
    def gate_exit_code(self) -> ExitCode:
        """The code that the command exits with when it is used as a gate."""
        codes = {"unchanged": ExitCode.DONE, "changed": ExitCode.GATE_FAILED, "inconclusive": ExitCode.GATE_UNDECIDED}
        return codes[self.status]


def status_of(difference: Estimate, tolerance: float, either_way: bool = True) -> DriftStatus:
    """Return "unchanged" if a difference is surely within the tolerance, or else "changed" if it is surely not 0.

    Unless `either_way` is set, only a rise counts as a change.
    """
    if difference.above(-tolerance) and difference.below(tolerance):
        return "unchanged"
    return "changed" if difference.above(0) or (either_way and difference.below(0)) else "inconclusive"


def worst_status(statuses: list[DriftStatus]) -> DriftStatus:
    order: list[DriftStatus] = ["changed", "inconclusive", "unchanged"]
    return min(statuses, key=order.index, default="inconclusive")
