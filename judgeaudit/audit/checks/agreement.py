"""Agreement between the judge and the human labels: every figure, and the table behind them."""

from itertools import pairwise

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

_MOST_TABLE_LEVELS = 11
_TABLE_BANDS = 5


class Confusion(Section):
    labels: list[str]
    counts: list[list[float]]
    """A row for each human label and a column for each of the judge's.

    An answer's weight is split among its votes. Weighted labels give the counts expected of as many random ones.
    """


class AgreementResult(Section):
    accuracy: Estimate
    kappa: Estimate
    weighted_kappa: Estimate
    alpha: Estimate
    tpr: Estimate
    tnr: Estimate
    pearson: Estimate
    spearman: Estimate
    confusion: Confusion


def check_agreement(panel: Panel) -> AgreementResult | None:
    if not (labelled := panel.labelled):
        return None
    scale, pairs, gated = panel.criterion.scale, labelled.agreement, panel.labelled_for_gates
    passes = None if panel.criterion.pass_mark is None else gated.as_pass_fail(panel.criterion)
    unordered = Estimate.undefined("the scale is not ordered")
    not_numeric = Estimate.undefined("the scale is not numeric")
    no_pass = Estimate.undefined("the criterion has no pass mark")
    return AgreementResult(
        accuracy=pairs.accuracy(),
        kappa=(pairs if scale.numeric else gated.agreement).kappa(),
        weighted_kappa=gated.agreement.weighted_kappa() if scale.numeric else not_numeric,
        alpha=pairs.alpha(),
        tpr=passes.tpr() if passes else no_pass,
        tnr=passes.tnr() if passes else no_pass,
        pearson=pairs.pearson() if scale.ordered else unordered,
        spearman=pairs.spearman() if scale.ordered else unordered,
        confusion=_confusion(labelled, scale),
    )


def _confusion(labelled: Labelled, scale: Scale) -> Confusion:
    if scale.values is not None and (len(scale.values) <= _MOST_TABLE_LEVELS or not scale.numeric):
        labels = [scale.label(value) for value in scale.values]
        # Halfway between the levels, so that a consensus between two is shown at the nearer.
        edges = np.convolve(scale.values, [0.5, 0.5], "valid")
    else:
        steps = np.linspace(*scale.bounds, _TABLE_BANDS + 1)
        labels, edges = [f"{low:.3g}-{high:.3g}" for low, high in pairwise(steps)], steps[1:-1]

    def shares(votes: Votes) -> Floats:
        """A row for each level and a column for each answer."""
        return np.array([votes.average(np.digitize(votes.value, edges) == level) for level in range(len(labels))])

    weights = labelled.weights / labelled.weights.mean()
    counts = (shares(labelled.human) * weights) @ shares(labelled.judge).T
    return Confusion(labels=labels, counts=counts.round(6).tolist())
