"""The file that importers are shown, and its records: a list, JSON lines, REST pages or a saved data frame."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.formats import format_of, is_gzip
from judgeaudit.inputs.importers.export import Origin
from judgeaudit.inputs.limits import MAX_JSON_BYTES, MAX_NESTING
from judgeaudit.inputs.rows import Row, read_rows, records_as_rows
from judgeaudit.inputs.table import Table
from judgeaudit.inputs.table_source import read_table, table_of
from judgeaudit.inputs.text import check_unpacked_size, lines_of, open_text, parse_json, read_json, too_deep

_LISTS = frozenset({"data", "items", "traces", "spans", "observations", "runs", "scores", "annotations", "feedback"})
_PAGING = frozenset({"meta", "cursors", "next_cursor", "next_page_token", "parsed_query"})
_KEY_COLUMNS = frozenset({"id", "trace_id", "span_id", "user_input"})


class ExportFile:
    """A file that may be another tool's export. Nothing is read from it until it is asked for."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.path = Path(origin.name)
        self.has_more_pages = False
        """Whether its last page points to another. This is known once all the records have been read."""
        self._format = format_of(self.path)
        self._encoding = origin.options.encoding_of(origin.role)

    @property
    def document(self) -> Any:
        """The file's content if it is one JSON value, and otherwise None."""
        return None if isinstance(self._json, InputError) else self._json

    @property
    def first_record(self) -> dict[str, Any]:
        """The first of `records`. It is empty if there is none, or if the user means the file as an ordinary table."""
        return {} if self.is_mapped_as_a_table else self._first_record

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield a CSV or Parquet file's rows, or the objects in a JSON list, JSON lines or a REST reply's pages."""
        return (record for _, record in self.rows())

    @property
    def is_mapped_as_a_table(self) -> bool:
        """Whether the user has mapped this file's columns to judgeaudit's, and so means it as an ordinary table."""
        columns, options = set(map(name_key, self._first_record)), self.origin.options
        mapped = options.columns_of("") | options.columns_of(self.origin.role)
        if {options.columns_of("items").get(name) for name in ("input", "output")} <= columns - {"input", "output"}:
            return True
        return mapped.get("id", "id") in columns and not columns.isdisjoint(mapped.values())

    @property
    def is_archive(self) -> bool:
        return (self._start.startswith(b"PK\3\4") and not is_gzip(self.path)) or self.path.suffix.lower() == ".eval"

    def as_table(self) -> Table:
        """Read the file as an ordinary table, without parsing a JSON file a second time."""
        name, role, options = self.origin.name, self.origin.role, self.origin.options
        if self._format != ".json":
            return read_table(name, role, options)
        if isinstance(self._json, InputError):
            raise self._json
        return table_of(records_as_rows(self._json, self.path), name, role, options)

    def rows(self) -> Iterator[Row]:
        """Yield the records with their numbers in the file."""
        if self.document is not None:
            yield from records_as_rows(self._unpacked(self.document), self.path)
        elif not self.path.is_file() or self.is_archive or self._format == ".xlsx":
            return  # a pipe can be read only once, and a workbook is slow to read twice
        elif self._format == ".parquet":
            yield from read_rows(self.path, _KEY_COLUMNS)
        elif self._holds_json():
            records = (record for value in self._json_values() for record in self._unpacked(value))
            yield from records_as_rows(records, self.path)
        else:
            for number, cells in read_rows(self.path, _KEY_COLUMNS, self._encoding):
                yield number, {name: cell or None for name, cell in cells.items()}

    @cached_property
    def _start(self) -> bytes:
        with suppress(OSError, EOFError, zlib.error):  # the reader of ordinary tables names the cause
            if self.path.is_file():  # a pipe can be read only once
                with gzip.open(self.path) if is_gzip(self.path) else self.path.open("rb") as file:
                    return file.read(64)
        return b""

    @cached_property
    def _json(self) -> Any:
        """The parsed file, the error from parsing it, or None if it does not look like one JSON value."""
        suffix = self._format
        starts_as_json = self._start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
        if self.is_archive or suffix in (".jsonl", ".ndjson") or not (suffix == ".json" or starts_as_json):
            return None
        try:
            return read_json(self.path, self._encoding)
        except InputError as error:  # it may yet be JSON lines, or a table that starts with a bracket
            return error

    @cached_property
    def _first_record(self) -> dict[str, Any]:
        try:
            return next(self.records(), {})
        except InputError:  # the reader of ordinary tables names the cause
            return {}

    def _holds_json(self) -> bool:
        with open_text(self.path, self._encoding) as file:
            return file.read(1000).lstrip().startswith(("{", "["))

    def _json_values(self) -> Iterator[Any]:
        with open_text(self.path, self._encoding) as file:
            lines = ((number, line) for number, line in enumerate(lines_of(file, self.path), 1) if line.strip())
            for number, line in lines:
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError):
                    check_unpacked_size(self.path, MAX_JSON_BYTES)
                    yield from self._end_to_end(line + file.read(), number)

    def _end_to_end(self, text: str, first_line: int) -> Iterator[Any]:
        """Yield JSON values that are not one to a line: pretty-printed, or appended with nothing between them."""
        decoder, start = json.JSONDecoder(), 0
        while start < len(text):
            if text[start].isspace():
                start += 1
                continue
            try:
                value, start = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                # It fails again, and names the place.
                value = parse_json(text[start:], self.path, first_line + text.count("\n", 0, start))
                start = len(text)
            yield value

    def _unpacked(self, value: Any, depth: int = 0) -> Iterator[Any]:
        if depth > MAX_NESTING:
            raise too_deep(str(self.path))
        if isinstance(value, list):
            yield from chain.from_iterable(self._unpacked(each, depth + 1) for each in value)
        elif _is_a_page(value):
            self.has_more_pages = _points_onward(value)
            yield from self._unpacked([each for key, each in value.items() if key in _LISTS], depth + 1)
        elif depth == 0 and _is_a_frame_by_columns(value):
            yield from ({name: cells[row] for name, cells in value.items()} for row in next(iter(value.values())))
        else:
            yield value


def _is_a_page(value: Any) -> bool:
    if not isinstance(value, dict) or not value or value.keys() - _LISTS - _PAGING:
        return False
    return all(isinstance(value[key], list) for key in value.keys() & _LISTS)


def _points_onward(page: dict[str, Any]) -> bool:
    match page:
        case {"meta": {"page": int(number), "totalPages": int(total)}}:
            return number < total
        case {"meta": {"cursor": cursor}} | {"cursors": {"next": cursor}}:
            return bool(cursor)
    return bool(page.get("next_cursor") or page.get("next_page_token"))


def _is_a_frame_by_columns(value: Any) -> bool:
    """Return whether a value is a data frame as pandas' `to_json()` writes one by default."""
    columns = list(value.values()) if isinstance(value, dict) else []
    return len(columns) > 1 and all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns)
