"""A run file that loaded judges add to, a few replies at a time, from any number of threads and processes.

Unlike a command, a loaded judge does not lock the file, since it may live for days. At worst two processes pay for the
same call at the same moment, and both replies are kept.
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from judgeaudit.store.write import RunWriter, connect, locked, write_failure

_SECONDS_TO_OPEN = 60.0
_CACHE_KILOBYTES = 128

_in_use = threading.RLock()
_open: "weakref.WeakSet[SharedRun]" = weakref.WeakSet()


class SharedRun:
    """Opens the run file when it is needed. `rest` closes it, and so leaves no part of it in SQLite's log."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._writer: RunWriter | None = None
        self._was_opened = False

    @contextmanager
    def writer(self) -> Iterator[RunWriter]:
        with _in_use:
            try:
                yield self._writer if self._writer and self._connection else self._opened()
            except sqlite3.Error as error:
                raise write_failure(self.path, error) from None

    def _opened(self) -> RunWriter:
        # Several processes may find the file missing or outdated at once.
        is_ready = self._was_opened and self.path.exists()
        with nullcontext() if is_ready else locked(self.path, "opening", _SECONDS_TO_OPEN):
            self._connection = connect(self.path)
        self._connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        self._writer = RunWriter(self._connection, self.path, self._writer.run if self._writer else None)
        self._was_opened = True
        _open.add(self)
        return self._writer

    def rest(self) -> None:
        with _in_use, suppress(sqlite3.Error):
            connection, self._connection = self._connection, None
            if connection:
                connection.close()


def _before_a_fork() -> None:
    """Close every connection. A child would take the parent's locks for its own, and could then lose what it wrote."""
    _in_use.acquire()
    for run in list(_open):
        run.rest()


def _after_a_fork_in_the_child() -> None:
    global _in_use
    _in_use = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_a_fork, after_in_parent=lambda: _in_use.release(), after_in_child=_after_a_fork_in_the_child
    )
