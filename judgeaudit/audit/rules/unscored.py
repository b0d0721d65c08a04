"""Says what it means for the verdict that some judgments failed, or that the judge left some answers to people."""

from judgeaudit.advice import NextStep
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.formatting import count, listed, percent
from judgeaudit.core.ratings import MAX_FAILED_SHARE


def failure_findings(found: Measurements) -> list[Finding]:
    counts, failures = found.counts, found.failures
    findings = [Finding("warns", reason.code, reason.text) for reason in failures.findings] if failures else []
    meant_to_score = counts.judgments - counts.abstained - counts.not_applicable
    if failures and counts.failed > MAX_FAILED_SHARE * meant_to_score:
        text = (
            f"Too many judgments failed ({meant_to_score - counts.failed:,} of {meant_to_score:,} scored), "
            "and they may be the hard ones."
        )
        step = f"Mend the cause of the failed judgments ({listed(list(failures.by_cause))}), and score again."
        return [Finding("withholds", "too_many_failed", text, NextStep(step)), *findings]
    if found.inherited and found.inherited.failed_share > MAX_FAILED_SHARE:
        text = (
            f"Too many judgments failed ({percent(found.inherited.failed_share)} of those exported, though they are "
            "not all in this table), and they may be the hard ones."
        )
        step = "Mend the cause of the failed judgments, score again, and export again."
        return [Finding("withholds", "too_many_failed", text, NextStep(step)), *findings]
    return findings


def abstention_findings(found: Measurements) -> list[Finding]:
    if (skipped := found.abstentions) is None:
        return []
    decided, needs = skipped.decided, percent(skipped.threshold)
    if decided.point < skipped.threshold:
        share = f"only {percent(decided.point)}" if decided.point else "none"
        text = f"It decides {share} of the answers, where trust needs {needs}."
        step = 'Have it decide more of them or, if people can take the rest, lower "gates.share" in the rubric.'
        return [Finding("withholds", "too_few_decided", text, NextStep(step))]
    if decided.lower < skipped.threshold:
        text = (
            f"It calls {count(skipped.unchecked, 'unlabelled answer')} not applicable. If those are only hard, it "
            f"decides as little as {percent(decided.lower)} of the answers, where trust needs {needs}."
        )
        step = "Label some of those too, with not_applicable where the criterion really does not apply."
        return [Finding("withholds", "too_few_decided", text, NextStep(step))]
    if decided.point < 1:
        text = (
            f"It leaves {percent(1 - decided.point)} of the answers to a person. "
            f"The verdict speaks for the {percent(decided.point)} that it decides."
        )
        return [Finding("warns", "abstains", text)]
    return []
