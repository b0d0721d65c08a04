"""The backend `litellm`, through LiteLLM itself, against a server on loopback."""

import asyncio
import hashlib
import hmac
import json
import math
import os
import re
import socket
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import quote

import pytest

from judgeaudit import load_judge, tune_rubric
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.clouds import backend, writer
from judgeaudit.judging.cost import Tokens, price_for
from tests.support import clouds, scoring
from tests.support.calls import LONG, ask, calls, item_with
from tests.support.checklists import CHECKLIST
from tests.support.clouds import TEXT, aws_error, claude_tool, converse, converse_tool, gemini, response
from tests.support.logprobs import entries_of, in_json, weighing
from tests.support.scoring import query
from tests.support.server import Response, chat, claude, failure, serving
from tests.support.tables import write
from tests.support.traces import PNG, with_image

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("litellm"), reason="The litellm extra is missing")]

BEDROCK = "litellm:bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0"
NOVA = "litellm:bedrock/amazon.nova-pro-v1:0"
GEMINI = "litellm:vertex_ai/gemini-2.5-pro"
CLAUDE = "litellm:vertex_ai/claude-sonnet-4-5@20250929"
RESPONSES = "litellm:openai/responses/gpt-4.1"
AZURE = "litellm:azure/gpt-4.1"
AZURE_RESPONSES = "litellm:azure/responses/gpt-4.1"
GOOD = {
    BEDROCK: converse(),
    NOVA: converse_tool(),
    GEMINI: gemini(),
    CLAUDE: claude_tool(),
    RESPONSES: response(),
    AZURE: chat(TEXT),
    AZURE_RESPONSES: response(),
}
_SETTINGS = ("AWS_", "GOOGLE_", "VERTEX", "CLOUD_ML_", "AZURE_", "LITELLM_")


@pytest.fixture(scope="module")
def signed_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clouds")
    with clouds.accounts(folder) as variables:
        yield folder, variables


@pytest.fixture(scope="module")
def shared_worker():
    worker = writer.Worker()
    yield worker
    writer.Worker.close(worker)


@pytest.fixture(autouse=True)
def _on_loopback(signed_in, shared_worker, monkeypatch):
    """Signs in, and fails a test in which either process tried another host. Tests share one import of LiteLLM."""
    folder, variables = signed_in
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    asyncio.run(shared_worker.answer({}))  # which starts it, before a test changes any variable
    monkeypatch.setattr(backend, "Worker", lambda: shared_worker)
    monkeypatch.setattr(shared_worker, "close", lambda: None)
    refused, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def allow(host):
        if host != "127.0.0.1":
            refused.append(host)
            raise OSError("Only loopback may be reached.")

    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **named: allow(host) or look_up(host, *rest, **named)
    )
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: allow(address[0]) or connect(self, address))
    yield
    assert refused == []
    assert (folder / "refused.txt").read_text() == ""
    assert "litellm" not in sys.modules


@pytest.fixture
def own_worker(monkeypatch):
    """For a test that changes the variables which LiteLLM's process reads."""
    monkeypatch.setattr(backend, "Worker", writer.Worker)


@pytest.fixture
def judge(score, server):
    """Scores items with a judge whose server gives these responses in turn, and then the last one again."""

    def judge(name, *responses, items=1, **options):
        responses, earlier = responses or [GOOD[name]], len(server.requests)
        server.respond = lambda request: responses[min(request.number - earlier, len(responses)) - 1]
        return score(items, judge=name, **{"base_url": server.root, **options})

    return judge


@pytest.mark.parametrize("name", GOOD)
def test_a_loaded_judge_sends_the_same_bytes(judge, server, name):
    judge(name, max_tokens=300)
    with load_judge(scoring.rubric(), name, base_url=server.root, max_tokens=300) as loaded:
        assert loaded.grade(scoring.items(1)[0]).scores == {"good": 4}
    by_score, by_grade = server.requests
    assert (by_grade.path, by_grade.content) == (by_score.path, by_score.content)


def stored(run, columns):
    return query(run, f"SELECT {columns} FROM attempts ORDER BY id")


def signature_of(request):
    """AWS's published algorithm, on what the server received."""
    scope, names = re.search(r"Credential=\w+/(\S+), SignedHeaders=(\S+),", request.headers["authorization"]).groups()
    signed = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    body = hashlib.sha256(json.dumps(request.body).encode()).hexdigest()
    canonical = hashlib.sha256("\n".join(["POST", quote(request.path), "", signed, names, body]).encode()).hexdigest()
    key = f"AWS4{clouds.AWS_SECRET}".encode()
    for part in (*scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, canonical])):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("name", GOOD)
def test_a_reply_is_scored_with_its_usage_and_cost(judge, server, run, name):
    assert judge(name, max_tokens=300, temperature=0.25).scored == 1
    (request,) = server.requests
    assert stored(run, "score, input_tokens, cached_tokens, output_tokens") == [("4", 120, 64, 9)]
    assert stored(run, "cost")[0][0] > 0
    assert all(part in json.dumps(request.body) for part in ("Answer 0.", "Is it good?", ": 300", ": 0.25", "enum"))


@pytest.mark.parametrize("name", [BEDROCK, "litellm:bedrock/arn:aws:bedrock:eu-west-1:123456789012:a-profile/b"])
def test_bedrock_gets_a_signature_that_holds(judge, server, signed_in, name):
    headers = {"x-team": "search", "x-amzn-bedrock-trace": "ENABLED"}
    judge(
        name, converse(), items=[{"id": "a", "output": "Grüße 你好"}], headers=headers, base_url=f"{server.root}/aws/"
    )
    (request,) = server.requests
    assert request.path == f"/aws/model/{quote(name.partition('/')[2], safe='')}/converse"
    assert re.search(rf"={clouds.AWS_KEY}/\d+/eu-west-1/bedrock/.*x-amzn-bedrock", request.headers["authorization"])
    assert request.headers["authorization"].endswith(f"Signature={signature_of(request)}")
    assert request.headers.items() >= (headers | {"x-amz-security-token": clouds.AWS_SESSION}).items()
    assert "worker.py" in (signed_in[0] / "guarded.txt").read_text()


@pytest.mark.parametrize(
    ("name", "path", "token"),
    [
        (GEMINI, "/v1/projects/acme/locations/europe-west4/publishers/google/models/gemini-2.5-pro:", "google"),
        (CLAUDE, "/v1/projects/acme/locations/europe-west4/publishers/anthropic/models/claude-sonnet-4-5@", "google"),
        (AZURE, "/openai/v1/chat/completions", "entra"),
        (AZURE_RESPONSES, "/openai/v1/responses", "entra"),
    ],
)
def test_the_clouds_own_login_is_used(judge, server, name, path, token):
    judge(name, base_url=f"{server.root}/gateway")
    (request,) = server.requests
    assert request.path.startswith(f"/gateway{path}")
    assert request.headers["authorization"] == f"Bearer made-up-{token}-0001"
    assert "for-openai-alone" not in str(request.headers)


@pytest.mark.parametrize(
    ("name", "variable", "sent"),
    [
        (BEDROCK, "AWS_BEARER_TOKEN_BEDROCK", {"authorization": "Bearer a-key-0001"}),
        (RESPONSES, "OPENAI_API_KEY", {"authorization": "Bearer a-key-0001"}),
        (AZURE_RESPONSES, "AZURE_OPENAI_API_KEY", {"api-key": "a-key-0001"}),
    ],
)
def test_a_key_is_sent_alone(judge, server, monkeypatch, name, variable, sent):
    monkeypatch.setenv(variable, "a-key-0001")
    judge(name)
    assert {
        each: value for each, value in server.requests[0].headers.items() if re.search("auth|key|tok", each)
    } == sent


@pytest.mark.parametrize("name", GOOD)
def test_a_token_that_expires_is_fetched_again(score, server, run, tmp_path, monkeypatch, name):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "acme")
    count = tmp_path / "count"

    def respond(request):
        is_good = request.headers["authorization"] == f"Bearer fetched-token-{1 if request.number == 1 else 2}"
        return GOOD[name] if is_good else failure(401, f"{request.headers['authorization']} has expired")

    server.respond, command = respond, f"echo >> {count}; echo fetched-token-$(grep -c '' {count})"
    options = {"token_command": command, "headers": {"x-team": "search"}, "concurrency": 1}
    assert score(3, judge=name, base_url=server.root, **options).scored == 3
    assert [request.headers["x-team"] for request in server.requests] == ["search"] * 4
    assert not re.search("made.up|placeholder", str([request.headers for request in server.requests]))
    assert b"fetched-token" not in run.read_bytes()


@pytest.mark.parametrize(
    ("name", "reply", "status"),
    [
        (BEDROCK, converse(stop="max_tokens"), "truncated"),
        (BEDROCK, converse(stop="guardrail_intervened"), "refused"),
        (BEDROCK, converse(stop="content_filtered"), "refused"),
        (BEDROCK, converse(stop="model_context_window_exceeded"), "too_long"),
        (BEDROCK, converse(stop="malformed_model_output"), "error"),
        (BEDROCK, converse(stop="a_new_reason"), "error"),
        (BEDROCK, converse(""), "unparsed"),
        (BEDROCK, aws_error(400, "Input is too long for requested model."), "too_long"),
        (NOVA, aws_error(400, "Too many input tokens. Max input tokens: 8192"), "too_long"),
        (NOVA, aws_error(400, "Malformed input request: expected maxLength: 42000, actual: 50000"), "too_long"),
        (GEMINI, gemini(finish="IMAGE_SAFETY"), "refused"),
        (RESPONSES, response(status="failed", error={"code": "misalignment_policy_violation"}), "refused"),
        (NOVA, aws_error(424, "The model produced an invalid sequence as part of ToolUse."), "error"),
        (NOVA, converse_tool(stop="max_tokens"), "truncated"),
        (NOVA, converse_tool(stop="malformed_tool_use"), "error"),
        (NOVA, converse_tool("search"), "error"),
        (NOVA, converse_tool(uses=2), "error"),
        (GEMINI, gemini(finish="MAX_TOKENS"), "truncated"),
        (GEMINI, gemini(finish="SAFETY"), "refused"),
        (GEMINI, gemini(finish="MALFORMED_RESPONSE"), "error"),
        (GEMINI, gemini(finish="FINISH_REASON_UNSPECIFIED"), "error"),
        (GEMINI, gemini(finish=None), "error"),
        (GEMINI, gemini(""), "unparsed"),
        (GEMINI, Response({"promptFeedback": {"blockReason": "JAILBREAK"}}), "refused"),
        (GEMINI, failure(400, "The input token count (9) exceeds the maximum number of tokens allowed"), "too_long"),
        (CLAUDE, claude_tool("max_tokens"), "truncated"),
        (CLAUDE, claude(TEXT, "refusal"), "refused"),
        (CLAUDE, claude(TEXT, "pause_turn"), "unparsed"),
        (RESPONSES, response(status="incomplete", reason="max_output_tokens"), "truncated"),
        (RESPONSES, response(status="incomplete", reason="content_filter"), "refused"),
        (RESPONSES, response(status="incomplete", reason="reasoning_deadline_exceeded"), "error"),
        (RESPONSES, response(status="incomplete"), "error"),
        (RESPONSES, response(status="in_progress"), "error"),
        (RESPONSES, response(status="failed", error={"code": "invalid_prompt", "message": "No."}), "refused"),
        (RESPONSES, response(part={"type": "refusal", "refusal": TEXT}), "refused"),
        (RESPONSES, response(""), "unparsed"),
        (RESPONSES, failure(400, "Your input is too large.", code="context_length_exceeded"), "too_long"),
        (AZURE, chat(TEXT, "length"), "truncated"),
        (AZURE, failure(400, "The prompt was blocked.", code="content_filter"), "refused"),
    ],
)
def test_a_failed_call_is_no_score(judge, server, run, name, reply, status):
    assert judge(name, reply).scored == 0
    assert stored(run, "status, score") == [(status, None)]
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", GOOD)
def test_each_attempt_is_one_request(judge, server, run, name):
    troubles = [None, aws_error(503, "Busy."), Response("<html>"), aws_error(429, "Slow.", {"retry-after": "0.2"})]
    assert judge(name, *troubles, GOOD[name]).scored == 1
    assert stored(run, "status") == [("error",)] * 4 + [("ok",)]
    *_, throttled, last = server.requests
    assert last.number == 5
    assert last.at - throttled.at >= 0.2


@pytest.mark.parametrize(
    ("name", "reply", "words"),
    [
        (BEDROCK, aws_error(403, "The security token included in the request is expired"), "Access was refused"),
        (BEDROCK, aws_error(403, "User: a is not authorized to perform: bedrock:InvokeModel"), "cloud login"),
        (BEDROCK, aws_error(400, "Operation not allowed"), "Ask for access"),
        (BEDROCK, aws_error(404, "Model use case details have not been submitted."), "Ask for access"),
        (BEDROCK, aws_error(400, "The maximum tokens you requested exceeds the model limit"), "lower `max_tokens"),
        (BEDROCK, aws_error(429, "Too many tokens per day, please wait before trying again."), "quota for the day"),
        (BEDROCK, aws_error(400, "The provided model identifier is invalid."), "check the model's name"),
        (BEDROCK, aws_error(307, "Moved.", {"location": "/elsewhere"}), "redirects"),
        (GEMINI, Response({"error": {"message": "No billing.", "status": "PERMISSION_DENIED"}}, 403), "was refused"),
        (CLAUDE, failure(404, "Publisher Model was not found."), "does not serve"),
        (RESPONSES, failure(429, "No credit is left.", type="insufficient_quota"), "is spent"),
        (AZURE, failure(401, "The principal lacks a role."), "Access was refused"),
    ],
)
def test_a_fault_of_the_whole_run_stops_it(judge, server, name, reply, words):
    with pytest.raises(RunStopped, match=words):
        judge(name, reply, items=3, concurrency=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", [BEDROCK, GEMINI, CLAUDE, AZURE])
def test_credentials_that_the_server_repeats_are_hidden(score, server, run, name):
    def respond(request):
        echo = " ".join(request.headers.get(each, "") for each in ("x-amz-security-token", "authorization"))
        good = json.dumps(GOOD[name].body).replace("Because.", echo)
        return [aws_error(500, f"{clouds.AWS_SECRET} {echo}"), Response(good), aws_error(401, echo)][request.number - 1]

    server.respond = respond
    with pytest.raises(RunStopped, match="hidden") as stop:
        score(2, judge=name, base_url=server.root, concurrency=1)
    assert stored(run, "status") == [("error",), ("ok",)]
    assert not re.search(b"(?i)made.?up", str(stop.value).encode() + run.read_bytes())


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        (RESPONSES, {"params": {"seed": 3}}, 'would not send "seed"'),
        (GEMINI, {"params": {"thinking_levle": 1}}, 'would not send "thinking_levle"'),
        (GEMINI, {"params": {"mock_response": TEXT}}, 'would not send "mock_response"'),
        (BEDROCK, {"params": {"fallbacks": ["bedrock/other"]}}, 'would not send "fallbacks"'),
        (BEDROCK, {"params": {"drop_params": True, "seed": 1}}, 'would not send "drop_params"'),
        (BEDROCK, {"params": {"model_id": "other"}}, 'would not send "model_id"'),
        (NOVA, {"params": {"seed": 3}}, "refuses a setting.*seed"),
        (RESPONSES, {"max_tokens": 5}, "would not send `max_tokens=5`"),
        (RESPONSES, {"params": {"extra_body": {"truncation": "auto"}}}, "cut the prompt"),
        ("litellm:bedrock/us.anthropic.claude-opus-4-7", {"temperature": 0}, "refuses a setting.*temperature"),
        ("litellm:bedrock/invoke/mistral.mistral-7b-instruct-v0:2", {}, "bedrock/converse/MODEL"),
    ],
)
def test_what_would_not_be_sent_as_asked_stops_the_run_before_any_call(judge, server, name, options, words):
    with pytest.raises(RunStopped, match=words) as stop:
        judge(name, converse(), **options)
    assert "drop_params = True" not in str(stop.value)
    assert server.requests == []


@pytest.mark.parametrize(
    ("name", "params", "sent"),
    [
        (BEDROCK, {"service_tier": "flex", "top_k": 3}, ['"serviceTier": {"type": "flex"}', '"top_k": 3']),
        (BEDROCK, {"guardrailConfig": {"guardrailIdentifier": "g", "guardrailVersion": "1"}}, ["guardrailVersion"]),
        (GEMINI, {"seed": 7, "service_tier": "flex"}, ['"seed": 7', 'request-type": "flex"']),
        ("litellm:openai/gpt-5-pro", {"reasoning_effort": "high"}, ['"effort": "high"', '"store": false']),
        (AZURE_RESPONSES, {}, ['"store": false']),
        (CLAUDE, {}, ['"max_tokens": 8192']),
    ],
)
def test_parameters_reach_the_model(judge, server, name, params, sent):
    assert judge(name, GOOD.get(name, response()), params=params).scored == 1
    assert [
        each for each in sent if each not in json.dumps([server.requests[0].body, server.requests[0].headers])
    ] == []


def test_a_prompt_that_would_be_altered_is_not_sent(judge, server, run):
    assert judge(AZURE, params={"extra_body": {"messages": [{"role": "user", "content": "Hello"}]}}).failed == 1
    assert "whole prompt" in stored(run, "explanation")[0][0]
    assert server.requests == []


def test_a_prompt_past_the_context_is_sent_whole(judge, server):
    long = "word " * 20_000 + "end"
    judge("litellm:bedrock/meta.llama3-8b-instruct-v1:0", converse(), items=[{"id": "a", "output": long}])
    assert long in json.dumps(server.requests[0].body)


def test_a_model_without_tools_is_asked_for_plain_json(judge, server, run):
    assert judge(NOVA, aws_error(400, "This model doesn't support tool use."), converse()).scored == 1
    assert ["toolConfig" in request.body for request in server.requests] == [True, False]
    assert stored(run, "output_mode")[-1] == ("plain_json",)


@pytest.mark.parametrize("name", GOOD)
def test_images_are_sent(judge, server, name):
    assert judge(name, items=[with_image()]).scored == 1
    assert PNG in json.dumps(server.requests[0].body)


def weighed_by(name):
    reply = weighing(*in_json({"4": 0.75, "3": 0.25}, "}"))
    text, entries = reply.body["choices"][0]["message"]["content"], entries_of(reply)
    if name == RESPONSES:
        return response(part={"type": "output_text", "text": text, "logprobs": entries})

    def candidate(each):
        return {"token": each["token"]} | ({"logProbability": each["logprob"]} if each["logprob"] else {})

    top = [{"candidates": list(map(candidate, each["top_logprobs"]))} for each in entries]
    result = {"chosenCandidates": list(map(candidate, entries)), "topCandidates": top}
    return gemini(text, logprobsResult=result) if name == GEMINI else reply


@pytest.mark.parametrize(
    ("name", "asked"), [(GEMINI, "responseLogprobs"), (RESPONSES, "output_text.logprobs"), (AZURE, "top_logprobs")]
)
def test_probabilities(judge, server, run, name, asked):
    judge(name, weighed_by(name), probabilities=True)
    assert asked in json.dumps(server.requests[0].body)
    assert math.isclose(json.loads(stored(run, "probabilities")[0][0])["3"], 0.25, abs_tol=1e-4)


@pytest.mark.parametrize("name", [BEDROCK, CLAUDE, "litellm:openai/gpt-5-pro"])
def test_a_model_without_probabilities_still_scores(judge, server, name):
    result = judge(name, GOOD.get(name, response()), probabilities=True)
    assert (result.scored, len(server.requests)) == (1, 1)
    assert "probabilities" in " ".join(result.notes)


@pytest.mark.parametrize(("name", "budget"), [(BEDROCK, 0.01), (GEMINI, 0.005), (RESPONSES, 0.01)])
def test_the_list_price_keeps_a_run_within_its_budget(judge, run, name, budget):
    with pytest.raises(RunStopped, match="one more call could pass"):
        judge(name, items=100, max_cost=budget, max_tokens=50)
    assert 0 < sum(cost for (cost,) in stored(run, "cost")) <= budget


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        (BEDROCK, converse(serviceTier={"type": "priority"})),
        (GEMINI, gemini(traffic="ON_DEMAND_PRIORITY")),
        (RESPONSES, response(service_tier="priority")),
    ],
)
def test_a_reply_on_another_tier_is_not_given_the_standard_price(judge, run, name, reply):
    judge(name, GOOD[name], reply, items=2, concurrency=1)
    (_, standard), (finish, cost) = stored(run, "finish_reason, cost")
    assert finish.endswith("(service_tier=priority)")
    assert cost is None or cost > standard


def price_of(name, tokens):
    price = price_for(backend_for(name, Options(offline=True)).setup, None)
    return price and price(tokens)


def test_vertex_is_not_given_the_gemini_apis_lower_price():
    assert price_of(GEMINI, Tokens(1000, 1000)) == pytest.approx((1.25 + 10) / 1000)
    assert price_of(GEMINI, Tokens(300_000, 1000)) == pytest.approx((300 * 2.5 + 15) / 1000)


@pytest.mark.parametrize(
    ("name", "variable", "cheap", "dear"),
    [(CLAUDE, "GOOGLE_CLOUD_LOCATION", "global", "europe-west4"), (NOVA, "AWS_REGION", "us-east-1", "eu-west-2")],
)
def test_the_price_follows_the_region(monkeypatch, name, variable, cheap, dear):
    monkeypatch.setenv(variable, cheap)
    lowest = price_of(name, Tokens(1000, 1000))
    monkeypatch.setenv(variable, dear)
    assert price_of(name, Tokens(1000, 1000)) > 1.09 * lowest > 0


def test_a_model_or_a_speed_that_the_cloud_does_not_list_has_no_price(judge, run):
    assert price_of("litellm:vertex_ai/gemini-2.5-pro-of-our-own", Tokens(1000, 1000)) is None
    standard, fast = (converse(performanceConfig={"latency": each}) for each in ("standard", "optimized"))
    judge(BEDROCK, standard, fast, items=2, concurrency=1)
    assert stored(run, "cost IS NULL") == [(0,), (1,)]


@pytest.mark.parametrize("name", ["litellm:openai/responses/gpt-5.6", "litellm:azure/gpt-5.6"])
def test_cache_writes_are_declined_unless_the_server_refuses_that(judge, server, run, name):
    good = response() if "responses" in name else chat(TEXT)
    assert judge(name, failure(400, "Unknown parameter: prompt_cache_options"), good).scored == 1
    assert [request.body.get("prompt_cache_options") for request in server.requests] == [{"mode": "explicit"}, None]
    assert stored(run, "status") == [("error",), ("ok",)]


def test_a_writer_at_another_cloud_gets_neither_the_judges_address_nor_its_token(server, run, monkeypatch):
    server.respond = lambda request: converse(json.dumps({"explanation": "Fine.", "score": "pass"}))
    labels = [{"id": f"q{n}", "score": "pass" if n % 2 else "fail"} for n in range(80)]
    options = {"base_url": server.root, "token_command": "echo for-bedrock", "writer": RESPONSES, "rounds": 1}
    with serving(lambda request: response()) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        tune_rubric(scoring.items(80), scoring.rubric({"type": "binary"}), BEDROCK, labels, run=run, **options)
    assert {request.headers["authorization"] for request in other.requests} == {"Bearer for-openai-alone"}


@pytest.mark.parametrize(
    ("name", "variables", "address"),
    [
        (BEDROCK, {}, "https://bedrock-runtime.eu-west-1.amazonaws.com"),
        ("litellm:bedrock/arn:aws:bedrock:us-east-2:1:a/b", {}, "https://bedrock-runtime.us-east-2.amazonaws.com"),
        (NOVA, {"AWS_REGION": "eusc-de-east-1"}, "https://bedrock-runtime.eusc-de-east-1.amazonaws.eu"),
        (GEMINI, {}, "https://europe-west4-aiplatform.googleapis.com"),
        (CLAUDE, {"VERTEXAI_LOCATION": "global"}, "https://aiplatform.googleapis.com"),
        (CLAUDE, {"VERTEXAI_LOCATION": "eu"}, "https://aiplatform.eu.rep.googleapis.com"),
        (AZURE, {"AZURE_API_BASE": "https://a.example/openai/v1/responses?api-version=1"}, "https://a.example"),
        (RESPONSES, {}, "https://api.openai.com/v1"),
    ],
)
def test_the_address_is_part_of_the_judge(monkeypatch, name, variables, address):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert backend_for(name, Options(offline=True)).setup.address == address


def test_no_region_is_assumed(monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_REGION")
    monkeypatch.delenv("GOOGLE_CLOUD_LOCATION")
    for name, variable in ((BEDROCK, "AWS_REGION"), (GEMINI, "GOOGLE_CLOUD_LOCATION")):
        with pytest.raises(InputError, match=f"Set {variable} to the region"):
            backend_for(name, Options())
    (tmp_path / "config").write_text("[default]\nregion = ap-south-1\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert ".ap-south-1." in backend_for(BEDROCK, Options()).setup.address


def test_a_model_is_not_moved_to_another_region(judge, server):
    with pytest.raises(RunStopped, match="another region"):
        judge("litellm:vertex_ai/zai-org/glm-4.7-maas", chat(TEXT))
    assert server.requests == []


@pytest.mark.parametrize("name", ["litellm", "litellm:gpt-5", "litellm:bedrock/", "litellm:ollama/smol"])
def test_other_providers_are_refused(name):
    with pytest.raises(InputError, match="litellm:bedrock/MODEL"):
        backend_for(name, Options())


@pytest.mark.usefixtures("own_worker")
def test_without_credentials_the_run_stops(judge, server, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name)
    with pytest.raises(RunStopped, match=r"signed in to the cloud.*credentials"):
        judge(BEDROCK, items=3)
    assert server.requests == []


def test_the_command_prints_only_its_result_and_takes_none_of_litellms_settings(server, tmp_path):
    server.respond = lambda request: claude_tool()
    write(tmp_path / "items.jsonl", scoring.items(2))
    (tmp_path / "rubric.json").write_text(json.dumps(scoring.rubric()))
    (tmp_path / ".env").write_text("VERTEXAI_PROJECT=from-a-file\n")
    (tmp_path / "litellm.py").write_text("raise SystemExit('A file of the user was imported.')")
    command = [sys.executable, "-P", "-m", "judgeaudit", "score", "items.jsonl", "--rubric", "rubric.json", "--json"]
    command += ["--judge", CLAUDE, "--base-url", server.root, "--run", "run.db"]
    variables = os.environ | {"LITELLM_LOG": "DEBUG", "LITELLM_MODE": "DEV"}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=True)
    assert (json.loads(done.stdout)["scored"], done.stderr) == (2, "")
    assert all("/projects/acme/" in request.path for request in server.requests)


@pytest.mark.parametrize(
    ("name", "like", "mark"),
    [
        (BEDROCK, BEDROCK, "cachePoint"),
        (CLAUDE, CLAUDE, "cache_control"),
        ("litellm:azure/gpt-5.6", AZURE, "prompt_cache_breakpoint"),
        ("litellm:openai/responses/gpt-5.6", RESPONSES, "prompt_cache_breakpoint"),
        (GEMINI, GEMINI, None),
        (NOVA, NOVA, None),
    ],
)
def test_a_long_item_is_marked_for_the_cache_before_its_check(server, name, like, mark):
    server.respond = lambda request: GOOD[like]
    call, _ = calls(item_with("It rhymes.", "It scans.", output=LONG), CHECKLIST)
    assert ask(backend_for(name, Options(base_url=server.root)), call)[0].status == "ok"
    sent = json.dumps(server.requests[0].body)
    assert sent.index(LONG) < sent.index(mark) < sent.index("It rhymes.") if mark else "cache" not in sent
