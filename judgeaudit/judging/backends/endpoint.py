"""Posts JSON to one URL, with credentials that must never be stored or shown."""

import asyncio
import base64
import json
import os
import urllib.request
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast
from urllib.parse import quote

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from judgeaudit.advice import Option
from judgeaudit.core.redaction import Redactor
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.access import Access
from judgeaudit.judging.backends.base import MAX_REPLY_BYTES, Options, TimedOut, TryAgain, Unreachable, keylike_segments
from judgeaudit.judging.backends.billing import CONNECTION_FAILED

TIMEOUTS = {"timeout": {"connect": 10.0}}
_KEY_HEADERS = {"authorization", "x-api-key", "api-key", "x-goog-api-key"}
_SLICE_BYTES = 64
"""Compressed data is decoded in slices of this size, since a decoder unpacks all that it is given at once."""
_encode = json.JSONEncoder(ensure_ascii=False).encode


class TooLarge(Exception):
    """The response is past the limit on its size."""


class Response(NamedTuple):
    status: int
    headers: httpx.Headers
    text: str


@dataclass(frozen=True)
class Service:
    """Where a provider is found, and the variable that its key is read from."""

    home: str
    key_variable: str
    address_variable: str = ""
    hosted: bool = False
    """Whether the provider's own address refuses calls without a key."""
    other_key_variable: str = ""
    """The provider's SDK reads this one too."""

    def address(self, options: Options) -> str:
        return options.base_url or os.environ.get(self.address_variable) or self.home

    def is_home(self, options: Options) -> bool:
        """Return whether calls go to the provider itself, or to one of its regional hosts such as eu.api.openai.com."""
        host = parse_url(self.address(options)).host.rstrip(".")
        return f".{host}".endswith(f".{parse_url(self.home).host}")

    def key(self, options: Options, sdk_headers: Mapping[str, str] | None = None) -> str:
        key = os.environ.get(self.key_variable, "").strip() or os.environ.get(self.other_key_variable, "").strip()
        if not key and needs_key(options, sdk_headers) and self.hosted and self.is_home(options):
            raise InputError(
                f"{self.key_variable} is not set. Set it, or give {Option('base_url')} for your own server."
            )
        return key


def needs_key(options: Options, sdk_headers: Mapping[str, str] | None = None) -> bool:
    """Return whether calls will be made with no token or header that stands in for a key."""
    has_header = not _KEY_HEADERS.isdisjoint([*options.access.headers, *(sdk_headers or {})])
    return not (options.offline or options.access.has_token or has_header)


class Endpoint:
    """One route of a server. Requests go straight to the transport, which follows no redirect.

    httpx's client would cost more CPU than everything else in a call. The user's token and headers overrule
    `sdk_headers`, which come from the variables that the provider's SDK reads, and those overrule the key.
    """

    def __init__(
        self,
        base_url: str,
        route: str,
        access: Access,
        key: str = "",
        key_header: str = "",
        headers: Mapping[str, str] | None = None,
        sdk_headers: Mapping[str, str] | None = None,
    ) -> None:
        base = parse_url(base_url)
        if not (key.isascii() and key.isprintable()):
            raise InputError("The API key holds a line break or a character that is not ASCII. Set it again.")
        login = base64.b64encode(f"{base.username}:{base.password}".encode()).decode() if base.userinfo else ""
        root = _root(base.path, route)
        self._url = base.copy_with(userinfo=b"", path=quote(root + route, safe="/:@=,+"), fragment=None)
        self._root = root.removesuffix("/v1")
        self._headers = httpx.Headers(
            {"content-type": "application/json", "user-agent": "judgeaudit", **(headers or {})}
        )
        if key and not access.has_token:
            self._headers[key_header or "authorization"] = key if key_header else f"Bearer {key}"
        if login:
            self._headers["authorization"] = f"Basic {login}"
        self._access = access
        access.redactor.add(sdk_headers or {})
        self._headers.update({**(sdk_headers or {}), **access.headers})
        in_query = [value or name for name, value in base.params.multi_items() if name != "api-version"]
        secrets = [key, login, base.password or base.username, *in_query]
        segments = Redactor(secrets)(root).split("/")
        in_path = keylike_segments(segments)
        shown = "/".join(in_path.get(each, each) for each in segments)
        self.address = f"{base.scheme}://{base.netloc.decode()}{shown}{route}"
        self.hide = Redactor([*secrets, *in_path])
        self.hide_in_error = Redactor([*secrets, *in_path], for_errors=True)
        try:
            # The runner bounds the calls in flight, so the pool need not.
            self._transport = AiohttpTransport(limits=httpx.Limits(max_connections=None), proxy=_proxy(base))
        except OSError as error:
            raise InputError(f"The certificates cannot be loaded ({error}). Check SSL_CERT_FILE.") from None

    async def post(
        self, body: dict[str, Any], token: str | None, seconds: float, limit: int = MAX_REPLY_BYTES
    ) -> Response:
        """Post a body. `seconds` limits the whole call, so a server that trickles bytes cannot hold it for ever."""
        return await self._send(self._url, body, token, seconds, limit)

    async def ask_server(self, route: str, body: dict[str, Any] | None, seconds: float) -> Response:
        """Call another route of the same server. With no body, the request is a GET."""
        url = self._url.copy_with(path=quote(self._root + route, safe="/:@=,+"))
        return await self._send(url, body, await self._access.token(), seconds)

    async def _send(
        self,
        url: httpx.URL,
        body: dict[str, Any] | None,
        token: str | None,
        seconds: float,
        limit: int = MAX_REPLY_BYTES,
    ) -> Response:
        try:
            async with asyncio.timeout(seconds):
                return await self._exchange(url, body, token, limit)
        except TimeoutError:
            raise TimedOut(seconds) from None

    async def _exchange(self, url: httpx.URL, body: dict[str, Any] | None, token: str | None, limit: int) -> Response:
        method, content = ("GET", b"") if body is None else ("POST", _encode(body).encode(errors="replace"))
        # Given as a stream, the request is not prepared: aiohttp adds the host and the length anyway.
        request = httpx.Request(method, url, stream=httpx.ByteStream(content), extensions=TIMEOUTS)
        request.headers = self._headers
        if token:
            request.headers = self._headers.copy()
            request.headers["authorization"] = f"Bearer {token}"
        return await self._round_trip(request, limit)

    async def _round_trip(self, request: httpx.Request, limit: int) -> Response:
        request.read()
        try:
            response = await self._transport.handle_async_request(request)
            stream = cast(httpx.AsyncByteStream, response.stream)
            try:
                content = await _content(stream, response.headers, limit)
            finally:
                await stream.aclose()
        except (httpx.RequestError, aiohttp.ClientError, OSError) as error:
            cause = error.__cause__
            if isinstance(cause, aiohttp.ClientConnectorError):
                raise self._unreachable(str(cause.os_error)) from None
            # These errors' own texts can hold the URL, or the proxy's password.
            if isinstance(error, httpx.ConnectTimeout | httpx.ProxyError):
                raise self._unreachable(type(error).__name__) from None
            raise TryAgain(f"{CONNECTION_FAILED} ({type(cause or error).__name__}).") from None
        return Response(response.status_code, response.headers, content.decode(errors="replace"))

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"{self.address} cannot be reached ({cause}). Check that the server is running, and check "
            f"{Option('base_url')}."
        )

    async def close(self) -> None:
        await self._transport.aclose()


async def _content(stream: httpx.AsyncByteStream, headers: httpx.Headers, limit: int) -> bytes:
    chunks = _limited(aiter(stream), limit)
    # No compression is asked for, so httpx's decoding can be spared, unless a server insists.
    if "content-encoding" in headers:
        chunks = _limited(httpx.Response(200, headers=headers, content=_sliced(chunks)).aiter_bytes(), limit)
    return b"".join([chunk async for chunk in chunks])


async def _limited(chunks: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise TooLarge
        yield chunk


async def _sliced(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for chunk in chunks:
        for start in range(0, len(chunk), _SLICE_BYTES):
            yield chunk[start : start + _SLICE_BYTES]


def parse_url(base_url: str) -> httpx.URL:
    try:
        url = httpx.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise InputError(
        f"The server's address is not a URL. Give {Option('base_url')} one such as http://localhost:8000/v1."
    )


def _root(path: str, route: str) -> str:
    """Return the part of the path before the route. The user's path may already end in the route or in its /v1."""
    path = path.rstrip("/").removesuffix(route)
    return path.removesuffix("/v1") if route.startswith("/v1/") else path


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    try:
        return httpx.Proxy(parse_url(address if "://" in address else f"http://{address}"))
    except InputError:
        raise InputError(
            f"The proxy in the environment is not an HTTP one. Correct it, or add {url.host} to NO_PROXY."
        ) from None
