"""Which failures are asked again although the run file has them as final."""

from collections.abc import Iterable

from judgeaudit.errors import InputError
from judgeaudit.judging.backends.faults import was_never_an_overflow
from judgeaudit.judging.backends.thoughts import EMPTY
from judgeaudit.store.records import Attempt

RAW_JSON = "raw_json"
"""No failure: the judgments that the first release made on a trace's or passages' JSON."""
KINDS = ("too_long", "truncated", "refused", "empty", RAW_JSON)
"""The failures are those that a change to the server can mend. A whole reply is read again, not bought again."""


class AskAgain:
    def __init__(self, kinds: str | Iterable[str] | None) -> None:
        self._kinds = {kinds} if isinstance(kinds, str) else set(kinds or ())
        if unknown := self._kinds.difference(KINDS):
            raise InputError(f'--ask-again cannot be "{min(map(str, unknown))[:40]}". Give one of {", ".join(KINDS)}.')

    @property
    def raw_json(self) -> bool:
        return RAW_JSON in self._kinds

    def __call__(self, outcome: Attempt) -> bool:
        is_empty = outcome.status == "unparsed" and outcome.explanation.startswith(EMPTY)
        return ("empty" if is_empty else outcome.status) in self._kinds or was_never_an_overflow(outcome)
