"""Takes the messages out of a whole request or reply of each API."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from judgeaudit.inputs.content.dialects import gemini, is_message, translated
from judgeaudit.inputs.content.model_names import is_model_key, looks_like_a_model, without_model
from judgeaudit.inputs.content.parts import listed

SYSTEM_ROLES = ("system", "developer")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "system_instructions", "system_prompt")
_CONFIG_KEYS = ("config", "generation_config")
_ONLY_IN_AN_API = {"system_instruction", "generation_config", "previous_response_id"}
_SETTINGS = {
    *("tools", "tool_choice", "tool_config", "parallel_tool_calls", "max_tool_calls", "safety_settings", *_CONFIG_KEYS),
    *("temperature", "top_p", "top_k", "top_logprobs", "seed", "max_tokens", "max_output_tokens", "stop", "n"),
    *("stream", "stream_options", "store", "background", "include", "truncation", "service_tier", "timeout"),
    *("reasoning", "text_format", "metadata", "user", "safety_identifier", "prompt_cache_key", "options"),
    *("prompt_cache_retention", "extra_headers", "extra_query", "extra_body", "provider_options", "max_retries"),
    *("background_options", "context_management", "prompt_cache_options", "storage_routing", "moderation"),
    "access_programs",
}
"""These keys of a request say how to answer, and hold nothing that was asked."""


class Request(NamedTuple):
    system: list[Any]
    """The system prompt, as messages."""
    turns: list[Any]
    rest: dict[str, Any]
    """All else that it holds, such as its tools, without the model's name."""

    @property
    def entries(self) -> list[Any]:
        return [*self.system, *([{"type": "request", **self.rest}] if self.rest else []), *self.turns]

    def without_settings(self) -> "Request":
        kept = {key: each for key, each in self.rest.items() if not _is_a_setting(key, each)}
        return self._replace(rest=kept)


def _is_a_setting(key: str, value: Any) -> bool:
    return not _SETTINGS.isdisjoint(gemini.fields({key: True})) or (key == "text" and isinstance(value, dict))


def request_in(given: Any) -> Request | None:
    """Read a request whose turns are under `input`, `contents` or `prompt`. Return None for other JSON."""
    given = body_of(given)
    if not isinstance(given, dict):
        return None
    key = next((key for key in ("contents", "input", "prompt") if _holds_turns(key, given.get(key))), None)
    if key is None or given.get("messages"):
        return None
    asked = given[key]
    if key == "contents":
        turns = list(map(translated, gemini.messages(asked)))
    else:
        turns = [{"role": "user", "content": asked}] if isinstance(asked, str) else list(map(translated, asked))
    rest = {name: each for name, each in given.items() if name != key and each not in (None, "", [], {})}
    has_messages = isinstance(asked, list | dict) and any(
        isinstance(each, dict) and ("role" in each or "parts" in each or "call_id" in each) for each in listed(asked)
    )
    if not (has_messages or (_is_for_a_model(rest) and (key == "contents" or isinstance(asked, str)))):
        return None
    if not any(map(is_message, turns)) and not any(map(is_model_key, rest)):
        return None
    rest = _without_nulls(_without_system(without_model(rest, "request", is_envelope=True)))
    return Request(not_among(system_in(given), turns), turns, rest)


def _holds_turns(key: str, value: Any) -> bool:
    return isinstance(value, str | list) or (key == "contents" and isinstance(value, dict))


def _is_for_a_model(rest: dict[str, Any]) -> bool:
    """Tell whether the keys beside a bare question are an API's, and not those of a user's own record."""
    names = [each for key, each in rest.items() if is_model_key(key)]
    others = gemini.fields({key: each for key, each in rest.items() if not is_model_key(key)})
    if any(map(looks_like_a_model, names)) or not _ONLY_IN_AN_API.isdisjoint(others):
        return True
    has_tools = any(isinstance(each, dict) and "type" in each for each in listed(others.get("tools")))
    return bool(names or has_tools) and all(key in _SYSTEM_KEYS or _is_a_setting(key, others[key]) for key in others)


def body_of(given: Any) -> Any:
    """Return the model's own request or reply from around which Bedrock's InvokeModel has put its own."""
    match given:
        case {"body": body, "modelId": _} | {"body": body, "ResponseMetadata": _}:
            with suppress(ValueError, RecursionError):
                if isinstance(inner := json.loads(body) if isinstance(body, str) else body, dict):
                    return inner
    return given


def system_in(request: Any) -> list[Any]:
    """Return the system prompt that stands beside a request's turns, as messages."""
    own = gemini.fields(request)
    holders = [own, *(gemini.fields(own.get(key)) for key in _CONFIG_KEYS)]
    return [each for holder in holders for key in _SYSTEM_KEYS for each in _as_system(holder.get(key))]


def _as_system(prompt: Any) -> list[Any]:
    if not prompt:
        return []
    if all(map(is_message, listed(prompt))):
        return list(map(translated, listed(prompt)))
    if isinstance(prompt, dict) and "parts" in prompt:
        prompt = prompt["parts"]
    return [translated({"role": "system", "content": prompt if isinstance(prompt, str) else listed(prompt)})]


def _without_system(request: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, each in request.items():
        (name,) = gemini.fields({key: True})
        if name not in _SYSTEM_KEYS:
            kept[key] = _without_system(each) if name in _CONFIG_KEYS and isinstance(each, dict) else each
    return kept


def _without_nulls(given: dict[str, Any]) -> dict[str, Any]:
    inner = {
        key: _without_nulls(each) if key in _CONFIG_KEYS and isinstance(each, dict) else each
        for key, each in given.items()
    }
    return {key: each for key, each in inner.items() if each not in (None, {})}


def not_among(prompts: list[Any], turns: list[Any]) -> list[Any]:
    """Return the system prompts that the turns do not have already."""
    said = [words_of(each) for each in turns if is_message(each) and each["role"] in SYSTEM_ROLES]
    return [each for each in prompts if words_of(each) not in said]


def instructions_in(reply: Any) -> list[Any]:
    """Return the system prompt that a reply of the Responses API repeats."""
    return _as_system(reply.get("instructions")) if is_a_response(reply) else []


def is_a_response(given: Any) -> bool:
    match given:
        case {"object": "response", "output": list()}:
            return True
        case {"id": str(own_id), "output": list()}:
            return own_id.startswith("resp_")
    return False


def reply_in(given: Any) -> list[Any] | None:
    """Return the messages and parts of a whole reply that holds one answer, or None for other JSON."""
    given = body_of(given)
    if is_a_response(given):
        ending = {key: given[key] for key in ("error", "incomplete_details") if given.get(key)}
        return [*given["output"], *([{"type": "ending", **ending}] if ending else [])]
    match given:
        case {"choices": [{"message": message}]} if "object" in given or is_message(message):
            return [message]
        case {"object": "text_completion", "choices": [{"text": str(text)}]}:
            return [{"role": "assistant", "content": text}]
        case {"output": {"message": {"role": _, "content": list()} as message}}:
            return [translated(message | {"stop_reason": given.get("stopReason")})]
        case {"generations": [[{"message": message}]] | [{"message": message}]}:
            return [translated(message)]
        case {"generations": [[{"text": str(text)}]], "llm_output": _}:
            return [{"role": "assistant", "content": text}]
        case {"response": {"messages": list(messages), "modelId": _}}:
            return list(map(translated, messages))
        case {"role": "assistant", "content": list()} if "choices" not in given:
            return [given]
    if (read := gemini.reply(given)) is None:
        return None
    history, answer = read
    return [*after_the_question(list(map(translated, history))), translated(answer)]


def after_the_question(turns: list[Any]) -> list[Any]:
    """Return the turns after the user's last. Some APIs give a tool's result the user's role, which does not count."""
    asked = (number for number, each in enumerate(turns, 1) if is_message(each) and _is_a_question(each))
    return turns[max(asked, default=0) :]


def _is_a_question(message: dict[str, Any]) -> bool:
    parts = listed(message.get("content"))
    return message["role"] == "user" and not any(
        isinstance(each, dict) and each.get("type") == "tool_result" for each in parts
    )


def words_of(message: dict[str, Any]) -> str:
    """Return a message's text, without its thoughts, calls and images."""
    words = (part.get("text") if isinstance(part, dict) else part for part in listed(message.get("content")))
    return "\n".join(each for each in words if isinstance(each, str))
