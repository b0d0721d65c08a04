"""The engines that take request files: each one's format, limits and discount."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.errors import InputError
from judgeaudit.judging.cost import Price, price_for
from judgeaudit.store.batches import Request
from judgeaudit.store.records import READING, Setup

CHAT_URL = "/v1/chat/completions"
_SHARE_OF_LIST_PRICE = 0.5


class EngineFormat(NamedTuple):
    """How one engine's request files are laid out, and how large they may be."""

    request: Callable[[str, dict[str, Any]], dict[str, Any]]
    """Builds one request from its custom_id and its body."""
    suffix: str
    head: bytes
    between: bytes
    tail: bytes
    most_requests: int
    most_bytes: int


_OPENAI = EngineFormat(
    lambda custom_id, body: {"custom_id": custom_id, "method": "POST", "url": CHAT_URL, "body": body},
    suffix=".jsonl",
    head=b"",
    between=b"\n",
    tail=b"\n",
    most_requests=50_000,
    most_bytes=200 * 10**6,
)
ANTHROPIC = EngineFormat(
    lambda custom_id, body: {"custom_id": custom_id, "params": body},
    suffix=".json",
    head=b'{"requests": [\n',
    between=b",\n",
    tail=b"\n]}\n",
    most_requests=100_000,
    most_bytes=256 * 10**6,
)
FORMATS = {"anthropic": ANTHROPIC, "azure": _OPENAI, "openai": _OPENAI, "vllm": _OPENAI}


def format_for(spec: str) -> EngineFormat:
    provider = spec.strip().partition(":")[0]
    if provider not in FORMATS:
        raise InputError(
            f'{Option("judge")}: there is no batch file format for "{provider[:20]}". '
            f"Use one of {', '.join(FORMATS)}, as in openai:MODEL, or use {Command('score')}."
        )
    return FORMATS[provider]


def batch_price(setup: Setup, given: str | tuple[float, float] | None) -> Price | None:
    """Return the price that the user gave, or else the discounted list price, which only hosted engines have."""
    price = price_for(setup, given)
    if price is None or given is not None:
        return price
    return lambda tokens: _SHARE_OF_LIST_PRICE * price(tokens)


def custom_id_of(request: Request) -> str:
    """Name a request by its key and any later turn. Anthropic allows only letters, digits, "_" and "-"."""
    return request.key.replace(READING, "_") + (f"-{request.turn}" if request.turn > 1 else "")


def request_of(custom_id: str) -> Request:
    key = custom_id.replace("_", READING)
    later = re.fullmatch(r"(.*)-([0-9]{1,9})", key)
    return Request(later[1], int(later[2])) if later else Request(key, 1)
