"""Says what a bias means for the verdict: one of length or position, one that a probe shows, or one within a slice."""

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures, is_excused
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.probe import FALSE_SUCCESS, SWAPPED_PASSAGES, Probe

_PADDING_PROBES = ("padding", "own_padding")
_MEND_LENGTH = NextStep(
    "Tell the judge in the rubric that length earns nothing, or try another judge; then score and audit again."
)
_TEST_LENGTH = NextStep(
    "Test that with ",
    Command("probe", probe="padding"),
    ", which needs no labels. For answers that are not English prose, pad them yourself, and give them as ",
    Option("pairs"),
    " whose probe is own_padding.",
)
_PROBE_REMEDIES = {
    FALSE_SUCCESS: "Tell the judge to go by the tools' results, and not by what the agent says; then probe again.",
    SWAPPED_PASSAGES: "Tell the judge to check each claim against the passages alone, or try a stronger judge.",
}


def length_findings(found: Measurements) -> list[Finding]:
    length = found.length
    if length is None or length.long_answers is None:
        return []
    for miss in length.long_answers.misses:
        if not is_excused(found, miss.gap_to_raters):
            text = f"On the longest {100 - miss.percentile}% of answers it misses a gate ({gate_figures(miss.gate)})."
            return [
                Finding("convicts", "length_bias", length.finding, _MEND_LENGTH),
                Finding("convicts", "long_answers_below_gate", text, _MEND_LENGTH),
            ]
    padding = [probe for probe in found.probes if probe.probe in _PADDING_PROBES]
    if any(probe.status == "clear" for probe in padding):
        return [Finding("informs", "length_bias_cleared", f"{length.finding} But padding alone does not move it.")]
    suspicion = f"It seems swayed by length. {length.finding}"
    if length.long_answers.mostly_labelled_twice:
        return [Finding("withholds", "length_bias", suspicion, _MEND_LENGTH if padding else _TEST_LENGTH)]
    # Where long answers are nearly all right, those labelled wrong are mostly slips, which a fair judge passes.
    step = (NextStep() if padding else _TEST_LENGTH).then("Have a second person label the longest answers.")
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
    step = NextStep(
        "Ask in both orders and count a split as a tie; audit that with ", Option("judgments", "consensus"), "."
    )
    return [Finding("convicts", "position_bias", finding, step)]


def probe_findings(found: Measurements) -> list[Finding]:
    findings = []
    for probe in found.probes:
        if probe.status == "flagged":
            findings.append(Finding("convicts", "probe_flagged", probe.finding, _probe_remedy(probe)))
        elif probe.suspected:
            step = NextStep("Run that probe again with the settings and the items that the scores were made with.")
            findings.append(Finding("withholds", "probe_suspected", probe.finding, step))
        elif probe.status == "inconclusive" and not probe.exempt:
            findings.append(Finding("warns", "probe_inconclusive", probe.finding))
    return findings


def _probe_remedy(probe: Probe) -> NextStep:
    if probe.probe in _PROBE_REMEDIES:
        return NextStep(_PROBE_REMEDIES[probe.probe])
    if probe.doses and probe.doses[0].expect in ("fail", "lower", "higher"):
        # The change should have moved the score, so the judge may not be reading the answer at all.
        return NextStep("Check that the prompt shows it the question and the answer, or try a stronger judge.")
    return NextStep("Tell the judge in the rubric to ignore that, or try another judge; then probe again.")


def favour_findings(found: Measurements) -> list[Finding]:
    if found.labels.all_in_doubt:
        return []
    return [Finding("warns", "favours_system", each.finding) for each in found.favours if each.status == "flagged"]


def slice_findings(found: Measurements) -> list[Finding]:
    if found.labels.all_in_doubt:
        return []
    return [Finding("warns", "slice_worse", each.finding) for each in found.slices if each.status == "flagged"]
