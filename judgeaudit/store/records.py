"""What a run file stores, and the hashes that say whether a judgment is still current."""

import hashlib
import json
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric

READING = "."
"""Parts a key into what was sent and, where the rubric says how to read the reply, a hash of that."""

_encode = json.JSONEncoder(sort_keys=True).encode


class Setup(BaseModel):
    """All about a judge that can change its replies. It holds no credential."""

    model_config = ConfigDict(frozen=True)

    provider: str
    model: str = ""
    address: str = ""
    settings: dict[str, Any] = {}
    prompt_version: int
    fields_read: tuple[str, ...] = ()
    """The item's other columns that the judge sees, beyond its texts."""
    reads_whole_item: bool = False
    source_hash: str = ""
    """Of a judge that is a Python function."""

    def columns_read(self, item: Item) -> list[Any]:
        """What the judge sees of an item, beyond its texts."""
        if self.reads_whole_item:
            return [item.model_dump(mode="json", exclude_defaults=True)]
        return [item.field(name) for name in self.fields_read]

    def hash(self) -> str:
        # Defaults are left out so that a field added later keeps old judgments current.
        return digest(self.model_dump(exclude_defaults=True))


class PlannedJudgment(NamedTuple):
    """One score that was asked for. Judgments with the same key share a call."""

    criterion: str
    wording_hash: str
    item: str
    text_hash: str
    repeat: int
    shown_order: str
    variant: str
    key: str


class VariantRecord(NamedTuple):
    """One item under one dose of a probe."""

    item: str
    probe: str
    dose: str
    expect: str
    original: str
    changed: str
    """This and `original` are the `variant` of the judgments to compare."""
    texts: dict[str, str]
    """The changed answer, by the item's column."""


class Attempt(NamedTuple):
    """What one request brought back."""

    status: str
    explanation: str = ""
    """The judge's reason or, for a failure, its cause."""
    score: str | None = None
    """As a label. A pairwise one names the original answer."""
    retryable: bool = False
    reply: str | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    output_mode: str = "json_schema"
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    """Like `cached_tokens`, a part of `input_tokens`."""
    output_tokens: int | None = None
    latency: float | None = None
    cost: float | None = None


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:32]


def wording_hash(rubric: Rubric, criterion: Criterion) -> str:
    """Covers what a judge reads of the rubric; gates, `pass_at` and the claim are no part of it."""
    scale = criterion.scale.model_dump()
    own = rubric.prompt_for(criterion).model_dump(exclude_none=True)
    examples = [example.model_dump(exclude={"id"}, exclude_none=True) for example in criterion.examples]
    # Left out when unset, so that rubrics without them keep their hash.
    meaning = criterion.model_dump(include={"higher_is_better", "allow_not_applicable"}, exclude_defaults=True)
    optional = filter(None, (own, examples, meaning))
    return digest(rubric.instructions, criterion.name, criterion.question, scale, criterion.levels, *optional)


def text_hash(item: Item, setup: Setup) -> str:
    """Covers what this judge reads of the item."""
    asked = [(turn.role, turn.content) for turn in item.input] if isinstance(item.input, tuple) else item.input
    fields = setup.columns_read(item)
    return digest(asked, item.context, item.reference, item.output, item.output_a, item.output_b, fields)
