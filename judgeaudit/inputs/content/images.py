"""Takes in an item's images, from the item itself or from a file in its folder. Nothing is ever fetched."""

import base64
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from judgeaudit.core.content import Image
from judgeaudit.inputs.limits import MAX_IMAGE_BYTES

_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
"""The kinds that every provider takes. SVG is not one, and could hold a script."""
_OTHER_KIND = "the image is not a PNG, JPEG, GIF or WebP. Convert it"
_DATA_URL = re.compile(r"data:([^;,]*)(?:;[^;,]*)*?;base64,", re.IGNORECASE)
_REMOTE = re.compile(r"(?!file:)[a-z][a-z\d+.-]+:/|(file:)?[/\\]{2}(?!/)", re.IGNORECASE)
_BARE_BASE64 = re.compile(r"(iVBOR|/9j/|R0lGO|UklGR)[\w+/=\s-]+")


class Unshowable(Exception):
    """A part cannot be shown. The message says why, and what to do."""


def image_at(place: str, folder: Path) -> Image:
    """`place` is a data URL, base64 or a path."""
    if url := _DATA_URL.match(place):
        return image_of(place[url.end() :], url[1])
    if _BARE_BASE64.fullmatch(place):
        return image_of(place, "")
    if _REMOTE.match(place.strip()):
        raise Unshowable("the image is at a remote address, which is never fetched. Save it beside the items")
    return _image(_read(place, folder), "")


def image_of(data: str, media_type: str) -> Image:
    try:
        content = base64.b64decode("".join(data.split()).rstrip("=") + "==", altchars=b"-_")
    except ValueError:
        raise Unshowable("the image's data is not base64. Encode it again") from None
    return _image(content, media_type.lower().replace("/jpg", "/jpeg"))


def _image(content: bytes, declared: str) -> Image:
    """The bytes overrule a declared type, since a provider refuses an image that is mislabelled."""
    _check_size(len(content))
    media_type = next((name for name, start in _SIGNATURES.items() if start.match(content)), declared)
    if media_type not in _SIGNATURES or not content:
        raise Unshowable(_OTHER_KIND)
    return Image(media_type=media_type, data=base64.b64encode(content).decode())


def _check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise Unshowable(
            f"the image's {size / 1e6:,.1f} MB are past the limit of {MAX_IMAGE_BYTES / 1e6:.0f} MB. Make it smaller"
        )


def _read(place: str, folder: Path) -> bytes:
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
