"""Replies that an earlier parser read are read again, with no call."""

import json
import re
import shlex

import pytest

from judgeaudit import audit_judge, export_scores, probe_judge, reread_replies
from judgeaudit.store.read import read_run
from tests.support.scoring import items, query, rubric
from tests.support.server import chat

AS_FIRST_READ = {
    "Reasons for the score:\n1. Right.\n2. Short.\nRating: 5": ("ok", "1"),
    "[THINK]Score: 2. No, better.[/THINK]4": ("ok", "2"),
    "<thought>Score: 1</thought>\nScore: 3": ("unparsed", None),
    "Score: 5": ("ok", "5"),
}


def as_by_the_first_release(run, readings):
    query(run, "UPDATE runs SET setup = json_remove(setup, '$.parser')")
    for reply, (status, score) in readings.items():
        query(run, f"UPDATE attempts SET status = '{status}', score = {score or 'NULL'} WHERE reply = '{reply}'")


def scores(run):
    ratings = read_run(run).ratings
    return [value if status == "ok" else status for value, status in zip(ratings.value, ratings.status, strict=True)]


@pytest.fixture
def run(tmp_path):
    return tmp_path / "old run.db"


@pytest.fixture
def first(score, server, run):
    server.respond = lambda request: chat(list(AS_FIRST_READ)[request.number - 1])
    result = score(4, concurrency=1, price=(1, 2))
    as_by_the_first_release(run, AS_FIRST_READ)
    return result


def test_resuming_reads_again_and_only_adds_rows(first, score, run):
    before = query(run, "SELECT * FROM attempts")
    resumed = score(4)
    assert (resumed.requests, scores(run)) == (0, ["unparsed", 4, 3, 5])
    assert "3 changed" in resumed.notes[0]
    assert resumed.provenance == first.provenance
    assert query(run, "SELECT * FROM attempts")[:4] == before
    assert (score(4).notes, len(query(run, "SELECT * FROM attempts"))) == ([], 7)


def test_readers_warn_without_writing_and_their_hint_mends_it(first, score, run, cli):
    before = run.read_bytes()
    (note,) = export_scores(run, "scores.csv").notes
    assert note.startswith("3 stored judgments may be misread")
    assert note in audit_judge(run).notes
    assert note in score(4, dry_run=True).notes
    (hint,) = cli.json("export", run, "--out", "scores.csv")["notes"]
    assert run.read_bytes() == before
    done = cli.json(*shlex.split(re.search("`judgeaudit (.*)`", hint)[1]))
    assert [done[key] for key in ("changed", "corrected", "withdrawn", "recovered")] == [3, 1, 1, 1]
    assert export_scores(run, "scores.csv").notes == []


def test_a_new_pattern_still_finds_the_reply_and_its_cost(first, score, run):
    reread_replies(run)
    result = score(4, rubric(score_pattern=r"Rating: (\d)"))
    assert (result.requests, result.scored, result.provenance.cost) == (0, 1, first.provenance.cost)


def test_a_swapped_pair_is_scored_by_the_original(score, server, run):
    server.respond = lambda request: chat("[THINK]Score: tie\n[/THINK]A")
    score([{"id": "q", "output_a": "x", "output_b": "y"}], rubric({"type": "pairwise"}))
    as_by_the_first_release(run, {"[THINK]Score: tie\n[/THINK]A": ("ok", "'tie'")})
    assert (reread_replies(run).corrected, scores(run)) == (2, [1, 0])


def test_a_probes_misread_score_is_withdrawn(server, run):
    reply = "[THINK]Score: 2. No.[/THINK]4"
    server.respond = lambda request: chat(reply)
    probe_judge(items(2), rubric(), "openai:m", run, base_url=server.url, probe="empty")
    as_by_the_first_release(run, {reply: ("ok", "2")})
    assert [reread_replies(run).withdrawn for _ in range(2)] == [4, 0]


def test_batch_results_are_doubted_and_outlast_a_slow_pattern(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("judgeaudit.judging.unread_replies.TIME_LIMIT", 0.02)
    (tmp_path / "items.json").write_text(json.dumps(items(7)))
    (tmp_path / "r.yaml").write_text(json.dumps(rubric(score_pattern=r"(?:^(?:a|aa)+|: )(\d)")))
    cli.json(*shlex.split("batch write items.json --rubric r.yaml --judge vllm:m --run run.db --out batch"))
    replies = ["[THINK]Score: 2[/THINK]Score: 4", "Maximum score: 5", *["a" * 90] * 5]
    requests = map(json.loads, (tmp_path / "batch/requests-001.jsonl").read_text().splitlines())
    lines = [
        json.dumps({"custom_id": each["custom_id"], "response": {"status_code": 200, "body": chat(reply).body}})
        for each, reply in zip(requests, replies, strict=True)
    ]
    (tmp_path / "results.jsonl").write_text("\n".join(lines))
    result = cli.json("batch", "read", "results.jsonl", "--run", "run.db")
    assert scores("run.db") == [4, *["unparsed"] * 6]
    assert "took too long on 5 of 7" in result["problems"][-1]
