"""The models that the monitor returns. The JSON report is a dump of `Monitor`."""

from typing import Literal

from judgeaudit.advice import Command
from judgeaudit.audit.checks.score import Score
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.panel import Counts
from judgeaudit.stats.estimate import Estimate

AlarmKind = Literal["agreement", "score", "failures", "answers"]
Ending = Literal["accepted", "recovered", "replaced"]
LapseCode = Literal["labels_stopped", "labels_unusable", "scores_stopped", "rows_missing", "one_period"]
Watched = Literal["error", "leniency", "score", "abstained", "failed", "length", "mix"]


class PeriodCriterion(Section):
    """One period's figures on one criterion."""

    criterion: str
    scale: Scale
    counts: Counts
    score: Score | None
    """The score by the judge, by the labels and corrected by them. It is None on a scale with no mean: see `shares`."""
    pass_rate: Score | None
    """The share of answers that pass, on a numeric scale with `pass_at`."""
    shares: dict[str, Score] | None
    kappa: Estimate
    error: Estimate
    """The share of labels that the judge differs from or, on a numeric scale, its mean distance from them."""
    failures: Estimate
    checks: Counts | None = None
    """On a checklist, the counts of checks. `kappa` and `error` are then of checks, and `score` is of answers."""


class PeriodFigures(Section):
    period: str
    answers: int
    criteria: list[PeriodCriterion]


class Alarm(Section):
    """A change in one watched figure that is both statistically sure and large enough to matter."""

    period: str
    """The period after which the alarm was raised."""
    criterion: str | None
    """The criterion whose figure changed, or None if the change is in the answers themselves."""
    kind: AlarmKind
    watched: Watched
    since: str
    """The likeliest first period of the change."""
    before: float
    after: float
    change: Estimate
    """The figure after minus the figure before or, for a length, their ratio.

    The interval is wider than usual, because the periods were chosen for showing a change.
    """
    finding: str
    cause: str
    """What can and cannot be told about why the figure changed."""
    next_step: str
    next_command: Command | None = None
    """The command that `next_step` says to run first, if it names one."""
    accept: str = ""
    """The value of `accept` that clears this alarm and no other."""
    figure: str = ""
    """The name of the figure that moved, such as "pass-rate:correct" or "mix:topic:billing"."""


class Trend(Section):
    """A watched figure that `Monitor.periods` lacks: the answers' length, or another one that has raised an alarm."""

    figure: str
    """Its name, as in `Alarm.figure`."""
    criterion: str | None
    watched: Watched
    title: str
    limits: tuple[float, float] | None
    """The ends of the figure's numeric scale. It is None for a share, and for a length in characters."""
    values: list[Estimate | None]
    """The figure in each of `Monitor.periods`."""


class Lapse(Section):
    """A reason why the absence of an alarm says nothing."""

    code: LapseCode
    criterion: str | None
    """The criterion that is no longer watched, or None if none is."""
    finding: str
    next_step: str
    next_command: Command | None = None
    """The command that `next_step` says to run first, if it names one."""


class AlarmEnd(Section):
    """When and how an alarm ended."""

    alarm: int
    """The alarm's position in `Monitor.alarms`."""
    period: str
    how: Ending


class JudgeChange(Section):
    """A setting of the judge that took a new value in a period."""

    period: str
    setting: str
    before: str
    after: str


class LabelsToCatch(Section):
    """What it takes to catch a rise in the judge's errors four times in five."""

    criterion: str
    decline: float
    """The size of the rise, as a share of the labels or, on a numeric scale, of the scale."""
    within: int
    """The number of periods in which to catch it."""
    per_period: int | None
    """The labels needed in each period, or None where the errors cannot rise so far."""
    more_in_baseline: int
    """The number of labels to add to the periods so far."""
    now_per_period: int
    finding: str


class Monitor(Section):
    """Every period's figures, and the alarms that they raised."""

    schema_version: Literal[1] = 1
    status: Literal["alarm", "inconclusive", "quiet"]
    summary: str
    next_step: str
    next_command: Command | None = None
    """The command that `next_step` says to run first, if it names one."""
    warnings: list[str]
    """What the monitor cannot tell from these inputs, and recent changes to the judge that no alarm mentions."""
    periods: list[PeriodFigures]
    trends: list[Trend] = []
    alarms: list[Alarm]
    """Every alarm, as it was when it was raised."""
    standing: list[Alarm]
    """The alarms that have not ended, with their figures brought up to the last period."""
    lapses: list[Lapse] = []
    """What has stopped coming. With any, and no standing alarm, the status is "inconclusive"."""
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
        """The code that the command exits with when it is used as a gate."""
        codes = {"quiet": ExitCode.DONE, "alarm": ExitCode.GATE_FAILED, "inconclusive": ExitCode.GATE_UNDECIDED}
        return codes[self.status]
