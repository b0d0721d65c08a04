"""Makes temporary run files, for a caller that names none, as in a notebook."""

import atexit
import os
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = "judgeaudit-scratch-"


def is_scratch(run: str | os.PathLike[str]) -> bool:
    return Path(run).parent.name.startswith(_PREFIX)


def scratch_run() -> Path:
    """Return a new path, in a private folder that is removed when Python exits."""
    folder = TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return Path(folder.name, "run.db")
