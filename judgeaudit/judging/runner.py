"""Makes a plan's calls with a fixed pool of workers, at the allowed pace, and stores each attempt as it arrives.

Retries are not left to a library: they share the run's pace, budget and stop signal, and every
attempt is a row of the run file. They back off exponentially, with jitter, unless the server names a wait.
"""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from judgeaudit.core.collector import fewer_collections
from judgeaudit.errors import RunStopped
from judgeaudit.judging.backends.base import Backend, MayRefuseAll, TimedOut, TryAgain, Unreachable
from judgeaudit.judging.commits import Commits
from judgeaudit.judging.cost import CostLimit, Price, cost_of
from judgeaudit.judging.plan import Plan, reread, without_probabilities
from judgeaudit.judging.prompt import Call
from judgeaudit.judging.unread_replies import Watch, at_a_glance
from judgeaudit.store.records import Attempt, PlannedJudgment
from judgeaudit.store.write import RunWriter


class Pace:
    """A 429 pauses every worker and halves the calls in flight; each success then wins a little back.

    This is TCP's additive increase and multiplicative decrease (Chiu and Jain, 1989), but the window starts at the
    user's concurrency and never grows past it.
    """

    def __init__(self, concurrency: int, rpm: float | None) -> None:
        self._most = self._window = float(concurrency)
        self._gap = 60 / rpm if rpm else 0.0
        self._not_before = self._slowed_at = 0.0
        self.in_flight = 0

    @property
    def wait(self) -> float:
        """Seconds until the next request may start."""
        return self._not_before - time.monotonic()

    @property
    def is_full(self) -> bool:
        return self.in_flight + 1 > self._window

    def start(self) -> float:
        now = time.monotonic()
        self._not_before = now + self._gap
        self.in_flight += 1
        return now

    def finish(self) -> None:
        self.in_flight -= 1

    def speed_up(self) -> None:
        self._window = min(self._most, self._window + 1 / self._window)

    def slow_down(self, started: float, pause: float) -> None:
        now = time.monotonic()
        self._not_before = max(self._not_before, now + pause)
        # The calls that were in flight together bring the same news; act on it once.
        if started >= self._slowed_at:
            self._window, self._slowed_at = max(1.0, self._window / 2), now


ITEMS_BEFORE_ANY_REPLY = 5
ITEMS_AFTER_A_REPLY = 20


class RefusalBreaker:
    """Counts the items refused since the last reply."""

    def __init__(self, answered_before: bool) -> None:
        self._answered = answered_before
        self._refused: set[str] = set()

    def clear(self) -> None:
        self._answered = True
        self._refused.clear()

    def is_sure_of(self, refusal: MayRefuseAll) -> bool:
        """Whatever the server says, a setting with which it has answered is not refused for every item."""
        return refusal.is_explicit and not self._answered

    def add(self, item: str, refusal: MayRefuseAll) -> None:
        """Only for a call's first try: a resume asks the earlier failures in a row, and they must not stop it."""
        self._refused.add(item)
        if len(self._refused) >= (ITEMS_AFTER_A_REPLY if self._answered else ITEMS_BEFORE_ANY_REPLY):
            raise RunStopped(f"{len(self._refused)} items in a row were turned away. {refusal}")


BACKOFF = (0.5, 1.0, 2.0, 4.0)
"""Seconds before each retry, where the server names no wait."""
THROTTLED_RETRIES = 7
"""With waits that double, enough to outlast a limit by the minute."""
TIMED_OUT_RETRIES = 1
LONGEST_WAIT = 600.0
HOPELESS_AFTER = 20
"""A run stops after this many errors if no call has yet had any other outcome."""


@dataclass(frozen=True)
class Limits:
    concurrency: int
    rpm: float | None = None
    price: Price | None = None
    budget: CostLimit | None = None
    allow_unparsed: bool = False


class Runner:
    def __init__(self, plan: Plan, backend: Backend, writer: RunWriter, limits: Limits) -> None:
        self._plan, self._backend, self._writer, self._limits = plan, backend, writer, limits
        self._pace = Pace(limits.concurrency, limits.rpm)
        self._commits = Commits(writer)
        self.watch = Watch(plan.rubric, writer.plan_outcomes(), limits.allow_unparsed)
        self._stopping, self._landed = asyncio.Event(), asyncio.Event()
        self._cause: Exception | None = None
        self._errors = self._replies = 0
        self._answered_before = any(tally.status not in (None, "error") for tally in writer.tally())
        self._suspicion = RefusalBreaker(self._answered_before)
        self.requests = 0

    async def run(self, on_done: Callable[[], None]) -> None:
        """After a fatal error no call is started, but those in flight are paid for, and are awaited."""
        pending = self._writer.pending()
        # Calls in flight outlive the collector's usual rounds, which then take a seventh of the CPU for nothing.
        with fewer_collections():
            async with asyncio.TaskGroup() as workers:
                for _ in range(self._limits.concurrency):
                    workers.create_task(self._work(pending, on_done))
        if self._cause:
            raise self._cause

    async def _work(self, pending: Iterator[PlannedJudgment], on_done: Callable[[], None]) -> None:
        try:
            while not self._stopping.is_set() and (judgment := next(pending, None)):
                await self._settle(judgment)
                on_done()
        except Exception as error:
            self._cause = self._cause or error
            self._stopping.set()
            self._landed.set()

    async def _settle(self, judgment: PlannedJudgment) -> None:
        """Makes one call, with its retries, unless a stored reply will do or the run stops first."""
        call = self._plan.call(judgment)
        retries, replies_seen = 0, self._replies
        while True:
            # Before each retry too: the last request may have shown that the server gives no probabilities.
            if stored := self._stored_reply(judgment, call):
                await self.watch.store(judgment.key, stored, call, self._commits)
                return
            allowance = await self._turn(call)
            if allowance is None:
                return
            started = self._pace.start()
            attempt, trouble = await self._request(judgment, call, started, allowance)
            if trouble is None:
                break
            throttled = isinstance(trouble, TryAgain) and trouble.throttled
            if throttled and self._replies > replies_seen:
                # Other calls get through, so this one is only waiting its turn.
                retries, replies_seen = 0, self._replies
            if retries >= _most_retries(trouble, throttled):
                break
            pause = _pause_before_retry(trouble, retries, throttled)
            retries += 1
            if throttled:
                self._pace.slow_down(started, pause)
            await self._pause(pause)
        if attempt is None:  # the server was never reached
            raise RunStopped(str(trouble))
        self._stop_if_hopeless(attempt)

    def _stored_reply(self, judgment: PlannedJudgment, call: Call) -> Attempt | None:
        stored = reread(self._writer, judgment.key, call)
        if stored is None and self._backend.withholds_probabilities:
            return without_probabilities(self._writer, self._plan, judgment, call)
        return stored

    def _stop_if_hopeless(self, last_attempt: Attempt) -> None:
        self._errors += last_attempt.status == "error"
        if not (self._replies or self._answered_before) and self._errors >= HOPELESS_AFTER:
            raise RunStopped(f"The first {self._errors} calls all failed. {last_attempt.explanation}")

    async def _turn(self, call: Call) -> float | None:
        """Waits until the call may start, and gives the money set aside for it. None if the run stopped."""
        pace, budget = self._pace, self._limits.budget
        while not self._stopping.is_set():
            self.watch.before_paying(call)
            allowance = budget.most_for(call) if budget else 0.0
            over_budget = budget is not None and not budget.has_room(allowance)
            # A call that lands frees what it did not spend, and shows how long a reply is.
            budget_may_change = budget is not None and pace.in_flight > 0 and (over_budget or budget.is_guessing)
            if pace.wait > 0:
                await self._pause(pace.wait)
            elif pace.is_full or budget_may_change:
                self._landed.clear()
                await self._landed.wait()
            elif budget and over_budget:
                raise RunStopped(
                    f"Stopped at ${budget.spent:.4g}, since one more call could pass --max-cost {budget.limit:g}. "
                    "Raise it to go on."
                )
            else:
                if budget:
                    budget.set_aside(allowance)
                return allowance
        return None

    async def _request(
        self, judgment: PlannedJudgment, call: Call, started: float, allowance: float
    ) -> tuple[Attempt | None, TryAgain | Unreachable | None]:
        """What came back, if anything was sent, and the trouble that a retry may mend."""
        attempt: Attempt | None = None
        trouble: TryAgain | Unreachable | None = None
        refusal: MayRefuseAll | None = None
        try:
            attempt = at_a_glance(await self._backend.ask(call), call)
        except TryAgain as error:
            attempt, trouble = Attempt("error", str(error), retryable=True), error
        except Unreachable as error:
            trouble = error
        except MayRefuseAll as error:
            if self._suspicion.is_sure_of(error):
                raise RunStopped(str(error)) from None
            attempt, refusal = error.attempt, error
        finally:
            self._pace.finish()
            self._landed.set()
        if attempt is not None:
            attempt = attempt._replace(latency=time.monotonic() - started, cost=cost_of(attempt, self._limits.price))
            self.requests += 1
            if attempt.status != "error":
                self._replies += 1
                self._suspicion.clear()
                self._pace.speed_up()
        if self._limits.budget:
            self._limits.budget.settle(allowance, call, attempt)
        if attempt is not None:
            await self.watch.store(judgment.key, attempt, call, self._commits)
        if refusal and not self._writer.was_asked_before(judgment.key):
            self._suspicion.add(judgment.item, refusal)
        return attempt, trouble

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopping.wait()


def _most_retries(trouble: TryAgain | Unreachable, throttled: bool) -> int:
    if isinstance(trouble, TimedOut):
        return TIMED_OUT_RETRIES
    return THROTTLED_RETRIES if throttled else len(BACKOFF)


def _pause_before_retry(trouble: TryAgain | Unreachable, retries: int, throttled: bool) -> float:
    """In seconds, after so many retries. Jitter keeps calls that failed together from coming back together."""
    if isinstance(trouble, TryAgain) and trouble.wait is not None:
        pause = trouble.wait
    else:
        backoff = BACKOFF[0] * 2**retries if throttled else BACKOFF[retries]
        pause = backoff * random.uniform(0.75, 1)
    if pause > LONGEST_WAIT:
        raise RunStopped(f"The server asks for a wait of {pause / 60:.0f} minutes. Try again after that.")
    return pause
