"""Defines the figures that are watched, the least change in each that matters, and its share of the false alarms."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from judgeaudit.core.scale import Binary, Scale
from judgeaudit.core.status import MISSING
from judgeaudit.monitor.checklist_mix import TraitLog
from judgeaudit.monitor.readings import LENGTH_DOUBLINGS, CriterionLog, ReadingKind, StreamLog, error_steps, score_steps
from judgeaudit.monitor.result import AlarmKind, Watched
from judgeaudit.monitor.series import TimeSeries

_KINDS: dict[Watched, AlarmKind] = {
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
"""Labels are few and scores are many, so the tests on labels get most of the allowed chance of a false alarm."""
_TESTS_PER_PERIOD = 2.9
"""A period's five windows overlap, so they count as fewer independent tests. benchmarks/monitoring gave this figure."""
_UP, _EITHER_WAY = (1,), (1, -1)
CHECKLISTS = "checklists"
"""The name of the detector that watches the mix of checklists."""


@dataclass(frozen=True, kw_only=True)
class Signal:
    """One watched figure, and what a change in it must be to raise an alarm."""

    watched: Watched
    series: TimeSeries
    directions: tuple[int, ...]
    """The directions that raise an alarm: 1 is a rise, and -1 is a fall."""
    material: float
    """The least change that raises an alarm, in the series' units."""
    first_period: int
    value: str = ""
    """The label, the status or the field's value whose share this is, if the figure is a share."""
    mirror: TimeSeries | None = None
    """A series that must move the opposite way for the change to count."""
    restratified: tuple[TimeSeries, ...] = ()
    """The same figure under other strata. If the mix of the series' own strata has changed, these must move too."""
    bounds: tuple[TimeSeries, ...] = ()
    """The same score with its missing parts at their worst and at their best. Both must move too, or else the change
    may be only in which answers have a score."""
    by_people: TimeSeries | None = None
    """The same score by people's labels, which tells a change in the answers from a change in the judge."""


@dataclass(frozen=True, kw_only=True)
class Detector:
    """A set of signals that raise one alarm between them."""

    name: str
    """What a value of `accept` calls it, such as "agreement:correct"."""
    signals: list[Signal]
    criterion: str | None = None
    scale: Scale | None = None
    field: str = ""
    unit: str = "answer"
    """What its shares are of: "answer" or "check"."""
    follows: tuple[str, ...] = ()
    """For the total, the names of its parts' detectors. While one of their alarms stands, that one speaks for both."""

    @property
    def kind(self) -> AlarmKind:
        return _KINDS[self.signals[0].watched]

    @property
    def series(self) -> TimeSeries:
        """The first signal's series, which for agreement is the errors. The others cover the same periods."""
        return self.signals[0].series

    def figure_of(self, signal: Signal) -> str:
        """Name one of its signals, as `Alarm.figure` does."""
        name = f"leniency:{self.criterion}" if signal.watched == "leniency" else self.name
        return f"{name}:{signal.value}" if signal.value and signal.watched != "failed" else name


class Thresholds:
    """Gives the p-value that raises an alarm. It depends only on the periods so far, so no past alarm ever changes."""

    def __init__(self, detectors: list[Detector], false_alarms: float, looks: int) -> None:
        self._per_test = false_alarms / (looks * _TESTS_PER_PERIOD)
        self._first_periods: defaultdict[Watched, list[int]] = defaultdict(list)
        for signal in (signal for detector in detectors for signal in detector.signals):
            self._first_periods[signal.watched] += [signal.first_period] * len(signal.directions)

    def at(self, period: int, watched: Watched) -> float:
        tests = sum(first <= period for first in self._first_periods[watched])
        return self._per_test * _SHARES_OF_FALSE_ALARMS[watched] / max(tests, 1)


def build_detectors(log: StreamLog, tolerance: float) -> list[Detector]:
    """Build the detectors of each criterion, and then those of the answers' lengths and fields."""
    detectors = [
        detector
        for name, own in sorted(log.criteria.items())
        for detector in _criterion_detectors(name, own, log.periods, tolerance)
    ]
    return detectors + list(_answer_detectors(log, tolerance))


def _criterion_detectors(name: str, log: CriterionLog, periods: int, tolerance: float) -> Iterator[Detector]:
    unit = "check" if log.checks_an_answer else "answer"
    of_parts = tuple(f"{figure}:{part}" for figure in ("score", "pass-rate") for part in log.parts)

    def series(kind: ReadingKind, steps: int = 1, floor: float = 0) -> TimeSeries | None:
        return TimeSeries.of(own, periods, steps, floor) if (own := log.readings.get(kind)) else None

    def signal(watched: Watched, own: TimeSeries, directions: tuple[int, ...], material: float = tolerance) -> Signal:
        first = int(own.period[0])
        return Signal(watched=watched, series=own, directions=directions, material=material, first_period=first)

    def bounds(lowest: ReadingKind, highest: ReadingKind, steps: int = 1) -> tuple[TimeSeries, ...]:
        return tuple(filter(None, (series(lowest, steps), series(highest, steps))))

    label_steps, steps = score_steps(log.label_scale), log.span * score_steps(log.scale)
    zero = 1 - 1 / log.span  # where a checklist's score of 0 lies in its series
    # A total errs only through its parts, whose errors can be compared like with like.
    if not log.parts and (errors := series("error", error_steps(log.label_scale))):
        # Errors and failures start near zero, so a smaller rise matters. On a numeric scale most errors are one step.
        least = tolerance / (4 if log.label_scale.numeric else 2)
        # Raters err too. As a label gets rare, more of its uses are their slips, which look like the judge's errors.
        views = (
            series("error_by_kind") or errors.without_strata(),
            TimeSeries.of(log.readings["error_by_judge"], periods, errors.steps),
        )
        signals = [replace(signal("error", errors, _UP, least), restratified=views)]
        if leniency := series("judge_by_label", label_steps):
            # Likewise, when the answers get worse the judge seems harsher beside each label. But then the
            # labels fall beside each score as well, where under a harsher judge they rise.
            signals.append(
                replace(signal("leniency", leniency, _EITHER_WAY), mirror=series("label_by_judge", label_steps))
            )
        yield Detector(name=f"agreement:{name}", signals=signals, criterion=name, scale=log.label_scale, unit=unit)
    if (scores := series("score", steps, zero)) and len(scores.value):
        words = {value: log.scale.label(value) for value in log.scale.values or ()}
        labels = series("label", steps if log.checks_an_answer else label_steps, zero)
        mean = replace(
            signal("score", scores, _EITHER_WAY, tolerance / log.span),
            bounds=bounds("lowest_score", "highest_score", steps),
            by_people=labels,
        )
        own = [mean] if log.scale.score_name else _share_signals("score", scores, words, tolerance, labels)
        yield Detector(name=f"score:{name}", signals=own, criterion=name, scale=log.scale, follows=of_parts)
    if (passes := series("passes")) and len(passes.value):
        rate = replace(signal("score", passes, _EITHER_WAY), bounds=bounds("lowest_passes", "highest_passes"))
        yield Detector(
            name=f"pass-rate:{name}",
            signals=[replace(rate, by_people=series("label_passes"))],
            criterion=name,
            scale=Binary(),
            follows=(*of_parts, f"score:{name}") if log.parts else (),
        )
    if log.parts:
        return  # a total makes no call, so its failures are those of its parts
    if failed := series("failed"):
        # One failed check leaves its whole answer without a score.
        own = [signal("failed", failed, _UP, tolerance / 2 / (log.checks_an_answer or 1))]
        yield Detector(name=f"failures:{name}", signals=own, criterion=name, unit=unit)
    if (missing := series("missing")) and missing.value.any():
        # Where only a sample is scored, what matters is how much of that sample is lost.
        scored = 1 - float(missing.value[missing.period == missing.period[0]].mean())
        first = int(missing.period[missing.value.argmax()])
        own = [replace(signal("failed", missing, _UP, scored * tolerance / 2), first_period=first, value=MISSING)]
        yield Detector(name=f"rows:{name}", signals=own, criterion=name)
    if abstained := series("abstained"):
        yield Detector(
            name=f"undecided:{name}", signals=[signal("abstained", abstained, _EITHER_WAY)], criterion=name, unit=unit
        )


def _answer_detectors(log: StreamLog, tolerance: float) -> Iterator[Detector]:
    """Watch the answers' lengths and fields. These vary harmlessly from week to week, so it takes a larger change."""
    if log.lengths:
        length = Signal(
            watched="length",
            series=TimeSeries.of(log.lengths, log.periods, steps=8 * LENGTH_DOUBLINGS),
            directions=_EITHER_WAY,
            material=np.log2(1 + 4 * tolerance) / LENGTH_DOUBLINGS,
            first_period=min(log.lengths),
        )
        yield Detector(name="length", signals=[length])
    for name, mix in log.mixes.items():
        if mix.readings:
            values = {float(code): value for value, code in mix.codes.items()}
            yield Detector(
                name=f"mix:{name}",
                signals=_share_signals("mix", TimeSeries.of(mix.readings, log.periods), values, 2 * tolerance),
                field=name,
            )
    if of_lists := [each for trait in log.checklists.traits for each in _trait_signals(trait, log.periods, tolerance)]:
        yield Detector(name=CHECKLISTS, signals=of_lists)


def _trait_signals(trait: TraitLog, periods: int, tolerance: float) -> list[Signal]:
    coded = TimeSeries.of(trait.readings, periods) if trait.common else None
    return [
        Signal(
            watched="mix",
            series=coded.share_of(code),
            directions=_EITHER_WAY,
            material=2 * tolerance,
            first_period=first_period,
            value=words,
        )
        for code, (words, first_period) in trait.common.items()
        if coded
    ]


def _share_signals(
    watched: Watched, coded: TimeSeries, names: dict[float, str], material: float, by_people: TimeSeries | None = None
) -> list[Signal]:
    """Make a signal for the share of each category that occurs."""
    shares = {code: coded.share_of(code) for code in names}
    return [
        Signal(
            watched=watched,
            series=share,
            directions=_EITHER_WAY,
            material=material,
            first_period=int(share.period[share.value.argmax()]),
            value=names[code],
            by_people=by_people and by_people.share_of(code),
        )
        for code, share in shares.items()
        if share.value.any()
    ]
