"""Keeps a run under --max-cost, by setting aside the most that a call may cost before it starts.

Without --max-tokens, a reply is allowed twice the longest so far, and at least 512 tokens. A reply with no usage counts
as the most that it could have cost.
"""

from collections.abc import Callable

from judgeaudit.judging.price import Price, Tokens, cost_of, prompt_bytes
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

_LEAST_REPLY_ALLOWANCE = 512
_CHAT_FORMAT_TOKENS = 64
_IMAGE_ALLOWANCE = 5000
_BYTES_AN_UNCOUNTED_TOKEN = 3


class CostLimit:
    def __init__(self, limit: float, price: Price, max_tokens: int | None) -> None:
        self.limit, self.spent = limit, 0.0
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
        sent = prompt_bytes(call) + _CHAT_FORMAT_TOKENS + _IMAGE_ALLOWANCE * len(call.images)
        return max(self._price(Tokens(sent, reply)), self._dearest)

    def has_room(self, amount: float) -> bool:
        return self.spent + self._set_aside + amount <= self.limit

    def set_aside(self, amount: float) -> None:
        self._set_aside += amount

    def settle(self, amount: float, call: Call, attempt: Attempt | None) -> None:
        self._set_aside -= amount
        if attempt is not None:
            self.charge(attempt, lambda: call)

    def charge(self, attempt: Attempt, call: Callable[[], Call]) -> None:
        """A reply that does not say what it cost is taken to have cost the most that it could.

        Earlier commands' attempts come through here too, so a resume arrives at the sum that they stopped at.
        """
        cost = cost_of(attempt, self._price)
        if not (cost or attempt.input_tokens):  # the first release stored a usage of zeros as a cost of zero
            cost = None
        was_written = attempt.reply is not None or attempt.finish_reason or attempt.status == "truncated"
        if cost is None and not was_written:
            return
        length = attempt.output_tokens or len((attempt.reply or "").encode()) // _BYTES_AN_UNCOUNTED_TOKEN
        self._longest_reply = max(self._longest_reply or 0, length)
        self._dearest = max(self._dearest, cost or 0)
        self.spent += self.most_for(call()) if cost is None else cost
