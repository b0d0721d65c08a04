"""Says what a judge's past means for its verdict: answers that stood in its prompt, and wordings tried before it."""

from dataclasses import replace

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.checks.history import Split
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures
from judgeaudit.audit.verdict import Effect, Finding, LabelsNeeded, without_gates_met
from judgeaudit.core.formatting import count
from judgeaudit.core.split import MAX_TEST_USES

FRESH_LABELS = LabelsNeeded(count=FIRST_LABELS, kind="any")
"""A rule asks for these when the labels in hand can't be used."""
_MOST_IDS = 5


def allow_for_answers_in_prompt(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """Withhold trust if the gates are not met once the answers that the judge was shown count as misses."""
    if (seen := found.seen) is None:
        return findings
    shown = f"{count(len(seen.labelled), 'labelled answer')} as quotations, corrections or worked examples"
    shown += f" ({first_ids(seen.labelled)})"
    if seen.unlabelled:
        left_out = f"{count(seen.unlabelled, 'scored answer')} that the labels leave out"
        shown = f"{shown} and {left_out}" if seen.labelled else left_out
    given_away = f"The judge was given {shown}, which flatters its agreement."
    unmet = [gate for gate in seen.gates if gate.status != "met"]
    if not unmet:
        survives = f"{given_away} It meets the gates even if those count as misses."
        return [*findings, Finding("warns", "examples_labelled", survives)] if seen.labelled else findings
    text = f"{given_away} With those as misses, it is not shown to meet a gate ({gate_figures(unmet[0])})."
    step = NextStep("Score and label new answers, which the prompt was not written from, and audit on those.")
    objection = Finding("withholds", "labels_seen", text, step, FRESH_LABELS)
    # Where the gates are open anyway, that is the first thing to know.
    is_the_obstacle = all(gate.status == "met" for gate in found.gates)
    findings = [objection, *findings] if is_the_obstacle else [*findings, objection]
    effect: Effect = "informs" if is_the_obstacle else "warns"
    context = [Finding(effect, "examples_labelled", given_away)] if seen.labelled else []
    return [*without_gates_met(findings), *context]


def first_ids(ids: list[str]) -> str:
    return ", ".join(ids[:_MOST_IDS]) + (", ..." if len(ids) > _MOST_IDS else "")


def allow_for_split(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """Revise the findings for the half that was audited. The tune half earns no trust, nor does a spent test half."""
    if (split := found.split) is None:
        return findings
    if split.half is None:
        text = (
            f"{split.wordings} wordings have been tried in this run file. If these labels led to this one, they "
            f"flatter it. Read with {Option('split', 'tune')}, and take the verdict from {Option('split', 'test')}."
        )
        return [*findings, Finding("warns", "several_wordings", text)]
    if split.half == "tune":
        text = "This is the tune half, which is for reading and editing, and earns no trust."
        step = NextStep(
            "When the wording is ready, score the test half with it, and audit with ", Option("split", "test"), "."
        )
        return [Finding("withholds", "tune_half", text, step), *_without_trust(findings)]
    findings = [replace(each, step=_step_in_test_half(each)) for each in findings]
    if split.use and split.use > MAX_TEST_USES:
        text = f"The test half is spent: this is use {split.use} of it, and only {MAX_TEST_USES} can be allowed for."
        step = NextStep("Score new answers with this wording alone, label those, and audit on their labels.")
        return [Finding("withholds", "test_half_spent", text, step), *_without_trust(findings)]
    return [*findings, _test_half_warning(split)]


def _without_trust(findings: list[Finding]) -> list[Finding]:
    """Drop what speaks for trust. More labels would not bring it either, so none are asked for."""
    return [replace(each, labels=None) for each in without_gates_met(findings)]


def _step_in_test_half(finding: Finding) -> NextStep:
    """Return the finding's step, with any new labels drawn from the test half."""
    step = finding.step
    if step.runs("sample") or step.runs("label"):
        return step.with_options("sample", split="test").with_options("label", split="test")
    if finding.labels and finding.labels.count:
        return step.then("Only labels on the test half count: draw them with ", Command("sample", split="test"), ".")
    return step


def _test_half_warning(split: Split) -> Finding:
    why = ", since the wording was made from the other" if split.tuned else ""
    text = f"This is the test half{why}. None of its answers is shown: read those of {Option('split', 'tune')}."
    if split.use and split.use > 1:
        text += f" It is use {split.use} of this half, so the gates' intervals are at {split.level * 100:.4g}%."
    return Finding("warns", "test_half", text)
