"""A check for drift, in the terminal."""

from judgeaudit.core.wording import count, figure, listed, percent, points, signed
from judgeaudit.decide.drift.measures import level_format
from judgeaudit.decide.drift.result import Drift, Measure, Run
from judgeaudit.report.provenance import judge_name
from judgeaudit.report.tables import cell
from judgeaudit.report.terminal import Terminal


def print_drift(terminal: Terminal, result: Drift) -> None:
    terminal.say(result.summary, "bold")
    terminal.say(result.next_step, bullet="Next: ")
    for each in result.criteria:
        terminal.say()
        terminal.say(f"{each.criterion}: {each.status}", "bold")
        terminal.say(f"Flips between the runs: {figure(each.flips, percent)}.", indent=2)
        _print_measures(terminal, each.measures)
        for warning in each.warnings:
            terminal.say(warning, indent=2)
    if answers := result.new_answers:
        terminal.say()
        terminal.say(f"New answers against the earlier ones: {answers.status}", "bold")
        _print_measures(terminal, answers.measures)
        if answers.not_checked:
            terminal.say(f"Not checked, for lack of data in one run or both: {listed(answers.not_checked)}.", indent=2)
        terminal.say("On different answers, a shift in score may be the answers' or the judge's.", indent=2)
    terminal.say()
    if result.setup_changes:
        rows = [(each.setting, each.before, each.after) for each in result.setup_changes]
        terminal.table(("Run differently", "Before", "After"), rows, indent=0)
        terminal.say()
    for line in _footer(result):
        terminal.say(line)


def _print_measures(terminal: Terminal, measures: list[Measure]) -> None:
    def row(each: Measure) -> tuple[str, ...]:
        write = points if each.is_share else signed
        before, after = (
            "-" if side.value is None else level_format(each)(side.value) for side in (each.before, each.after)
        )
        # Noise and flips are not a before and an after, so they go in the label.
        if each.name == "excess_flips":
            return f"{each.label} of {before}", "", "", cell(each.difference, write), each.status
        return each.label, before, after, cell(each.difference, write), each.status

    terminal.table(("", "Before", "After", "Change", ""), map(row, measures))


def _run_line(side: str, run: Run) -> str:
    return (
        f"{side}: {judge_name(run.judge, run.mock)}, {count(run.answers, 'answer')}; "
        f"{run.failed:,} of {count(run.judgments, 'judgment')} failed."
    )


def _footer(result: Drift) -> list[str]:
    shared = f"The runs share {count(result.same_answers, 'answer')}"
    if result.text_unknown:
        shared += f", {result.text_unknown:,} matched by id alone as the text is not known"
    if result.text_changed:
        shared += f"; the text changed under {count(result.text_changed, 'other id')}"
    tolerance = f"{result.tolerance * 100:g} points in 100{', twice that for new answers' * bool(result.new_answers)}"
    lines = [_run_line("Before", result.before), _run_line("After", result.after), f"{shared}."]
    if not result.setup_changes:
        known = result.setup_changes is not None
        lines.append(f"Model, prompt and temperature: {'the same in both runs' if known else 'not recorded'}.")
    method = (
        f"Tolerance: {tolerance}. Changes in shares are in points. Their intervals are {result.level * 100:g}% sure "
        f"over {count(result.looks, 'look')} together."
    )
    return [*lines, method, *result.notes]
