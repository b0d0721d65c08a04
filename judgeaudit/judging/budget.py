"""Keeps a run under --max-cost, by setting aside the most that a call may cost before it starts."""

from judgeaudit.judging.price import Price, Tokens, prompt_bytes
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

_LEAST_REPLY_ALLOWANCE = 512
_CHAT_FORMAT_TOKENS = 64


class CostLimit:
    def __init__(self, limit: float, spent: float, price: Price, max_tokens: int | None) -> None:
        self.limit, self.spent = limit, spent
        self._price, self._max_tokens = price, max_tokens
        self._set_aside = self._dearest = 0.0
        self._longest_reply: int | None = None

    @property
    def is_guessing(self) -> bool:
        """With no cap on replies and none seen yet, one call goes ahead alone."""
        return self._max_tokens is None and self._longest_reply is None

    def most_for(self, call: Call) -> float:
        # No tokenizer makes more than a token of a byte.
        reply = self._max_tokens or max(_LEAST_REPLY_ALLOWANCE, 2 * (self._longest_reply or 0))
        return max(self._price(Tokens(prompt_bytes(call) + _CHAT_FORMAT_TOKENS, reply)), self._dearest)

    def has_room(self, amount: float) -> bool:
        return self.spent + self._set_aside + amount <= self.limit

    def set_aside(self, amount: float) -> None:
        self._set_aside += amount

    def settle(self, amount: float, attempt: Attempt | None) -> None:
        """A reply that does not say what it cost is taken to have cost all that was set aside."""
        self._set_aside -= amount
        if attempt is not None and (attempt.cost is not None or attempt.reply is not None):
            self.spent += amount if attempt.cost is None else attempt.cost
            self._dearest = max(self._dearest, attempt.cost or 0)
            self._longest_reply = max(self._longest_reply or 0, attempt.output_tokens or 0)
