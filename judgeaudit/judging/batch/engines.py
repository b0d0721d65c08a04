"""The engines that take request files: each one's format, limits and discount."""

from collections.abc import Callable
from typing import Any, NamedTuple

from judgeaudit.errors import InputError
from judgeaudit.judging.cost import Price, price_for
from judgeaudit.store.records import READING, Setup

CHAT_URL = "/v1/chat/completions"


class EngineFormat(NamedTuple):
    request: Callable[[str, dict[str, Any]], dict[str, Any]]
    """Wraps a custom_id and a body."""
    suffix: str
    head: bytes
    between: bytes
    tail: bytes
    most_requests: int
    most_bytes: int


OPENAI = EngineFormat(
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
FORMATS = {"anthropic": ANTHROPIC, "azure": OPENAI, "openai": OPENAI, "vllm": OPENAI}
_SHARE_OF_LIST_PRICE = 0.5


def format_for(spec: str) -> EngineFormat:
    provider = spec.strip().partition(":")[0]
    if provider not in FORMATS:
        raise InputError(
            f'--judge: batch has no file format for "{provider[:20]}". '
            f"Use one of {', '.join(FORMATS)}, as in openai:MODEL, or `judgeaudit score`."
        )
    return FORMATS[provider]


def batch_price(setup: Setup, given: str | tuple[float, float] | None) -> Price | None:
    """A price that the user gives is the one paid. Only hosted engines have a list price."""
    price = price_for(setup, given)
    if price is None or given is not None:
        return price
    return lambda tokens: _SHARE_OF_LIST_PRICE * price(tokens)


def custom_id_of(key: str) -> str:
    """Anthropic allows only letters, digits, "_" and "-"."""
    return key.replace(READING, "_")


def key_of(custom_id: str) -> str:
    return custom_id.replace("_", READING)
