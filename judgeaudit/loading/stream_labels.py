"""The labels of a stream: which file's answers they are of, and how each period's were drawn."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property

from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet_key import SheetKey
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, quoted, source_name
from judgeaudit.loading.design import how_drawn
from judgeaudit.loading.doubts import notes_on_doubts
from judgeaudit.loading.feed import Feed
from judgeaudit.loading.labels import LabelFile, label_tables, merged, read_labels
from judgeaudit.loading.same_source import is_same_source, refuse_shared_columns
from judgeaudit.loading.selecting import as_names
from judgeaudit.loading.sources import notes_on_labels, without_tune_half
from judgeaudit.loading.succession import Stint, as_one_judge
from judgeaudit.study.designs import design_named
from judgeaudit.study.designs.base import Design
from judgeaudit.study.designs.random import Random
from judgeaudit.study.designs.stratified import Stratified
from judgeaudit.study.labels import Labels


@dataclass(frozen=True)
class LabelPool:
    """The sound labels of some feeds, in which an id means one answer."""

    labels: Labels
    files: list[LabelFile]
    declared: Design | None
    notes: tuple[str, ...]

    @cached_property
    def _ids_by_file(self) -> list[set[str]]:
        return [file.labels.ids for file in self.files]

    def of_period(self, every_judge: Scores, ids: set[str]) -> tuple[Labels, tuple[str, ...]]:
        """With notes. Each period may have a sheet of its own, drawn in its own way."""
        files = [file for file, own in zip(self.files, self._ids_by_file, strict=True) if not own.isdisjoint(ids)]
        parts = [_part_in_period(file, every_judge, ids) for file in files]
        design, notes = how_drawn(parts, every_judge, ids, self.declared)
        if isinstance(design, Stratified) and any(key.id not in ids for file in files for key in file.keys):
            notes = ()  # one period is not all that the sheet was drawn from, and nothing is amiss in that
        if design.caveat and design.caveat.blocks_verdict and self.labels.way_out:
            notes = (f"The labels count as hand-picked, so they grade nothing. {self.labels.way_out}",)
        return replace(self.labels.where("id", ids), design=design), notes


def _part_in_period(file: LabelFile, scores: Scores, ids: set[str]) -> LabelFile:
    """A --where that the whole period meets, such as its week, narrows nothing within it."""

    @cache
    def narrows(field: str, values: tuple[str, ...]) -> bool:
        return any(scores.items[each].field(field) not in values for each in ids)

    def within(key: SheetKey) -> SheetKey:
        return key._replace(where={name: own for name, own in key.where.items() if narrows(name, tuple(own))})

    return replace(file, keys=[within(key) for key in file.keys if key.id in ids])


def label_pools(feeds: Sequence[Feed], rubric: Rubric, reused: Set[str]) -> list[LabelPool]:
    """One for each feed. `reused` are the ids that are in several periods."""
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
            "--human once for each file of scores, in the same order. If every file scored the same answers, give "
            "--same-answers"
        )
    return [_pool([feed], [each for each in tables if not feed.ids.isdisjoint(each.ids())], rubric) for feed in feeds]


def _is_one_answer(item_id: str, feeds: Sequence[Feed]) -> bool:
    known = {
        (each.scores.answer_hash(item_id), each.scores.input_hash(item_id)) for each in feeds if item_id in each.ids
    }
    return len(known) == 1 and known.pop()[0] is not None


def _pool(feeds: Sequence[Feed], tables: list[Table], rubric: Rubric) -> LabelPool:
    sources, options = feeds[0].sources, feeds[0].sources.reading or ReadOptions()
    chosen = as_names(sources.judges)
    stints = [stint for feed in feeds for stint in feed.stints if stint.name in chosen or not chosen]
    scores = _together(feeds, stints, rubric)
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
    labels = _beside_own_question(merged(files, Random(), rubric, options), stints)
    usable = without_tune_half(scores, labels.sound)
    declared = None if sources.label_design is None else design_named(sources.label_design)
    return LabelPool(usable.labels, files, declared, (*notes, *notes_on_doubts(labels), *usable.scores.notes))


def _together(feeds: Sequence[Feed], stints: list[Stint], rubric: Rubric) -> Scores:
    """What labels are checked against."""
    names = {stint.name for stint in stints}
    return Scores(
        stints[0].ratings if len(stints) == 1 else Ratings.joined([stint.ratings for stint in stints]),
        rubric,
        items={item_id: item for feed in feeds for item_id, item in feed.scores.items.items()},
        judges={name: as_one_judge([each.judge for each in stints if each.name == name], name) for name in names},
        records={item_id: record for feed in feeds for item_id, record in feed.scores.records.items()},
        replaced=frozenset[str]().union(*(feed.scores.replaced for feed in feeds)),
    )


def _latest_exports(files: list[LabelFile]) -> list[LabelFile]:
    """Exports that overlap hold the same labels twice."""
    kept, taken = list[LabelFile](), set[str]()
    for file in reversed(files):
        kept.insert(0, replace(file, labels=file.labels.where("id", file.labels.ids - taken)))
        taken |= file.labels.ids
    return kept


def _beside_own_question(labels: Labels, stints: list[Stint]) -> Labels:
    """A label need only answer the question that its own answer was scored on."""
    origins = labels.origins.copy()
    for stint in stints if any(origin.other_question for origin in origins) else ():
        scored = labels.ratings.has("id", set(stint.ratings.id))
        for criterion, history in stint.judge.histories.items():
            rows = scored & (labels.ratings.criterion == criterion)
            origins[rows] = labels[rows].beside(history.questions).origins
    return replace(labels, origins=origins)
