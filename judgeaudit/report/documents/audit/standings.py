"""Builds the table of several judges: each one's verdict, its reason in a few words, and its agreement with people."""

from judgeaudit.audit.choice import quoted_criteria
from judgeaudit.audit.result import Audit, Choice, CriterionAudit, JudgeAudit, Placing, gravest
from judgeaudit.audit.verdict import VERDICT_WORDS, WORST_FIRST
from judgeaudit.core.formatting import decimal
from judgeaudit.report.charts import Grid, GridCell
from judgeaudit.report.document import Block, Paragraph
from judgeaudit.report.documents.audit.evidence import evidence_title
from judgeaudit.report.documents.shared import VERDICT_TONES

_CAUSES = {
    "it agrees with people too little": "kappa_below_gate",
    "it fails too many good answers": "tpr_below_gate",
    "it passes too many bad answers": "tnr_below_gate",
    "it passes long wrong answers": "long_answers_below_gate",
    "its scores move with length": "length_bias",
    "its scores may move with length": "length_suspected length_untested",
    "the order of a pair sways it": "position_bias",
    "the order of a pair may sway it": "position_suspected one_order",
    "it failed a probe": "probe_flagged",
    "a probe points to a fault": "probe_suspected probe_leans_to_fault",
    "its scores run against the labels": "labels_reversed",
    "it scored nothing": "nothing_scored",
    "there are no labels": "no_labels",
    "there are too few labels": "too_few_labels too_few_failures too_few_passes too_few_groups one_class",
    "it is too close to call": "too_close_to_call labels_futile",
    "it seems weak on some kinds of answer": "slice_below_gate slice_in_doubt class_missed system_in_doubt",
    "its scores for whole answers are off": "scores_below_gate scores_in_doubt total_rests_on_zeros",
    "too many of its judgments failed": "too_many_failed failures_hide_misses failures_unsettled",
    "it leaves too much undecided": "too_few_decided faults_dropped",
    "the raters disagree with each other": "labels_unreliable labels_contested finals_overturn",
    "the labels may have shaped it": "tune_half test_half_spent labels_seen",
    "some of its scores were removed": "scores_removed",
}
"""Each cause in a few words, with the codes of the reasons that it stands for."""
_BY_CODE = {code: cause for cause, codes in _CAUSES.items() for code in codes.split()}


def standings_blocks(audit: Audit, choice: Choice) -> list[Block]:
    by_name = {judge.judge: judge for judge in audit.judges}
    criteria, has_kappa = list(choice.use_for), any(each.kappa for each in choice.judges)
    rows = [
        (
            each.judge,
            [_verdict(each, by_name[each.judge], criteria), *[_kappa(each, by_name[each.judge])] * has_kappa],
        )
        for each in choice.judges
    ]
    if not has_kappa:
        return [Grid("Judge", ["Verdict"], rows)]
    averaged = ", averaged over the criteria" if len(criteria) > 1 else ""
    caption = (
        "Kappa measures agreement with people: 0 is guessing and 1 is perfect. Here it is taken on the answers that "
        f"all the judges scored{averaged}, and a small gap may be chance. A verdict rests on all that its own judge "
        "scored."
    )
    return [Grid("Judge", ["Verdict", "Mean kappa" if averaged else "Kappa"], rows), Paragraph(caption)]


def _verdict(placing: Placing, judge: JudgeAudit, criteria: list[str]) -> GridCell:
    """Give the judge's worst verdict with its cause, and name the criteria on which it has another."""
    worst = [each for each in judge.criteria if each.verdict == placing.verdict]
    unscored = [name for name in criteria if all(each.criterion != name for each in judge.criteria)]
    if not worst:
        text = f"because it has no scores on {quoted_criteria(unscored)}."
    else:
        share = f"on {len(worst)} of {len(criteria)} criteria" if len(worst) < len(criteria) else ""
        cause = _cause(worst[0])
        if cause and any(_cause(each) != cause for each in worst):
            cause += ", among other reasons"
        text = ", ".join(filter(None, [share, cause and f"because {cause}"]))
        text += "." * bool(text) + f" It has no scores on {quoted_criteria(unscored)}." * bool(unscored)
    for verdict in WORST_FIRST:
        if verdict != placing.verdict and (own := [e.criterion for e in judge.criteria if e.verdict == verdict]):
            text += f" {VERDICT_WORDS[verdict]} on {quoted_criteria(own)}."
    evidence = evidence_title(gravest(judge.criteria), judge.judge)
    return GridCell(VERDICT_WORDS[placing.verdict], text, VERDICT_TONES[placing.verdict], evidence)


def _cause(audit: CriterionAudit) -> str:
    code = audit.reasons[0].code
    return _BY_CODE.get(code, "these labels cannot test it" if code.startswith("labels_") else "")


def _kappa(placing: Placing, judge: JudgeAudit) -> GridCell:
    """Give the kappa on the shared answers and, where it differs, the one that the verdict quotes."""
    if placing.kappa is None:
        return GridCell("-")
    shared, (first, *others) = decimal(placing.kappa.point), judge.criteria
    own = next((gate.estimate for gate in first.gates if gate.name == "kappa"), None)
    if others or own is None or not own.defined or decimal(own.point) == shared:
        return GridCell(shared)
    return GridCell(shared, f"({decimal(own.point)} on all {own.n:,} it scored)")
