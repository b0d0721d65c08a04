"""What is watched, how large a change in it matters, and its part of the false alarms."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from judgeaudit.core.scale import Binary, Scale
from judgeaudit.monitor.readings import LENGTH_DOUBLINGS, CriterionLog, ReadingKind, StreamLog, error_steps_of, steps_of
from judgeaudit.monitor.result import AlarmKind, Watched
from judgeaudit.monitor.series import TimeSeries

KINDS: dict[Watched, AlarmKind] = {
    "error": "agreement",
    "leniency": "agreement",
    "score": "score",
    "abstained": "score",
    "failed": "failures",
    "length": "answers",
    "mix": "answers",
}
_SHARES_OF_FALSE_ALARMS: dict[Watched, float] = {
    "error": 0.74,
    "leniency": 0.08,
    "score": 0.08,
    "abstained": 0.02,
    "failed": 0.02,
    "length": 0.03,
    "mix": 0.03,
}
"""Labels are few and scores are many, so the tests on labels get the most."""
_TESTS_A_PERIOD = 2.9
"""A period's five windows overlap, so are worth fewer independent tests. The figure is from benchmarks/monitoring."""
UP, EITHER_WAY = (1,), (1, -1)


@dataclass(frozen=True, kw_only=True)
class Signal:
    watched: Watched
    series: TimeSeries
    directions: tuple[int, ...]
    material: float
    """The least change that raises an alarm, in the series' units."""
    first_period: int
    value: str = ""
    """Whose share this is, of a label or a field."""
    mirror: TimeSeries | None = None
    """It must move the other way as well."""
    other_views: tuple[TimeSeries, ...] = ()
    """The same figure in other strata. When the mix of the series' own has changed, these must move with it."""


@dataclass(frozen=True, kw_only=True)
class Detector:
    """Signals that raise one alarm between them."""

    signals: list[Signal]
    criterion: str | None = None
    scale: Scale | None = None
    field: str = ""
    people: TimeSeries | None = None
    """Their own score, which tells a change in the answers from one in the judge."""

    @property
    def kind(self) -> AlarmKind:
        return KINDS[self.signals[0].watched]

    @property
    def series(self) -> TimeSeries:
        """Of its first signal: for agreement, the errors. The others have answers in the same periods."""
        return self.signals[0].series


class Thresholds:
    """The p-value that raises an alarm. It depends only on the periods so far, so that no past alarm changes."""

    def __init__(self, detectors: list[Detector], false_alarms: float, looks: int) -> None:
        self._per_test = false_alarms / (looks * _TESTS_A_PERIOD)
        self._first_periods: defaultdict[Watched, list[int]] = defaultdict(list)
        for signal in (signal for detector in detectors for signal in detector.signals):
            self._first_periods[signal.watched] += [signal.first_period] * len(signal.directions)

    def at(self, period: int, watched: Watched) -> float:
        tests = sum(first <= period for first in self._first_periods[watched])
        return self._per_test * _SHARES_OF_FALSE_ALARMS[watched] / max(tests, 1)


def detectors_of(log: StreamLog, tolerance: float) -> list[Detector]:
    detectors = [
        detector
        for name, own in sorted(log.criteria.items())
        for detector in _of_criterion(name, own, log.periods, tolerance)
    ]
    return detectors + list(_of_answers(log, tolerance))


def _of_criterion(name: str, log: CriterionLog, periods: int, tolerance: float) -> Iterator[Detector]:
    def series(kind: ReadingKind, steps: int = 1) -> TimeSeries | None:
        return TimeSeries.of(own, periods, steps) if (own := log.readings.get(kind)) else None

    def signal(watched: Watched, own: TimeSeries, directions: tuple[int, ...], material: float = tolerance) -> Signal:
        first = int(own.period[0])
        return Signal(watched=watched, series=own, directions=directions, material=material, first_period=first)

    label_steps = steps_of(log.label_scale)
    if errors := series("error", error_steps_of(log.label_scale)):
        # Errors and failures start near none, where less is a large change. On a numeric scale, most are one step.
        least = tolerance / (4 if log.label_scale.numeric else 2)
        # Raters err too. As a label gets rare, more of those given are slips, and the judge seems to err on them.
        views = errors.without_strata(), TimeSeries.of(log.readings["error_by_judge"], periods, errors.steps)
        signals = [replace(signal("error", errors, UP, least), other_views=views)]
        if lean := series("judge_by_label", label_steps):
            # Likewise, when the answers get worse the judge seems harsher beside each label. But then the
            # labels fall beside each score as well, where under a harsher judge they rise.
            signals.append(replace(signal("leniency", lean, EITHER_WAY), mirror=series("label_by_judge", label_steps)))
        yield Detector(signals=signals, criterion=name, scale=log.label_scale)
    if (scores := series("score", steps_of(log.scale))) and len(scores.value):
        words = {value: log.scale.label(value) for value in log.scale.values or ()}
        own = (
            [signal("score", scores, EITHER_WAY)]
            if log.scale.score_name
            else _shares("score", scores, words, tolerance)
        )
        yield Detector(signals=own, criterion=name, scale=log.scale, people=series("label", label_steps))
    if (passes := series("passes")) and len(passes.value):
        own = [signal("score", passes, EITHER_WAY)]
        yield Detector(signals=own, criterion=name, scale=Binary(), people=series("label_passes"))
    if failed := series("failed"):
        yield Detector(signals=[signal("failed", failed, UP, tolerance / 2)], criterion=name)
    if abstained := series("abstained"):
        yield Detector(signals=[signal("abstained", abstained, EITHER_WAY)], criterion=name)


def _of_answers(log: StreamLog, tolerance: float) -> Iterator[Detector]:
    """Traffic varies from week to week without harm, so these ask for a larger change."""
    if log.lengths:
        length = Signal(
            watched="length",
            series=TimeSeries.of(log.lengths, log.periods, steps=8 * LENGTH_DOUBLINGS),
            directions=EITHER_WAY,
            material=np.log2(1 + 4 * tolerance) / LENGTH_DOUBLINGS,
            first_period=min(log.lengths),
        )
        yield Detector(signals=[length])
    for name, mix in log.mixes.items():
        if mix.readings:
            values = {float(code): value for value, code in mix.codes.items()}
            yield Detector(
                signals=_shares("mix", TimeSeries.of(mix.readings, log.periods), values, 2 * tolerance), field=name
            )


def _shares(watched: Watched, coded: TimeSeries, names: dict[float, str], material: float) -> list[Signal]:
    shares = {name: coded.share_of(code) for code, name in names.items()}
    return [
        Signal(
            watched=watched,
            series=share,
            directions=EITHER_WAY,
            material=material,
            first_period=int(share.period[share.value.argmax()]),
            value=name,
        )
        for name, share in shares.items()
        if share.value.any()
    ]
