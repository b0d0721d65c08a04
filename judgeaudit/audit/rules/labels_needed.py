"""How many more labels it would take to settle the gates that are open.

An interval narrows with the square root of the labels. The advice is the total that would bring the limit to the gate,
doubled because the estimate moves too.
"""

import math
from typing import NamedTuple

from judgeaudit.audit.checks.gates import FIRST_LABELS, Gate
from judgeaudit.audit.checks.sequence import MOST_LABELS
from judgeaudit.audit.verdict import LabelsNeeded


class ScarceClass(NamedTuple):
    kind: str
    """`pass` or `fail`."""
    have: int
    need: int


def leans_to_trust(gates: list[Gate]) -> bool:
    return all(gate.estimate.point >= gate.threshold for gate in gates)


def scarce_class(gates: list[Gate]) -> ScarceClass | None:
    """A class with so few labels that even a perfect judge could not clear its gate."""
    for gate in sorted(gates, key=lambda gate: gate.estimate.n):
        if gate.status == "open" and gate.fewest_cases and gate.estimate.n < gate.fewest_cases:
            return ScarceClass("pass" if gate.name == "tpr" else "fail", gate.estimate.n, gate.fewest_cases)
    return None


def labels_needed(gates: list[Gate], labels: int) -> LabelsNeeded:
    """Beyond the `labels` in hand, if the estimates are about right. Trust needs every gate, and distrust any one."""
    if scarce := scarce_class(gates):
        return LabelsNeeded(count=scarce.need - scarce.have, kind=scarce.kind)
    if not gates or not all(gate.estimate.defined for gate in gates):
        return LabelsNeeded(count=FIRST_LABELS, kind="any")
    passing, totals = leans_to_trust(gates), []
    for gate in gates:
        value, low, high = gate.estimate.numbers
        if gate.status == "open" and (passing or value < gate.threshold):
            reach = value - low if passing else high - value
            totals.append(2 * labels * (reach / max(abs(value - gate.threshold), 1e-9)) ** 2)
    total = (max if passing else min)(totals, default=math.inf)
    return LabelsNeeded(count=math.ceil((total - labels) / 10) * 10 if total <= MOST_LABELS else None, kind="any")
