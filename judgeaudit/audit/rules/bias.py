"""What a flagged bias means for the verdict."""

import numpy as np

from judgeaudit.audit.checks.gates import check_gates
from judgeaudit.audit.result import Favour, Humans, Length, Position, Probe
from judgeaudit.audit.rules.gates import gate_figures, is_excused
from judgeaudit.audit.verdict import Finding
from judgeaudit.stats.length import CUTS
from judgeaudit.study.panel import Panel

_MEND = "Tell the judge in the rubric that length earns nothing, or try another judge; then score and audit again."


def length_findings(panel: Panel, length: Length | None, humans: Humans | None, probes: list[Probe]) -> list[Finding]:
    if length is None or length.status != "flagged":
        return []
    known = np.isfinite(panel.lengths)
    twice = panel.labelled & (panel.labels.votes.counts > 1)
    cuts = np.percentile(panel.lengths[known & panel.labelled], CUTS)
    for percentile, cut in zip(CUTS, cuts, strict=True):
        longest = panel.only(twice & (panel.lengths > cut)).bonferroni(len(CUTS))
        missed = [gate for gate in check_gates(longest) if gate.status == "missed"]
        if missed and not is_excused(longest, humans):
            text = f"On the longest {100 - percentile}% of answers it misses a gate ({gate_figures(missed[-1])})."
            return [
                Finding("convicts", "length_bias", length.finding, _MEND),
                Finding("convicts", "long_answers_below_gate", text, _MEND),
            ]
    padding = next((probe for probe in probes if probe.probe == "padding"), None)
    if padding and padding.status == "clear":
        return [Finding("informs", "length_bias_cleared", f"{length.finding} But padding alone does not move it.")]
    suspicion = f"It seems swayed by length. {length.finding}"
    test = "Test that with `judgeaudit probe --probe padding`, which needs no labels."
    if (twice & (panel.lengths > cuts[0])).sum() >= (panel.labelled & (panel.lengths > cuts[0])).sum() / 2:
        return [Finding("withholds", "length_bias", suspicion, _MEND if padding else test)]
    # Where long answers are nearly all right, those labelled wrong are mostly slips, which a fair judge passes.
    step = f"{'' if padding else f'{test} '}Have a second person label the longest answers."
    return [
        Finding("withholds", "length_bias", suspicion, step),
        Finding(
            "informs",
            "one_rater",
            "With one label an answer, what looks like length bias may instead be the rater's slips.",
        ),
    ]


def position_findings(panel: Panel, position: Position | None) -> list[Finding]:
    if position is None or position.status != "flagged":
        return []
    if panel.settings.judgments == "consensus":
        return [Finding("warns", "position_bias", f"{position.finding} Use it only with both orders, as audited here.")]
    step = "Ask in both orders and count a split as a tie; audit that with --judgments consensus."
    return [Finding("convicts", "position_bias", position.finding, step)]


def probe_findings(probes: list[Probe]) -> list[Finding]:
    step = "Tell the judge in the rubric to ignore that, or try another judge; then probe again."
    unread = "Check that the prompt shows it the question and the answer, or try a stronger judge."
    findings = []
    for probe in probes:
        if probe.status == "flagged":
            mend = unread if probe.doses[0].expect in ("fail", "lower", "higher") else step
            findings.append(Finding("convicts", "probe_flagged", probe.finding, mend))
        elif probe.status == "inconclusive" and not probe.exempt:
            findings.append(Finding("warns", "probe_inconclusive", probe.finding))
    return findings


def favour_findings(favours: list[Favour]) -> list[Finding]:
    return [Finding("warns", "favours_system", favour.finding) for favour in favours if favour.status == "flagged"]
