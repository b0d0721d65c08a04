"""Weighs what the rules found into one verdict, with its reasons and the next step."""

from dataclasses import dataclass
from typing import Literal

from judgeaudit.core.formatting import uncapitalised
from judgeaudit.core.result import Reason, Section, Verdict

Effect = Literal["convicts", "withholds", "supports", "warns", "informs"]
"""What a finding does to the verdict. The first three can decide it: distrust, inconclusive and trust."""

VERDICT_WORDS: dict[Verdict, str] = {
    "trust": "Trust",
    "distrust": "Do not trust",
    "inconclusive": "Not enough evidence",
}

WORST_FIRST: tuple[Verdict, ...] = ("distrust", "inconclusive", "trust")

_GRAVEST_FIRST: tuple[Effect, ...] = ("convicts", "withholds", "supports", "warns", "informs")


class LabelsNeeded(Section):
    count: int | None
    """How many more; None where it is too close to call."""
    kind: str
    """`any`, or the class that is lacking."""


@dataclass(frozen=True)
class Finding:
    effect: Effect
    code: str
    text: str
    step: str = ""
    labels: LabelsNeeded | None = None


class Decision(Section):
    verdict: Verdict
    summary: str
    reasons: list[Reason]
    warnings: list[str]
    """The reasons that don't change the verdict, but limit its use."""
    next_step: str
    labels_needed: LabelsNeeded | None


def without_gates_met(findings: list[Finding]) -> list[Finding]:
    """For a rule that finds that the gates prove nothing here."""
    return [each for each in findings if each.code not in ("gates_met", "established")]


def decide(criterion: str, findings: list[Finding]) -> Decision:
    """Trust needs a finding in its favour and none against. Among equals, the earlier finding leads."""
    findings = sorted(findings, key=lambda finding: _GRAVEST_FIRST.index(finding.effect))
    first = findings[0]
    verdicts: dict[Effect, Verdict] = {"convicts": "distrust", "supports": "trust"}
    verdict = verdicts.get(first.effect, "inconclusive")
    needs = [finding.labels for finding in findings if finding.labels and verdict == "inconclusive"]
    return Decision(
        verdict=verdict,
        summary=f'{VERDICT_WORDS[verdict]} on "{criterion}": {uncapitalised(first.text)}',
        reasons=[Reason(code=finding.code, text=finding.text) for finding in findings],
        warnings=[finding.text for finding in findings if finding.effect == "warns"],
        next_step=first.step,
        labels_needed=needs[0] if needs else None,
    )


def worst(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="inconclusive")
