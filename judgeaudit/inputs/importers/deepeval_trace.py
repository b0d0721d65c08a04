"""Writes DeepEval's tool calls, passages and images as the messages and parts that other tools log."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from judgeaudit.inputs.importers.export import Record

_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(IMAGE|PDF):([^\]]*)\]")


class ToolCall(Record):
    name: str
    input_parameters: Any = None
    output: Any = None
    reasoning: str = ""


class Turn(Record):
    role: str
    content: str = ""
    tools_called: tuple[ToolCall, ...] = ()
    retrieval_context: tuple[Any, ...] = ()


class Media(Record):
    data_base64: str = ""
    mime_type: str = ""
    url: str = ""


def is_more_than_text(turns: Sequence[Turn]) -> bool:
    return any(turn.tools_called or turn.retrieval_context or _PLACEHOLDER.search(turn.content) for turn in turns)


def messages_of(turns: Sequence[Turn], media: Mapping[str, Media]) -> list[dict[str, Any]]:
    return [message for number, turn in enumerate(turns) for message in _messages(turn, str(number), media)]


def _messages(turn: Turn, place: str, media: Mapping[str, Media]) -> Iterator[dict[str, Any]]:
    if turn.retrieval_context:
        passages = (f"[{number}] {text}" for number, text in enumerate(turn.retrieval_context, 1))
        yield {"role": "retrieved", "content": parts_of("\n".join(passages), media)}
    for number, call in enumerate(turn.tools_called):
        call_id = f"{place}.{number}"
        if call.reasoning:
            yield {"type": "thinking", "thinking": call.reasoning}
        yield {"type": "function_call", "call_id": call_id, "name": call.name, "arguments": call.input_parameters or {}}
        if call.output is not None:
            yield {"type": "function_call_output", "call_id": call_id, "output": call.output}
    yield {"role": turn.role, "content": parts_of(turn.content, media)}


def passages_of(texts: Sequence[Any], media: Mapping[str, Media]) -> list[Any]:
    def passage(text: Any) -> Any:
        if isinstance(text, str) and _PLACEHOLDER.search(text):
            return {"type": "document", "source": {"type": "content", "content": parts_of(text, media)}}
        return text

    return list(map(passage, texts))


def parts_of(text: str, media: Mapping[str, Media]) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    start = 0
    for found in _PLACEHOLDER.finditer(text):
        parts += [{"type": "text", "text": text[start : found.start()]}, _part(found[1], media.get(found[2], Media()))]
        start = found.end()
    return [part for part in (*parts, {"type": "text", "text": text[start:]}) if part.get("text") != ""]


def _part(kind: str, media: Media) -> dict[str, Any]:
    if kind == "PDF":
        return {"type": "file", "file": {}}
    if media.data_base64:
        return {"type": "image", "data": media.data_base64, "mimeType": media.mime_type}
    return {"type": "image", "image": media.url or None}
