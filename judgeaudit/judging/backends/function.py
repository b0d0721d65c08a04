"""A judge that is the user's own Python function."""

import asyncio
import importlib
import inspect
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.core.checklist import CHECKLIST_COLUMN, checklist_of
from judgeaudit.core.item import ITEM_COLUMNS, SHOWN_COLUMNS, replace_lone_surrogates
from judgeaudit.core.redaction import Redactor, describe_error, environment_secrets
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.base import (
    MAX_REPLY_BYTES,
    Backend,
    CancelledItself,
    Options,
    TimedOut,
    in_own_task,
    too_large,
)
from judgeaudit.judging.backends.threads import Threads
from judgeaudit.judging.joint import JointCall, keys_of
from judgeaudit.judging.prompt import PROMPT_VERSION, BaseCall, Call, messages_of
from judgeaudit.options.functions import FunctionName
from judgeaudit.store.records import Attempt, Setup, digest

CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)
"""The user's own event loop, where it waits for a call that is made on another."""

_LOADED: dict[int, tuple[object, str]] = {}
"""Each function's source hash as first seen, since editing a file does not change code already imported."""


class _AttributeView(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f'there is no "{name}", only {", ".join(self)}') from None


class _ItemRecord(_AttributeView):
    def __missing__(self, name: str) -> None:
        if name not in ITEM_COLUMNS:
            raise KeyError(name)


class Function(Backend):
    why_no_probabilities = "a Python function gives only a score"

    def __init__(self, target: str, options: Options) -> None:
        if options.base_url or options.settings or options.params:
            raise InputError(
                f"{Option('base_url')}, {Option('temperature')}, {Option('max_tokens')} and {Option('params')} "
                "do not reach a python: judge. Leave them out."
            )
        self._given = target if isinstance(target, FunctionName) else None
        if self._given and self._given.source_hash:
            self._function, source_hash = self._given.function, self._given.source_hash
        else:
            module, _, name = (self._given.target if self._given else target).rpartition(":")
            if not (module and name):
                raise InputError(f"{Option('judge')}: name a module and a function in it, as in python:my_judge:judge.")
            self._function = self._given.function if self._given else _load(module, name)
            _, source_hash = _LOADED.setdefault(id(self._function), (self._function, _source_hash(module, name)))
        self._unwatched = self._given if self._given and self._given.source_hash else None
        self._timeout, self._threads = options.timeout, Threads()
        self._hide = Redactor(environment_secrets())
        self.setup = Setup(
            provider="python",
            model=self._given.target if self._given else target,
            prompt_version=PROMPT_VERSION,
            reads_whole_item=True,
            source_hash=source_hash,
        )

    def check_rubric(self, rubric: Rubric) -> None:
        if rubric.together and not _takes_criteria(self._function):
            raise InputError(
                f'{Option("judge")}: the rubric says "together", so the function must take (item, criteria), under '
                'that second name, and return a dict with a score for each `key`. Change it, or remove "together".'
            )

    async def ask(self, call: BaseCall) -> Attempt:
        watched, self._unwatched = self._unwatched, None
        before = watched.state() if watched else {}
        try:
            attempt = await in_own_task(self._attempt(call), self._timeout)
        except TimedOut as error:
            # Not retried at once: a thread cannot be stopped, and may still be at work on this call.
            attempt = Attempt("error", str(error), retryable=True)
        except CancelledItself:
            attempt = Attempt("error", "The function cancelled its own task.", retryable=True)
        if watched:
            watched.note_own_state(before)
        return attempt._replace(output_mode="function")

    async def close(self) -> None:
        self._threads.close()

    async def _attempt(self, call: BaseCall) -> Attempt:
        is_joint = isinstance(call, JointCall)
        try:
            arguments = _item(call), _criteria(call) if is_joint else _criterion(call.parts[0])
            if inspect.iscoroutinefunction(self._function):
                result = self._function(*arguments)
            else:
                result = await self._threads.run(self._function, *arguments)
            result = await _on_the_callers_loop(result) if inspect.isawaitable(result) else result
            reply = json.dumps(_judgments(result) if is_joint else _judgment(result), ensure_ascii=False, default=str)
        except (Exception, SystemExit, asyncio.CancelledError, BaseExceptionGroup) as error:
            return Attempt("error", f"The function raised {describe_error(error)}", retryable=True)
        if len(reply.encode(errors="replace")) > MAX_REPLY_BYTES:
            return too_large()
        return Attempt("ok", reply=replace_lone_surrogates(self._hide(reply)))


def _load(module: str, name: str) -> Callable[..., Any]:
    # An installed command, unlike `python`, does not look in the current folder.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    importlib.invalidate_caches()
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f'{Option("judge")}: "{name}" cannot be imported from "{module}" ({describe_error(error)}). '
            "Name a module, without .py, that is installed or in the current folder."
        ) from None
    try:
        with suppress(ValueError):  # compiled functions may have no signature
            inspect.signature(function).bind("item", "criterion")
    except TypeError:
        raise InputError(f'{Option("judge")}: "{name}" must be a function that takes (item, criterion).') from None
    return function


def _takes_criteria(function: Callable[..., Any]) -> bool:
    with suppress(ValueError):
        return list(inspect.signature(function).parameters)[1:2] == ["criteria"]
    return False


def _source_hash(module: str, name: str) -> str:
    """Hash the function's whole module, since its prompts and helpers live there too."""
    function = inspect.unwrap(getattr(sys.modules[module], name))
    homes = [each for each in (sys.modules[module], inspect.getmodule(function)) if each]
    sources = []
    # A script or notebook holds much besides the judge, so there the function stands alone.
    for each in (function, *(home for home in homes if home.__name__ != "__main__")):
        with suppress(OSError, TypeError):
            sources.append(inspect.getsource(each))
    if not sources and (code := getattr(function, "__code__", None)):
        sources.append(repr((code.co_code, code.co_consts, code.co_names)))
    return digest(sources)


def _item(call: BaseCall) -> _AttributeView:
    """Return a copy of the item, so that the function cannot alter what later calls see."""
    given = call.item
    columns = given.model_dump(exclude={"contents"}, exclude_none=True)
    item = _ItemRecord(columns.pop("fields") | columns)
    if checklist_of(given):  # a judgment's key covers only the checks that it asks about
        del item[CHECKLIST_COLUMN]
    if isinstance(given.input, tuple):
        item["input"] = [_AttributeView(turn) for turn in messages_of(given)]
    # The column that stands in each answer's place: a pair may be shown the other way round.
    sources = {name: name for name in SHOWN_COLUMNS}
    if call.order:
        sources["output_a"], sources["output_b"] = call.answer_columns.values()
        item["output_a"], item["output_b"] = (given.field(sources[name]) or "" for name in ("output_a", "output_b"))
    if given.contents:
        item.setdefault("shown", _AttributeView({name: given.text(source) for name, source in sources.items()}))
        item.setdefault("images", [_AttributeView(each.model_dump(), marker=each.marker) for each in given.images])
    return item


def _criterion(call: Call) -> _AttributeView:
    """Return only what a judgment's key covers, since `pass_at` and the gates may change without a new call."""
    asked = call.question.criterion
    shown = {"name", "question", "scale", "higher_is_better", "allow_not_applicable", "guidance"}
    criterion = _AttributeView(asked.model_dump(include=shown), instructions=call.question.instructions)
    unused = {"id"} if call.check else {"id", "check"}
    criterion["examples"] = [_AttributeView(example.model_dump(exclude=unused)) for example in asked.examples]
    if call.check:
        criterion["check"] = call.check.text
    criterion["levels"] = {asked.scale.word(asked.scale.read(label)): text for label, text in asked.levels.items()}
    criterion["scale"] = _AttributeView(criterion["scale"])
    return criterion


def _criteria(call: BaseCall) -> list[_AttributeView]:
    return [
        _AttributeView(_criterion(part), key=key) for key, part in zip(keys_of(call.parts), call.parts, strict=True)
    ]


async def _on_the_callers_loop(result: Awaitable[Any]) -> Any:
    """Await an async function's result on the user's own loop, to which its clients and locks may be bound."""
    if (loop := CALLERS_LOOP.get()) is None:
        return await result

    async def awaited() -> Any:
        CALLERS_LOOP.set(None)
        try:
            return await result
        except SystemExit as error:  # it would end the user's loop
            raise RuntimeError(repr(error)) from None

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(awaited(), loop))


def _judgments(result: Any) -> dict[str, Any]:
    if not isinstance(result, dict):
        raise TypeError('with "together", the function must return a dict with a score for each `key`')
    return {str(key): _judgment(each) for key, each in result.items()}


def _judgment(result: Any) -> dict[str, Any]:
    """Write a result as a model would have, so that one parser holds every judge to the scale."""
    given = result if isinstance(result, dict) else {"score": result}
    score: Any = given.get("score")
    score = score.item() if hasattr(score, "item") else score  # a NumPy scalar
    return {"explanation": str(given.get("explanation") or ""), "score": score}
