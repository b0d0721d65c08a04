"""Fetches a bearer token by running the user's command, and fetches it again when the server refuses it."""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from judgeaudit.advice import Option
from judgeaudit.errors import RunStopped

T = TypeVar("T")

COMMAND_SECONDS = 30.0
_MOST_BYTES = 65_536
_TOKEN = re.compile(rb"\s*(?:Bearer +)?([!#-~]+)\s*")
_COMMAND = Option("token_command")


class AccessRefused(RunStopped):
    """The server refused the credentials. A token from the user's command is fetched again; otherwise the run stops."""


@dataclass(repr=False)
class _Token:
    text: str
    is_renewal: bool
    was_accepted: bool = False
    calls: set[asyncio.Future[None]] = field(default_factory=set)


class TokenSource:
    """Holds one token for all calls. The command is first run when a call needs it, and `on_fetch` sees each token."""

    def __init__(self, command: str, on_fetch: Callable[[str], None]) -> None:
        self._command, self._on_fetch = command, on_fetch
        self._token: _Token | None = None
        self._fetching: asyncio.Task[_Token] | None = None
        self._waiting = 0

    async def current(self) -> str:
        return (await self._token_after(None)).text

    async def send(self, request: Callable[[str], Awaitable[T]]) -> T:
        """Make a request with the token, and make it again with a new one if it raises AccessRefused."""
        token = await self._token_after(None)
        while True:
            try:
                return await _use(token, request)
            except AccessRefused as refusal:
                # Another call's reply may yet show that the token was good, and has only expired since.
                while token.is_renewal and not token.was_accepted and token.calls:
                    await asyncio.wait(token.calls, return_when=asyncio.FIRST_COMPLETED)
                if token.is_renewal and not token.was_accepted:
                    raise RunStopped(f"A new token from {_COMMAND} was refused too. {refusal}") from None
            token = await self._token_after(token)

    async def _token_after(self, refused: _Token | None) -> _Token:
        if self._fetching is None:
            if self._token and self._token is not refused:
                return self._token
            self._fetching = asyncio.create_task(self._fetch(is_renewal=refused is not None))
        fetching = self._fetching
        self._waiting += 1
        try:
            return await asyncio.shield(fetching)
        finally:
            self._waiting -= 1
            if not self._waiting and fetching.cancel():  # an interrupted run must not leave the command running
                await asyncio.wait([fetching])
                self._fetching = None

    async def _fetch(self, is_renewal: bool) -> _Token:
        try:
            text = await _token_from(self._command)
        finally:
            self._fetching = None
        self._on_fetch(text)
        self._token = _Token(text, is_renewal)
        return self._token


async def _use(token: _Token, request: Callable[[str], Awaitable[T]]) -> T:
    token.calls.add(ended := asyncio.get_running_loop().create_future())
    try:
        outcome = await request(token.text)
    except Exception as error:
        token.was_accepted |= not isinstance(error, AccessRefused)
        raise
    finally:
        token.calls.remove(ended)
        ended.set_result(None)
    token.was_accepted = True
    return outcome


async def _token_from(command: str) -> str:
    """Run the command. No error repeats the command or its output, since either may hold a secret."""
    try:
        async with asyncio.timeout(COMMAND_SECONDS):
            status, output = await _run(command)
    except TimeoutError:
        raise _failed(f"did not end within {COMMAND_SECONDS:g} s, and cannot ask for a login here") from None
    except (OSError, ValueError) as error:
        raise _failed(f"could not be started ({type(error).__name__})") from None
    if status:
        raise _failed("was not found" if status == 127 else f"failed with exit code {status}")
    if not output.strip():
        raise _failed("printed nothing")
    if len(output) > _MOST_BYTES or not (token := _TOKEN.fullmatch(output)):
        raise _failed("must print the token alone, on one line and without quotes")
    return token[1].decode()


async def _run(command: str) -> tuple[int | None, bytes]:
    """Return a command's exit code and output. It has no exit code if it was ended for printing too much."""
    nothing, pipe = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_shell(
        command, stdin=nothing, stdout=pipe, stderr=nothing, start_new_session=True
    )
    assert process.stdout
    output, status = b"", None
    try:
        while len(output) <= _MOST_BYTES and (more := await process.stdout.read(_MOST_BYTES)):
            output += more
        if len(output) <= _MOST_BYTES:
            status = await process.wait()
    finally:
        if status is None:
            await _end(process)
    return status, output


async def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, TimeoutError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # the shell's children too
        await asyncio.wait_for(process.communicate(), 1)


def _failed(cause: str) -> RunStopped:
    return RunStopped(
        f"The command given as {_COMMAND} {cause}. Its output is not shown, since it may hold a secret. "
        "Run it yourself to see what is wrong."
    )
