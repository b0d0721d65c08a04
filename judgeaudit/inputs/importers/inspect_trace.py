"""Takes what is more than text out of one of Inspect AI's samples: tool calls, their results and images."""

from collections.abc import Iterator, Mapping
from typing import Any

ATTACHMENT = "attachment://"


def logged_in(sample: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """The input's and the answer's messages, where their text alone is not all of them."""
    attachments = sample.get("attachments") or {}
    given, messages = _messages(sample.get("input")), _messages(sample.get("messages"))
    own = _after_the_input(messages, given)
    steps, prompt = own or _last_reply(sample), messages[: len(messages) - len(own)] if own else []
    is_a_trace = any(map(_is_more_than_text, steps))
    # A solver may have added the agent's instructions, or an image.
    if prompt and (is_a_trace or any(map(_is_more_than_text, prompt))):
        yield "input", _resolved(prompt, attachments)
    elif any(map(_is_more_than_text, given)):
        yield "input", _resolved(given, attachments)
    if is_a_trace:
        completion = (sample.get("output") or {}).get("completion")
        yield "output", _ending_in(*(_resolved(each, attachments) for each in (steps, completion)))


def _ending_in(steps: list[dict[str, Any]], completion: Any) -> list[dict[str, Any]]:
    """An agent that submits its answer through a tool has it in no message."""
    content = steps[-1].get("content") if steps[-1].get("role") == "assistant" else None
    last_words = (
        content
        if isinstance(content, str)
        else "\n".join(str(each.get("text")) for each in _messages(content) if each.get("text"))
    )
    return [*steps, {"role": "assistant", "content": completion}] if completion and completion != last_words else steps


def has_unshown_reasoning(sample: Mapping[str, Any]) -> bool:
    parts = (part for message in _last_reply(sample) for part in _messages(message.get("content")))
    return any(part.get("type") == "reasoning" for part in parts)


def _messages(given: Any) -> list[dict[str, Any]]:
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _last_reply(sample: Mapping[str, Any]) -> list[dict[str, Any]]:
    choices = _messages((sample.get("output") or {}).get("choices"))
    return [{"role": "assistant"} | message for message in _messages([each.get("message") for each in choices[:1]])]


def _after_the_input(messages: list[dict[str, Any]], given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From the model's first own turn. A solver may reword the input, but keeps the turns that it has."""
    replies = [position for position, message in enumerate(messages) if message.get("role") == "assistant"]
    own = replies[sum(message.get("role") == "assistant" for message in given) :]
    return messages[own[0] :] if own else []


def _is_more_than_text(message: dict[str, Any]) -> bool:
    kinds = {str(part.get("type", "text")) for part in _messages(message.get("content"))}
    return bool(message.get("tool_calls") or message.get("role") == "tool" or kinds - {"text", "reasoning"})


def _resolved(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, str) and value.startswith(ATTACHMENT):
        return attachments.get(value.removeprefix(ATTACHMENT), value)
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    return [_resolved(each, attachments) for each in value] if isinstance(value, list) else value
