"""Run files for a notebook that names none."""

import atexit
from pathlib import Path
from tempfile import TemporaryDirectory


def scratch_run() -> Path:
    """A new path, in a private folder that is removed when Python exits."""
    folder = TemporaryDirectory(prefix="judgeaudit-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return Path(folder.name, "run.db")
