"""Adds a run to a run file. Rows are only ever added."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from judgeaudit.advice import Command
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Provenance
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.split import SplitUsage
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.store.batches import Batches
from judgeaudit.store.current import Current
from judgeaudit.store.differences import Differences, differences
from judgeaudit.store.disk import disk_fault
from judgeaudit.store.judge_versions import split_usage_of
from judgeaudit.store.lookups import (
    PlannedCalls,
    StoredReply,
    attempts_at_plan,
    check_counts,
    keys_settled_by,
    outcomes_of_plan,
    plan_probabilities,
    reopened_keys,
    replies_to_read,
    reply_counts,
    rows_to_add,
)
from judgeaudit.store.provenance import provenance_of_plan
from judgeaudit.store.records import (
    ATTEMPT_COLUMNS,
    READING,
    WHOLE_REPLY_STATUSES,
    Attempt,
    PlannedJudgment,
    Reopened,
    RunCommand,
    Setup,
    VariantRecord,
    rows_of_call,
    sent_part,
)
from judgeaudit.store.schema import CREATE_FORMAT_1, JOIN_OUTCOME, format_of, migrate, timestamp

_PENDING_A_PAGE = 500
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".pq", ".gz", ".zip", ".html")
_JUDGMENT = ", ".join(PlannedJudgment._fields)
_ADD_JUDGMENTS = f"INSERT OR IGNORE INTO judgments (judge, setup_hash, {_JUDGMENT})"
_ADD_ATTEMPT = (
    f"INSERT INTO attempts (key, run, finished_at, {ATTEMPT_COLUMNS}) VALUES (?, ?, ?{', ?' * len(Attempt._fields)})"
)


class StatusCount(NamedTuple):
    """The number of a plan's judgments that have one status, and an example of their explanations."""

    status: str | None
    """The status is None for judgments that were never attempted, or that wait for a batch."""
    judgments: int
    retryable: int
    example: str


class RunWriter:
    """Writes one command's run. Its plan lives in temporary tables, so a large one stays out of memory."""

    def __init__(self, connection: sqlite3.Connection, path: Path, run: int | None = None) -> None:
        self._db, self.batches = connection, Batches(connection, path)
        self.waiting: dict[str, Path] = {}
        """The plan's calls that are not to be made since they are out in a batch, each with its request file."""
        self.run = run
        """The number of this run in the file, once it is recorded."""

    def differences(self, command: RunCommand) -> Differences:
        try:
            return differences(self._db, command)
        except (ValueError, LookupError, TypeError):
            raise sqlite3.DataError("a row is not valid") from None

    def begin(self, command: RunCommand, plan: Iterable[PlannedJudgment], kept: Set[str] = frozenset()) -> int:
        """Record what is asked for, all or nothing. Returns the number of calls to make, none of which is in a batch.

        The items with the ids in `kept` stay as the run file has them.
        """
        self._load_plan(plan)
        self._record_run(command, (item for item in command.items.values() if item.id not in kept))
        return self._queue_pending_calls()

    def _load_plan(self, plan: Iterable[PlannedJudgment]) -> None:
        """Fill the plan's table before the run file's write lock is taken, since planning renders every prompt."""
        with self._db as db:
            for table in ("plan", "pending", "waiting"):  # those of an earlier step of the same command
                db.execute(f"DROP TABLE IF EXISTS temp.{table}")
            db.execute(f"CREATE TEMP TABLE plan ({_JUDGMENT})")
            db.execute("BEGIN")
            db.executemany(f"INSERT INTO plan VALUES ({', '.join('?' * len(PlannedJudgment._fields))})", plan)

    def _record_run(self, command: RunCommand, items: Iterable[Item]) -> None:
        """Store the run, the items that are new or edited, and the judgments that were not asked for before."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            self._add_run(command)
            self._add_items(items)
            db.execute(f"{_ADD_JUDGMENTS} SELECT ?, ?, * FROM plan", (command.judge, command.setup.hash()))

    def _add_run(self, command: RunCommand) -> None:
        self.run = self._db.execute(
            "INSERT INTO runs (started_at, judge, setup_hash, setup, rubric) VALUES (?, ?, ?, ?, ?)",
            (timestamp(), command.judge, command.setup.hash(), command.setup_json(), command.rubric.model_dump_json()),
        ).lastrowid

    def _add_items(self, items: Iterable[Item]) -> None:
        self._db.executemany(
            "INSERT INTO items (id, item) SELECT :id, :item WHERE :item IS NOT "
            "(SELECT item FROM items WHERE id = :id ORDER BY version DESC LIMIT 1)",
            ({"id": item.id, "item": item.model_dump_json(exclude_defaults=True)} for item in items),
        )

    def record_more(self, command: RunCommand, plan: Iterable[PlannedJudgment]) -> None:
        """Add items and their judgments to a run that has no end, as a loaded judge's has. No call is queued."""
        whose = command.judge, command.setup.hash()
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            # The file may have been deleted since, and made anew.
            if not db.execute("SELECT 1 FROM runs WHERE id = ? AND setup_hash = ?", (self.run, whose[1])).fetchone():
                self._add_run(command)
            self._add_items(command.items.values())
            db.executemany(
                f"{_ADD_JUDGMENTS} VALUES (?, ?{', ?' * len(PlannedJudgment._fields)})",
                ((*whose, *judgment) for judgment in plan),
            )

    def served_model(self, key: str) -> str | None:
        """Return the model that gave the latest reply to this judgment's call."""
        sent = sent_part(key)
        row = self._db.execute(
            "SELECT served_model FROM attempts WHERE key BETWEEN ? AND ? AND served_model > '' ORDER BY id DESC",
            (sent, f"{sent}~"),
        ).fetchone()
        return None if row is None else str(row[0])

    def outcome(self, key: str) -> Attempt | None:
        """Return the attempt that counts for one judgment, if it has been made."""
        row = self._db.execute(
            f"SELECT {ATTEMPT_COLUMNS} FROM (SELECT ? AS key) AS asked {JOIN_OUTCOME} WHERE status IS NOT NULL", (key,)
        ).fetchone()
        return None if row is None else Attempt._make(row)

    def _queue_pending_calls(self) -> int:
        """Queue a call for each key with no final outcome, and return their number.

        Those that failed before go last, so as not to hold up new ones.
        """
        self.waiting = {}
        self._db.execute("CREATE TEMP TABLE waiting (key TEXT PRIMARY KEY)")
        if self.batches.exist:
            unsettled = f"SELECT asked.key FROM plan AS asked {JOIN_OUTCOME} WHERE status IS NULL OR retryable"
            self._wait_for(key for (key,) in self._db.execute(unsettled))
        self._db.execute(
            f"CREATE TEMP TABLE pending AS SELECT min(asked.rowid) AS place "
            f"FROM plan AS asked {JOIN_OUTCOME} WHERE (status IS NULL OR retryable) AND asked.key NOT IN waiting "
            "AND part = 0 GROUP BY asked.key ORDER BY status IS NOT NULL, place"
        )
        (calls,) = self._db.execute("SELECT count(*) FROM pending").fetchone()
        return int(calls)

    def _wait_for(self, keys: Iterable[str]) -> None:
        """Set aside those of these calls that are out in a batch."""
        out = self.batches.out()
        held = [key for key in keys if sent_part(key) in out]
        self.waiting |= {sent: out[sent] for sent in map(sent_part, held)}
        self._db.execute("INSERT OR IGNORE INTO waiting SELECT value FROM json_each(?)", (json.dumps(held),))

    def queue_again(self, reopened: Reopened) -> int:
        """Add the final failures that are to be asked again to the pending calls, and return their number."""
        keys = reopened_keys(self._db, "plan", reopened)
        later_parts = self._db.execute("SELECT key FROM plan WHERE part > 0")
        keys |= {key.rpartition(READING)[0] for (key,) in later_parts if key in keys}  # the keys of their calls
        self._wait_for(keys)
        return self._db.execute(
            "INSERT INTO pending SELECT min(rowid) AS place FROM plan WHERE key IN (SELECT value FROM json_each(?)) "
            "AND key NOT IN waiting AND part = 0 GROUP BY key ORDER BY place",
            (json.dumps(list(keys)),),
        ).rowcount

    def add_variants(self, variants: Iterable[VariantRecord]) -> None:
        """Store each variant, unless it is already the latest change to its item under that probe and dose."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany(
                f"INSERT INTO variants ({', '.join(VariantRecord._fields)}) "
                f"SELECT :{', :'.join(VariantRecord._fields)} "
                "WHERE (:expect, :original, :changed) IS NOT (SELECT expect, original, changed FROM variants "
                "WHERE item = :item AND probe = :probe AND dose = :dose ORDER BY version DESC LIMIT 1)",
                ({**variant._asdict(), "texts": json.dumps(variant.texts)} for variant in variants),
            )

    def pending(self) -> Iterator[PlannedJudgment]:
        """Yield one judgment for each call to make. They are read in pages, as an open cursor would hold up commits."""
        done = 0
        while page := self._db.execute(
            "SELECT plan.* FROM pending JOIN plan ON plan.rowid = place "
            "WHERE pending.rowid > ? ORDER BY pending.rowid LIMIT ?",
            (done, _PENDING_A_PAGE),
        ).fetchall():
            done += len(page)
            yield from map(PlannedJudgment._make, page)

    def add_all(self, attempts: Iterable[tuple[str, Attempt]], run: int | None = None) -> None:
        """Store these attempts, each under its key, all or none. `run` asked for them, if this one did not."""
        now = timestamp()
        with self._db as db:
            db.execute("BEGIN")
            db.executemany(_ADD_ATTEMPT, ((key, run or self.run, now, *attempt) for key, attempt in attempts))

    def rows_of(self, key: str, readings: Sequence[Attempt]) -> list[tuple[str, Attempt]]:
        """Return the rows that record a request. Only a joint call can be pending when some of it has a score."""
        return rows_to_add(self._db, key, readings) if len(readings) > 1 else rows_of_call(key, readings)

    def planned_calls(self) -> PlannedCalls:
        return PlannedCalls(self._db, self.add_all)

    def replies_to_read(self) -> Iterator[StoredReply]:
        try:
            yield from replies_to_read(self._db)
        except (ValueError, LookupError, TypeError):
            raise sqlite3.DataError("a row is not valid") from None

    def reply_counts(self) -> Iterator[tuple[str, Attempt, int]]:
        return reply_counts(self._db)

    def check_counts(self) -> dict[str, int]:
        return check_counts(self._db)

    def plan_probabilities(self) -> Iterator[tuple[str, bool, str | None]]:
        return plan_probabilities(self._db)

    def whole_reply(self, key: str) -> Attempt | None:
        """Return an unread copy of a reply to the same call, even one stored under another way of reading it."""
        sent, _, _ = key.partition(READING)
        # "~" sorts after every character of a key, so the range is all the keys that start with `sent`.
        row = self._db.execute(
            f"SELECT {ATTEMPT_COLUMNS} FROM attempts WHERE key BETWEEN ? AND ? "
            f"AND status IN {WHOLE_REPLY_STATUSES} AND reply != '' AND NOT cut_short ORDER BY id DESC",
            (sent, f"{sent}~"),
        ).fetchone()
        return None if row is None else Attempt._make(row)._replace(status="ok")

    def attempts_so_far(self) -> Iterator[tuple[PlannedJudgment, Attempt]]:
        return attempts_at_plan(self._db)

    def outcomes(self) -> list[tuple[PlannedJudgment, Attempt]]:
        return outcomes_of_plan(self._db)

    def keys_scored_outside_tuning(self) -> set[str]:
        return keys_settled_by(self._db, [run.id for run in Current(self._db).runs])

    def has_scores(self) -> bool:
        return bool(Current(self._db).scoring_runs)

    def split_usage(self) -> SplitUsage:
        return split_usage_of(self._db)

    def was_asked_before(self, key: str) -> bool:
        """Tell whether an earlier command made an attempt at this call."""
        return bool(self._db.execute("SELECT 1 FROM attempts WHERE key = ? AND run != ?", (key, self.run)).fetchone())

    def checkpoint(self) -> None:
        """Copy the log into the run file itself. If that fails, or the run has ended, nothing is lost."""
        with suppress(sqlite3.Error):
            self._db.execute("PRAGMA main.wal_checkpoint(PASSIVE)").fetchall()

    def provenance(self, setup: Setup, rubric: Rubric) -> Provenance:
        return provenance_of_plan(self._db, setup, rubric)

    def tally(self) -> list[StatusCount]:
        """Count the whole plan's judgments by status, reused ones included."""
        rows = self._db.execute(
            "SELECT status, count(*), coalesce(sum(retryable), 0), coalesce(min(explanation), '') "
            f"FROM plan AS asked {JOIN_OUTCOME} AND asked.key NOT IN waiting "
            "GROUP BY status ORDER BY count(*) DESC, status"
        )
        return list(map(StatusCount._make, rows))


def check_name_of_new_run(path: Path) -> None:
    """Refuse to start a run file under a name that promises another format. One that has such a name still resumes."""
    if path.suffix.lower() in _OTHER_FORMATS and not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise InputError(
            f"{path}: a run file is a SQLite database, and cannot be written as {path.suffix}. End its name in .db. "
            f"Afterwards, {Command('export')} writes its scores as a table."
        )


@contextmanager
def open_run(path: Path) -> Iterator[RunWriter]:
    """Open a run file, or create it, in the latest format. Any other file is refused and left as it is."""
    with locked(path), closing(connect(path)) as connection:
        try:
            yield RunWriter(connection, path)
        except sqlite3.Error as error:
            raise write_failure(path, error) from None


def write_failure(path: Path, error: sqlite3.Error) -> RunStopped:
    return RunStopped(
        disk_fault(path, error)
        or f"{path}: the run file cannot be written ({error}). Fix that, and run the same command."
    )


@contextmanager
def locked(path: Path, ending: str = "lock", seconds: float = 0) -> Iterator[None]:
    """Lock the run file, since two runs would both pay for the same calls. A killed process loses its lock."""
    lock = FileLock(f"{path.resolve()}.{ending}", timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{path}: another process is scoring into this run file. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(
            disk_fault(path, error) or f"{path}: this cannot be used as a run file ({error.strerror}). Check the path."
        ) from None
    try:
        yield
    finally:
        # Removed while still held; filelock notices a lock file that has gone.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def connect(path: Path) -> sqlite3.Connection:
    connection = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists() or not path.stat().st_size
        connection = sqlite3.connect(path.resolve(), isolation_level=None, timeout=30, check_same_thread=False)
        if is_new:
            connection.executescript(CREATE_FORMAT_1)
        format_of(connection, path)  # refuses a foreign or newer file before anything is written to it
        connection.execute("PRAGMA journal_mode = WAL")
        # Only now: with the log, a migration that is killed leaves nothing in the file for a reader to see.
        migrate(connection, path)
        # A commit then survives a killed process without waiting for the disk.
        connection.execute("PRAGMA synchronous = NORMAL")
    except (OSError, sqlite3.Error, InputError) as error:
        if connection:
            connection.close()
        if isinstance(error, InputError):
            raise
        raise InputError(
            disk_fault(path, error) or f"{path}: this cannot be used as a run file ({error}). Name another file."
        ) from None
    return connection
