"""What it means for the verdict that some answers were left out, picked, or fare worse."""

from dataclasses import replace

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.audit.checks.gates import FIRST_LABELS
from judgeaudit.audit.checks.labels import LabelFacts
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Finding, LabelsNeeded
from judgeaudit.core.wording import count, listed, percent


def failure_findings(found: Measurements) -> list[Finding]:
    counts, failures = found.counts, found.failures
    findings = [Finding("warns", reason.code, reason.text) for reason in failures.findings] if failures else []
    if failures and counts.failed > MOST_FAILED * counts.judgments:
        text = (
            f"Too many judgments failed ({counts.judgments - counts.failed:,} of {counts.judgments:,} scored), "
            "and they may be the hard ones."
        )
        step = f"Mend the cause of the failed judgments ({listed(list(failures.by_cause))}), and score again."
        return [Finding("withholds", "too_many_failed", text, step), *findings]
    if found.inherited and found.inherited.failed_share > MOST_FAILED:
        text = (
            f"Too many judgments failed ({percent(found.inherited.failed_share)} of those exported, though they are "
            "not all in this table), and they may be the hard ones."
        )
        step = "Mend the cause of the failed judgments, score again, and export again."
        return [Finding("withholds", "too_many_failed", text, step), *findings]
    return findings


def under_label_design(labels: LabelFacts, findings: list[Finding]) -> list[Finding]:
    """The findings that rest on labels, as far as the way that the labels were chosen lets them stand."""
    if not labels.compared:
        return findings
    if (caveat := labels.caveat) and caveat.blocks_verdict:
        fresh_labels = LabelsNeeded(count=FIRST_LABELS, kind="any")
        blocked = Finding("withholds", caveat.code, caveat.text, caveat.step, fresh_labels)
        return [blocked, *(replace(each, effect="informs", labels=None) for each in findings)]
    if caveat:
        return [*findings, Finding("warns", caveat.code, caveat.text)]
    if labels.unlike_the_rest:
        text = (
            f"The labelled answers don't look like a random draw: they differ from the rest in "
            f"{labels.unlike_the_rest}. If they were chosen, say how with --label-design."
        )
        return [*findings, Finding("warns", "labels_not_random", text)]
    return findings


def example_findings(labels: LabelFacts) -> list[Finding]:
    if not labels.seen:
        return []
    text = (
        f"The judge's prompt gives away {count(len(labels.seen), 'labelled answer')} as worked examples "
        f"({', '.join(labels.seen[:5])}), which flatters its agreement. Leave those labels out."
    )
    return [Finding("warns", "examples_labelled", text)]


def item_findings(labels: LabelFacts) -> list[Finding]:
    if labels.groups_known or not labels.compared:
        return []
    text = (
        "Without --items, length bias is unchecked, and answers to the same question are taken as independent, "
        "which makes the intervals too narrow."
    )
    return [Finding("warns", "no_items", text)]


def slice_findings(found: Measurements) -> list[Finding]:
    return [Finding("warns", "slice_worse", each.finding) for each in found.slices if each.status == "flagged"]
