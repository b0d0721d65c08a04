"""Reads Gemini's parts, requests and replies. Keys are in camelCase over HTTP, and in snake_case in Python."""

import re
from typing import Any

from judgeaudit.inputs.content.dialects.common import NOTHING, Part, attachment, call, result, text, thought
from judgeaudit.inputs.content.parts import as_json_text

_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NO_CONTENT = re.compile(r"thought|thought_signature|media_resolution|media_processing|\w+_metadata")
_CODE_TOOL = "code_execution"
_USUAL_ENDINGS = (None, "STOP", "FINISH_REASON_UNSPECIFIED")


def fields(given: Any) -> Part:
    """Return an object's fields that are set, in snake_case. Those within them, such as arguments, keep their keys."""
    items = given.items() if isinstance(given, dict) else ()
    return {_CAPITAL.sub("_", key).lower(): each for key, each in items if each is not None}


def part(given: Part) -> Part | None:
    own = fields(given)
    held = {key: each for key, each in own.items() if not _NO_CONTENT.fullmatch(key) and (key, each) != ("text", "")}
    if not held:
        return NOTHING if given else None
    if isinstance(words := held.get("text"), str):
        return thought(words) if own.get("thought") and len(held) == 1 else held | text(words)
    if len(held) > 1:
        return None
    ((kind, value),) = held.items()
    return _of_kind(kind, fields(value)) if isinstance(value, dict) else None


def _of_kind(kind: str, own: Part) -> Part | None:
    call_id, tool_type = own.get("id"), str(own.get("tool_type", "")).lower()
    match kind:
        case "function_call":
            return call(call_id, own.get("name"), own.get("args", own.get("arguments", own.get("partial_args"))))
        case "function_response":
            return _function_response(own)
        case "tool_call":
            return call(call_id, own.get("tool_name") or tool_type, own.get("args"))
        case "tool_response":
            return result(call_id, tool_type, own.get("response"))
        case "executable_code":
            return call(call_id, _CODE_TOOL, {key: each for key, each in own.items() if key != "id"})
        case "code_execution_result":
            failed = own.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
            return result(call_id, _CODE_TOOL, own.get("output") or (own["outcome"] if failed else ""), failed)
        case "inline_data" | "file_data":
            data, url = own.get("data"), own.get("file_uri")
            return attachment(own.get("mime_type"), data=data, url=url, name=own.get("display_name"))
        case "audio_transcription":
            speaker = f"{own['speaker_label']}: " if own.get("speaker_label") else ""
            return text(f"{speaker}{own.get('text', '')}")
    return None


def _function_response(own: Part) -> Part:
    outcome = own.get("response")
    failed = isinstance(outcome, dict) and bool(outcome.get("error"))
    if isinstance(files := own.get("parts"), list) and files:
        said = [text(as_json_text(outcome))] if outcome else []
        outcome = [*said, *((isinstance(each, dict) and part(each)) or each for each in files)]
    return result(own.get("id"), own.get("name"), outcome, failed)


def messages(contents: Any) -> list[Any]:
    """Read a request's `contents`. Bare texts and parts that follow one another make one turn, as in the SDK."""
    turns: list[Any] = []
    bare: Part | None = None
    for each in contents if isinstance(contents, list) else [contents]:
        if isinstance(each, dict) and ("parts" in each or "role" in each):
            turns.append({"role": "user"} | each)
            bare = None
            continue
        role = "model" if "function_call" in fields(each) else "user"
        if bare is None or bare["role"] != role:
            turns.append(bare := {"role": role, "parts": []})
        bare["parts"] += each if isinstance(each, list) else [each]
    return turns


def reply(given: Any) -> tuple[list[Any], Part] | None:
    """Return the turns that the SDK took by itself to call functions, and the one answer. None for other JSON."""
    own = fields(given)
    match own:
        case {"candidates": [dict(only)]}:
            candidate = fields(only)
        case {"prompt_feedback": feedback} if not own.get("candidates") and "block_reason" in fields(feedback):
            blocked = fields(feedback)
            candidate = {
                "finish_reason": blocked["block_reason"],
                "finish_message": blocked.get("block_reason_message"),
            }
        case _:
            return None
    parts, reason = fields(candidate.get("content")).get("parts"), candidate.get("finish_reason")
    if not (isinstance(parts, list) or (reason and not isinstance(candidate.get("content"), str))):
        return None
    answer = {"role": "model", "parts": parts or [], "annotations": _sources(candidate)}
    if reason not in _USUAL_ENDINGS:
        answer["stop_reason"] = ": ".join(str(each) for each in (reason, candidate.get("finish_message")) if each)
    return messages(own.get("automatic_function_calling_history", [])), answer


def _sources(candidate: Part) -> list[Any]:
    grounding, cited, fetched = (
        fields(candidate.get(f"{each}_metadata")) for each in ("grounding", "citation", "url_context")
    )
    searches = [{key: each} for key, each in grounding.items() if key.endswith("_queries") and each]
    lists = (grounding.get("grounding_chunks"), *cited.values(), fetched.get("url_metadata"))
    return [*searches, *(source for each in lists if isinstance(each, list) for source in each)]
