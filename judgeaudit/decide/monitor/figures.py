"""The figures of one period, by the methods of an audit."""

import numpy as np

from judgeaudit.audit.checks.score import check_pass_rate, check_score, check_shares
from judgeaudit.decide.monitor.readings import StreamLog
from judgeaudit.decide.monitor.result import PeriodCriterion, PeriodFigures
from judgeaudit.decide.monitor.series import Readings
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import Sample
from judgeaudit.study.panel import Panel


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
