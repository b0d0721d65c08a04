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
from judgeaudit.core.status import MISSING

FRESH_LABELS = LabelsNeeded(count=FIRST_LABELS, kind="any")
"""A rule asks for these when the labels in hand can't be used."""
_MOST_IDS = 5
_FROM_AN_EXPORT = ("scores_removed", "too_few_decided")
_FROM_FAILURES = ("too_many_failed", "failures_hide_misses", "failures_unsettled")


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
        return _allow_for_wordings(split, findings)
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


def _allow_for_wordings(split: Split, findings: list[Finding]) -> list[Finding]:
    """With no half set aside, each wording that met these labels was a try, which the gates have allowed for."""
    use, fresh = split.use or 1, NextStep("Score new answers with this wording alone, label those, and audit on them.")
    if use > MAX_TEST_USES:
        text = f"These labels are spent: this is wording {use} on them, and only {MAX_TEST_USES} can be allowed for."
        return [Finding("withholds", "test_half_spent", text, fresh, FRESH_LABELS), *_without_trust(findings)]
    added = []
    if use > 1:
        text = (
            f"This is wording {use} to be tried on these labels, and one of several may pass by luck. So the gates' "
            f"intervals are at {split.level * 100:.4g}%. To learn from the labels without flattering the judge, read "
            f"with {Option('split', 'tune')}, and take the verdict from {Option('split', 'test')}."
        )
        added.append(Finding("warns", "several_wordings", text))
    if split.keeps_test_half:
        text = "Only answers of the tune half are quoted, so that the test half can still check a later wording."
        added.append(Finding("informs", "test_half_unread", text))
    return [*findings, *added]


def scope_findings(found: Measurements) -> list[Finding]:
    """Say which answers the verdict speaks for, and how related answers and missing rows were counted."""
    if (scope := found.scope) is None:
        return []
    findings = []
    for column, values in scope.unasked_parts.items():
        text = f"The verdict does not cover answers whose {column} is {' or '.join(values)}: the judge scored none."
        findings.append(Finding("warns", "part_unscored", text))
    if scope.few_questions and scope.few_questions > 1:
        text = f"The answers are to only {scope.few_questions} questions, so the verdict speaks for those alone."
        findings.append(Finding("warns", "few_questions", text))
    if scope.grouped_by in ("case", "question"):
        text = f"Answers to the same {scope.grouped_by} count as one group, as a judge often errs on them together."
        findings.append(Finding("informs", "grouped", text))
    if scope.missing_rows:
        rows = count(scope.missing_rows, "check" if found.checklist else "labelled answer")
        counts = "that counts" if scope.missing_rows == 1 else "those count"
        text = f"The scores have no row for {rows}, so {counts} as failed."
        findings.append(Finding("warns", "rows_missing", text))
    return findings


def suggest_scoring_missing_rows(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """Where most of the failures are missing rows, there is no cause on record to mend."""
    if not (found.failures and 2 * found.failures.by_cause.get(MISSING, 0) > found.counts.failed):
        return findings
    if found.inherited and found.inherited.failed_share:
        return findings  # the export records that they did fail
    if found.representation and found.representation.removed and any(each.code in _FROM_AN_EXPORT for each in findings):
        return [each for each in findings if each.code not in _FROM_FAILURES]  # the export knows what the rows were
    step = NextStep(
        "Score the labelled answers that have no row. If the judge was never given them, audit with ",
        Option("partly_scored", True),
        ".",
    )
    return [replace(each, step=step) if each.code in _FROM_FAILURES else each for each in findings]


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
