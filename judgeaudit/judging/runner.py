"""Makes a plan's calls with a fixed pool of workers, at the allowed pace, and stores each attempt as it arrives.

Retries are not left to a library: they share the run's pace, budget and stop signal, and every
attempt is a row of the run file. They back off exponentially, with jitter, unless the server names a wait.
"""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from judgeaudit.advice import Option
from judgeaudit.core.collector import fewer_collections
from judgeaudit.core.formatting import count
from judgeaudit.errors import RunStopped
from judgeaudit.judging.backends.base import Backend, MayRefuseAll, TimedOut, TryAgain, Unreachable
from judgeaudit.judging.backends.billing import INTERRUPTED, may_be_billed, tier_of
from judgeaudit.judging.call_queue import CallQueue, with_prefixes
from judgeaudit.judging.cost import CostLimit, Price, cost_of
from judgeaudit.judging.plan import Plan, reply_without_probabilities, reread
from judgeaudit.judging.prompt import BaseCall
from judgeaudit.judging.unread_replies import ReplyGuard, read_quickly
from judgeaudit.store.records import Attempt, PlannedJudgment
from judgeaudit.store.write import RunWriter

ITEMS_BEFORE_ANY_REPLY = 5
ITEMS_AFTER_A_REPLY = 20
"""A run stops when this many items in a row are refused, or sooner if the server has never replied."""

BACKOFF = (0.5, 1.0, 2.0, 4.0)
"""These are the seconds to wait before each retry, where the server names no wait."""
_THROTTLED_RETRIES = 7
"""With waits that double, this many retries outlast a limit by the minute."""
_TIMED_OUT_RETRIES = 1
_LONGEST_WAIT = 600.0
HOPELESS_AFTER = 20
"""A run stops after this many errors if no call has yet had any other outcome."""

CHECKPOINT_SECONDS = 1.0
"""A reply stays at most this long in SQLite's log alone, which a copy of the run file lacks."""


@dataclass(frozen=True)
class Limits:
    """The limits on a run's pace and cost, and whether it may go on with replies that cannot be read."""

    concurrency: int
    rpm: float | None = None
    price: Price | None = None
    budget: CostLimit | None = None
    allow_unparsed: bool = False


class Replies(Protocol):
    """Where a caller keeps the replies that it gets, and looks for one that will do in place of a call."""

    async def add(self, key: str, readings: list[Attempt]) -> None:
        """Return once all of a call's parts are safely kept."""

    def add_now(self, key: str, readings: list[Attempt]) -> None: ...

    def whole_reply(self, key: str) -> Attempt | None: ...


@dataclass
class Work:
    """The calls of one plan. They stop together, and `cause` is the error that stopped them."""

    plan: Plan
    replies: Replies
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    cause: Exception | None = None


class Caller:
    """Makes calls to one judge, with their retries. All the work that it is given shares one pace and one budget."""

    def __init__(self, backend: Backend, limits: Limits, reply_guard: ReplyGuard, answered_before: bool) -> None:
        self._backend, self._limits, self.reply_guard = backend, limits, reply_guard
        self._pace = _Pace(limits.concurrency, limits.rpm)
        self._call_ended = asyncio.Event()
        self._replies = 0
        self._refusals = _RefusalBreaker(answered_before)
        self.requests = self._cut_off = 0
        self._tiers: set[str] = set()

    async def make_calls(
        self, work: Work, pending: Iterator[PlannedJudgment], workers: int, on_done: Callable[[], None] = lambda: None
    ) -> None:
        """Make every pending call. After a fatal error none is started, but those in flight are awaited."""
        queue = CallQueue(with_prefixes(work.plan, pending))
        if workers == 1:
            await self._work(work, queue, on_done)
        else:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._work(work, queue, on_done))
        if work.cause:
            raise work.cause

    def stop(self, work: Work) -> None:
        """Start no more of this work's calls."""
        work.stopping.set()
        self._call_ended.set()

    async def _work(self, work: Work, queue: CallQueue, on_done: Callable[[], None]) -> None:
        try:
            while not work.stopping.is_set() and (pending := await queue.next()):
                try:
                    await self._settle(work, pending.judgment, pending.call(work.plan))
                finally:
                    queue.ended(pending)
                on_done()
        except Exception as error:
            work.cause = work.cause or error
            self.stop(work)

    async def _settle(self, work: Work, judgment: PlannedJudgment, call: BaseCall) -> Attempt | None:
        """Make one call, with its retries, and return its last attempt.

        That is None if a stored reply will do, or the work stops first. Raise Unreachable if the server is not there.
        """
        retries, replies_seen = 0, self._replies
        while True:
            # Before each retry too: the last request may have shown that the server gives no probabilities.
            if stored := self._stored_reply(work, judgment, call):
                await self.reply_guard.store(judgment.key, stored, call, work.replies.add)
                return None
            allowance = await self._wait_for_turn(work, call)
            if allowance is None:
                return None
            started = self._pace.start()
            attempt, trouble = await self._request(work, judgment, call, started, allowance)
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
            await _pause(work, pause)
        if attempt is None:
            raise Unreachable(str(trouble))
        return attempt

    def _stored_reply(self, work: Work, judgment: PlannedJudgment, call: BaseCall) -> list[Attempt] | None:
        stored = reread(work.replies.whole_reply, judgment.key, call)
        if stored is None and self._backend.withholds_probabilities:
            return reply_without_probabilities(work.replies.whole_reply, work.plan, judgment, call)
        return stored

    def _note_refusal(self, judgment: PlannedJudgment, refusal: MayRefuseAll) -> None:
        """Take note that the server turned one item away. That failure has been stored."""

    async def _wait_for_turn(self, work: Work, call: BaseCall) -> float | None:
        """Wait until the call may start, and return the money set aside for it, or None if the run has stopped."""
        pace, budget = self._pace, self._limits.budget
        while not work.stopping.is_set():
            self.reply_guard.before_paying(call)
            if budget and budget.unlisted_tier:
                raise RunStopped(
                    f"A call was served with {budget.unlisted_tier}, whose price is unknown, so {Option('max_cost')} "
                    f"cannot be kept. Give that price as {Option('price', 'IN,OUT')}."
                )
            allowance = budget.most_for(call) if budget else 0.0
            over_budget = budget is not None and not budget.has_room(allowance)
            # A call that ends frees what it did not spend, and shows how long a reply is.
            budget_may_change = budget is not None and pace.in_flight > 0 and (over_budget or budget.is_guessing)
            if pace.wait > 0:
                await _pause(work, pace.wait)
            elif pace.is_full or budget_may_change:
                self._call_ended.clear()
                await self._call_ended.wait()
            elif budget and over_budget:
                limit = budget.limit if budget.limit % 1 else int(budget.limit)
                raise RunStopped(
                    f"Stopped at ${budget.spent:.4g}, since one more call could pass "
                    f"{Option('max_cost', limit)}. Raise it to go on."
                )
            else:
                if budget:
                    budget.set_aside(allowance)
                return allowance
        return None

    async def _request(
        self, work: Work, judgment: PlannedJudgment, call: BaseCall, started: float, allowance: float
    ) -> tuple[Attempt | None, TryAgain | Unreachable | None]:
        """Send one request. Return the attempt, if the server was reached, and any error that a retry may cure."""
        attempt: Attempt | None = None
        trouble: TryAgain | Unreachable | None = None
        refusal: MayRefuseAll | None = None
        try:
            attempt = await self._backend.ask(call)
        except TryAgain as error:
            attempt, trouble = Attempt("error", str(error), retryable=True), error
            if error.throttled:
                # Before its place is freed, or a waiting worker would start a call while this one is being stored.
                # Too long a wait stops this work, and must not leave a loaded judge's next call hanging.
                wait = BACKOFF[0] if error.wait is None or error.wait > _LONGEST_WAIT else error.wait
                self._pace.slow_down(started, wait)
        except Unreachable as error:
            trouble = error
        except MayRefuseAll as error:
            if self._refusals.refuses_every_item(error):
                raise RunStopped(str(error)) from None
            attempt, refusal = error.attempt, error
        except asyncio.CancelledError:
            if self._limits.budget:  # the provider may bill this call, so a resumed run must count it
                cut_off = Attempt("error", f"{INTERRUPTED} during this call.", retryable=True)
                work.replies.add_now(judgment.key, [cut_off] * len(call.parts))
            raise
        finally:
            self._pace.finish()
            if self._limits.budget and attempt is None:  # whatever was raised, the money is free for other work
                self._limits.budget.settle(allowance, call, None)
            self._call_ended.set()
        if attempt is not None:
            attempt = attempt._replace(latency=time.monotonic() - started, cost=cost_of(attempt, self._limits.price))
            self.requests += 1
            if self._limits.price:
                self._tiers.add(tier_of(attempt))
                self._cut_off += may_be_billed(attempt)
            if attempt.status != "error":
                self._replies += 1
                self._refusals.clear()
                self._pace.speed_up()
            if self._limits.budget:
                self._limits.budget.settle(allowance, call, attempt)
            await self.reply_guard.store(judgment.key, read_quickly(attempt, call), call, work.replies.add)
        if refusal:
            self._note_refusal(judgment, refusal)
        return attempt, trouble


class Runner(Caller):
    """Makes the pending calls of one plan into a run file, and stops early if the run is hopeless."""

    def __init__(self, plan: Plan, backend: Backend, writer: RunWriter, limits: Limits) -> None:
        guard = ReplyGuard(plan.rubric, writer.reply_counts(), limits.allow_unparsed)
        self._answered_before = any(tally.status not in (None, "error") for tally in writer.tally())
        super().__init__(backend, limits, guard, self._answered_before)
        self._plan, self._writer, self._errors = plan, writer, 0

    def notes(self) -> list[str]:
        """Return what the user should know about the replies and their cost."""
        notes = self.reply_guard.notes()
        if tiers := sorted(self._tiers - {""}):
            notes.append(f"Calls were served with {' and '.join(tiers)}, which is not billed at the standard price.")
        if self._cut_off:
            notes.append(
                f"The cost leaves out {count(self._cut_off, 'request')} that ended with no whole reply, which the "
                "provider may still bill."
            )
        return notes

    async def run(self, on_done: Callable[[], None]) -> None:
        work = Work(self._plan, _GroupCommits(self._writer))
        # Calls in flight outlive the collector's usual rounds, which then take a seventh of the CPU for nothing.
        with fewer_collections():
            await self.make_calls(work, self._writer.pending(), self._limits.concurrency, on_done)

    async def _settle(self, work: Work, judgment: PlannedJudgment, call: BaseCall) -> Attempt | None:
        try:
            attempt = await super()._settle(work, judgment, call)
        except Unreachable as error:
            raise RunStopped(str(error)) from None
        if attempt:
            self._errors += attempt.status == "error"
            if not (self._replies or self._answered_before) and self._errors >= HOPELESS_AFTER:
                raise RunStopped(f"The first {self._errors} calls all failed. {attempt.explanation}")
        return attempt

    def _note_refusal(self, judgment: PlannedJudgment, refusal: MayRefuseAll) -> None:
        if not self._writer.was_asked_before(judgment.key):
            self._refusals.add(judgment.item, refusal)


async def _pause(work: Work, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await work.stopping.wait()


def _most_retries(trouble: TryAgain | Unreachable, throttled: bool) -> int:
    if isinstance(trouble, TimedOut):
        return _TIMED_OUT_RETRIES
    return _THROTTLED_RETRIES if throttled else len(BACKOFF)


def _pause_before_retry(trouble: TryAgain | Unreachable, retries: int, throttled: bool) -> float:
    """Return the seconds to wait. Jitter keeps calls that failed together from coming back together."""
    if isinstance(trouble, TryAgain) and trouble.wait is not None:
        pause = trouble.wait
    else:
        backoff = BACKOFF[0] * 2**retries if throttled else BACKOFF[retries]
        pause = backoff * random.uniform(0.75, 1)
    if pause > _LONGEST_WAIT:
        raise RunStopped(f"The server asks for a wait of {pause / 60:.0f} minutes. Try again after that.")
    return pause


class _Pace:
    """Paces the calls. A 429 pauses every worker and halves the calls in flight; each success wins a little back.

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
        """The seconds until the next request may start."""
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


class _RefusalBreaker:
    """Stops a run when the server refuses one item after another."""

    def __init__(self, answered_before: bool) -> None:
        self._answered = answered_before
        self._refused: set[str] = set()

    def clear(self) -> None:
        self._answered = True
        self._refused.clear()

    def refuses_every_item(self, refusal: MayRefuseAll) -> bool:
        """Tell whether a refusal holds for all items. It cannot if the server has answered with these settings."""
        return refusal.is_explicit and not self._answered

    def add(self, item: str, refusal: MayRefuseAll) -> None:
        """Count a refused item, and raise RunStopped after too many.

        Only a call's first try is counted, since a resumed run asks the earlier failures in a row.
        """
        self._refused.add(item)
        if len(self._refused) >= (ITEMS_AFTER_A_REPLY if self._answered else ITEMS_BEFORE_ANY_REPLY):
            raise RunStopped(f"{len(self._refused)} items in a row were turned away. {refusal}")


class _GroupCommits:
    """Commits the replies that arrive at the same moment in one transaction."""

    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._arrived: list[tuple[str, Attempt]] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._checkpoint_due: asyncio.TimerHandle | None = None

    async def add(self, key: str, readings: list[Attempt]) -> None:
        """Return once all of a call's parts are committed, so that a kill loses at most one call for each worker."""
        loop = asyncio.get_running_loop()
        if not self._arrived:
            loop.call_soon(self._commit)
        self._arrived += self._writer.rows_of(key, readings)
        self._waiting.append(committed := loop.create_future())
        await committed

    def add_now(self, key: str, readings: list[Attempt]) -> None:
        self._writer.add_all(self._writer.rows_of(key, readings))

    def whole_reply(self, key: str) -> Attempt | None:
        return self._writer.whole_reply(key)

    def _commit(self) -> None:
        arrived, waiting, self._arrived, self._waiting = self._arrived, self._waiting, [], []
        failure = None
        try:
            self._writer.add_all(arrived)
        except Exception as error:
            failure = error
        if self._checkpoint_due is None:
            self._checkpoint_due = asyncio.get_running_loop().call_later(CHECKPOINT_SECONDS, self._checkpoint)
        for committed in waiting:
            if committed.cancelled():
                continue
            if failure:
                committed.set_exception(failure)
            else:
                committed.set_result(None)

    def _checkpoint(self) -> None:
        self._checkpoint_due = None
        self._writer.checkpoint()
