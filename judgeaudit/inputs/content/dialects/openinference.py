"""Reads the messages that OpenInference spreads over a span's attributes, as in `llm.input_messages.0.message.role`."""

from collections.abc import Mapping
from typing import Any

from judgeaudit.inputs.content.dialects.common import NOTHING, Part, attachment, call, text, thought


def messages(attributes: Mapping[str, Any], name: str) -> list[Part]:
    return list(map(_message, _list_under(attributes, name)))


def _list_under(attributes: Mapping[str, Any], name: str) -> list[Part]:
    entries: dict[str, Part] = {}
    for key, value in attributes.items():
        if key.startswith(f"{name}."):
            place, _, field = key.removeprefix(f"{name}.").partition(".")
            entries.setdefault(place, {})[field] = value
    return [entries[place] for place in sorted(entries, key=lambda place: (len(place), place))]


def _message(own: Part) -> Part:
    role, words = own.get("message.role") or "user", own.get("message.content")
    parts = list(map(_part, _list_under(own, "message.contents")))
    parts += [
        call(*(each.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments")))
        for each in _list_under(own, "message.tool_calls")
    ]
    if words and parts and all(each["type"] != "text" for each in parts):
        parts.insert(0, text(words))
    links = {key: own[f"message.{key}"] for key in ("name", "tool_call_id") if own.get(f"message.{key}")}
    return {"role": "assistant" if role == "model" else role, "content": parts or words or "", **links}


def _part(own: Part) -> Part:
    kind, words = own.get("message_content.type"), own.get("message_content.text")
    if kind == "reasoning":
        return thought(words)
    if kind in ("image", "audio", "video", "document"):
        return attachment(kind, url=own.get("message_content.image.image.url"))
    return NOTHING if words is None else text(words)
