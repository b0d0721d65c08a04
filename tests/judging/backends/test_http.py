import pytest

from judgeaudit.core.item import Item
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.prompt import Call, criterion_prompt
from tests.support.scoring import items, query, rubric
from tests.support.server import Response, chat, failure, scored, serving

KEY = "sk-test-0123456789"


def test_sends_a_schema_and_only_the_settings_given(server, score):
    score()
    score(temperature=0, max_tokens=50)
    plain, tuned = server.requests
    assert plain.path == "/v1/chat/completions" and "authorization" not in plain.headers
    assert set(plain.body) == {"model", "messages", "response_format"}
    schema = plain.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["score"]["enum"] == [1, 2, 3, 4, 5]
    assert tuned.body == plain.body | {"temperature": 0, "max_tokens": 50}


def test_openai_itself_needs_a_key_and_takes_the_newer_cap(monkeypatch):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        backend_for("openai:m", Options())
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    loaded = load_rubric(rubric())
    call = Call(criterion_prompt(loaded, loaded.criteria[0]), Item(id="q", output="x"))
    body = backend_for("openai:m", Options(max_tokens=9)).request_body(call)
    assert body["max_completion_tokens"] == 9 and "max_tokens" not in body


def test_an_attempt_keeps_its_reply_and_usage(server, score, run):
    server.respond = lambda request: chat("Score: 4")
    score()
    columns = "reply, served_model, input_tokens, cached_tokens, output_tokens, cost, latency > 0"
    assert query(run, f"SELECT {columns} FROM attempts") == [("Score: 4", "served-1", 120, 64, 9, None, 1)]


def test_korean_and_lone_surrogates(server, score):
    server.respond = lambda request: scored(4, "bad \ud800")
    assert score(items(1, output="서울 \ud83d")).scored == 1
    assert "서울 \ufffd" in server.requests[0].prompt


@pytest.mark.parametrize(
    ("response", "status", "cause"),
    [
        (chat("1", "length"), "truncated", "max_tokens"),
        (chat(None, "length"), "truncated", "max_tokens"),
        (chat(None), "unparsed", "max_tokens"),
        (chat(None, refusal="I won't."), "refused", "I won't."),
        (Response({"choices": [{"finish_reason": "content_filter: X"}]}), "refused", "filter"),
        (failure(400, "Blocked", code="content_filter"), "refused", "Blocked"),
        (failure(400, "request exceeds the available context size"), "too_long", "context"),
        (Response({"message": "maximum context length is 9; lower max_tokens"}, 400), "too_long", "context"),
        (failure(400, "prompt is too long: 9 tokens > 8 maximum"), "too_long", "context"),
        (failure(400, "The input token count exceeds the maximum number of tokens allowed"), "too_long", "context"),
        (failure(403, "No", metadata={"flagged_input": "x"}), "refused", "No"),
    ],
)
def test_final_failures_are_asked_once(server, score, response, status, cause):
    server.respond = lambda request: response
    score()
    (failed,) = score().failures
    assert (failed.status, len(server.requests)) == (status, 1) and cause in failed.example


@pytest.mark.parametrize(
    "response",
    [
        None,
        failure(500, "Oops"),
        failure(429, "Slow", {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        failure(429, "Slow", {"retry-after-ms": "5", "retry-after": "9999"}),
        failure(200, "Upstream is down", code=502),
        Response("<html>Bad gateway</html>", 502),
        Response("<html>Hello</html>"),
        Response({"choices": []}),
    ],
)
def test_passing_faults_are_retried(server, score, response):
    server.respond = lambda request: response if request.number == 1 else scored(4)
    assert (score().scored, len(server.requests)) == (1, 2)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (failure(401, "Bad key"), "API key"),
        (failure(404, "No such model"), "model's name"),
        (failure(429, "No", code="project_spend_limit_exceeded"), "quota"),
        (failure(400, "Unsupported", param="temperature"), "setting"),
    ],
)
def test_fatal_faults_stop_at_once(server, score, response, cause):
    server.respond = lambda request: response
    with pytest.raises(RunStopped, match=cause):
        score(5, concurrency=1)
    assert len(server.requests) == 1


def test_a_new_key_reuses_old_judgments(score, monkeypatch):
    score()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert score(concurrency=2).requests == 0


def test_the_environments_proxy_is_used_unless_excepted(server, score, monkeypatch):
    with serving() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.root)
        score(1)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        score(2)
    assert [request.path for request in proxy.requests] == [f"{server.url}/chat/completions"]
    assert len(server.requests) == 1


def test_the_environments_certificates_are_loaded(score, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(InputError, match="SSL_CERT_FILE"):
        score()


def test_ollama_uses_its_own_route_and_forbids_cutting(server, score, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.root.removeprefix("http://"))
    replies = [
        Response({"message": {"content": '{"score": 4}'}, "done": True, "done_reason": "stop"}),
        Response({"error": "the input length exceeds the context length"}, 400),
    ]
    server.respond = lambda request: replies[request.number - 1]
    result = score(2, judge="ollama:m:7b", base_url=None, max_tokens=30)
    assert (result.scored, result.failures[0].status) == (1, "too_long")
    request = server.requests[0]
    expected = {"model": "m:7b", "truncate": False, "shift": False, "options": {"num_predict": 30}}
    assert request.path == "/api/chat" and request.body.items() >= expected.items()
