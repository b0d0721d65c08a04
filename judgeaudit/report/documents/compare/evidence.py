"""The evidence for one candidate on one criterion: people's first, where the verdict rests on their labels."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import count, percent
from judgeaudit.decide.compare.result import Answer, Comparison, Comparisons, Disagreement, LabelledPairs
from judgeaudit.report.charts import Figure, Figures
from judgeaudit.report.document import Block, Paragraph, Quote, Quotes
from judgeaudit.report.documents.compare.differences import caption, deciding_figure, difference_figure
from judgeaudit.report.documents.shared.quoting import quotes_for_each
from judgeaudit.report.documents.shared.scores import score_format
from judgeaudit.stats.paired import EXACT
from judgeaudit.study.settings import Settings

_USUALLY_IN_PLACE = 2
_QUOTED_COLUMNS = {"Input": "input", "Baseline": "output", "Candidate": "output"}


def evidence(each: Comparison, result: Comparisons, in_place: int | None) -> Iterator[Block]:
    source = "corrected by the human labels" if each.corrected.defined else "by the judge"
    deciding = replace(deciding_figure(each, result.margin), meaning=f"candidate minus baseline, {source}")
    yield Paragraph(_counts_line(each))
    yield Figures("What the verdict rests on", [deciding], caption(each), level=result.level)
    yield _judge_scores(each, result.level)
    if each.slices:
        yield _slices(each, result.margin)
    yield from _cases(each, len(result.comparisons), in_place)


def _record(tally: Comparison | LabelledPairs) -> str:
    return f"{count(tally.wins, 'win')} and {tally.losses:,} loss{'' if tally.losses == 1 else 'es'}"


def _counts_line(each: Comparison) -> str:
    sentences = []
    if people := each.by_people:
        labelled = count(people.pairs, "pair")
        sentences.append(f"On {labelled} with both answers labelled, people give {each.candidate} {_record(people)}.")
    sentences.append(f"On {count(each.pairs, 'pair')} the judge gives {each.candidate} {_record(each)}.")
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
    if each.judge_verdict:
        sentences.append(f"The saved audit of this judge says: {VERDICT_WORDS[each.judge_verdict].lower()}.")
    return " ".join(sentences)


def _p_value_line(each: Comparison) -> str:
    test = "McNemar's exact test" if each.basis.method == EXACT else "The test"
    if each.corrected.defined:
        test += " with the labels"
    line = f"{test} gives p {_p_text(each.p_value)}"
    if each.p_adjusted != each.p_value:
        line += f"; allowing for the other candidates, p {_p_text(each.p_adjusted)}"
    return f"{line}."


def _p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def _judge_scores(each: Comparison, level: float) -> Figures:
    bounds, score = each.scale.bounds, score_format(each.scale)
    figures = [
        Figure(each.baseline, each.baseline_score, score, "the baseline's score on the pairs", bounds),
        Figure(each.candidate, each.candidate_score, score, "the candidate's score on the same cases", bounds),
    ]
    legend = "Whether these bars overlap settles nothing: the difference is measured case by case."
    if each.corrected.defined:
        name = "Difference" if each.scale.numeric else "Difference, points"
        figures.append(difference_figure(name, each.difference, each, margin=None))
        legend = "People's labels contradict these figures." if each.judge_differs else "Before any correction."
    return Figures("By the judge alone", [figure for figure in figures if figure.estimate.defined], legend, level=level)


def _slices(each: Comparison, margin: float | None) -> Figures:
    figures = [
        replace(
            difference_figure(f"{part.field}={part.value}", part.difference, each, margin),
            details={"Won-lost": f"{part.wins}-{part.losses}", "Holm p": _p_text(part.p_adjusted).removeprefix("= ")},
        )
        for part in each.slices
    ]
    return Figures("By slice", figures, quantity="Judge's difference")


def _cases(each: Comparison, comparisons: int, in_place: int | None) -> Iterator[Quotes]:
    """People's own, where they overrule the judge."""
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
    """A mean of several judgments or labels may lie between the scale's own words."""
    if mean in (scale.values or ()):
        return scale.label(mean)
    return f"{mean:.3g}" if scale.numeric else f"{percent(mean)} pass"
