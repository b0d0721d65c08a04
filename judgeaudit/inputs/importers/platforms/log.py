"""What every platform's file is read into: spans, which hold the texts, and the scores that were given to them."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.inputs.content.model_names import looks_like_a_model
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import unpack_data

SourceKind = Literal["judge", "person", "unknown"]
_MODEL_KEYS = ("judge_model", "model", "model_name", "ls_model_name")
_RATER_KEYS = ("rater", "annotator", "reviewer", "labeler", "labeller")
_VERSION_KEYS = ("evaluator_version_id", "evaluator_version", "scorer_version", "judge_version", "job_configuration_id")
_HINT_KEYS = ("version", "prompt_version", "rule_id")
_DIRECTIONS = {"minimize": True, "maximize": False}
_SEPARATORS = re.compile(r"[\s_-]")


def from_json(cell: Any) -> Any:
    """Parse an input or output that a platform keeps as JSON text. Other text, or JSON cut short, stays as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            pass
    return cell


def respelled(record: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Return a record with these names for its keys, where a spreadsheet has changed their case or separators."""
    return {_spelling(key, names): cell for key, cell in record.items()}


@lru_cache(maxsize=4096)
def _spelling(key: str, names: tuple[str, ...]) -> str:
    plain = _SEPARATORS.sub("", key).casefold()
    return next((name for name in names if _SEPARATORS.sub("", name) == plain), key)


Moment = Annotated[
    datetime, BeforeValidator(from_json), AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))
]
"""These platforms keep their times in UTC. Some leave the offset out, and some write a CSV cell as a JSON string."""
InACell = BeforeValidator(unpack_data)
Metadata = Annotated[
    dict[str, Any], BeforeValidator(lambda given: own if isinstance(own := unpack_data(given), dict) else {})
]


@dataclass(frozen=True, kw_only=True)
class LoggedSpan:
    """A whole answer, or one step of it."""

    record: int
    id: str
    trace: str = ""
    parent: str = ""
    """The `id` of the span that this one is a step of. It is empty for a whole answer."""
    kind: str = ""
    """The span's type, in lower case. Only "tool" and "retriever" are treated specially."""
    name: str = ""
    input: Any = None
    output: Any = None
    sent: Sequence[Any] = ()
    """The messages that the model was sent, or only its system prompt, where they are logged apart from the input."""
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
    given_by: SourceKind
    name: str = ""
    """The name of the judge or the rater."""
    version: str = ""
    """What tells two judges or two raters of one name apart, such as a digest of the scorer's definition."""
    hint: str = ""
    """Like `version`, but it may describe the answer instead. It counts only where one answer has two."""
    lower_is_better: bool | None = None
    """Which way its number runs, if the platform says."""
    value: Any = None
    word: str = ""
    """The label that the platform keeps beside the number, if any."""
    comment: str = ""
    failed: bool = False
    corrects: bool = False
    """Whether it was given as a correction of a judge's score."""
    time: datetime | None = None
    trace: str = ""
    session: str = ""
    key: str = ""
    """The platform's own id, by which a score that is on two pages counts once."""

    @property
    def has_a_value(self) -> bool:
        return bool(self.word) or (self.value not in (None, "") and self.value == self.value)

    @property
    def answer(self) -> tuple[str, str]:
        return self.target, name_key(self.criterion)

    @property
    def order(self) -> tuple[float, int]:
        return self.time.timestamp() if self.time else 0, self.record


@dataclass
class PlatformLog:
    """The spans and scores in one file."""

    tool: str
    record: str = "row"
    spans: list[LoggedSpan] = field(default_factory=list)
    scores: list[LoggedScore] = field(default_factory=list)
    lower_is_better: dict[str, bool | None] = field(default_factory=dict)
    """By criterion, what the platform's settings say of scores that do not say it themselves."""
    half_corrections: int = 0
    """The number of corrections for which the judge's score or the person's label is not in the file."""
    why_ask: Mapping[str, str] = field(default_factory=dict)
    """By source, the clause that explains why the user is asked whether it is a judge or a person."""
    notes: list[str] = field(default_factory=list)


def model_in(*metadata: Mapping[str, Any]) -> str:
    return next((each[key] for each in metadata for key in _MODEL_KEYS if isinstance(each.get(key), str)), "")


def rater_in(metadata: Mapping[str, Any]) -> str:
    return _first_of(_RATER_KEYS, metadata)


def names_a_judge(metadata: Mapping[str, Any]) -> bool:
    """Return whether a score's metadata is a program's, whoever the platform says gave the score."""
    return bool(model_in(metadata) or _first_of(_VERSION_KEYS, metadata))


def _is_a_models_name(name: str) -> bool:
    """Return whether a rater's name is a model's id. Claude and Gemma are also people's names, but have no version."""
    return "@" not in name and bool(re.search(r"\d[a-z]|[-.:]\d|^o\d", name)) and looks_like_a_model(name)


def with_metadata(score: LoggedScore, metadata: Mapping[str, Any]) -> LoggedScore:
    """Add what a score's metadata says of its version, its direction and whether a person gave it."""
    is_a_label = score.given_by == "person"
    is_in_doubt = is_a_label and (names_a_judge(metadata) or any(map(_is_a_models_name, (score.name, score.hint))))
    return replace(
        score,
        given_by="unknown" if is_in_doubt else score.given_by,
        version=score.version or _first_of(_VERSION_KEYS, metadata),
        hint=" ".join(filter(None, (score.hint, "" if is_a_label else _first_of(_HINT_KEYS, metadata)))),
        lower_is_better=is_minimized(metadata.get("direction")),
    )


def is_minimized(direction: Any) -> bool | None:
    return _DIRECTIONS.get(str(direction).casefold())


def _first_of(keys: tuple[str, ...], metadata: Mapping[str, Any]) -> str:
    return next((str(metadata[key]) for key in keys if isinstance(metadata.get(key), str | int | float)), "")


def with_one_value(scores: list[LoggedScore], options: ReadOptions) -> list[LoggedScore]:
    """Give each score a word or a number, whichever judges and people both have on that criterion."""
    by_criterion: defaultdict[str, list[LoggedScore]] = defaultdict(list)
    for score in scores:
        is_nan = score.value != score.value
        by_criterion[name_key(score.criterion)].append(replace(score, value=None) if is_nan else score)
    return [score for own in by_criterion.values() for score in _in_one_form(own, options)]


def _in_one_form(scores: list[LoggedScore], options: ReadOptions) -> list[LoggedScore]:
    given = [each for each in scores if each.has_a_value and not each.failed]
    words = {each.word for each in given}
    pairs = {(each.word, as_text(each.value)) for each in given if each.word and each.value is not None}
    numbers = dict(pairs)
    words_fix_numbers = len(numbers) == len(pairs)
    words_are_verdicts = all(Binary().has(options.label(word)) for word in words)
    by_word = "" not in words and (words_are_verdicts or not words_fix_numbers)

    def value_of(score: LoggedScore) -> Any:
        if by_word:
            return score.word
        if score.value is not None:
            return score.value
        return numbers.get(score.word, score.word) if words_fix_numbers else score.word

    return [replace(each, value=value_of(each)) if each.word else each for each in scores]


def comparable_value(score: LoggedScore, options: ReadOptions) -> float | str:
    """Return a score's value in a form that is equal for "yes", true and 1."""
    text = options.label(as_text(score.value).strip())
    return next((each for each in (parse_number(text), Binary().find(text)) if each is not None), text.casefold())
