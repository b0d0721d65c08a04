"""Draws whole cases, so that people label every system's answer to the same questions."""

from collections.abc import Collection
from typing import NamedTuple

from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted
from judgeaudit.labelling.draw import shuffled
from judgeaudit.study.cases import cases_by_system
from judgeaudit.study.labels import Labels
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


class CaseDraw(NamedTuple):
    cases: list[list[str]]
    """The ids to label in each drawn case, in the sheet's order."""
    notes: list[str]


def draw_cases(scores: Scores, labels: Labels, n: int, seed: int) -> CaseDraw:
    """As many whole cases as n answers allow, and at least one."""
    if not labels.design.is_simple_random:
        raise InputError(
            "--paired cannot top up a stratified sheet: what that left is no fair pool of cases. Leave --paired out "
            "to keep its strata, or leave --human out to start a new sample."
        )
    shared, notes = _shared_cases(scores)
    if not (waiting := _in_turn(shared, labels.ids, seed)):
        raise InputError(
            f"All {count(len(shared), 'case')} that every system answered are labelled already. "
            "Score more, or leave --human out."
        )
    drawn: dict[str, list[str]] = {}
    answers = 0
    for case, ids in waiting.items():
        if drawn and answers + len(ids) > n:
            break
        drawn[case] = ids
        answers += len(ids)
    if answers > n:
        notes.append(f"--n {n} is less than one case, so the sheet has one, of {count(answers, 'answer')}.")
    elif answers < n and len(drawn) == len(waiting):
        notes.append(f"Only {count(len(drawn), 'case')} had answers left to draw, so the sheet has them all.")
    elif answers < n:
        notes.append(f"--n {n} was rounded down to whole cases: {count(answers, 'answer')}.")
    # Shuffled within a case too, so that no place on the sheet belongs to one system.
    return CaseDraw([shuffled(drawn[case], seed, "rows") for case in shuffled(drawn, seed, "case rows")], notes)


def _shared_cases(scores: Scores) -> tuple[dict[str, list[str]], list[str]]:
    """The ids of each case that every scored system answered, and a note on any answers that this leaves out."""
    catalog, scored = Study(scores, Labels.none(), Settings()).catalog, set(scores.ratings.id)
    systems: dict[str, dict[str, str]] = {}
    for name, positions in cases_by_system(catalog).items():
        if answers := {case: catalog.ids[at] for case, at in positions.items() if catalog.ids[at] in scored}:
            systems[name] = answers
    if len(systems) < 2:
        found = f"only {quoted(list(systems))} is scored" if systems else "no scored item names its system"
        raise InputError(
            f'--paired takes two or more systems, and {found}. Give --items with "system" and "case" columns. With a '
            "file for each system, leave --paired out and run `sample` on each with the same --seed."
        )
    if not (shared := set.intersection(*map(set, systems.values()))):
        raise InputError(
            f"--paired: no case was answered by all of {quoted(list(systems), 12)}. Give their answers to one question "
            'the same "case", or choose systems with --where.'
        )
    notes = []
    if left_out := len(scored) - len(shared) * len(systems):
        notes.append(f"Left out {count(left_out, 'scored answer')}, outside the cases that every system answered.")
    return {case: [answers[case] for answers in systems.values()] for case in shared}, notes


def _in_turn(cases: dict[str, list[str]], labelled: Collection[str], seed: int) -> dict[str, list[str]]:
    """The unlabelled ids of each unfinished case, in the order of drawing.

    Cases with some labels go first, which wastes none. Random labels fell on random cases, so that is still fair.
    """
    lacking = {case: rest for case, ids in cases.items() if (rest := [each for each in ids if each not in labelled])}
    order = sorted(shuffled(lacking, seed, "cases"), key=lambda case: len(lacking[case]) == len(cases[case]))
    return {case: lacking[case] for case in order}
