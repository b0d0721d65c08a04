"""Runs a user's plain function in threads. A standard pool would cap the concurrency, and Ctrl-C would wait for it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

_Inbox = SimpleQueue[Callable[[], None] | None]


class Threads:
    """Starts a thread only when none is idle. Use it from one event loop at a time, and close it to end them."""

    def __init__(self) -> None:
        self._inboxes: list[_Inbox] = []
        self._idle: list[_Inbox] = []

    async def run(self, function: Callable[..., Any], *arguments: object) -> Any:
        loop, idle = asyncio.get_running_loop(), self._idle
        future, inbox = loop.create_future(), idle.pop() if idle else self._start()

        def settle(give: Callable[[Any], None], outcome: object) -> None:
            idle.append(inbox)
            if not future.done():
                give(outcome)

        def work() -> None:
            give: Callable[[Any], None]
            try:
                give, outcome = future.set_result, function(*arguments)
            except BaseException as error:
                # An asyncio future cannot carry StopIteration, and would never finish.
                give = future.set_exception
                outcome = RuntimeError(repr(error)) if isinstance(error, StopIteration) else error
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(settle, give, outcome)

        inbox.put(partial(copy_context().run, work))
        return await future

    def _start(self) -> _Inbox:
        self._inboxes.append(inbox := _Inbox())
        Thread(target=_serve, args=(inbox,), daemon=True).start()
        return inbox

    def close(self) -> None:
        """Have each thread end once its function has returned."""
        inboxes, self._inboxes, self._idle = self._inboxes, [], []
        for inbox in inboxes:
            inbox.put(None)


def _serve(inbox: _Inbox) -> None:
    while work := inbox.get():
        work()
        del work  # an idle thread would otherwise keep its last item
