"""A plan of cases and labels, in the terminal."""

from judgeaudit.audit.rules.labels_needed import MOST_LABELS
from judgeaudit.core.wording import count, decimal, percent
from judgeaudit.decide.plan import LabelsForVerdict, PlanResult
from judgeaudit.report.terminal import Terminal


def print_plan(terminal: Terminal, result: PlanResult) -> None:
    for section in (_half_widths, _precision, _differences):
        section(terminal, result)
    if result.audit:
        _labels(terminal, result, result.audit)
    terminal.say("This assumes:")
    for assumption in result.assumptions:
        terminal.say(assumption, indent=2, bullet="- ")


def _amount(result: PlanResult, amount: float) -> str:
    if result.sd is not None:
        return f"{amount:.3g}"
    return f"{amount * 100:.1f} points" if amount >= 0.01 else f"{amount * 100:.2g} points"


def _measured(result: PlanResult) -> str:
    return f"a pass rate near {percent(result.rate)}" if result.rate else "the mean score"


def _half_widths(terminal: Terminal, result: PlanResult) -> None:
    if not result.half_widths:
        return
    first = result.half_widths[0]
    terminal.say(
        f"With {count(first.cases, 'case')}, you know {_measured(result)} to within about "
        f"{_amount(result, first.half_width)} either way ({result.level * 100:g}% confidence).",
        "bold",
    )
    terminal.say()
    terminal.table(
        ["Cases", "Half-width", "Of the exact interval" if result.rate else ""],
        [
            (f"{row.cases:,}", *(_amount(result, x) if x else "" for x in (row.half_width, row.exact_half_width)))
            for row in result.half_widths
        ],
    )
    terminal.say()


def _precision(terminal: Terminal, result: PlanResult) -> None:
    if need := result.precision:
        terminal.say(
            f"You need about {count(need.cases, 'case')} to know {_measured(result)} to within "
            f"{_amount(result, need.half_width)} either way ({result.level * 100:g}% confidence).",
            "bold",
        )
        if need.exact_cases:
            terminal.say(f"The exact interval, which reports quote, is that narrow at {need.exact_cases:,}.")
        terminal.say()


def _differences(terminal: Terminal, result: PlanResult) -> None:
    if not result.differences:
        return
    first = result.differences[0]
    how = "answered by both systems" if first.paired else "for each system"
    terminal.say(
        f"To detect a difference of {_amount(result, first.difference)} {percent(result.power)} of the time, "
        f"you need {count(first.cases, 'case')} {how}.",
        "bold",
    )
    terminal.say()
    if len(result.differences) > 1:
        rows = [(_amount(result, each.difference), f"{each.cases:,}") for each in result.differences]
        terminal.table(["Difference", "Cases"], rows)
        terminal.say()


def _labels(terminal: Terminal, result: PlanResult, need: LabelsForVerdict) -> None:
    verdict = "trust" if need.verdict == "trust" else "do not trust"
    if need.labels is None:
        lead = (
            f"Even {MOST_LABELS:,} labels are too few for a likely verdict: this judge is too close to a gate, "
            "or passes or fails are too rare."
        )
    else:
        lead = f'Label about {need.labels:,} answers: {percent(result.power)} of such audits say "{verdict}".'
    terminal.say(lead, "bold")
    terminal.say()
    rows = [
        ("Kappa", need.kappa, need.gates.kappa),
        ("TPR", need.tpr, need.gates.tpr),
        ("TNR", need.tnr, need.gates.tnr),
    ]
    terminal.table(["", "Expected", "Gate"], [(name, decimal(value), decimal(gate)) for name, value, gate in rows])
    terminal.say()
    terminal.say("This counts the gates alone: a bias or many failed judgments also withhold trust.")
    terminal.say()
