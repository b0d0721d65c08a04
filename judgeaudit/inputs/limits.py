"""Limits on the size of input, all set far above real use."""

from collections.abc import Iterable
from pathlib import Path

from judgeaudit.errors import InputError

MAX_FILE_BYTES = 2 * 10**9
MAX_JSON_BYTES = 500 * 10**6
"""This limit is lower because a .json file is read into memory whole."""
MAX_RUBRIC_BYTES = 10**6
MAX_CELL_CHARACTERS = 10**7
MAX_LINE_CHARACTERS = 5 * 10**7
MAX_IMAGE_BYTES = 5 * 10**6
MAX_ITEM_IMAGE_BYTES = 20 * 10**6
"""This limit is on all of one item's images together."""
MAX_COLUMNS = 1000
MAX_NESTING = 64
MAX_RUBRIC_VALUES = 100_000
MAX_RUBRIC_CHARACTERS = 10**7
"""A rubric's characters and values are counted with YAML's aliases written out."""
MAX_ARCHIVE_BYTES = 10**9
MAX_EXPANSION = 200
MAX_SHEET_CELLS = 2 * 10**7

_SMALL_ARCHIVE = 5 * 10**7


def check_size(path: Path, max_bytes: int, remedy: str = "Split it.") -> None:
    if (size := path.stat().st_size) > max_bytes:
        raise InputError(f"{path}: its {size / 1e6:,.1f} MB are past the limit of {max_bytes / 1e6:,.0f} MB. {remedy}")


def check_expansion(member_sizes: Iterable[int], path: Path) -> None:
    """Refuse an archive that unpacks too far.

    The sizes are those that it declares, and zipfile never reads past them.
    """
    most = min(MAX_ARCHIVE_BYTES, max(_SMALL_ARCHIVE, MAX_EXPANSION * path.stat().st_size))
    if (size := sum(member_sizes)) > most:
        raise InputError(
            f"{path}: it unpacks to {size / 1e6:,.0f} MB, past the limit of {most / 1e6:,.0f} MB for an archive of "
            "its size. Save it as CSV or JSON."
        )
