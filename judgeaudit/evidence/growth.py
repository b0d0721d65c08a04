"""Notices answers that came after some labels were drawn, and keeps the labels a fair sample of all the answers.

Answers are drawn in the order of a hash of their ids, and each row's key has its `Place` in that order. An answer that
now stands ahead of a drawn one, and is on no sheet, was not there to be drawn. Such newer answers come first when the
draw goes on. Until they have their share of the labels, a random part of the earlier labels waits. No label's value
has any part in this.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cache, cached_property
from typing import get_args

from judgeaudit.core.digest import digest
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Order, Place, SheetKey
from judgeaudit.evidence.labels import Outgrown
from judgeaudit.evidence.selecting import ids_matching
from judgeaudit.options.groups import DrawOption, Half

_MOST_NEWER = 0.1
"""This share of the answers may have come after a draw, at no cost to its labels."""
_MOST_OVERWEIGHT = 1.06
"""Beyond that, the earlier answers may have this many times their share of the labels."""
_FEWEST_FOR_A_HALF, _STANDARD_ERRORS = 20, 3


class Pool:
    """The answers that a draw from these scores speaks for."""

    def __init__(self, scores: Scores, labelled: Set[str], seeds: Iterable[int]) -> None:
        self._scores, self._labelled, self._seeds = scores, labelled, {DrawOption.seed, *seeds}
        self._scored = scores.asked_ids
        self._lines: dict[Order, list[str]] = {}
        self.position = cache(self._position)

    def _position(self, item_id: str, order: Order) -> str:
        return order.position(_unit(item_id, order.by_case, self._scores))

    @cached_property
    def ids(self) -> set[str]:
        """The scored answers, or all the items if those are a random part of them, as `sample` and `split` score."""
        scores, scored = self._scores, self._scored
        known, chosen = ids_matching(scores.items, scores.filter) | scored, scored - self._labelled
        if len(known) == len(scored) or not chosen:
            return scored
        from judgeaudit.judging.plan import draw  # slow to import, and seldom needed

        halves = (scores.ids_in(half, known) for half in get_args(Half) if len(chosen) >= _FEWEST_FOR_A_HALF)
        among = next((half for half in halves if chosen <= half), known)
        items = {each: item for each, item in scores.items.items() if each in among}
        drawn = (draw(items, len(chosen), seed).keys() for seed in self._seeds)
        return known if any(len(own & scored) >= (1 - _MOST_NEWER) * len(chosen) for own in drawn) else scored

    @cached_property
    def name(self) -> str:
        return digest(sorted(self.ids))[:6]

    @cached_property
    def is_whole(self) -> bool:
        """Whether it has all the items of a run file. A table can't show whether others were left unscored."""
        scores = self._scores
        return scores.split_usage is not None and self.ids >= ids_matching(scores.items, scores.filter)

    def place(self, item_id: str, order: Order | None) -> Place:
        """Return what a key records of an answer that was drawn in this order, or in none that can be retraced."""
        size = len(self._scored)
        place = Place(self.name, size, part_of=len(self.ids) if len(self.ids) > size else None)
        if order is None:
            return place
        if order not in self._lines:
            self._lines[order] = sorted(self.position(each, order) for each in self._scored)
        ahead = bisect_left(self._lines[order], self.position(item_id, order))
        return place._replace(order=order, ahead=ahead)


def _unit(item_id: str, by_case: bool, scores: Scores) -> str:
    item = scores.items.get(item_id) if by_case else None
    return (item and (item.case or item.group)) or item_id


class _Draw:
    """The rows that were drawn from one pool, set against the answers that there are now."""

    def __init__(self, keys: Sequence[SheetKey], now: Set[str], pool: Pool, scores: Scores) -> None:
        self._pool, self._position, where = pool, pool.position, keys[0].where
        self._places = [(key, key.place) for key in keys if key.place]
        self.ids = {key.id for key in keys}
        self.now = now & ids_matching(scores.items, where) if where else now
        self.by_case = any(place.order and place.order.by_case for _, place in self._places)

    @cached_property
    def newer(self) -> float:
        """The share of the answers that came after it."""
        everything, first = self.now | self.ids, self._places[0][1]
        if first.pool == self._pool.name:
            return 0
        if first.part_of and self._pool.is_whole:
            return max(1 - first.part_of / len(everything), 0)
        by_size = max(1 - first.pool_size / len(everything), 0)
        # Where answers have also gone, the sizes hide it. The answers that now stand ahead of its last rows do not.
        last = {place.order: (key.id, place.ahead) for key, place in sorted(self._places, key=lambda it: it[1].ahead)}
        newer = seen = 0
        for order, (item_id, ahead_then) in last.items():
            if order:
                end = self._position(item_id, order)
                ahead = {each for each in everything if self._position(each, order) < end}
                newer, seen = newer + len(ahead) - ahead_then, seen + len(ahead & self.now)
        expected = max(by_size, _MOST_NEWER)
        is_more = seen and newer > seen * expected + _STANDARD_ERRORS * math.sqrt(seen * expected * (1 - expected))
        return min(newer / seen, 1) if is_more else by_size

    @cached_property
    def _reached(self) -> dict[Order, str]:
        """How far it went in each order. A stratified draw went that far in every band."""
        furthest = defaultdict[Order, dict[int | None, str]](dict)
        for key, place in self._places:
            if order := place.order:
                own, band = furthest[order], key.stratum.band if key.stratum else None
                own[band] = max(own.get(band, ""), self._position(key.id, order))
        return {order: min(own.values()) for order, own in furthest.items()}

    def chance_of_newer(self, item_id: str) -> float:
        """Return the chance that an answer which a later draw took came after this one."""
        if not self._reached:
            return min(self.newer * len(self.now) / max(len(self.now - self.ids), 1), 1)
        is_ahead = any(self._position(item_id, order) <= end for order, end in self._reached.items())
        return 1 if is_ahead else self.newer


def outgrown_labels(keys: Sequence[SheetKey], labelled: Set[str], scores: Scores) -> Outgrown:
    """Return the labelled answers that must wait. `keys` are those of the sheets' rows, labelled or not."""
    by_pool = defaultdict[str, list[SheetKey]](list)
    for key in keys:
        if key.place:
            by_pool[digest([key.place.pool, key.place.pool_size, key.where])].append(key)
    scored = scores.asked_ids
    if not by_pool or len(scored - labelled) <= _MOST_NEWER * len(scored):
        return Outgrown()
    pool = Pool(scores, labelled, {key.place.order.seed for key in keys if key.place and key.place.order})

    def system_of(item_id: str) -> str | None:
        return item.system if (item := scores.items.get(item_id)) else None

    @cache
    def of_systems(systems: frozenset[str | None]) -> Set[str]:
        return {each for each in pool.ids if system_of(each) in systems}

    def waiting(pools: Iterable[Set[str]]) -> frozenset[str]:
        draws = [_Draw(own, now, pool, scores) for own, now in zip(by_pool.values(), pools, strict=True)]
        return _waiting(sorted(draws, key=lambda draw: -draw.newer), labelled & scored, scores)

    pools = [of_systems(frozenset([None, *(system_of(key.id) for key in own)])) for own in by_pool.values()]
    in_each_system = waiting(pools)
    # A new system that has no label at all is left to the audit's own check, which can name it.
    if all(own == pool.ids or labelled.isdisjoint(pool.ids - own) for own in pools):
        return Outgrown(in_each_system, in_each_system)
    return Outgrown(waiting([pool.ids] * len(pools)), in_each_system)


def _waiting(draws: Sequence[_Draw], labelled: Set[str], scores: Scores) -> frozenset[str]:
    """Hold back as few labels as give the newer answers their share. `draws` has the earliest first."""
    waiting: set[str] = set()
    for number, draw in reversed(list(enumerate(draws))):
        if draw.newer <= _MOST_NEWER:
            continue
        earlier = set[str]().union(*(each.ids for each in draws[: number + 1]))
        later = set[str]().union(*(each.ids for each in draws[number + 1 :])) - earlier
        counting = (labelled & draw.now) - waiting
        due = 1 - (1 - draw.newer) * _MOST_OVERWEIGHT
        room = sum(map(draw.chance_of_newer, later & counting)) / due - len(later & counting)
        in_line = sorted(earlier & counting, key=lambda each: (digest(_unit(each, draw.by_case, scores)), each))
        units = {_unit(each, draw.by_case, scores) for each in in_line[max(int(room), 0) :]}
        waiting.update(each for each in labelled if _unit(each, draw.by_case, scores) in units)
    return frozenset(waiting)
