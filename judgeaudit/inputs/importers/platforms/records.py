"""The records in an export, however they are packed: a list, JSON lines, pages of a REST reply, or a saved frame."""

import ast
import json
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from judgeaudit.inputs.importers.export import Origin
from judgeaudit.inputs.limits import MAX_JSON_BYTES, MAX_NESTING, check_size
from judgeaudit.inputs.rows import Row, read_rows, records_as_rows
from judgeaudit.inputs.text import lines_of, open_text, parse_json, too_deep

_LISTS = frozenset({"data", "items", "traces", "spans", "observations", "runs", "scores", "annotations", "feedback"})
_PAGING = frozenset({"meta", "cursors", "next_cursor", "next_page_token", "parsed_query"})
_KEY_COLUMNS = frozenset({"id", "trace_id", "span_id", "user_input"})


class LogFile:
    def __init__(self, origin: Origin, document: Any) -> None:
        self._path, self._document = Path(origin.name), document
        self._encoding = origin.options.encoding_of(origin.role)
        self.has_more_pages = False
        """Known once the records have been read."""

    def records(self) -> Iterator[Row]:
        if self._document is not None:
            yield from records_as_rows(self._unpacked(self._document), self._path)
        elif not self._path.is_file() or self._path.suffix.lower() == ".xlsx":
            return  # a pipe can be read only once, and a workbook is slow to read twice
        elif self._holds_json():
            records = (record for value in self._json_values() for record in self._unpacked(value))
            yield from records_as_rows(records, self._path)
        else:
            for number, cells in read_rows(self._path, _KEY_COLUMNS, self._encoding):
                yield number, {name: cell or None for name, cell in cells.items()}

    def _holds_json(self) -> bool:
        with open_text(self._path, self._encoding) as file:
            return file.read(1000).lstrip().startswith(("{", "["))

    def _json_values(self) -> Iterator[Any]:
        with open_text(self._path, self._encoding) as file:
            lines = ((number, line) for number, line in enumerate(lines_of(file, self._path), 1) if line.strip())
            for number, line in lines:
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError):
                    check_size(self._path, MAX_JSON_BYTES)
                    yield from self._end_to_end(line + file.read(), number)

    def _end_to_end(self, text: str, first_line: int) -> Iterator[Any]:
        """Values that are not one to a line: pretty-printed, or pages that were appended with nothing between."""
        decoder, start = json.JSONDecoder(), 0
        while start < len(text):
            if text[start].isspace():
                start += 1
                continue
            try:
                value, start = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                # It fails again, and names the place.
                value = parse_json(text[start:], self._path, first_line + text.count("\n", 0, start))
                start = len(text)
            yield value

    def _unpacked(self, value: Any, depth: int = 0) -> Iterator[Any]:
        if depth > MAX_NESTING:
            raise too_deep(str(self._path))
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
    """As pandas' `to_json()` writes one by default."""
    columns = list(value.values()) if isinstance(value, dict) else []
    return len(columns) > 1 and all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns)


def from_json(cell: Any) -> Any:
    """Platforms keep inputs and outputs as JSON text. Text that is no JSON, or was cut short, stays as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            pass
    return cell


def from_cell(cell: Any) -> Any:
    """A frame that is saved as CSV has its lists and dicts as Python prints them."""
    if not (isinstance(cell, str) and cell.startswith(("{", "["))):
        return cell
    if (parsed := from_json(cell)) is not cell:
        return parsed
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(cell)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
