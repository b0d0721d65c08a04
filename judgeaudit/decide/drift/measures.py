"""The traits that two runs are compared on, and how a change in one is told."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import Format, decimal, percent
from judgeaudit.decide.drift.result import Measure, MeasureName, status_of
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Rows


@dataclass(frozen=True)
class Trait:
    """A figure for each answer in each run; NaN where it is not known."""

    name: MeasureName
    label: str
    before: Floats
    after: Floats
    bounds: Bounds = (0, 1)
    is_share: bool = True

    @property
    def width(self) -> float:
        least, most = self.bounds
        return most - least

    def measured(self, before: Estimate, after: Estimate, difference: Estimate, tolerance: float) -> Measure:
        tolerance = round(tolerance * self.width, 10)
        return Measure(
            name=self.name,
            label=self.label,
            is_share=self.is_share,
            before=before,
            after=after,
            difference=difference,
            tolerance=tolerance,
            # Fewer flips than noise explains is a sign of cached replies, not of a change.
            status=status_of(difference, tolerance, either_way=self.name != "excess_flips"),
        )


def score_traits(scale: Scale, before: Votes, after: Votes) -> list[Trait]:
    """The mean score or, where labels have no mean, each label's share."""

    def averages(votes: Votes, per_vote: Floats | Bools) -> Floats:
        return np.where(votes.present, votes.average(per_vote), np.nan)

    if scale.score_name:
        old, new = averages(before, before.value), averages(after, after.value)
        return [Trait("score", scale.score_name, old, new, scale.bounds, is_share=not scale.numeric)]
    return [
        Trait(
            "share",
            f'share of "{scale.label(value)}"',
            averages(before, before.value == value),
            averages(after, after.value == value),
        )
        for value in scale.values or ()
    ]


def unscored_traits(before: Rows, after: Rows, share: Callable[[Rows, Bools], Floats]) -> list[Trait]:
    """Those that occur in either run. `share` gives each answer's share of judgments that are among some rows."""
    kinds: list[tuple[MeasureName, str, Bools, Bools]] = [
        ("failed", "share of failed judgments", before.failed, after.failed),
        ("undecided", "share left undecided", before.no_score & ~before.failed, after.no_score & ~after.failed),
    ]
    return [
        Trait(name, label, share(before, old), share(after, new))
        for name, label, old, new in kinds
        if old.any() or new.any()
    ]


def level_format(measure: Measure) -> Format:
    return percent if measure.is_share else decimal


def movement(measure: Measure) -> str:
    before, after = (level_format(measure)(side.point) for side in (measure.before, measure.after))
    if measure.name == "excess_flips":
        return f"the runs disagree {after} of the time, where the judge's own noise explains {before}"
    return f"the {measure.label} went from {before} to {after}"
