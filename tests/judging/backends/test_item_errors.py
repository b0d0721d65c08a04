"""An error that belongs to one item never stops a run, and one that may pass is never final."""

import json

import pytest

from judgeaudit import RunStopped
from judgeaudit.judging.runner import ITEMS_AFTER_A_REPLY, ITEMS_BEFORE_ANY_REPLY
from tests.support.scoring import items, query, rubric
from tests.support.server import Response, chat, failure, scored

TGI = "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens"
FINAL = [
    (failure(400, "max_tokens must be at least 1, got -186.", param="max_tokens"), "too_long"),
    (failure(400, "max_tokens must be at least 1, got 0."), "too_long"),
    (Response({"error": TGI, "error_type": "validation"}, 422), "too_long"),
    (Response({"error": "Input validation error: `inputs` must have less than 1024 tokens."}, 422), "too_long"),
    (failure(400, "Input is too long for requested model."), "too_long"),
    (failure(400, "prompt\u00a0is too\u00a0long"), "too_long"),
    (failure(400, "Input tokens exceed the configured limit of 272000 tokens."), "too_long"),
    (failure(500, "the request exceeds the available context size"), "too_long"),
    (failure(400, "Could not finish the message because max_tokens or model output limit was reached."), "truncated"),
    (failure(400, "max_completion_tokens reached before generating a valid document"), "truncated"),
    (failure(400, "Output blocked by content filtering policy"), "refused"),
    (failure(400, "This request was turned down.", code="cyber_policy"), "refused"),
    (failure(403, "This request was turned down.", code="bio_policy"), "refused"),
    (chat('{"score": 4}', "SAFETY"), "refused"),
]
PASSING = [
    failure(500, "Context size has been exceeded."),
    Response({"error": "Context size has been exceeded."}, 400),
    failure(503, "No slot with this context length is free"),
    failure(500, "The content filter is temporarily unavailable"),
    failure(413, "Request too large for m on tokens per minute (TPM): Limit 6000"),
    failure(400, "Generated JSON does not match the JSON schema", code="json_validate_failed"),
    failure(400, "Something about max_tokens went wrong"),
    Response("<html>Blocked by the firewall</html>", 403),
    chat("", None),
    chat('{"score": 4}', "insufficient_system_resource"),
]


def failing(response, *numbers):
    return lambda request: response if any(f"Answer {n}." in request.prompt for n in numbers) else scored(4)


def statuses(result):
    return {each.status: each.count for each in result.failures}


@pytest.mark.parametrize(("response", "status"), FINAL)
def test_a_final_error_on_the_first_item_fails_it_alone(server, score, response, status):
    server.respond = failing(response, 0)
    first, second = score(3, concurrency=1), score(3)
    assert (first.scored, statuses(first), first.requests, second.requests) == (2, {status: 1}, 3, 0)


@pytest.mark.parametrize("response", PASSING)
def test_an_error_that_may_pass_stops_nothing_and_is_asked_again(server, score, run, response):
    server.respond = failing(response, 0)
    for _ in range(2):
        result = score(3, concurrency=1)
        assert (result.scored, statuses(result)) == (2, {"error": 1})
    server.respond = failing(response)
    assert (score(3).scored, score(3).provenance.output_modes) == (3, ["json_schema"])


@pytest.mark.parametrize(
    "text",
    [
        "Why is my credit balance so low?",
        "It says invalid API key here.",
        "What is the maximum context length of it?",
        "That\ntemperature is\nnot supported by the oven.",
        "Use the response_format field of the request.",
    ],
)
def test_an_error_that_quotes_the_item_is_not_read_by_the_items_words(server, score, text):
    quoting = Response({"detail": [{"msg": "Bad character", "input": text}]}, 422)
    server.respond = lambda request: quoting if text in request.prompt else scored(4)
    result = score([{"id": "first", "output": text}, *items(2)], concurrency=1)
    assert (result.scored, statuses(result), result.requests) == (2, {"error": 1}, 3)


def test_many_judgments_of_one_item_do_not_pass_for_many_items(server, score):
    server.respond = failing(Response("Forbidden", 403), 0)
    assert score(2, repeats=8, concurrency=1).scored == 8


def test_a_setting_that_has_been_taken_is_not_blamed_on_a_resume(server, score):
    server.respond = failing(failure(400, "Invalid value for max_tokens"), *range(1, 60, 2))
    for requests in (60, 30):
        result = score(60, concurrency=1)
        assert (result.scored, result.requests) == (30, requests)


@pytest.mark.parametrize(
    ("response", "requests"),
    [
        (failure(400, "max_tokens is too large: 99999. This model supports at most 4096 completion tokens"), 1),
        (failure(400, "Unrecognized request argument supplied: top_k"), 1),
        (failure(400, "Only the default temperature, please"), ITEMS_BEFORE_ANY_REPLY),
        (failure(403, "This key has no permission"), 1),
        (Response("Forbidden", 403), ITEMS_BEFORE_ANY_REPLY),
    ],
)
def test_what_is_refused_for_every_item_stops_each_command_early(server, score, response, requests):
    server.respond = lambda request: response
    for commands in (1, 2):
        with pytest.raises(RunStopped, match=r"setting|API key"):
            score(50, concurrency=1, params={"top_k": 5})
        assert len(server.requests) == commands * requests


def test_access_that_is_lost_in_the_middle_stops_the_run(server, score):
    server.respond = lambda request: scored(4) if request.number == 1 else Response("Forbidden", 403)
    with pytest.raises(RunStopped, match="API key"):
        score(50, concurrency=1)
    assert len(server.requests) == 1 + ITEMS_AFTER_A_REPLY


@pytest.mark.parametrize(
    ("output", "tokens", "cut"),
    [
        ("word " * 5000, 2050, True),
        ("word " * 5000, 2051, True),
        ("word " * 4000, 1502, True),
        ('{"a": [1234567, 2]}, ' * 300, 2050, True),
        ("word " * 1800, 2050, False),
        ("word " * 5000, 2, False),
    ],
    ids=["half", "half, five kept", "half of 3000", "few words", "fits", "cached"],
)
def test_a_prompt_cut_to_half_the_context_is_too_long(server, score, output, tokens, cut):
    response = scored(4)
    response.body["usage"] = {"prompt_tokens": tokens}
    server.respond = lambda request: response
    assert statuses(score(items(1, output=output))) == ({"too_long": 1} if cut else {})


@pytest.mark.parametrize("own", [{}, {"template": "Rate {{ output }}", "score_pattern": r"\[\[(\d)\]\]"}])
def test_too_long_alone_is_asked_again_on_request(server, score, own):
    replies = [failure(400, "prompt is too long"), chat("", refusal="No."), chat("Hm."), chat(""), scored("4")]
    server.respond = lambda request: replies[min(request.number, 5) - 1]
    asked = rubric(**own)
    score(5, asked, concurrency=1)
    assert score(5, asked, ask_again="too_long", dry_run=True).dry_run.calls == 1
    result = score(5, asked, ask_again="too_long")
    assert (result.requests, result.scored, statuses(result)) == (1, 2, {"refused": 1, "unparsed": 2})
    assert score(5, asked, ask_again=["too_long"]).requests == 0
    assert statuses(score(5, asked, ask_again=["refused", "empty"])) == {"unparsed": 1}


def test_the_flag_that_a_report_suggests_works_when_pasted(server, cli, tmp_path):
    (tmp_path / "items.json").write_text(json.dumps(items(2)))
    (tmp_path / "r.yaml").write_text(json.dumps(rubric()))
    command = f"score items.json --rubric r.yaml --judge openai:m --run run.db --base-url {server.url}".split()
    server.respond = failing(failure(400, "prompt is too long"), 0)
    assert "--ask-again too_long" in " ".join(cli(*command).stdout.split())
    server.respond = failing(None)
    assert cli.json(*command, "--ask-again", "too_long")["scored"] == 2
    assert cli(*command, "--ask-again", "ok").exit_code == 2


@pytest.mark.parametrize(
    ("said", "calls"),
    [
        ("500: Context size has been exceeded.", 1),
        ("503: No slot with this context length is free", 1),
        ("400: maximum context length is 9", 0),
        ("500: the input length exceeds the context length", 0),
    ],
)
def test_what_the_first_release_stored_as_too_long_by_mistake_is_asked_again(score, run, said, calls):
    score(2, concurrency=1)
    cause = f"The prompt does not fit the model''s context. The server answered {said}"
    query(
        run,
        f"UPDATE attempts SET status = 'too_long', score = NULL, reply = NULL, explanation = '{cause}' WHERE id = 1",
    )
    assert score(2, dry_run=True).dry_run.calls == calls
    assert (score(2).scored, score(2).requests) == (1 + calls, 0)
