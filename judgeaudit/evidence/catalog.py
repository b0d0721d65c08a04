"""Joins items and ratings by id, in an order that does not depend on the order of the files' rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.advice import Command
from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.checklist import Check, Checklist, describing_fields
from judgeaudit.core.groups import Grouping, Ties, group_answers
from judgeaudit.core.item import Item, as_text
from judgeaudit.core.ratings import ORDERS, Ratings
from judgeaudit.errors import InputError
from judgeaudit.evidence.identical import identical_answers
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.votes import Votes

MAX_SLICES = 50
NO_VALUE = "(none)"
PAIR_SYSTEMS = "system_a", "system_b"
MAX_KINDS = 20
_MAX_KIND_LENGTH = 40
AnswersByCase = dict[str, int]
"""Maps each case to the position of its answer in the catalog."""


@dataclass(frozen=True)
class Catalog:
    """Every id in the evidence, sorted. Arrays that have an entry for each item follow this order.

    On a checklist the items are checks, as `CheckCatalog` describes.
    """

    ids: list[str]
    items: Mapping[str, Item]
    records: Mapping[str, AnswerRecord]
    """An export's records, which give an item's length or group where the items do not."""
    shown: tuple[str, ...] = ()
    """The user's own columns that judges and raters are shown."""
    noun: ClassVar[str] = "answer"
    """What a sentence calls one item."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {item_id: position for position, item_id in enumerate(self.ids)}

    def locate(self, ratings: Ratings) -> Ints:
        """Return the position of the item that each rating is about."""
        return np.fromiter(map(self.positions.__getitem__, ratings.id), np.int64, len(ratings))

    def check(self, position: int) -> Check | None:
        """Return the check at this position, or None where the items are whole answers."""
        return None

    @property
    def answer_codes(self) -> Ints | None:
        """A number for each item's answer, or None where the items are whole answers."""
        return None

    @property
    def faults(self) -> Bools:
        """Marks the checks that have negative points."""
        return np.zeros(len(self), bool)

    def answers_among(self, items: Bools) -> Ints:
        """Return the position of one marked item of each answer that has any, so that every answer counts once."""
        marked, codes = np.flatnonzero(items), self.answer_codes
        return marked if codes is None else marked[np.unique(codes[marked], return_index=True)[1]]

    def answer_count(self, items: Bools) -> int:
        return len(self.answers_among(items))

    def answer_ids(self, items: Bools) -> list[str]:
        """Return the id of each answer that has a marked item, once."""
        return [self.ids[position] for position in self.answers_among(items).tolist()]

    def subjects(self, items: Bools) -> list[tuple[str, str]]:
        """Return the answer's id and the check's id of each marked item, as a rating of it has them."""
        return [(item_id, "") for item_id in self.ids_of(items)]

    def as_passes(self, ratings: Ratings) -> Ratings:
        """Return the ratings as a panel holds them. Only those of checks differ."""
        return ratings

    def part(self, items: Bools) -> "Catalog":
        """Return a catalog of only the marked items, which keep their groups."""
        return _Part(**self._fields_for(places := np.flatnonzero(items)), whole=self, places=places)

    def of_checks(self, checklist: Callable[[str], Checklist]) -> "CheckCatalog":
        """Return a catalog of the checks on these answers' checklists."""
        own = [checklist(item_id).values() for item_id in self.ids]
        places = np.repeat(np.arange(len(self)), list(map(len, own)))
        return CheckCatalog(**self._fields_for(places), whole=self, places=places, checks=list(chain(*own)))

    def _fields_for(self, places: Ints) -> dict[str, Any]:
        shared = {each.name: getattr(self, each.name) for each in fields(Catalog)}
        return shared | {"ids": [self.ids[place] for place in places.tolist()]}

    def item(self, position: int) -> Item | None:
        return self.items.get(self.ids[position])

    def ids_of(self, items: Bools) -> list[str]:
        return [self.ids[position] for position in np.flatnonzero(items)]

    def among(self, ids: Set[str]) -> Bools:
        """Mark the items that have one of these ids."""
        return np.fromiter(map(ids.__contains__, self.ids), bool, len(self))

    def field(self, name: str) -> list[str | None]:
        if name not in self._fields:
            self._fields[name] = [item.field(name) if item else None for item in map(self.items.get, self.ids)]
        return self._fields[name].copy()

    @cached_property
    def _fields(self) -> dict[str, list[str | None]]:
        """A cache for `field`, since the checks of every judge read the same few."""
        return {}

    def split(self, name: str, among: Bools) -> dict[str, Bools]:
        """Split the marked items by a field. Only its `MOST_SLICES` commonest values are kept, sorted by name."""
        values, code = self.encoded(name)
        sizes = np.bincount(code[among], minlength=len(values))
        commonest = sorted(np.argsort(-sizes, kind="stable")[:MAX_SLICES])
        return {values[each]: among & (code == each) for each in commonest if sizes[each]}

    def encoded(self, name: str) -> tuple[list[str], Ints]:
        """Return a field's values, sorted, and the position among them of each item's. `NO_VALUE` stands for none."""
        if name not in self._encoded_fields:
            self._encoded_fields[name] = encode(value or NO_VALUE for value in self.field(name))
        return self._encoded_fields[name]

    @cached_property
    def _encoded_fields(self) -> dict[str, tuple[list[str], Ints]]:
        """A cache for `encoded`, since every judge and criterion is split by the same few fields."""
        return {}

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """A cache for what a check reads off the items, so that it does so once for all judges and criteria."""
        return {}

    @cached_property
    def kinds(self) -> list[str]:
        """The items' own fields that sort them into a few kinds, such as a topic or a language."""
        return [name for name, own in self.few_valued.items() if all(map(names_a_kind, own))]

    @cached_property
    def few_valued(self) -> dict[str, set[str]]:
        """The items' own fields that have few values, with those values. They may be versions, levels or dates."""
        values: defaultdict[str, set[str]] = defaultdict(set)
        for item in filter(None, map(self.items.get, self.ids)):
            for name, value in describing_fields(item).items():
                if len(values[name]) <= MAX_KINDS:
                    values[name].add(as_text(value))
        return {name: own for name, own in sorted(values.items()) if len(own) <= MAX_KINDS}

    @cached_property
    def grouping(self) -> Grouping:
        """The groups that were given, and else those of the answers to one case or question."""
        return group_answers([Ties.of(self.items.get(each), self.records.get(each), each) for each in self.ids])

    @property
    def group_names(self) -> list[str | None]:
        return self.grouping.names

    @cached_property
    def groups(self) -> Ints | None:
        """A number for each item's group, or None if there are no groups. An item with none is its own group."""
        if self.grouping.key == "id" and not self.grouping.has_copies:
            return None
        return encode(("group", g) if g else ("id", i) for i, g in zip(self.ids, self.group_names, strict=True))[1]

    @cached_property
    def texts(self) -> Ints:
        """A number for each item, which it shares only with identical answers to its case."""
        numbers = np.arange(len(self))
        for same in identical_answers(self.ids, self.items, self.records, self.shown):
            numbers[[self.positions[each] for each in same]] = self.positions[same[0]]
        return numbers

    def has_input(self, position: int) -> bool:
        item, record = self.item(position), self.records.get(self.ids[position])
        return bool((item and item.input) or (record and record.input_hash))

    def _or_recorded(self, values: list[Any], name: str) -> list[Any]:
        if not self.records:
            return values
        recorded = (getattr(self.records.get(item_id), name, None) for item_id in self.ids)
        return [kept if value is None else value for value, kept in zip(values, recorded, strict=True)]

    def _lengths(self, column: str, recorded_as: str) -> Floats:
        lengths = [item.length(column) if item else None for item in map(self.items.get, self.ids)]
        return np.array(self._or_recorded(lengths, recorded_as), dtype=float)

    @cached_property
    def lengths(self) -> Floats:
        """Each answer's length, or NaN if it is unknown. Characters are counted, since some scripts have no spaces."""
        return self._lengths("output", "length")

    @cached_property
    def pair_lengths(self) -> tuple[Floats, Floats]:
        return self._lengths("output_a", "length_a"), self._lengths("output_b", "length_b")


@dataclass(frozen=True, kw_only=True)
class _Part(Catalog):
    """Some of a catalog's items. What is costly to work out is taken from the whole."""

    whole: Catalog
    places: Ints

    def encoded(self, name: str) -> tuple[list[str], Ints]:
        values, code = self.whole.encoded(name)
        return values, code[self.places]

    @cached_property
    def few_valued(self) -> dict[str, set[str]]:
        return self.whole.few_valued

    @cached_property
    def grouping(self) -> Grouping:
        whole = self.whole.grouping
        return whole._replace(names=[whole.names[place] for place in self.places.tolist()])

    @cached_property
    def groups(self) -> Ints | None:
        return None if self.whole.groups is None else self.whole.groups[self.places]

    @cached_property
    def lengths(self) -> Floats:
        return self.whole.lengths[self.places]


@dataclass(frozen=True, kw_only=True)
class CheckCatalog(_Part):
    """The checks of some answers. Each check is an item that has its answer's id, texts and fields.

    So `ids` repeat, and whatever goes by ids holds for all of an answer's checks. They are always in one group, since a
    judge that misreads an answer gets many of its checks wrong at once. `whole` is the catalog of the answers, and
    `places` has the position in it of each check's answer.
    """

    checks: list[Check]
    noun: ClassVar[str] = "check"

    @property
    def answer_codes(self) -> Ints:
        return self.places

    @cached_property
    def _check_positions(self) -> dict[tuple[str, str], int]:
        return {subject: position for position, subject in enumerate(self.subjects(np.ones(len(self), bool)))}

    def locate(self, ratings: Ratings) -> Ints:
        subjects = zip(ratings.id, ratings.check, strict=True)
        return np.fromiter(map(self._check_positions.__getitem__, subjects), np.int64, len(ratings))

    def check(self, position: int) -> Check:
        return self.checks[position]

    def subjects(self, items: Bools) -> list[tuple[str, str]]:
        return [(self.ids[position], self.checks[position].id) for position in np.flatnonzero(items).tolist()]

    @cached_property
    def points(self) -> Floats:
        return np.array([check.points for check in self.checks], float)

    @property
    def faults(self) -> Bools:
        return self.points < 0

    def as_passes(self, ratings: Ratings) -> Ratings:
        """Turn met and unmet into pass and fail, or back again. A fault that is met is a fail."""
        if not (on_faults := self.points[self.locate(ratings)] < 0).any():
            return ratings
        probabilities = ratings.probabilities.copy()
        for row in np.flatnonzero(on_faults).tolist():
            probabilities[row] = probabilities[row] and probabilities[row][::-1]
        return replace(
            ratings, value=np.where(on_faults, 1 - ratings.value, ratings.value), probabilities=probabilities
        )

    def part(self, items: Bools) -> "CheckCatalog":
        checks = list(compress(self.checks, items))
        return replace(self, ids=self.ids_of(items), places=self.places[items], checks=checks)

    @cached_property
    def groups(self) -> Ints:
        return self.places if self.whole.groups is None else self.whole.groups[self.places]


@dataclass(frozen=True)
class Rows:
    """Ratings, sorted, with the position in the catalog of each row's item."""

    ratings: Ratings
    item: Ints
    size: int

    @classmethod
    def of(cls, ratings: Ratings, catalog: Catalog) -> Self:
        item = catalog.locate(ratings)
        order = np.lexsort((ratings.order == ORDERS[1], ratings.repeat, encode(ratings.source)[1], item))
        return cls(ratings[order], item[order], len(catalog))

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(self.ratings[rows], self.item[rows], self.size)

    def renumbered(self, items: Bools) -> Self:
        """Return the rows of the marked items, for a catalog of those alone."""
        own = self[items[self.item]]
        return replace(own, item=(np.cumsum(items) - 1)[own.item], size=int(items.sum()))

    @cached_property
    def no_score(self) -> Bools:
        return np.isnan(self.ratings.value)

    @property
    def failed(self) -> Bools:
        """Marks the rows that have no score, other than those that abstain or do not apply."""
        return self.ratings.failed

    def with_status(self, status: str) -> Bools:
        found = self.no_score.copy()
        found[found] = self.ratings.status[found] == status
        return found

    def share(self, rows: Bools) -> Floats:
        """Return, for each item, the share of its rows that are marked."""
        return Votes.equal(self.item, self.ratings.value, self.size).average(rows)

    @cached_property
    def failed_share(self) -> Floats:
        return self.share(self.failed)

    @cached_property
    def present(self) -> Bools:
        """Marks the items that have a row, with a score or without."""
        return np.bincount(self.item, minlength=self.size) > 0

    @cached_property
    def votes(self) -> Votes:
        return Votes.equal(self.item[~self.no_score], self.ratings.value[~self.no_score], self.size)

    @cached_property
    def by_order(self) -> tuple[Self, Self]:
        """The rows in which a pair was shown as given, and those in which it was swapped."""
        swapped = self.ratings.order == ORDERS[1]
        return self[~swapped], self[swapped]

    def as_bytes(self, criterion: str, catalog: Catalog) -> Iterable[bytes]:
        """Yield the rows' content as bytes, from which a fingerprint is made."""
        if len(self):
            ids = map(catalog.ids.__getitem__, self.item.tolist())
            for texts in ([criterion], ids, self.ratings.source, self.ratings.order):
                yield "\0".join(texts).encode()
            yield "\0".join(filter(None, self.ratings.check)).encode()
            yield np.nan_to_num(self.ratings.value, nan=np.inf).astype("<f8").tobytes()


def cases_by_system(catalog: Catalog) -> dict[str, AnswersByCase]:
    systems: dict[str, AnswersByCase] = {}
    for position, item in enumerate(map(catalog.items.get, catalog.ids)):
        if item is None or item.system is None:
            continue
        if (case := item.case or item.group or Ties.of(item, catalog.records.get(item.id)).implied_case) is None:
            raise InputError(f'Item "{item.id}" has no case. Add a "case" column that names its question.')
        if (first := systems.setdefault(item.system, {}).setdefault(case, position)) != position:
            raise InputError(
                f'Case "{case}" occurs twice for system "{item.system}" (ids "{catalog.ids[first]}" and "{item.id}"). '
                f'Add a "case" column or, for attempts, use {Command("best-of")}.'
            )
    return dict(sorted(systems.items()))


def systems_in(items: Iterable[Item]) -> set[str]:
    """Return the systems that wrote these answers, with both of each pair's."""
    items = list(items)
    of_pairs = (item.field(column) for column in PAIR_SYSTEMS for item in items if column in item.fields)
    return set(filter(None, {*(item.system for item in items), *of_pairs}))


def systems_of_pairs(catalog: Catalog) -> tuple[list[str | None], list[str | None]]:
    """Return the system that wrote each pair's answer A, and each one's answer B. Where none is named, A and B do."""
    first, second = map(catalog.field, PAIR_SYSTEMS)
    if not (any(first) or any(second)):
        return ["A"] * len(catalog), ["B"] * len(catalog)
    return first, second


def encode(values: Iterable[Any] | NDArray[Any]) -> tuple[list[Any], Ints]:
    """Return the distinct values, sorted, and each value's position among them."""
    values = list(values)
    position = {value: code for code, value in enumerate(sorted(set(values)))}
    return list(position), np.fromiter(map(position.__getitem__, values), np.int64, len(values))


def names_a_kind(value: str) -> bool:
    """Return whether a field's value could name a kind of answer, such as a topic.

    A value with a digit is taken for a date or a version, which changes over time by itself.
    """
    return len(value) <= _MAX_KIND_LENGTH and not re.search(r"\d", value)
