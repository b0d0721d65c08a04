"""A comparison: the verdicts, then the evidence for each, then the limits."""

from collections.abc import Iterator

from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.wording import count
from judgeaudit.decide.compare.conditions import setting_text
from judgeaudit.decide.compare.result import Comparison, Comparisons, Disagreement, Outcome, System
from judgeaudit.report.charts import Cells, Figure, Figures
from judgeaudit.report.document import Block, Document, Note, Paragraph, Part, Quote, Quotes, Tone
from judgeaudit.report.documents.shared.closing import interval_note, limits_part, method_part
from judgeaudit.report.documents.shared.provenance import NOT_RECORDED, describe, dollars, judge_name, model_changes
from judgeaudit.report.documents.shared.quoting import quotes_for_each
from judgeaudit.report.documents.shared.scores import difference_format, score_format
from judgeaudit.report.documents.shared.verdicts import card, notes_part, with_shared_warnings_once
from judgeaudit.stats.paired import EXACT

_TONES: dict[Outcome, Tone] = {"better": "good", "not_worse": "good", "worse": "bad", "inconclusive": "open"}
_UNRECORDED = "not recorded"


def compare_document(result: Comparisons, command: str | None = None) -> Document:
    cards = [card(_TONES[each.verdict], each.summary, each.warnings, each.next_step) for each in result.comparisons]
    parts = [Part([*with_shared_warnings_once(cards), *model_changes(result.provenance)]), notes_part(result.notes)]
    for each in result.comparisons:
        title = f"Evidence on {each.criterion}: {each.candidate} against {each.baseline}"
        parts.append(Part(list(_evidence(each, result)), title, "evidence"))
    systems = Cells(("System", "Latency", "Cost each", "Attempts", "Settings"), list(map(_system_row, result.systems)))
    parts += [
        Part([systems], "How the answers were made", "context"),
        limits_part(_limits(result)),
        method_part([_judged_by(result)], result.rubric, result.rubric_hash, result.input_hashes, command),
    ]
    claim = Note("Claim", result.claim) if result.claim else None
    return Document(f"Is anything better than {result.comparisons[0].baseline}?", parts, claim)


def _evidence(each: Comparison, result: Comparisons) -> Iterator[Block]:
    direction = -1 if each.scale.numeric and not each.higher_is_better else 1
    marks = (0, -direction * result.margin) if result.margin else (0,)
    yield Paragraph(_counts_line(each))
    yield _scores(each, marks, result.level)
    if each.slices:
        yield _slices(each, marks)
    lost = [case for case in each.disagreements if direction * (case.candidate.score - case.baseline.score) < 0]
    won = [case for case in each.disagreements if case not in lost]
    most = quotes_for_each(2 * len(result.comparisons))
    for verb, cases in (("Lost", lost), ("Won", won)):
        if cases:
            yield Quotes(f"{verb} by {each.candidate}", [_quote(case) for case in cases[:most]], essential=2)


def _counts_line(each: Comparison) -> str:
    losses = f"{each.losses:,} loss{'' if each.losses == 1 else 'es'}"
    sentences = [
        f"On {count(each.pairs, 'pair')} the judge gives {each.candidate} {count(each.wins, 'win')} and {losses}.",
        _p_value_line(each),
    ]
    unpaired = {
        f"only for {each.baseline}": each.unpaired.baseline_only,
        f"only for {each.candidate}": each.unpaired.candidate_only,
        "with a failed judgment": each.unpaired.failed,
        "where the criterion does not apply": each.unpaired.not_applicable,
    }
    if left_out := [f"{n:,} {cause}" for cause, n in unpaired.items() if n]:
        sentences.append(f"Cases left unpaired: {', '.join(left_out)}.")
    if each.unpaired.abstained:
        left_open = count(each.unpaired.abstained, "more case")
        sentences.append(f"In {left_open} it left an answer to a person; the intervals allow for any score there.")
    if each.judge_verdict:
        sentences.append(f"The saved audit of this judge says: {VERDICT_WORDS[each.judge_verdict].lower()}.")
    return " ".join(sentences)


def _p_value_line(each: Comparison) -> str:
    opening, basis = ("With the labels, the", each.corrected) if each.corrected.defined else ("The", each.difference)
    test = "exact McNemar p" if basis.method == EXACT else "p"
    line = f"{opening} {test} {_p_text(each.p_value)}"
    if each.p_adjusted != each.p_value:
        line += f"; allowing for the other candidates, p {_p_text(each.p_adjusted)}"
    return f"{line}."


def _p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def _scores(each: Comparison, marks: tuple[float, ...], level: float) -> Figures:
    bounds, score, gap = each.scale.bounds, score_format(each.scale), difference_format(each.scale)
    half = (bounds[1] - bounds[0]) / 2
    gaps, unit = (-half, half), "" if each.scale.numeric else ", points"
    figures = [
        Figure(each.baseline, each.baseline_score, score, "the baseline's score on the pairs, by the judge", bounds),
        Figure(each.candidate, each.candidate_score, score, "the candidate's score on the same cases", bounds),
        Figure(f"Difference{unit}", each.difference, gap, "candidate minus baseline, by the judge", gaps, marks),
        Figure(f"Corrected{unit}", each.corrected, gap, "the same, corrected by the human labels", gaps, marks),
    ]
    legend = "A difference is settled when its whole bar lies to one side of the dashed line at zero."
    return Figures("Scores", [figure for figure in figures if figure.estimate.defined], legend, level=level)


def _slices(each: Comparison, marks: tuple[float, ...]) -> Figures:
    width = each.scale.bounds[1] - each.scale.bounds[0]
    figures = [
        Figure(
            f"{part.field}={part.value}",
            part.difference,
            difference_format(each.scale),
            axis=(-width, width),
            marks=marks,
            details={"Won-lost": f"{part.wins}-{part.losses}", "Holm p": _p_text(part.p_adjusted).removeprefix("= ")},
        )
        for part in each.slices
    ]
    return Figures("By slice", figures, quantity="Judge's difference")


_QUOTED_COLUMNS = {"Input": "input", "Baseline": "output", "Candidate": "output"}


def _quote(case: Disagreement) -> Quote:
    baseline, candidate = case.baseline, case.candidate
    return Quote(
        f"{case.case}: the candidate scored {candidate.score:.3g}, the baseline {baseline.score:.3g}",
        {"Input": case.input, "Baseline": baseline.output, "Candidate": candidate.output},
        {"The judge on the baseline": baseline.explanation, "The judge on the candidate": candidate.explanation},
        in_steps=[label for label, column in _QUOTED_COLUMNS.items() if column in case.in_steps],
        images=case.images,
    )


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
