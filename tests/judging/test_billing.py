"""What providers bill beside plain tokens: service tiers, spent budgets, calls that are cut off, and cache writes."""

import json
import threading

import pytest
from openai.types.chat import ChatCompletionContentPartTextParam
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from judgeaudit import InputError, RunStopped, write_batch
from judgeaudit.judging.backends import openai
from tests.support.scoring import items, query, rubric
from tests.support.server import Response, claude, failure, scored

SOL, OPUS = "openai:gpt-5.6-sol", "anthropic:claude-opus-5-5"


def on_tier(tier, usage=(100_000, 1000)):
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return lambda request: Response(scored(4).body | {"usage": counts, "service_tier": tier})


def claude_with(**usage):
    body = claude('{"score": 4}').body
    return lambda request: Response(body | {"usage": {"input_tokens": 1000, "output_tokens": 100, **usage}})


def standard_cost(score, judge, **options):
    return score(judge=judge, name="standard", temperature=0, **options).provenance.cost


@pytest.mark.parametrize(
    ("asked", "served", "times"),
    [
        ("priority", "priority", 2),
        (None, "priority", 2),
        ("fast", None, 2),
        ("flex", "flex", 0.5),
        ("priority", "default", 1),
        ("auto", None, 1),
    ],
)
def test_the_price_follows_the_tier_that_served_the_call(server, score, asked, served, times):
    server.respond = on_tier(None)
    standard = standard_cost(score, SOL)
    server.respond = on_tier(served)
    result = score(judge=SOL, params=asked and {"service_tier": asked})
    assert result.provenance.cost == pytest.approx(times * standard) != 0
    assert any("not billed at the standard price" in note for note in result.notes) == (times != 1)


def test_anthropics_speed_sets_the_price_and_its_priority_tier_has_none(server, score):
    server.respond = claude_with(speed="standard", service_tier="standard")
    standard = standard_cost(score, OPUS)
    server.respond = claude_with(speed="fast", service_tier="standard")
    assert score(judge=OPUS, params={"speed": "fast"}).provenance.cost == pytest.approx(2 * standard) != 0
    server.respond = claude_with(speed="fast", service_tier="priority")
    assert score(judge=OPUS).provenance.cost is None


@pytest.mark.parametrize(("place", "is_standard"), [("global", True), ("not_available", True), ("us", False)])
def test_inference_that_is_kept_in_one_country_is_not_given_the_standard_price(server, score, place, is_standard):
    server.respond = claude_with()
    standard = standard_cost(score, OPUS)
    server.respond = claude_with(inference_geo=place)
    assert (score(judge=OPUS).provenance.cost == standard) == is_standard


@pytest.mark.parametrize(("judge", "tier"), [(SOL, "scale"), (SOL, "Tier 9!"), ("openai:gpt-4o", "flex")])
def test_a_tier_with_no_list_price_is_unknown_and_stops_a_budget_until_a_price_is_given(server, score, judge, tier):
    server.respond = on_tier(tier, (100, 10))
    for _ in range(2):
        with pytest.raises(RunStopped, match=r"service_tier=\w+, whose price is unknown"):
            score(5, judge=judge, max_cost=100)
    assert len(server.requests) == 1
    assert score(2, judge=judge).provenance.cost is None
    assert score(5, judge=judge, max_cost=100, price="1,1").scored == 5


def test_the_estimate_follows_the_tier_asked_for(score):
    def estimate(tier, **options):
        return score(50, judge=SOL, params={"service_tier": tier}, dry_run=True, **options).dry_run.cost

    standard = estimate("default")
    assert [estimate("priority"), estimate("flex")] == pytest.approx([2 * standard, standard / 2], rel=1e-3)
    assert estimate("scale") is None
    with pytest.raises(InputError, match="with service_tier=scale is unknown"):
        estimate("scale", max_cost=1)


@pytest.mark.parametrize("params", [None, {"service_tier": "priority"}])
def test_a_budget_holds_on_the_priority_tier_from_the_first_calls(server, score, run, params):
    server.respond = on_tier("priority", (100, 5000))
    for _ in range(2):
        with pytest.raises(RunStopped, match="`max_cost="):
            score(50, judge=SOL, params=params, max_cost=1, max_tokens=5000)
    ((spent,),) = query(run, "SELECT sum(cost) FROM attempts")
    assert 0.5 < spent <= 1


@pytest.mark.parametrize(
    "spent",
    [
        *(
            failure(status, "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", type="budget_exceeded")
            for status in (400, 401, 402, 422, 429)
        ),
        failure(429, "No.", {"retry-after": "1"}, type="budget_exceeded"),
        failure(400, "ExceededBudget: User=ann over budget. Spend=2, Budget=1"),
        failure(429, "No deployments available - crossed budget: Exceeded budget for provider openai: 2 >= 1"),
        failure(500, "LiteLLM Team: t1, exceeded budget for model=m"),
        failure(429, "Session budget exceeded for session s1."),
        failure(403, "Budget limit exceeded"),
        failure(412, "The API key's usage limit was exceeded"),
        Response({"statusCode": 403, "message": "Token quota is exceeded. Try again in 9 days."}, 403),
        failure(400, "Add credit.", type="insufficient_funds"),
        failure(200, "Budget has been exceeded!"),
    ],
)
def test_a_spent_budget_stops_the_run_which_resumes_once_it_is_raised(server, score, spent):
    server.respond = lambda request: scored(4) if request.number < 4 else spent
    with pytest.raises(RunStopped, match="The quota is spent"):
        score(30, concurrency=1)
    assert len(server.requests) == 4
    server.respond = lambda request: scored(4)
    assert score(30).requests == 27


@pytest.mark.parametrize(
    "other",
    [
        failure(400, "The thinking budget was exceeded."),
        failure(400, "Input is over the token budget."),
        failure(503, "Retry budget exhausted."),
        failure(429, "Quota exceeded for requests per minute.", {"retry-after": "0"}),
        failure(400, "Cannot process: our yearly budget has been exceeded"),
    ],
)
def test_other_budgets_and_an_items_own_words_stop_no_run(server, score, other):
    server.respond = lambda request: other if request.number == 2 else scored(4)
    assert score(items(4, context="Our yearly budget has been exceeded"), concurrency=1).scored >= 3


@pytest.mark.parametrize("fault", ["timeout", "dropped", "gateway"])
def test_a_call_that_is_cut_off_counts_against_the_budget_on_resuming_too(server, score, fault):
    ended = threading.Event()

    def respond(request):
        if fault == "timeout":
            ended.wait(30)
        return failure(504, "Gateway Timeout") if fault == "gateway" else None

    server.respond = respond
    timeout = 0.05 if fault == "timeout" else None
    for _ in range(2):
        with pytest.raises(RunStopped, match=r"Stopped at \$3,"):
            score(10, max_cost=3.5, price="0,1000", max_tokens=1000, timeout=timeout)
    ended.set()
    assert len(server.requests) <= 3


def test_a_call_that_is_turned_away_costs_nothing(server, score):
    server.respond = lambda request: failure(503, "Busy") if request.number <= 3 else scored(4)
    result = score(1, max_cost=1.5, price="0,1000", max_tokens=1000)
    assert (result.scored, result.notes) == (1, [])


def test_a_note_says_that_the_cost_leaves_out_a_call_that_was_cut_off(server, score):
    server.respond = lambda request: None if request.number == 1 else scored(4)
    assert "leaves out 1 request" in score(price="1,1").notes[0]


@pytest.mark.parametrize("judge", [SOL, "openai:gpt-6-luna", "openai:openai/gpt-5.10", "azure:my-gpt-5-6"])
def test_a_model_that_bills_cache_writes_caches_the_rubric_alone(server, score, monkeypatch, judge):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "k")
    score(judge=judge)
    body = server.requests[0].body
    (shared,), item = (message["content"] for message in body["messages"])
    assert body["prompt_cache_options"] == shared["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert "Is it good?" in shared["text"] and isinstance(item, str)
    assert TypeAdapter(ChatCompletionContentPartTextParam).validate_python(shared) == shared
    assert "prompt_cache_options" in TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(body)


@pytest.mark.parametrize(
    "judge",
    ["openai:gpt-5.5", "openai:gpt-5-2025-08-07", "openai:gpt-35-turbo", "openai:gpt-oss-20b", "vllm:gpt-6"],
)
def test_other_models_are_sent_no_cache_field(server, score, judge):
    score(judge=judge)
    assert "prompt_cache" not in json.dumps(server.requests[0].body)


def test_the_users_own_cache_options_stand(server, score):
    score(judge=SOL, params={"prompt_cache_options": {"mode": "implicit"}})
    assert server.requests[0].body["prompt_cache_options"] == {"mode": "implicit"}


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "Unknown parameter: 'prompt_cache_options'."),
        failure(422, "Bad body"),
        failure(500, "prompt_cache"),
    ],
)
def test_a_server_that_refuses_the_cache_fields_is_asked_without_them(server, score, refusal):
    server.respond = lambda request: refusal if "prompt_cache" in json.dumps(request.body) else scored(4)
    result = score(5, judge=SOL, concurrency=1)
    assert (result.scored, len(server.requests), result.provenance.output_modes) == (5, 6, ["json_schema"])
    assert server.requests[1].body["messages"][0] == server.requests[2].body["messages"][0]


def test_a_run_that_was_stored_without_the_cache_fields_resumes_with_no_call(server, score, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(openai, "_FIRST_TO_BILL_CACHE_WRITES", (99, 0))
        score(2, judge=SOL)
    assert score(2, judge=SOL).requests == 0


@pytest.mark.parametrize(("base_url", "has_fields"), [(None, True), ("http://127.0.0.1:1/v1", False)])
def test_only_a_batch_for_openai_itself_has_the_cache_fields(tmp_path, run, base_url, has_fields):
    write_batch(items(1), rubric(), SOL, run=run, out=tmp_path / "out", base_url=base_url)
    assert ("prompt_cache_options" in (tmp_path / "out/requests-001.jsonl").read_text()) == has_fields
