"""What a call costs, in US dollars. An unknown price is None, never zero."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from judgeaudit.core.scale import parse_number
from judgeaudit.errors import InputError
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt, Setup


class Tokens(NamedTuple):
    input: int
    output: int
    cached: int = 0
    cache_write: int = 0


Price = Callable[[Tokens], float]

USUAL_REPLY_TOKENS = 80
_USUAL_IMAGE_TOKENS = 1500
_BYTES_A_TOKEN = 4
_LISTED_AS = {
    "openai": "openai",
    "azure": "azure",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
}


def price_for(setup: Setup, given: str | tuple[float, float] | None) -> Price | None:
    """`given` is dollars for a million input tokens and a million output tokens."""
    if given is None:
        return (lambda tokens: 0.0) if setup.provider == "mock" else _list_price(setup)
    parts = given.replace("/", ",").split(",") if isinstance(given, str) else map(str, given)
    rates = [parse_number(part.strip().removeprefix("$")) for part in parts]
    match rates:
        case [float(sent), float(written)] if 0 <= sent < math.inf and 0 <= written < math.inf:
            return lambda tokens: (tokens.input * sent + tokens.output * written) / 1e6
    raise InputError(f'--price "{given}" cannot be used. Give dollars a million input and output tokens, as 2.5,10.')


def _list_price(setup: Setup) -> Price | None:
    if setup.provider not in _LISTED_AS:
        return None
    from genai_prices import Usage, calc_price

    @lru_cache(maxsize=4096)
    def price(tokens: Tokens) -> float:
        cached = min(tokens.cached, tokens.input)
        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=cached,
            cache_write_tokens=min(tokens.cache_write, tokens.input - cached),
        )
        return float(calc_price(usage, _listed_name(setup), provider_id=_LISTED_AS[setup.provider]).total_price)

    try:
        # A model that is listed without a price would otherwise look free.
        return price if price(Tokens(1000, 1000)) else None
    except LookupError:
        return None


def _listed_name(setup: Setup) -> str:
    """Without OpenRouter's "@UPSTREAM", or the "models/" with which Google's own list names a model."""
    if setup.provider == "openrouter":
        return setup.model.partition("@")[0]
    return setup.model.removeprefix("models/")


def cost_of(attempt: Attempt, price: Price | None) -> float | None:
    """What the provider said that it cost, or else what its tokens do."""
    if attempt.cost is not None or price is None or attempt.input_tokens is None or attempt.output_tokens is None:
        return attempt.cost
    cache = attempt.cached_tokens or 0, attempt.cache_write_tokens or 0
    return price(Tokens(attempt.input_tokens, attempt.output_tokens, *cache))


def prompt_bytes(call: Call) -> int:
    schema = json.dumps(call.question.schema or "")
    return len(schema) + sum(len(message["content"].encode()) for message in call.messages)


def usual_tokens(call: Call, max_tokens: int | None) -> Tokens:
    """A rough estimate. A model that reasons first writes many times more."""
    return Tokens(
        math.ceil(prompt_bytes(call) / _BYTES_A_TOKEN) + _USUAL_IMAGE_TOKENS * len(call.images),
        min(USUAL_REPLY_TOKENS, max_tokens or USUAL_REPLY_TOKENS),
    )


@dataclass
class Forecast:
    """A running estimate of the calls still to make."""

    max_tokens: int | None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, call: Call) -> None:
        tokens = usual_tokens(call, self.max_tokens)
        self.calls += 1
        self.input_tokens += tokens.input
        self.output_tokens += tokens.output

    def cost(self, price: Price | None) -> float | None:
        """Priced as so many average calls: some models charge more a token for one very long prompt."""
        calls = max(self.calls, 1)
        average = Tokens(round(self.input_tokens / calls), round(self.output_tokens / calls))
        return None if price is None else round(self.calls * price(average), 6)
