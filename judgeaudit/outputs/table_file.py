"""Writes a table as CSV, TSV, JSON Lines or xlsx. No cell is ever run as a formula."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from judgeaudit.errors import InputError

Cell = str | float | None
TableRows = Iterable[Sequence[Cell]]

_XLSX_ROWS = 1_048_576


def write_table(path: Path, header: Sequence[str], rows: TableRows) -> None:
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(_WRITERS)}.")
    with whole_or_nothing(path) as draft:
        write(draft, header, rows)


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place once it is complete."""
    try:
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: this cannot be written ({error.strerror}). Check the path.") from None


def _inert(cell: Cell) -> Cell:
    """After a space a formula is text. Readers trim it, where an apostrophe would stay in the id."""
    return f" {cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _delimited(path: Path, header: Sequence[str], rows: TableRows) -> None:
    # All text is quoted, so that a spreadsheet that trims bare cells keeps the space before a formula.
    with path.open("w", encoding="utf-8", newline="") as file:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        csv.writer(file, delimiter=delimiter).writerow(map(_inert, header))
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in rows)


def _json_lines(path: Path, header: Sequence[str], rows: TableRows) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


def _workbook(path: Path, header: Sequence[str], rows: TableRows) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(chain([header], rows)):
            if number == _XLSX_ROWS:
                raise InputError(f"{path.name}: a sheet holds at most {_XLSX_ROWS:,} rows. Write a .csv file.")
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    write_text(sheet, number, column, cell)
                elif cell is not None:
                    sheet.write_number(number, column, cell)


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text:
        # XlsxWriter takes "<r>...</r>" for its own markup, and would write it unescaped.
        sheet.write_string(row, column, f" {text}" if text.startswith("<r>") else text, style)
    else:
        sheet.write_blank(row, column, None, style)


_WRITERS: dict[str, Callable[[Path, Sequence[str], TableRows], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
}
