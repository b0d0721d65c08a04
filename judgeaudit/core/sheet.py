"""A labelling sheet, and the key that ties each of its rows to an answer and to the way it was drawn.

A key is a prefix and then unpadded URL-safe base64 of a checksum and a masked payload. The payload is a `SheetKey` as a
JSON list, less any last fields that are unset. The checksum is the first four bytes of its SHA-256, and the mask is XOR
with the checksum's SHAKE-128 stream.
"""

import base64
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from judgeaudit.core.checklist import Check
from judgeaudit.core.content import Image, Shown, as_plain_text
from judgeaudit.core.digest import digest
from judgeaudit.core.item import Item
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion, Rubric

KEY_COLUMN = "sheet_key"
KEY_PREFIXES = ("ja1_", "ja2_")
"""Each format has a prefix, and the last is written. Letters keep a key from being read as a number or formula."""
_CHECK_BYTES = 4

RUBRIC_TAB = "Rubric"
CHECK_TEXT_COLUMN = "check_text"
"""This column shows a rater the requirement that a row is about. It is never read back."""
PATTERN_COLUMN = "pattern"
"""On a review sheet, this column has the patterns that a mistake is in. It is never read back."""

BLIND_SCORE_COLUMN, ASKED_COLUMN = "blind_score", "asked"
"""A labels file gains these once a rater has been shown the judge's scores.

The first holds a label as it stood then. The second is false on a row that only records an answer that they were shown.
"""
UNSAVED_STEM = "unsaved-labels"
"""The served page downloads the labels that it could not save under this name."""
SWAPPED_NOTE = "[Written with the two answers swapped: A, or the first, here means B, and B means A.] "
"""This starts a note on a pair that was shown swapped. A label is mapped back, but a rater's words can't be."""


def is_served_swapped(item_id: str, rater: str) -> bool:
    """Say whether the served page shows this rater a pair's second answer first."""
    return int(digest(["sides", item_id, rater]), 16) % 2 == 1


def as_swapped(note: str) -> str:
    return note if not note or note.startswith(SWAPPED_NOTE) else SWAPPED_NOTE + note


class Stratum(NamedTuple):
    """The band of a judge's scores from which a row of a stratified sample was drawn."""

    judge: str
    criterion: str
    band: int
    all_bands: str
    """A digest of every item's band at the time of the draw."""


class AsReviewed(NamedTuple):
    """A row of a review sheet as it was written, so that later edits can be noticed."""

    label: str
    cells: str
    """A digest of the cells that a reviewer may type in."""


class ForComparison(NamedTuple):
    """How a row was drawn to settle a comparison of systems."""

    unit: Literal["case", "pair", "turn"]
    """What was drawn at random: a whole case, a pair with the baseline on one side, or an answer of each system."""
    systems: tuple[str, ...]
    """The `opaque_name` of each system in the draw. A label also counts for their identical answers to its case."""
    is_partial: bool
    """Whether some scored answers had no chance of a label, as two identical answers have none."""


class ShownCheck(NamedTuple):
    """The check that a row asked about, as it was then."""

    id: str
    text_hash: str | None

    @classmethod
    def of(cls, check: Check) -> Self:
        return cls(check.id, check.text_hash)

    @property
    def name(self) -> str:
        """Return a name that tells it from every other wording under the same id."""
        return f"{self.id} (wording {self.text_hash})"


class Order(NamedTuple):
    """A random order of all possible ids, or of cases. `purpose` keeps each use of one seed independent."""

    purpose: str
    seed: int
    by_case: bool = False

    def position(self, name: str) -> str:
        return digest([self.purpose, self.seed, name])


class Place(NamedTuple):
    """Where a row stood among the answers that it was drawn from, which shows later on whether more have come."""

    pool: str
    """A digest of the ids that the draw speaks for."""
    pool_size: int
    """It was drawn from this many answers."""
    part_of: int | None = None
    """If those were a random part of the items, as when only a sample was scored, this counts the items."""
    order: Order | None = None
    """The order in which it was drawn, if that does not change as answers are added."""
    ahead: int = 0
    """This many of those answers came before it in that order."""


def opaque_name(name: str) -> str:
    """Return a stand-in for an id or a system's name, which tells a rater nothing of it."""
    return f"item-{digest(name)}"


class SheetKey(NamedTuple):
    """What one row of a sheet showed and asked, and how it was drawn."""

    id: str
    answer: str | None
    """The hash of the answer that was shown, if it is known."""
    where: dict[str, list[str]]
    stratum: Stratum | None
    """The stratum is None in a simple random sample."""
    questions: Mapping[str, Question] = {}
    """What the rater was asked, by the `name_key` of each criterion. It is empty if that is not known."""
    input: str | None = None
    """The hash of the input, tool calls and images that were shown, if it is known."""
    routed: bool = False
    """Whether the row is on the sheet because a judge left it to people, and by no random draw."""
    reviewed: AsReviewed | None = None
    """Only a row of a review sheet has this."""
    kind: Literal["conflict", "sequential", "second", "lowest"] | None = None
    """The kind is "conflict" on a sheet of raters' disputes, which does not show the judge.

    It is "sequential" in a labelling session, which stops as soon as the result is clear. It is "second" on a blind
    sheet of answers whose one label differs from the judge's score, mixed with others. It is "lowest" on a sheet of the
    answers that a judge likes least.
    """
    text_only: bool = False
    """Whether the row comes from a sheet that showed no tool call or image."""
    compared: ForComparison | None = None
    """Only a row that was drawn for a comparison has this. In the page, its `id` is then an `opaque_name`."""
    check: ShownCheck | None = None
    """Only a row that asks about a check has this."""
    band_sizes: tuple[tuple[int, int], ...] | None = None
    """Each band and its size at the draw, where the strata go by a score that changes with the weights of its parts."""
    place: Place | None = None
    """Only a row that was drawn at random has this, and none from an earlier release does."""

    @property
    def shows_the_judge(self) -> bool:
        return self.reviewed is not None and self.kind != "conflict"

    def showed_only_text(self, item: Item) -> bool:
        """Return whether the sheet left out this item's tool calls and images, which `input` would have covered."""
        return self.text_only or (self.input is None and item.input is not None)

    @property
    def was_drawn(self) -> bool:
        return not self.routed and self.reviewed is None and self.kind != "lowest"

    def for_check(self, check: Check | None) -> Self:
        """Return the key of the row that asks about this check of the same answer, or about the whole answer."""
        return self._replace(check=check and ShownCheck.of(check))

    def encode(self) -> str:
        fields = list(self)
        while len(fields) > self._fields.index("reviewed") and not fields[-1]:
            fields.pop()
        plain = json.dumps(fields, separators=(",", ":"), sort_keys=True).encode()
        check = hashlib.sha256(plain).digest()[:_CHECK_BYTES]
        return KEY_PREFIXES[-1] + base64.urlsafe_b64encode(check + _masked(plain, check)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        """Read a key of any format. Raise ValueError on anything but a whole key of a known one.

        A key of format 1 ends after `stratum`, and its sheet left out tool calls and images. It is read as a key whose
        questions and input are not known, and which is `text_only`.
        """
        if not text.startswith(KEY_PREFIXES):
            raise ValueError("the format is unknown")
        # On a sheet's last row, the file's seal follows a full stop.
        packed = base64.urlsafe_b64decode(text.partition("_")[2].partition(".")[0] + "==")
        check = packed[:_CHECK_BYTES]
        plain = _masked(packed[_CHECK_BYTES:], check)
        if hashlib.sha256(plain).digest()[:_CHECK_BYTES] != check:
            raise ValueError("the checksum differs")
        key = cls(*_KEY_ADAPTER.validate_json(plain))
        return key._replace(text_only=True) if text.startswith(KEY_PREFIXES[0]) else key


_KEY_ADAPTER = TypeAdapter(SheetKey)


def _masked(data: bytes, check: bytes) -> bytes:
    """Mask or unmask a payload. This hides no secret: it only keeps one system's or band's keys from looking alike."""
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_128(check).digest(len(data)), strict=True))


@dataclass(frozen=True)
class SheetCheck:
    """One check of an answer on a sheet. `labels` and `note` are from an earlier sheet, as the answer's own are."""

    check: Check
    key: str
    labels: Mapping[str, str] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class SheetRow:
    """One answer on a sheet. If it has `checks`, it takes a line of the file for each."""

    shown_id: str
    key: str
    shown: Mapping[str, Sequence[Shown]]
    """The steps to show, by column. The user's own columns follow the context."""
    swapped: bool
    """Whether the page shows a pair's second answer first."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The labels that the row had on an earlier sheet, by column, in the scale's own words."""
    note: str = ""
    checks: tuple[SheetCheck, ...] = ()

    def with_key(self, key: SheetKey) -> Self:
        """Return the row with another key, which its checks share."""
        checks = tuple(replace(each, key=key.for_check(each.check).encode()) for each in self.checks)
        return replace(self, key=key.encode(), checks=checks)

    def text(self, column: str) -> str:
        return as_plain_text(self.shown.get(column, ()))

    @property
    def images(self) -> list[Image]:
        return [image for steps in self.shown.values() for step in steps for image in step.images]


@dataclass(frozen=True)
class Sheet:
    rubric: Rubric
    criteria: Mapping[str, Criterion]
    """The criteria, each by the column that takes its labels."""
    rows: tuple[SheetRow, ...]
    rater: str | None = None

    @property
    def has_checks(self) -> bool:
        return any(criterion.scale.per_check for criterion in self.criteria.values())


def text_header(column: str, taken: Collection[str]) -> str:
    """Return the header for a column of text, which gives way to a criterion of the same name, such as "context"."""
    return f"{column}_text" if column in taken else column
