"""The rules of the verdict. Each reads what was measured, and says what it means and what to do."""

from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.bias import favour_findings, length_findings, position_findings, probe_findings
from judgeaudit.audit.rules.gates import gate_findings
from judgeaudit.audit.rules.labels import on_its_half, reversal_findings, weighed
from judgeaudit.audit.rules.next_steps import pointing_to_calibration, pointing_to_conflicts
from judgeaudit.audit.rules.sampling import abstention_findings, failure_findings, item_findings, slice_findings
from judgeaudit.audit.rules.sequence import looked_at_often
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.rubric import Criterion


def all_findings(found: Measurements, criterion: Criterion) -> list[Finding]:
    """Among findings of equal weight, the earlier leads the verdict."""
    on_length, on_gates = length_findings(found), gate_findings(found, criterion)
    # A judge that misses a gate on all answers misses it on the long ones too; length is then not the cause.
    misses_a_gate = any(gate.status == "missed" for gate in found.gates)
    from_labels = on_gates + on_length if misses_a_gate else on_length + on_gates
    if any(finding.effect == "convicts" for finding in on_gates):
        from_labels = reversal_findings(found, criterion) + from_labels
    findings = pointing_to_calibration(
        found,
        [
            *probe_findings(found),
            *position_findings(found),
            *failure_findings(found),
            *abstention_findings(found),
            *weighed(found, from_labels),
            *([] if found.labels.all_in_doubt else favour_findings(found) + slice_findings(found)),
            *item_findings(found.labels),
        ],
    )
    return on_its_half(found.split, pointing_to_conflicts(found, looked_at_often(found, findings)))
