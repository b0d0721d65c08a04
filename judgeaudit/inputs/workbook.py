"""The cells of an xlsx workbook."""

import re
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_SHEET_CELLS, check_expansion
from judgeaudit.inputs.text import cannot_open

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")
_CHUNK, _OVERLAP = 2**20, 512
_MARKS = {
    "error": re.compile(rb"""t=["']e["']"""),
    "percent": re.compile(rb"""numFmtId=["'](9|10)["']|formatCode=["'][^<>]{0,200}%"""),
}
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|\\.')
_DAMAGE = (
    OSError,
    EOFError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class ErrorCell(str):
    """A formula's error, such as #NAME?."""


class Tab(NamedTuple):
    name: str
    cells: list[list[Any]]


def workbook_tabs(path: Path, percentages: bool) -> list[Tab]:
    """Those that hold anything. With `percentages`, a cell that is shown as 85% is that text, and not 0.85."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            check_expansion((member.file_size for member in archive.infolist()), path)
            marks = set().union(*(_scan(archive, name, path) for name in archive.namelist()))
        with CalamineWorkbook.from_path(path) as workbook:
            tabs = [
                Tab(name, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False))
                for name in workbook.sheet_names
            ]
        if "error" in marks or (percentages and "percent" in marks):
            _restore_what_is_shown(path, tabs, percentages)
    except FileNotFoundError as error:
        raise cannot_open(path, error) from None
    except (CalamineError, *_DAMAGE) as error:
        raise InputError(f"{path}: this cannot be read as an xlsx workbook ({error}). Save it again.") from None
    return [tab for tab in tabs if any(cell != "" for row in tab.cells for cell in row)]


def _restore_what_is_shown(path: Path, tabs: list[Tab], percentages: bool) -> None:
    """calamine is many times faster than openpyxl, but gives an error as an empty cell, and no formats."""
    from openpyxl import load_workbook

    by_name = {tab.name: tab.cells for tab in tabs}
    with catch_warnings(action="ignore"), closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # the stated extent is often wrong
            for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                if (shown := _shown(cell, percentages)) is not None:
                    by_name[sheet.title][cell.row - 1][cell.column - 1] = shown


def _shown(cell: Any, percentages: bool) -> str | None:
    if cell.data_type == "e":
        return ErrorCell(cell.value)
    if percentages and cell.data_type == "n" and "%" in _LITERAL_IN_FORMAT.sub("", cell.number_format):
        return f"{cell.value * 100:.12g}%"
    return None


def _scan(archive: zipfile.ZipFile, name: str, path: Path) -> set[str]:
    """Which of `_MARKS` a part of the workbook has.

    Refuses a stray cell in a far corner, for which the reader would allocate every cell before it and abort.
    """
    rows, last_column, tail, marks = 0, b"A", b"", set[str]()
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK):
            if cells := _FILLED_CELL.findall(tail + chunk):
                rows = max(rows, *(int(row) for _, row in cells))
                last_column = max(last_column, *{column.upper() for column, _ in cells}, key=lambda c: (len(c), c))
            marks |= {mark for mark, pattern in _MARKS.items() if pattern.search(tail + chunk)}
            tail = chunk[-_OVERLAP:]
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last_column)))
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"{path}: a sheet reaches {last_column.decode()}{rows}, past the limit of {MAX_SHEET_CELLS:,} cells. "
            "Clear any stray cells, or save it as CSV."
        )
    return marks
