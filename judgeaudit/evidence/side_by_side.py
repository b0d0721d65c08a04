"""Sets several files of scores side by side, so that each file is a system and each id a case."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, starmap
from pathlib import Path

import numpy as np

from judgeaudit.advice import Command, Option
from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.formatting import quoted
from judgeaudit.core.groups import is_content_id
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Total
from judgeaudit.core.scores import Scores, is_scored_alike
from judgeaudit.errors import InputError
from judgeaudit.evidence.designs import Design, Random, Stratified
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.history import without_answer_history
from judgeaudit.evidence.labels import Labels
from judgeaudit.inputs.decimal_ids import spellings_like
from judgeaudit.inputs.formats import unpacked_name
from judgeaudit.inputs.table import TableSource

PerFile = TableSource | tuple[TableSource, ...] | None
"""One table or, as a tuple, one for each file of scores."""


def side_by_side(systems: Mapping[str, Evidence], purpose: Purpose) -> Evidence:
    """Join the evidence of several systems, each with one judge's scores. The first gives the rubric and the judge.

    Each system's labels are checked against its own judge's history first, since the ids change here.
    """
    first_evidence = next(iter(systems.values()))
    first, eligible = first_evidence.scores, {name: each.labels(purpose) for name, each in systems.items()}
    judge, notes = first.only_judge.name, list[str]()
    items: dict[str, Item] = {}
    records: dict[str, AnswerRecord] = {}
    bounds: dict[tuple[str, str, str], tuple[float, float]] = {}
    floors: dict[str, dict[str, float]] = {criterion: {} for criterion in first.floors}
    for name, evidence in systems.items():
        scores, labels = evidence.scores, eligible[name]
        notes += evidence.notes(purpose)
        ids = {*scores.ratings.id, *labels.ids}
        cases = _new_spellings(ids, first) | _cases_by_question(name, ids, scores)
        for own in ids:
            place = {"id": f"{name}/{own}", "system": name, "case": cases.get(own, own)}
            items[f"{name}/{own}"] = (scores.items.get(own) or Item(id=own)).model_copy(update=place)
        records |= {f"{name}/{case}": record for case, record in scores.records.items()}
        bounds |= {(judge, criterion, f"{name}/{case}"): own for (_, criterion, case), own in scores.bounds.items()}
        for criterion, lowest in floors.items():
            lowest |= {f"{name}/{case}": floor for case, floor in scores.floors.get(criterion, {}).items()}
    ratings = Ratings.joined([each.scores.ratings.under(f"{name}/") for name, each in systems.items()])
    scores = replace(
        first,
        ratings=ratings.by(judge),
        items=items,
        records=records,
        bounds=bounds,
        floors=floors,
        notes=tuple(dict.fromkeys(notes)),
        trials=(),
        judges={judge: without_answer_history(first.only_judge, first.rubric)},
        versions={},
        split_usage=None,
        whole_table=None,
    )
    apart = [replace(labels, ratings=labels.ratings.under(f"{name}/")) for name, labels in eligible.items()]
    return Evidence(scores, Labels.joined(apart, _joint_design(systems), first.rubric), first_evidence.settings)


def _cases_by_question(system: str, ids: set[str], scores: Scores) -> dict[str, str]:
    """Return a case for each id that came from its content. Pairing on those ids would pair only identical answers."""
    cases, times = {}, Counter[str]()
    for own in sorted(filter(is_content_id, ids)):
        ties = scores.ties(own)
        case = ties.case or ties.implied_case or f"{system}/{own}"
        times[case] += 1
        cases[own] = case if times[case] == 1 else f"{case}#{times[case]}"
    return cases


def spelled_like(scores: Scores, first: Scores) -> Scores:
    """Return a later file's judgments and answers under the first file's ids, where either's became decimals."""
    if not (ids := _new_spellings(scores.ids, first)):
        return scores
    respelled = np.array([ids.get(each, each) for each in scores.ratings.id], dtype=object)
    return replace(
        scores,
        ratings=replace(scores.ratings, id=respelled),
        items={ids.get(own, own): it.model_copy(update={"id": ids.get(own, own)}) for own, it in scores.items.items()},
        records={ids.get(own, own): record for own, record in scores.records.items()},
        replaced=frozenset(ids.get(own, own) for own in scores.replaced),
    )


def _new_spellings(ids: set[str], first: Scores) -> dict[str, str]:
    # An id whose other spelling is in the same file is another answer, and must stay apart from it.
    return {own: new for own, new in spellings_like(ids, first.ids).items() if new not in ids}


def require_same_rubric(systems: Mapping[str, Evidence]) -> None:
    """Refuse systems whose scores are on different scales, or add up to different totals."""
    for (first_name, first), (name, own) in combinations(systems.items(), 2):
        theirs, ours = first.scores.rubric, own.scores.rubric
        pairs = ((one, other) for one in ours.criteria for other in theirs.criteria if one.name == other.name)
        if not all(starmap(is_scored_alike, pairs)):
            problem = f'"{name}" was scored on another scale than "{first_name}"'
        elif _formula(ours.total) != _formula(theirs.total):
            problem = f'"{name}" and "{first_name}" do not have the same total in their rubrics'
        else:
            continue
        raise InputError(f"{problem}. Give both the same {Option('rubric')}.")


def _formula(total: Total | None) -> object:
    return total and (total.weights, set(total.must_pass), total.pass_at)


def _joint_design(systems: Mapping[str, Evidence]) -> Design:
    """Return one design for the labels of all the systems.

    A comparison weights each system on its own, so a random sample counts as a stratified one with one stratum.
    """
    if unfit := [evidence.design for evidence in systems.values() if not evidence.design.speaks_for_all]:
        return unfit[0]
    if all(evidence.design.is_simple_random for evidence in systems.values()):
        return Random()
    bands: dict[str, int] = {}
    for name, evidence in systems.items():
        ids = sorted(evidence.scores.ids)
        strata = evidence.design.strata(ids, score_bands=np.zeros(len(ids), dtype=np.int64))
        bands.update(zip((f"{name}/{case}" for case in ids), strata.tolist(), strict=True))
    return Stratified(bands=bands)


def per_file(given: PerFile, files: int, option: str) -> Sequence[TableSource | None]:
    """Return a table for each file of scores. `option` is the Python name of the option that gave the tables."""
    tables = given if isinstance(given, tuple) else (given,)
    if len(tables) not in (1, files):
        raise InputError(f"{Option(option)} gives {len(tables)} tables. Give one, or one for each file of scores.")
    return tables * (files // len(tables))


def one_judge(evidence: Evidence) -> Evidence:
    """Return the evidence, after checking that it has the scores of exactly one judge."""
    if len(judges := evidence.scores.ratings.sources) != 1:
        mend = (
            f"Choose one of {quoted(judges, 30)} with {Option('judge')}."
            if judges
            else f"Run {Command('score')} first."
        )
        raise InputError(f"This takes one judge's scores, and there are {len(judges)}. {mend}")
    return evidence


def system_names(files: Sequence[TableSource]) -> list[str]:
    """Return the shortest names that tell the files apart."""
    paths = [Path(each) for each in files if isinstance(each, str | os.PathLike)]
    for names in ([unpacked_name(path).stem for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(files):
            return names
    return ["baseline", *(f"candidate{number if len(files) > 2 else ''}" for number in range(1, len(files)))]
