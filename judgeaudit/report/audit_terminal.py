"""An audit in the terminal: the verdicts first, then the evidence."""

from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.result import Audit, CriterionAudit, JudgeAudit
from judgeaudit.audit.verdict import VERDICT_WORDS, Verdict
from judgeaudit.report import figures, prose, tables
from judgeaudit.report.provenance import describe, model_changes
from judgeaudit.report.terminal import Terminal

_STYLES: dict[Verdict, str] = {"trust": "bold green", "distrust": "bold red", "inconclusive": "bold yellow"}


def print_verdicts(terminal: Terminal, audit: Audit) -> None:
    if audit.claim:
        terminal.say(f"Claim: {audit.claim}")
    for number, judge in enumerate(audit.judges):
        if number:
            terminal.say()
        terminal.say(f"{prose.judge_title(judge)}: {VERDICT_WORDS[judge.verdict].upper()}", _STYLES[judge.verdict])
        shared = [
            each for each in judge.criteria[0].warnings if all(each in other.warnings for other in judge.criteria)
        ]
        shared = shared if len(judge.criteria) > 1 else []
        steps = [criterion.next_step for criterion in judge.criteria]
        for position, criterion in enumerate(judge.criteria):
            terminal.say(criterion.summary, bullet="* ")
            for warning in (each for each in criterion.warnings if each not in shared):
                terminal.say(warning, indent=2, bullet="Mind: ")
            if steps[position : position + 2] != [criterion.next_step] * 2:
                terminal.say(criterion.next_step, indent=2, bullet="Next: ")
        for warning in (*shared, *model_changes(judge.provenance)):
            terminal.say(warning, bullet="Mind: ")


def print_brief(terminal: Terminal, audit: Audit) -> None:
    print_verdicts(terminal, audit)
    for note in audit.notes:
        terminal.say(note, bullet="Note: ")


def print_audit(terminal: Terminal, audit: Audit) -> None:
    print_brief(terminal, audit)
    terminal.say()
    terminal.say(prose.TERMS, "dim")
    for judge in audit.judges:
        for criterion in judge.criteria:
            terminal.say()
            _print_evidence(terminal, judge, criterion, audit.method.level)
        if remarks := prose.judge_remarks(judge):
            terminal.say()
            terminal.say(f"== All criteria, by {judge.judge} ==", "bold")
            for remark in remarks:
                terminal.say(remark, bullet="- ")
    for ranking in audit.rankings:
        terminal.say()
        terminal.say(f"== Ranking on {ranking.criterion} ==", "bold")
        terminal.say(ranking.finding)
        terminal.table(*tables.ranking_table(ranking))
    for spots in audit.blind_spots:
        terminal.say()
        terminal.say(prose.blind_spots_line(spots))
    terminal.say()
    for judge in audit.judges:
        if judge.provenance:
            terminal.say(f"{judge.judge}: {describe(judge.provenance)}")
    terminal.say(f"Rubric {audit.rubric} ({audit.rubric_hash}).{prose.unrecorded(audit)}")
    terminal.say(audit.scope)
    # A long report has scrolled its first lines away.
    for judge in audit.judges:
        verdicts = "; ".join(f"{each.criterion}: {VERDICT_WORDS[each.verdict].lower()}" for each in judge.criteria)
        terminal.say(f"{judge.judge} - {verdicts}", _STYLES[judge.verdict])


def _print_evidence(terminal: Terminal, judge: JudgeAudit, audit: CriterionAudit, level: float) -> None:
    terminal.say(f"== {audit.criterion} ({audit.scale.describe()}), by {judge.judge} ==", "bold")
    terminal.say(prose.counts_line(audit))
    for remark in prose.remarks(audit):
        terminal.say(remark, bullet="- ")
    terminal.say()
    terminal.table(
        *tables.figure_table([each for group in figures.all_figures(audit).values() for each in group], level)
    )
    if audit.agreement:
        terminal.say()
        terminal.table(*tables.confusion_table(audit.agreement.confusion))
    if audit.probes:
        terminal.say()
        terminal.table(*tables.probe_table(audit.probes, audit.scale))
    for table in tables.slice_tables(audit):
        terminal.say()
        terminal.table(*table)
    if audit.disagreements:
        terminal.say()
        terminal.say("Worst disagreements", "bold", indent=2)
        for example in audit.disagreements[:3]:
            _print_example(terminal, example)


def _print_example(terminal: Terminal, example: Example) -> None:
    terminal.say(f"{example.id}: judge {example.judge}; people {example.human}", indent=2)
    terminal.quote("Answer: ", example.output)
    terminal.quote("Judge:  ", example.explanation)
