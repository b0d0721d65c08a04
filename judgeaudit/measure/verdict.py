"""Sets a score against its limit, and names the one step that can settle a verdict which is withheld."""

from dataclasses import replace
from typing import Literal

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.result import Reason
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.result import Outcome, SystemScore
from judgeaudit.measure.sentences import summary_of
from judgeaudit.stats.estimate import Confidence, Estimate

Source = Literal["labels", "judge"]
_DRAWS_FOR_THIN_TAILS = 40_000


class Measured:
    """A score that a limit can be set on. Any row with `judge` and `corrected` will do.

    `doubts` are the reasons why it has no corrected score. A subclass that can reach the data knows more.
    """

    def __init__(self, row: SystemScore, confidence: Confidence, doubts: list[Finding] | None = None) -> None:
        self.row, self.confidence, self.doubts = row, confidence, doubts or []

    def figure(self, source: Source, tests: int = 1) -> Estimate:
        """Return the figure that a verdict goes by, with an interval wide enough for this many to hold at once."""
        found = self.row.corrected if source == "labels" else self.row.judge
        if tests == 1 or not found.defined:
            return found
        value, low, high = found.numbers
        wider = among(self.confidence, tests).z / self.confidence.z
        return Estimate.of(value, value - (value - low) * wider, value + (high - value) * wider, found.n, found.method)

    def labels_contradict_judge(self, limit: Limit, outcome: Outcome) -> bool:
        """Say whether the judge's outcome is lost once its figure is moved to where the labels put it."""
        return is_lost(self.figure("judge"), self.row.corrected.point - self.row.judge.point, limit, outcome)

    def in_the_way(self, limit: Limit | None, source: Source) -> list[Finding]:
        """Return what keeps the interval wide, or across the limit, other than too few labels or answers."""
        return []

    def first_labels(self) -> NextStep:
        """Say how to get labels that can correct the score, where there are none that can."""
        sample = Command("sample", n=FIRST_LABELS)
        return NextStep(
            "Draw a blind sheet with ", sample, ", have it labelled, and give that alone as ", Option("human"), "."
        )

    def step_to_narrow(self, limit: Limit | None, source: Source) -> NextStep:
        """Say what would narrow the interval: until it clears the limit, if there is one."""
        if source == "judge":
            return NextStep("Run ", Command("score"), " on more answers.")
        sample = Command("sample", n=max(FIRST_LABELS, self.row.labelled))
        return NextStep("Draw more labels with ", sample, ", given these inputs.")


def among(confidence: Confidence, tests: int) -> Confidence:
    """Share out the tails among this many tests (Bonferroni), however many they are."""
    if tests == 1:
        return confidence
    below, above = confidence.thinning
    return replace(confidence, thinning=(below / tests, above / tests), draws=_DRAWS_FOR_THIN_TAILS)


def is_lost(figure: Estimate, shift: float, limit: Limit, outcome: Outcome) -> bool:
    """Say whether the figure gives another outcome once it is shifted. A shift of NaN is none."""
    value, low, high = figure.numbers
    moved = Estimate.of(value + shift, low + shift, high + shift, figure.n, figure.method)
    return moved.defined and limit.outcome(moved) != outcome


def concluded(measured: Measured, limit: Limit | None, *, tests: int, strict: bool) -> SystemScore:
    """Return the row with its verdict, summary and next step. `tests` is the number of scores that have a limit."""
    row, doubts = measured.row, list(measured.doubts)
    source: Source = "labels"
    outcome: Outcome | None = None
    if limit and (row.judge.defined or row.corrected.defined):
        outcome, source, doubts = _against(measured, limit, tests, strict)
    elif limit:
        outcome = "inconclusive"
    elif row.corrected.defined:
        doubts += measured.in_the_way(None, source)
    if outcome in ("met", "missed"):
        step = NextStep()
    elif doubts and doubts[0].step:
        step = doubts[0].step
    elif source == "labels" and not row.corrected.defined:
        step = measured.first_labels()
        if limit and strict and not row.labelled:
            step = step.then(
                "If the scorer needs no audit, as an exact match does not, give ", Option("strict", False), "."
            )
    else:
        step = measured.step_to_narrow(limit, source)
    row = row.model_copy(
        update={
            **(limit or Limit())._asdict(),
            "verdict": outcome,
            "decided_by": source if outcome in ("met", "missed") else None,
            "doubts": [Reason(code=each.code, text=each.text) for each in doubts],
            "next_step": str(step),
            "next_command": step.command,
        }
    )
    return row.model_copy(update={"summary": summary_of(row)})


def _against(measured: Measured, limit: Limit, tests: int, strict: bool) -> tuple[Outcome, Source, list[Finding]]:
    """Return the outcome, whose word it rests on, and the reasons for withholding it."""
    outcome, doubts = _outcome(measured, limit, "labels", tests)
    if strict or outcome != "inconclusive":
        return outcome, "labels", [*measured.doubts, *doubts]
    by_judge, on_judge = _outcome(measured, limit, "judge", tests)
    if by_judge == "inconclusive":
        return (outcome, "labels", doubts) if measured.row.corrected.defined else (by_judge, "judge", on_judge)
    if not measured.labels_contradict_judge(limit, by_judge):
        return by_judge, "judge", []
    text = f"By the judge alone the limit is {by_judge}, but the labels tell against that."
    return outcome, "labels", [*doubts, Finding("withholds", "labels_contradict", text), *measured.doubts]


def _outcome(measured: Measured, limit: Limit, source: Source, tests: int) -> tuple[Outcome, list[Finding]]:
    """A gate passes only if every limit is met, so only a miss, of which any one fails it, must allow for the rest."""
    if not (figure := measured.figure(source)).defined:
        return "inconclusive", []
    outcome = limit.outcome(figure)
    if outcome == "missed" and tests > 1 and limit.outcome(measured.figure(source, tests)) != "missed":
        text = f"It looks beyond the limit, but among {tests:,} scores with a limit, that can be luck."
        return "inconclusive", [Finding("withholds", "many_limits", text)]
    return outcome, measured.in_the_way(limit, source) if outcome == "inconclusive" else []
