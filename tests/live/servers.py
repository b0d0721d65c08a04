"""Helps a test to start a model's server on loopback."""

import socket
import time
from contextlib import suppress

import httpx
import pytest


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until_loaded(process, port):
    for _ in range(1800):
        assert process.poll() is None, "the server has ended"
        with suppress(httpx.TransportError):
            if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                return
        time.sleep(0.1)
    pytest.fail("the server did not load its model")
