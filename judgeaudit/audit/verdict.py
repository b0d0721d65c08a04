"""Weighs the rules' findings into one verdict, with its reasons and the next step."""

from dataclasses import dataclass, field
from typing import Literal

from judgeaudit.advice import Command, NextStep
from judgeaudit.core.result import Reason, Section, Verdict

Effect = Literal["convicts", "withholds", "supports", "warns", "informs"]
"""An effect is what a finding does to the verdict. The first three decide it: distrust, inconclusive, trust."""

VERDICT_WORDS: dict[Verdict, str] = {
    "trust": "Trust",
    "distrust": "Do not trust",
    "inconclusive": "Not enough evidence",
}

WORST_FIRST: tuple[Verdict, ...] = ("distrust", "inconclusive", "trust")

_GRAVEST_FIRST: tuple[Effect, ...] = ("convicts", "withholds", "supports", "warns", "informs")
_VERDICTS: dict[Effect, Verdict] = {"convicts": "distrust", "supports": "trust"}


class LabelsNeeded(Section):
    count: int | None
    """This many more labels should settle the verdict. It is None if the verdict is too close to call."""
    kind: str
    """The kind is `any`, or the class (`pass` or `fail`) that has too few labels."""


@dataclass(frozen=True)
class Finding:
    """A finding is one conclusion that a rule draws from the measurements."""

    effect: Effect
    code: str
    """The code is a reason code in the JSON, which users rely on."""
    text: str
    step: NextStep = field(default_factory=NextStep)
    """This becomes the audit's next step if the finding leads the verdict."""
    labels: LabelsNeeded | None = None


class Decision(Section):
    verdict: Verdict
    summary: str
    reasons: list[Reason]
    warnings: list[str]
    """Warnings are the reasons that leave the verdict as it is, but limit the judge's use."""
    next_step: str
    next_command: Command | None = None
    """This is the first command that `next_step` names, if it names any."""
    labels_needed: LabelsNeeded | None


def decide(criterion: str, findings: list[Finding]) -> Decision:
    """Weigh the findings into a decision. The gravest finding leads it, and among equals the earliest does."""
    findings, verdict = sorted(findings, key=_priority), verdict_of(findings)
    first = findings[0]
    needs = [finding.labels for finding in findings if finding.labels and verdict == "inconclusive"]
    return Decision(
        verdict=verdict,
        summary=f'{VERDICT_WORDS[verdict]} on "{criterion}": {first.text}',
        reasons=[Reason(code=finding.code, text=finding.text) for finding in findings],
        warnings=[finding.text for finding in findings if finding.effect == "warns"],
        next_step=str(first.step),
        next_command=first.step.command,
        labels_needed=needs[0] if needs else None,
    )


def verdict_of(findings: list[Finding]) -> Verdict:
    """Return the verdict of the gravest finding. Trust needs a finding in its favour, and none against."""
    return _VERDICTS.get(min(findings, key=_priority).effect, "inconclusive")


def _priority(finding: Finding) -> int:
    return _GRAVEST_FIRST.index(finding.effect)


def without_gates_met(findings: list[Finding]) -> list[Finding]:
    """Drop the findings that say a gate is met, for a rule that finds that the gates prove nothing here."""
    return [each for each in findings if each.code not in ("gates_met", "established")]


def worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="inconclusive")
