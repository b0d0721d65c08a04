"""Streams the rows of a Parquet file, which a child process decodes under a cap on memory.

A few bytes of Parquet can stand for gigabytes, and the library allocates them before it can be asked how many. It
aborts its process when that fails, and prints a panic on some damaged files. So it does not run in the user's process.
"""

import io
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judgeaudit.errors import InputError
from judgeaudit.inputs import parquet_child
from judgeaudit.inputs.limits import MAX_FILE_BYTES, check_size, most_unpacked, unpacks_too_far
from judgeaudit.inputs.text import cannot_open, lines_of, parse_json


def parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each row as the same data would be read from JSON Lines."""
    try:
        check_size(path, MAX_FILE_BYTES)
        path.open("rb").close()
    except OSError as error:
        raise cannot_open(path, error) from None
    most = most_unpacked(path, MAX_FILE_BYTES)
    with subprocess.Popen(
        [sys.executable, "-P", parquet_child.__file__, path, str(most)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
    ) as child:
        assert child.stdout is not None
        try:
            with io.TextIOWrapper(child.stdout, "utf-8", errors="replace") as output:
                for number, line in enumerate(lines_of(output, path, "row"), 1):
                    if line.endswith("\n"):  # otherwise the child died, as its exit code says
                        yield parse_json(line, path, number)
            code = child.wait()
        finally:
            child.kill()
    if code in (parquet_child.TOO_LARGE, -signal.SIGABRT):
        raise unpacks_too_far(path, most, MAX_FILE_BYTES)
    if code == parquet_child.REPEATED_COLUMN:
        raise InputError(f"{path}: two columns have the same name. Rename one.")
    if code:
        raise InputError(f"{path}: this is not a Parquet file, or it is cut short or damaged. Save or copy it again.")
