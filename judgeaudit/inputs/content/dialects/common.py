"""Builds parts in the common form."""

from contextlib import suppress
from typing import Any

from judgeaudit.inputs.content.parts import Unshowable, bytes_of

Part = dict[str, Any]

NOTHING: Part = {"type": "nothing"}
"""This stands for a part that holds no content, such as a mark for a cache."""


def text(words: Any) -> Part:
    return {"type": "text", "text": words}


def thought(words: Any) -> Part:
    """Build a thought. One without words is shown as hidden by the provider."""
    return {"type": "thinking", "thinking": words}


def call(call_id: Any, name: Any, arguments: Any) -> Part:
    return {"type": "tool_use", "id": call_id, "name": name, "input": {} if arguments is None else arguments}


def result(call_id: Any, name: Any, outcome: Any, failed: bool = False) -> Part:
    return {"type": "tool_result", "tool_use_id": call_id, "name": name, "content": outcome, "is_error": failed}


def document(words: Any, title: Any = None, context: Any = None) -> Part:
    return {"type": "document", "title": title, "context": context, "source": {"type": "text", "data": words}}


def attachment(media_type: Any, *, data: Any = None, url: Any = None, name: Any = None) -> Part:
    """Build the part for a file. Images and text are shown, and the reader refuses the rest by its kind."""
    kind = str(media_type).partition("/")[0]
    if isinstance(data, str) and ":" in data[:8] and not data.startswith(("b'", 'b"')):
        data, url = None, data
    if kind == "image":
        if isinstance(data, str):
            return {"type": "image", "source": {"data": data, "media_type": media_type}}
        return {"type": "image", "url": url} if url else {"type": "image", "source": {"type": "file"}}
    if isinstance(url, str) and url.startswith("data:") and ";base64," in url:
        data = url.partition(",")[2]
    if (kind == "text" or media_type == "application/json") and isinstance(data, str):
        with suppress(Unshowable, UnicodeDecodeError):
            return document(bytes_of(data).decode(), name)
    return {"type": kind} if kind in ("audio", "video") else {"type": "file", "file": {}}
