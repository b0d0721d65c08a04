"""A comparison in the terminal: the verdicts first, then the evidence."""

from judgeaudit.decide.compare.result import Comparison, Comparisons, Outcome
from judgeaudit.report import compare_tables
from judgeaudit.report.provenance import model_changes
from judgeaudit.report.tables import figure_table
from judgeaudit.report.terminal import Terminal

_STYLES: dict[Outcome, str] = {"better": "green", "not_worse": "green", "worse": "red", "inconclusive": "yellow"}


def print_comparisons(terminal: Terminal, result: Comparisons) -> None:
    for each in result.comparisons:
        terminal.say(each.summary, f"bold {_STYLES[each.verdict]}", bullet="* ")
        terminal.say(each.next_step, indent=2, bullet="Next: ")
    warnings = dict.fromkeys(warning for each in result.comparisons for warning in each.warnings)
    for warning in (*warnings, *model_changes(result.provenance)):
        terminal.say(warning, bullet="Mind: ")
    for note in result.notes:
        terminal.say(note, bullet="Note: ")
    for each in result.comparisons:
        terminal.say()
        _print_evidence(terminal, each, result.level)
    terminal.say()
    terminal.table(*compare_tables.system_table(result), indent=0)
    terminal.say()
    terminal.say(compare_tables.judged_by(result))


def _print_evidence(terminal: Terminal, each: Comparison, level: float) -> None:
    terminal.say(f"== {each.criterion}: {each.candidate} against {each.baseline} ==", "bold")
    terminal.say(compare_tables.counts_line(each))
    terminal.table(*figure_table(compare_tables.comparison_figures(each), level))
    if each.slices:
        terminal.say()
        terminal.table(*compare_tables.slice_table(each))
    terminal.say()
    for verb, cases in compare_tables.lost_and_won(each).items():
        for case in cases[:2]:
            terminal.say(f"{verb} {case.case}: {case.candidate.score:.3g} against {case.baseline.score:.3g}", indent=2)
            terminal.quote("Asked:     ", case.input)
            terminal.quote("Baseline:  ", case.baseline.output)
            terminal.quote("Candidate: ", case.candidate.output)
