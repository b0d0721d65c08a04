"""What a flagged bias means for the verdict."""

from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures, is_excused
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.probe import FALSE_SUCCESS, SWAPPED_PASSAGES

_PADDING_PROBES = ("padding", "own_padding")
_PROBE_MENDS = {
    FALSE_SUCCESS: "Tell the judge to go by the tools' results, and not by what the agent says; then probe again.",
    SWAPPED_PASSAGES: "Tell the judge to check each claim against the passages alone, or try a stronger judge.",
}
_MEND = "Tell the judge in the rubric that length earns nothing, or try another judge; then score and audit again."


def length_findings(found: Measurements) -> list[Finding]:
    length = found.length
    if length is None or length.long_answers is None:
        return []
    for miss in length.long_answers.misses:
        if not is_excused(found, miss.gap_to_raters):
            text = f"On the longest {100 - miss.percentile}% of answers it misses a gate ({gate_figures(miss.gate)})."
            return [
                Finding("convicts", "length_bias", length.finding, _MEND),
                Finding("convicts", "long_answers_below_gate", text, _MEND),
            ]
    padding = [probe for probe in found.probes if probe.probe in _PADDING_PROBES]
    if any(probe.status == "clear" for probe in padding):
        return [Finding("informs", "length_bias_cleared", f"{length.finding} But padding alone does not move it.")]
    suspicion = f"It seems swayed by length. {length.finding}"
    test = (
        "Test that with `judgeaudit probe --probe padding`, which needs no labels. For answers that are not English "
        "prose, pad them yourself, as --pairs whose probe is own_padding."
    )
    if length.long_answers.mostly_labelled_twice:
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


def position_findings(found: Measurements) -> list[Finding]:
    position = found.position
    if position and position.status == "flagged":
        finding = position.finding
    elif found.inherited and found.inherited.position_bias:
        finding = found.inherited.position_bias
    else:
        return []
    if (position and position.orders_combined) or (found.inherited and found.inherited.orders_combined):
        return [Finding("warns", "position_bias", f"{finding} Use it only with both orders, as audited here.")]
    step = "Ask in both orders and count a split as a tie; audit that with --judgments consensus."
    return [Finding("convicts", "position_bias", finding, step)]


def probe_findings(found: Measurements) -> list[Finding]:
    step = "Tell the judge in the rubric to ignore that, or try another judge; then probe again."
    unread = "Check that the prompt shows it the question and the answer, or try a stronger judge."
    findings = []
    for probe in found.probes:
        if probe.status == "flagged":
            mend = unread if any(dose.expect in ("fail", "lower", "higher") for dose in probe.doses[:1]) else step
            findings.append(Finding("convicts", "probe_flagged", probe.finding, _PROBE_MENDS.get(probe.probe, mend)))
        elif probe.suspected:
            again = "Run that probe again with the settings and the items that the scores were made with."
            findings.append(Finding("withholds", "probe_suspected", probe.finding, again))
        elif probe.status == "inconclusive" and not probe.exempt:
            findings.append(Finding("warns", "probe_inconclusive", probe.finding))
    return findings


def favour_findings(found: Measurements) -> list[Finding]:
    return [Finding("warns", "favours_system", each.finding) for each in found.favours if each.status == "flagged"]
