"""A run does not go on paying for replies that cannot be read."""

import json
from pathlib import Path

import pytest

from judgeaudit import RunStopped
from judgeaudit.judging.reading.pattern import TIMED_OUT
from judgeaudit.store.records import NOT_YET_READ
from tests.support.scoring import items, query, rubric
from tests.support.server import chat, scored

SLOW = r"^(?:a|aa)+(\d)$"
NEVER_ENDS = "a" * 90 + "!"


def test_it_stops_shows_a_reply_and_stays_stopped_until_mended(score, server):
    server.respond = lambda request: chat("It is [bold]fine\x1b[2J")
    for _ in range(2):
        with pytest.raises(RunStopped, match=r"(?s)first 20 .*\[bold\]fine\\x1b.*score_labels.*score_pattern"):
            score(50, concurrency=1)
        assert len(server.requests) == 20
    mended = score(50, rubric(score_pattern="(fine)", score_labels={"fine": 4}))
    assert (mended.scored, mended.requests) == (50, 30)


def test_a_wrong_mend_pays_for_nothing(score, server):
    server.respond = lambda request: chat("Score: great")
    for pattern in (None, "(poor)"):
        with pytest.raises(RunStopped):
            score(50, rubric(score_pattern=pattern), concurrency=1)
    assert len(server.requests) == 20


def test_the_flag_that_it_names_goes_on(cli, server):
    server.respond = lambda request: chat("Hm.")
    Path("items.json").write_text(json.dumps(items(40)))
    Path("r.yaml").write_text(json.dumps(rubric()))
    command = f"score items.json --rubric r.yaml --judge openai:m --base-url {server.url} --run run.db".split()
    stopped = cli(*command)
    assert (stopped.exit_code, "--allow-unparsed" in stopped.stderr) == (1, True)
    assert 20 <= len(server.requests) < 28
    assert "Hm." in cli(*command, "--allow-unparsed").stdout
    assert len(server.requests) == 40


@pytest.mark.parametrize("first", [4, "abstained"])
def test_a_run_that_has_read_a_reply_is_not_stopped_when_resumed(score, server, first):
    server.respond = lambda request: scored(first) if request.number == 1 else chat("Hm.")
    score(1)
    assert score(40).failed == 39


def test_one_unreadable_criterion_stops_it_too(score, server):
    two = rubric()
    two["criteria"].append({**two["criteria"][0], "name": "kind"})
    server.respond = lambda request: chat("Hm.") if "kind" in request.body["messages"][0]["content"] else scored(4)
    with pytest.raises(RunStopped, match='first 20 replies on "kind"'):
        score(50, two, concurrency=1)


def test_a_pattern_that_keeps_timing_out_stops_the_run_and_loses_nothing(score, server, monkeypatch):
    monkeypatch.setattr("judgeaudit.judging.unread_replies.TIME_LIMIT", 0.02)
    server.respond = lambda request: chat(NEVER_ENDS)
    for _ in range(2):
        with pytest.raises(RunStopped, match="score_pattern took too long on 3 of 3"):
            score(10, rubric(score_pattern=SLOW), concurrency=1)
    assert score(10, rubric(score_pattern="(!)", score_labels={"!": 4})).scored == 10
    assert len(server.requests) == 10


def test_one_slow_reply_fails_alone(score, server, monkeypatch):
    monkeypatch.setattr("judgeaudit.judging.unread_replies.TIME_LIMIT", 0.02)
    server.respond = lambda request: chat(NEVER_ENDS if request.number == 1 else "a4")
    result = score(5, rubric(score_pattern=SLOW))
    assert (result.scored, result.failures[0].example) == (4, TIMED_OUT)
    assert (result.provenance.requests, result.provenance.retries) == (5, 0)


def test_a_reply_is_stored_before_a_slow_pattern_runs_and_is_read_on_resuming(score, server, run, monkeypatch):
    def die(*arguments):
        raise RunStopped("Killed.")

    server.respond = lambda request: chat("a" * 24 + "!4")
    slow = rubric(score_pattern=r"(?:^(?:a|aa)+\?|!)(\d)")
    with monkeypatch.context() as patch:
        patch.setattr("judgeaudit.judging.unread_replies.QUICK_READ_SECONDS", 1e-6)
        patch.setattr("asyncio.to_thread", die)  # which the slow reading runs in
        with pytest.raises(RunStopped, match="Killed"):
            score(1, slow)
    assert query(run, "SELECT explanation, length(reply) FROM attempts") == [(NOT_YET_READ, 26)]
    resumed = score(1, slow)
    assert (resumed.scored, resumed.requests) == (1, 0)
