"""Rewrites each SDK's messages in one common form: OpenAI's messages, whose parts may also be Anthropic's blocks.

What is already in that form, or in none that is known, stays as it is. One part gives one part, so that an error can
name its place.
"""

from typing import Any

from judgeaudit.inputs.content.dialects import ai_sdk, bedrock, gemini, langchain, otel

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_MESSAGE_KEYS = frozenset({"content", "tool_calls", "function_call"})
_KEYS_OF_TOOL_PARTS = frozenset(
    {"toolCallId", "approvalId", "toolUse", "toolResult", "functionCall", "functionResponse"}
)


def is_message(given: Any) -> bool:
    """Tell whether this is a message in the common form."""
    return isinstance(given, dict) and given.get("role") in _ROLES and not _MESSAGE_KEYS.isdisjoint(given)


def is_foreign_tool_part(given: Any) -> bool:
    """Tell whether this is a call or a result in a form that a user's own record would not have."""
    return isinstance(given, dict) and not _KEYS_OF_TOOL_PARTS.isdisjoint(given) and _part(given) != given


def translated(entry: Any) -> Any:
    """Return a message or a part in the common form."""
    if langchain.is_dumped(entry):
        entry = langchain.message(entry)
    if not (isinstance(entry, dict) and "role" in entry):
        return _part(entry)
    message = ai_sdk.message(entry)
    parts, content = message.get("parts"), message.get("content")
    if isinstance(parts, list) and not content:
        role = "assistant" if message["role"] == "model" else message["role"] or "user"
        rest = {key: each for key, each in message.items() if key not in ("parts", "finish_reason")}
        return rest | otel.ending(message) | {"role": role, "content": list(map(_part, parts))}
    if not isinstance(content, list):
        return message
    # What a tool returned is its own data, whatever it looks like.
    if message["role"] in ("tool", "function") and not any(map(is_foreign_tool_part, content)):
        return message
    return message | {"content": list(map(_part, content))}


def _part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    if part.get("type") == "non_standard" and isinstance(part.get("value"), dict):  # LangChain's wrapper
        return _part(part["value"])
    dialects = (ai_sdk, otel, langchain) if "type" in part else (bedrock, gemini)
    return next((common for dialect in dialects if (common := dialect.part(part)) is not None), part)
