"""Reads a command's files into scores, items and labels that are known to fit together."""

import os
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

from judgeaudit.advice import Command, Option
from judgeaudit.core.answer_record import answer_hash, have_same_columns, input_hash
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.history_cells import JudgeCell
from judgeaudit.core.item import ITEM_COLUMNS, Item
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import TOTAL
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.check_ids import items_with_checklists, with_checks_matched
from judgeaudit.evidence.comparison_draws import with_identical_answers_labelled
from judgeaudit.evidence.designs import design_named
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.growth import outgrown_labels
from judgeaudit.evidence.label_draws import how_drawn
from judgeaudit.evidence.label_files import (
    LabelFile,
    LabelSources,
    is_same_source,
    label_tables,
    merge_label_files,
    notes_on_unsaved_labels,
    read_labels,
    refuse_shared_columns,
)
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.score_files import (
    ScoresRead,
    described_in_table,
    is_run,
    read_scores,
    reversing_options,
    with_rubric_on_record,
)
from judgeaudit.evidence.selecting import as_names, ids_where, only_ids, only_judges, slice_fields
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.joining import joined_to, refuse_unnamed_ids, remedy_for_other_ids
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import Table, TableSource, source_name
from judgeaudit.options.groups import Names
from judgeaudit.store.edited_checks import under_checklists
from judgeaudit.store.read import without_outdated


@dataclass(frozen=True)
class Sources:
    """The files that a command was given, and how to read and filter them."""

    scores: TableSource
    _: KW_ONLY
    human: LabelSources | None = None
    items: TableSource | None = None
    rubric: RubricSource | None = None
    scale: str | None = None
    judges: Names = None
    where: Mapping[str, list[str]] = field(default_factory=dict)
    only_items: bool = False
    label_design: str | None = None
    reading: ReadOptions | None = None
    recorded: Mapping[str, JudgeCell] | None = None
    """A recipe's record of each criterion, which gives the scale where the table does not."""
    is_unjudged: bool = False
    """No judge has run, and `scores` is the table of the answers. Only `unjudged.py` reads such sources."""


def build_evidence(sources: Sources, settings: Settings | None = None) -> Evidence:
    """Read a command's files, check that they fit together, and return all that they show.

    `settings.by` may name the fields as the user typed them. `settings.where` is taken from the sources.
    """
    return evidence_from(read_against(sources, read_label_tables(sources)), sources, settings)


def read_label_tables(sources: Sources) -> list[Table]:
    """Open the tables of labels, after checking that no run file was given in place of a table."""
    for other in (sources.items, *label_tables(sources.human)):
        if is_run(other):
            raise InputError(
                f"{os.fspath(other)}: this is a run file, where a table belongs. A run file goes first, as the scores."
            )
    return [read_any_table(each, "human", sources.reading or ReadOptions()) for each in label_tables(sources.human)]


def read_against(sources: Sources, labels: list[Table], texts_in_memory: bool = True) -> ScoresRead:
    """Read the scores. Another tool's export is read in the light of these tables of labels.

    Without `texts_in_memory`, a run file's items are kept on disk, and its explanations are not read.
    """
    read = read_scores(
        sources.scores,
        labels,
        rubric=sources.rubric,
        scale=sources.scale,
        options=sources.reading or ReadOptions(),
        judges=as_names(sources.judges),
        recorded=sources.recorded,
        texts_in_memory=texts_in_memory,
    )
    ids, options = read.scores.ids, sources.reading or ReadOptions()
    labels = [joined_to(table, ids, read.scores.items, options) for table in read.labels]
    if read.table is not None and read.table.ids_from:
        refuse_unnamed_ids(read.table, {each for table in labels for each in table.texts("id")})
    return read._replace(labels=labels)


def evidence_from(read: ScoresRead, sources: Sources, settings: Settings | None = None) -> Evidence:
    """Join scores that have been read with the items and the labels, and keep the chosen judges and answers."""
    every_judge, tables, score_columns = read.scores, read.labels, read.columns
    options = sources.reading or ReadOptions()
    declared = None if sources.label_design is None else design_named(sources.label_design)
    as_scored = with_rubric_on_record(only_judges(every_judge, sources.judges), sources.rubric is not None)
    scores, item_ids = _with_items(as_scored, sources, options)
    scores = _with_described(scores, described_in_table(read, with_questions=not (scores.items or scores.records)))
    scores = with_checks_matched(scores, read.table, source_name(sources.scores, "scores"))
    unlike_items = unlike_scored(as_scored, scores.items) if tables and sources.items is not None else set()
    files = [read_labels(table, scores, options, unlike_items) for table in tables]
    for given, file in zip(label_tables(sources.human), files, strict=False):
        if is_same_source(given, sources.scores):
            refuse_shared_columns(source_name(sources.scores, "scores"), score_columns, file.read.columns, options)
    notes = [note for file in files for note in notes_on_labels(file, scores, sources)]
    notes += notes_on_unsaved_labels(files)
    unfiltered, kept = scores, ids_where(scores.items, sources.where) if sources.where else None
    if sources.only_items:
        if sources.items is None:
            raise InputError(f"{Option('only_items', True)} needs the answers to keep. Give them as {Option('items')}.")
        kept = set(item_ids) if kept is None else kept.intersection(item_ids)
    if kept is not None:
        scores = replace(only_ids(scores, kept), filter=sources.where)
    name = source_name(sources.scores, "scores")
    every_judge = replace(under_checklists(every_judge, scores.items, name), items=scores.items)
    every_judge = with_checks_matched(every_judge, read.table, name)
    drawn = how_drawn(files, every_judge, scores.asked_ids, declared)
    labels = replace(
        merge_label_files(files, drawn.design, scores.rubric, options),
        reversing_options=reversing_options(scores, files),
    )
    labels = with_identical_answers_labelled(labels, [key for file in files for key in file.keys], unfiltered)
    if kept is not None:
        labels = labels.where("id", kept)
    drawn_keys = [key for file in files for key in file.all_keys]
    labels = replace(labels, outgrown=outgrown_labels(drawn_keys, labels.with_fit_origin.ids, scores))
    if len(named := scores.versions.keys() & as_names(sources.judges)) > 1:
        scores = replace(scores, versions={name: own for name, own in scores.versions.items() if name in named})
    settings = settings or Settings()
    settings = replace(settings, by=slice_fields(settings.by, scores.items), where=dict(sources.where))
    return Evidence(
        replace(scores, notes=(*scores.notes, *notes, *drawn.notes)),
        labels,
        settings,
        partial(_unchosen, every_judge, scores),
    )


def with_total_rows(scores: Scores) -> Scores:
    """Return the scores with the rows of their rubric's total at the end, for a table that is to be written."""
    if scores.rubric.total is None:
        return scores
    worked_out = Evidence(scores).by_answer.scores
    judges = {
        name: scores.judge(name).with_record(TOTAL, own.recorded(TOTAL)) for name, own in worked_out.judges.items()
    }
    ratings = Ratings.joined([scores.ratings, worked_out.ratings.where("criterion", {TOTAL})])
    return replace(scores, ratings=ratings, judges=judges)


def _unchosen(every_judge: Scores, chosen: Scores) -> Scores | None:
    """Return the other judges' scores of the answers that the chosen ones scored, if there are any."""
    if not (names := set(every_judge.judge_names) - set(chosen.judge_names)):
        return None
    others = every_judge.where("source", names).where("id", chosen.ids)
    return others if others.judge_names else None


def _with_items(scores: Scores, sources: Sources, options: ReadOptions) -> tuple[Scores, Collection[str]]:
    """Attach the given items, and leave out a run's judgments of outdated answers. Also return those items' ids."""
    table = None if sources.items is None else read_any_table(sources.items, "items", options)
    given = set(table.texts("id")) if table else set()
    described = ((each, record) for each, record in scores.records.items() if record.kinds and each not in given)
    if recorded := {each: record.as_item(each) for each, record in described}:
        scores = replace(scores, items={**recorded, **scores.items})
    if table is None:
        return (without_outdated(scores, {}, "") if is_run(sources.scores) else scores), ()
    table = joined_to(table, scores.ids, scores.items, options)
    items, name = items_with_checklists(table, scores, options.plain_columns), table.name
    require_common_ids(scores.ids, items, sources, name)
    without_old = without_outdated if is_run(sources.scores) else under_checklists
    scores = without_old(scores, items, source_name(sources.scores, "scores"))
    items, notes = as_judged(scores.items, items), scores.notes + table.notes
    if absent := sorted(scores.ids - items.keys()):
        notes += (f"{name} lacks {len(absent):,} of the scored ids ({quoted(absent)}).",)
    return replace(scores, items={**scores.items, **items}, notes=notes), items.keys()


def _with_described(scores: Scores, described: Mapping[str, Mapping[str, str]]) -> Scores:
    """Add to each item what the table of scores says of it, where the item itself says nothing."""
    items = dict(scores.items)
    for item_id, cells in described.items():
        item = items.get(item_id) or Item(id=item_id)
        added = {name: cell for name, cell in cells.items() if item.field(name) is None}
        own = {name: added.pop(name) for name in added.keys() & ITEM_COLUMNS}
        items[item_id] = item.model_copy(update={**own, "fields": item.fields | added})
    return replace(scores, items=items) if described else scores


def as_judged(stored: Mapping[str, Item], given: Mapping[str, Item]) -> dict[str, Item]:
    """Return the given items with the steps and images that were stored, since an image's file may have changed."""
    return {
        item_id: item.model_copy(update={"contents": known.contents})
        if (known := stored.get(item_id)) and known.contents and have_same_columns(known, item)
        else item
        for item_id, item in given.items()
    }


def unlike_scored(scores: Scores, items: Mapping[str, Item]) -> set[str]:
    """Return the ids whose input or answer in these items is known not to be the one that was scored."""

    def differ(first: str | None, second: str | None) -> bool:
        return len({first, second} - {None}) > 1

    # Only an export's record is of the input as given: another tool may hold the whole prompt in its place.
    return {
        each
        for each in items
        if each in scores.items or each in scores.records
        if differ(scores.answer_hash(each), answer_hash(items[each]))
        or (each in scores.records and differ(scores.records[each].input_hash, input_hash(items[each])))
    }


def notes_on_labels(file: LabelFile, scores: Scores, sources: Sources) -> list[str]:
    """Return the file's notes, and add one for labels that have no score. Refuses if no label has one."""
    if len(file.labels):  # a sheet has none left if all its checks have been replaced, which its notes say
        require_common_ids(scores.ids, file.labels.ids, sources, file.name)
    notes = list(file.notes)
    if unscored := sorted(file.labels.ids - scores.ids):
        lack = "are not among the answers" if scores.unjudged else "have no score"
        notes.append(f"{file.name}: {len(unscored):,} labelled ids {lack} ({quoted(unscored)}).")
        if scores.split_usage and not scores.items.keys().isdisjoint(unscored):
            notes[-1] += (
                f" Their labels count once they have one: {Command('score', only=file.name)} scores just those."
            )
    for criterion, ids in _skipped_by_criterion(file.labels, scores).items():
        notes.append(
            f'{file.name}: "{criterion}" has no score for {count(len(ids), "labelled id")} scored on other criteria '
            f"({quoted(ids)}), which may be the hard ones."
        )
    return notes


def _skipped_by_criterion(labels: Labels, scores: Scores) -> dict[str, list[str]]:
    """Return, for each scored criterion, the ids that are labelled on it but were judged only on others."""
    judged, labelled = scores.ratings, labels.ratings
    if len(criteria := set(judged.criterion)) < 2:
        return {}
    lacking = set(zip(labelled.criterion, labelled.id, strict=True))
    rows = judged.has("id", labels.ids)
    lacking.difference_update(zip(judged.criterion[rows], judged.id[rows], strict=True))
    ids, skipped = set(judged.id[rows]), dict[str, list[str]]()
    for criterion, item_id in sorted(lacking):
        if criterion in criteria and item_id in ids:
            skipped.setdefault(criterion, []).append(item_id)
    return skipped


def require_common_ids(scored: set[str], others: Collection[str], sources: Sources, name: str) -> None:
    if scored.isdisjoint(others):
        raise InputError(
            f"{name} has no id in common with {source_name(sources.scores, 'scores')}: its ids are "
            f"{quoted(sorted(others))}, and the scores' are {quoted(sorted(scored))}. "
            f"{remedy_for_other_ids(scored, others)}"
        )
