"""Replays the periods in order, and finds when each alarm was raised and ended. No step looks ahead."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from judgeaudit.monitor.result import Ending
from judgeaudit.monitor.series import Sides, TimeSeries
from judgeaudit.monitor.signals import Detector, Signal, Thresholds
from judgeaudit.stats.shift import Rise, rise

WINDOWS = (1, 2, 4, 8, 16)
"""How many of the latest periods are set against all before them: a large change shows soon, and a small one later."""
_WORTH_A_TEST = 2.0
"""No smaller z has a tail that could raise an alarm."""
_MIRROR_P, _STRATA_P, _RECOVERY_P = 0.01, 0.001, 0.001
_SURER_OF_A_GAIN = 100
"""A lucky run that became the baseline would bring a false alarm after it."""


@dataclass
class Episode:
    """One alarm. Periods are given by their numbers."""

    detector: Detector
    signal: Signal
    direction: int
    raised: int
    baseline: list[int]
    """It stays as it was, so that a lasting change never becomes normal by itself."""
    moved: list[int] = field(default_factory=list)
    ended: int | None = None
    ended_by: Ending | None = None

    def split_at(self, period: int) -> Sides:
        return Sides(self.baseline, [each for each in self.moved if each <= period])

    def stands_at(self, period: int) -> bool:
        return self.raised <= period and (self.ended is None or period < self.ended)


class _Found(NamedTuple):
    z: float
    signal: Signal
    direction: int

    @property
    def is_alarming(self) -> bool:
        """Fewer errors or failures are not."""
        return self.direction in self.signal.directions


def episodes_of(detectors: list[Detector], thresholds: Thresholds, accepted: Set[int]) -> list[Episode]:
    found = [episode for detector in detectors for episode in _follow(detector, thresholds, accepted)]
    return sorted(found, key=lambda episode: episode.raised)


def _follow(detector: Detector, thresholds: Thresholds, accepted: Set[int]) -> Iterator[Episode]:
    normal: list[int] = []
    episode: Episode | None = None
    for period, size in enumerate(detector.series.sizes):
        if period in accepted:
            if episode:
                episode.ended, episode.ended_by = period, "accepted"
            normal, episode = [], None
        if not size:
            continue
        ending = None
        if episode is None:
            normal.append(period)
        else:
            episode.moved.append(period)
            if not (back := _periods_back_to_normal(episode)):
                continue
            episode.ended, episode.ended_by = period, "recovered"
            normal, ending, episode = episode.baseline + back, episode, None
        if not (found := max(_changes(detector, normal, thresholds), key=_rank, default=None)):
            continue
        baseline, moved = map(list, _likeliest_split(found, normal))
        if not found.is_alarming:
            normal = moved  # or a bad start would excuse every later fault
            continue
        if ending:
            ending.ended_by = "replaced"
        episode = Episode(detector, found.signal, found.direction, period, baseline, moved)
        yield episode


def _rank(found: _Found) -> tuple[bool, bool, float, int]:
    """More errors are the graver news. Of two shares that trade places, the one that grew says more."""
    return found.is_alarming, found.signal.watched == "error", round(found.z, 6), found.direction


def _rises(series: TimeSeries, periods: list[int], windows: list[int]) -> Rise:
    """Of each window of the latest periods, in the series' units."""
    latest_first = np.cumsum(series.tallies[periods[::-1]], axis=0)
    recent = latest_first[np.array(windows) - 1]
    found = rise(recent, latest_first[-1] - recent)
    return found._replace(levels=found.levels / series.steps)


def _windows_in(periods: list[int]) -> list[int]:
    return [window for window in WINDOWS if window < len(periods)]


def _last(periods: list[int], window: int) -> Sides:
    return Sides(periods[:-window], periods[-window:])


def _changes(detector: Detector, periods: list[int], thresholds: Thresholds) -> Iterator[_Found]:
    now, windows = periods[-1], _windows_in(periods)
    for signal in (each for each in detector.signals if windows and each.first_period <= now):
        for window, size, z in zip(windows, *_rises(signal.series, periods, windows), strict=True):
            if abs(size) < signal.material or abs(z) < _WORTH_A_TEST:
                continue
            found, threshold = _Found(abs(z), signal, 1 if z > 0 else -1), thresholds.at(now, signal.watched)
            if _is_sure(
                found, _last(periods, window), threshold if found.is_alarming else threshold / _SURER_OF_A_GAIN
            ):
                yield found


def _is_sure(found: _Found, split: Sides, threshold: float) -> bool:
    signal, direction = found.signal, found.direction
    if not _has_moved(signal.series, split, direction, threshold):
        return False
    if signal.mirror and not _has_moved(signal.mirror, split, -direction, _MIRROR_P):
        return False
    if signal.other_views and signal.series.p_of_steady_strata([*split.earlier, *split.recent]) < _STRATA_P:
        return all(_has_moved(view, split, direction, threshold) for view in signal.other_views)
    return True


def _has_moved(series: TimeSeries, split: Sides, direction: int, threshold: float) -> bool:
    return series.p_value(split, direction, threshold) < threshold


def _likeliest_split(found: _Found, periods: list[int]) -> Sides:
    """A change that was too slow to show at once may have begun before the window that caught it."""
    windows = list(range(1, len(periods)))
    z = _rises(found.signal.series, periods, windows).z
    return _last(periods, windows[int(np.argmax(found.direction * z))])


def _periods_back_to_normal(episode: Episode) -> list[int]:
    """The latest ones, if they are surely unlike those that raised the alarm, and close to the baseline."""
    series, direction = episode.signal.series, episode.direction
    since_the_alarm = sum(period > episode.raised for period in episode.moved)
    for window in (each for each in WINDOWS if each <= since_the_alarm):
        split = _last(episode.moved, window)
        left = rise(series.tally(split.recent), series.tally(episode.baseline)).levels / series.steps
        if direction * left < episode.signal.material / 2 and _has_moved(series, split, -direction, _RECOVERY_P):
            return list(split.recent)
    return []
