import json
import shlex
from pathlib import Path

import pytest

from judgeaudit import InputError, RunStopped, audit_judge
from judgeaudit.advice import worded_by
from judgeaudit.cli.flags import FlagWording
from judgeaudit.judging.params import parse_params
from tests.support.scoring import items, query, rubric
from tests.support.server import claude, failure

EFFORT = {"reasoning_effort": "low"}


@pytest.fixture
def flags(server, cli):
    Path("items.json").write_text(json.dumps(items(1)))
    Path("r.yaml").write_text(json.dumps(rubric()))
    return f"items.json --rubric r.yaml --judge openai:m --run run.db --base-url {server.url}".split()


def test_fields_are_sent_and_make_another_judge_only_when_given(server, score, run):
    plain = score()
    assert score(params={}).requests == 0 and '"params":{}' in query(run, "SELECT setup FROM runs")[0][0]
    tuned = score(params=EFFORT | {"stop": ("a", "b")})
    assert server.requests[1].body == server.requests[0].body | EFFORT | {"stop": ["a", "b"]}
    assert tuned.provenance.judge_hash != plain.provenance.judge_hash
    assert score(params={"stop": ["a", "b"]} | EFFORT).requests == 0
    assert audit_judge(run).judges[0].provenance.params == EFFORT | {"stop": ["a", "b"]}


def test_each_command_takes_the_flag(server, cli, flags):
    given = ["--param", 'reasoning_effort="low"', "--param", "top_p=0.5"]
    cli.json("batch", "write", *flags, *given, "--out", "out")
    cli.json("batch", "release", "out/requests-001.jsonl", "--run", flags[flags.index("--run") + 1])
    assert 'reasoning_effort="low", top_p=0.5' in " ".join(cli("score", *flags, *given).stdout.split())
    assert json.loads(Path("out/requests-001.jsonl").read_text())["body"] == server.requests[0].body
    assert not cli.json("probe", *flags, *given, "--probe", "empty")["notes"]
    assert all(request.body["top_p"] == 0.5 for request in server.requests)
    assert "top_p: 0.5 for the scores" in cli.json("probe", *flags, "--probe", "empty")["notes"][0]


def test_an_object_is_merged_with_the_requests_own(server, score):
    server.respond = lambda request: claude("Score: 4")
    score(judge="anthropic:m", params={"output_config": {"effort": "low"}})
    assert server.requests[0].body["output_config"].keys() == {"format", "effort"}


def test_a_refused_field_beside_the_schema_is_not_taken_for_the_schema(server, score):
    server.respond = lambda request: failure(400, "output_config.effort: not supported")
    with pytest.raises(RunStopped, match="refuses a setting"):
        score(3, judge="anthropic:m", params={"output_config": {"effort": "low"}}, concurrency=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("judge", "params", "cause"),
    [
        ("openai:m", {"model": "other"}, "`judge`"),
        ("openai:m", {"temperature": 1}, "`temperature`"),
        ("openai:m", {"n": 3}, "`repeats`"),
        ("openai:m", {"max_completion_tokens": 3}, "`max_tokens`"),
        ("openai:m", {"stream": True}, "stream"),
        ("openai:m", {"response_format": {"type": "text"}}, "response_format"),
        ("anthropic:m", {"output_config": None}, "output_config"),
        ("ollama:m", {"truncate": True}, "truncate"),
        ("ollama:m", {"options": {"num_predict": 3}}, "`max_tokens`"),
        ("ollama:m", {"options.num_ctx": 3}, "JSON object"),
        ("openrouter:m", {"provider": {"allow_fallbacks": True}}, "provider.allow_fallbacks"),
        ("openai:m", {"top_p": float("nan")}, "not JSON"),
        ("openai:m", {"stop": {"a"}}, "not JSON"),
    ],
)
def test_a_field_that_would_break_the_request_is_refused_before_anything_is_written(score, run, judge, params, cause):
    with pytest.raises(InputError, match=cause):
        score(judge=judge, params=params, max_tokens=9)
    assert not run.exists()


@pytest.mark.parametrize(
    "flag",
    [
        'api_key="hunterhunter"',
        "api_key=hunterhunter",
        'extra_headers={"Authorization": "hunterhunter"}',
        'user="sk-hunterhunter0123456789"',
        'metadata={"notes": ["a hunterhunter-from-env"]}',
        'user="hunterhunter-in-url"',
        "sk-hunterhunter",
    ],
)
def test_a_secret_is_neither_stored_nor_shown(cli, flags, server, monkeypatch, flag):
    monkeypatch.setenv("ACME_TOKEN", "hunterhunter-from-env")
    result = cli("score", *flags, "--base-url", f"{server.url}?code=hunterhunter-in-url", "--param", flag)
    assert result.exit_code == 2 and "hunter" not in result.stderr and not Path("run.db").exists()


@pytest.mark.parametrize("given", [["a"], ["=1"], ["a="], ["a={b"], ["a=True"], ["a=1", "a=2"]])
def test_a_flag_that_cannot_be_read(given):
    with worded_by(FlagWording()), pytest.raises(InputError, match="--param") as caught:
        parse_params(given)
    assert "'a=" not in str(caught.value)


def test_the_hint_for_a_bare_word_works_when_pasted():
    with worded_by(FlagWording()), pytest.raises(InputError) as caught:
        parse_params(["reasoning_effort=low"])
    assert parse_params(shlex.split(str(caught.value).rpartition("--param")[2])) == EFFORT
