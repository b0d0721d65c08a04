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
from judgeaudit.monitor.alarms import AlarmWriter, blind_spots, step_when_quiet, summary, unmentioned_changes
from judgeaudit.monitor.episodes import Episode, find_episodes
from judgeaudit.monitor.labels_needed import Decline, labels_to_catch
from judgeaudit.monitor.readings import SetupLog, StreamLog
from judgeaudit.monitor.result import AlarmEnd, AlarmKind, LabelsToCatch, Monitor, PeriodCriterion, PeriodFigures
from judgeaudit.monitor.series import Readings
from judgeaudit.monitor.signals import Detector, Thresholds, build_detectors
from judgeaudit.options.commands import MonitorOptions
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import Sample

_WORST_KIND_FIRST: tuple[AlarmKind, ...] = ("agreement", "failures", "score", "answers")


@dataclass(frozen=True, kw_only=True)
class MonitorRequest:
    """How closely to watch the judge, and which periods start a new baseline."""

    tolerance: float = MonitorOptions.tolerance
    looks: int = 52
    """The number of periods that share the chance of a false alarm."""
    decline: Decline = field(default_factory=Decline)
    accepted: Set[str] = frozenset()


def monitor_stream(periods: Iterable[Period], request: MonitorRequest, settings: Settings) -> Monitor:
    """Watch the periods in order. Only each one's readings are kept, so a long stream need not fit in memory."""
    log, setups = StreamLog(settings.by), SetupLog()
    figures: list[PeriodFigures] = []
    notes: dict[str, None] = {}
    left_out, left_out_notes = defaultdict[Exclusion, set[str]](set), list[str]()
    mock = False
    for period in periods:
        log.add(panels := panels_of(period.evidence))
        figures.append(_period_figures(period.name, panels, log))
        setups.add(period.name, period.setup)
        notes |= dict.fromkeys(period.evidence.scores.notes)
        for exclusion, ids in period.evidence.left_out(Purpose.MONITOR).items():
            left_out[exclusion] |= ids
        left_out_notes = period.evidence.notes_on(left_out)
        mock |= panels[0].judge.mock

    names, confidence = [each.period for each in figures], settings.confidence
    accepted = {number for number, name in enumerate(names) if name in request.accepted}
    baseline = range(max(accepted, default=0), len(names))
    detectors = build_detectors(log, request.tolerance)
    thresholds = Thresholds(detectors, 1 - confidence.level, request.looks)
    episodes = find_episodes(detectors, thresholds, accepted)
    writer = AlarmWriter(period_names=names, episodes=episodes, judge_changes=setups.changes, confidence=confidence)
    unended = [each for each in episodes if each.ended is None]
    unended.sort(key=lambda episode: _WORST_KIND_FIRST.index(episode.detector.kind))
    standing = [writer.alarm(each, baseline[-1]) for each in unended]

    agreement_detectors = {detector.criterion: detector for detector in detectors if detector.kind == "agreement"}
    needed = [
        _labels_needed(name, agreement_detectors.get(name), baseline, request.decline, thresholds)
        for name in sorted(log.criteria)
    ]
    recent_changes = [each for each in setups.changes if each.period in names[baseline.start + 1 :]]
    mentioned = [change for each in unended for change in writer.judge_changes_near(each, baseline[-1])]
    quiet_step = step_when_quiet(needed, recent_changes)
    return Monitor(
        status="alarm" if standing else "quiet",
        summary=summary(unended, names[baseline.start :]),
        next_step=standing[0].next_step if standing else str(quiet_step),
        next_command=standing[0].next_command if standing else quiet_step.command,
        warnings=blind_spots(log, agreement_detectors, names, baseline)
        + unmentioned_changes(recent_changes, mentioned),
        periods=figures,
        alarms=[writer.alarm(each, each.raised) for each in episodes],
        standing=standing,
        ended=_alarm_ends(episodes, names),
        judge_changes=setups.changes,
        labels_needed=needed,
        accepted=[names[number] for number in sorted(accepted)],
        mock=mock,
        tolerance=request.tolerance,
        looks=request.looks,
        level=confidence.level,
        seed=confidence.seed,
        notes=[*notes, *left_out_notes],
    )


def _period_figures(name: str, panels: list[Panel], log: StreamLog) -> PeriodFigures:
    """Work out the figures of the period that was last added to the log."""
    errors = {criterion: own.readings.get("error", {}).get(log.periods - 1) for criterion, own in log.criteria.items()}
    return PeriodFigures(
        period=name,
        answers=int(np.logical_or.reduce([panel.judgments.present for panel in panels]).sum()),
        criteria=[_criterion_figures(panel, errors[panel.criterion.name]) for panel in panels],
    )


def _criterion_figures(panel: Panel, errors: Readings | None) -> PeriodCriterion:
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


def _labels_needed(
    name: str, detector: Detector | None, periods: range, decline: Decline, thresholds: Thresholds
) -> LabelsToCatch:
    scale, errors = (detector.scale, detector.series) if detector else (None, None)
    threshold = thresholds.at(periods[-1], "error")
    return labels_to_catch(name, scale, errors, periods=periods, decline=decline, threshold=threshold)


def _alarm_ends(episodes: list[Episode], names: list[str]) -> list[AlarmEnd]:
    return [
        AlarmEnd(alarm=position, period=names[each.ended], how=each.ended_by)
        for position, each in enumerate(episodes)
        if each.ended is not None and each.ended_by
    ]


def panels_of(evidence: Evidence) -> list[Panel]:
    """Return one period's panel for each criterion, with the labels that may be used for monitoring."""
    criteria = evidence.scores.rubric.criteria
    return [panel for criterion in criteria for panel in evidence.panels(criterion, Purpose.MONITOR).values()]
