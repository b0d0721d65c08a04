"""What a run file stores, and the hashes that say whether a judgment is still current."""

import hashlib
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Scale
from judgeaudit.store.schema import JOIN_OUTCOME

READING = "."
"""Parts a key into what was sent and, where the rubric says how to read the reply, a hash of that."""

KIND_KEY = "command"
PARSER_KEY, PARSER = "parser", 2
"""Raise this when a reply may read differently than before: those that are stored are then read again."""
NOT_YET_READ = "The reply is stored but not read, since score_pattern is slow."
_SAMPLING_SETTINGS = ("temperature", "max_tokens")
_MEANING_KEYS = ("higher_is_better", "allow_not_applicable")
_encode = json.JSONEncoder(sort_keys=True).encode


class Setup(BaseModel):
    """All about a judge that can change its replies. It holds no credential."""

    model_config = ConfigDict(frozen=True)

    provider: str
    model: str = ""
    address: str = ""
    settings: dict[str, Any] = {}
    params: dict[str, Any] = {}
    """The request fields that the user added."""
    prompt_version: int
    fields_read: tuple[str, ...] = ()
    """The item's other columns that the judge sees, beyond its texts."""
    reads_whole_item: bool = False
    source_hash: str = ""
    """Of a judge that is a Python function."""
    probabilities: bool = False
    """Log-probabilities are asked for, on the criteria that have levels."""

    def columns_read(self, item: Item) -> list[Any]:
        """What the judge sees of an item, beyond its texts."""
        if self.reads_whole_item:
            return [item.model_dump(mode="json", exclude={"contents"}, exclude_defaults=True)]
        return [item.field(name) for name in self.fields_read]

    def without_sampling(self) -> "Setup":
        """Equal for two setups that ask one model, whatever their temperatures and token limits."""
        settings = {name: value for name, value in self.settings.items() if name not in _SAMPLING_SETTINGS}
        return self.without_probabilities().model_copy(update={"settings": settings})

    def without_probabilities(self) -> "Setup":
        return self.model_copy(update={"probabilities": False})

    def asks_probabilities(self, criterion: Criterion) -> bool:
        return self.probabilities and criterion.scale.values is not None

    def hash(self) -> str:
        # Defaults are left out so that a field added later keeps old judgments current.
        return digest(self.model_dump(exclude_defaults=True))


CommandKind = Literal["score", "probe", "tune"]


class Command(NamedTuple):
    """What one command brings to a run file. Writing a batch is scoring."""

    kind: CommandKind
    judge: str
    setup: Setup
    rubric: Rubric
    items: Mapping[str, Item]

    def setup_json(self) -> str:
        """With the kind and the parser, which are no part of its hash, and which the first release passes over."""
        unused = {name for name in ("params", "probabilities") if not getattr(self.setup, name)}
        setup = self.setup.model_dump(mode="json", exclude=unused)
        return json.dumps(setup | {KIND_KEY: self.kind, PARSER_KEY: PARSER}, separators=(",", ":"))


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
    logprobs: str | None = None
    """JSON: tokens of the reply, with what else the model weighed at each. None if the server sent none."""
    probabilities: str | None = None
    """JSON: by label, as `score` is. Only an attempt with a score has them."""


ATTEMPT_COLUMNS = ", ".join(Attempt._fields)
WHOLE_REPLY_STATUSES = "('ok', 'unparsed', 'off_scale', 'abstained', 'not_applicable')"
"""As SQL. A reply with one of these can be read again."""


def as_rereading(attempt: Attempt) -> Attempt:
    """A row that is no request: it gives a new reading of the reply before it, which keeps the text and the cost."""
    row = Attempt(attempt.status, attempt.explanation, attempt.score, output_mode="reread", cost=0.0)
    return (
        row if attempt.score is None else row._replace(logprobs=attempt.logprobs, probabilities=attempt.probabilities)
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:32]


def meaning_of(criterion: Criterion) -> list[dict[str, bool]]:
    """What a hash must cover of how a reply is understood. Nothing at the defaults, so that older hashes stand."""
    meaning = criterion.model_dump(include=set(_MEANING_KEYS), exclude_defaults=True)
    return [meaning] if meaning else []


def rubric_json(rubric: Rubric) -> str:
    """As it is stored. The first release refuses keys that it does not know, so later ones appear only when used."""
    unused: dict[int, Any] = {}
    for position, criterion in enumerate(rubric.criteria):
        used = criterion.model_dump(exclude_defaults=True)
        unused[position] = {key: True for key in (*_MEANING_KEYS, "shows", "must_catch", "guidance") if key not in used}
        if "share" not in used.get("gates", {}):
            unused[position]["gates"] = {"share": True}
    return rubric.model_dump_json(exclude={"criteria": unused, **({} if rubric.split else {"split": True})})


def wording_hash(rubric: Rubric, criterion: Criterion) -> str:
    """Covers what a judge reads of the rubric; gates, `pass_at` and the claim are no part of it."""
    scale = criterion.scale.model_dump()
    own = rubric.prompt_for(criterion).model_dump(exclude_none=True)
    examples = [example.model_dump(exclude={"id"}, exclude_none=True) for example in criterion.examples]
    # Left out when unset, so that rubrics without them keep their hash.
    optional = filter(None, (own, examples, *meaning_of(criterion), criterion.shows, criterion.guidance))
    return digest(rubric.instructions, criterion.name, criterion.question, scale, criterion.levels, *optional)


def wordings_of(rubric: Rubric) -> dict[str, str]:
    """Each criterion's `wording_hash`, by its name."""
    return {criterion.name: wording_hash(rubric, criterion) for criterion in rubric.criteria}


def text_hash(item: Item, setup: Setup, own_columns: Iterable[str] = ()) -> str:
    """Covers what this judge reads of the item, on a criterion that shows `own_columns`."""
    beyond = {column: content.outline for column, content in item.contents.items()}
    beside = {name: item.field(name) for name in own_columns}
    of_columns = columns_hash(item, setup)
    return digest(of_columns, beyond, beside) if beyond or beside else of_columns


def columns_hash(item: Item, setup: Setup) -> str:
    """What `text_hash` was in the first release, which showed a trace or passages as raw JSON."""
    asked = [(turn.role, turn.content) for turn in item.input] if isinstance(item.input, tuple) else item.input
    fields = setup.columns_read(item)
    return digest(asked, item.context, item.reference, item.output, item.output_a, item.output_b, fields)


LEAST_COVERED = 0.5
"""With less on all the levels together, one level's share of that says little of how sure the judge is."""
_DIGITS = 9


def probabilities_json(by_level: Mapping[float, float], scale: Scale) -> str:
    """A server's rounding, or that done here, never takes the sum past 1."""
    total = max(1.0, sum(by_level.values()))
    shares = {scale.label(level): round(share / total, _DIGITS) for level, share in by_level.items()}
    largest = max(shares, key=shares.__getitem__)
    while sum(shares.values()) > 1:
        shares[largest] = round(shares[largest] - 10**-_DIGITS, _DIGITS)
    return json.dumps(shares, separators=(",", ":"))


def covered_by(stored: str) -> float:
    return float(sum(json.loads(stored).values()))


def confidence_and_probabilities(stored: str, score: float, scale: Scale) -> tuple[float, tuple[float, ...]]:
    by_label = json.loads(stored)
    probabilities = tuple(float(by_label[scale.label(level)]) for level in scale.values or ())
    covered = sum(probabilities)
    return by_label[scale.label(score)] / covered if covered >= LEAST_COVERED else math.nan, probabilities


def plan_probabilities(db: sqlite3.Connection) -> Iterator[tuple[str, bool, str | None]]:
    """For each of the plan's scores: its criterion, whether log-probabilities came with it, and what they gave."""
    return db.execute(
        f"SELECT criterion, logprobs IS NOT NULL, probabilities FROM plan AS asked {JOIN_OUTCOME} WHERE status = 'ok'"
    )
