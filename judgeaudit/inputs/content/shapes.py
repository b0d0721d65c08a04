"""Tells a conversation from other JSON. An answer may well be a list of records with a "role" or a "type"."""

from typing import Any

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_MESSAGE_KEYS = frozenset({"content", "tool_calls", "function_call"})
_TELLING_KEYS = {
    "text": {"text"},
    "input_text": {"text"},
    "output_text": {"text"},
    "thinking": {"thinking"},
    "image": {"source", "image", "data"},
    "image_url": {"image_url"},
    "input_image": {"image_url", "file_id"},
    "input_audio": {"input_audio"},
    "input_file": {"file_id", "file_data", "file_url"},
    "file": {"file"},
    "document": {"source"},
    "search_result": {"source"},
    "function": {"function"},
    "tool_use": {"input", "arguments"},
    "server_tool_use": {"input"},
    "tool_result": {"tool_use_id"},
    "function_call": {"call_id"},
    "function_call_output": {"call_id"},
    "custom_tool_call": {"call_id"},
    "computer_call": {"call_id"},
    "mcp_call": {"server_label"},
    "image_generation_call": {"result"},
}
"""By a part's type, the keys of which an SDK writes at least one."""


def is_message(given: Any) -> bool:
    return isinstance(given, dict) and given.get("role") in ROLES and not _MESSAGE_KEYS.isdisjoint(given)


def is_part(given: Any) -> bool:
    if not (isinstance(given, dict) and isinstance(given.get("type"), str)):
        return False
    # Of an image or a document, "source" is an object. In a user's own record it says where a text came from.
    if given["type"] in ("image", "document") and isinstance(given.get("source"), str):
        return False
    return not _TELLING_KEYS.get(given["type"], set()).isdisjoint(given)


def entries_of(given: Any) -> list[Any] | None:
    """The messages and parts that a cell holds, with any envelope taken off. None for other JSON."""
    match given:
        case {"object": "chat.completion", "choices": [{"message": message}]}:
            entries = [message]
        case {"object": "response", "output": list(output)}:
            entries = list(output)
            if isinstance(instructions := given.get("instructions"), str):
                entries.insert(0, {"role": "developer", "content": instructions})
            if ending := {key: given[key] for key in ("error", "incomplete_details") if given.get(key)}:
                entries.append({"type": "ending", **ending})
        case {"messages": list(messages), **request}:
            entries = [*_preamble(request), *messages] if any(map(is_message, messages)) else []
        case list(entries):
            pass
        case {"tool_calls": [first, *_]} if "role" not in given and is_part(first):
            entries = [{"role": "assistant"} | given]
        case _:
            entries = [given]
    return entries if any(is_message(each) or is_part(each) for each in entries) else None


def _preamble(request: dict[Any, Any]) -> list[dict[str, Any]]:
    """What stands beside the messages in a whole request, such as its tools. The model's name would unblind a rater."""
    rest = {key: value for key, value in request.items() if key not in ("system", "model")}
    system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
    return [*system, {"type": "request", **rest}] if rest else system
