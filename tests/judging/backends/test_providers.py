from collections.abc import Iterator

import anthropic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from judgeaudit.errors import InputError
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import Options
from tests.support.scoring import query
from tests.support.server import chat, claude, scored

KEYS = {
    "openai": ("OPENAI_API_KEY", "authorization"),
    "anthropic": ("ANTHROPIC_API_KEY", "x-api-key"),
    "azure": ("AZURE_OPENAI_API_KEY", "api-key"),
    "gemini": ("GEMINI_API_KEY", "authorization"),
    "openrouter": ("OPENROUTER_API_KEY", "authorization"),
    "vllm": ("VLLM_API_KEY", "authorization"),
    "llama.cpp": ("LLAMA_API_KEY", "authorization"),
}
USAGE = "SELECT input_tokens, cached_tokens, cache_write_tokens, output_tokens FROM attempts"


@pytest.fixture
def keyed(server, monkeypatch):
    for variable, _ in KEYS.values():
        monkeypatch.setenv(variable, f"secret-{variable}")
    server.respond = lambda request: claude("Score: 4") if request.path.endswith("messages") else scored(4)


@pytest.fixture(scope="module")
def sdk_accepts():
    adapters = {
        "openai": TypeAdapter(CompletionCreateParamsNonStreaming),
        "anthropic": TypeAdapter(MessageCreateParamsNonStreaming),
    }

    def unrolled(value):
        """Pydantic checks an Iterable only as it is read."""
        if isinstance(value, dict):
            return {key: unrolled(each) for key, each in value.items()}
        return [unrolled(each) for each in value] if isinstance(value, list | Iterator) else value

    def accepts(provider, body):
        try:
            # Unknown keys are dropped, so they show as a difference.
            return unrolled(adapters.get(provider, adapters["openai"]).validate_python(body)) == body
        except ValueError:
            return False

    return accepts


@pytest.mark.parametrize("provider", KEYS)
def test_each_provider_sends_its_own_key_and_a_body_that_the_sdk_accepts(keyed, server, score, sdk_accepts, provider):
    assert score(judge=f"{provider}:m", max_tokens=50).scored == 1
    (request,), (variable, header) = server.requests, KEYS[provider]
    sent = {name: value.removeprefix("Bearer ") for name, value in request.headers.items() if "secret" in value}
    assert sent == {header: f"secret-{variable}"}
    own = ("provider", "plugins") if provider == "openrouter" else ()
    body = {key: value for key, value in request.body.items() if key not in own}
    assert sdk_accepts(provider, body) and "temperature" not in body
    for turn in ({"role": "user"}, {"role": "user", "content": "x", "odd": 1}):
        assert not sdk_accepts(provider, body | {"messages": [turn]})
    assert not sdk_accepts(provider, body | {"odd": 1})


def test_the_body_for_openai_itself_is_one_that_the_sdk_accepts(sdk_accepts):
    backend = backend_for("openai:m", Options(temperature=0.5, max_tokens=9, offline=True))
    body = backend.write_body([{"role": "user", "content": "x"}], {"type": "object"})
    assert sdk_accepts("openai", body) and body["store"] is False


def test_the_test_servers_replies_are_the_sdks():
    for response in (scored(4), chat(None, "length"), chat(None, refusal="No.")):
        assert ChatCompletion.model_validate(response.body).usage.prompt_tokens_details.cached_tokens == 64
    usage = anthropic.types.Message.model_validate(claude("x").body).usage
    assert not usage.model_extra and usage.cache_creation_input_tokens == 36


@pytest.mark.parametrize("provider", ["anthropic", "azure", "gemini", "openrouter"])
def test_a_hosted_provider_needs_its_own_key_unless_offline(monkeypatch, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-them")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://resource.example")
    with pytest.raises(InputError, match=KEYS[provider][0]):
        backend_for(f"{provider}:m", Options())
    assert backend_for(f"{provider}:m", Options(offline=True)).setup.address.startswith("https://")


def test_anthropic_caches_the_rubric_and_counts_all_input(keyed, server, score, run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
    score(judge="anthropic:m", base_url=None)
    score(judge="anthropic:m", temperature=0)
    plain, tuned = server.requests
    assert plain.path == tuned.path == "/v1/messages" and plain.body["max_tokens"] == 8192
    (system,) = plain.body["system"]
    assert "Is it good?" in system["text"] and system["cache_control"] == {"type": "ephemeral"}
    assert [each.headers["anthropic-version"] for each in server.requests] == ["2026-10-21", "2023-06-01"]
    assert query(run, USAGE) == [(120, 64, 36, 9)] * 2


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        ("max_tokens", "truncated"),
        ("refusal", "refused"),
        ("model_context_window_exceeded", "too_long"),
        ("schema_enforcement_failed", "error"),
        *((stop, "unparsed") for stop in ("stop_sequence", "tool_use", "pause_turn")),
    ],
)
def test_anthropic_is_read_only_at_the_end_of_its_turn(server, score, run, stop, status):
    response = claude('{"score": 4}', stop)
    anthropic.types.Message.model_validate(response.body)
    server.respond = lambda request: response
    score(judge="anthropic:m")
    assert query(run, "SELECT status, finish_reason, output_tokens FROM attempts") == [(status, stop, 9)]


@pytest.mark.parametrize(
    ("given", "version", "path"),
    [
        ("/", "", "/openai/v1/chat/completions"),
        ("/openai/v1/", "2024-10-21", "/openai/v1/chat/completions"),
        ("", "2024-10-21", "/openai/deployments/d/chat/completions?api-version=2024-10-21"),
        ("/openai/deployments/x?api-version=1", "", "/openai/deployments/d/chat/completions?api-version=1"),
    ],
)
def test_azures_routes(keyed, server, score, monkeypatch, given, version, path):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.root + given)
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    score(judge="azure:d", base_url=None)
    assert server.requests[0].path == path


def test_geminis_thoughts_are_counted(server, score, run):
    response = scored(4)
    response.body["usage"]["total_tokens"] = 500
    server.respond = lambda request: response
    score(judge="gemini:m")
    assert query(run, USAGE) == [(120, 64, None, 380)]


def test_openrouter_is_held_steady_and_reports_its_cost(server, score, run):
    response = scored(4)
    response.body["usage"]["cost"], response.body["provider"] = 0.002, "Up"
    server.respond = lambda request: response
    score(judge="openrouter:a/b@up")
    body = server.requests[0].body
    assert body["provider"] == {"require_parameters": True, "allow_fallbacks": False, "only": ["up"]}
    assert (body["model"], body["plugins"]) == ("a/b", [{"id": "context-compression", "enabled": False}])
    assert query(run, "SELECT served_model, cost FROM attempts") == [("served-1 via Up", 0.002)]


@pytest.mark.parametrize("judge", ["anthropic:m", "openai:m"])
@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ('{"explanation": "Fine.", "score": 4}', 1),
        ("It is fine.\nScore: 4\n", 1),
        ('{"explanation": "At first, Score: 2', 0),
        ('{"explanation": "Fine.", "score": 1', 0),
    ],
)
def test_a_reply_that_ended_at_the_users_stop_sequence_is_read_if_it_is_whole(server, score, judge, reply, scores):
    is_claude = judge.startswith("anthropic")
    server.respond = lambda request: claude(reply, "stop_sequence") if is_claude else chat(reply)
    assert score(judge=judge, params={"stop_sequences" if is_claude else "stop": ["END"]}).scored == scores
