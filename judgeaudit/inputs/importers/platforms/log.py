"""What every platform's file is read into: spans, which hold the texts, and the scores that were given to them."""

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
from judgeaudit.inputs.importers.platforms.records import from_cell
from judgeaudit.inputs.options import ReadOptions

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


def with_one_value(scores: list[LoggedScore], options: ReadOptions) -> list[LoggedScore]:
    """On each criterion, judges and people get the form that they share."""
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


def meaning(score: LoggedScore, options: ReadOptions) -> float | str:
    """The same for "yes", true and 1."""
    text = options.label(as_text(score.value).strip())
    return next((each for each in (parse_number(text), Binary().find(text)) if each is not None), text.casefold())


_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
"""By the `type` that LangChain and Ragas give a message."""
_KEPT_OF_A_MESSAGE = ("name", "tool_calls", "tool_call_id")

Messages = list[dict[str, Any]]


class SpanTexts(NamedTuple):
    columns: dict[str, Any]
    logged: dict[str, Any]
    """For the columns whose text is not all that there is."""


def texts_of(span: LoggedSpan, steps: list[LoggedSpan]) -> SpanTexts:
    """`steps` are all the spans under this one, in order."""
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
    """Empty for anything but a conversation."""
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
    """A lone argument or result is logged under its name."""
    if isinstance(given, dict) and len(given) == 1:
        (only,) = given.values()
        if isinstance(only, str | list) or messages_in(only):
            return only
    return None if given == {} else given


def _answer(output: Any) -> tuple[str | None, Messages]:
    """Its last words, and its turns. An agent may return the whole conversation, of which the end is the answer."""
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
