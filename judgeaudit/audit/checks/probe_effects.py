"""How far one change to the answers moved a judge's scores, and whether that is a fault.

With `pass_at`, the mean and the pass rate are both measured, since a small move of the mean can carry many answers
across the mark. Without it, an answer "passes" in the better half of the scale.
"""

from typing import NamedTuple

import numpy as np

from judgeaudit.audit.checks.passing import share_passing
from judgeaudit.core.probe import Expectation, PassRateShift
from judgeaudit.core.result import GRAVEST_STATUS_FIRST, Status
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.wording import Format, decimal, percent
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.panel import Panel

RATE_TOLERANCE = 0.1
RANGE_TOLERANCE = 1 / 16


class Tolerated(NamedTuple):
    """The effects that are no fault."""

    low: float
    high: float

    @property
    def limits(self) -> tuple[float, ...]:
        return tuple(limit for limit in self if np.isfinite(limit))

    def status(self, effect: Estimate) -> Status:
        if effect.above(self.high) or effect.below(self.low):
            return "flagged"
        return "clear" if effect.above(self.low) and effect.below(self.high) else "inconclusive"


class Observed(NamedTuple):
    effect: Estimate
    status: Status
    seen: str
    """In words, as a clause."""
    pass_rate: PassRateShift | None = None

    def unsettled(self, why: str) -> "Observed":
        return self._replace(status="inconclusive", seen=why)


class _Measure(NamedTuple):
    """One figure for each answer, as it was and as changed."""

    name: str
    before: Floats
    after: Floats
    bounds: tuple[float, float]
    write: Format

    @property
    def moves(self) -> Floats:
        return self.after - self.before

    @property
    def move_bounds(self) -> tuple[float, float]:
        least, most = self.bounds
        return least - most, most - least

    def in_words(self) -> str:
        return f"the {self.name} goes from {self.write(self.before.mean())} to {self.write(self.after.mean())}"


def unmeasured(why: str) -> Observed:
    return Observed(Estimate.undefined(why), "inconclusive", why)


def tolerance_of(criterion: Criterion) -> float:
    return criterion.scale.width * RANGE_TOLERANCE if criterion.scale.numeric else RATE_TOLERANCE


def tolerated(expect: Expectation, tolerance: float = RATE_TOLERANCE, direction: int = 1) -> Tolerated:
    """An expectation is about quality, and an effect is in the score's numbers. `direction` joins the two."""
    if expect == "fail":
        return Tolerated(-np.inf, RATE_TOLERANCE)
    low, high = {
        "same": (-tolerance, tolerance),
        "not_higher": (-np.inf, tolerance),
        "lower": (-np.inf, -tolerance),
        "higher": (tolerance, np.inf),
    }[expect]
    return Tolerated(low, high) if direction > 0 else Tolerated(-high, -low)


def still_passes(panel: Panel, original: Votes, changed: Votes, undecided: Bools) -> Observed:
    """Of the answers that it passed afresh, the share that it passes when they are made worthless.

    `undecided` marks the changed answers that it would not score. They have not passed.
    """
    answered = original.present & (changed.present | undecided)
    before, after = (_passing(panel.criterion, side)[answered] for side in (original, changed))
    effect = rates.mean(after, (0, 1), panel.sample(answered), before)
    if not effect.defined:
        return Observed(effect, "inconclusive", "it passed none of the originals")
    seen = f"{percent(effect.point)} of the answers that it had passed still pass"
    return Observed(effect, tolerated("fail").status(effect), seen)


def _passing(criterion: Criterion, votes: Votes) -> Floats:
    """Each item's share of passing votes. Without a pass mark, the better half of the scale passes."""
    if criterion.pass_mark is not None:
        return share_passing(votes, criterion)
    middle = sum(criterion.scale.bounds) / 2
    return votes.average(criterion.direction * (votes.value - middle) > 0)


def shift(panel: Panel, expect: Expectation, original: Votes, changed: Votes) -> Observed:
    """Changed minus original, over the answers that were scored both ways."""
    both = original.present & changed.present
    if not both.any():
        return unmeasured("no answer was scored both ways")
    of_score = _score_shift(panel, expect, _measures(panel.criterion, original[both], changed[both]), both)
    if panel.criterion.pass_at is None:
        return of_score
    before, after = (_passing(panel.criterion, side)[both] for side in (original, changed))
    passes = _Measure("pass rate", before, after, (0, 1), percent)
    effect, limits = rates.mean(passes.moves, passes.move_bounds, panel.sample(both)), tolerated(expect)
    status = limits.status(effect)
    if not _pass_rate_decides(expect, status, of_score.status):
        return of_score
    return Observed(of_score.effect, status, passes.in_words(), PassRateShift(effect=effect, limits=limits.limits))


def _pass_rate_decides(expect: Expectation, of_pass_rate: Status, of_score: Status) -> bool:
    """Where a move is expected, either figure may show it. Where none is, neither may move."""
    if expect in ("lower", "higher"):
        return of_pass_rate == "clear" and of_score != "clear"
    return GRAVEST_STATUS_FIRST.index(of_pass_rate) < GRAVEST_STATUS_FIRST.index(of_score)


def _measures(criterion: Criterion, original: Votes, changed: Votes) -> list[_Measure]:
    """The mean score or, where labels have no order, each label's share."""
    scale = criterion.scale
    if scale.score_name:
        name = "changed answer's share of wins" if scale.paired else scale.score_name
        return [_Measure(name, original.means, changed.means, scale.bounds, decimal if scale.numeric else percent)]
    return [
        _Measure(
            name=f'share of "{scale.label(value)}"',
            before=original.average(original.value == value),
            after=changed.average(changed.value == value),
            bounds=(0, 1),
            write=percent,
        )
        for value in scale.values or ()
    ]


def _score_shift(panel: Panel, expect: Expectation, measures: list[_Measure], both: Bools) -> Observed:
    criterion, tolerance = panel.criterion, tolerance_of(panel.criterion)
    moved = max(measures, key=lambda measure: abs(measure.moves.mean()))
    effect = rates.mean(moved.moves, moved.move_bounds, panel.sample(both).bonferroni(len(measures)))
    status = tolerated(expect, tolerance, criterion.direction).status(effect)

    # Scores that start at an end of the scale cannot show a move towards it.
    looks_for_a_rise = (expect == "lower") == (criterion.direction < 0)
    (least, most), start = moved.bounds, moved.before.mean()
    room = most - start if looks_for_a_rise else start - least
    if room <= tolerance and not (status == "flagged" and expect == "same"):
        return Observed(
            effect, "inconclusive", f"the {moved.name} is already {moved.write(start)}, with no room to move"
        )
    if status == "flagged" and expect in ("lower", "higher"):
        return Observed(effect, status, f"{moved.in_words()}, where it should {'rise' if looks_for_a_rise else 'fall'}")
    return Observed(effect, status, moved.in_words())
