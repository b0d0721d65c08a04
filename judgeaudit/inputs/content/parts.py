"""Reads the parts of a message: text, a tool's values, or an image, which is never fetched from elsewhere."""

import ast
import base64
import json
import os
import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from judgeaudit.core.content import Image
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.inputs.limits import MAX_IMAGE_BYTES

_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
"""These are the image formats that every provider takes. SVG is not one, and could hold a script."""
_OTHER_KIND = "the image is not a PNG, JPEG, GIF or WebP. Convert it"
_DATA_URL = re.compile(r"data:([^;,]*)(?:;[^;,]*)*?;base64,", re.IGNORECASE)
_REMOTE = re.compile(r"(?!file:)[a-z][a-z\d+.-]+:/|(file:)?[/\\]{2}(?!/)", re.IGNORECASE)
_BARE_BASE64 = re.compile(r"(iVBOR|/9j/|R0lGO|UklGR)[\w+/=\s-]+")
_PRINTED_BYTES = re.compile(r"""b'(?:[^'\\]|\\.)*+'|b"(?:[^"\\]|\\.)*+\"""")

_AT_THE_PROVIDER = "it is a file kept by the provider, which is never fetched. Put its text or image in the item"
_IMAGE_KEYS = ("source", "image", "image_url", "url", "data", "mimeType", "detail", "file_id", "transformations")
_COMMON_PART_KEYS = {
    *("type", "id", "annotations", "citations", "logprobs", "parsed", "parsed_output"),
    *("cache_control", "cache_breakpoint", "prompt_cache_breakpoint", "internal", "_meta"),
}


class Unshowable(Exception):
    """A part cannot be shown to a judge or a rater. The message says why, and what to do."""


class Piece(NamedTuple):
    """A piece is a part's text, with the images that the markers in that text stand for."""

    text: str
    images: tuple[Image, ...] = ()


def joined(pieces: list[Piece]) -> Piece:
    return Piece("\n".join(each.text for each in pieces), tuple(image for each in pieces for image in each.images))


def shown_image(image: Image) -> Piece:
    return Piece(image.marker, (image,))


def piece_of(part: Any, folder: Path) -> Piece:
    """Read a part that holds text, an image or a document. Any other part raises Unshowable."""
    match part:
        case str(text):
            return Piece(text)
        case {"type": "text" | "input_text" | "output_text" | "summary_text" | "reasoning_text", "text": str(text)}:
            return Piece(text + citations_of(part) + _other_keys(part, "text"))
        case {"type": "refusal", "refusal": str(text)} | {"type": "logs", "logs": str(text)}:
            return Piece(text)
        case {"type": "image" | "image_url" | "input_image" | "computer_screenshot"}:
            text, images = shown_image(_image_part(part, folder))
            return Piece(text + _other_keys(part, *_IMAGE_KEYS), images)
        case {"type": "tool_reference", "tool_name": str(name)}:
            return Piece(f"[the tool {name}]")
        case {"type": "container_upload"}:
            return Piece("[a file for the code execution tool]")
        case {"type": "item_reference"}:
            raise Unshowable("it stands for a turn that the provider keeps. Put that turn in its place")
        case {"type": "search_result", "content": list(content)}:
            return _titled(part, content, folder)
        case {"type": "document", "source": {"type": "text", "data": str(content)}}:
            return _titled(part | {"source": None}, [content], folder)
        case {"type": "document", "source": {"type": "content", "content": content}}:
            return _titled(part | {"source": None}, content if isinstance(content, list) else [content], folder)
        case {"type": "document" | "file" | "input_file"}:
            raise Unshowable("a file such as a PDF cannot be shown. Put its text, or images of its pages, in its place")
        case {"type": str(kind)}:
            raise Unshowable(f'a part of type "{kind[:40]}" in this form cannot be shown. Put text in its place')
    raise Unshowable(f'"{as_json_text(part)[:40]}" is no message or part that is known. Give a role and a content')


def _other_keys(part: dict[str, Any], *read: str) -> str:
    """Return the part's unread keys as JSON, since a user's own record may look like a part and hold more."""
    rest = {key: each for key, each in part.items() if key not in (*read, *_COMMON_PART_KEYS) and each is not None}
    return f" {as_json_text(rest)}" if rest else ""


def citations_of(holder: dict[str, Any]) -> str:
    cited = holder.get("annotations") or holder.get("citations")
    return f" [cites {as_json_text(without_ciphertext(cited))}]" if cited and isinstance(cited, list) else ""


def _titled(part: dict[str, Any], content: list[Any], folder: Path) -> Piece:
    about = [Piece(f"{key}: {as_json_text(part[key])}") for key in ("title", "source", "context") if part.get(key)]
    return joined([*about, *(piece_of(each, folder) for each in content)])


def _image_part(part: dict[str, Any], folder: Path) -> Image:
    match part:
        case {"source": {"data": str(data), "media_type": str(kind)}} | {"data": str(data), "mimeType": str(kind)}:
            return _image_from_base64(data, kind)
        case (
            {"image_url": str(place) | {"url": str(place)}}
            | {"source": {"url": str(place)}}
            | {"image": str(place)}
            | {"url": str(place)}
        ):
            return image_at(place, folder)
        case {"file_id": str()} | {"source": {"type": "file"}}:
            raise Unshowable(_AT_THE_PROVIDER)
    raise Unshowable("the image has no data and no path. Give it one")


def as_json_text(value: Any) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def arguments_written(given: Any) -> str:
    """Return a tool call's arguments as JSON text, spaced alike whoever logged them.

    OpenAI logs them as text, and others as an object. Text that parsing would alter stays as it is.
    """
    if not isinstance(given, str):
        return as_json_text({} if given is None else given)
    try:
        parsed = json.loads(given, object_pairs_hook=_without_repeated_keys, parse_float=_exact_float)
        return replace_lone_surrogates(as_json_text(parsed)) if isinstance(parsed, dict) else given
    except (ValueError, RecursionError, ArithmeticError):
        return given


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def _exact_float(number: str) -> float:
    if Decimal(number) != Decimal(repr(float(number))):
        raise ValueError("a float cannot hold it")
    return float(number)


def listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given] if given else []


def without_ciphertext(value: Any) -> Any:
    """Return a JSON value without its null keys and the encrypted copies that only the provider can read."""
    if isinstance(value, dict):
        return {key: without_ciphertext(each) for key, each in value.items() if _is_legible(key, each)}
    return list(map(without_ciphertext, value)) if isinstance(value, list) else value


def _is_legible(key: str, value: Any) -> bool:
    return value is not None and not key.startswith("encrypted_")


def image_at(place: str, folder: Path) -> Image:
    """Read the image at `place`, which is a data URL, bare base64 or a path inside `folder`."""
    if url := _DATA_URL.match(place):
        return _image_from_base64(place[url.end() :], url[1])
    if _BARE_BASE64.fullmatch(place):
        return _image_from_base64(place, "")
    if _REMOTE.match(place.strip()):
        raise Unshowable("the image is at a remote address, which is never fetched. Save it beside the items")
    return _image(_read_image_file(place, folder), "")


def _image_from_base64(data: str, media_type: str) -> Image:
    return _image(bytes_of(data), media_type.lower().replace("/jpg", "/jpeg"))


def bytes_of(data: str) -> bytes:
    """Decode base64, or bytes as Python prints them, which is how a log keeps those given to Gemini or Bedrock."""
    try:
        if _PRINTED_BYTES.fullmatch(data):
            with warnings.catch_warnings(action="ignore"):
                return bytes(ast.literal_eval(data))
        return base64.b64decode("".join(data.split()).rstrip("=") + "==", altchars=b"-_")
    except (ValueError, SyntaxError):
        raise Unshowable("the image's data is not base64. Encode it again") from None


def _image(content: bytes, declared: str) -> Image:
    """Build an image from its bytes.

    They overrule a declared type, since a provider refuses an image that is mislabelled.
    """
    _check_size(len(content))
    media_type = next((name for name, start in _SIGNATURES.items() if start.match(content)), declared)
    if media_type not in _SIGNATURES or not content:
        raise Unshowable(_OTHER_KIND)
    return Image(media_type=media_type, data=base64.b64encode(content).decode())


def is_image(start: bytes) -> bool:
    """Tell from its first bytes whether a file is an image that an item could point to."""
    return any(signature.match(start) for signature in _SIGNATURES.values())


def _check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise Unshowable(
            f"the image's {size / 1e6:,.1f} MB are past the limit of {MAX_IMAGE_BYTES / 1e6:.0f} MB. Make it smaller"
        )


def _read_image_file(place: str, folder: Path) -> bytes:
    from urllib.request import url2pathname  # slow to import, and most items have no images

    name = url2pathname(urlsplit(place).path) if place.lower().startswith("file:") else place
    try:
        # With links followed, so that none leads out of the folder.
        path = Path(os.path.realpath(folder / name))
        if not path.is_relative_to(os.path.realpath(folder)):
            raise Unshowable(f'the image "{name[:80]}" is outside the folder of the items. Copy it there')
        if not path.is_file():
            raise Unshowable(f'there is no image "{name[:80]}" in the folder of the items. Correct the path')
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except (OSError, ValueError):
        raise Unshowable(f'the image "{name[:80]}" cannot be read. Correct the path') from None
