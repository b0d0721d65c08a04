import json
import signal
import subprocess
import sys
import threading
import time

import pytest

from judgeaudit.errors import RunStopped
from judgeaudit.judging.runner import BACKOFF, HOPELESS_AFTER
from judgeaudit.store.read import read_run
from tests.support.scoring import items, query, rubric
from tests.support.server import chat, failure, scored, serving

PAIR = [{"id": "p", "output_a": "right", "output_b": "wrong"}]
PAIRWISE = rubric({"type": "pairwise"})


def test_repeats_are_separate_calls_and_a_finished_run_makes_none(server, score, run):
    server.respond = lambda request: scored(request.number)
    assert (score(repeats=5).requests, score(repeats=5).requests, len(server.requests)) == (5, 0, 5)
    assert sorted(read_run(run).ratings.value) == [1, 2, 3, 4, 5]


def test_identical_items_share_a_call(server, score, run):
    result = score(items(3, input="Same?", output="Same."))
    assert (result.judgments, result.scored, len(server.requests)) == (3, 3, 1)
    assert list(read_run(run).ratings.id) == ["q0", "q1", "q2"]


def test_a_pair_is_asked_in_both_orders_and_mapped_back(server, score, run):
    server.respond = lambda r: scored("A" if r.prompt.index("right") < r.prompt.index("wrong") else "B")
    score(PAIR, PAIRWISE)
    assert [(row.order, row.value) for row in read_run(run).ratings.rows()] == [("AB", 1), ("BA", 1)]


def test_a_pair_that_fails_is_not_a_tie(server, score, run):
    server.respond = lambda request: chat("Hard to say.")
    score(PAIR, PAIRWISE)
    assert [str(value) for value in read_run(run).ratings.value] == ["nan", "nan"]


def test_concurrency_is_reached_and_bounded(server, score):
    together = threading.Barrier(4, timeout=20)
    server.respond = lambda request: (together.wait(), scored(4))[1]
    assert score(12, concurrency=4).scored == 12
    assert server.most_in_flight == 4


def test_waits_as_long_as_the_server_asks(server, score):
    server.respond = lambda r: failure(429, "Slow down", {"retry-after": "0.3"}) if r.number == 1 else scored(4)
    result = score()
    assert (result.judgments, result.scored, result.requests) == (1, 1, 2)
    assert server.requests[1].at - server.requests[0].at >= 0.3


def test_a_very_long_wait_stops_the_run(server, score):
    server.respond = lambda request: failure(429, "Daily limit", {"retry-after": "7200"})
    with pytest.raises(RunStopped, match="120 minutes"):
        score()


def test_the_same_command_retries_only_what_a_retry_can_mend(server, score, run):
    faults = [
        failure(503, "Busy"),
        chat("Hmm."),
        chat('{"score": 1}', "length"),
        chat(None, refusal="No."),
        failure(400, "Too long", code="context_length_exceeded"),
        scored(9),
    ]
    server.respond = lambda r: next(each for n, each in enumerate(faults) if f"Answer {n}." in r.prompt)
    first = score(6)
    assert (first.failed, first.requests) == (6, 6 + len(BACKOFF))
    server.respond = lambda request: scored(4)
    assert (score(6).requests, score(6).requests) == (1, 0)
    statuses = ["ok", "unparsed", "truncated", "refused", "too_long", "off_scale"]
    assert list(read_run(run).ratings.status) == statuses
    assert query(run, "SELECT count(*) FROM attempts") == [(len(server.requests),)]


def test_a_fatal_error_keeps_what_was_scored_and_fails_nothing(server, score, run):
    server.respond = lambda r: scored(4) if r.number <= 3 else failure(429, "Pay", type="insufficient_quota")
    with pytest.raises(RunStopped, match="quota"):
        score(10, concurrency=1)
    scores = read_run(run)
    assert (list(scores.ratings.status), len(server.requests)) == (["ok"] * 3, 4)
    assert "7 judgments" in scores.notes[0] and "never made" in scores.notes[0]
    server.respond = lambda request: scored(4)
    assert score(10).requests == 7


def test_calls_in_flight_at_a_fatal_error_are_kept(server, score, run):
    server.respond = lambda r: failure(401, "No") if r.number == 4 else (time.sleep(0.4), scored(4))[1]
    with pytest.raises(RunStopped, match="401"):
        score(50, concurrency=4)
    assert 3 <= len(read_run(run).ratings) == len(server.requests) - 1 < 49


def test_a_run_in_which_every_call_fails_stops_early(server, score):
    server.respond = lambda request: failure(400, "Unknown field")
    with pytest.raises(RunStopped, match="Unknown field"):
        score(200, concurrency=1)
    assert len(server.requests) == HOPELESS_AFTER


def test_an_unreachable_server_stops_the_run(score, run):
    with serving() as gone:
        pass
    with pytest.raises(RunStopped, match="cannot be reached"):
        score(50, base_url=gone.url)
    assert query(run, "SELECT count(*) FROM attempts") == [(0,)]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_resumes(server, score, run, tmp_path, stop):
    (tmp_path / "items.json").write_text(json.dumps(items(600)))
    (tmp_path / "rubric.yaml").write_text(json.dumps(rubric()))
    all_held, release = threading.Event(), threading.Event()

    def respond(request):
        if request.number == 316:
            all_held.set()
        if request.number > 300:
            release.wait(60)
        return scored(4)

    server.respond = respond
    command = f"score items.json --rubric rubric.yaml --judge openai:m --run {run.name} --concurrency 16"
    with subprocess.Popen(
        [sys.executable, "-m", "judgeaudit", *command.split(), "--base-url", server.url],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert all_held.wait(60)
            assert len(read_run(run).ratings) == 300
        finally:
            process.send_signal(stop)
        errors = process.communicate(timeout=30)[1]
    release.set()
    if stop == signal.SIGINT:
        assert process.returncode == 1 and "resumes" in errors and "Traceback" not in errors
    assert len(read_run(run).ratings) == 300
    result = score(600)
    assert (result.scored, result.requests) == (600, 300)
    assert len(server.requests) == 616
    assert query(run, "SELECT count(*), count(DISTINCT key) FROM attempts") == [(600, 600)]


@pytest.mark.slow
def test_calls_in_flight_at_ctrl_c_count_against_the_budget_on_resuming(server, score, run, tmp_path):
    (tmp_path / "items.json").write_text(json.dumps(items(5)))
    (tmp_path / "rubric.yaml").write_text(json.dumps(rubric()))
    all_held, release = threading.Event(), threading.Event()

    def respond(request):
        if request.number == 3:
            all_held.set()
        release.wait(60)
        return scored(4)

    server.respond = respond
    command = f"score items.json --rubric rubric.yaml --judge openai:m --run {run.name} --base-url {server.url}"
    command += " --max-cost 3.5 --price 0,1000 --max-tokens 1000"
    with subprocess.Popen(
        [sys.executable, "-m", "judgeaudit", *command.split()],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert all_held.wait(60)
        finally:
            process.send_signal(signal.SIGINT)
    release.set()
    with pytest.raises(RunStopped, match=r"Stopped at \$3,"):
        score(5, max_cost=3.5, price="0,1000", max_tokens=1000)
    assert len(server.requests) == 3
    assert score(5, max_cost=10, price="0,1000", max_tokens=1000).scored == 5
