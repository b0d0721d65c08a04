"""Cuts the evidence into periods, which are made one at a time so that a year fits in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.ratings import UNNAMED_JUDGE, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores, is_scored_alike
from judgeaudit.core.sheet import SheetKey
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, notes_on_labels, read_label_tables
from judgeaudit.evidence.designs import Design, Random, Stratified, design_named
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.history import History
from judgeaudit.evidence.label_draws import how_drawn
from judgeaudit.evidence.label_files import (
    LabelFile,
    is_same_source,
    label_tables,
    merged,
    read_labels,
    refuse_shared_columns,
)
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.periods import Period
from judgeaudit.evidence.periods.calendar import Calendar
from judgeaudit.evidence.periods.feed import Feed, FeedReader, placed_by_field, placed_by_file
from judgeaudit.evidence.periods.judge_versions import (
    VersionScores,
    as_one_judge,
    first_of_each_judge,
    in_succession,
    notes_on_versions,
    settings_of,
    stints_in,
)
from judgeaudit.evidence.prompt_leakage import without_prompt
from judgeaudit.evidence.selecting import as_names, no_such_field, nothing_selected, require_values, unknown_judge
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, quoted, source_name
from judgeaudit.stats.estimate import Ints


@dataclass(frozen=True)
class LabelPool:
    """The labels of some feeds, in which an id means one answer."""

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
        if design.caveat and design.caveat.blocks_verdict and self.labels.remedy:
            notes = (f"The labels count as hand-picked, so they grade nothing. {self.labels.remedy}",)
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
            f"{Option('human')} one table for each file of scores, in the same order. If every file scored the same "
            f"answers, give {Option('same_answers', True)}"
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
    declared = None if sources.label_design is None else design_named(sources.label_design)
    return LabelPool(labels, files, declared, tuple(notes))


def _together(feeds: Sequence[Feed], stints: list[VersionScores], rubric: Rubric) -> Scores:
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


def _beside_own_question(labels: Labels, stints: list[VersionScores]) -> Labels:
    """A label need only answer the question that its own answer was scored on."""
    origins = labels.origins.copy()
    for stint in stints if any(origin.other_question for origin in origins) else ():
        scored = labels.ratings.has("id", set(stint.ratings.id))
        for criterion, history in stint.judge.records.items():
            rows = scored & (labels.ratings.criterion == criterion)
            origins[rows] = labels[rows].beside(history.questions).origins
    return replace(labels, origins=origins)


TIME_FIELD = "time"
"""Where a platform's export has each answer's time."""


class _Share(NamedTuple):
    """What one stint scored in one period."""

    feed: Feed
    pool: LabelPool
    stint: VersionScores
    rows: Ints


@dataclass(frozen=True, kw_only=True)
class Stream:
    names: list[str]
    notes: tuple[str, ...]
    _rubric: Rubric
    _settings: Settings
    _chosen: list[str]
    _shares: Mapping[str, list[_Share]]

    def __iter__(self) -> Iterator[Period]:
        return map(self._period, self.names)

    def _period(self, name: str) -> Period:
        shares = self._shares[name]
        if any(share.pool is not shares[0].pool for share in shares):
            raise InputError(f"The files use the same ids, and several are in {name}. Give each answer its own id.")
        stints = [replace(share.stint, ratings=share.stint.ratings[share.rows]) for share in shares]
        feed_of = {item_id: share.feed for share, own in zip(shares, stints, strict=True) for item_id in own.ratings.id}
        outlines = {item_id: feed.outline(item_id) for item_id, feed in feed_of.items()}
        on_versions = tuple(notes_on_versions(stints))
        stints = first_of_each_judge(stints)
        every_judge = Scores(
            Ratings.joined([stint.ratings for stint in stints]),
            self._rubric,
            items={item_id: outline.item for item_id, outline in outlines.items()},
            records={item_id: outline.record for item_id, outline in outlines.items()},
            judges={stint.name: stint.judge for stint in stints},
        )
        watched = in_succession(stints, self._chosen)
        ratings = Ratings.joined([stint.ratings for stint in watched]).by(UNNAMED_JUDGE)
        labels, notes = shares[0].pool.of_period(every_judge, set(ratings.id))
        # Each version's own prompt has been searched already. The latest rubric says nothing of the earlier ones.
        judge = replace(as_one_judge([stint.judge for stint in watched]), rubric=without_prompt(self._rubric))
        scores = replace(
            every_judge, ratings=ratings, judges={judge.name: judge}, notes=self.notes + on_versions + notes
        )
        return Period(name, Evidence(scores, labels, self._settings), settings_of(watched))


def open_stream(files: Sequence[Sources], field: str | None, calendar: Calendar, settings: Settings) -> Stream:
    """Without a `field` that gives each answer's period, each file is a period."""
    first, chosen = files[0], as_names(files[0].judges)
    wanted = (
        dict.fromkeys(first.where, "where") | dict.fromkeys(settings.by, "by") | ({field: "period"} if field else {})
    )
    reader = FeedReader(read_label_tables(first), wanted)
    feeds = [reader.read(sources) for sources in files]
    _require_fields(feeds, wanted)
    judges = sorted({stint.name for feed in feeds for stint in feed.stints})
    if unknown := [name for name in chosen if name not in judges]:
        raise unknown_judge(unknown[0], judges)
    kept = _ids_where(feeds, first.where, chosen)
    placed = placed_by_field(feeds, kept, field, calendar) if field else placed_by_file(feeds, kept, calendar)
    rubric = _one_rubric(feeds)
    pools = label_pools(feeds, rubric, _in_several_periods(placed.periods))
    shares = defaultdict(list)
    for feed, pool, period_of in zip(feeds, pools, placed.periods, strict=True):
        with_histories = Evidence(feed.scores, pool.labels).recorded(History.record_for_labels)
        for stint in _without_drafts(stints_in(with_histories), period_of, placed.names[0]):
            for name, rows in _rows_by_period(stint.ratings, period_of, placed.names):
                shares[name].append(_Share(feed, pool, stint, rows))
    notes = chain(*(feed.scores.notes for feed in feeds), *(pool.notes for pool in pools), placed.notes)
    return Stream(
        names=placed.names,
        notes=tuple(dict.fromkeys(notes)),
        _rubric=rubric,
        _settings=settings,
        _chosen=chosen,
        _shares=shares,
    )


def _require_fields(feeds: list[Feed], options: Mapping[str, str]) -> None:
    outlines = [each for feed in feeds for each in feed.outlines]
    for name, option in options.items():
        if any(each.has_field(name) for each in outlines):
            continue
        error = no_such_field(name, option, sorted({name for each in outlines for name in each.field_names}))
        if name == TIME_FIELD:
            raise InputError(f"{error} Name the one that holds each answer's date or period with {Option('period')}.")
        raise error


def _ids_where(feeds: list[Feed], where: Mapping[str, list[str]], judges: list[str]) -> list[list[str]]:
    """For each feed."""
    for name, values in where.items():
        require_values(name, values, (feed.field(each, name) for feed in feeds for each in feed.ids))
    kept = [sorted(each for each in feed.ids_scored_by(judges) if feed.fits(each, where)) for feed in feeds]
    if not any(kept):
        raise nothing_selected()
    return kept


def _one_rubric(feeds: list[Feed]) -> Rubric:
    criteria: dict[str, Criterion] = {}
    for feed in feeds:
        for each in feed.scores.rubric.criteria:
            if not is_scored_alike(each, earlier := criteria.get(each.name, each)):
                raise InputError(
                    f'{feed.name}: "{each.name}" is scored {each.scale.describe()}, unlike {earlier.scale.describe()} '
                    "in an earlier file, or runs the other way. Give all one scale, with --rubric or --scale."
                )
            criteria[each.name] = each
    return feeds[-1].scores.rubric.with_only(*criteria.values())


def _in_several_periods(periods: list[dict[str, str]]) -> set[str]:
    first: dict[str, str] = {}
    placings = (placing for of_feed in periods for placing in of_feed.items() if len(periods) > 1)
    return {item_id for item_id, name in placings if first.setdefault(item_id, name) != name}


def _without_drafts(
    stints: list[VersionScores], period_of: Mapping[str, str], baseline: str
) -> Iterator[VersionScores]:
    """A version that scored only the first period, and was replaced there, was a step on the way to the judge."""
    for position, stint in enumerate(stints):
        later = [each for each in stints[position + 1 :] if each.name == stint.name]
        if later and all(period_of.get(each, baseline) == baseline for each in stint.ratings.id):
            stint = stint.without(set().union(*(each.answers for each in later)))
        yield stint


def _rows_by_period(ratings: Ratings, period_of: Mapping[str, str], names: list[str]) -> Iterator[tuple[str, Ints]]:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    period = np.fromiter((numbers.get(period_of.get(each), len(names)) for each in ratings.id), np.int16, len(ratings))
    ends = np.cumsum(np.bincount(period, minlength=len(names)))
    parts = np.split(np.argsort(period, kind="stable"), ends)
    return ((name, rows) for name, rows in zip(names, parts, strict=False) if len(rows))
