"""What it means for the verdict that some answers were left out, picked, or fare worse."""

from dataclasses import replace

from judgeaudit.audit.checks.design import unlike_the_rest
from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.audit.checks.gates import FIRST_LABELS
from judgeaudit.audit.checks.worked_examples import leaked_examples
from judgeaudit.audit.result import Failures, LabelsNeeded, Slice
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.wording import count, listed
from judgeaudit.study.counts import Counts
from judgeaudit.study.panel import Panel


def failure_findings(counts: Counts, failures: Failures | None) -> list[Finding]:
    if failures is None:
        return []
    patterns = [Finding("warns", reason.code, reason.text) for reason in failures.findings]
    if counts.failed <= MOST_FAILED * counts.judgments:
        return patterns
    text = (
        f"Too many judgments failed ({counts.judgments - counts.failed:,} of {counts.judgments:,} scored), "
        "and they may be the hard ones."
    )
    step = f"Mend the cause of the failed judgments ({listed(list(failures.by_cause))}), and score again."
    return [Finding("withholds", "too_many_failed", text, step), *patterns]


def under_label_design(panel: Panel, findings: list[Finding]) -> list[Finding]:
    """The findings that rest on labels, as far as the way that the labels were chosen lets them stand."""
    design = panel.settings.label_design
    if not panel.labelled.any() or design == "stratified":
        return findings
    if design == "handpicked":
        picked = Finding(
            "withholds",
            "labels_handpicked",
            "The labelled answers were hand-picked, so they can neither clear nor convict it on the rest.",
            f"Label about {FIRST_LABELS} answers drawn at random.",
            LabelsNeeded(count=FIRST_LABELS, kind="any"),
        )
        return [picked, *(replace(each, effect="informs", labels=None) for each in findings)]
    if design == "balanced":
        text = "The labels are balanced by class: TPR and TNR hold for all answers, but kappa only for this mix."
        return [*findings, Finding("warns", "labels_balanced", text)]
    if trait := unlike_the_rest(panel):
        text = (
            f"The labelled answers don't look like a random draw: they differ from the rest in {trait}. "
            "If they were chosen, say how with --label-design."
        )
        return [*findings, Finding("warns", "labels_not_random", text)]
    return findings


def example_findings(panel: Panel) -> list[Finding]:
    if not (leaked := leaked_examples(panel)):
        return []
    text = (
        f"The judge's prompt gives away {count(len(leaked), 'labelled answer')} as worked examples "
        f"({', '.join(leaked[:5])}), which flatters its agreement. Leave those labels out."
    )
    return [Finding("warns", "examples_labelled", text)]


def item_findings(panel: Panel) -> list[Finding]:
    if panel.catalog.items or not panel.labelled.any():
        return []
    text = (
        "Without --items, length bias is unchecked, and answers to the same question are taken as independent, "
        "which makes the intervals too narrow."
    )
    return [Finding("warns", "no_items", text)]


def slice_findings(slices: list[Slice]) -> list[Finding]:
    return [Finding("warns", "slice_worse", each.finding) for each in slices if each.status == "flagged"]
