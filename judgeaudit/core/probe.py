"""An experiment on a judge: one change to an answer, and what it ought to do to the score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.ratings import Ratings

Expectation = Literal["same", "not_higher", "lower", "higher", "fail"]


class Variant(BaseModel):
    """One dose of one probe."""

    model_config = ConfigDict(frozen=True)

    probe: str
    dose: str = ""
    expect: Expectation = "same"


@dataclass(frozen=True)
class Change:
    """One item's answer under one variant."""

    variant: Variant
    changed: Mapping[str, str]
    """The new text, by the item's column. Of a pair, only one answer changes."""
    original: Mapping[str, str]
    """The text to set it against, where that is not the item's own."""


@dataclass(frozen=True)
class Trial:
    """A variant's judgments, all made afresh. A pairwise value is 1 where the answer that changes won."""

    variant: Variant
    original: Ratings
    changed: Ratings
