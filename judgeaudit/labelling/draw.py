"""Draws the answers that people should label: at random, within strata, or as whole cases."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.judge import StratifiedBy
from judgeaudit.core.rubric import TOTAL, Criterion
from judgeaudit.core.scale import Continuous
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Order
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import cases_by_system
from judgeaudit.evidence.designs import Design, Stratified, WhereSystemsDiffer
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.label_draws import score_bands
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import FAILED_BAND
from judgeaudit.labelling.band_shares import band_shares

_ANSWERS, _CASES = "draw", "cases"
_FEWEST_IN_A_BAND = 5
"""Each band of scores gets this many labels however small its share, and a row on each sheet, to be weighted by."""


def shuffled(ids: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Return the ids in a random order that the seed fixes. `purpose` keeps each use of one seed independent."""
    order = Order(purpose, seed)
    return sorted(ids, key=lambda item: (order.position(item), item))


def order_of_the_draw(seed: int, paired: bool) -> Order:
    """Return the order in which `draw`, or else `draw_cases`, takes the answers."""
    return Order(_CASES if paired else _ANSWERS, seed, by_case=paired)


def draw(
    bands: Mapping[str, int], labelled: Collection[str], n: int, seed: int, criterion: Criterion | None = None
) -> list[str]:
    """Draw up to n unlabelled ids, shuffled, so that each band's labels come as near to its share as they can.

    `criterion` is the one whose scores made the bands. Labels in hand count towards their band's share, but their
    values play no part, since a draw that followed them would bias the weighted figures.
    """
    sizes = Counter(bands.values())
    if criterion and criterion.scale.per_check:  # the bands are those of the answers' scores
        criterion = criterion.on_scale(Continuous(min=0, max=1))
    shares = band_shares(sizes, criterion)
    taken = Counter(band for item, band in bands.items() if item in labelled)
    priority, drawn = {}, Counter[int]()
    for item in shuffled((item for item in bands if item not in labelled), seed, _ANSWERS):
        band = bands[item]
        is_owed = not drawn[band] or (band != FAILED_BAND and taken[band] < _FEWEST_IN_A_BAND)
        priority[item] = (drawn[band] if is_owed else math.inf, (taken[band] + 0.5) / shares[band])
        taken[band] += 1
        drawn[band] += 1
    return shuffled(sorted(priority, key=priority.__getitem__)[:n], seed, "rows")


def require_a_fair_pool(earlier: Design, command: str) -> None:
    """Refuse to draw from what a comparison's labels have left, which is mostly the easy answers."""
    if isinstance(earlier, WhereSystemsDiffer):
        raise InputError(
            f"The labels in hand were {earlier.description}, so {Command(command)} can't build a random draw on them. "
            f"Leave them out of {Option('human')}, and give {Option('out')} a new file. To go on with that "
            f"comparison, run {Command('label')} with {Option('baseline')}."
        )


def strata_to_draw_from(
    scores: Scores, earlier: Design, stratify: bool, judge: str | None, criterion: str | None
) -> tuple[StratifiedBy | None, Mapping[str, int]]:
    """Return whose scores make the strata, and each answer's stratum. A random sample has just one stratum."""
    found = None if criterion is None else scores.rubric.find_or_total(criterion)
    names = sorted(set(scores.ratings.criterion))
    choices = [*names, TOTAL] if scores.rubric.total else names
    if criterion is not None and found is None:
        raise InputError(
            f"{Option('criterion', criterion)} has no scores here. The criteria are {quoted(choices, 12)}."
        )
    if isinstance(earlier, Stratified) and earlier.by and earlier.bands:
        # What a stratified sample leaves is no longer a fair pool, so a top-up keeps its strata.
        by_judge, by_criterion = earlier.by
        if judge not in (None, by_judge) or (found and found.name != by_criterion):
            raise InputError(
                f'The labels in {Option("human")} were stratified by "{by_judge}" on "{by_criterion}", and a top-up '
                f"must be too. Leave {Option('judge')} and {Option('criterion')} out."
            )
        scored = set(scores.ratings.id)
        return earlier.by, {item: band for item, band in earlier.bands.items() if item in scored}
    if not stratify:
        if criterion is not None:
            raise InputError(
                f"{Option('criterion')} names the scores to draw by. Add {Option('stratify', True)} or "
                f"{Option('lowest', True)}, or leave it out."
            )
        return None, dict.fromkeys(scores.asked_ids, 0)
    if len(judges := scores.ratings.sources) > 1:
        raise InputError(
            f"{Option('stratify')} takes one judge's scores. Choose one of {quoted(judges, 30)} with {Option('judge')}."
        )
    if found is None and len(names) > 1:
        raise InputError(
            f"{Option('stratify')} takes one criterion's scores. "
            f"Choose one of {quoted(choices, 12)} with {Option('criterion')}."
        )
    found = found or scores.rubric.find(names[0])
    if found is None or not (bands := score_bands(scores, judges[0], found)):
        raise InputError(
            f'{Option("stratify")}: "{judges[0]}" has no scores on that criterion. It has {quoted(names, 12)}.'
        )
    return StratifiedBy(judges[0], found.name), bands


def asked_subjects(scores: Scores) -> set[tuple[str, str, str]]:
    """Return all that was asked of the scored answers, as `Rating.subject` names it. A checklist counts whole."""
    of_checks = {each.name for each in scores.rubric.criteria if each.scale.per_check}
    asked = set(zip(scores.ratings.id, scores.ratings.criterion, strict=True))
    return {
        (item_id, criterion, check)
        for item_id, criterion in asked.union(product(scores.unjudged, scores.asked_criteria))
        for check in (scores.checklist(item_id) if criterion in of_checks else ("",))
    }


def undecided_answers(scores: Scores) -> dict[str, int]:
    """Return the answers that lack a score on some criterion or check that applies to them, as one stratum."""
    if len(judges := scores.ratings.sources) > 1:
        raise InputError(
            f"{Option('abstained')} takes one judge's scores. "
            f"Choose one of {quoted(judges, 30)} with {Option('judge')}."
        )
    settled = scores.ratings.where("status", {"ok", NOT_APPLICABLE})
    if not (left := asked_subjects(scores).difference(settled.subjects)):
        raise InputError(f"{Option('abstained')}: the judge has decided every answer, so none is left for people.")
    return {item_id: 0 for item_id, *_ in left}


class CaseDraw(NamedTuple):
    cases: list[list[str]]
    """These are the ids to label in each drawn case, in the sheet's order."""
    notes: list[str]


def draw_cases(scores: Scores, labels: Labels, n: int, seed: int) -> CaseDraw:
    """Draw as many whole cases as n answers allow, and at least one."""
    if not labels.design.is_simple_random:
        raise InputError(
            f"{Option('paired')} cannot top up a stratified sheet: the cases that it left are not a fair pool. "
            f"Leave {Option('paired')} out to keep its strata, or leave {Option('human')} out to start a new sample."
        )
    shared, notes = _shared_cases(scores)
    if not (waiting := _unfinished_cases(shared, labels.ids, seed)):
        raise InputError(
            f"All {count(len(shared), 'case')} that every system answered are labelled already. "
            f"Score more, or leave {Option('human')} out."
        )
    drawn: dict[str, list[str]] = {}
    answers = 0
    for case, ids in waiting.items():
        if drawn and answers + len(ids) > n:
            break
        drawn[case] = ids
        answers += len(ids)
    if answers > n:
        notes.append(f"{Option('n', n)} is less than one case, so the sheet has one, of {count(answers, 'answer')}.")
    elif answers < n and len(drawn) == len(waiting):
        notes.append(f"Only {count(len(drawn), 'case')} had answers left to draw, so the sheet has them all.")
    elif answers < n:
        notes.append(f"{Option('n', n)} was rounded down to whole cases: {count(answers, 'answer')}.")
    # Shuffled within a case too, so that no place on the sheet belongs to one system.
    return CaseDraw([shuffled(drawn[case], seed, "rows") for case in shuffled(drawn, seed, "case rows")], notes)


def _shared_cases(scores: Scores) -> tuple[dict[str, list[str]], list[str]]:
    """Return the ids of each case that every scored system answered, and a note on any answers that this leaves out."""
    catalog, scored = Evidence(scores).catalog, scores.asked_ids
    systems: dict[str, dict[str, str]] = {}
    for name, positions in cases_by_system(catalog).items():
        if answers := {case: catalog.ids[at] for case, at in positions.items() if catalog.ids[at] in scored}:
            systems[name] = answers
    if len(systems) < 2:
        found = f"only {quoted(list(systems))} is scored" if systems else "no scored item names its system"
        raise InputError(
            f'{Option("paired")} takes two or more systems, and {found}. Give {Option("items")} with "system" '
            f'and "case" columns. With a file for each system, leave {Option("paired")} out and run '
            f"{Command('sample')} on each with the same {Option('seed')}."
        )
    if not (shared := set.intersection(*map(set, systems.values()))):
        raise InputError(
            f"{Option('paired')}: no case was answered by all of {quoted(list(systems), 12)}. Give their "
            f'answers to one question the same "case", or choose systems with {Option("where")}.'
        )
    notes = []
    if left_out := len(scored) - len(shared) * len(systems):
        notes.append(f"Left out {count(left_out, 'scored answer')}, outside the cases that every system answered.")
    return {case: [answers[case] for answers in systems.values()] for case in shared}, notes


def _unfinished_cases(cases: dict[str, list[str]], labelled: Collection[str], seed: int) -> dict[str, list[str]]:
    """Return the unlabelled ids of each unfinished case, in the order of drawing.

    Cases with some labels go first, which wastes none. Random labels fell on random cases, so that is still fair.
    """
    lacking = {case: rest for case, ids in cases.items() if (rest := [each for each in ids if each not in labelled])}
    order = sorted(shuffled(lacking, seed, _CASES), key=lambda case: len(lacking[case]) == len(cases[case]))
    return {case: lacking[case] for case in order}
