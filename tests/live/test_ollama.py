"""A real server and a model too small to judge. scripts/test-live starts them."""

import json
import os
from pathlib import Path

import pytest

from judgeaudit import load_rubric
from tests.support.logprobs import assert_scores_have_probabilities
from tests.support.scoring import FIVE, query, rubric
from tests.support.traces import with_image

pytestmark = pytest.mark.live

SUMS = [(3 + 5 * n, 4 + 3 * n, n % 2 == 0) for n in range(30)]


@pytest.fixture
def score(cli, monkeypatch):
    for name in ("OPENAI_API_KEY", "OLLAMA_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    Path("rubric.yaml").write_text(json.dumps(rubric({"type": "binary"}, question="Is the sum right?")))

    def score(items, judge, *flags):
        Path("items.json").write_text(json.dumps(items))
        url = os.environ["JUDGEAUDIT_LIVE_URL"] + ("/v1" if judge.startswith("openai") else "")
        command = "score items.json --rubric rubric.yaml --run run.db --temperature 0 --concurrency 2 --json"
        return cli(*command.split(), "--judge", judge, "--base-url", url, *flags)

    return score


def test_scores_through_both_routes_and_is_not_trusted(score, cli):
    items = [{"id": str(a), "input": f"{a} + {b}?", "output": str(a + b + (0 if right else 7))} for a, b, right in SUMS]
    labels = [{"id": str(a), "score": "pass" if right else "fail"} for a, _, right in SUMS]
    Path("labels.json").write_text(json.dumps(labels))
    for judge, size in (("ollama:smol", 30), ("openai:smol", 8)):
        flags = ("--max-tokens", 60, "--sample", size)
        result = json.loads(score(items, judge, *flags).stdout)
        assert result["judgments"] == result["requests"] == size
        assert result["scored"] >= size / 2
        assert {failure["status"] for failure in result["failures"]} <= {"truncated"}
        assert json.loads(score(items, judge, *flags).stdout)["requests"] == 0
    usage = "SELECT DISTINCT served_model LIKE 'smol%', input_tokens > 50, output_tokens > 0 FROM attempts"
    assert query("run.db", usage) == [(1, 1, 1)]
    judges = cli.json("audit", "run.db", "--human", "labels.json")["judges"]
    assert len(judges) == 2 and all(judge["verdict"] != "trust" for judge in judges)


def test_anthropics_route_gives_text_a_stop_reason_and_usage(score):
    score([{"id": "a", "input": "2 + 2?", "output": "4"}], "anthropic:smol", "--max-tokens", 80)
    ((reply, stop, status, sent, written),) = query(
        "run.db", "SELECT reply, finish_reason, status, input_tokens, output_tokens FROM attempts"
    )
    assert reply.strip() and sent > 50 and 0 < written <= 80
    assert (stop, status == "truncated") in {("end_turn", False), ("max_tokens", True)}


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_an_overlong_prompt_is_never_scored(score, provider):
    long = [{"id": "long", "output": "one two three " * 1000}]
    result = json.loads(score(long, f"{provider}:smol", "--max-tokens", 3).stdout)
    assert ([failure["status"] for failure in result["failures"]], result["requests"]) == (["too_long"], 1)


@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
def test_a_cut_reply_is_truncated(score, provider):
    result = json.loads(score([{"id": "a", "output": "4"}], f"{provider}:smol", "--max-tokens", 3).stdout)
    assert [failure["status"] for failure in result["failures"]] == ["truncated"]


@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
def test_an_unknown_model_stops_the_run(score, provider):
    result = score([{"id": "a", "output": "4"}], f"{provider}:absent")
    assert result.exit_code == 1 and "model's name" in result.stderr


@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
def test_a_model_without_vision_is_refused_before_any_call(score, provider):
    result = score([with_image()], f"{provider}:smol")
    assert (result.exit_code, "takes no images" in result.stderr, Path("run.db").exists()) == (2, True, False)


@pytest.mark.parametrize("provider", ["ollama", "openai"])
@pytest.mark.parametrize("scale", [{"type": "binary"}, FIVE], ids=["binary", "five"])
def test_every_score_has_probabilities(score, provider, scale):
    Path("rubric.yaml").write_text(json.dumps(rubric(scale, question="Is the sum right?")))
    items = [{"id": str(n), "input": f"{n} + 4?", "output": str(n + 4)} for n in range(4)]
    result = json.loads(score(items, f"{provider}:smol", "--max-tokens", 80, "--probabilities").stdout)
    assert result["requests"] == 4
    assert_scores_have_probabilities("run.db", at_least=2)


def test_anthropics_route_scores_without_probabilities(score):
    item = {"id": "a", "input": "2 + 2?", "output": "4"}
    result = json.loads(score([item], "anthropic:smol", "--max-tokens", 20, "--probabilities").stdout)
    assert result["requests"] == 1 and "No probabilities are recorded" in result["notes"][0]


def test_tune_and_its_writer_work_over_the_wire(score, cli):
    """The model is too small to learn, so nothing is asked of the gain."""
    sums = [(n, 2 * n + 1, n % 2 == 0) for n in range(44)]
    items = [{"id": str(a), "input": f"{a} + {b}?", "output": str(a + b + (0 if right else 7))} for a, b, right in sums]
    Path("items.json").write_text(json.dumps(items))
    Path("labels.json").write_text(json.dumps([{"id": str(a), "score": right} for a, _, right in sums]))
    command = "tune items.json --rubric rubric.yaml --human labels.json --run run.db --out tuned.yaml --rounds 1"
    models = "--judge ollama:smol --writer ollama:smol --temperature 0 --max-tokens 60 --concurrency 2 --base-url"
    arguments = *command.split(), *models.split(), os.environ["JUDGEAUDIT_LIVE_URL"]
    result = cli.json(*arguments)
    assert result["criteria"][0]["candidates"] >= 1 and result["criteria"][0]["before"]["n"] > 5
    drafts = "SELECT status FROM attempts JOIN judgments USING (key) WHERE criterion = '(guidance)'"
    assert query("run.db", drafts) in ([("unparsed",)], [("ok",)], [("truncated",)], [("too_long",)])
    assert load_rubric("tuned.yaml").criteria[0].question == "Is the sum right?"
    assert cli.json(*arguments)["requests"] == 0
