"""A server on this machine that gives an SDK scripted replies, and the review that those replies tell of."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

from questions import QUESTIONS

STARTS = {key: datetime(2026, 3, 2 + number, 9, tzinfo=UTC) for number, (key, *_) in enumerate(QUESTIONS)}
SCORED = {key: start + timedelta(hours=1) for key, start in STARTS.items()}
SESSIONS = {"legs": "chat-1", "boil": "chat-1"}


def serve(reply):
    """`reply` takes a path and a query, and returns JSON values. Gives the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            body = json.dumps(reply(url.path, parse_qs(url.query))).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
