"""Agreement between the judge and the human labels."""

import numpy as np

from judgeaudit.audit.result import AgreementResult, Confusion
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.panel import Panel

_MOST_TABLE_LEVELS = 11


def check_agreement(panel: Panel) -> AgreementResult | None:
    if not panel.labelled.any():
        return None
    scale, mark, pairs = panel.criterion.scale, panel.criterion.pass_mark, panel.agreement
    unordered = Estimate.undefined("the scale is not ordered")
    no_pass = Estimate.undefined("the criterion has no pass mark")
    return AgreementResult(
        accuracy=pairs.accuracy(),
        kappa=pairs.kappa(),
        weighted_kappa=pairs.weighted_kappa() if scale.numeric else Estimate.undefined("the scale is not numeric"),
        alpha=pairs.alpha(),
        tpr=no_pass if mark is None else pairs.tpr(mark),
        tnr=no_pass if mark is None else pairs.tnr(mark),
        pearson=pairs.pearson() if scale.ordered else unordered,
        spearman=pairs.spearman() if scale.ordered else unordered,
        confusion=_confusion(panel),
    )


def _confusion(panel: Panel) -> Confusion:
    scale = panel.criterion.scale
    if scale.values is not None and (len(scale.values) <= _MOST_TABLE_LEVELS or not scale.numeric):
        labels = [scale.label(value) for value in scale.values]
        # A consensus between two levels is shown at the nearer.
        edges = np.convolve(scale.values, [0.5, 0.5], "valid")
    else:
        steps = np.linspace(*scale.bounds, 6)
        labels, edges = [f"{steps[i]:.3g}-{steps[i + 1]:.3g}" for i in range(5)], steps[1:-1]
    human, judge = (
        np.array([side.average(np.digitize(side.value, edges) == level) for level in range(len(labels))])
        for side in (panel.agreement.human, panel.agreement.judge)
    )
    return Confusion(labels=labels, counts=(human @ judge.T).round(6).tolist())
