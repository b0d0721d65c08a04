"""What a comparison's first screen says."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.core.wording import listed
from judgeaudit.decide.compare.result import Comparison, Comparisons, Outcome
from judgeaudit.report.charts import Figures
from judgeaudit.report.document import Block, Card, Headline, Note, Paragraph, Tone
from judgeaudit.report.documents.compare.differences import deciding_figure, is_clear_of_zero
from judgeaudit.report.documents.shared.verdicts import card, with_shared_warnings_once

_TONES: dict[Outcome, Tone] = {"better": "good", "not_worse": "good", "inconclusive": "open", "worse": "bad"}
_WORDS: dict[Outcome, str] = {
    "better": "better",
    "not_worse": "not worse",
    "inconclusive": "not enough evidence",
    "worse": "worse",
}
"""The best first."""


def verdict_card(each: Comparison) -> Card:
    return card(_TONES[each.verdict], each.summary, each.warnings, each.next_step)


def in_order(comparisons: list[Comparison]) -> list[Comparison]:
    """Within each criterion, the best candidate first."""
    criteria = [each.criterion for each in comparisons]
    return sorted(
        comparisons,
        key=lambda each: (criteria.index(each.criterion), list(_WORDS).index(each.verdict), -each.gain.point),
    )


def decision(result: Comparisons) -> list[Block]:
    by_criterion: dict[str, list[Comparison]] = {}
    for each in in_order(result.comparisons):
        by_criterion.setdefault(each.criterion, []).append(each)
    if len(by_criterion) == len(result.comparisons):
        return with_shared_warnings_once(list(map(verdict_card, result.comparisons)))
    return [block for candidates in by_criterion.values() for block in _among_several(candidates, result)]


def _among_several(candidates: list[Comparison], result: Comparisons) -> Iterator[Block]:
    leader = candidates[0]
    yield Headline(_tally(candidates), _TONES[leader.verdict])
    yield verdict_card(leader)
    if differing := [each.candidate for each in candidates[1:] if each.judge_differs]:
        yield Note("Mind", f"The judge and people disagree on {listed(differing)}. The verdicts follow people.")
    yield from _on_the_others_that_pass(candidates)
    figures = [
        replace(deciding_figure(each, result.margin), name=each.candidate, result=_WORDS[each.verdict])
        for each in candidates
    ]
    yield Figures(f"Against {leader.baseline}", figures, quantity="Difference", level=result.level)
    if any(each.verdict == "inconclusive" and is_clear_of_zero(each) for each in candidates):
        yield Paragraph(
            "An interval clear of zero is not always enough: it is for one candidate alone, and a verdict also allows "
            "for the luck of trying several, and for what is known of the judge."
        )


def _on_the_others_that_pass(candidates: list[Comparison]) -> list[Note]:
    """A good verdict never goes without its warnings, and only the leader has a card."""
    leader, *others = candidates
    warned: dict[str, list[str]] = {}
    for each in others:
        for warning in each.warnings if _TONES[each.verdict] == "good" else ():
            if warning not in leader.warnings:
                warned.setdefault(warning, []).append(each.candidate)
    return [Note("Mind", f"{listed(names)}: {warning}") for warning, names in warned.items()]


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
