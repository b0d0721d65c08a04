"""Shows a reader one consistent state of a run file, in the latest format, without writing to the file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from judgeaudit.errors import InputError, OffScale
from judgeaudit.store.disk import disk_fault
from judgeaudit.store.schema import is_outdated, migrate

T = TypeVar("T")

_LARGE_CACHE = "PRAGMA cache_size = -64000"
"""A cache of 64 MB holds the index of a million attempts, which is read at random."""


def log_of(path: Path) -> Path:
    """Return the path of SQLite's write-ahead log, which is there during a run and after a killed one."""
    return Path(f"{path.resolve()}-wal")


def read_snapshot(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    """Return what `read` makes of the file. `read` is called again if a run wrote to the file meanwhile."""
    while True:
        # With no log beside it the file is at rest. SQLite would create one, unless told `immutable`.
        # An immutable read takes no lock, so its result or error stands only if nothing wrote meanwhile.
        immutable = not log_of(path).exists()
        modified = path.stat().st_mtime_ns
        try:
            with _opened(path, immutable) as db:
                found = read(db)
        except InputError:
            if not immutable or path.stat().st_mtime_ns == modified:
                raise
        else:
            if not immutable or path.stat().st_mtime_ns == modified:
                return found


@contextmanager
def _opened(path: Path, immutable: bool) -> Iterator[sqlite3.Connection]:
    address = f"{path.resolve().as_uri()}?mode=ro&immutable={int(immutable)}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as db:
            db.execute("BEGIN")  # one snapshot, even while a run goes on
            if is_outdated(db, path):
                with _migrated_copy(db, path) as copy:
                    copy.execute(_LARGE_CACHE)
                    yield copy
            else:
                db.execute(_LARGE_CACHE)
                yield db
    except (sqlite3.Error, ValueError, LookupError, TypeError, OffScale) as error:
        if fault := disk_fault(path, error):
            raise InputError(fault) from None
        cause = error if isinstance(error, sqlite3.Error) else "a row is not valid"
        raise InputError(f"{path}: this run file cannot be read ({cause}). Restore it from a copy.") from None


@contextmanager
def _migrated_copy(original: sqlite3.Connection, path: Path) -> Iterator[sqlite3.Connection]:
    # A database with no name is private, spills to the temporary folder when large, and goes even with a kill.
    with closing(sqlite3.connect("", isolation_level=None)) as copy:
        try:
            original.backup(copy)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{path}: this run file has an earlier format, and the temporary copy through which it is read could "
                f"not be made ({error}), as the disk is full or cannot be written to. The run file is intact. "
                "Set TMPDIR to a folder with room for it."
            ) from None
        migrate(copy, path)
        yield copy
