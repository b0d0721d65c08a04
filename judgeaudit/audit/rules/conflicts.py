"""When the next step is to settle the raters' conflicts, and not to buy more labels."""

from dataclasses import replace

from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Finding, without_gates_met
from judgeaudit.core.wording import count

_HELD_BACK_BY_NOISE = ("too_few_labels", "too_close_to_call", "labels_unreliable", "labels_futile")
_FEWEST, _LEAST_SHARE = 5, 0.05
"""Of the labelled answers. Fewer would hardly move a figure."""


def pointing_to_conflicts(found: Measurements, findings: list[Finding]) -> list[Finding]:
    if (conflicts := found.conflicts) is None:
        return findings
    if conflicts.open >= max(_FEWEST, _LEAST_SHARE * found.labels.compared):
        step = (
            f"Settle the {count(conflicts.open, 'answer')} on which the raters differ: `judgeaudit review --raters` "
            "writes them, for a third person to give the final label. If they differ on one kind of answer, make the "
            'rubric clearer there. A label from elsewhere is final if its row has true in a column "final".'
        )
        findings = [replace(each, step=step) if each.code in _HELD_BACK_BY_NOISE else each for each in findings]
    text = (
        f"On {count(conflicts.overturned, 'answer')} the final label overturns what every rater said. If those "
        "were chosen because the judge disagreed, that flatters it."
    )
    are_met = {gate.status for gate in found.gates} == {"met"}
    if are_met and any(gate.status != "met" for gate in conflicts.gates_before):
        step = "Settle only the raters' conflicts. If all was labelled anew and blind, give just those labels."
        objection = Finding("withholds", "finals_overturn", f"{text} Without them it does not meet the gates.", step)
        return [objection, *without_gates_met(findings)]
    return [*findings, Finding("warns", "finals_overturn", text)] if conflicts.overturned >= _FEWEST else findings
