"""Matches labels with the files of scores that a monitor reads, which may use the same ids again in each period."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import SheetKey
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import notes_on_labels
from judgeaudit.evidence.designs import Design, Random, Stratified, design_named
from judgeaudit.evidence.label_draws import how_drawn
from judgeaudit.evidence.label_files import (
    LabelFile,
    is_same_source,
    label_tables,
    merge_label_files,
    read_labels,
    refuse_shared_columns,
)
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.periods.feed import Feed
from judgeaudit.evidence.periods.judge_versions import (
    VersionScores,
    as_one_judge,
)
from judgeaudit.evidence.periods.outlines import in_turn
from judgeaudit.evidence.selecting import as_names
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, source_name


@dataclass(frozen=True)
class LabelPool:
    """The labels of one or more feeds, among which an id always means the same answer."""

    labels: Labels
    files: list[LabelFile]
    declared: Design | None
    notes: tuple[str, ...]

    @cached_property
    def _ids_by_file(self) -> list[set[str]]:
        return [file.labels.ids for file in self.files]

    def of_period(self, every_judge: Scores, ids: set[str]) -> tuple[Labels, tuple[str, ...]]:
        """Return one period's labels, and notes on their draw. Each period may have a sheet drawn in its own way."""
        files = [file for file, own in zip(self.files, self._ids_by_file, strict=True) if not own.isdisjoint(ids)]
        parts = [_part_in_period(file, every_judge, ids) for file in files]
        design, notes = how_drawn(parts, every_judge, ids, self.declared)
        if isinstance(design, Stratified) and any(key.id not in ids for file in files for key in file.keys):
            notes = ()  # one period is not all that the sheet was drawn from, and nothing is amiss in that
        if design.caveat and design.caveat.blocks_verdict and self.labels.remedy:
            notes = (f"The labels count as hand-picked, so they grade nothing. {self.labels.remedy}",)
        return replace(self.labels.where("id", ids), design=design), notes


def _part_in_period(file: LabelFile, scores: Scores, ids: set[str]) -> LabelFile:
    """Return the file with only this period's keys.

    A sheet's filter that the whole period meets, such as its week, narrows nothing within it and so is dropped.
    """

    @cache
    def narrows(field: str, values: tuple[str, ...]) -> bool:
        return any(scores.items[each].field(field) not in values for each in ids)

    def within(key: SheetKey) -> SheetKey:
        return key._replace(where={name: own for name, own in key.where.items() if narrows(name, tuple(own))})

    return replace(file, keys=[within(key) for key in file.keys if key.id in ids])


def label_pools(feeds: Sequence[Feed], rubric: Rubric, reused: Set[str]) -> list[LabelPool]:
    """Return the pool of labels for each feed. `reused` holds the ids that are in several periods."""
    given, options = feeds[0].sources.human is not None, feeds[0].sources.reading or ReadOptions()
    tables = feeds[0].label_tables if given else [table for feed in feeds for table in feed.label_tables]
    if not (ambiguous := sorted(reused & {item_id for table in tables for item_id in table.ids()})):
        return [_pool(feeds, tables, rubric)] * len(feeds)
    if not given:
        return [_pool([feed], feed.label_tables, rubric) for feed in feeds]
    if len(tables) == len(feeds):
        pools = [_pool([feed], [table], rubric) for feed, table in zip(feeds, tables, strict=True)]
        pairs = [f"{table.name} with {feed.name}" for feed, table in zip(feeds[:3], tables, strict=False)]
        note = f"The periods use the same ids, so labels go with scores in the order given: {', '.join(pairs)}."
        return [replace(pool, notes=(note, *pool.notes)) for pool in pools]
    if not options.same_answers and (unsure := [each for each in ambiguous if not _is_one_answer(each, feeds)]):
        raise InputError(
            f"The labelled ids {quoted(unsure)} are in several periods, so their labels may be of any one. Give "
            f"{Option('human')} one table for each file of scores, in the same order. If every file scored the same "
            f"answers, give {Option('same_answers', True)}"
        )
    return [_pool([feed], [each for each in tables if not feed.ids.isdisjoint(each.ids())], rubric) for feed in feeds]


def _is_one_answer(item_id: str, feeds: Sequence[Feed]) -> bool:
    """Return whether all the feeds that have this id are known to have scored the same answer under it."""
    known = {
        (each.scores.answer_hash(item_id), each.scores.input_hash(item_id)) for each in feeds if item_id in each.ids
    }
    return len(known) == 1 and known.pop()[0] is not None


def _pool(feeds: Sequence[Feed], tables: list[Table], rubric: Rubric) -> LabelPool:
    sources, options = feeds[0].sources, feeds[0].sources.reading or ReadOptions()
    chosen = as_names(sources.judges)
    versions = [version for feed in feeds for version in feed.versions if version.name in chosen or not chosen]
    scores = _joined_scores(feeds, versions, rubric)
    unlike = set[str]().union(*(feed.unlike_items for feed in feeds))
    files = [read_labels(table, scores, options, unlike) for table in tables]
    for feed in feeds:
        for given in label_tables(sources.human):
            if is_same_source(given, feed.sources.scores):
                own = next(file for file in files if file.name == source_name(given, "human"))
                refuse_shared_columns(feed.name, feed.score_columns, own.read.columns, options)
    notes = [note for file in files for note in notes_on_labels(file, scores, sources)]
    if sources.human is None:
        files = _latest_exports(files)
    labels = _against_own_question(merge_label_files(files, Random(), rubric, options), versions)
    declared = None if sources.label_design is None else design_named(sources.label_design)
    return LabelPool(labels, files, declared, tuple(notes))


def _joined_scores(feeds: Sequence[Feed], versions: list[VersionScores], rubric: Rubric) -> Scores:
    """Join the feeds' scores into those that the labels are checked against."""
    names = {version.name for version in versions}
    return Scores(
        versions[0].ratings if len(versions) == 1 else Ratings.joined([version.ratings for version in versions]),
        rubric,
        items=in_turn(*(feed.scores.items for feed in reversed(feeds))),
        judges={name: as_one_judge([each.judge for each in versions if each.name == name], name) for name in names},
        records={item_id: record for feed in feeds for item_id, record in feed.scores.records.items()},
        replaced=frozenset[str]().union(*(feed.scores.replaced for feed in feeds)),
        reworded_checks=frozenset[tuple[str, str]]().union(*(feed.scores.reworded_checks for feed in feeds)),
    )


def _latest_exports(files: list[LabelFile]) -> list[LabelFile]:
    """Keep each answer's labels from only the latest export that has any, since exports may overlap."""
    kept, taken = list[LabelFile](), set[str]()
    for file in reversed(files):
        kept.insert(0, replace(file, labels=file.labels.where("id", file.labels.ids - taken)))
        taken |= file.labels.ids
    return kept


def _against_own_question(labels: Labels, versions: list[VersionScores]) -> Labels:
    """Check each label against the question that its own answer was scored on, and no other version's."""
    origins = labels.origins.copy()
    for version in versions if any(origin.other_question for origin in origins) else ():
        scored = labels.ratings.has("id", set(version.ratings.id))
        for criterion, history in version.judge.records.items():
            rows = scored & (labels.ratings.criterion == criterion)
            origins[rows] = labels[rows].against_questions(history.questions).origins
    return replace(labels, origins=origins)
