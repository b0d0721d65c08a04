"""A reply's tokens, as an attempt's `logprobs` holds them."""

import json
from collections.abc import Iterable
from typing import NamedTuple

_KEPT_AT_EACH_END = 24


class Token(NamedTuple):
    start: int
    """Its place in the reply, in characters."""
    text: str
    options: dict[str, float]
    """The log-probability of each token that the model weighed here, this one included."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens_json(tokens: Iterable[Token]) -> str:
    return json.dumps(list(tokens), separators=(",", ":"))


def tokens_from(stored: str) -> list[Token]:
    return list(map(Token._make, json.loads(stored)))


def unbroken_from(tokens: list[Token], place: int) -> list[Token]:
    """The token that holds this character of the reply, and those that follow it with no gap."""
    run: list[Token] = []
    for token in tokens:
        if token.start == run[-1].end if run else token.start <= place < token.end:
            run.append(token)
    return run


def at_the_ends(tokens: list[Token]) -> list[Token]:
    """Where a later reading is likeliest to find a score. To keep all would take a hundred times the reply's room."""
    return tokens[:_KEPT_AT_EACH_END] + tokens[_KEPT_AT_EACH_END:][-_KEPT_AT_EACH_END:]
