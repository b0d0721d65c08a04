"""What it means that these labels may have taught the wording, or have been tried on before."""

from dataclasses import replace

from judgeaudit.audit.checks.halves import Split
from judgeaudit.audit.verdict import Finding, without_gates_met
from judgeaudit.core.halves import MOST_USES

_SAMPLE = "`judgeaudit sample`"


def on_its_half(split: Split | None, findings: list[Finding]) -> list[Finding]:
    if split is None:
        return findings
    if split.half is None:
        text = (
            f"{split.wordings} wordings have been tried in this run file. If these labels led to this one, they "
            "flatter it. Read with --split tune, and take the verdict from --split test."
        )
        return [*findings, Finding("warns", "several_wordings", text)]
    if split.half == "tune":
        text = "This is the tune half, which is for reading and editing, and earns no trust."
        step = "When the wording is ready, score the test half with it, and audit with --split test."
        return [Finding("withholds", "tune_half", text, step), *_without_trust(findings)]
    findings = list(map(_drawing_from_the_test_half, findings))
    if split.use and split.use > MOST_USES:
        text = f"The test half is spent: this is use {split.use} of it, and only {MOST_USES} can be allowed for."
        step = "Score new answers with this wording alone, label those, and audit on their labels."
        return [Finding("withholds", "test_half_spent", text, step), *_without_trust(findings)]
    return [*findings, _uses(split)]


def _without_trust(findings: list[Finding]) -> list[Finding]:
    """More labels would not bring any, so none are asked for."""
    return [replace(each, labels=None) for each in without_gates_met(findings)]


def _drawing_from_the_test_half(finding: Finding) -> Finding:
    step = finding.step.replace(_SAMPLE, "`judgeaudit sample --split test`")
    step = step.replace("`judgeaudit label`", "`judgeaudit label --split test`")
    if finding.labels and finding.labels.count and step == finding.step:
        step += " Only labels on the test half count: draw them with `judgeaudit sample --split test`."
    return replace(finding, step=step)


def _uses(split: Split) -> Finding:
    why = ", since the wording was made from the other" if split.tuned else ""
    text = f"This is the test half{why}. None of its answers is shown: read those of --split tune."
    if split.use and split.use > 1:
        text += f" It is use {split.use} of this half, so the gates' intervals are at {split.level * 100:.4g}%."
    return Finding("warns", "test_half", text)
