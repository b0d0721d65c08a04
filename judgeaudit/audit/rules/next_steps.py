"""Finds a cheaper next step than more labels or a new rubric: calibrating, or settling the raters' conflicts."""

from dataclasses import replace

from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Finding, without_gates_met
from judgeaudit.core.formatting import count, uncapitalised

CALIBRATE = "`judgeaudit calibrate`"
BEYOND_CALIBRATION = (
    "These scores do not hold what people go by. Read the worst disagreements, then sharpen the rubric or add a "
    "stronger judge, and calibrate again."
)
_LEAST_GAIN = 0.05
_BELOW_A_GATE = ("kappa_below_gate", "tpr_below_gate", "tnr_below_gate")
_OF_AGREEMENT = (*_BELOW_A_GATE, "too_close_to_call", "labels_unreliable")


def pointing_to_calibration(found: Measurements, findings: list[Finding]) -> list[Finding]:
    if found.labels.refitted:
        # A derived judge has no prompt of its own to tune.
        return [replace(each, step=BEYOND_CALIBRATION) if each.code in _BELOW_A_GATE else each for each in findings]
    if (step := _calibration_step(found)) is None:
        return findings
    return [_with_first(step, each) if each.code in (*_OF_AGREEMENT, "too_few_labels") else each for each in findings]


def _with_first(step: str, finding: Finding) -> Finding:
    return replace(finding, step=f"{step} Otherwise: {uncapitalised(finding.step)}")


def jury_step(code: str, step: str) -> str:
    """For one of several judges, none of which is trusted on this criterion."""
    if code not in _OF_AGREEMENT or CALIBRATE in step:
        return step
    return f"{step} Or try {CALIBRATE}: a jury of these judges may beat each of them, with no new call."


def _calibration_step(found: Measurements) -> str | None:
    """Where the judge orders the answers better than it scores them. A refit can lift kappa only to the correlation."""
    agreement, kind = found.agreement, found.calibration
    if agreement is None or kind is None:
        return None
    is_misplaced = any(each.code in ("lenient", "harsh", "compressed") for each in kind.findings)
    could_rise = is_misplaced and agreement.pearson.point - agreement.weighted_kappa.point >= _LEAST_GAIN
    if could_rise or any(each.code == "better_threshold" for each in kind.findings):
        return f"It orders the answers better than it scores them. Try {CALIBRATE}, which mends that from these labels."
    return None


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
