"""Records which calls are out in a batch, so that no command pays for them a second time.

A call is out from when it is written to a request file until a line of the results answers it, or the user releases it.
Each writing of a call is a turn, so the results of an earlier turn never free a later one. A call goes by the part of
its key that hashes what was sent, since another way of reading its reply makes it no new call.

The first batch adds these tables. No other row depends on them, so a file has the same format with them or without.
"""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from judgeaudit.store.records import sent_part
from judgeaudit.store.schema import timestamp

_TABLES = (
    "request_files (id INTEGER PRIMARY KEY, written_at TEXT NOT NULL, path TEXT NOT NULL)",
    "batched (sent TEXT, turn INTEGER, file INTEGER NOT NULL REFERENCES request_files, PRIMARY KEY (sent, turn)) "
    "WITHOUT ROWID",
    "returned (sent TEXT, turn INTEGER, how TEXT, PRIMARY KEY (sent, turn, how)) WITHOUT ROWID",
)
_IS_OUT = "NOT EXISTS (SELECT 1 FROM returned WHERE sent = batched.sent AND (turn = batched.turn OR how = 'answered'))"

Return = Literal["answered", "failed", "not_run", "released"]
"""How a call came back. One that was answered is out in no turn, since the run file has its reply."""


class Request(NamedTuple):
    """One writing of a call to a request file. The first is turn 1."""

    key: str
    turn: int


def _has_batches(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'batched'").fetchone())


def calls_out(db: sqlite3.Connection, run: Path) -> dict[str, Path]:
    """Return the request file of each call that is out, by what was sent."""
    if not _has_batches(db):
        return {}
    folder, here = run.resolve().parent, Path.cwd()
    whole = {file: (folder / path).resolve() for file, path in db.execute("SELECT id, path FROM request_files")}
    shown = {file: path.relative_to(here) if path.is_relative_to(here) else path for file, path in whole.items()}
    return {sent: shown[file] for sent, file in db.execute(f"SELECT sent, file FROM batched WHERE {_IS_OUT}")}


def calls_batched(db: sqlite3.Connection) -> dict[str, Literal["left_behind", "out"]]:
    """Say of the calls that are out, or were, why they may have no outcome.

    A call is left behind if other calls of its request file were answered. It may have failed for being a hard one.
    """
    if not _has_batches(db):
        return {}
    answered = "file IN (SELECT file FROM batched JOIN returned USING (sent, turn) WHERE how = 'answered')"
    out = db.execute(f"SELECT sent, 'out' FROM batched WHERE {_IS_OUT}").fetchall()
    return dict([*out, *db.execute(f"SELECT sent, 'left_behind' FROM batched WHERE {answered}")])


class Batches:
    """The record of batches in a run file that is open for writing."""

    def __init__(self, db: sqlite3.Connection, run: Path) -> None:
        self._db, self._run = db, run

    def out(self) -> dict[str, Path]:
        return calls_out(self._db, self._run)

    def turns(self) -> dict[str, int]:
        """Return how often each call has been written, by what was sent."""
        return dict(self._db.execute("SELECT sent, max(turn) FROM batched GROUP BY sent")) if self.exist else {}

    @property
    def exist(self) -> bool:
        return _has_batches(self._db)

    def record(self, files: Mapping[Path, Iterable[Request]]) -> None:
        """Record that these requests are out, all or none."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            for path, requests in files.items():
                row = timestamp(), self._from_the_run_file(path)
                file = db.execute("INSERT INTO request_files (written_at, path) VALUES (?, ?)", row).lastrowid
                rows = ((sent_part(each.key), each.turn, file) for each in requests)
                db.executemany("INSERT OR IGNORE INTO batched VALUES (?, ?, ?)", rows)

    def _from_the_run_file(self, path: Path) -> str:
        """Return a path that stays right when the project's folder is moved."""
        whole, folder = path.resolve(), self._run.resolve().parent
        return os.path.relpath(whole, folder) if whole.drive == folder.drive else str(whole)

    def take_back(self, returns: Iterable[tuple[Request, Return]]) -> None:
        """Record that these requests have come back. One that is not on record is passed over."""
        if self.exist:
            with self._db as db:
                db.execute("BEGIN IMMEDIATE")
                db.executemany(
                    "INSERT OR IGNORE INTO returned SELECT sent, turn, ? FROM batched WHERE sent = ? AND turn = ?",
                    ((how, sent_part(request.key), request.turn) for request, how in returns),
                )

    def release(self, calls: Iterable[str]) -> None:
        turns = self.turns()
        self.take_back((Request(sent, turns[sent]), "released") for sent in calls)
