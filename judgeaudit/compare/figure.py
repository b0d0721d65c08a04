"""Tests one figure of two systems, their mean score or their pass rate, and says what outcome the test gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from judgeaudit.compare.pairing import Pairing
from judgeaudit.compare.result import Outcome
from judgeaudit.core.formatting import Format, points, signed, span
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.paired import Tested

WORST_FIRST: tuple[Outcome, ...] = ("worse", "inconclusive", "not_worse", "better")

_AS_PRECISE = 1.25
"""Labels are about as precise as the judge if their interval is at most this many times as wide."""
_LEVEL_TO_CONTRADICT = 0.9
"""Only one limit of this interval is read, so the labels contradict a fair judge under one time in twenty."""


@dataclass(frozen=True, kw_only=True)
class Bar:
    """What it takes for a candidate to pass on one criterion."""

    margin: float | None
    candidates: int
    tests: int
    """The number of figures that are tested, over all the candidates and criteria."""
    strict: bool


@dataclass(frozen=True, kw_only=True)
class Figure:
    """The candidate's score minus the baseline's, by the judge and as corrected by labels."""

    pairing: Pairing
    bar: Bar
    judged: Tested
    corrected: Tested | None
    by_labels: bool
    """Whether the outcome rests on the corrected difference."""
    p_adjusted: float | None = None
    """The p-value after allowing for the other tests, once those are known."""

    @classmethod
    def of(cls, pairing: Pairing, bar: Bar) -> Self:
        """Test the pairs. The outcome rests on labels if both systems have any."""
        judged, corrected = pairing.judged_difference(), pairing.corrected_difference()
        return cls(pairing=pairing, bar=bar, judged=judged, corrected=corrected, by_labels=corrected is not None)

    def with_labels_of(self, pairing: Pairing) -> Self:
        """Test the same pairs with other labels. The allowance for the other tests stays as large."""
        return self._with_same_allowance(replace(self, pairing=pairing, corrected=pairing.corrected_difference()))

    def with_scores_of(self, pairing: Pairing) -> Self:
        """Test the judge's difference with other scores. The allowance for the other tests stays as large."""
        return self._with_same_allowance(replace(self, pairing=pairing, judged=pairing.judged_difference()))

    def _with_same_allowance(self, other: Self) -> Self:
        if self.p_adjusted is None or not self.tested.p_value:
            return replace(other, p_adjusted=None)
        return replace(other, p_adjusted=other.tested.p_value * self.p_adjusted / self.tested.p_value)

    @cached_property
    def by_judge(self) -> Self:
        return replace(self, by_labels=False, p_adjusted=None)

    @property
    def tested(self) -> Tested:
        return self.corrected if self.corrected and self.by_labels else self.judged

    @property
    def gain(self) -> Estimate:
        """The difference, signed so that it is positive where the candidate is better."""
        return self.tested.difference.times(self.pairing.criterion.direction)

    @property
    def margin(self) -> float | None:
        """The loss that is accepted. A pass rate may lose the same share of its range as the mean may of its own."""
        if self.bar.margin is None or not self.pairing.is_at_pass_mark:
            return self.bar.margin
        return round(self.bar.margin / self.pairing.panel.criterion.scale.width, 10)

    @cached_property
    def outcome(self) -> Outcome:
        p_adjusted = self.tested.p_value * self.bar.tests if self.p_adjusted is None else self.p_adjusted
        is_sure = p_adjusted < 2 * self.pairing.confidence.tail
        if is_sure and self.gain.point > 0:
            return "better"
        if self._is_within_margin():
            return "not_worse"
        return "worse" if is_sure else "inconclusive"

    def _is_within_margin(self) -> bool:
        """Say whether a loss beyond the margin is ruled out."""
        return self.margin is not None and self.gain.above(-self.margin) and self.gain_if_picked.above(-self.margin)

    @property
    def gain_if_picked(self) -> Estimate:
        """The gain that a margin is held against.

        Any one candidate may be picked, so this allows for their number. It must pass on every criterion, so their
        number gives it no extra chances.
        """
        if self.bar.candidates == 1:
            return self.gain
        pairing = replace(self.pairing, confidence=self.pairing.confidence.bonferroni(self.bar.candidates))
        surer = (pairing.corrected_difference() if self.by_labels else None) or pairing.judged_difference()
        return surer.difference.times(pairing.criterion.direction)

    def holds_despite(self, shift: float) -> bool:
        """Say whether the interval would still give this outcome if the difference were off by this much."""
        if self.outcome == "worse":
            return self.gain.below(-shift)
        return self.gain.above(shift - (self.margin or 0) * (self.outcome == "not_worse"))

    @property
    def labels_say_as_much(self) -> bool:
        """Whether the labels, on which the outcome must rest, leave nothing for the judge's own word to add."""
        by_labels, by_judge = self.gain, self.by_judge.gain
        if by_labels.upper - by_labels.lower <= _AS_PRECISE * (by_judge.upper - by_judge.lower):
            return True
        return self.outcome != "inconclusive" and (self.outcome, self.by_judge.outcome) != ("not_worse", "better")

    @property
    def labels_contradict_judge(self) -> bool:
        """Whether the labels show that the judge leans towards its own outcome, or show a loss that it does not."""
        if self.corrected is None:
            return False
        pairing, outcome = self.pairing, self.by_judge.outcome
        direction = pairing.criterion.direction
        if outcome != "worse" and self.corrected.difference.times(direction).below(-(self.margin or 0)):
            return True
        if outcome == "inconclusive":
            return False
        confidence = replace(pairing.panel.settings.confidence, level=_LEVEL_TO_CONTRADICT)
        lean = pairing.favouritism(confidence).times(direction)
        return lean.below(0) if outcome == "worse" else lean.above(0)

    @property
    def judge_differs(self) -> bool:
        """Whether the judge and the labels point to different conclusions, and the labels rule out its figure."""
        by_labels, by_judge = self.tested.difference, self.judged.difference
        if not self.by_labels or by_labels.lower <= by_judge.point <= by_labels.upper:
            return False
        return _side_of_zero(by_labels) != _side_of_zero(by_judge)

    def in_words(self) -> str:
        criterion, difference = self.pairing.criterion, self.tested.difference
        write: Format = signed if criterion.scale.numeric else points
        unit = " points of pass rate" if self.pairing.is_at_pass_mark or not criterion.higher_is_better else " points"
        return f"{write(difference.point)}{'' if criterion.scale.numeric else unit} (likely {span(difference, write)})"

    def margin_in_words(self) -> str:
        """Write the margin with its unit, since 0.5 is a small loss on a 1-5 scale and a great one in a pass rate."""
        margin = self.margin or 0
        if self.pairing.criterion.scale.numeric:
            return f"{margin:g}"
        return f"{100 * margin:g} point{'' if margin == 0.01 else 's'}"


def bears_out(other: Outcome, outcome: Outcome) -> bool:
    return other == outcome or (other, outcome) == ("better", "not_worse")


def _side_of_zero(difference: Estimate) -> int:
    return 1 if difference.above(0) else -1 if difference.below(0) else 0
