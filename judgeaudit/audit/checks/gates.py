"""The gates that a trusted judge must clear, and the labels it would take to know."""

import math

import numpy as np

from judgeaudit.audit.result import Gate, LabelsNeeded
from judgeaudit.stats.agreement import Agreement
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.panel import Panel

MOST_LABELS = 2000
FIRST_LABELS = 100


def gated_kappa(pairs: Agreement) -> Estimate:
    return pairs.kappa() if pairs.levels.metric == "nominal" else pairs.weighted_kappa()


def check_gates(panel: Panel) -> list[Gate]:
    if not panel.labelled.any():
        return []
    criterion, pairs = panel.criterion, panel.agreement
    estimates = {"kappa": gated_kappa(pairs)}
    if criterion.pass_mark is not None:
        estimates |= {"tpr": pairs.tpr(criterion.pass_mark), "tnr": pairs.tnr(criterion.pass_mark)}
    gates = []
    for name, estimate in estimates.items():
        threshold = getattr(criterion.gates, name)
        status = "met" if estimate.lower >= threshold else "missed" if estimate.below(threshold) else "open"
        gates.append(
            Gate.model_validate({"name": name, "threshold": threshold, "estimate": estimate, "status": status})
        )
    return gates


def leans_to_trust(gates: list[Gate]) -> bool:
    return all(gate.estimate.point >= gate.threshold for gate in gates)


def scarce_class(panel: Panel, gates: list[Gate]) -> tuple[str, int, int] | None:
    """A class with so few labels that even a perfect judge could not clear its gate: its name, count and need."""
    for gate in sorted(gates, key=lambda gate: gate.estimate.n):
        if gate.name != "kappa" and gate.status == "open":
            need = math.ceil(math.log(panel.settings.confidence.tail) / math.log(gate.threshold or 1e-9))
            if gate.estimate.n < need:
                return "pass" if gate.name == "tpr" else "fail", gate.estimate.n, need
    return None


def labels_needed(panel: Panel, gates: list[Gate]) -> LabelsNeeded:
    """How many more labels would settle the gates that are open, if the estimates are about right."""
    if scarce := scarce_class(panel, gates):
        kind, have, need = scarce
        return LabelsNeeded(count=need - have, kind=kind)
    if not gates or not all(gate.estimate.defined for gate in gates):
        return LabelsNeeded(count=FIRST_LABELS, kind="any")
    n, passing = int(panel.labelled.sum()), leans_to_trust(gates)
    totals = []
    for gate in gates:
        value, low, high = gate.estimate.numbers
        if gate.status == "open" and (passing or value < gate.threshold):
            reach = value - low if passing else high - value
            # Doubled, because the estimate itself moves as labels come in.
            totals.append(2 * n * (reach / max(abs(value - gate.threshold), 1e-9)) ** 2)
    total = (max if passing else min)(totals, default=np.inf)
    return LabelsNeeded(count=math.ceil((total - n) / 10) * 10 if total <= MOST_LABELS else None, kind="any")
