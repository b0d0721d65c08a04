"""The headers and the token that let calls through a gateway. They are no part of the judge, and are never shown."""

import os
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TypeVar

from judgeaudit.advice import Option
from judgeaudit.core.redaction import HeaderRedactor
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.token_source import TokenSource
from judgeaudit.store.records import Attempt

T = TypeVar("T")

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_SET_BY_THE_CONNECTION = ("content-length", "transfer-encoding")


class Access:
    """What the user gave to reach one server. `redactor` knows all of it, and each token that has been fetched."""

    def __init__(self, headers: Mapping[str, str] | None = None, token_command: str | None = None) -> None:
        if not isinstance(headers, Mapping | None):
            raise InputError('headers must be a dict, such as {"x-team": "search"}.')
        self.headers = _checked((headers or {}).items(), Option("headers"))
        if not all(self.headers.values()):
            raise InputError(f"{Option('headers')}: a header has no value. If it comes from a variable, set that.")
        if any(value.lower() == "bearer" for value in self.headers.values()):
            raise InputError(f"{Option('headers')}: a value ends before its token. Put the whole header in quotes.")
        self.redactor = HeaderRedactor()
        self.redactor.add(self.headers)
        self._tokens = None if token_command is None else self._token_source(token_command)

    def _token_source(self, command: str) -> TokenSource:
        if not (isinstance(command, str) and command.strip()):
            raise InputError(f"{Option('token_command')} takes the text of a shell command that prints a token.")
        if "authorization" in self.headers:
            raise InputError(
                f"{Option('token_command')} and {Option('headers')} both set the Authorization header. Give one."
            )
        return TokenSource(command, lambda token: self.redactor.add({"bearer": token}))

    @property
    def has_token(self) -> bool:
        return self._tokens is not None

    async def token(self) -> str | None:
        return await self._tokens.current() if self._tokens else None

    async def send(self, request: Callable[[str | None], Awaitable[T]]) -> T:
        """Make a request with the token, if there is one. A token that meets AccessRefused is fetched again."""
        return await (self._tokens.send(request) if self._tokens else request(None))

    def without_echoes(self, attempt: Attempt, sent: Callable[[], str]) -> Attempt:
        """Hide the headers and tokens that a reply repeats. `sent` gives the text of the request."""
        if not self.redactor:
            return attempt

        def hidden(text: str | None) -> str | None:
            return text and self.redactor.in_reply(text, sent)

        return attempt._replace(
            explanation=hidden(attempt.explanation) or "",
            reply=hidden(attempt.reply),
            finish_reason=hidden(attempt.finish_reason),
            served_model=hidden(attempt.served_model),
        )


def parse_headers(assignments: Iterable[str]) -> dict[str, str]:
    """Parse headers that were typed as NAME=VALUE."""
    parts = [each.partition("=") for each in assignments]
    if not all(equals and _NAME.fullmatch(name.strip()) for name, equals, _ in parts):
        raise InputError(
            f"{Option('headers')} takes NAME=VALUE, as in {Option('headers', {'x-team': 'search'})}, with no colon "
            "after the name. What you gave is not shown, since it may be a secret."
        )
    headers = _checked([(name, value) for name, _, value in parts], Option("headers"))
    if len(headers) < len(parts):
        raise InputError(f"{Option('headers')}: a name is given twice. Give it once, with commas between its values.")
    return headers


def headers_in(variable: str) -> dict[str, str]:
    """Read a variable as the providers' SDKs do: each line is NAME: VALUE, and one with no colon is passed over."""
    lines = [line.partition(":") for line in os.environ.get(variable, "").split("\n")]
    return _checked([(name, value) for name, colon, value in lines if colon], variable)


def header_from(variable: str, name: str) -> dict[str, str]:
    """Return the header of this name with a variable's value, or no header if the variable is not set."""
    value = os.environ.get(variable, "").strip()
    return _checked([(name, value)], variable) if value else {}


def _checked(given: Iterable[tuple[object, object]], source: Option | str) -> dict[str, str]:
    """Return headers under names in lower case. No error repeats a name, which a slip may have made of a secret."""
    headers = {}
    for name, value in given:
        if not (isinstance(name, str) and _NAME.fullmatch(name := name.strip().lower())):
            raise InputError(f"{source}: a header's name must be one word, such as x-team.")
        if not (isinstance(value, str) and (value := value.strip()).isascii() and value.isprintable()):
            raise InputError(f"{source}: a header's value must be ASCII text on one line.")
        if name in _SET_BY_THE_CONNECTION:
            raise InputError(f"{source}: judgeaudit sets {name} itself. Drop it.")
        headers[name] = value
    return headers
