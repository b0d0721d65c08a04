"""Turns what a platform logged of a call and its steps into an item's input, output and context."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from judgeaudit.core.item import as_text
from judgeaudit.inputs.content.conversation import is_message

Messages = list[dict[str, Any]]
_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
"""The role for each `type` that LangChain and Ragas give a message."""
_KEPT_OF_A_MESSAGE = ("name", "tool_calls", "tool_call_id")


class Span(Protocol):
    """A span is a whole answer, or one step of it."""

    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def input(self) -> Any: ...
    @property
    def output(self) -> Any: ...
    @property
    def error(self) -> str: ...
    @property
    def reference(self) -> Any: ...
    @property
    def context(self) -> Any: ...


class SpanTexts(NamedTuple):
    columns: dict[str, Any]
    logged: dict[str, Any]
    """The whole content of each column whose text is only a part of it."""


def texts_of(span: Span, steps: Sequence[Span]) -> SpanTexts:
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


def _call(step: Span, number: int) -> Messages:
    call = {"type": "function_call", "call_id": str(number), "name": step.name, "arguments": step.input or {}}
    outcome = {"type": "function_call_output", "call_id": str(number), "output": step.output, "error": step.error}
    return [call, outcome] if step.output is not None or step.error else [call]
