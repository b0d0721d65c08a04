"""The traits that two runs are compared on, and how a change in one is told."""

from collections.abc import Callable
from dataclasses import dataclass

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
        return self.bounds[1] - self.bounds[0]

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
    blank = [side.present.choose([float("nan"), 0.0]) for side in (before, after)]
    if scale.score_name:
        means = before.means + blank[0], after.means + blank[1]
        return [Trait("score", scale.score_name, *means, scale.bounds, not scale.numeric)]
    return [
        Trait(
            "share",
            f'share of "{scale.label(value)}"',
            before.average(before.value == value) + blank[0],
            after.average(after.value == value) + blank[1],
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
