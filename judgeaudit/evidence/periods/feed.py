"""Reads one file of scores for a monitor: who scored what, and which period each answer is in."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.checklist import CHECKLIST_COLUMN, Check, checklist_of
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import Item
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, as_judged, read_against, require_common_ids, unlike_scored
from judgeaudit.evidence.check_ids import with_checks_matched
from judgeaudit.evidence.periods.calendar import Calendar
from judgeaudit.evidence.periods.judge_versions import VersionScores, versions_in
from judgeaudit.evidence.periods.outlines import (
    Outline,
    Outlines,
    in_turn,
    outlines_in_scores,
    read_outlines,
    without_texts,
)
from judgeaudit.evidence.score_files import ScoresRead, with_rubric_on_record
from judgeaudit.inputs.dates import UnreadableDate
from judgeaudit.inputs.decimal_ids import refuse_two_spellings
from judgeaudit.inputs.formats import unpacked_name
from judgeaudit.inputs.label_columns import open_sheet
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table, TableSource, source_name


@dataclass(frozen=True, kw_only=True)
class Feed:
    """One file of scores, with outlines of its items and its tables of labels."""

    sources: Sources
    scores: Scores
    """The file's scores. Of the items that were given beside it, they hold only the labelled ones."""
    versions: list[VersionScores]
    outlines: list[Outlines]
    """The outlines from each source of items. Where several have a value for a field, the first counts."""
    item_fields: set[str]
    """The fields in use that the items have. Other commands can't filter by one that only the scores have."""
    label_tables: list[Table]
    score_columns: dict[str, str]
    unlike_items: set[str]
    """The labelled ids whose text in the given items is not the text that was scored."""

    @property
    def name(self) -> str:
        return source_name(self.sources.scores, "scores")

    @cached_property
    def ids(self) -> set[str]:
        return self.ids_scored_by([])

    def ids_scored_by(self, judges: Collection[str]) -> set[str]:
        """Return the ids that these judges scored, or that any judge did if none is named."""
        return set().union(*(version.ratings.id for version in self.versions if version.name in judges or not judges))

    def fits(self, item_id: str, where: Mapping[str, list[str]]) -> bool:
        return all(self.field(item_id, name) in values for name, values in where.items())

    def field(self, item_id: str, name: str) -> str | None:
        for outlines in self.outlines:
            if value := outlines.field(item_id, name):
                return value
        return None

    def place_of(self, name: str, value: str) -> str | None:
        """Return the file and row of the first answer that has this value in this field."""
        return next(filter(None, (outlines.place_of(name, value) for outlines in self.outlines)), None)

    def outline(self, item_id: str) -> Outline:
        known = [outlines.outline(item_id) for outlines in self.outlines if item_id in outlines]
        if item_id in self.scores.records or not known:
            known.append(Outline(Item(id=item_id), self.scores.records.get(item_id, AnswerRecord())))
        item, record = reduce(Outline.completed_by, known)
        if self.scores.rubric.has_checklist and item_id in self.scores.records:
            record = record.model_copy(update={"checks": self.scores.records[item_id].checks})
        return Outline(item, record)


@dataclass
class FeedReader:
    """Reads files of scores as feeds. A table of items that several of them share is read only once."""

    labels: list[Table]
    fields: Collection[str]
    """The items' fields that the outlines must keep."""
    _given: dict[int, Outlines] = field(default_factory=dict)

    def read(self, sources: Sources) -> Feed:
        read = read_against(sources, self.labels, texts_in_memory=False)
        scores = with_rubric_on_record(read.scores, sources.rubric is not None)
        if any(version.judge.name != version.name for version in versions_in(scores)):
            # What an audit would leave out as outdated is the monitor's history.
            outdated = {note for judge in scores.judges.values() for note in judge.left_out}
            scores = replace(scores, notes=tuple(note for note in scores.notes if note not in outdated))
        fields = {*self.fields, *_fields_filtered_by(read)}
        labelled = {item_id for table in read.labels for item_id in table.ids()}
        outlines, unlike = [], set[str]()
        if given := self._items(sources, fields, labelled, scores):
            refuse_two_spellings(source_name(sources.scores, "scores"), scores.ids, given.name, given.ids)
            require_common_ids(scores.ids, given.ids, sources, given.name)
        if scores.rubric.has_checklist:
            scores = _with_checks_on_record(scores, given, labelled)
        if given:
            whole = {item_id: _beside(scores, given.whole[item_id]) for item_id in labelled if item_id in given.whole}
            outlines, unlike = [given], unlike_scored(scores, as_judged(scores.items, whole))
            notes = (*scores.notes, *given.notes, *_note_on_absent(given, scores.ids))
            scores = replace(scores, items=in_turn(as_judged(scores.items, whole), scores.items), notes=notes)
        scores = with_checks_matched(scores, read.table, source_name(sources.scores, "scores"))
        if read.scores.items:
            outlines.append(Outlines(source_name(sources.scores, "scores"), fields))
            outlines[-1].add_in_parts(read.scores.items)
        item_fields = {name for name in fields if any(each.has_field(name) for each in outlines)}
        if not read.scores.items and read.columns and not (given and all(map(given.has_field, self.fields))):
            outlines.append(outlines_in_scores(sources.scores, sources.reading or ReadOptions(), fields))
        return Feed(
            sources=sources,
            scores=scores,
            versions=versions_in(scores),
            outlines=outlines,
            item_fields=item_fields,
            label_tables=read.labels,
            score_columns=read.columns,
            unlike_items=unlike,
        )

    def _items(self, sources: Sources, fields: Set[str], labelled: Set[str], scores: Scores) -> Outlines | None:
        if sources.items is None:
            return None
        if (key := id(sources.items)) not in self._given:
            options = sources.reading or ReadOptions()
            self._given[key] = read_outlines(sources.items, options, fields, labelled, scores.ids, scores.rubric)
        return self._given[key]


def _with_checks_on_record(scores: Scores, given: Outlines | None, labelled: Set[str]) -> Scores:
    """Give each answer's record its checks: those that it was scored on where that is known, or else those given.

    A later edit of a checklist must not rewrite the past. Answers that have the same list share one record.
    """
    records, shared = dict(scores.records), dict[tuple[Check, ...], AnswerRecord]()
    for item_id in scores.ids.union(labelled, *(version.ids for version in scores.versions.values())):
        own = records.get(item_id)
        checks = (own and own.checks) or without_texts(checklist_of(scores.items.get(item_id)).values())
        if checks := checks or (given.checks.get(item_id, ()) if given else ()):
            if own is None and checks not in shared:
                shared[checks] = AnswerRecord.model_construct(checks=checks)
            records[item_id] = own.model_copy(update={"checks": checks}) if own else shared[checks]
    # A label from a plain table may be of either wording.
    reworded = {
        (item_id, check.id)
        for item_id in (labelled & given.checks.keys() if given else ())
        for check in records[item_id].checks
        if given
        and check.text_hash not in (None, *(own.text_hash for own in given.checks[item_id] if own.id == check.id))
    }
    return replace(scores, records=records, reworded_checks=scores.reworded_checks | reworded)


def _beside(scores: Scores, item: Item) -> Item:
    """Return a given item without its checklist, if the scores have the one that counts on record."""
    if not scores.rubric.has_checklist:
        return item
    return item.model_copy(update={"fields": {key: own for key, own in item.fields.items() if key != CHECKLIST_COLUMN}})


def _fields_filtered_by(read: ScoresRead) -> set[str]:
    """Return the fields by which the answers were filtered when the sheets were drawn."""
    keys = (key for table in read.labels for key in open_sheet(table, read.scores.rubric).keys)
    return {name for key in keys for name in key.where}


def _note_on_absent(items: Outlines, scored: Set[str]) -> list[str]:
    absent = sorted(item_id for item_id in scored if item_id not in items)
    return [f"{items.name} lacks {count(len(absent), 'scored id')} ({quoted(absent)})."] if absent else []


class Placed(NamedTuple):
    """The period that each scored answer is in."""

    names: list[str]
    """The periods' names, in order."""
    periods: list[dict[str, str]]
    """For each feed, the period of each id."""
    notes: list[str]
    unscored: list[dict[str, str]]
    """For each feed, the period of each item that has no score."""
    all_names: list[str]
    """The periods' names in order, with those in which nothing was scored."""


def placed_by_field(feeds: list[Feed], ids: list[list[str]], field: str, calendar: Calendar) -> Placed:
    """Put each answer into the period that its field gives. `ids` lists the answers to place for each feed."""
    found = [_values(feed, own, field) for feed, own in zip(feeds, ids, strict=True)]
    if not any(found):
        raise InputError(f'{Option("period")}: no scored answer has a "{field}". Fill it in.')
    unscored = _unscored_values(feeds, field)
    seconds = [
        {each: value for own in feed.outlines for each, value in own.second_values[field].items()} for feed in feeds
    ]
    by_others = [_values(feed, _scored_by_others(feed, own), field) for feed, own in zip(feeds, ids, strict=True)]
    try:
        every = (*found, *seconds, *unscored, *by_others)
        arranged = calendar.arrange([value for own in every for value in own.values()])
    except UnreadableDate as error:
        place = next(filter(None, (feed.place_of(field, error.text) for feed in feeds)), feeds[0].name)
        raise InputError(f"{place}: {field} {error}") from None
    in_turn = iter(arranged.of_value)
    periods = [{each: next(in_turn) for each in own} for own in found]
    for feed, first, second in zip(feeds, periods, seconds, strict=True):
        _require_one_period_each(feed, first, {each: next(in_turn) for each in second})
    sizes, notes = Counter(name for own in periods for name in own.values()), arranged.notes
    if undated := [each for own, dated in zip(ids, found, strict=True) for each in own if each not in dated]:
        notes.append(f'Left out {count(len(undated), "scored answer")} with no "{field}" ({quoted(undated)}).')
    without_score = [{each: next(in_turn) for each in own} for own in unscored]
    return Placed([name for name in arranged.names if sizes[name]], periods, notes, without_score, arranged.names)


def _scored_by_others(feed: Feed, watched: list[str]) -> list[str]:
    """Return the ids that pass the filter, and were scored only by judges that are not watched."""
    return sorted(each for each in feed.ids.difference(watched) if feed.fits(each, feed.sources.where))


def _values(feed: Feed, ids: Iterable[str], field: str) -> dict[str, str]:
    return {each: value for each in ids if (value := (feed.field(each, field) or "").strip())}


def _unscored_values(feeds: list[Feed], field: str) -> list[dict[str, str]]:
    """Return, for each feed, the field's value for the items that have no score. Each item is listed only once."""
    taken, read, found = set[str]().union(*(feed.ids for feed in feeds)), set[Outlines](), []
    for feed in feeds:
        found.append(_values(feed, _unscored_ids(feed, set(feed.outlines) - read, taken), field))
        taken.update(found[-1])
        read.update(feed.outlines)
    return found


def _unscored_ids(feed: Feed, tables: Set[Outlines], scored: Set[str]) -> list[str]:
    """Return the ids in these tables of items that pass the filter and have no score."""
    ids = (each for outlines in feed.outlines if outlines in tables for each in outlines.ids)
    return [each for each in ids if each not in scored and feed.fits(each, feed.sources.where)]


def _require_one_period_each(feed: Feed, first: dict[str, str], second: dict[str, str]) -> None:
    """Refuse a file that uses its ids again in another period. A few answers may be scored across a midnight."""
    apart = [each for each, name in second.items() if first.get(each, name) != name]
    if len(apart) > len(second) / 2:
        raise InputError(
            f'{feed.name}: id "{apart[0]}" is in both {first[apart[0]]} and {second[apart[0]]}. Give each answer its '
            "own id, or each period its own file."
        )


def placed_by_file(feeds: list[Feed], ids: list[list[str]], calendar: Calendar) -> Placed:
    """Make each file a period. `ids` lists the answers to place for each feed."""
    names = _names_of([feed.sources.scores for feed in feeds])
    scored = {name for name, own in zip(names, ids, strict=True) if own}
    periods = [dict.fromkeys(own, name) for name, own in zip(names, ids, strict=True)]
    unscored = [
        dict.fromkeys(_unscored_ids(feed, _given_to(feed, feeds), feed.ids) if own else (), name)
        for feed, name, own in zip(feeds, names, ids, strict=True)
    ]
    with_answers = [
        name for feed, name, own in zip(feeds, names, ids, strict=True) if own or _scored_by_others(feed, own)
    ]
    every = calendar.order_of_files(with_answers)
    return Placed([name for name in every if name in scored], periods, [], unscored, every)


def _given_to(feed: Feed, feeds: list[Feed]) -> set[Outlines]:
    """Return the tables of items that this file should have scored whole.

    A table that several files share is one of them only if they score the same ids again and again.
    """

    def is_own(table: Outlines) -> bool:
        other = next((each for each in feeds if each is not feed and table in each.outlines), None)
        return other is None or 2 * len(feed.ids & other.ids) > min(len(feed.ids), len(other.ids))

    return set(filter(is_own, feed.outlines))


def _names_of(files: list[TableSource]) -> list[str]:
    """Return the shortest part of the files' paths that tells them apart."""
    paths = [Path(each) for each in files if isinstance(each, str | os.PathLike)]
    if len(paths) < len(files):
        return [str(number) for number, _ in enumerate(files, 1)]
    for names in (
        [unpacked_name(path).stem for path in paths],
        [path.parent.name for path in paths],
        [str(path) for path in paths],
    ):
        if len(set(names)) == len(paths) and all(names):
            return names
    twice = next(path for path in paths if paths.count(path) > 1)
    raise InputError(f"{twice} is given twice. Give each period's file once.")
