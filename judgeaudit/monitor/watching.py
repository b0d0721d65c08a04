"""Takes the periods one at a time, works out their figures, and raises the alarms."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

import numpy as np

from judgeaudit.audit.checks.score import check_pass_rate, check_score, check_shares
from judgeaudit.evidence.eligibility import Exclusion, Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.periods import Period
from judgeaudit.evidence.settings import Settings
from judgeaudit.monitor.alarms import AlarmWriter, SetupLog, blind_spots, step_when_quiet, summary, untold_changes
from judgeaudit.monitor.episodes import Episode, episodes_of
from judgeaudit.monitor.labels_needed import Decline, labels_to_catch
from judgeaudit.monitor.readings import StreamLog
from judgeaudit.monitor.result import AlarmEnd, AlarmKind, LabelsToCatch, Monitor, PeriodCriterion, PeriodFigures
from judgeaudit.monitor.series import Readings
from judgeaudit.monitor.signals import Detector, Thresholds, detectors_of
from judgeaudit.options.commands import MonitorOptions
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import Sample


def figures_of(name: str, panels: list[Panel], log: StreamLog) -> PeriodFigures:
    """Of the period that was last added to the log."""
    errors = {name: own.readings.get("error", {}).get(log.periods - 1) for name, own in log.criteria.items()}
    return PeriodFigures(
        period=name,
        answers=int(np.logical_or.reduce([panel.judgments.present for panel in panels]).sum()),
        criteria=[_on_criterion(panel, errors[panel.criterion.name]) for panel in panels],
    )


def _on_criterion(panel: Panel, errors: Readings | None) -> PeriodCriterion:
    rows, scale = panel.judgments, panel.criterion.scale
    kappa = error = Estimate.undefined("there are no labels that can grade the judge")
    if errors is not None:
        kappa = panel.labelled.agreement.gated_kappa()
        error = rates.mean(errors.value, (0, 1), Sample(panel.settings.confidence, errors.group), errors.weight)
        error = error.times(scale.width if scale.numeric else 1).model_copy(update={"n": len(panel.labelled)})
    return PeriodCriterion(
        criterion=panel.criterion.name,
        scale=scale,
        counts=panel.counts,
        score=check_score(panel),
        pass_rate=check_pass_rate(panel) if scale.numeric else None,
        shares=None if scale.score_name else check_shares(panel),
        kappa=kappa,
        error=error,
        failures=rates.mean(rows.failed_share[rows.present], (0, 1), panel.sample(rows.present)),
    )


_GRAVEST_FIRST: tuple[AlarmKind, ...] = ("agreement", "failures", "score", "answers")


@dataclass(frozen=True, kw_only=True)
class MonitorRequest:
    """How closely to watch."""

    tolerance: float = MonitorOptions.tolerance
    looks: int = 52
    """The number of periods that share the chance of a false alarm."""
    decline: Decline = field(default_factory=Decline)
    accepted: Set[str] = frozenset()


def panels_of(evidence: Evidence) -> list[Panel]:
    criteria = evidence.scores.rubric.criteria
    return [panel for criterion in criteria for panel in evidence.panels(criterion, Purpose.MONITOR).values()]


def monitor_stream(periods: Iterable[Period], request: MonitorRequest, settings: Settings) -> Monitor:
    log, setups = StreamLog(settings.by), SetupLog()
    figures: list[PeriodFigures] = []
    notes: dict[str, None] = {}
    left_out, on_labels_left_out = defaultdict[Exclusion, set[str]](set), list[str]()
    mock = False
    for period in periods:
        log.add(panels := panels_of(period.evidence))
        figures.append(figures_of(period.name, panels, log))
        setups.add(period.name, period.setup)
        notes |= dict.fromkeys(period.evidence.scores.notes)
        for exclusion, ids in period.evidence.left_out(Purpose.MONITOR).items():
            left_out[exclusion] |= ids
        on_labels_left_out = period.evidence.notes_on(left_out)
        mock |= panels[0].judge.mock
    names, confidence = [each.period for each in figures], settings.confidence
    accepted = {number for number, name in enumerate(names) if name in request.accepted}
    baseline = range(max(accepted, default=0), len(names))
    detectors = detectors_of(log, request.tolerance)
    thresholds = Thresholds(detectors, 1 - confidence.level, request.looks)
    episodes = episodes_of(detectors, thresholds, accepted)
    writer = AlarmWriter(names=names, episodes=episodes, judge_changes=setups.changes, confidence=confidence)
    standing = [writer.alarm(each, baseline[-1]) for each in episodes if each.ended is None]
    standing.sort(key=lambda alarm: _GRAVEST_FIRST.index(alarm.kind))
    on_labels = {detector.criterion: detector for detector in detectors if detector.kind == "agreement"}
    needed = [
        _labels_needed(name, on_labels.get(name), baseline, request.decline, thresholds)
        for name in sorted(log.criteria)
    ]
    recent_changes = [each for each in setups.changes if each.period in names[baseline.start + 1 :]]
    return Monitor(
        status="alarm" if standing else "quiet",
        summary=summary(standing, names[baseline.start :]),
        next_step=standing[0].next_step if standing else step_when_quiet(needed, recent_changes),
        warnings=blind_spots(log, on_labels, names, baseline) + untold_changes(recent_changes, standing),
        periods=figures,
        alarms=[writer.alarm(each, each.raised) for each in episodes],
        standing=standing,
        ended=_ends(episodes, names),
        judge_changes=setups.changes,
        labels_needed=needed,
        accepted=[names[number] for number in sorted(accepted)],
        mock=mock,
        tolerance=request.tolerance,
        looks=request.looks,
        level=confidence.level,
        seed=confidence.seed,
        notes=[*notes, *on_labels_left_out],
    )


def _labels_needed(
    name: str, detector: Detector | None, periods: range, decline: Decline, thresholds: Thresholds
) -> LabelsToCatch:
    scale, errors = (detector.scale, detector.series) if detector else (None, None)
    threshold = thresholds.at(periods[-1], "error")
    return labels_to_catch(name, scale, errors, periods=periods, decline=decline, threshold=threshold)


def _ends(episodes: list[Episode], names: list[str]) -> list[AlarmEnd]:
    return [
        AlarmEnd(alarm=position, period=names[each.ended], how=each.ended_by)
        for position, each in enumerate(episodes)
        if each.ended is not None and each.ended_by
    ]
