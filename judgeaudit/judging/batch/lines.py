"""Reads the lines of result and error files, in either format, as the responses that a server would have sent."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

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
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), b""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, line {number}: it is past the limit of {MAX_LINE_CHARACTERS:,} bytes.")
                if line.strip():
                    yield number, line
    except OSError as error:
        raise cannot_open(path, error) from None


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
        case {"response": {"status_code": int(status), "body": body}} if body:
            return Response(custom_id, status, body)
        case {"response": {"status_code": int(status)}, "error": error} if error:
            return Response(custom_id, status, _error_body(error))
        case {"error": error} if error:
            return Response(custom_id, 500, _error_body(error))
    return None


def _error_body(error: Any) -> Any:
    """vLLM's error is a message, an error, or a whole body."""
    return error if isinstance(error, dict) and "error" in error else {"error": error}
