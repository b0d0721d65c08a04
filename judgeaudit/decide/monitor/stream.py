"""Takes the periods one at a time, raises the alarms, and sums up."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from judgeaudit.core.wording import count, listed
from judgeaudit.decide.monitor.alarms import AlarmWriter, change_in_words
from judgeaudit.decide.monitor.episodes import Episode, episodes_of
from judgeaudit.decide.monitor.figures import figures_of
from judgeaudit.decide.monitor.labels_needed import Decline, labels_to_catch
from judgeaudit.decide.monitor.period import Period
from judgeaudit.decide.monitor.readings import StreamLog
from judgeaudit.decide.monitor.result import (
    Alarm,
    AlarmEnd,
    AlarmKind,
    JudgeChange,
    LabelsToCatch,
    Monitor,
    PeriodFigures,
)
from judgeaudit.decide.monitor.signals import Lookout, Thresholds, lookouts_of
from judgeaudit.errors import InputError
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study

_GRAVEST_FIRST: tuple[AlarmKind, ...] = ("agreement", "failures", "score", "answers")
_WHAT_MOVED: dict[AlarmKind, str] = {
    "agreement": "the judge moved against people",
    "failures": "more calls fail",
    "score": "the score moved",
    "answers": "the answers changed",
}
_RECENT = 4


@dataclass(frozen=True, kw_only=True)
class Vigil:
    """How closely to watch."""

    tolerance: float = 0.05
    looks: int = 52
    decline: Decline = field(default_factory=Decline)
    accepted: Set[str] = frozenset()

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 0.5:
            raise InputError(f"--tolerance {self.tolerance:g} is not between 0 and 0.5. For 5 points, give 0.05.")


def panels_of(period: Period, settings: Settings) -> list[Panel]:
    study = Study(period.scores, period.labels, settings)
    return [panel for criterion in period.scores.rubric.criteria for panel in study.panels(criterion).values()]


def monitor_stream(periods: Iterable[Period], vigil: Vigil, settings: Settings) -> Monitor:
    log, setups = StreamLog(settings.by), _SetupLog()
    figures: list[PeriodFigures] = []
    notes: dict[str, None] = {}
    mock = False
    for period in periods:
        log.add(panels := panels_of(period, settings))
        figures.append(figures_of(period.name, panels, log))
        setups.add(period.name, period.setup)
        notes |= dict.fromkeys(period.scores.notes)
        mock |= panels[0].judge.mock
    names, confidence = [each.period for each in figures], settings.confidence
    accepted = {number for number, name in enumerate(names) if name in vigil.accepted}
    baseline = range(max(accepted, default=0), len(names))
    lookouts = lookouts_of(log, vigil.tolerance)
    thresholds = Thresholds(lookouts, 1 - confidence.level, vigil.looks)
    episodes = episodes_of(lookouts, thresholds, accepted)
    writer = AlarmWriter(names=names, episodes=episodes, judge_changes=setups.changes, confidence=confidence)
    standing = [writer.alarm(each, baseline[-1]) for each in episodes if each.ended is None]
    standing.sort(key=lambda alarm: _GRAVEST_FIRST.index(alarm.kind))
    on_labels = {lookout.criterion: lookout for lookout in lookouts if lookout.kind == "agreement"}
    needed = [
        _labels_needed(name, on_labels.get(name), baseline, vigil.decline, thresholds) for name in sorted(log.criteria)
    ]
    recent_changes = [each for each in setups.changes if each.period in names[baseline.start + 1 :]]
    return Monitor(
        status="alarm" if standing else "quiet",
        summary=_summary(standing, names[baseline.start :]),
        next_step=standing[0].next_step if standing else _when_quiet(needed, recent_changes),
        warnings=_blind_spots(log, on_labels, names, baseline) + _on_changes(recent_changes, standing),
        periods=figures,
        alarms=[writer.alarm(each, each.raised) for each in episodes],
        standing=standing,
        ended=_ends(episodes, names),
        judge_changes=setups.changes,
        labels_needed=needed,
        accepted=[names[number] for number in sorted(accepted)],
        mock=mock,
        tolerance=vigil.tolerance,
        looks=vigil.looks,
        level=confidence.level,
        seed=confidence.seed,
        notes=list(notes),
    )


@dataclass
class _SetupLog:
    changes: list[JudgeChange] = field(default_factory=list)
    _latest: dict[str, Set[str]] = field(default_factory=dict)

    def add(self, period: str, setup: Mapping[str, Set[str]]) -> None:
        """An old value that runs on into a period, or stops, is no news."""
        found = []
        for setting, values in setup.items():
            before = self._latest.get(setting, values)
            if new := values - before:
                old, now = listed(sorted(before)), listed(sorted(new))
                found.append(JudgeChange(period=period, setting=setting, before=old, after=now))
            self._latest[setting] = values
        # The hash covers the other settings, so it is news only where they show nothing.
        self.changes += [each for each in found if each.setting != "judge hash"] or found


def _labels_needed(
    name: str, lookout: Lookout | None, periods: range, decline: Decline, thresholds: Thresholds
) -> LabelsToCatch:
    scale, errors = (lookout.scale, lookout.signals[0].series) if lookout else (None, None)
    threshold = thresholds.at(periods[-1], "error")
    return labels_to_catch(name, scale, errors, periods=periods, decline=decline, threshold=threshold)


def _ends(episodes: list[Episode], names: list[str]) -> list[AlarmEnd]:
    return [
        AlarmEnd(alarm=position, period=names[each.ended], how=each.ended_by)
        for position, each in enumerate(episodes)
        if each.ended is not None and each.ended_by
    ]


def _summary(standing: list[Alarm], names: list[str]) -> str:
    if standing:
        return f"Alarm, as of {names[-1]}: {listed(list(dict.fromkeys(_WHAT_MOVED[each.kind] for each in standing)))}."
    if len(names) == 1:
        return f"No alarm: {names[0]} is the baseline, and there is no later period to set against it."
    return f"No alarm stands after {count(len(names), 'period')}, from {names[0]} to {names[-1]}."


def _when_quiet(needed: list[LabelsToCatch], changes: list[JudgeChange]) -> str:
    if changes:
        return f"Audit the judge on answers from {changes[-1].period} on: an earlier audit does not vouch for it."
    short = [each.per_period for each in needed if each.per_period and each.per_period > each.now_per_period]
    if short:
        return f"Label about {max(short):,} random answers a period, and run this again after each."
    return "Keep labelling as you do, and run this again after the next period."


def _blind_spots(log: StreamLog, on_labels: dict[str | None, Lookout], names: list[str], baseline: range) -> list[str]:
    warnings, unlabelled = [], []
    for name in sorted(log.criteria):
        labelled = [each for each in baseline if name in on_labels and on_labels[name].signals[0].series.sizes[each]]
        if not labelled:
            unlabelled.append(f'"{name}"')
        elif len(baseline) > 1 and (len(labelled) == 1 or labelled[-1] < baseline.stop - _RECENT):
            which = f"only in {names[labelled[0]]}" if len(labelled) == 1 else f"only up to {names[labelled[-1]]}"
            warnings.append(f'"{name}" has labels {which}, so a change in the judge\'s agreement would go unseen.')
        if (last := max(log.criteria[name].readings["failed"])) < baseline[-1]:
            warnings.append(f'"{name}" has not been scored since {names[last]}.')
    if unlabelled:
        warnings.append(
            f"With no usable labels on {listed(unlabelled)}, this cannot tell whether the judge still agrees with "
            "people, nor whether the judge or the system moved a score."
        )
    if not log.lengths:
        warnings.append("The answers' texts are not known, so their length is not watched. Give them with --items.")
    return warnings


def _on_changes(changes: list[JudgeChange], standing: list[Alarm]) -> list[str]:
    """The latest few that no alarm names."""
    told = " ".join(alarm.cause for alarm in standing)
    return [words for words in map(change_in_words, changes[-3:]) if words not in told]
