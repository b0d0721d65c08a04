"""One simulated stream through the monitor's tests, without the figures and the words."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

from judgeaudit.evidence.settings import Settings
from judgeaudit.monitor.episodes import find_episodes
from judgeaudit.monitor.readings import StreamLog
from judgeaudit.monitor.signals import Thresholds, build_detectors
from judgeaudit.monitor.watching import MonitorRequest, panels_of

TRIALS = int(os.environ.get("TRIALS", 300))


class Raised(NamedTuple):
    period: int
    """From 1."""
    kind: str
    criterion: str | None


def alarms_in(year, seed):
    log, request, settings = StreamLog(by=()), MonitorRequest(), Settings()
    for period in year.stream(seed):
        log.add(panels_of(period.evidence))
    detectors = build_detectors(log, request.tolerance)
    episodes = find_episodes(
        detectors, Thresholds(detectors, 1 - settings.confidence.level, request.looks), frozenset()
    )
    return [Raised(each.raised + 1, each.detector.kind, each.detector.criterion) for each in episodes]


def runs_of(year, trials=TRIALS):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(alarms_in, year), range(trials), chunksize=10))
