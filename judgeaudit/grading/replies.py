"""Keeps a loaded judge's replies: in memory until their grades are made, or in a run file for good."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractContextManager
from weakref import WeakValueDictionary

from judgeaudit.judging import runner
from judgeaudit.store.records import WHOLE_REPLY, Attempt, PlannedJudgment, RunCommand, rows_of_call, sent_part
from judgeaudit.store.shared_run import SharedRun
from judgeaudit.store.write import RunWriter


class KeptReplies:
    """The replies to one request, which are forgotten with it."""

    def __init__(self) -> None:
        self._outcomes: dict[str, Attempt] = {}
        self._whole: dict[str, Attempt] = {}
        self._models: dict[str, str] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_at(self, key: str) -> asyncio.Lock:
        """Return the lock for the calls that send the same words, so that one reply serves them all."""
        return self._turns.setdefault(sent_part(key), asyncio.Lock())

    def expect(self, command: RunCommand, judgments: Iterable[PlannedJudgment]) -> None:
        """Take note of what is about to be asked."""

    async def add(self, key: str, readings: list[Attempt]) -> None:
        self.add_now(key, readings)

    def add_now(self, key: str, readings: list[Attempt]) -> None:
        self._outcomes.update(rows_of_call(key, readings))
        if (first := readings[0]).served_model:
            self._models[sent_part(key)] = first.served_model
        if first.status in WHOLE_REPLY and first.reply and not first.cut_short:
            self._whole[sent_part(key)] = first._replace(status="ok")

    def whole_reply(self, key: str) -> Attempt | None:
        return self._whole.get(sent_part(key))

    def outcome(self, key: str) -> Attempt | None:
        return self._outcomes.get(key)

    def served_model(self, key: str) -> str | None:
        return self._models.get(sent_part(key))


class StoredReplies(KeptReplies):
    """The replies in a run file, which all requests share."""

    def __init__(self, run: SharedRun) -> None:
        super().__init__()
        self._run = run
        self._rest_due: asyncio.TimerHandle | None = None

    def expect(self, command: RunCommand, judgments: Iterable[PlannedJudgment]) -> None:
        with self._writer() as writer:
            writer.record_more(command, judgments)

    def add_now(self, key: str, readings: list[Attempt]) -> None:
        with self._writer() as writer:
            writer.add_all(writer.rows_of(key, readings))

    def whole_reply(self, key: str) -> Attempt | None:
        with self._writer() as writer:
            return writer.whole_reply(key)

    def outcome(self, key: str) -> Attempt | None:
        with self._writer() as writer:
            return writer.outcome(key)

    def served_model(self, key: str) -> str | None:
        with self._writer() as writer:
            return writer.served_model(key)

    def _writer(self) -> AbstractContextManager[RunWriter]:
        if self._rest_due is None:
            self._rest_due = asyncio.get_running_loop().call_later(runner.CHECKPOINT_SECONDS, self.rest)
        return self._run.writer()

    def rest(self) -> None:
        self._rest_due = None
        self._run.rest()
