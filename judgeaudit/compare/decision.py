"""Reaches one decision over every candidate and criterion: ship, hold, or not enough evidence."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, listed
from judgeaudit.core.result import Section
from judgeaudit.stats.estimate import Confidence, Estimate

if TYPE_CHECKING:
    from judgeaudit.compare.result import Comparison, Omission, Outcome

_MOST_NAMED = 3
_LARGEST_MARGIN_OFFERED = 0.1
"""A margin that accepts the loss of a greater share of the scale is never suggested."""
_ROOM_FOR_SKEW = 1.05
"""An interval is not quite normal, so its limit at a higher level can lie this much further out than z says."""


class Decision(Section):
    """Whether to ship, over every candidate and criterion."""

    verdict: Literal["ship", "hold", "inconclusive"]
    candidate: str | None
    """The best of the candidates that are worse on no criterion. Only "ship" says that it is good enough."""
    reason: str
    next_step: str
    next_command: Command | None = None
    """The command that `next_step` says to run first, if it names one."""
    margins: dict[str, float] | None = None
    """The margins that `next_step` offers, by criterion, together with any that were given."""


@dataclass(frozen=True)
class Candidate:
    """One candidate's comparisons with the baseline, with one for each criterion."""

    name: str
    comparisons: list[Comparison]
    strict: bool

    def standing(self, each: Comparison) -> Outcome:
        """Return the verdict as far as a decision may rest on it."""
        audit_objects = not each.rests_on_labels and each.judge_verdict not in (None, "trust")
        return "inconclusive" if audit_objects or (self.strict and not each.vouched_by) else each.verdict

    def found(self, *outcomes: Outcome) -> list[Comparison]:
        return [each for each in self.comparisons if self.standing(each) in outcomes]

    @property
    def passes(self) -> bool:
        return not self.found("worse", "inconclusive")

    @property
    def losses(self) -> list[Comparison]:
        """The comparisons that it lost, even if only by the word of a judge that nothing vouches for."""
        return [each for each in self.comparisons if each.verdict == "worse"]

    @property
    def rank(self) -> tuple[float, ...]:
        """What sorts the best candidate first. No gain on one criterion makes up for a loss on another."""
        unsettled = [each for each in self.comparisons if each.verdict == "inconclusive"]
        return (
            not self.passes,
            bool(self.found("worse")),
            len(self.losses),
            sum(any(gain.below(-(each.margin or 0)) for gain in _gains(each)) for each in unsettled),
            len(unsettled),
            -sum(each.verdict == "better" for each in self.comparisons),
            -statistics.fmean((each.gain.value or 0) / each.scale.width for each in self.comparisons),
        )


def ranked(comparisons: Sequence[Comparison], strict: bool) -> list[Candidate]:
    """Gather each candidate's comparisons, and put the best candidate first."""
    by_name: dict[str, list[Comparison]] = {}
    for each in comparisons:
        by_name.setdefault(each.candidate, []).append(each)
    return sorted((Candidate(name, own, strict) for name, own in by_name.items()), key=lambda each: each.rank)


def decide(comparisons: Sequence[Comparison], omissions: Sequence[Omission], strict: bool, level: float) -> Decision:
    """Decide from the comparisons' verdicts, which already allow for the luck of trying several candidates."""
    candidates = ranked(comparisons, strict)
    best = candidates[0]
    if best.found("worse"):
        return _hold(candidates)
    name = None if best.losses else best.name
    if omissions:
        step, score = omissions[0].next_step, Command("score")
        return Decision(
            verdict="inconclusive",
            candidate=name,
            reason=omissions[0].text,
            next_step=step,
            next_command=score if str(score) in step else None,
        )
    if best.passes:
        return _ship(candidates)
    first = min(best.found("inconclusive"), key=lambda each: _urgency(each, best))
    step, margins = first.next_step, _margins_to_offer(best, len(candidates), level)
    if margins:
        step = _margins_or_more_evidence(margins, best, first)
    elif len(best.comparisons) > 1 and first.verdict == "inconclusive" and not first.doubts:
        step = f'Start with "{first.criterion}". {step}'
    return Decision(
        verdict="inconclusive",
        candidate=name,
        reason=_why_it_is_open(best, first, len(candidates)),
        next_step=step,
        next_command=first.next_command if str(first.next_command) in step else None,
        margins=margins,
    )


def _ship(candidates: list[Candidate]) -> Decision:
    best, *others = candidates
    sentences = [f"{best.name} is {_findings(best.comparisons)}.", _what_it_rests_on(best.comparisons)]
    if also := [each.name for each in others if each.passes]:
        them = "them" if len(also) > 1 else "it"
        sentences.append(f"{name_some(also, 'other')} could ship too; {best.name} was not tested against {them}.")
    step = f"Ship {best.name}."
    if any(each.layout == "unpaired" for each in best.comparisons):
        step = f"Check that the cases went to the systems at random, which this assumes. If so, ship {best.name}."
    elif any(((each.rests_on_labels and each.by_people) or each).losses for each in best.comparisons):
        step = f"Read the cases that {best.name} lost, and ship it if you can accept them."
    if others:
        step += f" The best of {len(candidates)} looks better than it is, so measure its gain on held-out cases."
    return Decision(verdict="ship", candidate=best.name, reason=" ".join(sentences), next_step=step)


def _hold(candidates: list[Candidate]) -> Decision:
    nearest = candidates[0]
    lost, baseline = nearest.found("worse"), nearest.comparisons[0].baseline
    reason = f"{nearest.name} is {_findings(lost)}."
    if len(candidates) > 1:
        reason = (
            f"Each of the {len(candidates)} candidates is worse than {baseline} on some criterion. "
            f"{nearest.name} comes nearest, and is worse on {name_criteria(lost)}."
        )
    if won := nearest.found("better"):
        reason += f" Its gain on {name_criteria(won)} does not make up for that."
    heaviest = name_criteria([min(lost, key=lambda each: min(gain.point for gain in _gains(each)) / each.scale.width)])
    what = f"the cases that {nearest.name} lost"
    if lost[0].layout == "unpaired":
        what = f"the answers by {nearest.name} that scored worst"
    return Decision(
        verdict="hold",
        candidate=None,
        reason=f"{reason} {_what_it_rests_on(lost)}",
        next_step=f"Keep {baseline}. To see what to mend, read {what} on {heaviest}.",
    )


def _urgency(each: Comparison, candidate: Candidate) -> tuple[bool, bool, bool, float]:
    """Sort what is open: a doubt, then a verdict that lacks a voucher, then whatever takes the most cases."""
    lacks_a_voucher = each.verdict != candidate.standing(each)
    return not each.doubts, each.verdict != "worse", not lacks_a_voucher, -(each.cases_needed or 0)


def _why_it_is_open(best: Candidate, first: Comparison, candidates: int) -> str:
    subject = best.name if candidates == 1 else f"{best.name}, the most promising of {candidates} candidates,"
    unsettled = [each for each in best.comparisons if each.verdict == "inconclusive"]
    if first.doubts:
        withheld = [each for each in unsettled if each.doubts]
        return f"The verdict on {subject} is withheld on {name_criteria(withheld)}. {first.doubts[0].text}"
    if first.verdict != "inconclusive":
        unvouched = [each for each in best.found("inconclusive") if each.verdict != "inconclusive"]
        where = f" on {name_criteria(unvouched)}" if any(each.vouched_by for each in best.comparisons) else ""
        return (
            f"Neither labels nor a saved audit vouch for the judge{where}, and a judge can favour one side. "
            f"By its word alone, {subject} looks {_findings(unvouched)}."
        )
    if passed := best.found("better", "not_worse"):
        return f"{subject} is {_findings(passed)}, but a loss on {name_criteria(unsettled)} is not ruled out."
    reason = f"{subject} is not shown to be better or worse than {first.baseline} on {name_criteria(unsettled)}."
    if best.strict and not any(each.vouched_by for each in unsettled):
        reason += " Nor do labels or a saved audit vouch for the judge."
    return reason


def _findings(comparisons: Sequence[Comparison]) -> str:
    """Word the verdicts, as in 'better than v1 on "correct", and not worse on "polite"'. A loss comes first."""
    clauses: list[str] = []
    for verdict, words in (("worse", "worse"), ("better", "better"), ("not_worse", "not worse")):
        if own := [each for each in comparisons if each.verdict == verdict]:
            than = "" if clauses else f" than {own[0].baseline}"
            within = f" by more than the margin{'s' * (len(own) > 1)}" if verdict == "not_worse" else ""
            clauses.append(f"{words}{than}{within} on {name_criteria(own)}")
    return ", and ".join(clauses)


def _what_it_rests_on(comparisons: Sequence[Comparison]) -> str:
    vouchers = {each.vouched_by for each in comparisons}
    if None in vouchers:
        unchecked = [each for each in comparisons if not each.vouched_by]
        where = f" on {name_criteria(unchecked)}" if len(vouchers) > 1 else ""
        return f"That takes the judge at its word{where}: neither labels nor a saved audit vouch for it."
    sources = {"labels": "human labels", "audit": "a judge that the saved audit trusts"}
    return f"That rests on {listed([words for name, words in sources.items() if name in vouchers])}."


def name_criteria(comparisons: Sequence[Comparison]) -> str:
    return name_some([f'"{each.criterion}"' for each in comparisons], "other")


def name_some(names: Sequence[str], noun: str) -> str:
    """List the names, or the first few and the number of the rest."""
    if len(names) <= _MOST_NAMED + 1:
        return listed(names)
    return listed([*names[:_MOST_NAMED], count(len(names) - _MOST_NAMED, noun)])


def _gains(each: Comparison) -> list[Estimate]:
    """Return the gain in the mean and in any pass rate, both in the units of the criterion's scale."""
    if not (rate := each.pass_rate):
        return [each.gain]
    return [each.gain, (rate.corrected if each.rests_on_labels else rate.difference).times(each.scale.width)]


def _margins_to_offer(best: Candidate, candidates: int, level: float) -> dict[str, float] | None:
    """Return the margins that these cases meet, if the candidate is better somewhere and only level elsewhere.

    A margin that the user chose is never loosened.
    """
    level_on = best.found("inconclusive")
    if not best.found("better") or any(
        each.doubts or each.margin or (best.strict and not each.vouched_by) for each in level_on
    ):
        return None
    margins = {each.criterion: each.margin * each.margin_unit for each in best.comparisons if each.margin}
    confidence = Confidence(level)
    widening = 1 if candidates == 1 else _ROOM_FOR_SKEW * confidence.bonferroni(candidates).z / confidence.z
    for each in level_on:
        if not all(gain.defined and not gain.below(0) for gain in _gains(each)):
            return None
        loss = max(widening * (gain.point - gain.lower) - gain.point for gain in _gains(each))
        share = max(1, math.floor(round(100 * loss / each.scale.width, 6)) + 1) / 100
        if share > _LARGEST_MARGIN_OFFERED:
            return None
        margins[each.criterion] = share * each.scale.width * each.margin_unit
    return {criterion: round(margin, 6) for criterion, margin in margins.items()}


def _margins_or_more_evidence(margins: dict[str, float], best: Candidate, first: Comparison) -> str:
    losses = [
        f'{margins[each.criterion]:g} on "{each.criterion}"'
        if each.scale.numeric or each.margin_unit != 1
        else f'{count(round(100 * margins[each.criterion]), "point")} on "{each.criterion}"'
        for each in best.found("inconclusive")
    ]
    step = (
        f"If you accept a loss of up to {name_some(losses, 'other margin')}, give {Option('margin', margins)}, which "
        "these cases meet."
    )
    # The criterion's own step may offer a margin too, which has just been done.
    sentences = re.split(r"(?<=\.) (?=[A-Z])", first.next_step)
    own = " ".join(each for each in sentences if str(Option("margin")) not in each)
    if first.cases_needed is None or not first.next_step.startswith(own):
        return f"{step} If not, it takes many more cases."
    return f'{step} If not, start with "{first.criterion}". {own}'
