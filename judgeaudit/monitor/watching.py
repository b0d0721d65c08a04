"""Takes the periods one at a time, works out their figures, and raises the alarms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.audit.checks.score import check_pass_rate, check_score, check_shares
from judgeaudit.evidence.eligibility import Exclusion, Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.periods import Period, Selection
from judgeaudit.evidence.settings import Settings
from judgeaudit.monitor.accepting import Acceptance, Accepted, apply_acceptances
from judgeaudit.monitor.alarms import AlarmWriter, step_when_quiet, summary, unmentioned_changes
from judgeaudit.monitor.episodes import Episode, find_episodes, standing_at
from judgeaudit.monitor.label_coverage import LabelCoverage
from judgeaudit.monitor.labels_needed import Decline, labels_to_catch
from judgeaudit.monitor.lapses import LapseFinder
from judgeaudit.monitor.readings import CriterionLog, SetupLog, StreamLog, judged_ids
from judgeaudit.monitor.result import AlarmEnd, AlarmKind, LabelsToCatch, Monitor, PeriodCriterion, PeriodFigures
from judgeaudit.monitor.signals import Detector, Thresholds, build_detectors
from judgeaudit.monitor.trends import trends_of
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
    accepted: Set[Acceptance] = frozenset()
    expects_labels: bool = False
    """Labels were given, so it is a lapse if none can be used."""


def monitor_stream(periods: Iterable[Period], request: MonitorRequest, settings: Settings) -> Monitor:
    """Watch the periods in order. Only each one's readings are kept, so a long stream need not fit in memory."""
    log, setups = StreamLog(settings.by), SetupLog()
    figures: list[PeriodFigures] = []
    notes: dict[str, None] = {}
    left_out, left_out_notes = defaultdict[Exclusion, set[str]](set), list[str]()
    given = defaultdict[str, set[str]](set)
    unscored: Sequence[str] = ()
    selections: dict[str, Selection] = {}
    mock, unplaced, coverage = False, 0, LabelCoverage()
    for period in periods:
        log.add(panels := panels_of(period.evidence), period.missing, period.evidence.scores.rubric.total)
        figures.append(_period_figures(period.name, panels, log))
        for panel in (each for each in panels if each.has_label.any() or each.labels_left_out):
            given[panel.criterion.name].add(period.name)
        unscored, unplaced = period.unscored_after, period.unplaced
        selections[period.name] = period.selection
        coverage.add(period.name, panels, log.mixes)
        setups.add(period.name, period.setup)
        notes |= dict.fromkeys(period.evidence.scores.notes)
        for exclusion, ids in period.evidence.left_out(Purpose.MONITOR).items():
            left_out[exclusion] |= ids
        left_out_notes = period.evidence.notes_on(left_out)
        mock |= panels[0].judge.mock

    names, confidence = [each.period for each in figures], settings.confidence
    now = len(names) - 1
    detectors = build_detectors(log, request.tolerance)
    thresholds = Thresholds(detectors, 1 - confidence.level, request.looks)
    accepted = apply_acceptances(request.accepted, names, detectors, thresholds)
    episodes = find_episodes(detectors, thresholds, accepted.restarts)
    writer = AlarmWriter(
        period_names=names,
        episodes=episodes,
        judge_changes=setups.changes,
        confidence=confidence,
        checklist_criteria={name for name, own in log.criteria.items() if own.checks_an_answer},
    )
    unended = standing_at(episodes, now)
    unended.sort(key=lambda episode: _WORST_KIND_FIRST.index(episode.detector.kind))
    standing = [writer.alarm(each, now) for each in unended]

    agreement_detectors = {detector.criterion: detector for detector in detectors if detector.kind == "agreement"}
    # Nobody labels or scores a total, so what it needs and what it lacks are those of its parts.
    asked = {name: own for name, own in sorted(log.criteria.items()) if not own.parts}
    needed = [
        _labels_needed(name, own, agreement_detectors.get(name), accepted, now, request.decline, thresholds)
        for name, own in asked.items()
    ]
    latest_accepted = max((names.index(each.period) for each in request.accepted if not each.name), default=0)
    latest_accepted = max([latest_accepted, *map(accepted.baseline_of, agreement_detectors.values())])
    recent_changes = [each for each in setups.changes if each.period in names[latest_accepted + 1 :]]
    mentioned = [change for each in unended for change in writer.judge_changes_near(each)]
    quiet_step = step_when_quiet(needed, recent_changes)
    finder = LapseFinder(
        figures=[
            each.model_copy(update={"criteria": [own for own in each.criteria if own.criterion in asked]})
            for each in figures
        ],
        given=given,
        expects_labels=request.expects_labels,
        unscored=unscored,
        unplaced=unplaced,
        coverage=coverage,
        selections=selections,
        judge_changed=setups.changes[-1].period if setups.changes else None,
        acceptances=request.accepted,
    )
    lapses = list(finder.lapses())
    gravest = standing[0] if standing else lapses[0] if lapses else None
    no_lengths = f"The answers' texts are not known, so their length is not watched. Give them as {Option('items')}."
    return Monitor(
        status="alarm" if standing else "inconclusive" if lapses else "quiet",
        summary=summary(unended, lapses, names),
        next_step=gravest.next_step if gravest else str(quiet_step),
        next_command=gravest.next_command if gravest else quiet_step.command,
        warnings=[
            *finder.warnings(lapses),
            *([] if log.lengths else [no_lengths]),
            *unmentioned_changes(recent_changes, mentioned),
        ],
        periods=figures,
        trends=trends_of(detectors, episodes, confidence),
        alarms=[writer.alarm(each, each.raised) for each in episodes],
        standing=standing,
        lapses=lapses,
        ended=_alarm_ends(episodes, names),
        judge_changes=setups.changes,
        labels_needed=needed,
        accepted=[name for name in names if any(each.period == name for each in request.accepted)],
        mock=mock,
        tolerance=request.tolerance,
        looks=request.looks,
        level=confidence.level,
        seed=confidence.seed,
        notes=[*notes, *left_out_notes, *accepted.notes],
    )


def _period_figures(name: str, panels: list[Panel], log: StreamLog) -> PeriodFigures:
    """Work out the figures of the period that was last added to the log."""
    return PeriodFigures(
        period=name,
        answers=len(judged_ids(panels)),
        criteria=[_criterion_figures(panel, log.criteria[panel.criterion.name], log.periods - 1) for panel in panels],
    )


def _criterion_figures(panel: Panel, log: CriterionLog, period: int) -> PeriodCriterion:
    errors, with_or_without_row = log.readings.get("error", {}).get(period), log.readings["missing"][period]
    answers, rows, scale = panel.by_answer or panel, panel.judgments, panel.criterion.scale
    kappa = error = Estimate.undefined("there are no labels that can grade the judge")
    if errors is not None:
        kappa = panel.labelled.agreement.gated_kappa()
        error = rates.mean(errors.value, (0, 1), Sample(panel.settings.confidence, errors.group), errors.weight)
        error = error.times(scale.width if scale.numeric else 1).model_copy(update={"n": panel.labelled.answers})
    counts, failed, sample = answers.counts, rows.failed_share[rows.present], answers.sample(answers.judgments.present)
    if (codes := panel.catalog.answer_codes) is not None:
        _, answer, checks = np.unique(codes[rows.present], return_inverse=True, return_counts=True)
        failed = np.bincount(answer, failed) / checks
    if missing := int(with_or_without_row.value.sum()):
        counts = counts.model_copy(
            update={name: getattr(counts, name) + missing for name in ("items", "judgments", "failed")}
        )
        failed = np.concatenate([np.ones(missing), failed])
        sample = Sample(panel.settings.confidence, with_or_without_row.group)
    return PeriodCriterion(
        criterion=panel.criterion.name,
        scale=panel.history.criterion.scale if panel.by_answer else scale,
        counts=counts,
        checks=panel.counts if panel.by_answer else None,
        score=check_score(answers),
        pass_rate=check_pass_rate(panel) if scale.numeric else None,
        shares=None if scale.score_name else check_shares(panel),
        kappa=kappa,
        error=error,
        failures=rates.mean(failed, (0, 1), sample),
    )


def _labels_needed(
    name: str,
    log: CriterionLog,
    detector: Detector | None,
    accepted: Accepted,
    now: int,
    decline: Decline,
    thresholds: Thresholds,
) -> LabelsToCatch:
    scale, errors = (detector.scale, detector.series) if detector else (None, None)
    periods, threshold = range(accepted.baseline_of(detector), now + 1), thresholds.at(now, "error")
    return labels_to_catch(
        name,
        scale,
        errors,
        periods=periods,
        decline=decline,
        threshold=threshold,
        checks_an_answer=log.checks_an_answer,
    )


def _alarm_ends(episodes: list[Episode], names: list[str]) -> list[AlarmEnd]:
    return [
        AlarmEnd(alarm=position, period=names[each.ended], how=each.ended_by)
        for position, each in enumerate(episodes)
        if each.ended is not None and each.ended_by
    ]


def panels_of(evidence: Evidence) -> list[Panel]:
    """Return one period's panel for each criterion, with the labels that may be used for monitoring.

    The rubric's total comes last.
    """
    rubric = evidence.scores.rubric
    by_judge = [evidence.panels(criterion, Purpose.MONITOR) for criterion in rubric.criteria]
    if rubric.total:
        by_judge.append(evidence.by_answer.panels(rubric.total.criterion, Purpose.MONITOR))
    return [panel for panels in by_judge for panel in panels.values()]
