"""Reads the parts that are text or an image, as OpenAI, Anthropic, Inspect AI and MCP write them."""

from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.core.content import Image
from judgeaudit.inputs.content.images import Unshowable, image_at, image_of
from judgeaudit.inputs.content.values import without_ciphertext, written

_AT_THE_PROVIDER = "it is a file kept by the provider, which is never fetched. Put its text or image in the item"
_IMAGE_KEYS = ("source", "image", "image_url", "url", "data", "mimeType", "detail", "file_id", "transformations")
_OF_ANY_PART = {
    *("type", "id", "annotations", "citations", "logprobs", "parsed", "parsed_output"),
    *("cache_control", "cache_breakpoint", "prompt_cache_breakpoint", "internal", "_meta"),
}


class Piece(NamedTuple):
    text: str
    images: tuple[Image, ...] = ()


def joined(pieces: list[Piece]) -> Piece:
    return Piece("\n".join(each.text for each in pieces), tuple(image for each in pieces for image in each.images))


def shown_image(image: Image) -> Piece:
    return Piece(image.marker, (image,))


def piece_of(part: Any, folder: Path) -> Piece:
    """Raises Unshowable for a part of any other kind."""
    match part:
        case str(text):
            return Piece(text)
        case {"type": "text" | "input_text" | "output_text" | "summary_text" | "reasoning_text", "text": str(text)}:
            return Piece(text + citations_of(part) + _other_keys(part, "text"))
        case {"type": "refusal", "refusal": str(text)} | {"type": "logs", "logs": str(text)}:
            return Piece(text)
        case {"type": "image" | "image_url" | "input_image" | "computer_screenshot"}:
            text, images = shown_image(_image(part, folder))
            return Piece(text + _other_keys(part, *_IMAGE_KEYS), images)
        case {"type": "tool_reference", "tool_name": str(name)}:
            return Piece(f"[the tool {name}]")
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
    raise Unshowable(f'"{written(part)[:40]}" is no message or part that is known. Give a role and a content')


def _other_keys(part: dict[str, Any], *read: str) -> str:
    """A user's own record may only look like a part, and have more to it."""
    rest = {key: each for key, each in part.items() if key not in (*read, *_OF_ANY_PART) and each is not None}
    return f" {written(rest)}" if rest else ""


def citations_of(holder: dict[str, Any]) -> str:
    cited = holder.get("annotations") or holder.get("citations")
    return f" [cites {written(without_ciphertext(cited))}]" if cited and isinstance(cited, list) else ""


def _titled(part: dict[str, Any], content: list[Any], folder: Path) -> Piece:
    about = [Piece(f"{key}: {written(part[key])}") for key in ("title", "source", "context") if part.get(key)]
    return joined([*about, *(piece_of(each, folder) for each in content)])


def _image(part: dict[str, Any], folder: Path) -> Image:
    match part:
        case {"source": {"data": str(data), "media_type": str(kind)}} | {"data": str(data), "mimeType": str(kind)}:
            return image_of(data, kind)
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
