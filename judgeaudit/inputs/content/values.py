"""Writes a tool's arguments and results as text, alike whichever SDK logged them."""

import json
from decimal import Decimal
from typing import Any

from judgeaudit.core.item import mend_surrogates


def written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def arguments_written(given: Any) -> str:
    """OpenAI logs them as JSON text, and others as an object. Text that parsing would alter stays as it is."""
    if not isinstance(given, str):
        return written({} if given is None else given)
    try:
        parsed = json.loads(given, object_pairs_hook=_without_repeats, parse_float=_exact)
        return mend_surrogates(written(parsed)) if isinstance(parsed, dict) else given
    except (ValueError, RecursionError, ArithmeticError):
        return given


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def _exact(number: str) -> float:
    if Decimal(number) != Decimal(repr(float(number))):
        raise ValueError("a float cannot hold it")
    return float(number)


def without_ciphertext(value: Any) -> Any:
    """Providers add encrypted copies, which only they can read."""
    if isinstance(value, dict):
        return {key: without_ciphertext(each) for key, each in value.items() if _is_legible(key, each)}
    return list(map(without_ciphertext, value)) if isinstance(value, list) else value


def _is_legible(key: str, value: Any) -> bool:
    return value is not None and not key.startswith("encrypted_")
