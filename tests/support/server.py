"""A real HTTP server on loopback that plays a model provider."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    number: int
    path: str
    headers: dict
    body: dict
    at: float
    content: bytes = b""

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: object
    """JSON, text, or an iterator of bytes to send as they come."""
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(content, finish="stop", **message):
    """An OpenAI chat completion."""
    usage = {"prompt_tokens": 120, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 64}}
    usage["total_tokens"] = 129
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    head = {"id": "c1", "object": "chat.completion", "created": 1, "model": "served-1"}
    return Response({**head, "choices": [choice], "usage": usage})


def claude(text, stop="end_turn"):
    """An Anthropic message, with thoughts before its text."""
    usage = {"input_tokens": 20, "cache_read_input_tokens": 64, "cache_creation_input_tokens": 36, "output_tokens": 9}
    content = [{"type": "thinking", "thinking": "Score: 1", "signature": "s"}, {"type": "text", "text": text}]
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "served-1"}
    return Response({**head, "content": content, "stop_reason": stop, "usage": usage})


def scored(score, explanation="Because."):
    return chat(json.dumps({"explanation": explanation, "score": score}))


def failure(status, message, headers=None, **error):
    return Response({"error": {"message": message, **error}}, status, headers or {})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        sent = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            request = Request(len(server.requests) + 1, self.path, headers, json.loads(sent), time.monotonic(), sent)
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        response = server.respond(request)
        with server.lock:
            server.in_flight -= 1
        if response is None:
            self.close_connection = True
            return
        if isinstance(response.body, Iterator):
            chunks, framing = response.body, {"connection": "close"}
        else:
            content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            chunks, framing = [content], {"content-length": len(content)}
        self.send_response(response.status)
        for name, value in (framing | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    def do_GET(self):
        content = json.dumps(self.server.pages.get(self.path)).encode()
        self.send_response(200 if self.path in self.server.pages else 404)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with self.server.lock:
            self.server.connections += 1
        with suppress(ConnectionError):  # some tests kill the client
            super().handle()

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.lock = respond, [], threading.Lock()
        self.pages = {}
        self.in_flight = self.most_in_flight = self.connections = 0
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"


@contextmanager
def serving(respond=lambda request: scored(4)):
    """`respond` takes a Request and gives a Response, or None to drop the connection."""
    with Server(respond) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
