"""Works out how many more labels, or answers, would narrow a corrected score, by trying labels like those in hand."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from judgeaudit.measure.correction import Correction
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.result import Narrowing
from judgeaudit.stats.estimate import Confidence, Estimate

_FEWEST_ASKED = 50
_WORTHWHILE = 0.9
"""Labels that would leave more than this share of the interval are not worth asking for."""
_ROOM = 1.4
"""An interval must be this much narrower than its distance from the limit, to clear it about four times in five."""
_MOST_ANSWERS = 100_000


class Purchase(NamedTuple):
    buy: Literal["labels", "answers"]
    number: int


def to_narrow(correction: Correction, confidence: Confidence, now: Estimate) -> Narrowing:
    """Say what as many labels again would do or, if that is little, as many answers again."""
    return narrowed(now, _with_more_labels(correction, confidence), int(correction.draw.among.sum()))


def narrowed(now: Estimate, with_more_labels: Iterable[tuple[int, Estimate]], answers: int) -> Narrowing:
    width = now.upper - now.lower
    for more, then in with_more_labels:
        if (narrower := then.upper - then.lower) <= _WORTHWHILE * width:
            return Narrowing(buy="labels", count=more, width=round(narrower, 10))
    return Narrowing(buy="answers", count=answers, width=round(width / math.sqrt(2), 10))


def to_settle(correction: Correction, confidence: Confidence, now: Estimate, limit: Limit) -> Purchase | None:
    """Return what would likely take the interval clear of the limit, or None if the score is too close to it."""
    more, then = 0, now
    for more, then in _with_more_labels(correction, confidence):
        if _shortfall(then, now.point, limit) <= 1:
            return Purchase("labels", more)
    # With few labels the score may well be elsewhere, so more are worth having even if it now lies on the limit.
    if more and (_shortfall(then, now.point, limit) <= _ROOM or then.upper - then.lower < (now.upper - now.lower) / 2):
        return Purchase("labels", min(more, max(_FEWEST_ASKED, 3 * now.n)))
    answers = int(correction.draw.among.sum())
    return answers_to_settle(answers, _shortfall(then, now.point, limit))


def judged_to_settle(now: Estimate, limit: Limit) -> Purchase | None:
    return answers_to_settle(now.n, _shortfall(now, now.point, limit))


def answers_to_settle(answers: int, shortfall: float) -> Purchase | None:
    more = answers * (shortfall**2 - 1)
    return Purchase("answers", _rounded_up(max(more, _FEWEST_ASKED))) if more <= _MOST_ANSWERS else None


def _shortfall(interval: Estimate, score: float, limit: Limit) -> float:
    """Return how many times too wide an interval of this shape is, around this score."""
    value, low, high = interval.numbers
    reaches = ((value - low if each < score else high - value, abs(score - each)) for each in limit.values)
    return max(_ROOM * reach / max(distance, 1e-9) for reach, distance in reaches)


def _with_more_labels(correction: Correction, confidence: Confidence) -> Iterator[tuple[int, Estimate]]:
    """Yield ever more labels, up to all that can be drawn, each with the estimate that they would likely give."""
    drawable, have, more = correction.drawable, int(correction.draw.labelled.sum()), 0
    while more < len(drawable):
        more = min(_rounded_up(max(_FEWEST_ASKED, have + 2 * more)), len(drawable))
        yield more, correction.corrected(confidence, correction.likely_labels(drawable[:more]))


def _rounded_up(number: float) -> int:
    """Round up to tens and to two significant digits, since a forecast is no more exact than that."""
    step: int = 10 ** max(1, len(str(math.ceil(number))) - 2)
    return math.ceil(number / step) * step
