"""A comparison: the decision, then the evidence for each verdict, then the limits."""

from judgeaudit.decide.compare.conditions import setting_text
from judgeaudit.decide.compare.result import Comparisons, System
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Note, Part
from judgeaudit.report.documents.compare.decision import decision, in_order, verdict_card
from judgeaudit.report.documents.compare.evidence import evidence
from judgeaudit.report.documents.shared.closing import interval_note, limits_part, method_part
from judgeaudit.report.documents.shared.provenance import NOT_RECORDED, describe, dollars, judge_name, model_changes
from judgeaudit.report.documents.shared.verdicts import notes_part

_UNRECORDED = "not recorded"


def compare_document(result: Comparisons, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    opening = decision(result)
    parts = [Part([*opening, *model_changes(result.provenance)]), notes_part(result.notes)]
    has_one_candidate = len({each.candidate for each in result.comparisons}) == 1
    for each in in_order(result.comparisons):
        verdict = [] if has_one_candidate or verdict_card(each) in opening else [verdict_card(each)]
        title = f"Evidence on {each.criterion}: {each.candidate} against {each.baseline}"
        parts.append(Part([*verdict, *evidence(each, result, quotes_in_place)], title, "evidence"))
    parts += [
        Part(_systems(result.systems), "How the answers were made", "context"),
        limits_part(_limits(result)),
        method_part([_judged_by(result)], result.rubric, result.rubric_hash, result.input_hashes, command),
    ]
    claim = Note("Claim", result.claim) if result.claim else None
    return Document(f"Is anything better than {result.comparisons[0].baseline}?", parts, claim)


def _systems(systems: list[System]) -> list[Block]:
    rows = list(map(_system_row, systems))
    if all(cell == _UNRECORDED for _, *cells in rows for cell in cells):
        return []
    return [Cells(("System", "Latency", "Cost each", "Attempts", "Settings"), rows)]


def _system_row(each: System) -> tuple[str, ...]:
    return (
        each.system,
        _UNRECORDED if each.latency_median is None else f"{each.latency_median:.3g} s",
        _UNRECORDED if each.cost_mean is None else dollars(each.cost_mean),
        _UNRECORDED if each.attempts_mean is None else f"{each.attempts_mean:.3g}",
        "; ".join(f"{key}: {setting_text(values)}" for key, values in (each.settings or {}).items()) or _UNRECORDED,
    )


def _limits(result: Comparisons) -> list[str]:
    limits = [
        "This speaks for cases like those compared.",
        interval_note(result.level),
        "The p-value is the chance of a gap this large between two systems that are really equal.",
    ]
    if any(each.slices for each in result.comparisons):
        limits.append("Holm p is the p-value adjusted for the number of slices.")
    return limits


def _judged_by(result: Comparisons) -> str:
    made = describe(result.provenance) if result.provenance else NOT_RECORDED
    return f"Judged by {judge_name(result.judge, result.mock)}. {made}"
