"""Streams the rows of a CSV, TSV, xlsx, Parquet, JSON or JSON Lines file. docs/data.md gives the rules of layout."""

import csv
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

from judgeaudit.core.item import Item, as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.formats import format_of, is_gzip
from judgeaudit.inputs.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_SHEET_CELLS, check_expansion
from judgeaudit.inputs.parquet import parquet_records
from judgeaudit.inputs.text import UTF8, Encoding, cannot_open, lines_of, open_text, parse_json, read_json

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")
_CHUNK, _OVERLAP = 2**20, 512
_CELL_FEATURES = {
    "error": re.compile(rb"""t=["']e["']"""),
    "percent": re.compile(rb"""numFmtId=["'](9|10)["']|formatCode=["'][^<>]{0,200}%"""),
}
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|\\.')
_DAMAGED_FILE_ERRORS = (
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

Row = tuple[int, dict[str, Any]]
"""A row is its number as an editor shows it, and its cells by column."""

Line = tuple[int, tuple[Any, ...], Sequence[Any]]
"""A line is a row's number, its headers and a cell for each, which is quicker to make than a dict."""

_HEADER_SEARCH_ROWS = 20
_DELIMITERS = ",;\t"


def read_rows(path: Path, key_columns: Collection[str], encoding: Encoding = UTF8) -> Iterator[Row]:
    """Stream a file's rows, in the format that its suffix names.

    The header is the first row that holds one of `key_columns`. Anything above it is taken for a title.
    """
    return _as_rows(read_lines(path, key_columns, encoding))


def read_lines(
    path: Path, key_columns: Collection[str], encoding: Encoding = UTF8, text_columns: Collection[str] = ()
) -> Iterator[Line]:
    """Do as `read_rows`, with each row as a `Line`. In a table with no key, `text_columns` mark the header."""
    match format_of(path):
        case ".jsonl" | ".ndjson":
            return as_lines(_json_lines(path, encoding))
        case ".json":
            return as_lines(records_as_rows(read_json(path, encoding), path))
        case ".parquet":
            return as_lines(enumerate(parquet_records(path), 1))
        case ".xlsx" if not is_gzip(path):
            return as_lines(read_workbook(path, key_columns, False, text_columns).rows)
        case ".xlsx" | ".zip" | ".tar" | ".tgz" | ".bz2" | ".xz" | ".zst" | ".gz":
            raise InputError(f"{path}: this format is not read. Unpack it first.")
        case ".xls" | ".ods" | ".xlsb" | ".numbers" | ".arrow" | ".feather":
            raise InputError(f"{path}: this format is not read. Save it as CSV, xlsx, Parquet or JSON Lines.")
        case _:
            return _delimited_lines(path, key_columns, encoding, text_columns)


def as_lines(rows: Iterable[Row]) -> Iterator[Line]:
    return ((number, tuple(row), tuple(row.values())) for number, row in rows)


def _as_rows(lines: Iterable[Line]) -> Iterator[Row]:
    return ((number, dict(zip(headers, cells, strict=True))) for number, headers, cells in lines)


def records_as_rows(records: object, place: object) -> Iterator[Row]:
    if isinstance(records, dict | str) or not isinstance(records, Iterable):
        raise InputError(f'{place}: this is neither a known export nor a list of rows, such as [{{"id": "q1"}}].')
    return (_as_row(record, place, number) for number, record in enumerate(records, 1))


def _as_row(record: object, place: object, number: int) -> Row:
    if isinstance(record, Item) and not record.contents:  # a row can't hold the steps and images that were read
        return number, record.fields | record.model_dump(exclude={"fields", "contents"}, exclude_none=True)
    if not isinstance(record, dict):
        raise InputError(f'{place}, row {number}: a row must be an object, such as {{"id": "q1"}}.')
    return number, record


def _json_lines(path: Path, encoding: Encoding) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(lines_of(file, path), 1):
            if line.strip():
                yield _as_row(parse_json(line.strip(), path, number), path, number)


def _delimited_lines(
    path: Path, key_columns: Collection[str], encoding: Encoding, text_columns: Collection[str]
) -> Iterator[Line]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(path, encoding) as file:
        lines = lines_of(file, path)
        top = list(islice(lines, _HEADER_SEARCH_ROWS))
        found = {
            mark: _header_row(csv.reader(top, delimiter=mark, skipinitialspace=True), key_columns, text_columns)
            for mark in _DELIMITERS
        }
        first = next((line for line in top if line.strip()), "")
        delimiter = max(_DELIMITERS, key=lambda mark: (found[mark] is not None, first.count(mark)))
        # Typed with a space after each separator; otherwise a cell's leading space is part of its text.
        spaced = f"{delimiter} " in (top[header - 1] if (header := found[delimiter]) else first)
        reader = csv.reader(chain(top, lines), delimiter=delimiter, strict=True, skipinitialspace=spaced)
        yield from _lines_under_header(_explaining_csv_errors(reader, path), header, path)


def _explaining_csv_errors(rows: Iterator[list[str]], path: Path) -> Iterator[list[str]]:
    number = 0
    try:
        for number, cells in enumerate(rows, 1):  # noqa: B007 (the handler needs it)
            yield cells
    except csv.Error as error:
        if "limit" in str(error):
            raise cell_too_long(f"{path}, row {number + 1}") from None
        raise InputError(
            f"{path}, row {number + 1}: a double quote is not closed, or has text after it. "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None


def cell_too_long(place: str) -> InputError:
    return InputError(f"{place}: a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it.")


def too_wide(place: str) -> InputError:
    return InputError(f"{place}: it is past the limit of {MAX_COLUMNS:,} columns. Remove those that are not needed.")


def _header_row(
    rows: Iterable[Sequence[Any]], key_columns: Collection[str], text_columns: Collection[str] = ()
) -> int | None:
    """Return the number of the first row that has a key column, unless an earlier one looks more like a header.

    A table with no ids may have a cell that says "id", as a column of languages does for Indonesian.
    """
    best, likeness = None, (0, True)
    # The rows are only the top of the file, and may end inside a long cell.
    with suppress(csv.Error):
        for number, cells in enumerate(islice(rows, _HEADER_SEARCH_ROWS), 1):
            names = {name_key(as_text(cell)) for cell in cells[: MAX_COLUMNS + 1]} - {""}
            has_a_key = not names.isdisjoint(key_columns)
            if (own := (has_a_key + len(names.intersection(text_columns)), len(names) > 1)) > likeness:
                best, likeness = number, own
            if has_a_key:
                break
    return best


def _lines_under_header(rows: Iterable[Sequence[Any]], header_row: int | None, path: Path) -> Iterator[Line]:
    header: tuple[str, ...] = ()
    for number, cells in enumerate(rows, 1):
        if number < (header_row or 0) or _is_blank(cells):
            continue
        if not header:
            header = tuple(_header(cells, f"{path}, row {number}"))
        elif len(cells) == len(header):
            yield number, header, cells
        elif any(str(cell).strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells stand under {len(header)} columns. "
                "Put double quotes around any cell that holds the separator."
            )
        else:
            yield number, header[: len(cells)], cells[: len(header)]


def _is_blank(cells: Sequence[Any]) -> bool:
    """Return whether a row is empty, or is the code fence that ends a table copied from a chat."""
    for cell in cells:  # noqa: SIM110 (every row comes here, and a loop is four times as quick)
        if str(cell).strip() not in ("", "```"):
            return False
    return True


def _header(cells: Sequence[Any], place: str) -> list[str]:
    header = [as_text(cell).strip() for cell in cells]
    if len(keys := [name_key(name) for name in header if name]) > MAX_COLUMNS:
        raise too_wide(place)
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise InputError(f'{place}: two columns are named "{repeated}". Rename one.')
    return header


class ErrorCell(str):
    """The text of a cell that holds a formula's error, such as #NAME?."""


class _Tab(NamedTuple):
    name: str
    cells: list[list[Any]]


class UnreadTab(NamedTuple):
    """A workbook's tab that was not read. Its columns and ids are empty if it is not a table."""

    name: str
    columns: frozenset[str]
    ids: frozenset[str]


class WorkbookRows(NamedTuple):
    rows: Iterator[Row]
    tab: str
    unread: tuple[UnreadTab, ...]


def read_workbook(
    path: Path, key_columns: Collection[str], percentages: bool, text_columns: Collection[str] = ()
) -> WorkbookRows:
    """Read the first tab whose header has one of `key_columns`, or else one of `text_columns`, or else the first."""
    tabs = _read_tabs(path, percentages) or [_Tab("", [])]
    with_a_header = (tab for names in (key_columns, text_columns) for tab in tabs if _header_row(tab.cells, names))
    chosen = next(with_a_header, tabs[0])
    rows = _as_rows(_lines_under_header(chosen.cells, _header_row(chosen.cells, key_columns, text_columns), path))
    return WorkbookRows(rows, chosen.name, tuple(_unread_tab(tab, key_columns) for tab in tabs if tab is not chosen))


def _unread_tab(tab: _Tab, key_columns: Collection[str]) -> UnreadTab:
    if (header_row := _header_row(tab.cells, key_columns)) is None:
        return UnreadTab(tab.name, frozenset(), frozenset())
    header = [name_key(as_text(cell)) for cell in tab.cells[header_row - 1]]
    key = next(column for column, name in enumerate(header) if name in key_columns)
    ids = frozenset(as_text(row[key]).strip() for row in tab.cells[header_row:])
    return UnreadTab(tab.name, frozenset(header) - {""}, ids - {""})


def _read_tabs(path: Path, percentages: bool) -> list[_Tab]:
    """Return the workbook's tabs that hold anything.

    With `percentages`, a cell that is shown as 85% is read as that text, and not as 0.85.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            check_expansion((member.file_size for member in archive.infolist()), path)
            marks = set().union(*(_scan_member(archive, name, path) for name in archive.namelist()))
        with CalamineWorkbook.from_path(path) as workbook:
            tabs = [
                _Tab(name, workbook.get_sheet_by_name(name).to_python(skip_empty_area=False))
                for name in workbook.sheet_names
            ]
        if "error" in marks or (percentages and "percent" in marks):
            _restore_errors_and_percentages(path, tabs, percentages)
    except FileNotFoundError as error:
        raise cannot_open(path, error) from None
    except (CalamineError, *_DAMAGED_FILE_ERRORS) as error:
        raise InputError(f"{path}: this cannot be read as an xlsx workbook ({error}). Save it again.") from None
    return [tab for tab in tabs if any(cell != "" for row in tab.cells for cell in row)]


def _restore_errors_and_percentages(path: Path, tabs: list[_Tab], percentages: bool) -> None:
    """Put formula errors and percentages into the tabs, by reading the file again with openpyxl.

    calamine is many times faster, but gives an error as an empty cell, and no number formats.
    """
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


def _scan_member(archive: zipfile.ZipFile, name: str, path: Path) -> set[str]:
    """Return which of `_CELL_FEATURES` one file in the workbook's archive has.

    It also refuses a stray cell in a far corner, for which the reader would allocate every cell before it and abort.
    """
    rows, last_column, tail, marks = 0, b"A", b"", set[str]()
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK):
            if cells := _FILLED_CELL.findall(tail + chunk):
                rows = max(rows, *(int(row) for _, row in cells))
                last_column = max(last_column, *{column.upper() for column, _ in cells}, key=lambda c: (len(c), c))
            marks |= {mark for mark, pattern in _CELL_FEATURES.items() if pattern.search(tail + chunk)}
            tail = chunk[-_OVERLAP:]
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last_column)))
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"{path}: a sheet reaches {last_column.decode()}{rows}, past the limit of {MAX_SHEET_CELLS:,} cells. "
            "Clear any stray cells, or save it as CSV."
        )
    return marks
