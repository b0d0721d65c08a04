"""Recognises the files that cost money or people's time to make. No option lets an output replace one."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.content.parts import is_image
from judgeaudit.inputs.importers import open_source
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.inputs.table import Table
from judgeaudit.inputs.table_source import read_table
from judgeaudit.store.read import is_run_file

_XLSXWRITER = b"<AppVersion>12.0000</AppVersion>"


def work_by_name(path: Path) -> str | None:
    """Return what a path is kept for, in words that follow "this", if its name alone says so."""
    database, _, ending = str(path).rpartition("-")
    if ending in ("wal", "shm") or (ending == "journal" and is_run_file(database)):
        return "is a part of a run file"
    return "is Python source" if path.suffix.lower() in (".py", ".ipynb") and path.exists() else None


def users_work(path: Path) -> str | None:
    """Return what work a file holds, in words that follow "this", or None if that can't be told."""
    if is_run_file(path):
        return "is a run file"
    with path.open("rb") as file:
        if is_image(file.read(16)):
            return "is an image"
    with suppress(InputError):
        opened = open_source(path, "human", ReadOptions())
        if not isinstance(opened, Table):
            return f"is an export of {opened.tool}"
        if KEY_COLUMN in opened.columns or "id" in opened.columns:
            return "holds labels or other work"
    with suppress(InputError):
        load_rubric(path)
        return "is a rubric"
    return "is a saved result" if '"schema_version"' in start_of_file(path) else None


def start_of_file(path: Path) -> str:
    """Return the first 2,000 bytes of a file as text."""
    with path.open("rb") as file:
        return file.read(2000).decode(errors="replace")


def read_lone_table(path: Path) -> Table | None:
    """Return the table in a file, or None if the file is not a table or may hold more than that one table."""
    if _was_saved_by_another_program(path):
        return None
    try:
        table = read_table(path, "human", ReadOptions())
    except InputError:
        return None
    return None if table.notes else table


def _was_saved_by_another_program(path: Path) -> bool:
    """Tell whether a workbook has been saved since we wrote it, and so may hold comments or highlights."""
    if path.suffix.lower() != ".xlsx":
        return False
    try:
        with zipfile.ZipFile(path) as book, book.open("docProps/app.xml") as properties:
            return _XLSXWRITER not in properties.read(10_000)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError):
        return True
