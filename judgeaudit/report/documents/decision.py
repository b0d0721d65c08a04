"""Builds the first screen of a comparison: the one decision, and a grid of the verdicts that it comes from."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.compare.decision import Candidate, name_criteria, name_some, ranked
from judgeaudit.compare.result import Comparison, Comparisons, Omission, Outcome, PassRateComparison
from judgeaudit.core.formatting import percent, span
from judgeaudit.core.scale import Binary
from judgeaudit.report.charts import Grid, GridCell, Tone
from judgeaudit.report.document import Block, Card, Headline, Note, Paragraph
from judgeaudit.report.documents.shared import difference_format, score_format
from judgeaudit.stats.estimate import Estimate

TONES: dict[Outcome, Tone] = {"better": "good", "not_worse": "good", "inconclusive": "open", "worse": "bad"}
_WORDS: dict[Outcome, str] = {"better": "better", "not_worse": "not worse", "inconclusive": "unclear", "worse": "worse"}


def headline(result: Comparisons) -> Headline:
    decision = result.decision
    if decision.verdict == "ship":
        return Headline(f"Ship {decision.candidate}.", "good")
    if decision.verdict == "hold":
        return Headline(f"Hold: keep {result.comparisons[0].baseline}.", "bad")
    return Headline("Not enough evidence to ship.", "open")


def decision_blocks(result: Comparisons) -> Iterator[Block]:
    """Give the decision with its reason and next step, and then each candidate's verdict on each criterion."""
    mock = [Note("Mind", "The judge is a mock, so its scores are simulated.")] if result.mock else []
    yield replace(decision_card(result), warnings=mock, next_step=Note("Next", result.decision.next_step))
    yield from grids(result)
    yield Paragraph(_legend(result.comparisons))
    yield from (Note("Mind", f"{each.text} {each.next_step}") for each in _omissions_not_yet_told(result))


def decision_card(result: Comparisons) -> Card:
    opening = headline(result)
    return Card(opening.tone or "open", opening.text, [], reason=result.decision.reason)


def grids(result: Comparisons) -> list[Grid]:
    candidates = ranked(result.comparisons, result.strict)
    return [_one_candidate(candidates[0])] if len(candidates) == 1 else list(_several(candidates))


def _omissions_not_yet_told(result: Comparisons) -> list[Omission]:
    return [each for each in result.not_compared if each.text not in result.decision.reason]


def standing_cell(each: Comparison, candidate: Candidate, detail: str = "") -> GridCell:
    return GridCell(
        _standing(each, candidate), detail, TONES[candidate.standing(each)], evidence_title(each, candidate)
    )


def _standing(each: Comparison, candidate: Candidate) -> str:
    """Word a verdict as far as the decision rests on it. By an unvouched judge, a candidate only looks better."""
    words = "withheld" if each.doubts else _WORDS[each.verdict]
    return words if candidate.standing(each) == each.verdict else f"looks {words}"


def evidence_title(each: Comparison, candidate: Candidate) -> str:
    return f"Evidence on {each.criterion}: {each.candidate} against {each.baseline} ({_standing(each, candidate)})"


def criterion_title(each: Comparison) -> str:
    return f"{each.criterion} (lower is better)" if each.direction < 0 else each.criterion


def as_pass_rate(each: Comparison, rate: PassRateComparison) -> Comparison:
    """Return the comparison with its pass rate's figures and verdict in place of its mean's."""
    return each.model_copy(update={"scale": Binary(), "pass_rate": None, **dict(rate)})


def has_corrected_scores(each: Comparison) -> bool:
    """Say whether the verdict rests on labels, and each system's own score is corrected by them too."""
    return each.rests_on_labels and each.baseline_corrected.defined and each.candidate_corrected.defined


def own_scores(each: Comparison, corrected: bool) -> tuple[Estimate, Estimate]:
    if corrected:
        return each.baseline_corrected, each.candidate_corrected
    return each.baseline_score, each.candidate_score


def _one_candidate(candidate: Candidate) -> Grid:
    rows = [
        (
            criterion_title(each),
            [standing_cell(each, candidate, _differences(each, with_interval=True)), *_scores(each)],
        )
        for each in candidate.comparisons
    ]
    baseline = candidate.comparisons[0].baseline
    return Grid("", ["Verdict", baseline, candidate.name], rows)


def _scores(each: Comparison) -> list[GridCell]:
    """Give both systems' scores, but never the judge's own beside a difference that labels have corrected."""
    if each.rests_on_labels and not has_corrected_scores(each):
        return [GridCell("-")] * 2
    write, corrected = score_format(each.scale), each.rests_on_labels
    cells = [GridCell(write(score.point) if score.defined else "-") for score in own_scores(each, corrected)]
    if each.pass_rate:
        for at, rate in enumerate(own_scores(as_pass_rate(each, each.pass_rate), corrected)):
            cells[at] = replace(cells[at], detail=f"({percent(rate.point)} pass)" if rate.defined else "")
    return cells


def _several(candidates: list[Candidate]) -> Iterator[Grid]:
    """Give a row for each candidate, best first. More criteria than fit across go in further grids."""
    first = candidates[0].comparisons
    for start in range(0, len(first), Grid.MOST_COLUMNS):
        shown = slice(start, start + Grid.MOST_COLUMNS)
        rows = [
            (
                own.name,
                [standing_cell(each, own, _differences(each, len(first) == 1)) for each in own.comparisons[shown]],
            )
            for own in candidates
        ]
        yield Grid(f"Against {first[0].baseline}", [criterion_title(each) for each in first[shown]], rows)


def _differences(each: Comparison, with_interval: bool) -> str:
    def written(own: Comparison) -> str:
        if not own.basis.defined:
            return "undefined"
        write = difference_format(own.scale)
        text = f"{write(own.basis.point)}{'' if own.scale.numeric else ' points'}"
        return f"{text} (likely {span(own.basis, write)})" if with_interval else text

    if each.pass_rate:
        return f"{written(each)}, pass rate {written(as_pass_rate(each, each.pass_rate))}"
    return written(each)


def _legend(comparisons: list[Comparison]) -> str:
    with_scores = len({each.candidate for each in comparisons}) == 1
    what = "Figures are" if with_scores else "Figures are the candidate's score less the baseline's,"
    if comparisons[0].layout == "pairs":
        what = "A difference is the candidate's share of wins less its share of losses. Figures are"
    if with_scores and comparisons[0].layout == "pairs":
        what = f"A score is a share of wins, with a tie as half. {what}"
    by_judge = [each for each in comparisons if not each.rests_on_labels]
    if len(by_judge) == len(comparisons):
        return f"{what} by the judge alone."
    where = name_some([f'{each.candidate} on "{each.criterion}"' for each in by_judge], "other")
    return f"{what} corrected by human labels{f', except for {where}' if by_judge else ''}."


def first_warnings(candidates: list[Candidate]) -> list[Note]:
    """Return the warnings on the best candidate and on any other that passes or looks better, each of them once."""
    best, *others = candidates
    comparisons = [each for candidate in candidates for each in candidate.comparisons]
    notes = []
    if differing := [each for each in comparisons if each.judge_differs and each.vouched_by and comparisons[1:]]:
        names = name_some(list(dict.fromkeys(each.candidate for each in differing)), "other")
        criteria = name_criteria(list({each.criterion: each for each in differing}.values()))
        text = f"The judge and people disagree about {names}, on {criteria}. The verdicts follow people."
        notes.append(Note("Mind", text))
    rivals = [each for each in others if all(own.verdict in ("better", "not_worse") for own in each.comparisons)]
    warned: dict[str, dict[str, None]] = {}
    for each in (own for candidate in (best, *rivals) for own in candidate.comparisons):
        # Where the judge and people disagree, the first warning says so with this criterion's figure.
        for warning in each.warnings[each in differing :]:
            warned.setdefault(warning, {})[each.candidate] = None
    for warning, about in warned.items():
        is_general = not others or len(about) > len(rivals)
        notes.append(Note("Mind", warning if is_general else f"{name_some(list(about), 'other')}: {warning}"))
    return notes
