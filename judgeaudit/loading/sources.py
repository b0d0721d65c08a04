"""Turns a command's sources into scores and labels that are known to fit together."""

import os
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple, TypeGuard

from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.seen import with_seen
from judgeaudit.errors import InputError
from judgeaudit.inputs.history import TableHistory
from judgeaudit.inputs.implied_rubric import infer_rubric
from judgeaudit.inputs.importers import open_source, read_any_table
from judgeaudit.inputs.importers.scores import scores_of
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rubrics import RubricSource, load_rubric
from judgeaudit.inputs.table import Table, TableSource, quoted, source_name
from judgeaudit.loading.design import how_drawn
from judgeaudit.loading.labels import LabelFile, LabelSources, label_tables, merged, read_labels
from judgeaudit.loading.selecting import Names, ids_where, only_ids, only_judges
from judgeaudit.store.read import is_run_file, read_run
from judgeaudit.store.records import wording_hash
from judgeaudit.study.designs import design_named
from judgeaudit.study.labels import Labels


@dataclass(frozen=True)
class Sources:
    scores: TableSource
    _: KW_ONLY
    human: LabelSources | None = None
    items: TableSource | None = None
    rubric: RubricSource | None = None
    scale: str | None = None
    judges: Names = None
    where: Mapping[str, list[str]] = field(default_factory=dict)
    label_design: str | None = None
    reading: ReadOptions | None = None


class Loaded(NamedTuple):
    scores: Scores
    labels: Labels


def load(sources: Sources) -> Loaded:
    options = sources.reading or ReadOptions()
    declared = None if sources.label_design is None else design_named(sources.label_design)
    for other in (sources.items, *label_tables(sources.human)):
        if _is_run(other):
            raise InputError(
                f"{other}: this is a run file, where a table belongs. A run file goes first, as the scores."
            )
    every_judge, tables = _read_scores(sources, options)
    scores = _with_items(only_judges(every_judge, sources.judges), sources, options)
    files = [read_labels(table, scores, options) for table in tables]
    notes = [note for file in files for note in _notes_on(file, scores, sources)]
    kept = ids_where(scores.items, sources.where) if sources.where else None
    if kept is not None:
        scores = only_ids(scores, kept)
    drawn = how_drawn(files, replace(every_judge, items=scores.items), set(scores.ratings.id), declared)
    labels = merged(files, drawn.design)
    if kept is not None:
        labels = labels.where("id", kept)
    scores = replace(scores, notes=(*scores.notes, *notes, *drawn.notes))
    return Loaded(with_seen(scores, labels.ids), labels)


def _with_items(scores: Scores, sources: Sources, options: ReadOptions) -> Scores:
    if sources.items is None:
        return scores
    items, name = items_of(read_any_table(sources.items, "items", options)), source_name(sources.items, "items")
    _require_common_ids(scores.ids, items, sources, name)
    notes = scores.notes
    if absent := sorted(scores.ids - items.keys()):
        notes += (f"{name} lacks {len(absent):,} of the scored ids ({quoted(absent)}).",)
    return replace(scores, items={**scores.items, **items}, notes=notes)


def _notes_on(file: LabelFile, scores: Scores, sources: Sources) -> list[str]:
    _require_common_ids(scores.ids, file.labels.ids, sources, file.name)
    if unscored := sorted(file.labels.ids - scores.ids):
        return [*file.notes, f"{file.name}: {len(unscored):,} labelled ids have no score ({quoted(unscored)})."]
    return file.notes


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
    history = TableHistory(table)
    rubric = rubric or infer_rubric(table, sources.scale, options, history)
    read = read_ratings(table, rubric, options)
    return history.attached_to(Scores(read.ratings, rubric, notes=tuple(read.notes))), labels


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
