"""Headers and tokens for gateways: where they go, how a token is renewed, and that neither is ever kept or shown."""

import asyncio
import json
import os
import threading
import traceback
from pathlib import Path

import pytest
from typer.testing import CliRunner

from judgeaudit import InputError, RunStopped, probe_judge, tune_rubric
from judgeaudit.cli import app
from judgeaudit.judging.backends import token_source
from tests.support.scoring import items, query, rubric
from tests.support.server import Response, chat, claude, failure, scored, serving

SECRET = "gw-7f3a9c1e5b"
FOUR = '{"explanation": "Fine.", "score": 4}'
COUNTING = "echo >> fetches; echo tok-$(grep -c '' fetches)-a1b2c3"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fetches():
    return len(Path("fetches").read_text()) if Path("fetches").exists() else 0


def stored(run):
    return "".join(each.read_text(errors="replace") for each in run.parent.glob(f"{run.name}*"))


def any_provider(request):
    if request.path.endswith("/api/chat"):
        return Response({"message": {"content": FOUR}, "done_reason": "stop"})
    return claude(FOUR) if request.path.endswith("/messages") else scored(4)


def command_line(server, *more):
    Path("items.json").write_text(json.dumps(items(2, reference="4")))
    arguments = ["score", "items.json", "--rubric", "short-answer", "--judge", "openai:m", "--run", "run.db"]
    return CliRunner().invoke(app, [*arguments, "--base-url", server.url, *more])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "azure", "gemini", "openrouter", "ollama", "vllm"])
def test_every_provider_sends_the_headers_and_the_token_in_place_of_its_key(server, score, monkeypatch, provider):
    for variable in ("OPENAI", "ANTHROPIC", "AZURE_OPENAI", "GEMINI", "OPENROUTER", "OLLAMA", "VLLM"):
        monkeypatch.setenv(f"{variable}_API_KEY", "the-providers-key")
    server.respond = any_provider
    assert score(3, judge=f"{provider}:m", headers={"X-Team": "a=b"}, token_command=COUNTING).scored == 3
    sent = server.requests[-1].headers
    assert (sent["x-team"], sent["authorization"], fetches()) == ("a=b", "Bearer tok-1-a1b2c3", 1)
    assert "the-providers-key" not in str(sent)


def test_other_headers_ask_nothing_again_and_no_token_is_fetched_without_a_call(server, score):
    assert score(2, token_command=COUNTING, dry_run=True).dry_run.calls == 2
    score(2, headers={"x-team": "a"})
    assert (score(2, headers={"x-team": "b"}, token_command=COUNTING).requests, fetches()) == (0, 0)


def test_the_command_line_takes_several_headers(server):
    server.respond = lambda request: scored("pass")
    done = command_line(server, "--header", f"x-key={SECRET}==", "--header", "X-Team = a", "--json")
    sent = server.requests[0].headers
    assert (done.exit_code, sent["x-key"], sent["x-team"]) == (0, f"{SECRET}==", "a")
    assert SECRET not in done.output


@pytest.mark.parametrize(
    "given",
    [
        [SECRET],
        [f"Authorization: Bearer {SECRET}"],
        [f"Authorization: Basic {SECRET}=="],
        [f"{SECRET}="],
        [f"={SECRET}"],
        [f"x-key={SECRET}\nx-other: 1"],
        [f"x-key={SECRET}é"],
        [f"x-key={SECRET}", "--header", f"X-Key={SECRET}"],
        ["content-length=3"],
        ["Authorization=Bearer"],
        ["Authorization=Bearer", SECRET],
        ["x-key", SECRET],
        [f"Authorization=Bearer {SECRET}", "--token-command", f"echo {SECRET}"],
    ],
)
def test_a_malformed_header_is_refused_and_not_repeated(server, given):
    done = command_line(server, "--header", *given)
    assert (done.exit_code, server.requests) == (2, [])
    assert "--header" in done.output
    assert SECRET not in done.output


@pytest.mark.parametrize("headers", [[f"x-key={SECRET}"], {"x-key": SECRET.encode()}, {f"x {SECRET}": "1"}])
def test_python_refuses_malformed_headers_without_repeating_them(score, headers):
    with pytest.raises(InputError, match="headers") as caught:
        score(headers=headers)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("judge", "variables", "expected"),
    [
        (
            "anthropic",
            {"ANTHROPIC_AUTH_TOKEN": "tok", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: a\r\nno colon\nx-url: http://b:1"},
            {"authorization": "Bearer tok", "x-api-key": None, "x-team": "a", "x-url": "http://b:1"},
        ),
        (
            "anthropic",
            {"ANTHROPIC_AUTH_TOKEN": "tok", "ANTHROPIC_API_KEY": "key"},
            {"authorization": None, "x-api-key": "key"},
        ),
        (
            "openai",
            {"OPENAI_API_KEY": "key", "OPENAI_ORG_ID": "org-1", "OPENAI_PROJECT_ID": "proj_1"},
            {"authorization": "Bearer key", "openai-organization": "org-1", "openai-project": "proj_1"},
        ),
        (
            "openai",
            {"OPENAI_API_KEY": "key", "OPENAI_CUSTOM_HEADERS": "Authorization: Own b\nX-Mine: lost\nx-team: a"},
            {"authorization": "Own b", "x-mine": "given", "x-team": "a"},
        ),
        (
            "azure",
            {"AZURE_OPENAI_AD_TOKEN": "tok", "AZURE_OPENAI_API_KEY": "key"},
            {"authorization": "Bearer tok", "api-key": None},
        ),
        ("gemini", {"GOOGLE_API_KEY": "google"}, {"authorization": "Bearer google"}),
        ("gemini", {"GOOGLE_API_KEY": "google", "GEMINI_API_KEY": "gemini"}, {"authorization": "Bearer gemini"}),
        (
            "vllm",
            {"OPENAI_CUSTOM_HEADERS": "x-team: a", "OPENAI_ORG_ID": "org-1", "ANTHROPIC_AUTH_TOKEN": "tok"},
            {"authorization": None, "x-team": None, "openai-organization": None},
        ),
    ],
)
def test_the_variables_of_each_providers_sdk_are_read(server, score, monkeypatch, judge, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    server.respond = any_provider
    assert score(judge=f"{judge}:m", headers={"x-mine": "given"}).scored == 1
    assert {name: server.requests[0].headers.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    "expired",
    [
        failure(401, "Unauthorized"),
        failure(403, "The security token included in the request is expired"),
        failure(400, "No.", code="token_expired"),
    ],
)
def test_an_expired_token_is_fetched_once_for_all_the_calls_in_flight(server, score, run, expired):
    uses, lock = {}, threading.Lock()

    def respond(request):
        with lock:
            token = request.headers["authorization"]
            uses[token] = uses.get(token, 0) + 1
            return scored(4) if uses[token] <= 5 else expired

    server.respond = respond
    result = score(20, token_command=COUNTING)
    assert (result.scored, result.failed, fetches()) == (20, 0, 4)
    assert query(run, "SELECT count(*) FROM attempts WHERE status != 'ok'") == [(0,)]


def test_a_token_that_is_still_refused_stops_the_run(server, score, run):
    server.respond = lambda request: failure(401, f"Bad: {request.headers['authorization'].split()[1]}")
    with pytest.raises(RunStopped, match=r"A new token .* was refused too") as caught:
        score(30, token_command=COUNTING)
    assert fetches() == 2
    assert "a1b2c3" not in str(caught.value) + stored(run)


def test_a_bare_403_gets_a_new_token_too(server, score):
    def respond(request):
        is_expired = request.number > 3 and "tok-1" in request.headers["authorization"]
        return Response({"message": "Forbidden"}, 403) if is_expired else scored(4)

    server.respond = respond
    assert (score(20, token_command=COUNTING).scored, fetches()) == (20, 2)


def test_an_item_that_a_firewall_refuses_stops_no_run(server, score):
    server.respond = lambda request: failure(403, "Blocked.") if "Answer 2" in request.prompt else scored(4)
    assert (score(4, token_command=COUNTING).scored, fetches()) == (3, 2)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"echo {SECRET}; echo {SECRET} >&2; exit 3", "failed with exit code 3"),
        (f"no-such-program-{SECRET}", "was not found"),
        ("echo", "printed nothing"),
        ("cat", "printed nothing"),
        (f"echo Welcome; echo {SECRET}", "token alone"),
        (f"echo '\"{SECRET}\"'", "token alone"),
        (f"yes {SECRET}", "token alone"),
    ],
)
def test_a_command_that_gives_no_token_stops_the_run_and_shows_nothing(server, score, capfd, command, cause):
    with pytest.raises(RunStopped, match=cause) as caught:
        score(5, token_command=command)
    assert SECRET not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])
    assert server.requests == []


def test_a_command_that_hangs_is_ended(score, monkeypatch):
    monkeypatch.setattr(token_source, "COMMAND_SECONDS", 0.5)
    with pytest.raises(RunStopped, match=r"did not end within 0\.5 s"):
        score(5, token_command="echo $$ > pid; sleep 60")
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_a_command_is_ended_once_no_call_waits_for_it():
    async def interrupted():
        source = token_source.TokenSource("echo $$ > new; mv new pid; sleep 60", print)
        first, second = (asyncio.create_task(source.current()) for _ in range(2))
        while not Path("pid").exists():
            await asyncio.sleep(0.01)
        pid = int(Path("pid").read_text())
        first.cancel()
        await asyncio.wait([first])
        os.kill(pid, 0)
        second.cancel()
        await asyncio.wait([second])
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)

    asyncio.run(interrupted())


@pytest.mark.parametrize(
    "echo",
    [
        lambda text: scored(4, text),
        lambda text: chat(text),
        lambda text: chat(None, refusal=text),
        lambda text: chat(FOUR, finish=text),
        lambda text: Response(scored(4).body | {"model": text}),
        lambda text: Response({"echo": text}),
        lambda text: Response({"error": text}),
        lambda text: failure(400, text),
        lambda text: Response(text, 500),
    ],
)
def test_what_a_server_echoes_is_hidden(server, score, run, monkeypatch, echo):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-env: from-the-environment")
    headers = {"x-key": SECRET, "x-pin": "4711", "cookie": "a=1; session=c00k1e-value"}

    def respond(request):
        sent = request.headers
        alone = [sent["x-key"], sent["x-env"], sent["authorization"].split()[1], sent["cookie"].split("=")[-1]]
        return echo(f"{' '.join(alone)} {json.dumps({'X-Pin': sent['x-pin']})}")

    server.respond = respond
    seen = score(headers=headers, token_command=COUNTING).model_dump_json() + stored(run)
    assert "[hidden]" in seen
    assert [each for each in (SECRET, '4711\\"', '4711"', "c00k1e", "from-the-env", "a1b2c3") if each in seen] == []


@pytest.mark.parametrize("value", ["1", "4", "pass", "true", "explanation", "Question", "completion_tokens", "choices"])
def test_an_ordinary_header_value_changes_no_reply(server, score, run, value):
    reply = '{"explanation": "Question 1 is true, so 4 of them pass.", "score": "pass"}'
    server.respond = lambda request: chat(reply)
    assert score(1, rubric({"type": "binary"}), headers={"x-flag": value}).scored == 1
    assert query(run, "SELECT reply, output_tokens, served_model FROM attempts") == [(reply, 9, "served-1")]


@pytest.mark.parametrize(
    ("headers", "said", "kept"),
    [
        ({"x-env": "production"}, "Its reproduction is unfit for production.", None),
        ({"x-team": "Marketing"}, "Marketing would approve.", None),
        ({"x-env": "production"}, "Sent x-env: production", "Sent [hidden]"),
        ({"x-gateway-key": "opensesame"}, "Sent opensesame", "Sent [hidden]"),
        ({"x-pin": "ab12c"}, "Sent\nab12c", "Sent\n[hidden]"),
        ({"x-pin": "4711"}, "Sent\nx-pin: 4711", "Sent\n[hidden]"),
    ],
)
def test_a_word_in_an_explanation_is_hidden_only_if_it_is_an_echo(server, score, run, headers, said, kept):
    server.respond = lambda request: scored(4, said)
    score(headers=headers)
    assert query(run, "SELECT score, explanation FROM attempts") == [("4", kept or said)]


def test_a_header_that_is_also_a_label_loses_no_score(server, score):
    server.respond = lambda request: chat("grounded")
    own = rubric({"type": "nominal", "labels": ["grounded", "invented"]}, template="Judge {{ output }}")
    assert score(1, own, headers={"x-check": "grounded"}).scored == 1


def test_probes_send_the_headers(server, run):
    probe_judge(items(2), rubric(), "openai:m", run, base_url=server.url, probe="padding", headers={"x-key": SECRET})
    assert {each.headers["x-key"] for each in server.requests} == {SECRET}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("writer", "elsewhere", "own", "expected"),
    [
        ("openai:w", False, {}, (SECRET, "Bearer tok-1-a1b2c3")),
        ("openai:w", True, {}, (None, None)),
        ("vllm:w", True, {}, (None, None)),
        ("vllm:w", True, {"writer_headers": {"x-key": "w"}, "writer_token_command": "echo t"}, ("w", "Bearer t")),
    ],
)
def test_a_writer_gets_the_judges_headers_only_at_the_judges_server(server, run, writer, elsewhere, own, expected):
    server.respond = lambda request: scored("pass")
    labels = [{"id": f"q{n}", "score": "pass" if n % 2 else "fail"} for n in range(80)]
    with serving() as other:
        options = {"writer": writer, "writer_base_url": other.url if elsewhere else None, "rounds": 1, **own}
        access = {"base_url": server.url, "headers": {"x-key": SECRET}, "token_command": COUNTING}
        tune_rubric(items(80), rubric({"type": "binary"}), "openai:m", labels, run=run, **access, **options)
    sent = [each.headers for each in (*server.requests, *other.requests) if each.body["model"] == "w"]
    assert {(each.get("x-key"), each.get("authorization")) for each in sent} == {expected}
    assert fetches() == 1
