"""Keeps the file that each label is saved to as it is given. Several raters' servers may share one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from judgeaudit.advice import Command, Option
from judgeaudit.core.sheet import KEY_COLUMN, SheetKey
from judgeaudit.errors import InputError
from judgeaudit.inputs.label_columns import FINAL_COLUMN
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rows import read_rows
from judgeaudit.inputs.table_source import table_of
from judgeaudit.inputs.text import UTF8
from judgeaudit.outputs.table_file import write_table
from judgeaudit.outputs.writer import Destination, OutputKind

_COLUMNS = ("id", "criterion", "score", "note", "rater", KEY_COLUMN)
_SUFFIXES = (".csv", ".tsv")
_LABELS = OutputKind("labels", lambda _: True)
"""Any file may be replaced, since reading it has checked that it is ours, and all of its rows are written back."""

_decoded = lru_cache(maxsize=100_000)(SheetKey.decode)


class LabelSlot(NamedTuple):
    """Identifies one row of the file: a rater's label for one answer on one criterion."""

    rater: str
    """The rater's name is in lower case."""
    id: str
    criterion: str


class LabelsFile:
    """The labels file, and its rows as last read. A row with no score is an answer that the rater passed over."""

    def __init__(self, path: Path, inputs: list[object]) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{path}: labels are saved as they are given, to a name that ends in .csv or .tsv.")
        self.path, self._destination = path, Destination(path, _LABELS, inputs)
        self.rows: dict[LabelSlot, dict[str, str]] = {}
        self._last_stamp: object = None
        self.refresh()

    def _file_stamp(self) -> object:
        with suppress(FileNotFoundError):
            stat = self.path.stat()
            return (stat.st_ino, stat.st_mtime_ns, stat.st_size) if stat.st_size else None
        return None

    def refresh(self) -> None:
        """Read the file again if it has changed. If it has gone, the labels in hand are kept for the next write."""
        if (stamp := self._file_stamp()) not in (None, self._last_stamp):
            self.rows, self._last_stamp = dict(self._read()), stamp

    def _read(self) -> Iterator[tuple[LabelSlot, dict[str, str]]]:
        rows = list(read_rows(self.path, {"id"}, UTF8))
        table = table_of(rows, str(self.path), "human", ReadOptions())
        not_ours = InputError(
            f"{self.path}: {Command('label')} did not write this, and it is never overwritten. Give {Option('out')} "
            f"another path and, if it holds labels to build on, give it as {Option('human')}."
        )
        if not table.columns.keys() >= set(_COLUMNS):
            raise not_ours
        if any(cell for _, row in rows for header, cell in row.items() if not str(header).strip()):
            raise InputError(f"{self.path}: a column has no name, and would be lost. Give it one.")
        columns, slots = {name: table.texts(name) for name in table.columns}, set()
        for number, cells in enumerate(zip(*columns.values(), strict=True)):
            row = dict(zip(columns, cells, strict=True))
            if not row[KEY_COLUMN] or row.get(FINAL_COLUMN):
                raise table.error(
                    number,
                    f"{Command('label')} did not write this row. Move it to a file that you give as {Option('human')}.",
                )
            try:
                key = _decoded(row[KEY_COLUMN])
            except ValueError:
                raise table.error(number, f"the {KEY_COLUMN} is damaged. Mend the row, or remove it.") from None
            if key.kind != "sequential":
                raise not_ours
            if (slot := LabelSlot(row["rater"].casefold(), key.id, row["criterion"])) in slots:
                raise table.error(number, "this rater has another row for the same answer. Remove one.")
            slots.add(slot)
            yield slot, row

    @contextmanager
    def changing(self) -> Iterator[dict[LabelSlot, dict[str, str]]]:
        """Yield a copy of the newest rows to edit. When the block ends they are on disk, or nothing has changed."""
        with self._locked():
            self.refresh()
            rows = {slot: dict(row) for slot, row in self.rows.items()}
            yield rows
            header = list(dict.fromkeys([*_COLUMNS, *(name for row in rows.values() for name in row)]))
            write_table(self._destination, header, ([row.get(name, "") for name in header] for row in rows.values()))
            self.rows, self._last_stamp = rows, self._file_stamp()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = FileLock(f"{self.path.resolve()}.lock", timeout=10)
        with lock:
            try:
                yield
            finally:
                # The lock file is removed while still held; filelock notices a lock file that has gone.
                with suppress(OSError):
                    Path(lock.lock_file).unlink()

    def labelled(self) -> Iterator[LabelSlot]:
        return (slot for slot, row in self.rows.items() if row["score"])
