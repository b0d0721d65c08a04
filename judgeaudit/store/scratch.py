"""Makes temporary run files, for a caller that names none, as in a notebook."""

import atexit
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from judgeaudit.errors import InputError

_PREFIX = "judgeaudit-scratch-"


def is_scratch(run: str | os.PathLike[str]) -> bool:
    return Path(run).parent.name.startswith(_PREFIX)


def scratch_folder() -> TemporaryDirectory[str]:
    try:
        return TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(
            f"A temporary folder cannot be made ({error.strerror}), as the disk is full or cannot be written to. "
            "Free some space, or set TMPDIR to a folder with room."
        ) from None


def scratch_run() -> Path:
    """Return a new path, in a private folder that is removed when Python exits."""
    folder = scratch_folder()
    atexit.register(folder.cleanup)
    return Path(folder.name, "run.db")
