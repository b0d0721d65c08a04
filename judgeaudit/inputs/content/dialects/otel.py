"""Reads the messages of OpenTelemetry's conventions for generative AI."""

from typing import Any

from judgeaudit.inputs.content.dialects.common import Part, attachment, call, result, text

_USUAL_ENDINGS = (None, "", "stop", "tool_call", "tool_calls")


def ending(message: Part) -> Part:
    reason = message.get("finish_reason")
    return {} if reason in _USUAL_ENDINGS else {"stop_reason": reason}


def system_prompt(instructions: Any) -> list[Part]:
    """Return the value of `gen_ai.system_instructions`, which is a list of parts, as messages."""
    return (
        [{"role": "system", "content": instructions}] if instructions and isinstance(instructions, str | list) else []
    )


def part(given: Part) -> Part | None:
    """Return a part in the common form, or None if it needs no change, as a call and a thought do not."""
    match given:
        case {"type": "text", "content": str(words), **rest} if "text" not in rest:
            return rest | text(words)
        case {"type": "tool_call_response"}:
            return result(given.get("id"), given.get("name"), given.get("response", given.get("result")))
        case {"type": "server_tool_call", "server_tool_call": arguments}:
            return call(given.get("id"), given.get("name"), arguments)
        case {"type": "server_tool_call_response"}:
            return result(given.get("id"), None, given.get("server_tool_call_response"))
        case {"type": "blob" | "uri" | "file", "modality": modality}:
            return attachment(given.get("mime_type") or modality, data=given.get("content"), url=given.get("uri"))
    return None
