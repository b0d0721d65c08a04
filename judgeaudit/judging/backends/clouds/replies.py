"""Reads the replies and errors of each cloud. Only a reply that is known to have finished can be a score."""

import json
import re
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.errors import RunStopped
from judgeaudit.judging.backends.anthropic import Anthropic
from judgeaudit.judging.backends.base import (
    NO_ROOM_FOR_A_REPLY,
    REFUSED,
    TRUNCATED,
    MayRefuseAll,
    Usage,
    completion,
    token_count,
)
from judgeaudit.judging.backends.http_errors import HttpError, SchemaRefused
from judgeaudit.store.records import Attempt

_SCHEMA_TOOL = "json_tool_call"
"""Where a model takes no schema, LiteLLM has it give its reply as the input of this tool."""
_FILTERED = "refused", "The provider's guardrail or content filter withheld the reply."
_MALFORMED = "error", "The server could not make sense of the model's output."
_CONVERSE = {
    "end_turn": None,
    "stop_sequence": None,
    "max_tokens": TRUNCATED,
    "model_context_window_exceeded": NO_ROOM_FOR_A_REPLY,
    "refusal": REFUSED,
    **dict.fromkeys(["guardrail_intervened", "content_filtered"], _FILTERED),
    **dict.fromkeys(["malformed_model_output", "malformed_tool_use"], _MALFORMED),
}
_GEMINI = {
    "STOP": None,
    "MAX_TOKENS": TRUNCATED,
    **dict.fromkeys(["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"], _FILTERED),
    **dict.fromkeys(["IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION"], _FILTERED),
    **dict.fromkeys(["MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE"], _MALFORMED),
}
_RESPONSES = {"completed": None, "max_output_tokens": TRUNCATED, "content_filter": _FILTERED}
_VERTEX_TIERS = {"ON_DEMAND": "default", "ON_DEMAND_FLEX": "flex", "ON_DEMAND_PRIORITY": "priority"}

_SPENT = re.compile(r"too many (tokens|requests) per day", re.I)
_NO_MODEL = re.compile(r"model identifier is invalid|on-demand throughput isn", re.I)
_OVERFLOW = re.compile(r"too many ((input )?tokens|total text bytes)|expected maxLength:|prompt: length: 1\.\.", re.I)
_NOT_ENABLED = re.compile(r"operation not allowed|use.case (details|form)", re.I)
_CAP_TOO_HIGH = re.compile(r"maximum tokens you requested exceed", re.I)
_NO_IMAGES = re.compile(r"n.t support (the )?image", re.I)
_NO_SCHEMA = re.compile(r"tool.?(use|choice|config)|text.?format", re.I)


def read_native(body: Any) -> Attempt | None:
    """Read a reply in a cloud's own format, or return None if it has no such format."""
    match body:
        case {"stopReason": _}:
            return _read_converse(body)
        case {"candidates": _} | {"promptFeedback": _}:
            return _read_gemini(body)
        case {"stop_reason": _}:
            return _read_claude(body)
        case {"status": _, "output": list()}:
            return _read_response(body)
    return None


def _failure(known: dict[str, Any], reason: object) -> Any:
    unknown = "error", f"The model stopped before its turn's end ({str(reason)[:40]})."
    return known.get(str(reason), unknown)


def _reply_by_tool(stop: object, uses: list[Any]) -> str | None:
    """Return the reply of a model whose turn ended with one use of the schema's tool."""
    if stop == "tool_use" and [use["name"] for use in uses] == [_SCHEMA_TOOL]:
        return json.dumps(uses[0]["input"], ensure_ascii=False)
    return None


def _read_converse(body: Any) -> Attempt:
    stop, counts = body["stopReason"], body.get("usage") or {}
    blocks = ((body.get("output") or {}).get("message") or {}).get("content") or []
    by_tool = _reply_by_tool(stop, [block["toolUse"] for block in blocks if "toolUse" in block])
    fresh, read, written = (token_count(counts.get(f"{kind}nputTokens")) for kind in ("i", "cacheReadI", "cacheWriteI"))
    total = None if fresh is None else fresh + (read or 0) + (written or 0)
    usage = Usage(total, counts.get("outputTokens"), read, written)
    text = by_tool or "".join(block.get("text", "") for block in blocks)
    return completion(text, stop, None, usage, None if by_tool else _failure(_CONVERSE, stop))


def _read_claude(body: Any) -> Attempt:
    uses = [block for block in body["content"] or [] if block["type"] == "tool_use"]
    if by_tool := _reply_by_tool(body["stop_reason"], uses):
        ended = {"stop_reason": "end_turn", "content": [{"type": "text", "text": by_tool}]}
        return Anthropic.read_body(body | ended)._replace(finish_reason="tool_use")
    return Anthropic.read_body(body)


def _read_gemini(body: Any) -> Attempt:
    candidate, counts = (body.get("candidates") or [{}])[0], body.get("usageMetadata") or {}
    parts = (candidate.get("content") or {}).get("parts") or []
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    blocked, finish = (body.get("promptFeedback") or {}).get("blockReason"), candidate.get("finishReason")
    written = sum(token_count(counts.get(f"{kind}TokenCount")) or 0 for kind in ("candidates", "thoughts"))
    usage = Usage(counts.get("promptTokenCount"), written if counts else None, counts.get("cachedContentTokenCount"))
    failure = _FILTERED if blocked else _failure(_GEMINI, finish)
    return completion(text, blocked or finish, body.get("modelVersion"), usage, failure)


def _read_response(body: Any) -> Attempt:
    parts, counts = _answer_parts(body), body.get("usage") or {}
    finish = (body.get("incomplete_details") or {}).get("reason") or body["status"]
    failure = _failure(_RESPONSES, finish)
    if refusals := [part.get("refusal") for part in parts if part["type"] == "refusal"]:
        failure = "refused", str(refusals[0] or REFUSED[1])
    elif not failure and any(each.get("status") == "incomplete" for each in body["output"]):
        failure = TRUNCATED
    cache = counts.get("input_tokens_details") or {}
    usage = Usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache.get("cached_tokens"),
        cache.get("cache_write_tokens"),
    )
    text = "".join(part["text"] for part in parts if part["type"] == "output_text")
    return completion(text, finish, body.get("model"), usage, failure)


def _answer_parts(body: Any) -> list[Any]:
    """Return the parts of a response's answer. Its reasoning and its commentary may hold drafts."""
    messages = [each for each in body["output"] if each["type"] == "message" and each.get("phase") != "commentary"]
    return [part for message in messages for part in message["content"]]


def native_tier(body: Any) -> dict[str, object]:
    """Return the tier that served a Bedrock or Gemini reply, under the name that the other providers give it."""
    match body:
        case {"performanceConfig": {"latency": "optimized"}}:
            return {"speed": "optimized"}
        case {"serviceTier": {"type": tier}}:
            return {"service_tier": tier}
        case {"usageMetadata": {"trafficType": str(traffic)}}:
            return {"service_tier": _VERTEX_TIERS.get(traffic)}
    return {}


def native_logprobs(body: Any) -> list[Any] | None:
    """Return the tokens of a Gemini or Responses reply as a chat completion lists them, if it has any."""
    try:
        match body:
            case {"candidates": [{"logprobsResult": {"chosenCandidates": chosen, "topCandidates": top}}, *_]}:
                return [
                    _token(each) | {"top_logprobs": [_token(other) for other in others["candidates"]]}
                    for each, others in zip(chosen, top, strict=True)
                ]
            case {"output": list()}:
                return [token for part in _answer_parts(body) for token in part.get("logprobs") or ()]
    except (LookupError, TypeError, ValueError, AttributeError):
        pass  # a reply that was paid for stands without them
    return None


def _token(candidate: Any) -> dict[str, Any]:
    # Google's JSON leaves out a field that is empty or zero.
    return {"token": candidate.get("token", ""), "logprob": candidate.get("logProbability", 0.0)}


def cloud_failure(error: HttpError, sent_schema: bool) -> Attempt | None:
    """Treat the errors that only these clouds word so, as `outcome_of` treats the others. Return None for any other."""
    status, _, detail, said = error
    if status == 429 and _SPENT.search(detail):
        raise RunStopped(f"The quota for the day is spent; wait or raise the limit. {said}")
    if status in (400, 404) and _NOT_ENABLED.search(detail):
        raise RunStopped(f"This account may not use the model yet. Ask for access in the cloud's console. {said}")
    if status != 400:
        return None
    if _NO_MODEL.search(detail):
        raise RunStopped(f"{Option('judge')}: check the model's name, which may need a prefix such as us. {said}")
    if _NO_IMAGES.search(detail):
        raise RunStopped(f"{Option('judge')}: the model takes no images, and the items have some. {said}")
    if _CAP_TOO_HIGH.search(detail):
        raise MayRefuseAll(f"Give a lower {Option('max_tokens')}.", said, is_explicit=True)
    if _OVERFLOW.search(detail):
        return Attempt("too_long", f"The prompt is too long for the model's context. {said}")
    if sent_schema and _NO_SCHEMA.search(detail):
        raise SchemaRefused(f"Structured output was refused, so plain JSON is asked for. {said}", wait=0)
    return None
