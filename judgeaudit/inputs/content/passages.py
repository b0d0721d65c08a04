"""Reads a context that is a list of passages."""

from pathlib import Path
from typing import Any

from judgeaudit.core.content import Content, Step
from judgeaudit.inputs.content.images import Unshowable
from judgeaudit.inputs.content.parts import Piece, joined, piece_of
from judgeaudit.inputs.content.shapes import is_part
from judgeaudit.inputs.content.values import written

_ID_KEYS = ("id", "doc_id", "document_id", "passage_id", "chunk_id", "source_id", "_id", "id_")
_TEXT_KEYS = ("text", "content", "page_content", "pageContent", "passage", "chunk", "snippet", "body")


def are_passages(given: Any) -> bool:
    """A list of other records, such as the rows of a table, stays the JSON that it is."""
    return isinstance(given, list) and any(
        isinstance(each, str) or is_part(each) or (isinstance(each, dict) and _text_key(each)) for each in given
    )


def read_passages(given: list[Any], folder: Path) -> Content:
    steps, unshowable = [], []
    for number, passage in enumerate(given, 1):
        key = next((key for key in _ID_KEYS if isinstance(passage, dict) and passage.get(key) not in (None, "")), None)
        try:
            text, images = _piece(passage, key, folder)
        except Unshowable as error:
            unshowable.append(f"passage {number}: {error}.")
            text, images = Piece("[a passage that cannot be shown]")
        steps.append(Step(kind="passage", name=written(passage[key] if key else number), text=text, images=images))
    return Content(steps=tuple(steps), unshowable=tuple(unshowable))


def _piece(passage: Any, id_key: str | None, folder: Path) -> Piece:
    """Its text, and under that whatever else it has, since an answer may cite a title or an address."""
    if is_part(passage) and not isinstance(passage.get("text"), str):
        return piece_of(passage, folder)
    if not (isinstance(passage, dict) and (text_key := _text_key(passage))):
        return Piece(written(passage))
    rest = {key: each for key, each in passage.items() if key not in (id_key, text_key) and each not in (None, "", {})}
    if rest.get("type") == "text":
        del rest["type"]
    return joined([Piece(passage[text_key]), *([Piece(written(rest))] if rest else [])])


def _text_key(passage: dict[str, Any]) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(passage.get(key), str)), None)
