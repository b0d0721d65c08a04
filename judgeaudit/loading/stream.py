"""Cuts scores, labels and items into periods, which are made one at a time so that a year fits in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from judgeaudit.core.ratings import UNNAMED_JUDGE, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.versions import is_scored_alike
from judgeaudit.decide.monitor.period import Period
from judgeaudit.errors import InputError
from judgeaudit.loading.calendar import Calendar
from judgeaudit.loading.feed import Feed, FeedReader
from judgeaudit.loading.placing import placed_by_field, placed_by_file
from judgeaudit.loading.selecting import as_names, no_such_field, require_values, unknown_judge
from judgeaudit.loading.sources import Sources, read_label_tables
from judgeaudit.loading.stream_labels import LabelPool, label_pools
from judgeaudit.loading.succession import (
    Stint,
    as_one_judge,
    first_of_each_judge,
    in_succession,
    notes_on_versions,
    settings_of,
)
from judgeaudit.stats.estimate import Ints

TIME_FIELD = "time"
"""Where a platform's export has each answer's time."""


class _Share(NamedTuple):
    """What one stint scored in one period."""

    feed: Feed
    pool: LabelPool
    stint: Stint
    rows: Ints


@dataclass(frozen=True, kw_only=True)
class Stream:
    names: list[str]
    notes: tuple[str, ...]
    _rubric: Rubric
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
        judges = {UNNAMED_JUDGE: as_one_judge([stint.judge for stint in watched])}
        scores = replace(every_judge, ratings=ratings, judges=judges, notes=self.notes + on_versions + notes)
        return Period(name, scores, labels, settings_of(watched))


def open_stream(files: Sequence[Sources], field: str | None, calendar: Calendar, by: Sequence[str]) -> Stream:
    """Without a `field` that gives each answer's period, each file is a period."""
    first, chosen = files[0], as_names(files[0].judges)
    wanted = dict.fromkeys(first.where, "--where") | dict.fromkeys(by, "--by") | ({field: "--period"} if field else {})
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
        for stint in _without_drafts(feed.stints, period_of, placed.names[0]):
            for name, rows in _rows_by_period(stint.ratings, period_of, placed.names):
                shares[name].append(_Share(feed, pool, stint, rows))
    notes = chain(*(feed.scores.notes for feed in feeds), *(pool.notes for pool in pools), placed.notes)
    return Stream(names=placed.names, notes=tuple(dict.fromkeys(notes)), _rubric=rubric, _chosen=chosen, _shares=shares)


def _require_fields(feeds: list[Feed], flags: Mapping[str, str]) -> None:
    outlines = [each for feed in feeds for each in feed.outlines]
    for name, flag in flags.items():
        if any(each.has_field(name) for each in outlines):
            continue
        error = no_such_field(name, flag, sorted({name for each in outlines for name in each.field_names}))
        if name == TIME_FIELD:
            raise InputError(f"{error} Name the one that holds each answer's date or period with --period.")
        raise error


def _ids_where(feeds: list[Feed], where: Mapping[str, list[str]], judges: list[str]) -> list[list[str]]:
    """For each feed."""
    for name, values in where.items():
        require_values(name, values, (feed.field(each, name) for feed in feeds for each in feed.ids))
    kept = [sorted(each for each in feed.ids_scored_by(judges) if feed.fits(each, where)) for feed in feeds]
    if not any(kept):
        raise InputError("--where leaves no scored item. Loosen it.")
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


def _without_drafts(stints: list[Stint], period_of: Mapping[str, str], baseline: str) -> Iterator[Stint]:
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
