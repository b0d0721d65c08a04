"""Serves one labelling session to the browser on this machine, and to nothing else. No request can name a file."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from judgeaudit.advice import Command, Option
from judgeaudit.errors import InputError
from judgeaudit.labelling.served.session import LabellingSession, RequestRefused
from judgeaudit.outputs.text import printable

_LOOPBACK = "127.0.0.1"
_LARGEST_BODY, _MOST_ROWS = 100_000, 50
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class _RowsRequest(BaseModel):
    start: int = Field(ge=0)
    count: int = Field(ge=1, le=_MOST_ROWS)


class _LabelRequest(BaseModel):
    row: int
    column: str
    label: str | None


class _NoteRequest(BaseModel):
    row: int
    note: str


@contextmanager
def serving(session: LabellingSession, port: int) -> Iterator[str]:
    """Serve the session, and yield the page's address. Requests are handled one at a time, in a thread of their own."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"{Option('port', port)} cannot be used ({error}). Leave it out, and a free one is taken."
        ) from None
    port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def start() -> web.AppRunner:
        # There is no access log, since it would hold the secret.
        runner = web.AppRunner(_application(session, secret, port), access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    with listener:
        runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
        try:
            yield f"http://{_LOOPBACK}:{port}/{secret}/"
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


def _application(session: LabellingSession, secret: str, port: int) -> web.Application:
    wrong_address = (
        f"This address is not in use. Open the one that {Command('label')} printed last, since it makes a new one "
        "each time it starts."
    )

    @web.middleware
    async def guarded(request: web.Request, handler: _Handler) -> web.StreamResponse:
        given = request.match_info.get("secret", "").encode(errors="replace")
        try:
            if not _is_from_its_own_page(request, port):
                response: web.StreamResponse = _error(request, 403, "This server answers only its own page.")
            elif not secrets.compare_digest(given, secret.encode()):
                response = _error(request, 404, wrong_address)
            else:
                response = await handler(request)
        except ValidationError:
            response = _error(request, 400, "This request cannot be read.")
        except RequestRefused as error:
            response = _error(request, 409, str(error))
        except (InputError, OSError) as error:
            response = _error(request, 503, str(error))
        response.headers.update(_HEADERS)
        return response

    async def page(_: web.Request) -> web.Response:
        return web.Response(text=session.page, content_type="text/html")

    async def report(_: web.Request) -> web.Response:
        return web.Response(text=session.report(), content_type="text/html")

    async def state(_: web.Request) -> web.Response:
        return web.json_response(session.state())

    async def rows(request: web.Request) -> web.Response:
        asked = _RowsRequest.model_validate(dict(request.query))
        return web.json_response(session.rows(asked.start, asked.count))

    async def label(request: web.Request) -> web.Response:
        given = _LabelRequest.model_validate_json(await request.read())
        session.label(given.row, given.column, given.label)
        return await state(request)

    async def note(request: web.Request) -> web.Response:
        given = _NoteRequest.model_validate_json(await request.read())
        session.note(given.row, given.note)
        return await state(request)

    application = web.Application(middlewares=[guarded], client_max_size=_LARGEST_BODY)
    reads, writes = {"": page, "report": report, "state": state, "rows": rows}, {"label": label, "note": note}
    application.add_routes([web.get(f"/{{secret}}/{name}", each, allow_head=False) for name, each in reads.items()])
    application.add_routes([web.post(f"/{{secret}}/{name}", each) for name, each in writes.items()])
    return application


def _error(request: web.Request, status: int, text: str) -> web.Response:
    """Refuse in a sentence where a person opened the address, and in JSON where the page's script asked."""
    if "text/html" in request.headers.get("Accept", ""):
        return web.Response(text=printable(text), status=status)
    return web.json_response({"error": printable(text)}, status=status)


def _is_from_its_own_page(request: web.Request, port: int) -> bool:
    """Say whether a request comes from the page that this server gave out.

    Any other Host header is another site's name that was pointed at this machine. Another site's page can't send JSON
    without asking first.
    """
    host, headers = request.headers.get("Host"), request.headers
    return (
        host in (f"{_LOOPBACK}:{port}", f"localhost:{port}")
        and headers.get("Origin", f"http://{host}") == f"http://{host}"
        and (headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") or _is_a_visit(request))
        and (request.method != "POST" or request.content_type == "application/json")
    )


def _is_a_visit(request: web.Request) -> bool:
    """Say whether a request just opens the page, as a notebook's link does. The linking page can't read the reply."""
    return (
        request.method == "GET" and request.path.endswith("/") and request.headers.get("Sec-Fetch-Dest") == "document"
    )
