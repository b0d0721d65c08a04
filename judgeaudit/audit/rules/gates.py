"""Says what the gates show: which are met, missed or still open, and how many more labels would settle them.

An interval narrows with the square root of the labels. The advice is the total that would bring the limit to the gate,
doubled because the estimate moves too.
"""

import math
from typing import NamedTuple

from judgeaudit.audit.checks.agreement import FIRST_LABELS, Gate
from judgeaudit.audit.checks.labels import LabelFacts, shortfall
from judgeaudit.audit.checks.raters import Humans
from judgeaudit.audit.checks.sequence import MOST_LABELS
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Finding, LabelsNeeded
from judgeaudit.core.formatting import Format, count, decimal, listed, percent, span
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import FEW_GROUPS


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


GATE_NAMES = {"kappa": "kappa", "tpr": "TPR", "tnr": "TNR"}

_STEADY_LABELS = 300
_UNTIL_SETTLED = " Or let `judgeaudit label` ask only until it is settled."
_MEND_JUDGE = (
    "Read the disagreements (`judgeaudit review`), then sharpen the rubric, by hand or with `judgeaudit tune`, or try "
    "a stronger judge. Check it with --split test."
)


def gate_format(gate: Gate) -> Format:
    """With a digit more where a limit would be rounded to the threshold, and so seem to belie the gate's status."""
    write = decimal if gate.name == "kappa" else percent
    limit = {"open": gate.estimate.low, "missed": gate.estimate.high}.get(gate.status)
    if limit is None or write(limit) != write(gate.threshold):
        return write
    return "{:.3f}".format if gate.name == "kappa" else "{:.1%}".format


def gate_figures(gate: Gate) -> str:
    write = gate_format(gate)
    value, needs = write(gate.estimate.point), write(gate.threshold)
    return f"{GATE_NAMES[gate.name]} {value}, likely {span(gate.estimate, write)}; needs {needs}"


def raters_below_gate(found: Measurements) -> bool:
    return found.humans is not None and found.humans.kappa.point < found.gates[0].threshold


def is_excused(found: Measurements, gap_to_raters: Estimate) -> bool:
    """Where people miss the gate themselves, a judge is blamed only if it surely does worse than they do."""
    return raters_below_gate(found) and not gap_to_raters.below(0)


def gate_findings(found: Measurements, criterion: Criterion) -> list[Finding]:
    gates, humans = found.gates, found.humans
    if not gates:
        return [_no_labels(found.labels)]
    missed = [gate for gate in gates if gate.status == "missed"]
    unmet = [gate for gate in gates if gate.status != "met"]
    findings = []
    if humans is not None and raters_below_gate(found):
        excused = is_excused(found, humans.delta)
        if excused and unmet and not leans_to_trust(gates):
            return [_labels_unreliable(humans, criterion), *_established(gates)]
        findings.append(_weak_raters(humans, excused))
    if missed:
        return [*map(_missed, missed), *findings]
    if unmet:
        return [_open(gates, found.labels, criterion), *_established(gates), *findings]
    text = f"It agrees with people on {count(gates[0].estimate.n, 'labelled answer')} ({gate_figures(gates[0])})."
    use = "Use it on answers like these"
    if found.abstentions and (decided := found.abstentions.decided.point) < 1:
        text = f"It decides {percent(decided)} of the answers, and{text.removeprefix('It')}"
        use += ", and have people decide the rest"
    step = f"{use}. Audit again when the judge, the rubric or the answers change."
    return [Finding("supports", "gates_met", text, step), *_established(gates[1:]), *findings]


def _no_labels(labels: LabelFacts) -> Finding:
    if not labels.unlabelled:
        step = "Score some answers with `judgeaudit score`, and label them."
        return Finding("withholds", "nothing_scored", "There are no scores to compare with labels.", step)
    return Finding(
        "withholds",
        "no_labels",
        "There are no human labels to compare it with.",
        f"Label about {FIRST_LABELS} scored answers, drawn by `judgeaudit sample`, and pass them with --human."
        + (shortfall(FIRST_LABELS, labels.unlabelled) or _UNTIL_SETTLED),
        LabelsNeeded(count=FIRST_LABELS, kind="any"),
    )


def _missed(gate: Gate) -> Finding:
    wrong = percent(1 - gate.estimate.point)
    what = {
        "kappa": "It agrees with people too little",
        "tpr": f"It fails {wrong} of the answers that people passed",
        "tnr": f"It passes {wrong} of the answers that people failed",
    }[gate.name]
    return Finding("convicts", f"{gate.name}_below_gate", f"{what} ({gate_figures(gate)}).", _MEND_JUDGE)


def _established(gates: list[Gate]) -> list[Finding]:
    claims = {
        "kappa": "agrees with people well enough (kappa at least {})",
        "tpr": "passes at least {} of what people pass",
        "tnr": "catches at least {} of what people fail",
    }
    met = [claims[gate.name].format(gate_format(gate)(gate.estimate.lower)) for gate in gates if gate.status == "met"]
    return [Finding("informs", "established", f"It is established that it {listed(met)}.")] if met else []


def _labels_unreliable(humans: Humans, criterion: Criterion) -> Finding:
    return Finding(
        "withholds",
        "labels_unreliable",
        f"People agree with each other too little to test a judge against (their kappa is "
        f"{decimal(humans.kappa.point)}; the gate is {decimal(criterion.gates.kappa)}), "
        "and the judge is not shown to do worse than they do.",
        "Make the rubric clearer where the raters differ, then label again. More labels like these will not help.",
    )


def _weak_raters(humans: Humans, excused: bool) -> Finding:
    return Finding(
        "informs",
        "raters_disagree",
        f"People also miss the gate with each other (kappa {decimal(humans.kappa.point)}), so the rubric "
        f"may be unclear{'' if excused else ', but the judge agrees with them less than they do with each other'}.",
    )


def _open(gates: list[Gate], labels: LabelFacts, criterion: Criterion) -> Finding:
    """Why the gates are neither met nor missed."""
    needed = labels_needed(gates, labels.compared)
    if scarce := scarce_class(gates):
        return _too_few_of_a_class(scarce, labels, needed)
    if not gates[0].estimate.defined:
        return _one_class(labels, criterion, needed)
    if labels.groups < min(labels.compared, FEW_GROUPS):
        return _too_few_groups(labels, gates[0])
    leaning = leans_to_trust(gates)
    unsettled = [gate for gate in gates if gate.status == "open" and (leaning or gate.estimate.point < gate.threshold)]
    figures = ". ".join(map(gate_figures, unsettled))
    if needed.count is None:
        text = f"It is too close to the gate to call, just {'above' if leaning else 'below'} it ({figures})."
        return Finding("withholds", "too_close_to_call", text, _step_when_close(labels), needed)
    return Finding(
        "withholds",
        "too_few_labels",
        f"It leans towards {'trust' if leaning else 'distrust'}, but {count(labels.compared, 'label')} can't settle it "
        f"({figures}).",
        f"{'Label' if labels.unlabelled >= needed.count else 'Score and label'} about {needed.count:,} more answers, "
        "drawn at random (`judgeaudit sample`), and audit again."
        + (shortfall(needed.count, labels.unlabelled) or _UNTIL_SETTLED),
        needed,
    )


def _step_when_close(labels: LabelFacts) -> str:
    decide = 'improve the rubric or the judge, or decide that this level is enough and set "gates" in the rubric.'
    if labels.compared < _STEADY_LABELS:
        too_few = shortfall(_STEADY_LABELS - labels.compared, labels.unlabelled)
        return (
            f"The estimate may yet move: label up to about {_STEADY_LABELS}.{too_few} If it stays this close, {decide}"
        )
    return f"Settling it as it is would take thousands of labels. Instead, {decide}"


def _too_few_of_a_class(scarce: ScarceClass, labels: LabelFacts, needed: LabelsNeeded) -> Finding:
    kind, have, need = scarce
    noun = {"pass": "passes", "fail": "failures"}[kind]
    more, at_this_rate = need - have, ""
    if have:
        more = math.ceil(more * labels.compared / have / 10) * 10
        at_this_rate = f" (about {more:,} more labels at this rate)"
    return Finding(
        "withholds",
        f"too_few_{noun}",
        f"There are too few {noun} to tell: people {kind}ed {have or 'none'} of the "
        f"{count(labels.compared, 'labelled answer')}, and even a perfect judge needs {need} to prove itself.",
        f"Label random answers until you have at least {need - have} more that {kind}{at_this_rate}."
        + shortfall(more, labels.unlabelled),
        needed,
    )


def _too_few_groups(labels: LabelFacts, kappa: Gate) -> Finding:
    groups, more = labels.groups, 3 * FEW_GROUPS - labels.groups
    return Finding(
        "withholds",
        "too_few_groups",
        f"The labelled answers fall in only {count(groups, 'group')}, and answers in one group count for little "
        f"more than one ({gate_figures(kappa)}).",
        f"Label answers from at least {3 * FEW_GROUPS} groups.{shortfall(more, labels.unlabelled)} "
        'If "group" only names a topic, rename that column.',
        LabelsNeeded(count=more, kind="any"),
    )


def _one_class(labels: LabelFacts, criterion: Criterion, needed: LabelsNeeded) -> Finding:
    text = f'Every human label is "{labels.only_label}", so a judge that always says that would look perfect.'
    if criterion.scale.paired and labels.only_label != "tie":
        step = "Judge the pairs in the other order too (order BA), as `judgeaudit score` does."
        return Finding("withholds", "one_order", text, step)
    step = "Label more answers, until some earn another label." + shortfall(1, labels.unlabelled)
    return Finding("withholds", "one_class", text, step, needed)
