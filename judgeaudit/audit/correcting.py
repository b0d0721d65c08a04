"""The doubts about labels that hold for every command which corrects a judge's scores with them.

Each is a `Finding`. One with no step of its own is settled by a fresh random draw of labels.
"""

from dataclasses import replace

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.labels import check_labels, check_representation
from judgeaudit.audit.checks.slips import labelled_once
from judgeaudit.audit.rules.labels import objections_to_labels
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.formatting import count, decimal, listed_in_quotes
from judgeaudit.evidence.answer_scores import LargeFault
from judgeaudit.evidence.panel import Panel

_MENDED_IN_PLACE = ("labels_passed_over", "labels_other_question", "labels_other_answer", "labels_outgrown")
"""The audit's step for these objections suits any command. Its steps for the others are about auditing again."""
_NOTABLE_REACH = 0.02
"""A report names the one list that could lower a mean by more than this."""

MEND_FAILURES = NextStep(
    "Fix the cause, and ",
    Command("score"),
    " those answers again. Or label them, and give the labels as ",
    Option("human"),
    ".",
)


def label_objections(panel: Panel, *, by_system: bool = True) -> list[Finding]:
    """Return the reasons why the panel's labels can't stand for its other answers.

    These are the audit's own. Labels that are balanced by class may also grade a judge, but can't correct a score.
    Without `by_system`, it is no objection that some systems have far fewer labels than others.
    """
    found = [
        each if each.code in _MENDED_IN_PLACE else replace(each, step=NextStep())
        for each in objections_to_labels(check_labels(panel), check_representation(panel, by_system=by_system))
    ]
    if found or panel.design.speaks_for_all:
        return found
    text = f"The labelled answers were {panel.design.description}, so they can't stand for the rest."
    return [Finding("withholds", f"labels_{panel.design.name}", text)]


def other_way(doubt: Finding) -> NextStep:
    """Return what may settle the doubt without a fresh draw of labels, if anything may."""
    if doubt.code != "labels_not_random":
        return NextStep()
    return NextStep(
        "If these were drawn at random within bands of the judge's score, give ",
        Option("label_design", "stratified"),
        " instead.",
    )


def overturned_finding(answers: int) -> Finding:
    """Object to a result that holds only thanks to final labels which overturn what all the raters said."""
    text = (
        f"On {count(answers, 'answer')} the final label overturns what every rater said, and the first labels do not "
        "give this result. If those answers were chosen because the judge disagreed, the labels now share its errors."
    )
    step = NextStep("Settle only the raters' conflicts. If all was labelled anew and blind, give just those labels.")
    return Finding("withholds", "finals_overturn", text, step)


def few_questions(panel: Panel) -> list[str]:
    """Return a sentence that confines the verdict to its questions, if they are too few to stand for others."""
    questions = panel.catalog.grouping.few_questions or 0
    return [f"The answers are to only {questions} questions, so this speaks for those alone."] * (questions > 1)


def large_fault_warning(panel: Panel, fault: LargeFault) -> list[str]:
    """Return a sentence on the one list whose fault could move a mean far, if there is such a list."""
    if fault.reach <= _NOTABLE_REACH:
        return []
    return [
        f"{_large_fault(panel, fault)} One list can't show how often that happens, so the intervals take it as it was "
        "scored."
    ]


def large_fault_finding(panel: Panel, fault: LargeFault) -> Finding:
    """Say that an interval is wide for want of a label on the one list that has a very large fault."""
    text = f"{_large_fault(panel, fault)} The interval allows for that until people have checked it."
    step = NextStep(f"Label {_ids(panel, fault)} too, and give all the labels as ", Option("human"), ".")
    return Finding("withholds", "large_fault", text, step)


def _large_fault(panel: Panel, fault: LargeFault) -> str:
    return (
        f"The checklist of {_ids(panel, fault)} has faults so large that it alone could lower a mean by "
        f"{decimal(fault.reach)}."
    )


def _ids(panel: Panel, fault: LargeFault) -> str:
    return listed_in_quotes([panel.catalog.ids[each] for each in fault.answers.tolist()])


def left_unchecked(panel: Panel) -> int:
    """Count the answers that rest on one label, if others got a second one on a sheet of disputes with the judge."""
    if not (panel.has_second_label & panel.has_label).any():
        return 0
    return int((labelled_once(panel) & ~panel.has_second_label).sum())


def second_labels_finding(unchecked: int, on_each_file: bool = False) -> Finding:
    """Object to a result that holds only thanks to second labels, which were sought where the judge disagreed."""
    text = (
        "The first labels do not give this result. Second labels were sought mostly where the judge disagreed with "
        "the first, so together they lean towards the judge."
    )
    step = NextStep(
        "Get a second label on the other answers too: ",
        Command("sample", disputed=True, n=unchecked),
        " draws them, if you run it on each file." if on_each_file else " draws them.",
    )
    return Finding("withholds", "labels_contested", text, step)
