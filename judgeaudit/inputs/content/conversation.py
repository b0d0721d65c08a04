"""Reads messages, tool calls and tool results into steps, whichever SDK or evaluation tool wrote them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from judgeaudit.core.content import ASSISTANT, TOOL_ROLES, Content, Step
from judgeaudit.core.item import as_text
from judgeaudit.inputs.content.dialects import is_foreign_tool_part, is_message, translated
from judgeaudit.inputs.content.envelopes import body_of, reply_in
from judgeaudit.inputs.content.model_names import without_model
from judgeaudit.inputs.content.parts import (
    Piece,
    Unshowable,
    arguments_written,
    as_json_text,
    citations_of,
    image_at,
    joined,
    listed,
    piece_of,
    shown_image,
    without_ciphertext,
)
from judgeaudit.inputs.content.repeats import merged_with, without_repeats

_REQUIRED_KEYS = {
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
"""For each type of part, an SDK writes at least one of these keys."""

_KEYS_READ = {"role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio", "images", "name"}
_KEYS_WITHOUT_CONTENT = {"providerOptions", "createdAt", "usage_metadata"}
_TOOL_MESSAGE_KEYS_READ = {"tool_call_id", "function", "error", "is_error", "tool_name"}
_RESULT_PART_KEYS_READ = {"tool_use_id", "name", "content", "output", "result", "tools", "error", "is_error"}
_BOOKKEEPING = {
    *("type", "id", "call_id", "status", "phase", "caller", "execution_id", "container_id", "cache_control"),
    *("model", "usage", "stop_reason", "stop_sequence", "container", "source", "fingerprint", "approval_request_id"),
    *("parse_error", "view", "index"),
}
"""These keys say nothing of what happened, and might tell a rater which system it was."""
_OUTCOME_KEYS = ("output", "outputs", "result", "results")
_FAILURE_KEYS = ("error", "is_error", "isError")
_USUAL_ENDINGS = (None, "completed", "success", "ok", "end_turn", "tool_use", "stop_sequence", "pause_turn")
_EVENTS = (
    *("request", "additional_tools", "configuration_update", "current_time_reminder", "reasoning_deadline"),
    *("mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "data"),
    *("mcp_tool_listing", "compaction", "ending", "tool_addition", "tool_removal"),
    *("tool_approval_request", "tool_approval_response"),
)
"""Entries of these types are neither messages nor calls, and are shown as their JSON."""
WITHOUT_CONTENT = ("nothing", "fallback", "compaction_trigger")
"""Parts of these types are left out. A fallback says only which model took over from which."""
_HIDDEN = "(hidden by the provider)"
_NOT_SHOWN = "[a part that cannot be shown]"


def is_part(given: Any) -> bool:
    if not (isinstance(given, dict) and isinstance(given.get("type"), str)):
        return False
    # Of an image or a document, "source" is an object. In a user's own record it says where a text came from.
    if given["type"] in ("image", "document") and isinstance(given.get("source"), str):
        return False
    return not _REQUIRED_KEYS.get(given["type"], set()).isdisjoint(given)


def entries_of(given: Any) -> list[Any] | None:
    """Return the messages and parts in a cell, without the request or response around them, or None for other JSON."""
    match body_of(given):
        case _ if (reply := reply_in(given)) is not None:
            entries = reply
        case {"messages": list(messages), **request}:
            has_messages = any(is_message(translated(each)) for each in messages)
            entries = [*_preamble(request), *messages] if has_messages else []
        case list(entries):
            if any(map(is_foreign_tool_part, entries)):
                return entries
        case {"tool_calls": [first, *_]} if "role" not in given and is_part(first):
            entries = [{"role": "assistant"} | given]
        case _:
            entries = [given]
    return entries if any(is_part(each) or is_message(translated(each)) for each in entries) else None


def as_turns(question: Any) -> list[Any]:
    """Return an input as a conversation, in which a bare question is the user's turn."""
    entries = entries_of(question)
    if entries is not None and any(isinstance(each, dict) and "role" in each for each in map(translated, entries)):
        return entries
    return [] if question is None else [{"role": "user", "content": entries or as_text(question)}]


def _preamble(request: dict[Any, Any]) -> list[dict[str, Any]]:
    """Return what a whole request holds beside its messages, such as its tools."""
    rest = without_model({key: each for key, each in request.items() if key != "system"}, "request", is_envelope=True)
    system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
    return [*system, {"type": "request", **rest}] if rest else system


def is_call(part: Any) -> bool:
    kind = _type_of(part)
    return kind.endswith(("tool_use", "_call")) or kind in ("function", "custom", "program")


def is_result(part: Any) -> bool:
    return _type_of(part).endswith(("tool_result", "_output"))


def _type_of(part: Any) -> str:
    return as_json_text(part.get("type", "")) if isinstance(part, dict) else ""


class ConversationReader:
    """Reads the entries of one cell into steps.

    A part that cannot be shown is recorded with its place, so that only a command that shows the cell refuses it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._steps: list[Step] = []
        self._pieces: list[Piece] = []
        self._unshowable: list[str] = []
        self._is_from_user = False
        self.unread_keys: set[str] = set()

    def read(self, entries: list[Any]) -> Content:
        for number, entry in enumerate(map(translated, entries), 1):
            if isinstance(entry, dict) and "role" in entry and entry.get("type") not in _EVENTS:
                self._end_message("")
                with self._at(f"message {number}"):
                    self._message(entry, f"message {number}")
            else:
                with self._at(f"part {number}"):
                    self._part(entry, "")
        self._end_message("")
        self._steps = without_repeats(self._steps)
        return Content(steps=self._with_a_speaker(), unshowable=tuple(self._unshowable))

    def _with_a_speaker(self) -> tuple[Step, ...]:
        """Return the steps, with a role for any bare text among them.

        Such text is usually the assistant's, as in the content of one of Anthropic's replies.
        """
        if len(self._steps) == 1:
            return tuple(self._steps)
        speaker = {"role": "user" if self._is_from_user else ASSISTANT}
        return tuple(
            each.model_copy(update=speaker) if each.is_reply and not each.role else each for each in self._steps
        )

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except Unshowable as error:
            self._unshowable.append(f"{place}: {error}.")
            self._pieces.append(Piece(_NOT_SHOWN))

    def _end_message(self, role: str, name: str = "") -> None:
        if self._pieces:
            text, images = joined(self._pieces)
            self._steps.append(Step(role=role, name=name, text=text, images=images))
            self._pieces = []

    def _message(self, message: dict[str, Any], place: str) -> None:
        role, content = message["role"], message.get("content")
        if not isinstance(role, str):
            raise Unshowable('its role is not text. Give one such as "user"')
        given = {key for key, value in message.items() if value not in (None, "", [], {})}
        self.unread_keys |= (
            given
            - _KEYS_READ
            - _KEYS_WITHOUT_CONTENT
            - _BOOKKEEPING
            - (_TOOL_MESSAGE_KEYS_READ if role in TOOL_ROLES else set())
        )
        holds_results = any(_type_of(each) in ("tool_result", "tool_approval_response") for each in listed(content))
        if role in TOOL_ROLES and not (holds_results and isinstance(content, list)):
            self._result(message, content, role)
            return
        if content is None and given.isdisjoint({"tool_calls", "function_call", "refusal", "audio", "images"}):
            raise Unshowable("it has no content. Give text, or a list of parts")
        before = len(self._steps)
        parts = content if isinstance(content, list) else [content] if content not in (None, "") else []
        for number, part in enumerate(parts, 1):
            with self._at(f"{place}, part {number}"):
                self._part(part, role)
        self._beside_the_content(message)
        self._end_message(role, as_json_text(message.get("name") or ""))
        legacy_call = [{"function": message["function_call"]}] if "function_call" in given else []
        for calls in (listed(message.get("tool_calls")), legacy_call):
            written = len(self._steps)
            for number, call in enumerate(calls, 1):
                with self._at(f"{place}, tool call {number}"):
                    self._listed_call(call, _speaker(message))
            self._steps[before:] = merged_with(self._steps[before:written], self._steps[written:])
        self._end_message(role)
        if len(self._steps) == before:
            self._steps.append(Step(role=role))

    def _beside_the_content(self, message: dict[str, Any]) -> None:
        if message.get("audio"):
            raise Unshowable("audio cannot be shown. Put its transcript in the content")
        self._pieces += [
            shown_image(image_at(as_json_text(each), self._folder)) for each in listed(message.get("images"))
        ]
        self._pieces += [
            Piece(text.strip())
            for text in (as_json_text(message.get("refusal") or ""), citations_of(message), _unusual_ending(message))
            if text
        ]

    def _part(self, part: Any, role: str) -> None:
        if (kind := _type_of(part)) in WITHOUT_CONTENT:
            return
        is_thought = kind in ("thinking", "redacted_thinking", "reasoning")
        if not (is_call(part) or is_result(part) or is_thought or kind in _EVENTS):
            self._pieces.append(piece_of(part, self._folder))
            self._is_from_user = self._is_from_user or (not role and kind.startswith("input_"))
            return
        self._end_message(role)
        if is_call(part):
            self._call(part, kind)
        elif is_result(part):
            self._result(part, _first(part, "content", *_OUTCOME_KEYS, "tools"))
            self.unread_keys |= {key for key, each in _details(part).items() if each} - _RESULT_PART_KEYS_READ
        elif is_thought:
            self._steps.append(Step(kind="thought", text=self._thought(part)))
        else:
            links = {key: part[key] for key in ("id", "approval_request_id") if "approval" in kind and part.get(key)}
            self._steps.append(Step(role=kind, text=as_json_text(without_ciphertext(_details(part) | links))))

    def _thought(self, part: dict[str, Any]) -> str:
        keys = ("summary",) if part.get("redacted") else ("thinking", "reasoning", "content", "summary")
        texts = [piece_of(each, self._folder).text for key in keys for each in listed(part.get(key))]
        return "\n".join(texts) or _HIDDEN

    def _listed_call(self, given: Any, speaker: str) -> None:
        """Add one of a message's `tool_calls`, and its result too if the log keeps that on the call."""
        call = _call_step(given).model_copy(update={"role": speaker})
        self._steps.append(call)
        if (outcome := _first(given, *_OUTCOME_KEYS)) is not None or _has_failed(given):
            self._result(
                {"id": call.call_id, "name": call.name} | {key: given.get(key) for key in _FAILURE_KEYS}, outcome
            )

    def _call(self, part: dict[str, Any], kind: str) -> None:
        """Add a part that is a tool call. A tool that the provider runs has its result in the same part."""
        if kind in ("function", "custom"):
            self._listed_call(part, "")
            return
        rest = {key: value for key, value in _details(part).items() if key not in (*_OUTCOME_KEYS, "name", "error")}
        arguments = _first(rest, "arguments", "input")
        name = ".".join(as_json_text(part[key]) for key in ("namespace", "server_label", "name") if part.get(key))
        call = Step(
            kind="call",
            name=name or kind.removesuffix("_call"),
            text=arguments_written(rest if arguments is None else arguments) + _unusual_ending(part),
            call_id=_call_id(part),
        )
        self._steps.append(call)
        outcome = _first(part, *_OUTCOME_KEYS)
        if kind == "image_generation_call" and outcome:
            outcome = [{"type": "image", "image": outcome}]
        if outcome is not None or _has_failed(part):
            self._result(part | {"name": call.name}, outcome)

    def _result(self, holder: dict[str, Any], outcome: Any, role: str = "") -> None:
        error = holder.get("error")
        cause = error.get("message") or error if isinstance(error, dict) else error
        pieces = [] if outcome in (None, "") else [self._outcome(holder, outcome)]
        text, images = joined([*pieces, Piece(as_json_text(cause))] if cause else pieces)
        result = Step(
            kind="result",
            role=role,
            name=as_json_text(_first(holder, "name", "function", "tool_name") or ""),
            text=text,
            images=images,
            call_id=_call_id(holder),
            failed=_has_failed(holder) or _is_an_error(outcome),
        )
        self._steps.append(result)

    def _outcome(self, holder: dict[str, Any], outcome: Any) -> Piece:
        """Read what a tool returned, which is either message parts or the tool's own data."""
        if isinstance(outcome, dict) and any(map(_is_text_or_media, listed(outcome.get("content")))):
            # As MCP and Anthropic's web fetch wrap them.
            rest = without_ciphertext(_details(outcome) | {"content": None})
            inner = self._outcome(holder, outcome["content"])
            return joined([inner, Piece(as_json_text(rest))]) if rest else inner
        parts = listed(outcome)
        if isinstance(outcome, str) or any(map(_is_text_or_media, parts)):
            return joined([piece_of(each, self._folder) for each in parts])
        is_providers = as_json_text(holder.get("type")).endswith("_tool_result")
        return Piece(as_json_text(without_ciphertext(outcome) if is_providers else outcome))


def _is_text_or_media(part: Any) -> bool:
    match part:
        case (
            {"type": "computer_screenshot" | "logs" | "tool_reference"}
            | {"type": "image", "url": str()}
            | {"type": "audio", "audio": _}
        ):
            return True
    return is_part(part)


def _call_step(call: Any) -> Step:
    """Read one of a message's `tool_calls`. OpenAI nests the name and the arguments, and others do not."""
    match call:
        case {"function": {"name": str(name), **rest}} | {"custom": {"name": str(name), **rest}}:
            pass
        case {"function": str(name), **rest} | {"name": str(name), **rest}:
            pass
        case _:
            raise Unshowable("it names no tool. Give it a name and arguments")
    arguments = _first(rest, "arguments", "input", "args")
    unknown = {key: value for key, value in _details(rest).items() if key not in (*_OUTCOME_KEYS, *_FAILURE_KEYS)}
    text = arguments_written(unknown if arguments is None else arguments) + _unusual_ending(call)
    if call.get("parse_error"):
        text += f" [could not be parsed: {as_json_text(call['parse_error'])}]"
    return Step(kind="call", name=name, text=text, call_id=_call_id(call))


def _speaker(message: dict[str, Any]) -> str:
    """Return who makes a message's calls, or "" for the only assistant.

    A trace may have several, each with its name.
    """
    if message.get("name"):
        return f"{message['role']} ({as_json_text(message['name'])})"
    return "" if message["role"] == ASSISTANT else str(message["role"])


def _unusual_ending(holder: dict[str, Any]) -> str:
    """Return a remark on a call that was denied, a message that was cut short or the like, and otherwise ""."""
    ending = holder.get("stop_reason") or holder.get("status")
    return "" if ending in _USUAL_ENDINGS else f" [{as_json_text(ending)}]"


def _is_an_error(outcome: Any) -> bool:
    return isinstance(outcome, dict) and bool(
        outcome.get("isError") or as_json_text(outcome.get("type")).endswith("_error")
    )


def _call_id(holder: dict[str, Any]) -> str:
    own_id = None if "role" in holder else holder.get("id")
    return as_json_text(_first(holder, "tool_call_id", "tool_use_id", "call_id") or own_id or "")


def _has_failed(holder: dict[str, Any]) -> bool:
    return bool(any(map(holder.get, _FAILURE_KEYS)) or holder.get("status") in ("failed", "error"))


def _details(part: dict[Any, Any]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if key not in _BOOKKEEPING and value is not None}


def _first(holder: dict[Any, Any], *keys: str) -> Any:
    return next((holder[key] for key in keys if holder.get(key) is not None), None)
