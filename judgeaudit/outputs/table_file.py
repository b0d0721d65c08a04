"""Writes a table as CSV, TSV, JSON Lines or xlsx. No cell is ever run as a formula."""

import codecs
import csv
import io
import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from judgeaudit.core.history_cells import ANSWER_COLUMN
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.outputs.seal import AFTER_A_KEY, BLANK_SEAL, SEAL_KEY
from judgeaudit.outputs.writer import Destination, OutputKind

Cell = str | float | None
TableRows = Iterable[Sequence[Cell]]

_MAX_XLSX_ROWS = 1_048_576
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_DELIMITERS, ".jsonl", ".xlsx")


def table_destination(
    out: str | os.PathLike[str], kind: OutputKind, inputs: Sequence[object], force: bool
) -> Destination:
    """Return the destination for a table. An unknown format is refused here, before any work is done."""
    path = Path(out)
    # `force` would not help an unknown format, so it is not offered for one.
    destination = Destination(path, kind, inputs, force or path.suffix.lower() not in _SUFFIXES)
    _check_suffix(path)
    return destination


def write_table(to: Destination, header: Sequence[str], rows: TableRows) -> None:
    """Write the table in the format that the path's suffix names."""
    _check_suffix(to.path)
    suffix = to.path.suffix.lower()
    if suffix == ".xlsx":
        with new_workbook(to) as workbook:
            _fill_sheet(workbook.add_worksheet(), to.path, header, rows)
        return
    if to.kind and to.kind.sealed:
        rows = _with_blank_seal(header, rows)
    with to.draft() as file:
        text = codecs.getwriter("utf-8")(file)
        if suffix == ".jsonl":
            for row in rows:
                text.write(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n")
            return
        csv.writer(text, delimiter=_DELIMITERS[suffix]).writerow(map(_without_formula, header))
        file.writelines(_lines(rows, _DELIMITERS[suffix]))


def _lines(rows: TableRows, delimiter: str) -> Iterator[bytes]:
    """Yield the rows as `csv.writer` would with `QUOTE_NONNUMERIC`, but quoting a text once for all its nearby copies.

    All text is quoted, so that a spreadsheet that trims bare cells keeps the space before a formula.
    """

    @lru_cache(maxsize=512)
    def quoted(text: str) -> str:
        return '"' + _without_formula(text).replace('"', '""') + '"'

    for row in rows:
        cells = [quoted(cell) if isinstance(cell, str) else '""' if cell is None else str(cell) for cell in row]
        yield f"{delimiter.join(cells)}\r\n".encode()


def _with_blank_seal(header: Sequence[str], rows: TableRows) -> TableRows:
    """Put the seal in a cell of our own in the last row, since these formats have no comments."""
    last = None
    for row in rows:
        if last is not None:
            yield last
        last = row
    if last is None:
        return
    cells, place = list(last), header.index(KEY_COLUMN if KEY_COLUMN in header else ANSWER_COLUMN)
    if KEY_COLUMN in header:
        cells[place] = f"{cells[place]}{AFTER_A_KEY}"
    else:
        opening = str(cells[place]).removesuffix("}")
        cells[place] = f'{opening}{"" if opening == "{" else ","}"{SEAL_KEY}":"{BLANK_SEAL}"}}'
    yield cells


def _without_formula(text: str) -> str:
    """Put a space before text that a spreadsheet would run as a formula.

    Readers trim a space, whereas the usual apostrophe would stay in the id.
    """
    return f" {text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _fill_sheet(sheet: Any, path: Path, header: Sequence[str], rows: TableRows) -> None:
    for number, row in enumerate(chain([header], rows)):
        if number == _MAX_XLSX_ROWS:
            raise InputError(f"{path}: a sheet holds at most {_MAX_XLSX_ROWS:,} rows. Write a .csv file.")
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                write_text(sheet, number, column, cell)
            elif cell is not None:
                sheet.write_number(number, column, cell)


@contextmanager
def new_workbook(to: Destination) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, and save it when the block ends.

    It is built in memory, since XlsxWriter does not tidy up after a full disk.
    """
    from xlsxwriter import Workbook

    packed = io.BytesIO()
    with Workbook(packed, {"in_memory": True}) as workbook:
        yield workbook
    with zipfile.ZipFile(packed, "a") as archive:
        archive.comment = BLANK_SEAL.encode()
    with to.draft() as file:
        file.write(packed.getbuffer())


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text:
        # XlsxWriter takes "<r>...</r>" for its own markup, and would write it unescaped.
        sheet.write_string(row, column, f" {text}" if text.startswith("<r>") else text, style)
    else:
        sheet.write_blank(row, column, None, style)


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(_SUFFIXES)}.")
