"""What an audit found beyond its verdicts, in sentences."""

from judgeaudit.audit.checks.humans import AltTest
from judgeaudit.audit.result import CriterionAudit, JudgeAudit
from judgeaudit.core.result import Section
from judgeaudit.core.wording import count, listed, percent
from judgeaudit.report.documents.shared.scores import score_format

_LAID_OUT = ("length", "position", "humans", "budget")
"""The sections whose finding `of_criterion` places itself."""
_FAILURES = {
    "unparsed": "could not be read",
    "off_scale": "fell outside the scale",
    "truncated": "got a reply that was cut off",
    "refused": "met a refusal",
    "too_long": "did not fit the model's context",
}


def counts_line(audit: CriterionAudit) -> str:
    counts = audit.counts
    unscored = counts.failed + counts.abstained + counts.not_applicable
    parts = [f"Judgments: {counts.judgments - unscored:,} of {counts.judgments:,} scored"]
    parts += [f"{counts.abstained:,} left to a person"] if counts.abstained else []
    parts += [f"{counts.not_applicable:,} not applicable"] if counts.not_applicable else []
    if audit.failures:
        parts += [f"{n:,} {_FAILURES.get(cause, 'failed')} ({cause})" for cause, n in audit.failures.by_cause.items()]
    line = f"Scale: {_scale(audit)}. {count(counts.items, 'item')}, {counts.labelled:,} labelled. {'; '.join(parts)}."
    if audit.score and audit.score.bounds:
        low, high = map(score_format(audit.scale), audit.score.bounds)
        whatever = "Whatever those would have been"
        if counts.abstained:
            whatever = "With people's labels where it abstained, and any score where there is none"
        if low != high:
            line += f" {whatever}, the judge's {audit.scale.score_name} is from {low} to {high}."
    return line


def _scale(audit: CriterionAudit) -> str:
    if audit.scored_on:
        passing = f"{audit.pass_at:g} or {'more' if audit.higher_is_better else 'less'}"
        return f"{audit.scored_on.describe()}, taken as a pass at {passing}"
    return audit.scale.describe() + ("; lower is better" if audit.scale.numeric and not audit.higher_is_better else "")


def of_criterion(audit: CriterionAudit) -> list[str]:
    """All that was found beyond the leading reason and the warnings."""
    found = [reason.text for reason in audit.reasons[1:] if reason.text not in audit.warnings]
    found += [reason.text for reason in audit.calibration.findings] if audit.calibration else []
    found += [bias.finding for bias in (audit.length, audit.position) if bias and bias.status != "flagged"]
    if audit.length and audit.length.second_look:
        found.append(
            "The finding on length rests on answers with one label, which are worth a second look. "
            "--json lists them, as length.second_look."
        )
    if audit.humans:
        found += [audit.humans.finding, *_alt_test(audit.humans.alt_test)]
    # A rule may have given the same sentence as a reason.
    found += [finding for finding in _of_other_checks(audit) if finding not in found]
    if audit.budget:
        found.append(audit.budget.finding)
    if audit.not_checked:
        found.append(f"Not checked: {listed(audit.not_checked)}.")
    return found


def _of_other_checks(audit: CriterionAudit) -> list[str]:
    """The `finding` of each section with no layout of its own, so that a new check needs no edit here."""
    sections = [getattr(audit, name) for name in type(audit).model_fields if name not in _LAID_OUT]
    findings = [getattr(section, "finding", "") for section in sections if isinstance(section, Section)]
    return [finding for finding in findings if finding]


def across_criteria(judge: JudgeAudit) -> list[str]:
    if len(judge.criteria) < 2:
        return []
    halo = [each.finding for each in judge.halo if each.status == "flagged"]
    if judge.halo and not halo:
        halo = ["Its view of one criterion is not shown to colour another."]
    return [*halo, *_alt_test(judge.alt_test)]


def _alt_test(test: AltTest | None) -> list[str]:
    if test is None:
        return []
    return [
        f"It {'passes' if test.winning_rate >= 0.5 else 'fails'} the alternative annotator test: it could stand in for "
        f"{percent(test.winning_rate)} of {count(test.raters, 'rater')} (advantage probability "
        f"{test.advantage_probability:.2f}). That test is lenient: it gives the judge a head start of "
        f"{test.epsilon:g}, and is only as strict as the raters are good."
    ]
