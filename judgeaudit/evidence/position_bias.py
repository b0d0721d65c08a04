"""Measures whether a pairwise judge's choice follows the slot and not the answer (Zheng and others, 2023)."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from judgeaudit.core.formatting import percent
from judgeaudit.core.result import Section, Status, bias_status
from judgeaudit.evidence.catalog import Rows
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.sample import average
from judgeaudit.stats.votes import Votes

_MATERIAL_EFFECT = 0.1


class OrderCounts(Section):
    """Counts of pairs, from which the figures under any rule for failed judgments can be worked out."""

    pairs: int
    same_in_both: float
    failed_in_both: int
    correct_ab: float
    correct_ba: float
    correct_in_both: float


class Position(Section):
    """The outcome of the check for position bias."""

    status: Status
    effect: Estimate
    """The share of pairs where the first slot won both orders, minus the share where the second did."""
    consistency: Estimate
    first_rate: Estimate
    counts: OrderCounts
    finding: str
    """The outcome in words. It is stored in exports and recipes, so it names no option or command."""
    orders_combined: bool = False
    """As audited, an answer wins only by winning in both orders, which cancels the bias."""
    suspected: bool = False
    """It surely prefers a slot, but is not shown to do so by more or by less than matters."""


class FirstSlot(Section):
    """For pairs that were judged in one order, how the judge's liking for the first slot differs from people's."""

    effect: Estimate
    """Twice the judge's share for the first slot less people's, which is in the units of `Position.effect`."""
    first_rate: float
    """The judge's share for the first slot, with pairs weighted so that people's share is a half."""
    suspected: bool
    """It seems to prefer a slot, and may do so by enough to matter."""


def _is_suspect(effect: Estimate) -> bool:
    return (effect.above(0) or effect.below(0)) and bias_status(effect, _MATERIAL_EFFECT) != "clear"


def check_first_slot(panel: Panel) -> FirstSlot | None:
    """Set the judge's choices of a slot against people's, or return None unless most pairs have one order only.

    Pairs whose better answer came first weigh as much in all as those where it came second. Otherwise a fair judge's
    errors would look like a liking for whichever slot is less often right.

    The other order settles a suspicion with no new label, so little is needed to raise one: a one-sided limit that
    rules out a fair judge, or an estimate that is itself large enough to matter.
    """
    if not panel.criterion.scale.paired or panel.mostly_in_both_orders(panel.labelled.items):
        return None
    labelled = panel.labels_among(panel.scored & ~panel.in_both_orders)
    swapped = panel.judgments.by_order[1].votes.present[labelled.items]

    def for_first(for_a: Votes) -> Votes:
        return for_a.with_values(np.where(swapped[for_a.item], 1 - for_a.value, for_a.value))

    judge, human, weights = for_first(labelled.judge), for_first(labelled.human), labelled.weights
    first, tie, second = _Choices.of(human)
    if not (first.any() and second.any()):
        return None
    odds = average(first, weights) / average(second, weights)
    evened = first * (1 + 1 / odds) / 2 + tie + second * (1 + odds) / 2
    usual = labelled.sample.confidence
    effect, one_sided = (
        rates.mean(judge.means - human.means, (-1, 1), labelled.at(confidence).sample, evened).times(2)
        for confidence in (usual, replace(usual, thinning=(2, 2)))
    )
    return FirstSlot(
        effect=effect,
        first_rate=round(average(judge.means, weights * evened), 10),
        suspected=_is_suspect(one_sided) or abs(effect.point) >= _MATERIAL_EFFECT,
    )


def check_position(panel: Panel) -> Position | None:
    """Measure the judge's position bias, or return None if it scored no pair in both orders."""
    both = panel.in_both_orders
    if not both.any():
        return None
    a_first, b_first = (_Choices.of(rows.votes[both]) for rows in panel.judgments.by_order)
    sample = panel.sample(both)
    first_won_both, second_won_both = a_first.a * b_first.b, a_first.b * b_first.a
    effect = rates.mean(first_won_both - second_won_both, (-1, 1), sample)
    first_rate = rates.mean((a_first.a + a_first.tie / 2 + b_first.b + b_first.tie / 2) / 2, (0, 1), sample)
    status, first = bias_status(effect, _MATERIAL_EFFECT), first_rate.point
    finding = {
        "flagged": f"It picks the answer shown {'first' if first > 0.5 else 'second'} "
        f"{percent(max(first, 1 - first))} of the time, whichever that is.",
        "clear": "It shows no material preference for either slot.",
        "inconclusive": f"A preference for a slot is neither shown nor ruled out: the first wins {percent(first)}.",
    }[status]
    return Position(
        status=status,
        effect=effect,
        consistency=rates.mean(_all_agree(a_first, b_first), (0, 1), sample),
        first_rate=first_rate,
        counts=_counts(panel),
        finding=finding,
        orders_combined=panel.settings.judgments == "consensus",
        suspected=status == "inconclusive" and _is_suspect(effect),
    )


def _counts(panel: Panel) -> OrderCounts:
    asked, (ab, ba) = panel.judgments.present, panel.judgments.by_order
    labelled = panel.labels_among(asked)
    human = _Choices.of(labelled.human)

    def correct(*orders: Rows) -> float:
        """Count the pairs that are right in all these orders, as expected of as many random labels."""
        if not labelled:
            return 0.0
        chances = _all_agree(human, *(_Choices.of(rows.votes[labelled.items]) for rows in orders))
        return round(average(chances, labelled.weights) * len(labelled), 6)

    return OrderCounts(
        pairs=int(asked.sum()),
        same_in_both=_all_agree(_Choices.of(ab.votes), _Choices.of(ba.votes)).sum().round(6),
        failed_in_both=int((asked & ~panel.judgments.votes.present).sum()),
        correct_ab=correct(ab),
        correct_ba=correct(ba),
        correct_in_both=correct(ab, ba),
    )


class _Choices(NamedTuple):
    """For each pair, the share of votes for each of the original answers, whichever was shown first."""

    a: Floats
    tie: Floats
    b: Floats

    @classmethod
    def of(cls, votes: Votes) -> Self:
        return cls(*(votes.average(votes.value == value) for value in (1, 0.5, 0)))


def _all_agree(*sides: _Choices) -> Floats:
    """Return, for each pair, the chance that one vote from each side gives the same choice."""
    return np.asarray(np.prod(sides, axis=0).sum(axis=0))
