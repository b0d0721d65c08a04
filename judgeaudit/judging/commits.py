"""Commits the replies that arrive at the same moment in one transaction."""

import asyncio

from judgeaudit.store.records import Attempt
from judgeaudit.store.write import RunWriter

CHECKPOINT_SECONDS = 1.0
"""How long a reply may be in SQLite's log alone, which a copy of the run file lacks."""


class Commits:
    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._arrived: list[tuple[str, Attempt]] = []
        self._waiting: list[asyncio.Future[None]] = []
        self._checkpoint_due: asyncio.TimerHandle | None = None

    async def add(self, key: str, attempt: Attempt) -> None:
        """Returns once it is committed, so a worker never has more than one paid call that a kill could lose."""
        loop = asyncio.get_running_loop()
        if not self._arrived:
            loop.call_soon(self._commit)
        self._arrived.append((key, attempt))
        self._waiting.append(committed := loop.create_future())
        await committed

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
