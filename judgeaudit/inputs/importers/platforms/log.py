"""What every platform's file is read into: spans, which hold the texts, and the scores that were given to them."""

import ast
import json
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.inputs.content.conversation import is_message
from judgeaudit.inputs.options import ReadOptions

SourceKind = Literal["judge", "person", "unknown"]
Messages = list[dict[str, Any]]
_MODEL_KEYS = ("judge_model", "model", "model_name", "ls_model_name")
_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
"""The role for each `type` that LangChain and Ragas give a message."""
_KEPT_OF_A_MESSAGE = ("name", "tool_calls", "tool_call_id")


def from_json(cell: Any) -> Any:
    """Parse an input or output that a platform keeps as JSON text. Other text, or JSON cut short, stays as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            pass
    return cell


def from_cell(cell: Any) -> Any:
    """Parse a list or dict in a cell, which a data frame that was saved as CSV has as Python prints it."""
    if not (isinstance(cell, str) and cell.startswith(("{", "["))):
        return cell
    if (parsed := from_json(cell)) is not cell:
        return parsed
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(cell)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


Moment = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]
"""These platforms keep their times in UTC, and some leave the offset out."""
InACell = BeforeValidator(from_cell)
Metadata = Annotated[
    dict[str, Any], BeforeValidator(lambda given: own if isinstance(own := from_cell(given), dict) else {})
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
    def order(self) -> tuple[float, int]:
        return self.time.timestamp() if self.time else 0, self.record


@dataclass
class PlatformLog:
    """The spans and scores in one file."""

    tool: str
    record: str = "row"
    spans: list[LoggedSpan] = field(default_factory=list)
    scores: list[LoggedScore] = field(default_factory=list)
    half_corrections: int = 0
    """The number of corrections for which the judge's score or the person's label is not in the file."""
    why_ask: str = "which may be a judge or a person"
    """The clause that explains why the user is asked about a source that could be a judge or a person."""
    notes: list[str] = field(default_factory=list)


def model_in(*metadata: Mapping[str, Any]) -> str:
    return next((each[key] for each in metadata for key in _MODEL_KEYS if isinstance(each.get(key), str)), "")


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


class SpanTexts(NamedTuple):
    columns: dict[str, Any]
    logged: dict[str, Any]
    """The whole content of each column whose text is only a part of it."""


def texts_of(span: LoggedSpan, steps: list[LoggedSpan]) -> SpanTexts:
    """Return an item's texts from its span. `steps` are all the spans under that one, in order."""
    question = _unwrapped(span.input)
    answer, turns = _answer(span.output)
    columns = {"input": messages_in(question) or question, "output": answer, "reference": _answer(span.reference)[0]}
    logged: dict[str, Any] = {}
    if not any(each.get("tool_calls") for each in turns):
        calls = [part for number, step in enumerate(steps) if step.kind == "tool" for part in _call(step, number)]
        turns = [*calls, *(turns or [{"role": "assistant", "content": answer or ""}])]
    if len(turns) > 1 or turns[0].get("tool_calls"):
        logged["output"] = turns
    retrieved = [span.context, *(_unwrapped(step.output) for step in steps if step.kind == "retriever")]
    if passages := [each for own in retrieved if own for each in (own if isinstance(own, list) else [own])]:
        columns["context"] = passages
    return SpanTexts({name: cell for name, cell in columns.items() if cell is not None}, logged)


def messages_in(given: Any) -> Messages:
    """Return the messages of a conversation, or an empty list for anything else."""
    match given:
        case {"choices": [{"message": message}, *_]}:
            entries = [message]
        case {"messages": [list(entries)]} | {"messages": list(entries)} | [list(entries)] | list(entries):
            pass
        case _:
            entries = [given]
    messages = list(map(_with_a_role, entries))
    return (
        [each | {"content": each.get("content") or ""} for each in messages] if all(map(is_message, messages)) else []
    )


def _with_a_role(message: Any) -> Any:
    match message:
        case {"lc": _, "kwargs": dict(inner)}:
            return _with_a_role(inner)
        case {"type": str(kind), "content": content} if kind in _ROLES and "role" not in message:
            rest = {key: message[key] for key in _KEPT_OF_A_MESSAGE if message.get(key)}
            return {"role": _ROLES[kind], "content": content, **rest}
    return message


def _unwrapped(given: Any) -> Any:
    """Unwrap a lone argument or result, which is logged under its name."""
    if isinstance(given, dict) and len(given) == 1:
        (only,) = given.values()
        if isinstance(only, str | list) or messages_in(only):
            return only
    return None if given == {} else given


def _answer(output: Any) -> tuple[str | None, Messages]:
    """Return an answer's final text and its turns. An agent may return the whole conversation, which ends in them."""
    output = _unwrapped(output)
    messages = messages_in(output)
    asked = max((number for number, each in enumerate(messages, 1) if each["role"] == "user"), default=0)
    if turns := messages[asked:]:
        content = turns[-1]["content"]
        parts = content if isinstance(content, list) else [content]
        words = (part.get("text") if isinstance(part, dict) else part for part in parts)
        return "\n".join(each for each in words if isinstance(each, str)), turns
    return None if output is None else as_text(output), []


def _call(step: LoggedSpan, number: int) -> Messages:
    call = {"type": "function_call", "call_id": str(number), "name": step.name, "arguments": step.input or {}}
    outcome = {"type": "function_call_output", "call_id": str(number), "output": step.output, "error": step.error}
    return [call, outcome] if step.output is not None or step.error else [call]
