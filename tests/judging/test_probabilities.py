"""`--probabilities` as a whole: what is asked and paid for, what is said, and what is read again."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from judgeaudit import InputError, probe_judge, read_batch, reread_replies, score_items, write_batch
from judgeaudit.judging import unread_replies
from judgeaudit.store.read import read_run
from tests.support.logprobs import in_json, weighing
from tests.support.scoring import FIVE, items, query, rubric
from tests.support.server import claude, failure, scored
from tests.support.tables import read, write

FOUR, OF_FOUR = {"4": 0.6, "5": 0.3}, (0, 0, 0, 0.6, 0.3)
USUAL = weighing(*in_json(" ", FOUR, "}"))
CONTINUOUS = {"type": "continuous", "min": 0, "max": 5}
REFUSALS = [
    failure(400, "Unsupported parameter: 'logprobs' is not supported with this model."),
    failure(403, "You are not allowed to request logprobs from this model"),
    failure(400, 'Invalid JSON payload received. Unknown name "logprobs": Cannot find field.'),
]
VAGUE_REFUSALS = [
    failure(400, "Bad request."),
    failure(404, "No endpoints found that can handle the requested parameters."),
]


def probabilities(run):
    return list(read_run(run).ratings.probabilities)


def refusing(refusal):
    return lambda request: refusal if "logprobs" in request.body else scored(4)


def always_four(item, criterion):
    return 4


def test_the_flag_adds_two_fields_and_makes_another_setup(score, server, run):
    server.respond = lambda request: USUAL
    plain = score()
    assert probabilities(run) == [None]
    assert query(run, "SELECT json_extract(setup, '$.probabilities') FROM runs") == [(0,)]
    assert score(probabilities=True, dry_run=True).dry_run.calls == 1
    asked = score(probabilities=True)
    assert server.requests[1].body == server.requests[0].body | {"logprobs": True, "top_logprobs": 20}
    assert asked.provenance.judge_hash != plain.provenance.judge_hash
    assert (probabilities(run), asked.notes, score(probabilities=True).requests) == ([OF_FOUR], [], 0)


def test_a_param_may_ask_for_fewer_alternatives_but_not_for_none(score, server):
    score(probabilities=True, params={"top_logprobs": 5})
    assert server.requests[0].body["top_logprobs"] == 5
    with pytest.raises(InputError, match='sets "logprobs" itself'):
        score(probabilities=True, params={"logprobs": False})


@pytest.mark.parametrize(
    ("judge", "scale", "cause"),
    [
        ("anthropic:m", FIVE, "Anthropic"),
        ("gemini:m", FIVE, "Gemini"),
        (f"python:{__name__}:always_four", FIVE, "Python function"),
        ("openai:m", CONTINUOUS, "continuous scale"),
    ],
)
def test_where_there_can_be_none_it_says_so_and_pays_for_nothing_twice(score, server, judge, scale, cause):
    server.respond = lambda request: claude('{"score": 4}') if "anthropic" in judge else scored(4)
    options = {"base_url": None} if "python" in judge else {}
    score(2, rubric(scale), judge, **options)
    assert cause in score(3, rubric(scale), judge, probabilities=True, dry_run=True, **options).notes[0]
    result = score(3, rubric(scale), judge, probabilities=True, **options)
    assert (result.scored, result.requests, len(result.notes)) == (3, 1, 1)
    assert "No probabilities" in result.notes[0] and cause in result.notes[0]
    assert not any("logprobs" in request.body for request in server.requests)


def test_only_the_criteria_with_levels_are_asked_again(score, server, run):
    server.respond = lambda request: USUAL
    both = {"name": "r", "criteria": [*rubric()["criteria"], *rubric(CONTINUOUS, name="warm")["criteria"]]}
    score(1, both)
    result = score(1, both, probabilities=True)
    assert (result.scored, result.requests, probabilities(run)) == (2, 1, [OF_FOUR, None])
    assert result.notes == ['No probabilities are recorded on "warm": a continuous scale has no levels.']


@pytest.mark.parametrize("refusal", REFUSALS + VAGUE_REFUSALS)
def test_a_server_that_refuses_them_still_scores(score, server, refusal):
    server.respond = refusing(refusal)
    result = score(5, probabilities=True, concurrency=1)
    assert (result.scored, result.requests, result.provenance.output_modes) == (5, 6, ["json_schema"])
    assert "5 of 5 scores" in result.notes[0] and refusal.body["error"]["message"] in result.notes[0]
    again = score(5, probabilities=True)
    assert again.requests == 0 and "No probabilities are recorded for 5 of 5" in again.notes[0]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_after_a_refusal_the_stored_scores_are_used(score, server, refusal):
    server.respond = refusing(refusal)
    score(20, repeats=2)
    assert score(20, repeats=2, probabilities=True).scored == 40
    assert sum("logprobs" not in request.body for request in server.requests) == 40


def test_after_three_replies_without_them_the_stored_scores_are_used(score):
    score(20)
    result = score(21, probabilities=True, concurrency=1)
    assert (result.scored, result.requests) == (21, 4)
    assert "21 of 21 scores: the server sent none" in result.notes[0]


@pytest.mark.parametrize("message", ["Bad request.", "This text can't be taken, in {'logprobs': True}"])
def test_one_items_error_does_not_cost_the_others_theirs(score, server, run, message):
    server.respond = lambda request: failure(400, message) if "Answer 0" in request.prompt else USUAL
    result = score(3, probabilities=True, concurrency=1)
    assert (result.failed, probabilities(run)) == (1, [None, OF_FOUR, OF_FOUR])


def test_a_refused_schema_does_not_cost_them(score, server, run):
    server.respond = lambda request: VAGUE_REFUSALS[1] if "response_format" in request.body else USUAL
    assert (score(2, probabilities=True, concurrency=1).notes, probabilities(run)) == ([], [OF_FOUR] * 2)


def test_it_notes_thin_cover_and_scores_whose_token_is_not_found(score, server, run):
    replies = [USUAL, weighing({"4": 0.02, "5": 0.01, "The": 0.9}), weighing("Score: ", FOUR, "\nScore: 4")]
    server.respond = lambda request: replies[request.number - 1]
    not_found, thin = score(3, probabilities=True, concurrency=1).notes
    assert 'for 1 of 3 scores, on "good"' in not_found and "under 50% of the probability in 1 of 3" in thin
    assert probabilities(run) == [OF_FOUR, (0, 0, 0, 0.02, 0.01), None]
    assert np.isnan(read_run(run).ratings.confidence).tolist() == [False, True, True]


def test_another_way_of_reading_gives_its_own_probabilities_with_no_call(score, server, run):
    server.respond = lambda request: weighing("Tone ", FOUR, "\nFacts ", {"2": 0.9, "1": 0.1})

    def read_by(**own):
        result = score(1, rubric(template="Rate {{ output }}", **own), probabilities=True)
        return result.requests, probabilities(run)

    assert read_by() == (1, [None])
    assert read_by(score_pattern=r"Tone (\d)") == (0, [OF_FOUR])
    assert read_by(score_pattern=r"Facts (\d)") == (0, [(0.1, 0.9, 0, 0, 0)])


def test_a_reply_that_a_slow_pattern_reads_later_has_them(score, server, run, monkeypatch):
    monkeypatch.setattr(unread_replies, "QUICK_READ_SECONDS", 0)
    server.respond = lambda request: weighing("Tone ", FOUR)
    score(1, rubric(template="Rate {{ output }}", score_pattern=r"Tone (\d)"), probabilities=True)
    assert query(run, "SELECT output_mode FROM attempts") == [("text",), ("reread",)]
    assert probabilities(run) == [OF_FOUR]


@pytest.mark.parametrize(("reply", "expected"), [("Score: 4", OF_FOUR), ("Maximum score: 4", None)])
def test_a_new_reading_never_keeps_those_of_the_old_score(score, server, run, reply, expected):
    server.respond = lambda request: weighing(reply[:-1], FOUR)
    score(probabilities=True)
    query(run, "UPDATE runs SET setup = json_set(setup, '$.parser', 1)")
    query(run, """UPDATE attempts SET status = 'ok', score = '1', probabilities = '{"1": 1}'""")
    assert (reread_replies(run).changed, probabilities(run)) == (1, [expected])


def test_a_batch_asks_for_them_and_reads_them(run, tmp_path):
    written = write_batch(items(2), rubric(), "openai:m", run, tmp_path / "out", probabilities=True)
    requests = list(map(json.loads, Path(written.files[0].path).read_text().splitlines()))
    assert [each["body"]["top_logprobs"] for each in requests] == [20, 20]
    lines = [
        {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": response.body}}
        for request, response in zip(requests, (USUAL, scored(4)), strict=True)
    ]
    write(tmp_path / "results.jsonl", lines)
    assert "1 of 2 scores" in read_batch(tmp_path / "results.jsonl", run).notes[0]
    assert probabilities(run) == [OF_FOUR, None]


@pytest.mark.parametrize(
    "criterion",
    [
        {"scale": {"type": "binary"}},
        {"scale": {"type": "binary"}, "higher_is_better": False},
        {"scale": {"type": "ordinal", "min": 0, "max": 10}},
        {"scale": {"type": "ordinal", "min": -2, "max": 2}},
        {"scale": {"type": "nominal", "labels": ["très mal", "bien", "bien fait"]}},
        {"scale": {"type": "pairwise"}},
        {"template": "Rate {{ output }}", "score_pattern": r"\[\[(\d)\]\]"},
    ],
)
def test_the_mock_keeps_its_scores_and_finds_each_the_likeliest(tmp_path, criterion):
    answers = [item | {"mock_quality": n / 39} for n, item in enumerate(items(40, output_a="A.", output_b="B."))]
    for asked in (False, True):
        score_items(answers, rubric(**criterion), "mock:fail_rate=0.1", tmp_path / f"{asked}.db", probabilities=asked)
    plain, asked = read_run(tmp_path / "False.db"), read_run(tmp_path / "True.db")
    np.testing.assert_array_equal(plain.ratings.value, asked.ratings.value)
    assert [each is None for each in asked.ratings.probabilities] == asked.ratings.failed.tolist()
    levels = asked.rubric.criteria[0].scale.values
    for row in asked.ratings[~asked.ratings.failed].rows():
        assert levels[np.argmax(row.probabilities)] == row.value
        assert math.isclose(sum(row.probabilities), 1, rel_tol=1e-6)
        assert row.confidence == pytest.approx(max(row.probabilities))
    assert np.nanstd(asked.ratings.confidence) > 0.03


def test_a_probe_needs_the_flag_that_the_scores_had(run):
    job = items(3), rubric(), "mock", run
    score_items(*job, probabilities=True)
    assert "`probabilities`: given only for the scores" in probe_judge(*job, probe="empty").notes[0]
    assert probe_judge(*job, probe="empty", probabilities=True).notes == []


def test_the_flag_reaches_an_export(cli):
    write("items.jsonl", items(1, mock_quality=0.55, reference="Answer."))
    command = "score items.jsonl --rubric short-answer --judge mock:noise=0 --run run.db"
    cli.json(*command.split(), "--probabilities")
    cli.json("export", "run.db", "--out", "scores.csv")
    (row,) = read("scores.csv")
    assert json.loads(row["probabilities"])["pass"] == pytest.approx(float(row["confidence"]))
    assert 0.5 < float(row["confidence"]) < 1
