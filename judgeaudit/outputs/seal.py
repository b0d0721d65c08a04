"""An output carries a hash of its own bytes, so that any later edit to it can be told.

The seal stands near the end, where the format's readers pass over it: in a comment, a JSON key or a cell of our own.
"""

import hashlib
import mmap
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

_MARK, _DIGITS = "judgeaudit-seal-", 16
_CHUNK_BYTES = 2**20

BLANK_SEAL = _MARK + "0" * _DIGITS
"""A writer puts this after all of the users' text, and `fill_seal` completes it."""
AS_COMMENT = f"<!-- {BLANK_SEAL} -->\n"
AFTER_A_KEY = f".{BLANK_SEAL}"
SEAL_KEY = "seal"

_SEAL = f"{_MARK}[0-9a-f]{{{_DIGITS}}}"
_QUOTE = r'[\\"]+'  # a table escapes the quotes of the JSON in a cell
_IN_ITS_PLACE = re.compile(
    rf"<!-- {_SEAL} -->\n|\.{_SEAL}|(,\s*)?{_QUOTE}{SEAL_KEY}{_QUOTE}: ?{_QUOTE}{_SEAL}{_QUOTE}".encode()
)


def fill_seal(path: Path) -> None:
    with _mapped(path) as content:
        if (start := _digits_start(content)) is None:
            return
        digits = _hash_around(path, start)
    with path.open("r+b") as file:
        file.seek(start)
        file.write(digits)


def seal_of(path: Path) -> Literal["intact", "broken", "absent"]:
    with _mapped(path) as content:
        if (start := _digits_start(content)) is None:
            return "absent"
        return "intact" if content[start : start + _DIGITS] == _hash_around(path, start) else "broken"


def is_same_but_for_seal(unsealed: Path, sealed: Path) -> bool:
    """Tell whether a file with no seal holds just what a new output does, so that replacing it loses nothing."""
    if zipfile.is_zipfile(unsealed) and zipfile.is_zipfile(sealed):
        return _workbook_parts(unsealed) == _workbook_parts(sealed)
    return unsealed.read_bytes() == _IN_ITS_PLACE.sub(b"", sealed.read_bytes())


def _workbook_parts(path: Path) -> dict[str, tuple[int, int]]:
    """Return the size and checksum of each part, except the one that holds the time of writing."""
    with zipfile.ZipFile(path) as book:
        parts = (part for part in book.infolist() if part.filename != "docProps/core.xml")
        return {part.filename: (part.file_size, part.CRC) for part in parts}


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap | bytes]:
    if not path.stat().st_size:
        yield b""
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def _digits_start(content: mmap.mmap | bytes) -> int | None:
    found = content.rfind(_MARK.encode())
    return None if found < 0 else found + len(_MARK)


def _hash_around(path: Path, start: int) -> bytes:
    """Hash all but the seal's digits. Carriage returns are left out too, since git adds and removes them unasked."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:  # through the map, the whole file would count as the process's memory
        for first, end in ((0, start), (start + _DIGITS, path.stat().st_size)):
            file.seek(first)
            for place in range(first, end, _CHUNK_BYTES):
                hashed.update(file.read(min(_CHUNK_BYTES, end - place)).replace(b"\r", b""))
    return hashed.hexdigest()[:_DIGITS].encode()
