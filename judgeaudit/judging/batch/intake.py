"""Stores a batch's responses, read as `score` reads its own.

A reply is read under the rubric and item that it was asked with, and never changes which are current. A call's first
score stands. Latency is not recorded, and a judgment's date is the day that it was read.
"""

import json
from collections import Counter

from judgeaudit.core.status import UNDECIDED
from judgeaudit.errors import RunStopped
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import MAX_REPLY_BYTES, TOO_LARGE, MayRefuseAll, Options, TryAgain
from judgeaudit.judging.backends.http import HttpBackend
from judgeaudit.judging.batch.engines import FORMATS, batch_price, key_of
from judgeaudit.judging.batch.lines import Response
from judgeaudit.judging.patience import Patience
from judgeaudit.judging.price import Price, cost_of
from judgeaudit.judging.probabilities.notes import Shortfalls
from judgeaudit.judging.prompt import Call, CriterionPrompt
from judgeaudit.store.planned import Planned, PlannedCalls
from judgeaudit.store.records import Attempt

_KINDS = {"ok": "scored"} | {status: status for status in UNDECIDED}
"""What a line counts as, by the status of its reply, unless that failed."""
_NOWHERE = Options(base_url="https://batch.invalid", offline=True)
"""A backend is needed only to read responses, so it is not given the run file's address."""


class Intake:
    def __init__(self, calls: PlannedCalls, price: str | tuple[float, float] | None) -> None:
        self._calls, self._given_price = calls, price
        self._readers: dict[int, tuple[HttpBackend, Price | None]] = {}
        self._patience = Patience()
        self.counts: Counter[str] = Counter()
        self.problems: dict[str, str] = {}
        self.judges: set[str] = set()
        self.cost: float | None = 0.0
        self.shortfalls = Shortfalls()

    def take(self, place: str, response: Response | None) -> None:
        self.counts[self._outcome(place, response)] += 1

    def _outcome(self, place: str, response: Response | None) -> str:
        if response is None:
            cause = (
                "This is not a whole batch result, which is one JSON object on a line of its own. "
                "Download the file again, and read it again."
            )
            self.problems.setdefault("unreadable", f"{place}: {cause}")
            return "unreadable"
        planned = self._calls.find(key_of(response.custom_id))
        if planned is None or planned.setup.provider not in FORMATS:
            return "foreign"
        self.judges.add(planned.judge)
        if response.status is None:
            self.problems.setdefault("not_run", f"{place}: The request expired or was cancelled.")
            return "not_run"
        try:
            attempt = self._attempt(planned, response.status, json.dumps(response.body, ensure_ascii=False))
        except RunStopped as error:
            self.problems.setdefault(str(error)[:15], f"{place}: {error}")
            return "not_run"
        kind = _KINDS.get(attempt.status, "failed")
        if kind == "failed":
            self.problems.setdefault(attempt.status, f"{place}: {attempt.explanation}")
        if self._patience.is_spent(pattern := planned.own.score_pattern):
            self.problems["score_pattern"] = self._patience.cause(pattern)
        if not self._calls.add_once(planned, attempt):
            return "already_read"
        if kind == "scored" and planned.setup.asks_probabilities(planned.criterion):
            self.shortfalls.add(planned.criterion.name, attempt.logprobs is not None, attempt.probabilities)
        if self.cost is not None and (attempt.reply or attempt.input_tokens):
            self.cost = None if attempt.cost is None else self.cost + attempt.cost
        return kind

    def _attempt(self, planned: Planned, status: int, text: str) -> Attempt:
        backend, price = self._reader(planned)
        # Only what reading needs: a template in a run file is never compiled.
        call = Call(CriterionPrompt(planned.criterion, "", None, planned.own), planned.item, order=planned.order)
        attempt = self._patience.read(_as_read(backend, status, text, call), call)
        mode = "json_schema" if planned.own.template is None else "text"
        return attempt._replace(output_mode=mode, cost=cost_of(attempt, price))

    def _reader(self, planned: Planned) -> tuple[HttpBackend, Price | None]:
        if planned.run not in self._readers:
            backend = backend_for(f"{planned.setup.provider}:{planned.setup.model}", _NOWHERE)
            assert isinstance(backend, HttpBackend)
            backend.setup = planned.setup  # for the words of its errors
            self._readers[planned.run] = backend, batch_price(planned.setup, self._given_price)
        return self._readers[planned.run]


def _as_read(backend: HttpBackend, status: int, text: str, call: Call) -> Attempt:
    if len(text.encode(errors="replace")) > MAX_REPLY_BYTES:
        return TOO_LARGE
    try:
        # As "text", since a refused schema cannot be answered here by asking again without it.
        return backend.read_response(status, {}, text, "text", call)
    except TryAgain as error:
        return Attempt("error", str(error), retryable=True)
    except MayRefuseAll as refusal:
        if refusal.is_explicit:
            raise
        return refusal.attempt
