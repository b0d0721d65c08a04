"""Follows, period by period, the watched figures that a period's own figures leave out, so that each has a chart."""

from collections.abc import Sequence

from judgeaudit.core.status import MISSING
from judgeaudit.monitor.episodes import Episode
from judgeaudit.monitor.readings import undo_logarithm
from judgeaudit.monitor.result import Trend
from judgeaudit.monitor.signals import CHECKLISTS, Detector, Signal
from judgeaudit.stats.estimate import Confidence, Estimate


def trends_of(detectors: list[Detector], episodes: list[Episode], confidence: Confidence) -> list[Trend]:
    """Follow the answers' length, and each figure that has raised an alarm, other than the errors and the scores."""
    followed: dict[str, tuple[Detector, Signal, Sequence[int]]] = {
        each.name: (each, each.signals[0], ())
        for each in detectors
        if each.signals and each.signals[0].watched == "length"
    }
    for each in episodes:
        if each.signal.watched not in ("error", "score"):
            followed[each.detector.figure_of(each.signal)] = each.detector, each.signal, each.moved
    return [_trend(*each, confidence) for each in followed.values()]


def _trend(detector: Detector, signal: Signal, moved: Sequence[int], confidence: Confidence) -> Trend:
    series, scale = signal.series, detector.scale
    limits = scale.bounds if scale and scale.numeric else None
    bounds = 0.0, 1.0
    if signal.watched == "length":  # from 0 to 1, the intervals would allow for answers of millions of characters
        bounds = float(series.value.min()), float(series.value.max())

    def in_own_units(reading: float) -> float:
        if signal.watched == "length":
            return undo_logarithm(reading) - 1
        return limits[0] + reading * (limits[1] - limits[0]) if limits else reading

    def converted(each: Estimate) -> Estimate:
        value, low, high = map(in_own_units, each.numbers)
        return Estimate.of(value, low, high, each.n, each.method)

    return Trend(
        figure=detector.figure_of(signal),
        criterion=detector.criterion,
        watched=signal.watched,
        title=_title(detector, signal),
        limits=limits,
        values=[each and converted(each) for each in series.by_period(moved, bounds, confidence)],
    )


def _title(detector: Detector, signal: Signal) -> str:
    match signal.watched:
        case "length":
            return "length of a typical answer, in characters"
        case "leniency":
            score = detector.scale and detector.scale.score_name
            return f"the judge's {score} on {detector.unit}s that people grade alike"
        case "abstained":
            return f"share of {detector.unit}s that the judge leaves undecided"
        case "failed" if signal.value == MISSING:
            return "share of answers with no row of scores"
        case "failed":
            return "share of checks with no score" if detector.unit == "check" else "share of calls that fail"
        case _ if detector.name == CHECKLISTS:
            return f"what share {signal.value}"
        case _:
            return f'share of answers that have {detector.field} "{signal.value}"'
