"""Reads the AI SDK's model messages and UI messages, of version 4 and of later ones."""

from typing import Any

from judgeaudit.inputs.content.dialects.common import NOTHING, Part, attachment, call, result, text, thought
from judgeaudit.inputs.content.parts import as_json_text, listed

_FOR_THE_PROVIDER = ("providerOptions", "providerMetadata", "experimental_providerMetadata")
_BESIDE_THE_PARTS = ("parts", "toolInvocations", "experimental_attachments")
_FILES = ("file", "reasoning-file", "media", "file-data", "file-url", "file-id")
_IMAGES = ("image-data", "image-url", "image-file-id")


def message(given: Part) -> Part:
    """Return a UI message of version 4 with all that it holds as parts.

    Its `content`, `reasoning` and `toolInvocations` repeat what its `parts` have.
    """
    if not (
        isinstance(given.get("content"), str) and any(isinstance(given.get(key), list) for key in _BESIDE_THE_PARTS)
    ):
        return given
    parts, invocations, files = (listed(given.get(key)) for key in _BESIDE_THE_PARTS)
    kinds = [each.get("type") if isinstance(each, dict) else None for each in parts]
    if None in kinds:
        return given
    rest = {key: each for key, each in given.items() if key not in (*_BESIDE_THE_PARTS, "reasoning")}
    missing = {
        "reasoning": [thought(given["reasoning"])] if given.get("reasoning") else [],
        "tool-invocation": [{"type": "tool-invocation", "toolInvocation": each} for each in invocations],
    }
    before = [each for kind, own in missing.items() if kind not in kinds for each in own]
    if given["content"] and not (before or files) and all(kind in ("text", "step-start") for kind in kinds):
        return rest
    said = [text(given["content"])] if given["content"] and "text" not in kinds else []
    return rest | {"content": [*before, *parts, *said, *map(_attached, files)]}


def _attached(file: Any) -> Any:
    if not isinstance(file, dict):
        return file
    return attachment(file.get("contentType"), url=file.get("url"), name=file.get("name"))


def part(given: Part) -> Part | None:
    own = {key: each for key, each in given.items() if key not in _FOR_THE_PROVIDER}
    match own:
        case {"type": "step-start"}:
            return NOTHING
        case {"type": "text", "state": "done" | "streaming", **rest}:
            return {"type": "text"} | rest
        case {"type": "reasoning", "text": str(words)}:
            return thought(words)
        case {"type": "redacted-reasoning"}:
            return thought(None)
        case {"type": "source", "source": dict(source)} | {
            "type": "source-url" | "source-document" | "source",
            **source,
        }:
            cited = {key: source[key] for key in ("title", "url", "filename") if source.get(key)}
            return text(f"[cites {as_json_text([cited])}]") if cited else None
        case {"type": str(kind), "data": data} if kind.startswith("data-"):
            return {"type": "data", "name": kind.removeprefix("data-"), "data": data}
        case {"type": "image", "image": image, "mediaType": _}:
            return {"type": "image", "image": image}
        case {"type": kind} if kind in _IMAGES or (kind in _FILES and not {"file", "modality"} & own.keys()):
            return _file(own)
    return _tool_part(own) or (own if own != given else None)


def _file(own: Part) -> Part | None:
    media_type = own.get("mediaType") or own.get("mimeType") or ("image" if own["type"] in _IMAGES else None)
    if media_type is None and own["type"] == "file":
        return None
    return attachment(media_type, data=own.get("data"), url=own.get("url"), name=own.get("filename"))


def _tool_part(own: Part) -> Part | None:
    call_id, name = own.get("toolCallId"), own.get("toolName")
    match own:
        case {"type": "tool-invocation", "toolInvocation": dict(used)}:
            ending = {"output": _or_empty(used["result"])} if "result" in used else {}
            return call(used.get("toolCallId"), used.get("toolName"), used.get("args")) | ending
        case {"type": str(kind), "toolCallId": _, "state": _} if kind.startswith("tool-") or kind == "dynamic-tool":
            arguments = own.get("rawInput") if own.get("input") is None else own["input"]
            return call(call_id, name or kind.removeprefix("tool-"), arguments) | _ending(own)
        case {"type": "tool-call", "toolName": _}:
            return call(call_id, name, own.get("input", own.get("args")))
        case {"type": "tool-result", "output": output}:
            return result(call_id, name, *_output(output))
        case {"type": "tool-result", "toolCallId": _}:
            outcome = own.get("experimental_content") or own.get("result")
            return result(call_id, name, outcome, bool(own.get("isError")))
        case {"type": "tool-error", "toolCallId": _}:
            return result(call_id, name, own.get("error"), True)
        case {"type": "tool-approval-request" | "tool-approval-response" as kind}:
            links = {key: own.get(key) for key in ("approvalId", "toolCallId", "approved", "reason")}
            return {"type": kind.replace("-", "_"), **links}
    return None


def _ending(used: Part) -> Part:
    """Return what came of a call in a UI message, which keeps the call and its result in one part."""
    approval = used["approval"] if isinstance(used.get("approval"), dict) else {}
    if used["state"] == "output-denied" or approval.get("approved") is False:
        return {"status": _denied(approval)}
    if used["state"] == "output-error":
        return {"error": used.get("errorText"), "is_error": True}
    if used["state"] == "output-available":
        return {"output": _or_empty(used.get("output"))}
    return {"status": "awaiting approval"} if used["state"] == "approval-requested" else {}


def _output(output: Any) -> tuple[Any, bool]:
    """Return what a tool returned, and whether it failed."""
    match output:
        case {"type": "text" | "json" | "error-text" | "error-json" as kind, "value": value}:
            return value, kind.startswith("error")
        case {"type": "execution-denied"}:
            return _denied(output), True
        case {"type": "content", "value": list(parts)}:
            # A custom part is only for the provider.
            held = [each for each in parts if not (isinstance(each, dict) and each.get("type") == "custom")]
            return [(isinstance(each, dict) and part(each)) or each for each in held], False
    return output, False


def _denied(holder: Part) -> str:
    return f"denied: {holder['reason']}" if holder.get("reason") else "denied"


def _or_empty(outcome: Any) -> Any:
    return "" if outcome is None else outcome
