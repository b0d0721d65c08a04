"""The judge that `load_judge` returns."""

import asyncio
import os
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from judgeaudit.advice import Option
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.grading.background import CLOSED, Background
from judgeaudit.grading.grade import Grade, Grading
from judgeaudit.grading.items import Given, ItemReader
from judgeaudit.grading.session import Answered, Blueprint, Session
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.asking import Asking
from judgeaudit.judging.backends.base import keylike_segments
from judgeaudit.judging.backends.function import CALLERS_LOOP
from judgeaudit.options.process_state import leaving_the_process_as_it_was

_COPIES: dict[str, "LoadedJudge"] = {}
_MOST_COPIES = 32


class _InProcess:
    """What a loaded judge holds in one process. Its thread starts with the first call."""

    def __init__(self, blueprint: Blueprint, grading: Grading, asking: Asking) -> None:
        needs_probabilities = bool(grading.calibration and grading.calibration.reads_probabilities)
        self.session = Session(blueprint, asking, needs_probabilities)
        self.reader = ItemReader(blueprint.rubric, asking.backend, asking.reading, blueprint.trusted is not None)
        # A call that is cut off may still be billed, and only its reply says what to count against a budget.
        self._keeps_replies = blueprint.run is not None or blueprint.options.max_cost is not None
        self._process = os.getpid()
        self._lock, self._is_closed = threading.RLock(), False
        self.background: Background | None = None

    def submit(self, items: dict[str, Item]) -> Future[Answered]:
        with self._lock:
            if self._is_closed:
                raise InputError(CLOSED)
            self.background = self.background or Background(self.session, self._keeps_replies)
            return self.background.submit(items)

    def close(self) -> None:
        if self._process == os.getpid():
            with self._lock:
                self._is_closed = True
                if self.background:
                    self.background.close()


class LoadedJudge:
    """A judge that grades answers as they come. `load_judge` makes one, and it may be shared by threads and tasks.

    Attributes:
        name: What a run file and its reports call this judge.
        rubric: The rubric that it is asked with.
    """

    name: str
    rubric: Rubric

    def __init__(self, blueprint: Blueprint, grading: Grading, asking: Asking | None = None) -> None:
        self.name, self.rubric = blueprint.name, blueprint.rubric
        self._blueprint, self._grading, self._is_closed = blueprint, grading, False
        self._by_process: dict[int, _InProcess] = {}
        if asking:
            self._set_up(asking)

    def grade(self, item: Mapping[str, Any] | Item) -> Grade:
        """Grade one answer. A call that fails raises nothing: the grade then has a status, and no score.

        Args:
            item: A dict with `output` (a pair: `output_a` and `output_b`), and whatever else a row of items may have,
                such as `input` and `reference`. It needs no `id`.

        Raises:
            InputError: The item cannot be judged. No call has been made.
            RunStopped: No call can succeed, as with a bad key, a spent quota or `max_cost`.
        """
        return self._graded(self._here.reader.one(item))[0]

    async def grade_async(self, item: Mapping[str, Any] | Item) -> Grade:
        """Grade one answer, as `grade` does, without holding up your event loop.

        Args:
            item: As for `grade`.
        """
        return (await self._graded_async(self._here.reader.one(item)))[0]

    def grade_all(self, items: TableSource) -> list[Grade]:
        """Grade many answers, with up to `concurrency` calls at once, and return a grade for each, in their order.

        Args:
            items: A list of dicts, a data frame, or any file that `score_items` reads.

        Raises:
            InputError: An item cannot be judged. No call has been made.
            RunStopped: No more calls can succeed. Its `grades` has what was graded until then.
        """
        return self._graded(self._here.reader.many(items))

    async def grade_all_async(self, items: TableSource) -> list[Grade]:
        """Grade many answers, as `grade_all` does, without holding up your event loop.

        Args:
            items: As for `grade_all`.
        """
        return await self._graded_async(self._here.reader.many(items))

    def close(self) -> None:
        """Close the connections and the run file, once the calls in flight have ended. Python's exit does so too."""
        background = self._begin_to_close()
        # An async function may need this very loop to finish its call.
        if background and not (self._blueprint.setup.reads_whole_item and background.is_busy and _running_loop()):
            background.wait()

    def _begin_to_close(self) -> Background | None:
        self._is_closed = True
        if here := self._by_process.get(os.getpid()):
            here.close()
        return here.background if here else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if background := self._begin_to_close():
            await asyncio.to_thread(background.wait)

    def __repr__(self) -> str:
        return f"<LoadedJudge {self.name!r} on the rubric {self.rubric.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what was settled at loading. The other process reads the key from its own environment."""
        options = self._blueprint.options
        secret = {"headers": options.headers, "token_command": options.token_command}
        secret["base_url"] = options.base_url if _may_hold_a_key(options.base_url or "") else None
        if given := [name for name, value in secret.items() if value]:
            raise InputError(
                f"This judge cannot be pickled, since its {Option(given[0])} may hold a key. Call `load_judge` in each "
                "process instead."
            )
        return _unpickled, (self._blueprint, self._grading)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # a copy would have a pace and a budget of its own

    def __copy__(self) -> Self:
        return self

    def _set_up(self, asking: Asking) -> _InProcess:
        here = self._by_process.setdefault(os.getpid(), _InProcess(self._blueprint, self._grading, asking))
        weakref.finalize(self, here.close).atexit = False
        return here

    @property
    def _here(self) -> _InProcess:
        if self._is_closed:
            raise InputError(CLOSED)
        if here := self._by_process.get(os.getpid()):
            return here
        with leaving_the_process_as_it_was():
            return self._set_up(self._blueprint.asking())

    def _graded(self, given: Given) -> list[Grade]:
        if not given.items:
            return self._grades(given, Answered({}, None))
        here = self._here
        if here.background and here.background.is_current_thread:
            raise InputError("An async judge cannot wait for its own `grade`. Give it another loaded judge.")
        future = self._submit(given.items, None)
        try:
            return self._grades(given, future.result())
        finally:
            future.cancel()  # after Ctrl-C, the calls would otherwise go on

    async def _graded_async(self, given: Given) -> list[Grade]:
        if not given.items:
            return self._grades(given, Answered({}, None))
        return self._grades(given, await asyncio.wrap_future(self._submit(given.items, asyncio.get_running_loop())))

    def _submit(self, items: dict[str, Item], loop: asyncio.AbstractEventLoop | None) -> Future[Answered]:
        token = CALLERS_LOOP.set(loop)
        try:
            return self._here.submit(items)
        finally:
            CALLERS_LOOP.reset(token)

    def _grades(self, given: Given, answered: Answered) -> list[Grade]:
        graded = {each: self._grading.grade(item, answered.outcomes[each]) for each, item in given.items.items()}
        grades = [self._grading.no_answer() if each is None else graded[each] for each in given.rows]
        for grade in grades:
            grade.notes.extend(given.notes)
        if answered.cause:
            answered.cause.grades = grades
            raise answered.cause
        return grades


def _unpickled(blueprint: Blueprint, grading: Grading) -> LoadedJudge:
    """Return this process's one copy of a judge. A pool sends it with every task, and all must share a budget."""
    judge = _COPIES.setdefault(blueprint.token, LoadedJudge(blueprint, grading))
    if judge._is_closed:
        judge = _COPIES[blueprint.token] = LoadedJudge(blueprint, grading)
    for token in list(_COPIES)[:-_MOST_COPIES]:
        _COPIES.pop(token, None)
    return judge


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _may_hold_a_key(address: str) -> bool:
    url = urlsplit(address)
    in_query = any(name != "api-version" for name, _ in parse_qsl(url.query, keep_blank_values=True))
    return "@" in url.netloc or in_query or bool(keylike_segments(url.path.split("/")))
