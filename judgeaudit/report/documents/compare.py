"""Builds the report of a comparison: the decision, then the evidence for each verdict, then the limits."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.compare.decision import Candidate, name_criteria, ranked
from judgeaudit.compare.result import (
    Answer,
    CheckDifference,
    Comparison,
    Comparisons,
    Disagreement,
    LabelledPairs,
    PassRateComparison,
    System,
)
from judgeaudit.compare.systems import setting_text
from judgeaudit.core.formatting import count, percent
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.settings import Settings
from judgeaudit.report.charts import Cells, Figure, Figures
from judgeaudit.report.document import Block, Card, Document, Note, Paragraph, Part, Quote, Quotes
from judgeaudit.report.documents.decision import (
    TONES,
    as_pass_rate,
    criterion_title,
    decision_blocks,
    evidence_title,
    first_warnings,
    has_corrected_scores,
    headline,
    own_scores,
    standing_cell,
)
from judgeaudit.report.documents.shared import (
    NOT_RECORDED,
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
)
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.paired import EXACT

_AXIS_REACH = 0.2
"""How far an axis runs to each side of zero, as a share of the scale. A longer bar widens it."""

_USUALLY_IN_PLACE = 2
_QUOTED_COLUMNS = {"Input": "input", "Baseline": "output", "Candidate": "output"}

_MOST_CHECKS = 10
_UNRECORDED = "not recorded"


def compare_document(result: Comparisons, command: str | None = None, quotes_in_place: int | None = None) -> Document:
    candidates = ranked(result.comparisons, result.strict)
    warnings = first_warnings(candidates)
    opening = [*decision_blocks(result), *warnings, *model_changes(result.provenance)]
    parts = [Part(opening), notes_part(result.notes)]
    if len(candidates) > 1:
        parts.append(Part(list(_side_by_side(candidates, result)), "Evidence on all the candidates", "evidence"))
    for candidate in candidates:
        for each in sorted(candidate.comparisons, key=lambda each: each.verdict != "worse"):
            blocks = [*_verdict(each, candidate, result, warnings), *_evidence(each, candidate, result)]
            blocks += _cases(each, len(result.comparisons), quotes_in_place)
            parts.append(Part(blocks, evidence_title(each, candidate), "evidence"))
    parts += [
        Part(_systems(result.systems), "How the answers were made", "context"),
        limits_part(_limits(result)),
        method_part([_judged_by(result)], result.rubric, result.rubric_hash, result.input_hashes, command),
    ]
    claim = Note("Claim", result.claim) if result.claim else None
    subject = candidates[0].name if len(candidates) == 1 else "anything"
    return Document(f"Should {subject} replace {result.comparisons[0].baseline}?", parts, claim, [headline(result)])


def _verdict(each: Comparison, candidate: Candidate, result: Comparisons, shown: list[Note]) -> Iterator[Block]:
    """Give the verdict on one criterion, worded so that it can't be taken for the decision."""
    summary, standing = each.summary, candidate.standing(each)
    if standing in ("better", "not_worse") and not candidate.passes:
        blocking = candidate.found("worse") or candidate.found("inconclusive")
        why = "it is worse" if candidate.found("worse") else "nothing is settled"
        summary += f" That is not enough to ship it, since {why} on {name_criteria(blocking)}."
    warnings = [note for text in each.warnings if (note := Note("Mind", text)) not in shown]
    yield Card(TONES[standing], summary, warnings)
    decision = result.decision
    is_in_the_way = decision.verdict == standing == "inconclusive" and each.candidate == decision.candidate
    if is_in_the_way and each.next_step not in decision.next_step and each.criterion not in (decision.margins or {}):
        yield Paragraph(f"This criterion must be settled too. {each.next_step}")


def _side_by_side(candidates: list[Candidate], result: Comparisons) -> Iterator[Block]:
    by_criterion: dict[str, list[Figure]] = {}
    for candidate in candidates:
        for each in candidate.comparisons:
            figure = replace(_deciding_figure(each, candidate, _margin(each, result)), name=each.candidate)
            by_criterion.setdefault(criterion_title(each), []).append(figure)
    for title, figures in by_criterion.items():
        yield Figures(title, figures, quantity="Difference", level=result.level)
    if any(each.verdict == "inconclusive" and _is_clear_of_zero(each) for each in result.comparisons):
        yield Paragraph(
            "An interval clear of zero is not always enough: it is for one candidate alone, and a verdict also allows "
            "for the luck of trying several, and for what is known of the judge."
        )


def _margin(each: Comparison, result: Comparisons) -> float | None:
    """Return the criterion's margin. A result that was saved by an earlier release has only the one for all."""
    return result.margin if each.margin is None else each.margin


def _deciding_figure(each: Comparison, candidate: Candidate, margin: float | None) -> Figure:
    name = "Corrected" if each.rests_on_labels else "Difference"
    figure = _difference_figure(name if each.scale.numeric else f"{name}, points", each.basis, each, margin)
    standing = standing_cell(each, candidate)
    # The verdict may be the pass rate's, which the mean's bar does not show.
    if each.pass_rate and each.verdict == "worse" and not each.gain.below(0):
        return replace(figure, result=f"{standing.text} in its pass rate", tone=standing.tone)
    return replace(figure, result=standing.text, tone=standing.tone)


def _pass_rate(each: Comparison, candidate: Candidate, rate: PassRateComparison, level: float) -> Figures:
    as_rate = as_pass_rate(each, rate)
    difference = replace(_deciding_figure(as_rate, candidate, rate.margin), meaning="candidate minus baseline")
    figures = [difference, *_own_scores(as_rate, "pass rate", corrected=has_corrected_scores(as_rate))]
    return Figures("The share that reaches the pass mark", figures, _p_value_line(as_rate), level=level)


def _own_scores(each: Comparison, noun: str, corrected: bool) -> list[Figure]:
    source = "corrected by the human labels" if corrected else "by the judge"
    baseline, candidate = own_scores(each, corrected)
    write, bounds = score_format(each.scale), each.scale.bounds
    figures = [
        Figure(each.baseline, baseline, write, f"the baseline's {noun}, {source}", bounds),
        Figure(each.candidate, candidate, write, f"the candidate's {noun}, {source}", bounds),
    ]
    return [figure for figure in figures if figure.estimate.defined]


def _difference_figure(name: str, difference: Estimate, each: Comparison, margin: float | None) -> Figure:
    write, reach = difference_format(each.scale), _AXIS_REACH * each.scale.width
    names = {0.0: "0"}
    if margin:
        names[-each.direction * margin] = f"margin {write(-each.direction * margin)}"
    return Figure(name, difference, write, axis=(-reach, reach), marks=tuple(names), mark_names=names)


def _is_clear_of_zero(each: Comparison) -> bool:
    return each.basis.above(0) or each.basis.below(0)


def _evidence(each: Comparison, candidate: Candidate, result: Comparisons) -> Iterator[Block]:
    source = "corrected by the human labels" if each.rests_on_labels else "by the judge"
    what = "the candidate's wins less its losses" if each.layout == "pairs" else "candidate minus baseline"
    figures = [replace(_deciding_figure(each, candidate, _margin(each, result)), meaning=f"{what}, {source}")]
    if has_corrected_scores(each):
        figures += _own_scores(each, _score_noun(each), corrected=True)
    yield Paragraph(_counts_line(each))
    yield Figures("What the verdict rests on", figures, _caption(each, candidate), level=result.level)
    if each.pass_rate:
        yield _pass_rate(each, candidate, each.pass_rate, result.level)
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


def _score_noun(each: Comparison) -> str:
    return "share of wins, with a tie as half" if each.layout == "pairs" else "score"


def _counts_line(each: Comparison) -> str:
    sentences = [*_tallies(each), _p_value_line(each), *_left_out(each)]
    if each.judge_verdict:
        sentences.append(f"The saved audit of this judge says: {VERDICT_WORDS[each.judge_verdict].lower()}.")
    return " ".join(sentences)


def _tallies(each: Comparison) -> Iterator[str]:
    if each.layout == "unpaired":
        yield (
            f"This compares {count(each.baseline_score.n, 'answer')} by {each.baseline} with "
            f"{each.candidate_score.n:,} by {each.candidate}. They are not paired, so the verdict assumes that chance "
            "decided which system got each case."
        )
        return
    if people := each.by_people:
        labelled = f"{count(people.pairs, 'pair')} with both answers labelled"
        if each.layout == "pairs":
            labelled = count(people.pairs, "labelled pair")
        yield f"On {labelled}, people give {each.candidate} {_wins_and_losses(people)}."
    yield f"On {count(each.pairs, 'pair')} the judge gives {each.candidate} {_wins_and_losses(each)}."


def _left_out(each: Comparison) -> Iterator[str]:
    left, unit = each.unpaired, {"same_cases": "case", "pairs": "pair", "unpaired": "answer"}[each.layout]
    counts = {"with a failed judgment": left.failed, "where the criterion does not apply": left.not_applicable}
    if each.layout == "same_cases":
        alone = {f"only for {each.baseline}": left.baseline_only, f"only for {each.candidate}": left.candidate_only}
        counts = alone | counts
    if causes := [f"{n:,} {cause}" for cause, n in counts.items() if n]:
        what = "Cases left unpaired" if each.layout == "same_cases" else f"{unit.capitalize()}s with no score"
        yield f"{what}: {', '.join(causes)}."
    if left.abstained:
        left_open = count(left.abstained, f"more {unit}")
        yield f"In {left_open} it left the score to a person; the intervals allow for any score there."
    if left.scored_in_part:
        yield (
            f"In {count(left.scored_in_part, unit)} only some checks or criteria have no score. The rest still count "
            "in the means, and the intervals allow for any score on what is missing."
        )
    if (left.failed or left.unanswered) and left.scored_in_part < left.open:
        alone_too = ", or only one system has a score" if each.layout == "same_cases" else ""
        yield f"The intervals allow for any score where a judgment failed{alone_too}."


def _wins_and_losses(tally: Comparison | LabelledPairs) -> str:
    return f"{count(tally.wins, 'win')} and {tally.losses:,} loss{'' if tally.losses == 1 else 'es'}"


def _p_value_line(each: Comparison) -> str:
    test = "McNemar's exact test" if each.basis.method == EXACT else "The test"
    if each.rests_on_labels:
        test += " with the labels"
    line = f"{test} gives p {_p_text(each.p_value)}"
    if _p_text(each.p_adjusted) != _p_text(each.p_value):
        line += f"; allowing for the other tests, p {_p_text(each.p_adjusted)}"
    return f"{line}."


def _p_text(p: float, equals: str = "= ") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def _caption(each: Comparison, candidate: Candidate) -> str:
    if candidate.standing(each) != each.verdict:
        return "This is the word of a judge that nothing vouches for, so it decides nothing."
    if each.pass_rate:
        return "These are mean scores. The verdict is the worse of those on the mean and on the pass rate."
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
    figures = _own_scores(each, _score_noun(each), corrected=False)
    legend = {
        "same_cases": "Whether these bars overlap settles nothing: the difference is measured case by case.",
        "pairs": "The two shares add up to the whole.",
        "unpaired": "These bars can overlap a little even where the difference is sure.",
    }[each.layout]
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
    """Quote the cases that the candidate lost and won. Where the verdict rests on labels, they decide which."""
    people = each.by_people if each.rests_on_labels else None
    tally = people or each
    gains = [(case, _gain_in(case, each, by_people=bool(people))) for case in tally.disagreements]
    lost, won = [case for case, gain in gains if gain < 0], [case for case, gain in gains if gain >= 0]
    for verb, cases, total in (("Lost", lost, tally.losses), ("Won", won, tally.wins)):
        # A list is cut to keep a large report small, but only where asking for all its cases would undo the cut.
        if len(cases) <= Settings.examples < total:
            cases = cases[: quotes_for_each(2 * comparisons)]
        if cases:
            title = f"{verb} by {each.candidate}, {'say people' if people else 'says the judge'}"
            yield Quotes(title, [_quote(case, each) for case in cases], in_place or _USUALLY_IN_PLACE, total)


def _gain_in(case: Disagreement, each: Comparison, by_people: bool) -> float:
    if by_people:
        return each.direction * ((case.candidate.human or 0) - (case.baseline.human or 0))
    return each.direction * (case.candidate.score - case.baseline.score)


def _quote(case: Disagreement, each: Comparison) -> Quote:
    baseline, candidate, scale = case.baseline, case.candidate, each.scale
    title = f"the candidate got {_scores(candidate, scale)}, the baseline {_scores(baseline, scale)}"
    if each.rests_on_labels and candidate.human is not None and baseline.human is not None:
        title = (
            f"people gave the candidate {_score(candidate.human, scale)} and the baseline "
            f"{_score(baseline.human, scale)}; the judge gave {_score(candidate.score, scale)} and "
            f"{_score(baseline.score, scale)}"
        )
    reasons = {"The judge on the baseline": baseline.explanation, "The judge on the candidate": candidate.explanation}
    if each.layout == "pairs":
        title = _who_won(case, each)
        reasons = {"The judge": candidate.explanation or baseline.explanation}
    texts = {"Input": case.input, "Reference": case.reference}
    texts |= {"Baseline": baseline.output, "Candidate": candidate.output}
    checks = {_check_label(check, case): _check_in_words(check, each) for check in case.checks[:_MOST_CHECKS]}
    if others := len(case.checks[_MOST_CHECKS:]):
        checks["Other checks"] = f"The answers differ on {others:,} more, which the JSON report lists."
    return Quote(
        f"{case.case}: {title}",
        texts | checks,
        reasons,
        in_steps=[label for label, column in _QUOTED_COLUMNS.items() if column in case.in_steps],
        images=case.images,
    )


def _check_label(check: CheckDifference, case: Disagreement) -> str:
    of_criterion = f' on "{check.criterion}"' * (len({each.criterion for each in case.checks}) > 1)
    return f"Check {check.check}{of_criterion}{f' of {check.only_for}' if check.only_for else ''}"


def _check_in_words(check: CheckDifference, each: Comparison) -> str:
    def who_met_it(baseline: float | None, candidate: float | None) -> str | None:
        if baseline is None or candidate is None:
            return None
        if baseline == candidate:
            return {0.0: "neither", 1.0: "both"}.get(baseline, "both as often")
        name = each.candidate if candidate > baseline else each.baseline
        return f"{name} alone" if abs(candidate - baseline) == 1 else f"{name} more often"

    by_judge = who_met_it(check.baseline, check.candidate)
    by_people = who_met_it(check.baseline_human, check.candidate_human)
    verb = "The fault was found for" if check.points < 0 else "Met by"
    if check.only_for:
        finding = "The other list lacks it, or gives it other points"
    elif by_judge and by_people and by_judge != by_people:
        finding = f"{verb} {by_people}, say people; the judge says {by_judge}"
    else:
        finding = f"{verb} {by_people or by_judge}"
    return f"{finding} ({check.points:g} point{'' if abs(check.points) == 1 else 's'}). {check.text or ''}".strip()


def _who_won(case: Disagreement, each: Comparison) -> str:
    def choice(by_people: bool) -> str:
        gain = _gain_in(case, each, by_people)
        if not gain:
            return "called it a tie"
        winner = f"{each.candidate} (the candidate)" if gain > 0 else f"{each.baseline} (the baseline)"
        return f"chose {winner}" if abs(gain) == 1 else f"leaned to {winner}"

    by_judge = choice(by_people=False)
    if case.candidate.human is None:
        return f"the judge {by_judge}"
    by_people = choice(by_people=True)
    return f"people and the judge {by_judge}" if by_people == by_judge else f"people {by_people}; the judge {by_judge}"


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
