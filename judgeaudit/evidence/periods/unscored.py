"""Finds the items of each period that have no row of scores, and which of them count as failed judgments.

`missing_rows.py` has the rule. It is applied to all the periods at once, so a kind of answer that was scored before and
no longer is counts as failed. Answers that the scoring has not reached yet do not count.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, listed, percent
from judgeaudit.core.groups import Ties, group_answers
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.missing_rows import find_gaps
from judgeaudit.evidence.periods.feed import Feed, Placed
from judgeaudit.evidence.periods.label_pools import LabelPool

_SORTS_BY_TIME = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_PERIODS_NAMED = 3
_STRAY_SHARE = 0.025
"""No alarm is raised on a smaller rise in failures, so this share of the answers may lack both a row and a period."""


class _Answer(NamedTuple):
    """One answer in one period. `feed` is the position of a feed that knows it."""

    period: str
    id: str
    feed: int


@dataclass(frozen=True)
class Unscored:
    """The answers of a stream that lack a row of scores."""

    feeds: list[Feed]
    placed: Placed
    field: str | None
    """The field that gives each answer's period, or None if each file is one."""
    partly_scored: bool

    def failed_in(self, period: str) -> dict[str, dict[str, str | None]]:
        """Return, for each criterion, the ids that count as failed in this period, each with its group's name."""
        found = {}
        for criterion, by_period in self._failed.items():
            own = sorted(by_period.get(period, ()))
            ties = [Ties.of(*self.feeds[each.feed].outline(each.id)) for each in own]
            found[criterion] = dict(zip((each.id for each in own), group_answers(ties).names, strict=True))
        return found

    def unplaced(self, pools: Sequence[LabelPool]) -> int:
        """Count the answers that have no row and no known period, unless they are a stray few or were never asked.

        Labels show such answers, and so does a table of items that is shared by files which are a period each.
        """
        if self.partly_scored:
            return 0
        lacking = 0
        for pool in {id(each): each for each in pools}.values():
            own = [number for number, each in enumerate(pools) if each is pool]
            feeds = [self.feeds[number] for number in own]
            placed = set[str]().union(*(each.ids for each in feeds), *(self.placed.unscored[each] for each in own))
            tables = {table: feed for feed in feeds for table in feed.outlines}
            items = {each: feed for table, feed in tables.items() for each in table.ids}
            lost = set[str]()
            for ids in (pool.labels.ids, () if self.field else items.keys()):
                absent = (each for each in ids if each not in placed)
                kept = {each for each in absent if each not in items or items[each].fits(each, feeds[0].sources.where)}
                lost |= kept if len(kept) > _STRAY_SHARE * len(ids) else set()
            if lost and not all(
                _is_complete(feed, each.name) for feed in feeds for each in feed.scores.rubric.criteria
            ):
                lacking += len(lost)
        return lacking

    @property
    def notes(self) -> list[str]:
        failed = {each for by_period in self._failed.values() for own in by_period.values() for each in own}
        notes, unwatched = [], [each for each in self._with_no_row if each not in failed]
        if failed:
            notes.append(
                f"Counted {count(len(failed), 'item')} with no row of scores as failed: {self._shares(list(failed))}. "
                f"If the judge was never given them, give {Option('partly_scored', True)}"
            )
        if unwatched:
            notes.append(
                f"{count(len(unwatched), 'item')} had no score, and went unwatched: {self._shares(unwatched)}."
            )
        return notes

    def _shares(self, answers: list[_Answer]) -> str:
        sizes = Counter(name for own in (*self.placed.periods, *self.placed.unscored) for name in own.values())
        own = Counter(each.period for each in answers)
        latest = [name for name in self.placed.all_names if own[name]][-_MOST_PERIODS_NAMED:]
        return listed([f"{percent(own[name] / sizes[name])} of those in {name}" for name in latest])

    @cached_property
    def _with_no_row(self) -> list[_Answer]:
        return _answers(self.placed.unscored)

    @cached_property
    def _failed(self) -> dict[str, Mapping[str, list[_Answer]]]:
        """For each criterion and period, the answers that count as failed."""
        criteria = {each.name for feed in self.feeds for each in feed.scores.rubric.criteria}
        if self.partly_scored or (len(criteria) == 1 and not self._with_no_row):
            return {}
        return {criterion: self._failed_on(criterion) for criterion in sorted(criteria)}

    def _failed_on(self, criterion: str) -> Mapping[str, list[_Answer]]:
        feeds, by_period = self.feeds, defaultdict[str, list[_Answer]](list)
        if all(is_complete := [_is_complete(feed, criterion) for feed in feeds]):
            return by_period
        with_row = [
            set[str]().union(*(each.ratings.id[each.ratings.criterion == criterion] for each in feed.versions))
            for feed in feeds
        ]
        if self.field:  # an answer's criteria may be in different files
            with_row = [set[str]().union(*with_row)] * len(feeds)
        answers = [*_answers(self.placed.periods), *self._with_no_row]
        present = [each for each in answers if each.id in with_row[each.feed]]
        if not present:
            return by_period
        # A period goes by the files that scored it, since a shared table of items belongs to none of them.
        open_to_gaps = {each.period for each in present if not is_complete[each.feed]}
        absent = [each for each in answers if each.period in open_to_gaps and each.id not in with_row[each.feed]]
        if not absent:
            return by_period
        latest = max({each.period for each in present}, key=self.placed.names.index)
        reached = max(self._turn(each) for each in present if each.period == latest)
        absent = [each for each in absent if each.period != latest or self._turn(each) <= reached]

        known = [*absent, *present]
        fields = {name for feed in feeds for own in feed.outlines for name in own.field_names} | {"system"}
        gaps = find_gaps(
            set(map(str, range(len(absent)))),
            list(map(str, range(len(absent), len(known)))),
            fields,
            lambda key, name: feeds[known[int(key)].feed].field(known[int(key)].id, name),
            is_complete=False,
        )
        for answer in dict.fromkeys(known[int(key)] for key in gaps.failed):
            by_period[answer.period].append(answer)
        return by_period

    def _turn(self, answer: _Answer) -> tuple[str, int]:
        """Return when the scoring would reach this answer: by its time, where that sorts, and then by its row."""
        feed = self.feeds[answer.feed]
        time = (self.field and feed.field(answer.id, self.field)) or ""
        row = next((own.position(answer.id) for own in feed.outlines if answer.id in own), -1)
        return time if _SORTS_BY_TIME.match(time) else "", row


def _answers(periods: list[dict[str, str]]) -> list[_Answer]:
    return [_Answer(name, item_id, feed) for feed, own in enumerate(periods) for item_id, name in own.items()]


def _is_complete(feed: Feed, criterion: str) -> bool:
    histories = [each for each in Evidence(feed.scores).histories if each.criterion.name == criterion]
    return bool(histories) and all(history.is_complete for history in histories)
