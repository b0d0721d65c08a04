"""Reads LangChain's messages and its standard content blocks. Ragas writes its messages in the same way."""

from typing import Any

from judgeaudit.inputs.content.dialects.common import Part, attachment, call, document, result

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_KEPT_OF_A_MESSAGE = ("name", "tool_calls", "tool_call_id")
_CALLS = ("tool_call", "tool_call_chunk", "server_tool_call", "server_tool_call_chunk", "invalid_tool_call")


def is_dumped(given: Any) -> bool:
    """Tell whether this is a message with the keys that only LangChain writes."""
    match given:
        case {"lc": _, "kwargs": dict()} | {"type": str(), "data": {"additional_kwargs": _}}:
            return True
        case {"type": str(), "additional_kwargs": _} | {"type": str(), "response_metadata": _}:
            return True
    return False


def message(given: Any) -> Any:
    """Return a message with a role in place of its `type`. Anything else stays as it is."""
    match given:
        case {"lc": _, "kwargs": dict(inner), "id": [*_, str(class_name)]}:
            return _unless_unread(given, {"type": class_name} | inner)
        case {"lc": _, "kwargs": dict(inner)} | {"type": str(), "data": {"content": _} as inner}:
            return _unless_unread(given, {"type": given.get("type")} | inner)
        case {"type": str(kind), "content": content} if "role" not in given:
            if role := _ROLES.get(kind.removesuffix("Chunk").removesuffix("Message").lower()):
                rest = {key: given[key] for key in _KEPT_OF_A_MESSAGE if given.get(key)}
                blocks = list(map(_without_extras, content)) if isinstance(content, list) else content
                return {"role": role, "content": blocks, **rest, **_with_invalid_calls(given)}
    return given


def _unless_unread(given: Part, inner: Part) -> Any:
    read = message(inner)
    return read if "role" in read else given


def _with_invalid_calls(given: Part) -> Part:
    invalid, valid = given.get("invalid_tool_calls"), given.get("tool_calls") or []
    return (
        {"tool_calls": [*valid, *invalid]} if invalid and isinstance(invalid, list) and isinstance(valid, list) else {}
    )


def _without_extras(block: Any) -> Any:
    """Leave out a block's place in a stream, and the signatures that are kept for its provider."""
    if isinstance(block, dict):
        return {key: each for key, each in block.items() if key not in ("index", "extras")}
    return block


def part(given: Part) -> Part | None:
    match given:
        case {"type": kind, "args": arguments, **rest} if kind in _CALLS:
            return dict(_without_extras(rest)) | call(
                given.get("call_id") or given.get("id"), given.get("name"), arguments
            )
        case {"type": "server_tool_result", "tool_call_id": call_id}:
            return result(call_id, None, given.get("output"), given.get("status") == "error")
        case {"type": "text-plain", "text": str(words)}:
            return document(words, given.get("title"), given.get("context"))
        case {"type": "text-plain"}:
            return attachment("text", data=given.get("base64"), url=given.get("url"), name=given.get("title"))
        case {"type": "image" | "file" as kind, "base64": data} | {
            "type": "image" | "file" as kind,
            "source_type": "base64",
            "data": data,
        }:
            return attachment(given.get("mime_type") or kind, data=data)
        case {"type": "function_call", "function_call": {"name": name, **rest}}:  # as LangSmith records Gemini's
            return call(rest.get("id"), name, rest.get("arguments"))
        case {"type": "function_response", "function_response": {"name": name, **rest}}:
            return result(rest.get("id"), name, rest.get("response"))
    return None
