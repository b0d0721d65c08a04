"""Runs every check on one judge and criterion, and then the rules of the verdict."""

from judgeaudit.audit.checks.agreement import check_agreement
from judgeaudit.audit.checks.budget import check_budget
from judgeaudit.audit.checks.calibration import check_calibration
from judgeaudit.audit.checks.examples import disagreements, least_stable, lowest
from judgeaudit.audit.checks.failures import check_failures
from judgeaudit.audit.checks.favours import check_favours
from judgeaudit.audit.checks.gates import check_gates
from judgeaudit.audit.checks.humans import check_humans
from judgeaudit.audit.checks.length import check_length
from judgeaudit.audit.checks.length_bands import length_bands
from judgeaudit.audit.checks.noise import check_noise
from judgeaudit.audit.checks.position import check_position
from judgeaudit.audit.checks.probes import check_probes
from judgeaudit.audit.checks.score import check_pass_rate, check_score, check_shares
from judgeaudit.audit.checks.slices import check_slices
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.bias import favour_findings, length_findings, position_findings, probe_findings
from judgeaudit.audit.rules.gates import gate_findings
from judgeaudit.audit.rules.sampling import (
    example_findings,
    failure_findings,
    item_findings,
    slice_findings,
    under_label_design,
)
from judgeaudit.audit.verdict import decide
from judgeaudit.study.panel import Panel


def audit_criterion(panel: Panel) -> CriterionAudit:
    criterion, scale = panel.criterion, panel.criterion.scale
    gates, humans, length, noise = check_gates(panel), check_humans(panel), check_length(panel), check_noise(panel)
    position, failures, slices = check_position(panel), check_failures(panel), check_slices(panel)
    probes, favours = check_probes(panel), check_favours(panel)
    on_length, on_gates = length_findings(panel, length, humans, probes), gate_findings(panel, gates, humans)
    # A judge that misses a gate on all answers misses it on the long ones too; length is then not the cause.
    from_labels = on_gates + on_length if any(gate.status == "missed" for gate in gates) else on_length + on_gates
    findings = [
        *probe_findings(probes),
        *position_findings(panel, position),
        *failure_findings(panel.counts, failures),
        *under_label_design(panel, from_labels),
        *example_findings(panel),
        *favour_findings(favours),
        *slice_findings(slices),
        *item_findings(panel),
    ]
    skipped = {
        "length bias (no scored answer texts)": length is None and (scale.ordered or scale.paired),
        "position bias (one order only)": position is None and scale.paired,
        "probes (none were run)": not probes,
        "noise (no repeats)": noise is None,
        "agreement among people (one label an answer)": humans is None and panel.counts.labelled > 0,
    }
    return CriterionAudit(
        criterion=criterion.name,
        scale=scale,
        pass_at=criterion.pass_at,
        **vars(decide(criterion.name, findings)),
        counts=panel.counts,
        gates=gates,
        agreement=check_agreement(panel),
        humans=humans,
        score=check_score(panel),
        pass_rate=check_pass_rate(panel),
        shares=check_shares(panel),
        length=length.model_copy(update={"bands": length_bands(panel)}) if length else None,
        position=position,
        noise=noise,
        calibration=check_calibration(panel),
        failures=failures,
        budget=check_budget(panel),
        probes=probes,
        favours=favours,
        slices=slices,
        disagreements=disagreements(panel),
        lowest=lowest(panel),
        least_stable=least_stable(panel),
        not_checked=[check for check, was_skipped in skipped.items() if was_skipped],
    )
