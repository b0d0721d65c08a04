"""Turns what a platform logged of a call and its steps into an item's input, output and context."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from judgeaudit.core.item import as_text
from judgeaudit.inputs.content.conversation import WITHOUT_CONTENT, as_turns, entries_of, is_call, is_result
from judgeaudit.inputs.content.dialects import is_message, langchain, translated
from judgeaudit.inputs.content.envelopes import (
    SYSTEM_ROLES,
    after_the_question,
    body_of,
    instructions_in,
    is_a_response,
    not_among,
    reply_in,
    request_in,
    system_in,
    words_of,
)
from judgeaudit.inputs.content.model_names import is_model_key, looks_like_a_model, models_named, without_model
from judgeaudit.inputs.content.parts import listed

Messages = list[dict[str, Any]]
_MODEL_CALLS = ("llm", "chat_model", "generation")
_BESIDE_THE_WORDS = ("tool_calls", "function_call", "refusal", "audio", "images", "annotations")


class Span(Protocol):
    """A span is a whole answer, or one step of it."""

    @property
    def id(self) -> str: ...
    @property
    def parent(self) -> str: ...
    @property
    def fields(self) -> Mapping[str, Any]: ...
    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def input(self) -> Any: ...
    @property
    def output(self) -> Any: ...
    @property
    def sent(self) -> Sequence[Any]: ...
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
    without_models: set[str]
    """The columns of an unknown shape that lost what seems to name the model, which may be the user's own data."""


def texts_of(span: Span, steps: Sequence[Span], plain: Collection[str] = ()) -> SpanTexts:
    """Return an item's texts from its span. `steps` are all the spans under that one, in order.

    In the columns in `plain`, an answer of an unknown shape stays whole.
    """
    models = _models_in(span, steps)
    question = _question(span, models)
    answers = {"output": _answer(span.output, models, question), "reference": _reference(span.reference, models)}
    without_models = {name for name, each in answers.items() if each.whole and name not in plain}
    texts = {name: each.whole if each.whole and name in plain else each.text for name, each in answers.items()}
    columns, turns, prompts = {"input": question} | texts, answers["output"].turns, answers["output"].prompts
    logged: dict[str, Any] = {}
    if prompts or span.sent:
        asked = _with_what_was_sent(question, span.sent)
        if (asked := [*not_among(prompts, asked), *asked]) != as_turns(question):
            logged["input"] = asked
    whole = _with_tool_spans(turns or [{"role": "assistant", "content": texts["output"] or ""}], steps)
    output, is_a_request = _unwrapped(span.output), request_in(_unwrapped(span.input)) is not None
    is_all_of_it = whole == turns and len(turns) == len(entries_of(output) or ())
    if is_all_of_it and not (prompts or is_a_request) and _is_shown_from_its_json(output):
        columns["output"] = as_text(output)
    elif len(whole) > 1 or _is_more_than_words(whole[0]):
        logged["output"] = whole
    retrieved = [span.context, *(_unwrapped(step.output) for step in steps if step.kind == "retriever")]
    if passages := [each for own in retrieved if own for each in (own if isinstance(own, list) else [own])]:
        columns["context"] = passages
    return SpanTexts({name: cell for name, cell in columns.items() if cell is not None}, logged, without_models)


def _with_what_was_sent(question: Any, sent: Sequence[Any]) -> list[Any]:
    """Return the turns of an input, with what only the messages logged beside it have.

    Bedrock's tracer keeps only the last turn as the input.
    """
    asked, turns = as_turns(question), list(map(translated, sent))
    if len(turns) > 1 and isinstance(question, str) and is_message(turns[-1]) and words_of(turns[-1]) == question:
        return turns
    return asked if any(map(_is_a_prompt, map(translated, asked))) else [*filter(_is_a_prompt, turns), *asked]


def _is_a_prompt(entry: Any) -> bool:
    return is_message(entry) and entry["role"] in SYSTEM_ROLES


def messages_in(given: Any) -> Messages:
    """Return the messages of a conversation, or an empty list for anything else."""
    match body_of(given):
        case {"choices": [{"message": message}, *_]}:
            entries = [message]
        case {"messages": [list(entries)]} | {"messages": list(entries)} | [list(entries)] | list(entries):
            pass
        case _:
            entries = reply_in(given) or [given]
    messages = list(map(_in_common_form, entries))
    return (
        [each | {"content": each.get("content") or ""} for each in messages] if all(map(is_message, messages)) else []
    )


def _in_common_form(entry: Any) -> Any:
    message = translated(langchain.message(entry))
    # LangSmith gives Gemini's turns a content, and leaves their role.
    return message | {"role": "assistant"} if isinstance(message, dict) and message.get("role") == "model" else message


def _unwrapped(given: Any) -> Any:
    """Unwrap a lone argument or result, which is logged under its name."""
    if isinstance(given, dict) and len(given) == 1 and reply_in(given) is None:
        (only,) = given.values()
        if isinstance(only, str | list) or messages_in(only) or reply_in(only) or request_in(only):
            return only
    return None if given == {} else given


def _models_in(span: Span, steps: Sequence[Span]) -> set[str]:
    """Return the names of models that a span and the model calls under it give away."""
    names: set[str] = set()
    for each in (span, *(step for step in steps if step.kind in _MODEL_CALLS)):
        asked = each.input if isinstance(each.input, dict) else {}
        names |= models_named(asked, without_model(asked, "request", is_envelope=each.kind in _MODEL_CALLS))
        names |= models_named(each.output, without_model(each.output, "reply"))
        names |= {
            name for key, name in {**each.fields, **asked}.items() if looks_like_a_model(name) and is_model_key(key)
        }
    return names


def _question(span: Span, models: set[str]) -> Any:
    """Return a request's system prompt and turns, without its settings. Other input loses only the model's name."""
    given = body_of(_unwrapped(span.input))
    if messages := messages_in(given):
        return [*not_among(system_in(given) if "messages" in given else [], messages), *messages]
    if request := request_in(given):
        return request.without_settings().entries
    return given if entries_of(given) else without_model(given, "request", models)


class _Answer(NamedTuple):
    text: str | None
    turns: list[Any]
    prompts: list[Any]
    """The system prompts that the reply repeats."""
    whole: str = ""
    """The text as it was logged, if a model's name was taken out of it."""


def _answer(output: Any, models: set[str], question: Any = None) -> _Answer:
    """Return an answer's final text and its turns. An agent may return the whole conversation, which ends in them."""
    output = _unwrapped(output)
    entries = messages_in(output) or list(map(translated, entries_of(output) or _lone_item(output)))
    prompts = list(filter(_is_a_prompt, entries))
    prompts += not_among(instructions_in(output), prompts)
    if isinstance(question, list) and len(question) < len(entries) and entries[: len(question)] == question:
        entries = entries[len(question) :]
    if turns := [each for each in after_the_question(entries) if each not in prompts]:
        last = turns[-1]
        return _Answer(words_of(last if is_message(last) else {"content": turns}), turns, prompts)
    if is_a_response(output):
        return _Answer("", [], prompts)
    if (cleaned := without_model(output, "reply", models)) is None:
        return _Answer(None, [], [])
    text, whole = as_text(cleaned), as_text(output)
    return _Answer(text, [], [], "" if text == whole else whole)


def _lone_item(output: Any) -> list[Any]:
    """Return a reply's only item as a list, since Langfuse logs it bare."""
    return [output] if isinstance(output, dict) and is_call(output) and "call_id" in output else []


def _reference(given: Any, models: set[str]) -> _Answer:
    own = _unwrapped(given)
    return _Answer(as_text(own), [], []) if _is_shown_from_its_json(own) else _answer(given, models)


def _is_shown_from_its_json(output: Any) -> bool:
    """Tell whether this is a reply that is more than a list of messages.

    If nothing else in its span bears on it, its column keeps the JSON, as in a file of items. Labels know it by that.
    """
    return is_a_response(output) or (not messages_in(output) and entries_of(output) is not None)


def _is_more_than_words(turn: Any) -> bool:
    if not is_message(turn) or any(map(turn.get, _BESIDE_THE_WORDS)):
        return True
    parts = turn["content"] if isinstance(turn["content"], list) else []
    is_blocked = not turn["content"] and bool(turn.get("stop_reason"))
    return is_blocked or not all(map(_is_only_words, parts))


def _is_only_words(part: Any) -> bool:
    if not isinstance(part, dict) or part.get("type") in (*WITHOUT_CONTENT, "redacted_thinking"):
        return True
    if part.get("type") in ("thinking", "reasoning"):
        return not any(map(part.get, ("thinking", "reasoning", "content", "summary")))
    return "text" in part and not (part.get("citations") or part.get("annotations"))


def _with_tool_spans(turns: list[Any], steps: Sequence[Span]) -> list[Any]:
    """Add the calls that were logged as spans. One that the turns have too gives only its result, if they lack that."""
    if any(is_message(each) and each.get("tool_calls") for each in turns):
        return turns
    parts = [part for each in turns for part in (listed(each.get("content")) if is_message(each) else [each])]
    in_turns: defaultdict[str, list[Any]] = defaultdict(list)
    for call in filter(is_call, parts):
        in_turns[as_text(call.get("name"))].append(call.get("call_id") or call.get("id"))
    answered = [each.get("call_id") or each.get("tool_use_id") for each in filter(is_result, parts)]
    answered += [each.get("id") for each in filter(is_call, parts) if "output" in each or "error" in each]
    answered += [each.get("tool_call_id") for each in turns if is_message(each) and each["role"] == "tool"]
    before, after = [], []
    for number, step in _tool_spans(steps):
        outcome = {"type": "function_call_output", "output": without_model(step.output, "reply"), "error": step.error}
        outcomes = [outcome] if step.output is not None or step.error else []
        if not in_turns[step.name]:
            call = {"type": "function_call", "name": step.name, "arguments": step.input or {}}
            before += [each | {"call_id": f"span {number}"} for each in (call, *outcomes)]
        elif (call_id := in_turns[step.name].pop(0)) not in answered:
            after += [each | {"call_id": call_id, "name": step.name} for each in outcomes]
    end = next((place for place in range(len(turns), 0, -1) if _has_a_call(turns[place - 1])), len(turns))
    return [*before, *turns[:end], *after, *turns[end:]]


def _has_a_call(turn: Any) -> bool:
    return any(map(is_call, listed(turn.get("content")) if is_message(turn) else [turn]))


def _tool_spans(steps: Sequence[Span]) -> list[tuple[int, Span]]:
    """Return the tools' spans with their places. A tool that two tracers both watch has one span inside the other."""
    tools = {step.id: step for step in steps if step.kind == "tool"}

    def is_a_copy(step: Span) -> bool:
        outer = tools.get(step.parent)
        return outer is not None and outer.name == step.name and outer.input == step.input

    return [(number, step) for number, step in enumerate(steps) if step.kind == "tool" and not is_a_copy(step)]
