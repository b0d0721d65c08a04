"""Reads one of an item's texts, which may be plain text, a conversation or a list of passages."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from judgeaudit.core.content import TOOL_ROLES, Content, Step, has_image_in_json, is_json_text
from judgeaudit.core.item import Cell, Message, as_text
from judgeaudit.inputs.content.conversation import ConversationReader, entries_of, is_part
from judgeaudit.inputs.content.parts import Piece, Unshowable, as_json_text, joined, piece_of
from judgeaudit.inputs.printed import Abridged, from_printed
from judgeaudit.inputs.table import unpack_json

_ID_KEYS = ("id", "doc_id", "document_id", "passage_id", "chunk_id", "source_id", "_id", "id_")
_TEXT_KEYS = ("text", "content", "page_content", "pageContent", "passage", "chunk", "snippet", "body")

_IMAGE_DATA = re.compile(r'data:image/\w+;base64,|"(iVBORw0KGgo|/9j/)[\w+/]{80}')
_STARTS_OF_IMAGE_DATA = ("data:image/", "iVBORw0KGgo", "/9j/")
_NOT_IN_A_PLAIN_TURN = ("name", "refusal", "annotations", "error", "is_error")


class CellReader:
    """Reads the texts of one table, and gathers notes on what a judge will not be shown.

    Image paths are relative to `folder`. The columns in `plain` are shown as the text that they are.
    """

    def __init__(self, folder: Path, plain: Collection[str] = ()) -> None:
        self._folder, self._plain = folder, plain
        self._unread_keys: set[str] = set()
        self._images_as_text: set[str] = set()

    def read(self, column: str, cell: Any, logged: Any = None) -> Cell:
        """Read one cell. Raise Unshowable for a broken conversation.

        `logged` is the full record of the same text in another tool's export, with its tool calls and images.
        """
        if logged is None and is_prose(cell):
            return Cell(cell)
        given = unpack_json(cell)
        if isinstance(given, str) and logged is None and column not in self._plain:
            cell = given = _printed_content(column, given)
        is_conversation = isinstance(given, list) and any(isinstance(each, dict) and "role" in each for each in given)
        if column == "input" and is_conversation:
            return self._conversation(given, logged)
        text = as_text(cell)
        content = self._content(column, given if logged is None else logged)
        if content is not None and column not in self._plain:
            was_left_out = logged is not None and (content.has_calls or bool(content.unshowable))
            is_beyond = was_left_out or bool(content.images) or has_image_in_json(text)
            return Cell(text, content.model_copy(update={"beyond_column": is_beyond}))
        if has_image_in_json(text) or _IMAGE_DATA.search(text):
            self._images_as_text.add(column)
        if content is None and not has_image_in_json(text):
            return Cell(text)
        # The content records that this JSON is shown as plain text on purpose.
        return Cell(text, Content(steps=(Step(text=text),)))

    def _content(self, column: str, given: Any) -> Content | None:
        if isinstance(given, str):
            return None
        entries = entries_of(given)
        has_turns = any(isinstance(each, dict) and "role" in each for each in entries or ())
        if column == "context" and not has_turns and _are_passages(given):
            return _read_passages(given, self._folder)
        return None if entries is None else self._steps(entries)

    def _steps(self, entries: list[Any]) -> Content:
        reader = ConversationReader(self._folder)
        content = reader.read(entries)
        self._unread_keys |= reader.unread_keys
        if any(_IMAGE_DATA.search(step.text) for step in content.steps):
            self._images_as_text.add("a message or a tool's result")
        return content

    def _conversation(self, turns: list[Any], logged: Any) -> Cell:
        content = self._steps(turns if logged is None else logged)
        is_beyond = bool(content.images or content.has_calls or content.unshowable)
        if all(map(_is_plain_turn, turns)):
            messages = tuple(Message(role=each["role"], content=each["content"]) for each in turns)
            if not is_beyond and logged is None:
                return self._plain_conversation(turns, messages)
        elif content.unshowable and not any(map(_has_parts, turns)):
            raise Unshowable(content.unshowable[0])
        else:
            messages = tuple(_words_of(each) for each in turns if isinstance(each, dict) and "role" in each)
        as_messages = tuple(Message(role=step.role, content=step.text) for step in content.steps)
        if not is_beyond and as_messages == messages and all(step.kind == "message" for step in content.steps):
            self._unread_keys |= {"name" for step in content.steps if step.name}
            return Cell(messages)
        return Cell(messages, content.model_copy(update={"beyond_column": is_beyond}))

    def _plain_conversation(self, turns: list[Any], messages: tuple[Message, ...]) -> Cell:
        """Read a conversation of plain turns, which is shown turn by turn with nothing added."""
        self._unread_keys |= {key for turn in turns for key in _NOT_IN_A_PLAIN_TURN if turn.get(key)}
        if not any(each.role in TOOL_ROLES for each in messages):
            return Cell(messages)
        # The content records that the conversation is whole: its results came with no calls.
        steps = (
            Step(kind="result" if each.role in TOOL_ROLES else "message", role=each.role, text=each.content)
            for each in messages
        )
        return Cell(messages, Content(steps=tuple(steps)))

    def notes(self) -> list[str]:
        notes = []
        if keys := ", ".join(f'"{key[:40]}"' for key in sorted(self._unread_keys)[:8]):
            notes.append(f"Some messages have keys that neither judge nor raters are shown: {keys}.")
        for column in sorted(self._images_as_text):
            notes.append(
                f"Image data in {column} is sent as text, and the judge sees no image. To show it, give it as a "
                "part of type image_url."
            )
        return notes


def is_prose(cell: Any) -> bool:
    """Tell quickly whether a cell is text that is neither JSON nor an image's data, as most are."""
    if not isinstance(cell, str) or is_json_text(cell) or cell.startswith("array(["):
        return False
    return not any(map(cell.__contains__, _STARTS_OF_IMAGE_DATA))


def _printed_content(column: str, text: str) -> Any:
    """Return the conversation or the passages that pandas printed in a cell.

    Anything else stays text, since an answer in code may well be a list.
    """
    try:
        given = from_printed(text)
    except Abridged as error:
        if (column == "context" and re.search("['\"]", text)) or "'role': " in text:
            raise Unshowable(str(error)) from None
        return text
    if isinstance(given, str):
        return text
    return given if entries_of(given) is not None or (column == "context" and _are_passages(given)) else text


def _is_plain_turn(turn: Any) -> bool:
    return isinstance(turn, dict) and isinstance(turn.get("role"), str) and isinstance(turn.get("content"), str)


def _has_parts(turn: Any) -> bool:
    """Tell whether a turn is made of parts. A part that cannot be shown stops only the commands that show it."""
    return isinstance(turn, dict) and (isinstance(turn.get("content"), list) or "type" in turn)


def _words_of(turn: dict[str, Any]) -> Message:
    """Return a turn's text alone, which does not depend on whether an image's file can be found."""
    content = turn.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return Message(role=as_text(turn["role"]), content="\n".join(text for text in texts if isinstance(text, str)))


def _are_passages(given: Any) -> bool:
    """Tell whether this is a list of passages. A list of other records, such as a table's rows, stays JSON."""
    return isinstance(given, list) and any(
        isinstance(each, str) or is_part(each) or (isinstance(each, dict) and _text_key(each)) for each in given
    )


def _read_passages(given: list[Any], folder: Path) -> Content:
    steps, unshowable = [], []
    for number, passage in enumerate(given, 1):
        key = next((key for key in _ID_KEYS if isinstance(passage, dict) and passage.get(key) not in (None, "")), None)
        try:
            text, images = _passage_piece(passage, key, folder)
        except Unshowable as error:
            unshowable.append(f"passage {number}: {error}.")
            text, images = Piece("[a passage that cannot be shown]")
        steps.append(Step(kind="passage", name=as_json_text(passage[key] if key else number), text=text, images=images))
    return Content(steps=tuple(steps), unshowable=tuple(unshowable))


def _passage_piece(passage: Any, id_key: str | None, folder: Path) -> Piece:
    """Return a passage's text with its other fields under it, since an answer may cite a title or an address."""
    if is_part(passage) and not isinstance(passage.get("text"), str):
        return piece_of(passage, folder)
    if not (isinstance(passage, dict) and (text_key := _text_key(passage))):
        return Piece(as_json_text(passage))
    rest = {key: each for key, each in passage.items() if key not in (id_key, text_key) and each not in (None, "", {})}
    if rest.get("type") == "text":
        del rest["type"]
    return joined([Piece(passage[text_key]), *([Piece(as_json_text(rest))] if rest else [])])


def _text_key(passage: dict[str, Any]) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(passage.get(key), str)), None)
