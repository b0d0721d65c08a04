"""The limits on a call's time and a reply's size."""

import gzip
import itertools
import json
import threading
import tracemalloc
import zlib

import pytest

from judgeaudit import InputError
from judgeaudit.judging.backends.base import MAX_REPLY_BYTES
from tests.support.server import Response, scored


def test_the_time_limit_covers_a_reply_that_drips(server, score):
    ended = threading.Event()

    def drip():
        while not ended.wait(0.01):
            yield b" "

    server.respond = lambda request: Response(drip())
    try:
        result = score(timeout=0.2)
    finally:
        ended.set()
    (failed,) = result.failures
    assert (failed.status, result.requests) == ("error", 2) and "raise the timeout" in failed.example
    server.respond = lambda request: scored(4)
    assert score(timeout=60).scored == 1
    assert score().requests == 0


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_time_limit_is_a_positive_number(score, seconds):
    with pytest.raises(InputError, match="`timeout` cannot be"):
        score(timeout=seconds)


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_reply_fails_its_judgment_alone(server, score, status):
    endless = Response(itertools.repeat(b" " * 2**20), status)
    server.respond = lambda request: endless if request.number == 1 else scored(4)
    result = score(2, concurrency=1)
    assert (result.scored, result.requests) == (1, 2) and "10 MB" in result.failures[0].example


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_the_size_limit_is_on_what_a_reply_unpacks_to(server, score, encoding, compress):
    whole = json.dumps(scored(4).body).encode()
    bodies = [compress(whole.ljust(size)) for size in (MAX_REPLY_BYTES, MAX_REPLY_BYTES + 1, 8 * MAX_REPLY_BYTES)]
    server.respond = lambda request: Response(iter([bodies[request.number - 1]]), 200, {"content-encoding": encoding})
    assert score(1).scored == 1
    tracemalloc.start()
    try:
        result = score(3, concurrency=1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (result.scored, result.failed) == (1, 2) and peak < 4 * MAX_REPLY_BYTES
