"""What surrounds every command that calls a judge."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from judgeaudit.errors import RunStopped


@contextmanager
def judging(run: Path) -> Iterator[None]:
    try:
        # What a python: judge prints must not land in the JSON.
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        raise RunStopped(f"Interrupted. What was scored is kept in {run}; the same command resumes.") from None
