"""Builds the report of a comparison: the decision, then the evidence for each verdict, then the limits."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.compare.result import (
    Answer,
    Comparison,
    Comparisons,
    Disagreement,
    LabelledPairs,
    Outcome,
    PassRateComparison,
    System,
)
from judgeaudit.compare.systems import setting_text
from judgeaudit.core.formatting import count, listed, percent
from judgeaudit.core.scale import Binary, Scale
from judgeaudit.evidence.settings import Settings
from judgeaudit.report.charts import Cells, Figure, Figures
from judgeaudit.report.document import Block, Card, Document, Headline, Note, Paragraph, Part, Quote, Quotes, Tone
from judgeaudit.report.documents.shared import (
    NOT_RECORDED,
    card,
    describe,
    difference_format,
    dollars,
    interval_note,
    judge_name,
    limits_part,
    method_part,
    model_changes,
    notes_part,
    quotes_for_each,
    score_format,
    with_shared_warnings_once,
)
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.paired import EXACT

_AXIS_REACH = 0.2
"""How far an axis runs to each side of zero, as a share of the scale. A longer bar widens it."""

_TONES: dict[Outcome, Tone] = {"better": "good", "not_worse": "good", "inconclusive": "open", "worse": "bad"}
_WORDS: dict[Outcome, str] = {
    "better": "better",
    "not_worse": "not worse",
    "inconclusive": "not enough evidence",
    "worse": "worse",
}
"""The words for each verdict, with the best verdict first."""

_USUALLY_IN_PLACE = 2
_QUOTED_COLUMNS = {"Input": "input", "Baseline": "output", "Candidate": "output"}

_UNRECORDED = "not recorded"


def compare_document(result: Comparisons, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    opening = _decision(result)
    omissions = [card("open", each.text, [], each.next_step) for each in result.not_compared]
    parts = [Part([*omissions, *opening, *model_changes(result.provenance)]), notes_part(result.notes)]
    has_one_candidate = len({each.candidate for each in result.comparisons}) == 1
    for each in _in_order(result.comparisons):
        verdict = [] if has_one_candidate or _verdict_card(each, result) in opening else [_verdict_card(each, result)]
        title = f"Evidence on {each.criterion}: {each.candidate} against {each.baseline}"
        parts.append(Part([*verdict, *_evidence(each, result, quotes_in_place)], title, "evidence"))
    parts += [
        Part(_systems(result.systems), "How the answers were made", "context"),
        limits_part(_limits(result)),
        method_part([_judged_by(result)], result.rubric, result.rubric_hash, result.input_hashes, command),
    ]
    claim = Note("Claim", result.claim) if result.claim else None
    return Document(f"Is anything better than {result.comparisons[0].baseline}?", parts, claim)


def _decision(result: Comparisons) -> list[Block]:
    by_criterion: dict[str, list[Comparison]] = {}
    for each in _in_order(result.comparisons):
        by_criterion.setdefault(each.criterion, []).append(each)
    if len(by_criterion) == len(result.comparisons):
        return with_shared_warnings_once([_verdict_card(each, result) for each in result.comparisons])
    return [block for candidates in by_criterion.values() for block in _among_several(candidates, result)]


def _in_order(comparisons: list[Comparison]) -> list[Comparison]:
    """Sort the comparisons by criterion, with the best candidate first within each."""
    criteria = [each.criterion for each in comparisons]
    return sorted(
        comparisons,
        key=lambda each: (criteria.index(each.criterion), list(_WORDS).index(each.verdict), -each.gain.point),
    )


def _verdict_card(each: Comparison, result: Comparisons) -> Card:
    return card(_tone(each, result), each.summary, each.warnings, each.next_step)


def _tone(each: Comparison, result: Comparisons) -> Tone:
    """Return the tone of the gate's answer, which is open where it needs something to vouch for the judge."""
    return _TONES[each.verdict] if each.vouched_by or not result.strict else "open"


def _among_several(candidates: list[Comparison], result: Comparisons) -> Iterator[Block]:
    leader = candidates[0]
    yield Headline(_tally(candidates), _tone(leader, result))
    yield _verdict_card(leader, result)
    if differing := [each.candidate for each in candidates[1:] if each.judge_differs]:
        yield Note("Mind", f"The judge and people disagree on {listed(differing)}. The verdicts follow people.")
    yield from _warnings_on_runners_up(candidates)
    figures = [
        replace(_deciding_figure(each, _margin(each, result)), name=each.candidate, result=_WORDS[each.verdict])
        for each in candidates
    ]
    yield Figures(f"Against {leader.baseline}", figures, quantity="Difference", level=result.level)
    if any(each.verdict == "inconclusive" and _is_clear_of_zero(each) for each in candidates):
        yield Paragraph(
            "An interval clear of zero is not always enough: it is for one candidate alone, and a verdict also allows "
            "for the luck of trying several, and for what is known of the judge."
        )


def _tally(candidates: list[Comparison]) -> str:
    leader = candidates[0]
    better = [each.candidate for each in candidates if each.verdict == "better"]
    of_all = f"of {len(candidates)} candidates"
    against = f'better than {leader.baseline} on "{leader.criterion}"'
    if not better:
        return f"None {of_all} is shown to be {against}."
    if len(better) == 1:
        return f"1 {of_all} is {against}: {leader.candidate}."
    return (
        f"{len(better)} {of_all} are {against}. {leader.candidate} leads. To learn whether it really beats the next, "
        f"compare them with {better[1]} as the baseline."
    )


def _warnings_on_runners_up(candidates: list[Comparison]) -> list[Note]:
    """Return the warnings on the other candidates with a good verdict, since only the leader has a card."""
    leader, *others = candidates
    warned: dict[str, list[str]] = {}
    for each in others:
        for warning in each.warnings if _TONES[each.verdict] == "good" else ():
            if warning not in leader.warnings:
                warned.setdefault(warning, []).append(each.candidate)
    return [Note("Mind", f"{listed(names)}: {warning}") for warning, names in warned.items()]


def _margin(each: Comparison, result: Comparisons) -> float | None:
    """Return the criterion's margin. A result that was saved by an earlier release has only the one for all."""
    return result.margin if each.margin is None else each.margin


def _deciding_figure(each: Comparison, margin: float | None) -> Figure:
    name = "Corrected" if each.rests_on_labels else "Difference"
    return _difference_figure(name if each.scale.numeric else f"{name}, points", each.basis, each, margin)


def _pass_rate(each: Comparison, rate: PassRateComparison, level: float) -> Figures:
    as_rate = each.model_copy(update={"scale": Binary(), **dict(rate)})
    figures = [
        replace(
            _deciding_figure(as_rate, rate.margin), meaning="candidate minus baseline", result=_WORDS[rate.verdict]
        ),
        Figure(each.baseline, rate.baseline_score, percent, "the baseline's pass rate, by the judge", (0, 1)),
        Figure(each.candidate, rate.candidate_score, percent, "the candidate's pass rate, by the judge", (0, 1)),
    ]
    return Figures("The share that reaches the pass mark", figures, _p_value_line(as_rate), level=level)


def _difference_figure(name: str, difference: Estimate, each: Comparison, margin: float | None) -> Figure:
    write, reach = difference_format(each.scale), _AXIS_REACH * each.scale.width
    names = {0.0: "0"}
    if margin:
        names[-each.direction * margin] = f"margin {write(-each.direction * margin)}"
    return Figure(name, difference, write, axis=(-reach, reach), marks=tuple(names), mark_names=names)


def _is_clear_of_zero(each: Comparison) -> bool:
    return each.basis.above(0) or each.basis.below(0)


def _evidence(each: Comparison, result: Comparisons, in_place: int | None) -> Iterator[Block]:
    source = "corrected by the human labels" if each.rests_on_labels else "by the judge"
    deciding = replace(_deciding_figure(each, _margin(each, result)), meaning=f"candidate minus baseline, {source}")
    yield Paragraph(_counts_line(each))
    yield Figures("What the verdict rests on", [deciding], _caption(each), level=result.level)
    if each.pass_rate:
        yield _pass_rate(each, each.pass_rate, result.level)
    yield _judge_scores(each, result.level)
    if each.corrected.defined and not each.rests_on_labels:
        corrected = _difference_figure(
            "Corrected" if each.scale.numeric else "Corrected, points", each.corrected, each, None
        )
        yield Figures(
            "By the labels", [corrected], "They are not shown to contradict the saved audit.", level=result.level
        )
    if each.slices:
        yield _slices(each, _margin(each, result))
    yield from _cases(each, len(result.comparisons), in_place)


def _counts_line(each: Comparison) -> str:
    sentences = []
    if people := each.by_people:
        labelled = count(people.pairs, "pair")
        sentences.append(
            f"On {labelled} with both answers labelled, people give {each.candidate} {_wins_and_losses(people)}."
        )
    sentences.append(f"On {count(each.pairs, 'pair')} the judge gives {each.candidate} {_wins_and_losses(each)}.")
    sentences.append(_p_value_line(each))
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
    if each.unpaired.failed or each.unpaired.unanswered:
        sentences.append("The intervals allow for any score where a judgment failed, or only one system has a score.")
    if each.judge_verdict:
        sentences.append(f"The saved audit of this judge says: {VERDICT_WORDS[each.judge_verdict].lower()}.")
    return " ".join(sentences)


def _wins_and_losses(tally: Comparison | LabelledPairs) -> str:
    return f"{count(tally.wins, 'win')} and {tally.losses:,} loss{'' if tally.losses == 1 else 'es'}"


def _p_value_line(each: Comparison) -> str:
    test = "McNemar's exact test" if each.basis.method == EXACT else "The test"
    if each.rests_on_labels:
        test += " with the labels"
    line = f"{test} gives p {_p_text(each.p_value)}"
    if each.p_adjusted != each.p_value:
        line += f"; allowing for the other tests, p {_p_text(each.p_adjusted)}"
    return f"{line}."


def _p_text(p: float, equals: str = "= ") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def _caption(each: Comparison) -> str:
    if each.pass_rate:
        return "This is the mean score. The verdict is the worse of those on the mean and on the pass rate."
    if each.verdict == "not_worse":
        return "Not worse: the whole bar is on the good side of the margin, wherever it lies against zero."
    if each.verdict != "inconclusive":
        if not _is_clear_of_zero(each):
            return f"It is {each.verdict} by the test, though the bar, which is a little more cautious, touches zero."
        return f"It is {each.verdict}: the whole bar lies to that side of zero."
    if _is_clear_of_zero(each):
        return "The bar is clear of zero, but that is not enough evidence here: the verdict above says why."
    return "Not enough evidence: the bar crosses zero."


def _judge_scores(each: Comparison, level: float) -> Figures:
    bounds, score = each.scale.bounds, score_format(each.scale)
    figures = [
        Figure(each.baseline, each.baseline_score, score, "the baseline's score on the pairs", bounds),
        Figure(each.candidate, each.candidate_score, score, "the candidate's score on the same cases", bounds),
    ]
    legend = "Whether these bars overlap settles nothing: the difference is measured case by case."
    if each.rests_on_labels:
        name = "Difference" if each.scale.numeric else "Difference, points"
        figures.append(_difference_figure(name, each.difference, each, margin=None))
        legend = "People's labels contradict these figures." if each.judge_differs else "Before any correction."
    return Figures("By the judge alone", [figure for figure in figures if figure.estimate.defined], legend, level=level)


def _slices(each: Comparison, margin: float | None) -> Figures:
    figures = [
        replace(
            _difference_figure(f"{part.field}={part.value}", part.difference, each, margin),
            details={"Won-lost": f"{part.wins}-{part.losses}", "Holm p": _p_text(part.p_adjusted, equals="")},
        )
        for part in each.slices
    ]
    return Figures("By slice", figures, quantity="Judge's difference")


def _cases(each: Comparison, comparisons: int, in_place: int | None) -> Iterator[Quotes]:
    """Quote the cases that the candidate lost and won. Where people overrule the judge, their labels decide which."""
    people = each.by_people if each.judge_differs else None
    tally = people or each

    def is_lost(case: Disagreement) -> bool:
        if people:
            return each.direction * ((case.candidate.human or 0) - (case.baseline.human or 0)) < 0
        return each.direction * (case.candidate.score - case.baseline.score) < 0

    lost = [case for case in tally.disagreements if is_lost(case)]
    won = [case for case in tally.disagreements if not is_lost(case)]
    more_were_asked_for = max(len(lost), len(won)) > Settings.examples
    most = None if more_were_asked_for else quotes_for_each(2 * comparisons)
    for verb, cases, total in (("Lost", lost, tally.losses), ("Won", won, tally.wins)):
        if cases:
            title = f"{verb} by {each.candidate}, {'say people' if people else 'says the judge'}"
            yield Quotes(
                title, [_quote(case, each.scale) for case in cases[:most]], in_place or _USUALLY_IN_PLACE, total
            )


def _quote(case: Disagreement, scale: Scale) -> Quote:
    baseline, candidate = case.baseline, case.candidate
    return Quote(
        f"{case.case}: the candidate got {_scores(candidate, scale)}, the baseline {_scores(baseline, scale)}",
        {"Input": case.input, "Reference": case.reference, "Baseline": baseline.output, "Candidate": candidate.output},
        {"The judge on the baseline": baseline.explanation, "The judge on the candidate": candidate.explanation},
        in_steps=[label for label, column in _QUOTED_COLUMNS.items() if column in case.in_steps],
        images=case.images,
    )


def _scores(answer: Answer, scale: Scale) -> str:
    people = "" if answer.human is None else f" (people: {_score(answer.human, scale)})"
    return f"{_score(answer.score, scale)}{people}"


def _score(mean: float, scale: Scale) -> str:
    """Write a score by its name on the scale, or as a number where a mean falls between the levels."""
    if mean in (scale.values or ()):
        return scale.label(mean)
    return f"{mean:.3g}" if scale.numeric else f"{percent(mean)} pass"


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
