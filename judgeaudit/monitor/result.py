"""What a monitor returns."""

from typing import Literal

from judgeaudit.audit.checks.score import Score
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.panel import Counts
from judgeaudit.stats.estimate import Estimate

AlarmKind = Literal["agreement", "score", "failures", "answers"]
Ending = Literal["accepted", "recovered", "replaced"]
Watched = Literal["error", "leniency", "score", "abstained", "failed", "length", "mix"]


class PeriodCriterion(Section):
    criterion: str
    scale: Scale
    counts: Counts
    score: Score | None
    """By the judge, by the labels alone and corrected by them. None where labels have no mean: see `shares`."""
    pass_rate: Score | None
    """On a numeric scale with `pass_at`."""
    shares: dict[str, Score] | None
    kappa: Estimate
    error: Estimate
    """The share of labels that the judge differs from or, on a numeric scale, its mean distance from them."""
    failures: Estimate


class PeriodFigures(Section):
    period: str
    answers: int
    criteria: list[PeriodCriterion]


class Alarm(Section):
    period: str
    """The one after which it was raised."""
    criterion: str | None
    """None for the answers themselves."""
    kind: AlarmKind
    watched: Watched
    since: str
    """The likeliest first period of the change."""
    before: float
    after: float
    change: Estimate
    """After minus before or, of a length, their ratio. The interval is wider than usual, as an alarm picks its data."""
    finding: str
    cause: str
    """What can and cannot be told of it."""
    next_step: str


class AlarmEnd(Section):
    alarm: int
    """Its position in `alarms`."""
    period: str
    how: Ending


class JudgeChange(Section):
    period: str
    setting: str
    before: str
    after: str


class LabelsToCatch(Section):
    """What it takes to catch a rise in the judge's errors four times in five."""

    criterion: str
    decline: float
    """As a share of the labels or, on a numeric scale, of the scale."""
    within: int
    """Periods."""
    per_period: int | None
    """None where the errors cannot rise so far."""
    more_in_baseline: int
    """Labels to add on the periods so far."""
    now_per_period: int
    finding: str


class Monitor(Section):
    schema_version: Literal[1] = 1
    status: Literal["alarm", "quiet"]
    summary: str
    next_step: str
    warnings: list[str]
    """What the monitor cannot tell."""
    periods: list[PeriodFigures]
    alarms: list[Alarm]
    """Each as it was when it was raised."""
    standing: list[Alarm]
    """Those that have not ended, with their figures brought up to the last period."""
    ended: list[AlarmEnd]
    judge_changes: list[JudgeChange]
    labels_needed: list[LabelsToCatch]
    accepted: list[str]
    mock: bool
    tolerance: float
    looks: int
    """The number of periods over which the chance of any false alarm is 1 - `level`."""
    level: float
    seed: int
    notes: list[str]

    @property
    def gate_exit_code(self) -> ExitCode:
        """What the command exits with under --gate."""
        return ExitCode.GATE_FAILED if self.standing else ExitCode.DONE
