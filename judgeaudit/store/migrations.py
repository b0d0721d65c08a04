"""Brings a run file from any earlier format to the latest.

To change the format, write a step and add it to the end of STEPS. A new file is made as format 1 and taken through
the same steps, so it cannot differ from an upgraded one. A step that has been released is never edited.

A step must leave every call's key unchanged, or users would pay again. Store a file of the new format under
tests/promises/.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from judgeaudit.errors import InputError
from judgeaudit.store.schema import APPLICATION_ID, timestamp

Step = Callable[[sqlite3.Connection], None]
"""Turns one format into the next, with `execute` and `executemany`. It may not commit, as `executescript` does."""


def _add_probabilities(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE attempts ADD COLUMN logprobs TEXT")
    db.execute("ALTER TABLE attempts ADD COLUMN probabilities TEXT")


STEPS: tuple[Step, ...] = (
    # The first step leads to format 2, the second to format 3, and so on.
    _add_probabilities,
)

VERSION = 1 + len(STEPS)


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """The file's format. Refuses another program's database, and a format from a later release."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID or version < 1:
        raise InputError(f"{path}: this database is not a judgeaudit run file. Name another file.")
    if version > VERSION:
        raise InputError(
            f"{path}: this run file has format {version}, and this judgeaudit reads up to {VERSION}. "
            "Upgrade judgeaudit."
        )
    return int(version)


def is_outdated(db: sqlite3.Connection, path: Path) -> bool:
    return format_of(db, path) < VERSION


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Apply the steps that `db` lacks. They, their `migrations` rows and the format number are one transaction."""
    if not is_outdated(db, path):
        return
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            # Asked again under the write lock: another process may have migrated while this one waited for it.
            found = format_of(db, path)
            with _commits_refused(db):
                for version, step in enumerate(STEPS[found - 1 :], start=found + 1):
                    step(db)
                    db.execute("INSERT INTO migrations (version, applied_at) VALUES (?, ?)", (version, timestamp()))
            db.execute(f"PRAGMA user_version = {VERSION}")
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path}: this run file could not be brought to format {VERSION} ({error}), and is as it was. "
            "Mend that, or go on with the judgeaudit that wrote it."
        ) from error


@contextmanager
def _commits_refused(db: sqlite3.Connection) -> Iterator[None]:
    """A step that committed would let a kill leave the file between two formats."""
    db.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_TRANSACTION else sqlite3.SQLITE_OK
    )
    try:
        yield
    finally:
        db.set_authorizer(None)
