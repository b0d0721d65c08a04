"""A labelling sheet, and the key that ties each of its rows to an answer and to the way it was drawn.

A key is a prefix and then unpadded URL-safe base64 of a checksum and a masked payload. The payload is a `SheetKey` as a
JSON list, less any last fields that are unset. The checksum is the first four bytes of its SHA-256, and the mask is XOR
with the checksum's SHAKE-128 stream.
"""

import base64
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from judgeaudit.core.content import Image, Shown, as_plain_text
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion, Rubric

KEY_COLUMN = "sheet_key"
KEY_PREFIXES = ("ja1_", "ja2_")
"""One for each format; the last is written. Starting with letters, a key is no number, date or formula."""
_CHECK_BYTES = 4


class Stratum(NamedTuple):
    judge: str
    criterion: str
    band: int
    all_bands: str
    """A digest of every item's band at the time of the draw."""


class AsReviewed(NamedTuple):
    """A row as it was written."""

    label: str
    cells: str
    """A digest of those that a reader may type in."""


class SheetKey(NamedTuple):
    id: str
    answer: str | None
    where: dict[str, list[str]]
    stratum: Stratum | None
    """None in a simple random sample."""
    questions: Mapping[str, Question] = {}
    """What the rater was asked, by the `name_key` of each criterion. Format 1 has none."""
    input: str | None = None
    """A hash. Format 1 has none."""
    routed: bool = False
    """It is on the sheet because a judge left it to people, and by no random draw."""
    reviewed: AsReviewed | None = None
    """Only on a sheet from `review`."""
    kind: Literal["conflict", "sequential"] | None = None
    """Of the raters' conflicts, which does not show the judge; or from `label`, which stops on the result."""

    @property
    def shows_the_judge(self) -> bool:
        return self.reviewed is not None and self.kind != "conflict"

    @property
    def was_drawn(self) -> bool:
        return not self.routed and self.reviewed is None

    def encode(self) -> str:
        fields = self if self.kind else self[:-1] if self.reviewed else self[:-2]
        plain = json.dumps(fields, separators=(",", ":"), sort_keys=True).encode()
        check = hashlib.sha256(plain).digest()[:_CHECK_BYTES]
        return KEY_PREFIXES[-1] + base64.urlsafe_b64encode(check + _masked(plain, check)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        """Raises ValueError on anything but a whole key of a known format."""
        if not text.startswith(KEY_PREFIXES):
            raise ValueError("the format is unknown")
        packed = base64.urlsafe_b64decode(text.partition("_")[2] + "==")
        check = packed[:_CHECK_BYTES]
        plain = _masked(packed[_CHECK_BYTES:], check)
        if hashlib.sha256(plain).digest()[:_CHECK_BYTES] != check:
            raise ValueError("the checksum differs")
        return cls(*_KEY.validate_json(plain))


_KEY = TypeAdapter(SheetKey)


def _masked(data: bytes, check: bytes) -> bytes:
    """No secret: it only keeps the keys of one system or band from looking alike."""
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_128(check).digest(len(data)), strict=True))


RUBRIC_TAB = "Rubric"


def text_header(column: str, taken: Collection[str]) -> str:
    """A criterion may be called "context"; the text then gives way."""
    return f"{column}_text" if column in taken else column


@dataclass(frozen=True)
class SheetRow:
    shown_id: str
    key: str
    shown: Mapping[str, Sequence[Shown]]
    """By column. The user's own columns follow the context."""
    swapped: bool
    """Whether the page shows a pair's second answer first."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """By column, those that it had on an earlier sheet, as the scale's own labels."""
    note: str = ""

    def text(self, column: str) -> str:
        return as_plain_text(self.shown.get(column, ()))

    @property
    def images(self) -> list[Image]:
        return [image for steps in self.shown.values() for step in steps for image in step.images]


@dataclass(frozen=True)
class Sheet:
    rubric: Rubric
    criteria: Mapping[str, Criterion]
    """By the column that takes their labels."""
    rows: tuple[SheetRow, ...]
    rater: str | None = None
