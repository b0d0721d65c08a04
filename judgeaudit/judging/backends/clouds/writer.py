"""Has LiteLLM write requests in a process of its own, and checks that each holds all that was asked for."""

import asyncio
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.errors import RunStopped

_WORKER = Path(__file__).with_name("worker.py")
_SECONDS_TO_WRITE = 180.0
"""The first request waits for LiteLLM's import and for the cloud's credentials."""
_CAP = re.compile(r"max_?(output|completion)?_?tokens", re.I)
_SETTINGS = {"temperature": re.compile("temperature"), "max_tokens": _CAP, "max_completion_tokens": _CAP}


class Written(NamedTuple):
    url: str
    headers: dict[str, str]
    body: str


class NotWritten(Exception):
    """LiteLLM raised an error. Its words may hold a secret."""

    def __init__(self, said: str, kind: str) -> None:
        super().__init__(said)
        self.kind = kind


class PromptAltered(Exception):
    """The request lacks a part of this item's prompt."""


class Worker:
    """The process that runs worker.py. It starts with the first order."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        # In one thread, each answer is read to its end even if the call that asked for it has been cancelled.
        self._thread = ThreadPoolExecutor(1)

    async def answer(self, order: dict[str, Any]) -> dict[str, Any]:
        try:
            # -P keeps the files beside the worker from hiding libraries of the same name.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            async with asyncio.timeout(_SECONDS_TO_WRITE):
                return await asyncio.wrap_future(self._thread.submit(_exchange, self._process, order))
        except TimeoutError:
            raise RunStopped(
                f"LiteLLM wrote no request within {_SECONDS_TO_WRITE:g} s. Check that you are signed in to the cloud."
            ) from None
        except (OSError, ValueError):
            raise RunStopped("The process that runs LiteLLM ended before its time. Check the free memory.") from None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _exchange(process: "subprocess.Popen[bytes]", order: dict[str, Any]) -> dict[str, Any]:
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(order).encode() + b"\n")
    process.stdin.flush()
    return dict(json.loads(process.stdout.readline()))


async def write(worker: Worker, arguments: dict[str, Any], signs_in: bool, to_check: list[str]) -> Written:
    """Return the request for these arguments of `litellm.completion`.

    With `signs_in`, it has the cloud's own credentials. Each argument in `to_check` must make a difference to it.
    """
    answer = await worker.answer({"arguments": arguments, "signs_in": signs_in, "to_check": to_check})
    if "error" in answer:
        raise NotWritten(answer["error"], answer["kind"])
    if "unsent" in answer:
        raise RunStopped(f'{Option("params")}: LiteLLM would not send "{answer["unsent"]}" to this model. Drop it.')
    written = Written(**answer)
    sent = list(_fields(json.loads(written.body or "{}")))
    for name, spelling in _SETTINGS.items():
        if name in arguments and not any(spelling.fullmatch(key) and value == arguments[name] for key, value in sent):
            option = Option("temperature" if name == "temperature" else "max_tokens", arguments[name])
            raise RunStopped(f"LiteLLM would not send {option} to this model as it is. Change it or drop it.")
    texts = [value for _, value in sent if isinstance(value, str)]
    for key, value in _fields(arguments["messages"]):
        if key in ("content", "text", "url"):
            part = value.partition(",")[2] if key == "url" else value.strip()
            if not any(part in text for text in texts):
                raise PromptAltered
    return written


def _fields(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each plain value in a JSON document, with the name of its field."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, key)
    else:
        yield key, value
