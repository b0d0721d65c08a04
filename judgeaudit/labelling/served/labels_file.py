"""Keeps the file that each label is saved to as it is given. Several raters' servers may share one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from judgeaudit.advice import Command, Option
from judgeaudit.core.digest import digest
from judgeaudit.core.sheet import BLIND_SCORE_COLUMN, KEY_COLUMN, SheetKey
from judgeaudit.errors import InputError
from judgeaudit.inputs.label_columns import FINAL_COLUMN
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import BLIND_COLUMN
from judgeaudit.inputs.rows import read_rows
from judgeaudit.inputs.table_source import table_of
from judgeaudit.inputs.text import UTF8
from judgeaudit.outputs.table_file import write_table
from judgeaudit.outputs.writer import Destination, OutputKind

_COLUMNS = ("id", "criterion", "score", "note", "rater", KEY_COLUMN)
_SUFFIXES = (".csv", ".tsv")
_LABELS = OutputKind("labels", lambda _: True, sealed=False)
"""Any file may be replaced, since reading it has checked that it is ours, and all of its rows are written back."""

_decoded = lru_cache(maxsize=100_000)(SheetKey.decode)


class LabelSlot(NamedTuple):
    """Identifies one row of the file: a rater's label for one answer on one criterion."""

    rater: str
    """The rater's name is in lower case."""
    id: str
    criterion: str


def was_shown(row: Mapping[str, str]) -> bool:
    """Say whether the row's rater has been shown the judge's score, so that no new label on it would be blind."""
    return bool(row.get(BLIND_SCORE_COLUMN)) or row.get(BLIND_COLUMN, "").casefold() == "false"


def label_of(row: Mapping[str, str]) -> str:
    """Return the row's label that counts, which is the blind one if it was edited after the report."""
    return row.get(BLIND_SCORE_COLUMN) or row["score"]


@contextmanager
def _locked(path: str, patience: float) -> Iterator[None]:
    with FileLock(path, timeout=patience):
        try:
            yield
        finally:
            # The lock file is removed while still held; filelock notices a lock file that has gone.
            with suppress(OSError):
                Path(path).unlink()


class LabelsFile:
    """The labels file, and its rows as last read.

    A row with no score is an answer that the rater passed over, or one that they have seen in the report.
    """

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
        with _locked(f"{self.path.resolve()}.lock", patience=10):
            self.refresh()
            rows = {slot: dict(row) for slot, row in self.rows.items()}
            yield rows
            header = list(dict.fromkeys([*_COLUMNS, *(name for row in rows.values() for name in row)]))
            write_table(self._destination, header, ([row.get(name, "") for name in header] for row in rows.values()))
            self.rows, self._last_stamp = rows, self._file_stamp()

    @contextmanager
    def reserved_for(self, rater: str) -> Iterator[None]:
        """Keep any other command from labelling into this file under the same name, as it would overwrite labels."""
        with ExitStack() as held:
            try:
                held.enter_context(_locked(f"{self.path.resolve()}.{digest(rater.casefold())}.lock", patience=0))
            except Timeout:
                raise InputError(
                    f'{self.path}: another {Command("label")} is running for the rater "{rater}", and the two would '
                    f"overwrite each other's labels. Give your own name as {Option('rater')} or, if that one is "
                    "yours, stop it first."
                ) from None
            except OSError as error:
                raise InputError(f"{self.path}: this cannot be written ({error.strerror}). Check the path.") from None
            self.refresh()
            yield

    def name_of(self, rater: str) -> str:
        """Return the rater's name as the file spells it, since the spelling decides which pairs they see swapped."""
        return next((row["rater"] for slot, row in self.rows.items() if slot.rater == rater.casefold()), rater)

    def labelled(self) -> Iterator[LabelSlot]:
        return (slot for slot, row in self.rows.items() if label_of(row))

    def closed_to(self, rater: str) -> set[str]:
        """Return the ids that the rater saw in the report before labelling them in full, and now never can."""
        own = ((slot, row) for slot, row in self.rows.items() if slot.rater == rater.casefold())
        return {slot.id for slot, row in own if was_shown(row) and not label_of(row)}
