"""Prints a Parquet file's rows as JSON Lines. parquet.py runs this as a program, with a path and a limit in bytes.

It imports nothing of judgeaudit's, so that it starts at once.
"""

import base64
import json
import mimetypes
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

TOO_LARGE, REPEATED_COLUMN = 3, 4
"""These are exit codes. Any other but 0 means that the file could not be read."""

_BYTES_PER_CELL = 16
"""This is added for each cell, since a null takes almost no room until it is read into a row."""
_SPARE_MEMORY = 15 * 10**7
_ROWS_TO_MEASURE, _ROWS_TO_PRINT = 1024, 64
_IMAGE_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}

Convert = Callable[[Any], Any]


def main(path: str, most_bytes: int) -> int:
    from arro3.io import read_parquet

    _cap_memory(2 * most_bytes + _SPARE_MEMORY)  # a buffer grows by doubling
    # A first pass only decodes, which is quick, so that a damaged or oversized file gives no row at all.
    size = 0
    for batch in read_parquet(path, batch_size=_ROWS_TO_MEASURE):
        size += batch.nbytes + _BYTES_PER_CELL * batch.num_rows * max(1, batch.num_columns)
        if size > most_bytes:
            return TOO_LARGE
    reader = read_parquet(path, batch_size=_ROWS_TO_PRINT)
    if len(set(reader.schema.names)) < len(reader.schema.names):
        return REPEATED_COLUMN
    size, encode = 0, json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=as_json).encode
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        for row in _rows(reader):
            size += output.write(f"{encode(row)}\n".encode())
            if size > most_bytes:
                return TOO_LARGE
    return 0


def _cap_memory(most_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower cap is in force already, or the system has none
            resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))


def _rows(reader: Any) -> Iterator[dict[str, Any]]:
    converters = {
        field.name: _converter(field, in_list=False)
        for field in map(reader.schema.field, reader.schema.names)
        if not field.name.startswith("__index_level_")  # an index of pandas' that has no name
    }
    ranges = _named_ranges(reader.schema.metadata.get(b"pandas"))
    for batch in reader:
        columns = [map(convert, batch.column(name).to_pylist()) for name, convert in converters.items()]
        for cells in zip(*columns, strict=True):
            row = dict(zip(converters, cells, strict=True))
            yield {name: next(numbers) for name, numbers in ranges.items()} | row if ranges else row


def _named_ranges(pandas_metadata: bytes | None) -> dict[str, Iterator[int]]:
    """Return a named index of evenly spaced numbers, which pandas saves as a range and not as a column."""
    indexes = json.loads(pandas_metadata or "{}").get("index_columns", [])
    return {
        each["name"]: iter(range(each["start"], each["stop"], each["step"]))
        for each in indexes
        if isinstance(each, dict) and each.get("name")
    }


def _converter(field: Any, in_list: bool) -> Convert:
    """Return the function that makes a field's values what they would be in JSON."""
    convert = _converter_of_values(field, in_list)
    return lambda value: None if value is None or value != value else convert(value)


def _converter_of_values(field: Any, in_list: bool) -> Convert:
    from arro3.core import DataType

    kind = field.type
    if field.metadata.get(b"ARROW:extension:name") == b"arrow.uuid":
        return lambda value: str(UUID(bytes=value))
    if DataType.is_float32(kind) or DataType.is_float16(kind):
        code = "f" if DataType.is_float32(kind) else "e"
        return lambda value: _shortest(value, code)
    if DataType.is_struct(kind):
        fields = {each.name: _converter(each, in_list) for each in kind.fields}
        if fields.keys() == {"bytes", "path"}:
            return hugging_face_file
        # Every object in a list has the keys of all the others, such as a user's message with null tool calls.
        return lambda value: {key: fields[key](each) for key, each in value.items() if each is not None or not in_list}
    if DataType.is_map(kind):
        return lambda pairs: {str(key): each for key, each in pairs}
    if DataType.is_list(kind) or DataType.is_large_list(kind) or DataType.is_fixed_size_list(kind):
        convert = _converter(kind.value_field, in_list=True)
        return lambda values: list(map(convert, values))
    return lambda value: value


def _shortest(number: float, code: str) -> float:
    """Return the decimal that a narrow float was made from. Widened as it is, 0.7 would miss a pass mark of 0.7."""
    packed = struct.pack(code, number)
    for digits in range(6 if code == "f" else 3, 10):
        with suppress(OverflowError):
            if struct.pack(code, short := float(f"{number:.{digits}g}")) == packed:
                return short
    return number


def hugging_face_file(file: dict[str, Any]) -> Any:
    """Return an image, as the `datasets` library saves one, as a message's part. Any other file stays as it is."""
    content, path = file["bytes"], file["path"]
    if isinstance(content, bytes) and _image_kind(content):
        return {"type": "image_url", "image_url": {"url": content}}
    if not content and (mimetypes.guess_type(str(path))[0] or "").startswith("image/"):
        return {"type": "image_url", "image_url": {"url": path}}
    return file


def _image_kind(content: bytes) -> str | None:
    if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        return "webp"
    return next((kind for start, kind in _IMAGE_STARTS.items() if content.startswith(start)), None)


def as_json(value: object) -> object:
    """Return a value of a type that JSON lacks as one that it has."""
    match value:
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case bytes() if kind := _image_kind(value):
            return f"data:image/{kind};base64,{base64.b64encode(value).decode()}"
        case bytes():
            with suppress(UnicodeError):  # older writers do not mark text as text
                return value.decode()
            return base64.b64encode(value).decode()
    return str(value)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], int(sys.argv[2])))
    except MemoryError:
        sys.exit(TOO_LARGE)
