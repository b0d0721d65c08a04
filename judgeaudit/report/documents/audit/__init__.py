"""An audit: the decision, then the evidence for it, then the limits."""

from dataclasses import replace

from judgeaudit.audit.choice.choosing import choose
from judgeaudit.audit.result import Audit, Choice, JudgeAudit
from judgeaudit.report.document import Document, Note, Paragraph, Part
from judgeaudit.report.documents.audit import decision, evidence, judges, verdicts, wordings
from judgeaudit.report.documents.audit.quotes import Allowance
from judgeaudit.report.documents.shared.closing import interval_note, limits_part, method_part
from judgeaudit.report.documents.shared.provenance import NOT_RECORDED, describe
from judgeaudit.study.designs import DESIGNS

_TERMS = (
    "Kappa is agreement with people beyond chance: 0 is guessing and 1 is perfect. TPR is the share of good answers "
    "that the judge passes, and TNR the share of bad ones that it catches. A gate is the least "
    "that each must surely reach."
)
_POOLINGS = {"each": "each of {} separately", "consensus": "the consensus of {}"}
_WAY_TO_THE_EVIDENCE = "For one judge's evidence and examples, add --judge NAME. For all of them, --html report.html."


def audit_document(audit: Audit, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    """`quotes_in_place` is how many examples a medium with no folds shows."""
    choice, allowance = _choice_of(audit), Allowance.of(audit, quotes_in_place)
    in_order = _in_order(audit, choice)
    parts = [
        *_verdicts(audit, choice),
        *wordings.overview_parts(audit),
        judges.rankings_part(audit.rankings if len(in_order) > 1 else [], [judge.judge for judge in in_order]),
        judges.blind_spots_part(audit.blind_spots, allowance.folded),
        *wordings.detail_parts(audit.wordings, allowance),
        *(part for judge in in_order for part in evidence.judge_evidence(audit, judge, choice, allowance)),
        _how_to_read(audit),
        limits_part(_limits(audit)),
        method_part(_method(audit), audit.rubric, audit.rubric_hash, audit.input_hashes, command),
    ]
    is_one = len(audit.judges) == 1
    return Document(
        f"{'Can the judge' if is_one else 'Which judge can'} be trusted on {audit.rubric}?",
        parts,
        claim=Note("Claim", audit.claim) if audit.claim else None,
        recap=[verdicts.recap(audit.judges[0]) if is_one else decision.headline(choice)],
    )


def unfolded_document(audit: Audit, quotes_in_place: int | None) -> Document:
    """For a terminal, where the evidence on several judges would bury the decision. --by or --examples asks for it."""
    whole = audit_document(audit, quotes_in_place=quotes_in_place)
    has_slices = any(each.slices for judge in audit.judges for each in judge.criteria)
    if len(audit.judges) == 1 or has_slices or quotes_in_place:
        return whole
    revisions = wordings.detail_parts(audit.wordings, Allowance.of(audit, quotes_in_place))
    closing = Part([Paragraph(audit.scope), Paragraph(_WAY_TO_THE_EVIDENCE)], role="context")
    return replace(whole, parts=[*whole.brief().parts, *revisions, closing])


def _verdicts(audit: Audit, choice: Choice) -> list[Part]:
    if len(audit.judges) == 1:
        return [verdicts.lone_judge_part(audit, choice)]
    return [decision.decision_part(audit, choice), decision.reasons_part(_in_order(audit, choice), choice)]


def _choice_of(audit: Audit) -> Choice:
    """An audit that an earlier release saved has none."""
    if audit.choice and {each.judge for each in audit.choice.judges} == {each.judge for each in audit.judges}:
        return audit.choice
    by_verdict = choose(audit.judges, contests=[])
    return by_verdict.model_copy(update={"comparison": "Audit again to learn whether one judge beats the next."})


def _in_order(audit: Audit, choice: Choice) -> list[JudgeAudit]:
    by_name = {judge.judge: judge for judge in audit.judges}
    return [by_name[each.judge] for each in choice.judges]


def _how_to_read(audit: Audit) -> Part:
    intervals = interval_note(audit.method.level)
    if any(each.split and each.split.level > audit.method.level for judge in audit.judges for each in judge.criteria):
        intervals += " Those of the gates are wider, to allow for earlier tries on these labels."
    if audit.rankings:
        intervals += " One judge is said to beat another only by more than picking the best of so many could explain."
    return Part([Paragraph(_TERMS), Paragraph(intervals)], "Reading the figures", "context")


def _limits(audit: Audit) -> list[str]:
    if any(each.slices for judge in audit.judges for each in judge.criteria):
        return [audit.scope]
    return [audit.scope, "There are no slices. --by FIELD splits the results by any column of the items."]


def _method(audit: Audit) -> list[str]:
    method = audit.method
    lines = [f"{judge.judge}: {describe(judge.provenance)}" for judge in audit.judges if judge.provenance]
    if len(lines) < len(audit.judges):
        lines.append(NOT_RECORDED)
    settings = "; ".join(f"{key}: {' or '.join(values)}" for key, values in audit.output_settings.items())
    judgments = _POOLINGS[method.judgments].format("its judgments")
    labels = _POOLINGS[method.raters].format("its labels")
    return [
        *lines,
        f"How the answers were sampled: {settings or 'not recorded'}.",
        f"The labelled answers were {DESIGNS[method.label_design].description}.",
        f"For an answer, it compares {judgments} with {labels}. Seed {method.seed}.",
    ]
