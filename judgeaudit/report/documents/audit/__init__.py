"""An audit: the verdicts, then the evidence for each, then the limits."""

from judgeaudit.audit.result import Audit
from judgeaudit.report.document import Bullets, Document, Note, Paragraph, Part
from judgeaudit.report.documents.audit import evidence, findings, judges, verdicts, wordings
from judgeaudit.report.documents.shared.closing import interval_note, limits_part, method_part
from judgeaudit.report.documents.shared.provenance import NOT_RECORDED, describe
from judgeaudit.report.documents.shared.quoting import quotes_for_each
from judgeaudit.report.documents.shared.verdicts import notes_part
from judgeaudit.study.designs import DESIGNS
from judgeaudit.study.settings import Settings

_TERMS = (
    "Kappa is agreement with people beyond chance: 0 is guessing and 1 is perfect. TPR is the share of good answers "
    "that the judge passes, and TNR the share of bad ones that it catches. A gate is the least "
    "that each must surely reach."
)
_QUOTES_IN_PLACE = 3
_POOLINGS = {"each": "each of {} separately", "consensus": "the consensus of {}"}


def audit_document(audit: Audit, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    """`quotes_in_place` is how many disagreements a medium with no folds shows."""
    in_place = _QUOTES_IN_PLACE if quotes_in_place is None else quotes_in_place
    parts = [
        verdicts.overview(audit),
        *map(verdicts.judge_part, audit.judges),
        *wordings.overview_parts(audit),
        notes_part(audit.notes),
        _how_to_read(audit),
        *map(judges.ranking_part, audit.rankings),
        judges.blind_spots_part(audit.blind_spots),
        *wordings.detail_parts(audit.wordings, in_place),
        *_evidence(audit, in_place),
        limits_part(_limits(audit)),
        method_part(_method(audit), audit.rubric, audit.rubric_hash, audit.input_hashes, command),
    ]
    return Document(
        f"Can the judge be trusted on {audit.rubric}?",
        parts,
        claim=Note("Claim", audit.claim) if audit.claim else None,
        recap=[verdicts.recap(judge) for judge in audit.judges],
    )


def _how_to_read(audit: Audit) -> Part:
    intervals = interval_note(audit.method.level)
    if any(each.split and each.split.level > audit.method.level for judge in audit.judges for each in judge.criteria):
        intervals += " Those of the gates are wider, to allow for earlier tries on these labels."
    if audit.rankings:
        intervals += " In a ranking, brackets hold it. Rankings are by agreement alone, whatever the verdicts."
    return Part([Paragraph(_TERMS), Paragraph(intervals)], "Reading the figures", "context")


def _evidence(audit: Audit, in_place: int) -> list[Part]:
    criteria = sum(len(judge.criteria) for judge in audit.judges)
    quotes = quotes_for_each(evidence.KINDS_OF_EXAMPLE * criteria)
    if audit.method.examples > Settings.examples:
        quotes = audit.method.examples
    parts = []
    for judge in audit.judges:
        for each in judge.criteria:
            blocks = list(evidence.criterion_evidence(each, audit.method.level, quotes, in_place))
            parts.append(Part(blocks, f"Evidence on {each.criterion}, for {judge.judge}", "evidence"))
        if found := findings.across_criteria(judge):
            parts.append(Part([Bullets(found)], f"Across the criteria, for {judge.judge}", "evidence"))
    return parts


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
