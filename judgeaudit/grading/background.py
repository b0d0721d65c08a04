"""Gives a loaded judge an event loop in a thread of its own, so that its connections outlive any caller's loop."""

import asyncio
import atexit
import ctypes
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress

from judgeaudit.core.item import Item
from judgeaudit.errors import InputError
from judgeaudit.grading.session import Answered, Request, Session

_SECONDS_AT_EXIT = 5.0
"""Python's exit waits this long for replies that are paid for and not yet stored."""
_SECONDS_TO_CANCEL = 1.0
CLOSED = "This judge has been closed. Load it again."

_running: set["Background"] = set()


class Background:
    """Carries out the requests of any thread. If `keeps_replies`, a call in flight outlives a caller that gives up."""

    def __init__(self, session: Session, keeps_replies: bool) -> None:
        self._session, self._keeps_replies = session, keeps_replies
        self._loop = asyncio.new_event_loop()
        self._requests: dict[asyncio.Task[None], Request] = {}
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="judgeaudit", daemon=True)
        _running.add(self)
        self._thread.start()

    @property
    def is_current_thread(self) -> bool:
        return threading.current_thread() is self._thread

    @property
    def is_busy(self) -> bool:
        return bool(self._requests)

    def _run(self) -> None:
        try:
            # Unlike a bare loop, this winds up stray tasks. Off the main thread it touches no signal.
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve())
        finally:
            _running.discard(self)

    async def _serve(self) -> None:
        await self._closing.wait()
        while self._requests:
            await asyncio.wait(self._requests)
        await self._session.close()

    def submit(self, items: Mapping[str, Item]) -> Future[Answered]:
        """Start on these items. Cancel the future to have no more of their calls started."""
        future: Future[Answered] = Future()
        self._loop.call_soon_threadsafe(self._start, items, future)
        return future

    def _start(self, items: Mapping[str, Item], future: Future[Answered]) -> None:
        try:
            request = self._session.request_for(items)
        except Exception as error:
            _finish(future, error)
            return
        task = self._loop.create_task(self._answer(request, future))
        self._requests[task] = request
        task.add_done_callback(self._requests.pop)
        future.add_done_callback(lambda done: self._soon(self._abandon, task) if done.cancelled() else None)

    async def _answer(self, request: Request, future: Future[Answered]) -> None:
        try:
            _finish(future, await self._session.answer(request))
        except asyncio.CancelledError:
            _finish(future, InputError(CLOSED))
        except BaseException as error:  # the caller would otherwise wait for ever
            _finish(future, error)

    def _abandon(self, task: asyncio.Task[None]) -> None:
        if request := self._requests.get(task):
            self._session.stop(request)
            if not self._keeps_replies:
                task.cancel()

    def _soon(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(function, *arguments)

    def close(self) -> None:
        """Have the thread end once it has finished the requests that it was given."""
        self._soon(self._closing.set)

    def wait(self, seconds: float | None = None) -> None:
        if not self.is_current_thread:
            self._thread.join(seconds)

    def end_now(self) -> None:
        for task in list(self._requests):
            self._soon(self._abandon, task)
        self.close()
        self.wait(_SECONDS_AT_EXIT)
        for task in list(self._requests):
            self._soon(task.cancel)
        self.wait(_SECONDS_TO_CANCEL)


def _finish(future: Future[Answered], outcome: Answered | BaseException) -> None:
    if future.set_running_or_notify_cancel():
        future.set_exception(outcome) if isinstance(outcome, BaseException) else future.set_result(outcome)


@atexit.register
def _end_all() -> None:
    for each in list(_running):
        each.end_now()


def _leave_to_the_parent() -> None:
    """Keep a forked child from ever freeing the loops that it inherited, which would unhook the parent's sockets."""
    while _running:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_running.pop()))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_the_parent)
