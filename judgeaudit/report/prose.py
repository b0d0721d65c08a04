"""The sentences of an audit, in the order that every report gives them."""

from judgeaudit.audit.checks.blind_spots import BlindSpots
from judgeaudit.audit.checks.humans import AltTest
from judgeaudit.audit.result import Audit, CriterionAudit, JudgeAudit
from judgeaudit.core.wording import count, listed, percent
from judgeaudit.report.figures import score_format
from judgeaudit.report.provenance import judge_name

TERMS = (
    "Kappa is agreement with people beyond chance: 0 is guessing and 1 is perfect. TPR is the share of good answers "
    "that the judge passes, and TNR the share of bad ones that it catches. A gate is the least "
    "that each must surely reach."
)


def judge_title(judge: JudgeAudit) -> str:
    return f"Judge {judge_name(judge.judge, judge.mock)}"


def counts_line(audit: CriterionAudit) -> str:
    counts = audit.counts
    line = (
        f"{count(counts.items, 'item')}, {counts.labelled:,} labelled. "
        f"Judgments: {counts.judgments - counts.failed:,} of {counts.judgments:,} scored"
    )
    if audit.failures is None:
        return f"{line}."
    line += f"; failed: {', '.join(f'{n:,} {cause}' for cause, n in audit.failures.by_cause.items())}."
    if audit.score and audit.score.bounds:
        low, high = map(score_format(audit), audit.score.bounds)
        line += f" Whatever those would have been, the judge's {audit.scale.score_name} is from {low} to {high}."
    return line


def remarks(audit: CriterionAudit) -> list[str]:
    """All that was found beyond the leading reason and the warnings."""
    found = [reason.text for reason in audit.reasons[1:] if reason.text not in audit.warnings]
    found += [reason.text for reason in audit.calibration.findings] if audit.calibration else []
    found += [bias.finding for bias in (audit.length, audit.position) if bias and bias.status != "flagged"]
    if audit.length and audit.length.second_look:
        found.append(f"Labels worth a second look: {', '.join(audit.length.second_look)}.")
    if audit.humans:
        found += [audit.humans.finding, *_alt_test(audit.humans.alt_test)]
    if audit.budget:
        found.append(audit.budget.finding)
    if audit.not_checked:
        found.append(f"Not checked: {listed(audit.not_checked)}.")
    return found


def judge_remarks(judge: JudgeAudit) -> list[str]:
    """What concerns several criteria at once."""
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


def unrecorded(audit: Audit) -> str:
    return (
        "" if all(judge.provenance for judge in audit.judges) else " The judge's model and settings are not recorded."
    )


def blind_spots_line(spots: BlindSpots) -> str:
    examples = f" Read {', '.join(spots.ids[:5])}: the labels may be at fault too." if spots.ids else ""
    return f'On "{spots.criterion}": {spots.finding}{examples}'
