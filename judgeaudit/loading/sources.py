"""Turns a command's sources into scores and labels that are known to fit together."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeGuard

from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.implied_rubric import infer_rubric
from judgeaudit.inputs.importers import open_source, read_any_table
from judgeaudit.inputs.importers.scores import scores_of
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rubrics import RubricSource, load_rubric
from judgeaudit.inputs.table import Table, TableSource, quoted, source_name
from judgeaudit.loading.labels import Drawn, LabelSources, how_drawn, label_tables, merged, read_labels
from judgeaudit.loading.selecting import Names, only_judges, only_where
from judgeaudit.store.read import is_run_file, read_run
from judgeaudit.store.records import wording_hash
from judgeaudit.study.settings import LabelDesign


@dataclass(frozen=True)
class Sources:
    scores: TableSource
    human: LabelSources | None = None
    items: TableSource | None = None
    rubric: RubricSource | None = None
    scale: str | None = None
    judges: Names = None
    where: Mapping[str, list[str]] = field(default_factory=dict)
    reading: ReadOptions | None = None


def load(sources: Sources) -> tuple[Scores, Ratings]:
    """For commands that take labels as a simple random sample."""
    scores, labels, drawn = load_with_design(sources)
    if drawn.design != "random":
        raise InputError(
            "--human: these labels were stratified by the judge's score, and only `audit` weights such labels. "
            "Draw a sheet without --stratify for this command."
        )
    return scores, labels


def load_with_design(sources: Sources, declared: LabelDesign | None = None) -> tuple[Scores, Ratings, Drawn]:
    options = sources.reading or ReadOptions()
    for other in (sources.items, *label_tables(sources.human)):
        if _is_run(other):
            raise InputError(
                f"{other}: this is a run file, where a table belongs. A run file goes first, as the scores."
            )
    everything, tables = _read_scores(sources, options)
    scores = only_judges(everything, sources.judges)
    notes = list(scores.notes)
    scored = set(scores.ratings.id).union(*(trial.changed.id for trial in scores.trials))
    if sources.items is not None:
        items = items_of(read_any_table(sources.items, "items", options))
        name = source_name(sources.items, "items")
        _require_common_ids(scored, items, sources, name)
        if absent := sorted(scored - items.keys()):
            notes.append(f"{name} lacks {len(absent):,} of the scored ids ({quoted(absent)}).")
        scores = replace(scores, items={**scores.items, **items})
    files = [read_labels(table, scores, options) for table in tables]
    for file in files:
        _require_common_ids(scored, set(file.labels.id), sources, file.name)
        notes += file.notes
        if unscored := sorted(set(file.labels.id) - scored):
            notes.append(f"{file.name}: {len(unscored):,} labelled ids have no score ({quoted(unscored)}).")
    everything, labels = replace(everything, items=scores.items), merged(files)
    if sources.where:
        scores, labels = only_where(scores, labels, sources.where)
    drawn = how_drawn(files, everything, set(scores.ratings.id), declared)
    return replace(scores, notes=(*notes, *drawn.notes)), labels, drawn


def _is_run(source: TableSource | None) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and is_run_file(source)


def _read_scores(sources: Sources, options: ReadOptions) -> tuple[Scores, list[Table]]:
    """With the tables of labels, which decide how an export is read, and which an export may hold itself."""
    rubric = None if sources.rubric is None else load_rubric(sources.rubric)
    labels = [read_any_table(source, "human", options) for source in label_tables(sources.human)]
    if _is_run(sources.scores):
        scores = read_run(sources.scores)
        return scores if rubric is None else _under_rubric(scores, rubric, str(sources.scores)), labels
    table = open_source(sources.scores, "scores", options)
    if not isinstance(table, Table):
        return scores_of(table, labels, rubric, sources.scale)
    rubric = rubric or infer_rubric(table, sources.scale, options)
    ratings, notes = read_ratings(table, rubric, options)
    return Scores(ratings, rubric, notes=tuple(notes)), labels


def _under_rubric(scores: Scores, rubric: Rubric, name: str) -> Scores:
    """Another rubric may change a run's gates and pass marks, but not what its scores mean."""
    stored = {criterion.name: criterion for criterion in scores.rubric.criteria}
    shared = [criterion for criterion in rubric.criteria if criterion.name in stored]
    if not shared:
        raise InputError(
            f"{name}: it was scored on {quoted(list(stored), 8)}, which --rubric lacks. Leave --rubric out."
        )
    for criterion in shared:
        if wording_hash(rubric, criterion) != wording_hash(scores.rubric, stored[criterion.name]):
            raise InputError(
                f'{name}: "{criterion.name}" was scored under another wording or scale than --rubric gives. '
                "Leave --rubric out, or score again with it."
            )
    return replace(scores, rubric=rubric)


def _require_common_ids(scored: set[str], others: Collection[str], sources: Sources, name: str) -> None:
    if scored.isdisjoint(others):
        raise InputError(
            f"{name} has no id in common with {source_name(sources.scores, 'scores')}: its ids are "
            f"{quoted(sorted(others))}, and the scores' are {quoted(sorted(scored))}. Use the same ids in both."
        )
