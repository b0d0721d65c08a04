"""Whether the first judge really beats the others, in words."""

from collections.abc import Set

from judgeaudit.audit.checks.ranking import named_or_counted
from judgeaudit.audit.choice.summary import quoted_criteria
from judgeaudit.audit.result import Placing
from judgeaudit.core.wording import count, decimal, listed


def beats_next(placings: list[Placing]) -> bool | None:
    gap = placings[1].gap_to_first if len(placings) > 1 else None
    return gap.below(0) if gap and gap.defined else None


def comparison(placings: list[Placing], criteria: list[str], compared_on: list[str], as_fit: Set[str]) -> str:
    """`as_fit` are the judges with no warning but those on the first."""
    first, second, *rest = placings
    if first.kappa is None or second.kappa is None or (gap := second.gap_to_first) is None:
        return (
            f"{first.judge} and {second.judge} cannot be compared: that takes labelled answers, not all with the same "
            f"label, that every judge has scored{' on the same criteria' if len(criteria) > 1 else ''}."
        )
    if not gap.defined:
        return f"{first.judge} and {second.judge} cannot be compared: {gap.reason}."
    outcome = "cannot be told apart from"
    if gap.below(0):
        outcome = "agrees with people better than"
    elif gap.above(0):
        outcome = "has the better verdicts, but agrees with people less than"
    name = "mean kappa" if len(compared_on) > 1 else "kappa"
    kappas = f"{name} {decimal(first.kappa.point)} against {decimal(second.kappa.point)}"
    text = f"On {count(gap.n, 'shared answer')}, {first.judge} {outcome} the next ({second.judge}): {kappas}."
    if left_out := [each for each in criteria if each not in compared_on]:
        text += f" That leaves out {quoted_criteria(left_out)}, where the judges cannot all be compared."
    if second.verdict == "distrust" and first.verdict != "distrust" and not gap.below(0):
        text += f" But kappa is not all: {second.judge} is shown to be at fault."
    unbeaten = [each for each in (second, *rest) if each.gap_to_first and not each.gap_to_first.below(0)]
    if further := [each.judge for each in unbeaten if each is not second]:
        text += f" It is not shown to beat {named_or_counted(further)}{'' if gap.below(0) else ' either'}."
    if trusted := [each.judge for each in unbeaten if each.verdict == "trust" and each.judge in as_fit]:
        who = "Both" if trusted == [second.judge] else listed([first.judge, *trusted])
        text += f" {who} are trusted, so cost or speed can decide."
    return text
