"""What every platform's file is read into: spans, which hold the texts, and the scores that were given to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from judgeaudit.inputs.importers.platforms.records import from_cell

Giver = Literal["judge", "person", "unknown"]
Moment = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]
"""These platforms keep their times in UTC, and some leave the offset out."""
InACell = BeforeValidator(from_cell)
Metadata = Annotated[
    dict[str, Any], BeforeValidator(lambda given: own if isinstance(own := from_cell(given), dict) else {})
]
_MODEL_KEYS = ("judge_model", "model", "model_name", "ls_model_name")


@dataclass(frozen=True, kw_only=True)
class LoggedSpan:
    record: int
    id: str
    trace: str = ""
    parent: str = ""
    """The `id` of the span that it is a step of. Empty for a whole answer."""
    kind: str = ""
    """In lower case. "tool" and "retriever" mean something here."""
    name: str = ""
    input: Any = None
    output: Any = None
    error: str = ""
    reference: Any = None
    context: Any = None
    time: datetime | None = None
    session: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class LoggedScore:
    """A judge's score or a person's label."""

    record: int
    target: str
    """The `id` of its span."""
    criterion: str
    source: str
    """The platform's word for where it came from."""
    giver: Giver
    name: str = ""
    """Of the judge or the rater."""
    value: Any = None
    word: str = ""
    """Where the platform keeps a label beside the number."""
    comment: str = ""
    failed: bool = False
    corrects: bool = False
    """It was given in answer to a judge's score."""
    time: datetime | None = None
    trace: str = ""
    session: str = ""
    key: str = ""
    """The platform's own id, by which a score that is on two pages counts once."""

    @property
    def has_a_value(self) -> bool:
        return bool(self.word) or (self.value not in (None, "") and self.value == self.value)

    @property
    def order(self) -> tuple[float, int]:
        return self.time.timestamp() if self.time else 0, self.record


@dataclass
class PlatformLog:
    tool: str
    record: str = "row"
    spans: list[LoggedSpan] = field(default_factory=list)
    scores: list[LoggedScore] = field(default_factory=list)
    half_corrections: int = 0
    """Those of which the judge's score or the person's label is not in the file."""
    why_ask: str = "which may be a judge or a person"
    """Said of a source whose giver is unknown."""
    notes: list[str] = field(default_factory=list)


def model_in(*metadata: Mapping[str, Any]) -> str:
    return next((each[key] for each in metadata for key in _MODEL_KEYS if isinstance(each.get(key), str)), "")
