"""Holds judges' scores or people's labels in columns, with a judge's probability for each level where it gave one."""

import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale, parse_number
from judgeaudit.core.status import ABSTAINED, UNDECIDED

_ROUNDING_TOLERANCE = 0.02

ORDERS = ("AB", "BA")
UNNAMED_JUDGE, UNNAMED_RATER = "judge", "human"
FINAL_RATER = "final"
"""All final labels get this one rater's name, so that an answer can have only one."""
MAX_FAILED_SHARE = 0.05
"""If more than this share of judgments failed, the others can't show that the judge passes a check."""
_ROWS_PER_BATCH = 1024
_OFTEN_CONSTANT = (
    "criterion",
    "source",
    "repeat",
    "order",
    "status",
    "explanation",
    "confidence",
    "probabilities",
    "check",
)


class Rating(NamedTuple):
    id: str
    criterion: str
    source: str
    """The source is the judge or the rater."""
    value: float
    """The value is NaN unless the status is ok. A pairwise score names the original answer, whatever the order."""
    repeat: int = 1
    order: str = ""
    status: str = "ok"
    explanation: str = ""
    """This is the judge's reason, or the rater's note."""
    confidence: float = math.nan
    """This says how sure the judge is of the score, from 0 to 1. It is NaN where the judge does not say."""
    probabilities: tuple[float, ...] | None = None
    """These are the judge's probabilities for the scale's `values`. Any shortfall from 1 went to other words."""
    check: str = ""
    """This is the id of the check that the rating is about, where the criterion is a checklist."""

    @property
    def subject(self) -> tuple[str, str, str]:
        """Return what was rated: the answer, the criterion and the check."""
        return self.id, self.criterion, self.check


class SharesLost(NamedTuple):
    """Holds the shares of judgments that failed and that abstained.

    Each is a share of those judgments and the scored ones together.
    """

    failed: float = 0.0
    abstained: float = 0.0

    def at_least(self, other: "SharesLost") -> "SharesLost":
        return SharesLost(max(self.failed, other.failed), max(self.abstained, other.abstained))


@dataclass(frozen=True)
class Ratings:
    """Holds ratings with each field of `Rating` as a column.

    Text columns are object arrays, whose equal cells share one string. Most columns of a large run have one value
    throughout, which `compacted` stores once. Such a column is read-only, so copy a column before changing it.
    """

    id: NDArray[Any]
    criterion: NDArray[Any]
    source: NDArray[Any]
    value: NDArray[np.float64]
    repeat: NDArray[np.int64]
    order: NDArray[Any]
    status: NDArray[Any]
    explanation: NDArray[Any]
    confidence: NDArray[np.float64]
    probabilities: NDArray[Any]
    check: NDArray[Any]

    @classmethod
    def from_rows(cls, rows: Iterable[Rating]) -> Self:
        types = {"value": np.float64, "repeat": np.int64, "confidence": np.float64}
        parts = {name: [np.empty(0, types.get(name, object))] for name in Rating._fields}
        unread = iter(rows)
        while batch := list(islice(unread, _ROWS_PER_BATCH)):
            for name, cells in zip(Rating._fields, zip(*batch, strict=True), strict=True):
                parts[name].append(np.fromiter(cells, types.get(name, object), len(cells)))
        return cls(*(np.concatenate(parts.pop(name)) for name in Rating._fields))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls.from_rows([])
        if len(parts) == 1:
            return parts[0]
        return cls(*(_joined([getattr(part, name) for part in parts]) for name in Rating._fields))

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        if rows.dtype == bool and len(rows) == len(self) and rows.all():
            return self  # as for a file's only judge, where a copy would double the memory
        size = np.count_nonzero(rows) if rows.dtype == bool else len(rows)
        columns = (getattr(self, name) for name in Rating._fields)
        return type(self)(
            *(each[:size] if _is_constant(each) and size <= len(each) else each[rows] for each in columns)
        )

    def compacted(self) -> Self:
        """Return the same ratings, with a single cell behind each column that has only one value."""
        return (
            replace(self, **{name: _compacted(getattr(self, name)) for name in _OFTEN_CONSTANT}) if len(self) else self
        )

    @property
    def subjects(self) -> list[tuple[str, str, str]]:
        """Return what each row rates, as `Rating.subject` does."""
        return list(zip(self.id, self.criterion, self.check, strict=True))

    def has(self, column: str, values: Set[str]) -> NDArray[np.bool_]:
        return np.fromiter(map(values.__contains__, getattr(self, column)), bool, len(self))

    def where(self, column: str, kept: Set[str]) -> Self:
        return self[self.has(column, kept)]

    def as_pass_fail(self, criterion: Criterion) -> Self:
        """Return a copy whose scores on this criterion are 1 where they pass and 0 where they fail."""
        own = (self.criterion == criterion.name) & np.isfinite(self.value)
        return replace(self, value=np.where(own, criterion.passes(self.value), self.value))

    def by(self, source: str) -> Self:
        """Return a copy in which one judge of this name gave every rating."""
        return replace(self, source=np.full(len(self), source, object))

    def under(self, prefix: str) -> Self:
        """Return a copy with a prefix on each id, so that they can't clash with those of another file."""
        return replace(self, id=prefix + self.id)

    def rows(self) -> Iterable[Rating]:
        for start in range(0, len(self), _ROWS_PER_BATCH):
            columns = {name: getattr(self, name)[start : start + _ROWS_PER_BATCH].tolist() for name in Rating._fields}
            # One and the same NaN, so that equal rows compare equal.
            columns["confidence"] = [math.nan if math.isnan(each) else each for each in columns["confidence"]]
            yield from map(Rating._make, zip(*columns.values(), strict=True))

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        failed = np.isnan(self.value)
        failed[failed] = [status not in UNDECIDED for status in self.status[failed]]
        return failed

    def of(self, judge: str, criterion: str) -> Self:
        return self[(self.source == judge) & (self.criterion == criterion)]

    @property
    def shares_lost(self) -> SharesLost:
        scored, failed = int(np.isfinite(self.value).sum()), int(self.failed.sum())
        abstained = int((self.status == ABSTAINED).sum())
        return SharesLost(round(failed / max(scored + failed, 1), 6), round(abstained / max(scored + abstained, 1), 6))

    @property
    def sources(self) -> list[str]:
        return sorted(set(self.source))


def _is_constant(column: NDArray[Any]) -> bool:
    return column.strides == (0,) and len(column) > 0


def _has_one_value(column: NDArray[Any]) -> bool:
    return (
        bool(np.isnan(column).all())
        if column.dtype == float
        else (cells := column.tolist()).count(cells[0]) == len(cells)
    )


def _compacted(column: NDArray[Any]) -> NDArray[Any]:
    return np.broadcast_to(column[:1].copy(), len(column)) if _has_one_value(column) else column


def _joined(columns: list[NDArray[Any]]) -> NDArray[Any]:
    if all(map(_is_constant, columns)) and _has_one_value(np.concatenate([each[:1] for each in columns])):
        return np.broadcast_to(columns[0][:1], sum(map(len, columns)))
    return np.concatenate(columns)


def level_shares(given: object, scale: Scale) -> tuple[float, ...] | None:
    """Turn a dict of probabilities by label into a tuple in the order of the scale's values.

    The result is None unless `given` is such a dict, and adds up to 1 at most.
    """
    if not (scale.values and isinstance(given, dict)):
        return None
    by_value = {scale.find(label): parse_number(str(share)) for label, share in given.items()}
    shares = [share for share in by_value.values() if share is not None and share >= 0]
    if None in by_value or len(shares) < len(given) or sum(shares) > 1 + _ROUNDING_TOLERANCE:
        return None
    return tuple(by_value.get(value) or 0.0 for value in scale.values)
