"""The gates that a trusted judge must clear: a whole interval above the threshold meets one."""

import math
from typing import Literal

from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

FIRST_LABELS = 100
"""How many to ask for, where nothing is known yet."""

GateName = Literal["kappa", "tpr", "tnr"]
GateStatus = Literal["met", "missed", "open"]


class Gate(Section):
    name: GateName
    threshold: float
    estimate: Estimate
    status: GateStatus
    fewest_cases: int | None = None
    """For a rate: with fewer cases, even a perfect record would not meet the gate."""


def check_gates(panel: Panel) -> list[Gate]:
    return gates_on(panel.labelled_for_gates, panel.criterion)


def gates_on(labelled: Labelled, criterion: Criterion) -> list[Gate]:
    """Kappa first and then, where there is a pass mark, TPR and TNR."""
    if not labelled:
        return []
    pairs, thresholds, tail = labelled.agreement, criterion.gates, labelled.sample.confidence.tail
    gates = [_gate("kappa", pairs.gated_kappa(), thresholds.kappa)]
    if criterion.pass_mark is not None:
        passes = labelled.as_pass_fail(criterion)
        gates.append(_gate("tpr", passes.tpr(), thresholds.tpr, _fewest_cases(thresholds.tpr, tail)))
        gates.append(_gate("tnr", passes.tnr(), thresholds.tnr, _fewest_cases(thresholds.tnr, tail)))
    return gates


def _gate(name: GateName, estimate: Estimate, threshold: float, fewest_cases: int | None = None) -> Gate:
    status: GateStatus = "met" if estimate.lower >= threshold else "missed" if estimate.below(threshold) else "open"
    return Gate(name=name, threshold=threshold, estimate=estimate, status=status, fewest_cases=fewest_cases)


def _fewest_cases(threshold: float, tail: float) -> int:
    """With n right out of n, the exact lower limit of a rate is tail ** (1 / n)."""
    return math.ceil(math.log(tail) / math.log(threshold or 1e-9))
