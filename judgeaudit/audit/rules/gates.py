"""What the gates say: met, missed, or still open, and what would settle them."""

import math

from judgeaudit.audit.checks.gates import FIRST_LABELS, labels_needed, leans_to_trust, scarce_class
from judgeaudit.audit.checks.humans import gap_to_raters
from judgeaudit.audit.result import Gate, Humans, LabelsNeeded
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.wording import Format, count, decimal, listed, percent, span
from judgeaudit.stats.sample import FEW_GROUPS
from judgeaudit.study.panel import Panel

GATE_NAMES = {"kappa": "kappa", "tpr": "TPR", "tnr": "TNR"}

_STEADY_LABELS = 300
_MEND_JUDGE = "Read the worst disagreements, then sharpen the rubric or try a stronger judge. Check it on fresh labels."


def gate_format(gate: Gate) -> Format:
    return decimal if gate.name == "kappa" else percent


def gate_figures(gate: Gate) -> str:
    write = gate_format(gate)
    value, needs = write(gate.estimate.point), write(gate.threshold)
    return f"{GATE_NAMES[gate.name]} {value}, likely {span(gate.estimate, write)}; needs {needs}"


def raters_below_gate(panel: Panel, humans: Humans | None) -> bool:
    return humans is not None and humans.kappa.point < panel.criterion.gates.kappa


def is_excused(panel: Panel, humans: Humans | None) -> bool:
    """Where people miss the gate themselves, a judge is blamed only if it surely does worse than they do."""
    return raters_below_gate(panel, humans) and not gap_to_raters(panel).below(0)


def gate_findings(panel: Panel, gates: list[Gate], humans: Humans | None) -> list[Finding]:
    if not gates:
        return [_no_labels(panel)]
    missed = [gate for gate in gates if gate.status == "missed"]
    unmet = [gate for gate in gates if gate.status != "met"]
    findings = []
    if humans is not None and raters_below_gate(panel, humans):
        excused = is_excused(panel, humans)
        if excused and unmet and not leans_to_trust(gates):
            return [_labels_unreliable(panel, humans), *_established(gates)]
        findings.append(_weak_raters(panel, humans, excused))
    if missed:
        return [*map(_missed, missed), *findings]
    if unmet:
        return [_open(panel, gates), *_established(gates), *findings]
    text = f"It agrees with people on {count(gates[0].estimate.n, 'labelled answer')} ({gate_figures(gates[0])})."
    step = "Use it on answers like these. Audit again when the judge, the rubric or the answers change."
    return [Finding("supports", "gates_met", text, step), *_established(gates[1:]), *findings]


def _no_labels(panel: Panel) -> Finding:
    if not panel.judge.present.any():
        step = "Score some answers with `judgeaudit score`, and label them."
        return Finding("withholds", "nothing_scored", "There are no scores to compare with labels.", step)
    return Finding(
        "withholds",
        "no_labels",
        "There are no human labels to compare it with.",
        f"Label about {FIRST_LABELS} scored answers, drawn by `judgeaudit sample`, and pass them with --human.",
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


def _labels_unreliable(panel: Panel, humans: Humans) -> Finding:
    return Finding(
        "withholds",
        "labels_unreliable",
        f"People agree with each other too little to test a judge against (their kappa is "
        f"{decimal(humans.kappa.point)}; the gate is {decimal(panel.criterion.gates.kappa)}), "
        "and the judge is not shown to do worse than they do.",
        "Make the rubric clearer where the raters differ, then label again. More labels like these will not help.",
    )


def _weak_raters(panel: Panel, humans: Humans, excused: bool) -> Finding:
    return Finding(
        "informs",
        "raters_disagree",
        f"People also miss the gate with each other (kappa {decimal(humans.kappa.point)}), so the rubric "
        f"may be unclear{'' if excused else ', but the judge agrees with them less than they do with each other'}.",
    )


def _open(panel: Panel, gates: list[Gate]) -> Finding:
    n, needed = int(panel.labelled.sum()), labels_needed(panel, gates)
    if scarce := scarce_class(panel, gates):
        kind, have, need = scarce
        noun = {"pass": "passes", "fail": "failures"}[kind]
        at_random = (
            f" (about {math.ceil((need - have) * n / have / 10) * 10:,} more labels at this rate)" if have else ""
        )
        return Finding(
            "withholds",
            f"too_few_{noun}",
            f"There are too few {noun} to tell: people {kind}ed {have or 'none'} of the {count(n, 'labelled answer')}, "
            f"and even a perfect judge needs {need} to prove itself.",
            f"Label random answers until you have at least {need - have} more that {kind}{at_random}.",
            needed,
        )
    if not gates[0].estimate.defined:
        return _one_class(panel, needed)
    if (groups := panel.agreement.sample.group_count(n)) < min(n, FEW_GROUPS):
        return Finding(
            "withholds",
            "too_few_groups",
            f"The labelled answers fall in only {count(groups, 'group')}, and answers in one group count for little "
            f"more than one ({gate_figures(gates[0])}).",
            f'Label answers from at least {3 * FEW_GROUPS} groups. If "group" only names a topic, rename that column.',
            LabelsNeeded(count=3 * FEW_GROUPS - groups, kind="any"),
        )
    leaning = leans_to_trust(gates)
    unsettled = [gate for gate in gates if gate.status == "open" and (leaning or gate.estimate.point < gate.threshold)]
    figures = ". ".join(map(gate_figures, unsettled))
    if needed.count is None:
        decide = "improve the rubric or the judge, or decide that this level is enough and set `gates` in the rubric."
        step = f"Settling it as it is would take thousands of labels. Instead, {decide}"
        if n < _STEADY_LABELS:
            step = f"The estimate may yet move: label up to about {_STEADY_LABELS}. If it stays this close, {decide}"
        return Finding(
            "withholds",
            "too_close_to_call",
            f"It is too close to the gate to call, just {'above' if leaning else 'below'} it ({figures}).",
            step,
            needed,
        )
    unlabelled = int((panel.judge.present & ~panel.labelled).sum())
    return Finding(
        "withholds",
        "too_few_labels",
        f"It leans towards {'trust' if leaning else 'distrust'}, but {count(n, 'label')} can't settle it ({figures}).",
        f"{'Label' if unlabelled >= needed.count else 'Score and label'} about {needed.count:,} more answers, "
        "drawn at random (`judgeaudit sample`), and audit again.",
        needed,
    )


def _one_class(panel: Panel, needed: LabelsNeeded) -> Finding:
    label = panel.criterion.scale.label(float(panel.agreement.human.value[0]))
    text = f'Every human label is "{label}", so a judge that always says that would look perfect.'
    if panel.criterion.scale.paired and label != "tie":
        step = "Judge the pairs in the other order too (order BA), as `judgeaudit score` does."
        return Finding("withholds", "one_order", text, step)
    return Finding("withholds", "one_class", text, "Label more answers, until some earn another label.", needed)
