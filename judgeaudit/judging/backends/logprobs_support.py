"""Learns, from a command's first calls, whether its server gives log-probabilities."""

from typing import NoReturn

from judgeaudit.judging.backends import error_words as words
from judgeaudit.judging.backends.base import TryAgain
from judgeaudit.judging.backends.faults import Fault
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

_IGNORED_AFTER = 3
_REFUSING = (400, 403, 404, 422, 500, 501)


class LogprobsSupport:
    def __init__(self) -> None:
        self.refusal = ""
        """What the server said, once it is known to refuse them."""
        self._replies = self._replies_with_logprobs = 0
        self._doubts: dict[tuple[str, str, int, str], str] = {}
        """Calls that were turned away, with the server's words. A retry without them shows if they were the cause."""

    @property
    def is_lacking(self) -> bool:
        return bool(self.refusal) or (self._replies >= _IGNORED_AFTER and not self._replies_with_logprobs)

    def may_ask(self, call: Call) -> bool:
        return not self.refusal and _name_of(call) not in self._doubts

    def check(self, fault: Fault, call: Call) -> None:
        """Raises TryAgain if the error may be about log-probabilities, so that the call is made without them."""
        names_them = words.NO_LOGPROBS.search(fault.detail)
        if fault.status not in _REFUSING or not (names_them or words.NO_UPSTREAM.search(fault.detail)):
            return
        # Some errors repeat the whole request, so the field's name alone settles nothing.
        is_plain = words.NO_LOGPROBS.search(fault.said) and words.NOT_TAKEN.search(fault.said)
        if names_them and is_plain and not self._replies:
            self.refusal = fault.said
        self._ask_without(fault, call)

    def doubt(self, fault: Fault, call: Call) -> None:
        """Raises TryAgain for a bad request that nothing else explains."""
        if fault.status in (400, 422) and not self._replies:
            self._ask_without(fault, call)

    def _ask_without(self, fault: Fault, call: Call) -> NoReturn:
        self._doubts[_name_of(call)] = fault.said
        raise TryAgain(f"The call is made again without log-probabilities. {fault.said}", wait=0)

    def forget_doubt(self, call: Call) -> None:
        """For a call whose error has turned out to have another cause."""
        self._doubts.pop(_name_of(call), None)

    def learn(self, attempt: Attempt, call: Call, were_asked_for: bool) -> None:
        if attempt.status != "ok":
            return
        if were_asked_for:
            self._replies += 1
            self._replies_with_logprobs += attempt.logprobs is not None
        elif not self._replies:
            self.refusal = self.refusal or self._doubts.get(_name_of(call), "")


def _name_of(call: Call) -> tuple[str, str, int, str]:
    return call.item.id, call.question.criterion.name, call.repeat, call.order
