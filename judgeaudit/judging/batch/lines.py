"""Reads the lines of result and error files, in either format, as the responses that a server would have sent."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from judgeaudit.core.scale import parse_number
from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, check_size
from judgeaudit.inputs.text import cannot_open
from judgeaudit.judging.batch.engines import ANTHROPIC

_NEVER_RUN = ("batch_expired", "batch_cancelled", "expired", "canceled")
# Anthropic's results name an error's type, and not its HTTP status.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class Response(NamedTuple):
    custom_id: str
    status: int | None
    """None for a request that expired or was cancelled."""
    body: Any = None


def check_result_file(path: Path) -> None:
    _, first = next(_lines(path), (0, b""))
    if _starts_a_request_file(first):
        raise InputError(f"{path}: this is a request file. Submit it, and name the results that come back.")
    if first.removeprefix(BOM_UTF8).lstrip().startswith(b"["):
        raise InputError(
            f"{path}: this is a JSON list, and a result file holds one object a line. Name the file as downloaded."
        )


def _starts_a_request_file(line: bytes) -> bool:
    match _parsed(line):
        case {"requests": _} | {"custom_id": _, "body": _} | {"custom_id": _, "params": _}:
            return True
    return line.strip() == ANTHROPIC.head.strip()


def responses_in(path: Path) -> Iterator[tuple[str, Response | None]]:
    """Each line's place and response; None for a line that is not a result."""
    for number, line in _lines(path):
        yield f"{path}, line {number}", _response(_parsed(line))


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """As bytes, so that a file cut inside a character loses only its last line."""
    try:
        check_size(path, MAX_FILE_BYTES)
        with path.open("rb") as file:
            for number, line in enumerate(_split(file), 1):
                if line.strip():
                    yield number, line
    except OSError as error:
        raise cannot_open(path, error) from None


def _split(file: BinaryIO) -> Iterator[bytes]:
    """A line past the limit is cut there, and so is unreadable. It must not cost the lines after it."""
    while line := file.readline(MAX_LINE_CHARACTERS):
        yield from line.splitlines()  # at a lone carriage return too
        while len(line) == MAX_LINE_CHARACTERS and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_CHARACTERS)


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _response(line: Any) -> Response | None:
    if not (isinstance(line, dict) and isinstance(custom_id := line.get("custom_id"), str)):
        return None
    match line:
        case {"result": {"type": word}} | {"error": {"code": word}} if word in _NEVER_RUN:
            return Response(custom_id, None)
        case {"result": {"type": "succeeded", "message": body}}:
            return Response(custom_id, 200, body)
        case {"result": {"type": "errored", "error": {"error": {"type": str(kind)}} as body}}:
            return Response(custom_id, _STATUSES.get(kind, 500), body)
        case {"response": {"status_code": code, "body": body}} if body and (status := _status(code)):
            return Response(custom_id, status, body)
        case {"response": {"status_code": code}, "error": error} if error and (status := _status(code)):
            return Response(custom_id, status, _error_body(error))
        case {"error": error} if error:
            return Response(custom_id, 500, _error_body(error))
    return None


def _status(code: object) -> int | None:
    """A file that has been through a data frame may have 200.0 or "200"."""
    number = parse_number(str(code))
    return int(number) if number is not None and number in range(100, 600) else None


def _error_body(error: Any) -> Any:
    """vLLM's error is a message, an error, or a whole body."""
    return error if isinstance(error, dict) and "error" in error else {"error": error}
