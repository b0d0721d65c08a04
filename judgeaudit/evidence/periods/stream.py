"""Cuts the evidence into periods, which are made one at a time so that a year fits in memory."""

import gc
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.ratings import UNNAMED_JUDGE, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores, is_scored_alike
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, read_label_tables
from judgeaudit.evidence.evidence import Evidence, with_missing_checks
from judgeaudit.evidence.history import History
from judgeaudit.evidence.periods import MARK_FIELD, Period, Selection
from judgeaudit.evidence.periods.calendar import Calendar
from judgeaudit.evidence.periods.feed import Feed, FeedReader, placed_by_field, placed_by_file
from judgeaudit.evidence.periods.judge_versions import (
    VersionScores,
    as_one_judge,
    first_scores_of_each_judge,
    notes_on_versions,
    settings_of,
    versions_in,
    watched_versions,
)
from judgeaudit.evidence.periods.label_pools import LabelPool, label_pools
from judgeaudit.evidence.periods.unscored import Unscored
from judgeaudit.evidence.prompt_leakage import without_prompt
from judgeaudit.evidence.selecting import as_names, no_such_field, nothing_selected, require_values, unknown_judge
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Ints

TIME_FIELD = "time"
"""The field in which a platform's export has each answer's time."""
_ROWS_BETWEEN_COLLECTIONS = 10_000
_MOST_VALUES = 31
"""A filter may list this many values, which are the days of a month."""


class _PeriodPart(NamedTuple):
    """The rows that one version of a judge scored in one period."""

    feed: Feed
    pool: LabelPool
    version: VersionScores
    rows: Ints


@dataclass(frozen=True, kw_only=True)
class Stream:
    """The periods in order. Each one's evidence is made only when iteration reaches it."""

    names: list[str]
    notes: tuple[str, ...]
    _rubric: Rubric
    _settings: Settings
    _chosen: list[str]
    _parts: Mapping[str, list[_PeriodPart]]
    _unscored: Unscored
    _unplaced: int
    _field: str | None
    _every: str | None
    _has_several_files: bool

    def __iter__(self) -> Iterator[Period]:
        uncollected = 0
        for name in self.names:
            # A period's evidence has cycles, which Python leaves for so long that dozens of periods would pile up.
            if uncollected >= _ROWS_BETWEEN_COLLECTIONS:
                uncollected = 0
                gc.collect()
            uncollected += sum(len(part.rows) for part in self._parts[name])
            yield self._period(name)

    def _period(self, name: str) -> Period:
        parts = self._parts[name]
        if any(part.pool is not parts[0].pool for part in parts):
            raise InputError(f"The files use the same ids, and several are in {name}. Give each answer its own id.")
        versions = [replace(part.version, ratings=part.version.ratings[part.rows]) for part in parts]
        feed_of = {item_id: part.feed for part, own in zip(parts, versions, strict=True) for item_id in own.ratings.id}
        outlines = {item_id: feed.outline(item_id) for item_id, feed in feed_of.items()}
        on_versions = tuple(notes_on_versions(versions))
        versions = first_scores_of_each_judge(versions)
        every_judge = Scores(
            Ratings.joined([version.ratings for version in versions]),
            self._rubric,
            items={item_id: outline.item for item_id, outline in outlines.items()},
            records={item_id: outline.record for item_id, outline in outlines.items()},
            judges={version.name: version.judge for version in versions},
        )
        watched = watched_versions(versions, self._chosen)
        ratings = Ratings.joined([version.ratings for version in watched]).by(UNNAMED_JUDGE)
        labels, notes = parts[0].pool.of_period(every_judge, set(ratings.id))
        # Each version's own prompt has been searched already. The latest rubric says nothing of the earlier ones.
        judge = replace(as_one_judge([version.judge for version in watched]), rubric=without_prompt(self._rubric))
        scores = replace(
            every_judge, ratings=ratings, judges={judge.name: judge}, notes=self.notes + on_versions + notes
        )
        # Which missing rows count as failed has been decided over the whole stream, and not within one period.
        evidence = Evidence(scores, labels, replace(self._settings, partly_scored=True))
        if self._rubric.has_checklist and not self._settings.partly_scored:
            evidence = evidence.with_scores(with_missing_checks(scores))
        every_name, is_awaited = self._unscored.placed.all_names, not self._settings.partly_scored
        later = every_name[every_name.index(name) + 1 :] if is_awaited and name == self.names[-1] else []
        missing, selection = self._unscored.failed_in(name), self._selection(name, feed_of)
        return Period(name, evidence, settings_of(watched), missing, later, self._unplaced, selection)

    def _selection(self, name: str, feed_of: Mapping[str, Feed]) -> Selection:
        feed = max(self._parts[name], key=lambda part: len(part.rows)).feed
        sources = feed.sources
        file = sources.scores if self._has_several_files else None
        selection = Selection(os.fspath(file) if isinstance(file, str | os.PathLike) else None, sources.where)
        if not (field := self._field):
            return selection
        values = sorted({own.field(each, field) or "" for each, own in feed_of.items() if own is feed})
        # On the command line, a comma separates a filter's values.
        if field in feed.item_fields and len(values) <= _MOST_VALUES and not any("," in value for value in values):
            return replace(selection, where={**sources.where, field: values})
        to_mark = f'"{field}" falls in the {self._every} of {name}' if self._every else f'"{field}" is "{name}"'
        return replace(selection, where={**sources.where, MARK_FIELD: [name.replace(",", "")]}, to_mark=to_mark)


def open_stream(files: Sequence[Sources], field: str | None, calendar: Calendar, settings: Settings) -> Stream:
    """Read the files, and place their answers in periods by `field`. Without a field, each file is a period."""
    first, chosen = files[0], as_names(files[0].judges)
    wanted = (
        dict.fromkeys(first.where, "where") | dict.fromkeys(settings.by, "by") | ({field: "period"} if field else {})
    )
    reader = FeedReader(read_label_tables(first), wanted)
    feeds = [reader.read(sources) for sources in files]
    _require_fields(feeds, wanted)
    judges = sorted({version.name for feed in feeds for version in feed.versions})
    if unknown := [name for name in chosen if name not in judges]:
        raise unknown_judge(unknown[0], judges)
    kept = _ids_where(feeds, first.where, chosen)
    placed = placed_by_field(feeds, kept, field, calendar) if field else placed_by_file(feeds, kept, calendar)
    rubric = _one_rubric(feeds)
    pools = label_pools(feeds, rubric, _in_several_periods(placed.periods))
    parts = defaultdict(list)
    for feed, pool, period_of in zip(feeds, pools, placed.periods, strict=True):
        with_histories = Evidence(feed.scores, pool.labels).recorded(History.record_for_labels)
        for version in _without_drafts(versions_in(with_histories), period_of, placed.names[0]):
            for name, rows in _rows_by_period(version.ratings, period_of, placed.names):
                parts[name].append(_PeriodPart(feed, pool, version, rows))
    unscored = Unscored(feeds, placed, field, settings.partly_scored)
    notes = chain(*(feed.scores.notes for feed in feeds), *(pool.notes for pool in pools), placed.notes, unscored.notes)
    return Stream(
        names=placed.names,
        notes=tuple(dict.fromkeys(notes)),
        _rubric=rubric,
        _settings=settings,
        _chosen=chosen,
        _parts=parts,
        _unscored=unscored,
        _unplaced=unscored.unplaced(pools),
        _field=field,
        _every=calendar.every,
        _has_several_files=len(files) > 1,
    )


def _require_fields(feeds: list[Feed], options: Mapping[str, str]) -> None:
    """Refuse a field that no item has. `options` gives the option that asked for each field."""
    outlines = [each for feed in feeds for each in feed.outlines]
    for name, option in options.items():
        if any(each.has_field(name) for each in outlines):
            continue
        error = no_such_field(name, option, sorted({name for each in outlines for name in each.field_names}))
        if name == TIME_FIELD:
            raise InputError(f"{error} Name the one that holds each answer's date or period with {Option('period')}.")
        raise error


def _ids_where(feeds: list[Feed], where: Mapping[str, list[str]], judges: list[str]) -> list[list[str]]:
    """Return, for each feed, the ids that these judges scored and that pass the filter."""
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
                    f"in an earlier file, or runs the other way. Give all one scale, with {Option('rubric')} or "
                    f"{Option('scale')}."
                )
            criteria[each.name] = each
    return feeds[-1].scores.rubric.with_only(*criteria.values())


def _in_several_periods(periods: list[dict[str, str]]) -> set[str]:
    first: dict[str, str] = {}
    placings = (placing for of_feed in periods for placing in of_feed.items() if len(periods) > 1)
    return {item_id for item_id, name in placings if first.setdefault(item_id, name) != name}


def _without_drafts(
    versions: list[VersionScores], period_of: Mapping[str, str], baseline: str
) -> Iterator[VersionScores]:
    """Drop the rescored answers of a version that scored only the first period, and was replaced there.

    Such a version was a draft, and not the judge that the baseline is to show.
    """
    for position, version in enumerate(versions):
        later = [each for each in versions[position + 1 :] if each.name == version.name]
        if later and all(period_of.get(each, baseline) == baseline for each in version.ratings.id):
            version = version.without(set().union(*(each.answers for each in later)))
        yield version


def _rows_by_period(ratings: Ratings, period_of: Mapping[str, str], names: list[str]) -> Iterator[tuple[str, Ints]]:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    period = np.fromiter((numbers.get(period_of.get(each), len(names)) for each in ratings.id), np.int16, len(ratings))
    ends = np.cumsum(np.bincount(period, minlength=len(names)))
    parts = np.split(np.argsort(period, kind="stable"), ends)
    return ((name, rows) for name, rows in zip(names, parts, strict=False) if len(rows))
