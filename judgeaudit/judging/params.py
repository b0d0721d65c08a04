"""Checks the request fields that the user adds. They are stored and shown, so they may hold no secret."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.core.redaction import Redactor, environment_secrets
from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_NESTING

Params = Mapping[str, Any]

_PARAMS = Option("params")
_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.A)
_PLAIN_WORD = re.compile(r"(?!(true|false|none|null|nan|inf|infinity)$)[a-z]{1,12}", re.I)
_SECRET_NAME = re.compile(
    r"(api|access|auth|secret|private|subscription|session|bearer)[_-]?(key|token)|secret|password|credential"
    r"|authorization|^(key|token|hf_token)$",
    re.I,
)
_SECRET_VALUE = re.compile(r"\b(sk-[\w-]{16}|AIza[\w-]{30}|hf_\w{30}|Bearer \S{8})|://[^/\s:]*:[^/\s]*@")

_SET_BY_AN_OPTION = {
    ("model",): "judge",
    ("temperature",): "temperature",
    ("options", "temperature"): "temperature",
    ("max_tokens",): "max_tokens",
    ("options", "num_predict"): "max_tokens",
    ("n",): "repeats",
}
_RESERVED = {("messages",), ("system",), ("stream",), ("response_format",), ("format",), ("output_config", "format")}
"""These fields hold the prompt and the shape of the reply, whether or not one request happens to have them."""


def parse_params(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Parse fields that were typed as KEY=JSON. An error's message repeats no text that could be a secret."""
    params: dict[str, Any] = {}
    for assignment in assignments or ():
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"{_PARAMS} takes KEY=JSON, as in {_text_param('reasoning_effort', 'low')}.")
        _check_name(name)
        _check_no_secret({name: text})
        if name in params:
            raise InputError(f'{_PARAMS}: "{name}" is given twice. Give it once, with all its parts in one object.')
        try:
            params[name] = json.loads(text)
        except (ValueError, RecursionError):
            advice = (
                "Text takes double quotes, inside single ones for the shell; true, false and null are in lower case."
            )
            if _PLAIN_WORD.fullmatch(text):
                advice = f"Text takes double quotes: {_text_param(name, text)}"
            raise InputError(f'{_PARAMS}: the value of "{name}" is not JSON. {advice}') from None
    return params


def _text_param(name: str, text: str) -> Option:
    return Option("params", {name: text})


def checked_params(params: Params | None) -> dict[str, Any]:
    """Check the fields, and return a copy as it will be sent and as a run file gives it back."""
    if params is None:
        return {}
    if not isinstance(params, Mapping):
        raise InputError('params must be a dict, such as {"reasoning_effort": "low"}.')
    for name in params:
        _check_name(name)
    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(params), allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"{_PARAMS}: a value is not JSON. Use text, finite numbers, lists and objects.") from None
    for path in _paths(copy):
        if path in _SET_BY_AN_OPTION:
            raise InputError(
                f'{_PARAMS}: "{".".join(path)}" has an option of its own. Use {Option(_SET_BY_AN_OPTION[path])}.'
            )
        if path in _RESERVED:
            raise _reserved_error(path)
    _check_no_secret(copy)
    return copy


def with_params(body: Mapping[str, Any], params: Params, within: tuple[str, ...] = ()) -> dict[str, Any]:
    """Add the fields to a request's body. Objects are merged, and no value of the request's own is replaced."""
    merged = dict(body)
    for name, value in params.items():
        if name not in body:
            merged[name] = value
        elif isinstance(body[name], dict) and isinstance(value, dict):
            merged[name] = with_params(body[name], value, (*within, name))
        else:
            raise _reserved_error((*within, name))
    return merged


def _reserved_error(path: tuple[str, ...]) -> InputError:
    return InputError(f'{_PARAMS}: judgeaudit sets "{".".join(path)}" itself, and relies on its value. Drop it.')


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(
            f"{_PARAMS}: a key is one field's name, of letters, digits, _ and -. "
            "For a field inside another, give the outer one a JSON object."
        )


def _check_no_secret(params: Params) -> None:
    text = json.dumps(params, ensure_ascii=False)
    is_named = any(_SECRET_NAME.search(path[-1]) for path in _paths(params))
    if is_named or _SECRET_VALUE.search(text) or Redactor(environment_secrets())(text) != text:
        raise InputError(
            f"{_PARAMS}: a name or value looks like a key or a password, and these fields are stored in the run file "
            "and shown in reports. Give a key in the provider's environment variable."
        )


def _paths(value: object, within: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield the path of every field, at any depth."""
    if len(within) > MAX_NESTING:
        raise InputError(f"{_PARAMS}: a value is nested past the limit of {MAX_NESTING} levels. Flatten it.")
    if isinstance(value, dict):
        for name, inner in value.items():
            yield (*within, name)
            yield from _paths(inner, (*within, name))
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, (*within, "[]"))
