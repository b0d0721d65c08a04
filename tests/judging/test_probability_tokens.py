"""Which probabilities a reply's tokens give, and when they give none."""

import math

import pytest

from judgeaudit.store.read import read_run
from tests.support.logprobs import entries_of, in_json, weighing
from tests.support.scoring import FIVE, query, rubric
from tests.support.server import Response

BINARY, TEN = {"type": "binary"}, {"type": "ordinal", "min": 1, "max": 10}
FOUR, OF_FOUR = {"4": 0.6, "5": 0.2, "3": 0.1, "The": 0.05}, (0, 0, 0.1, 0.6, 0.2)
DECOY = {"4": 0.3, "1": 0.7}
USUAL = in_json(" ", FOUR, "}")
TEMPLATE = {"template": "Rate {{ output }}"}


@pytest.fixture
def rating(score, server, run):
    def rating(response, scale=FIVE, **criterion):
        server.respond = lambda request: response
        score(1, rubric(scale, **criterion), probabilities=True)
        (row,) = read_run(run).ratings.rows()
        return row

    return rating


@pytest.mark.parametrize(
    "response",
    [
        weighing(*USUAL),
        weighing(FOUR),
        weighing(FOUR, "<|im_end|>", reply="4"),
        weighing({" 4": 0.5, "4": 0.1, " 5": 0.2, "3": 0.1}, "", reply="4"),
        weighing("Score", ":", " **", FOUR, "**"),
        weighing(*in_json(" ", FOUR, "}", explanation=("It has ", DECOY, " parts."))),
        weighing('{"score":', FOUR, ',"explanation":"It is ', DECOY, '"}'),
        weighing("<think>", "Score: ", DECOY, "</think>", *USUAL),
        weighing("Score: ", DECOY, "\n", FOUR, reply="4"),
        weighing("```", "json", "\n", *USUAL, "\n", "```"),
        weighing("```", "json", "\n", *USUAL, " \n", " ```", "", reply='{"explanation": "Fine.", "score": 4} \n'),
    ],
    ids=[
        "json",
        "bare label",
        "end mark",
        "trimmed space",
        "score line",
        "digit before",
        "digit after",
        "thoughts in the reply",
        "thoughts only in the list",
        "fence",
        "fence only in the list",
    ],
)
def test_the_scores_own_token_is_found(rating, response):
    row = rating(response)
    assert (row.value, row.probabilities) == (4, pytest.approx(OF_FOUR))
    assert row.confidence == pytest.approx(0.6 / 0.9)


def test_a_pattern_says_which_digit_is_the_score(rating):
    response = weighing("Verdict ", {"5": 0.7, "4": 0.3}, "/", "5", " for its ", "5", " steps")
    assert rating(response, **TEMPLATE, score_pattern=r"Verdict (\d)/5").probabilities == (0, 0, 0, 0.3, 0.7)


def test_a_users_own_words_count_for_their_levels(rating):
    response = weighing("[[", {"GOOD": 0.6, "BAD": 0.3}, "]]")
    own = {"score_pattern": r"\[\[(\w+)\]\]", "score_labels": {"good": "pass", "bad": "fail"}}
    assert rating(response, BINARY, **TEMPLATE, **own).probabilities == (0.3, 0.6)


def test_spellings_are_merged_and_other_words_are_not(rating):
    weighed = {"pass": 0.4, "Pass": 0.1, " PASS": 0.1, 'pass"': 0.05, "fail": 0.1, "passage": 0.1, "1": 0.1}
    assert rating(weighing(*in_json(' "', weighed, '"}')), BINARY).probabilities == (0.1, 0.65)


def test_yes_is_a_fail_where_the_question_asks_for_a_fault(rating):
    row = rating(weighing(*in_json(' "', {"yes": 0.8, "no": 0.15}, '"}')), BINARY, higher_is_better=False)
    assert (row.value, row.probabilities) == (0, (0.8, 0.15))


def test_a_label_of_several_tokens_counts_by_the_first_that_tells(rating):
    scale = {"type": "nominal", "labels": ["very good", "very bad", "irrelevant"]}
    response = weighing(*in_json(' "', {"very": 0.8, "ir": 0.2}, {" good": 0.75, " bad": 0.25}, '"}'))
    assert rating(response, scale).probabilities == (0.6, 0.2, 0.2)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (({"1": 0.8, "9": 0.2}, {"0": 0.75, "}": 0.25}, "}"), {1: 0.2, 9: 0.2, 10: 0.6}),
        (({"1": 0.8, "2": 0.2}, {"}": 0.75, "0": 0.25}), {1: 0.6, 2: 0.2, 10: 0.2}),
        (({"9": 0.5, "10": 0.4, "1": 0.1}, "}"), {1: 0.1, 9: 0.5, 10: 0.4}),
        (({"9": 0.9, "1": 0.001}, "}"), {9: 0.9}),
    ],
    ids=["10 in two tokens", "1 that might have gone on", "10 in one token", "too little to matter"],
)
def test_one_is_told_from_ten(rating, tokens, expected):
    found = rating(weighing(*in_json(" ", *tokens)), TEN).probabilities
    assert found == pytest.approx([expected.get(level, 0) for level in range(1, 11)])


def test_a_minus_sign_is_weighed_with_the_space(rating):
    response = weighing(*in_json({" ": 0.8, " -": 0.2}, {"1": 0.75, "0": 0.25}, "}"))
    assert rating(response, {"type": "ordinal", "min": -1, "max": 1}).probabilities == (0.2, 0.2, 0.6)


@pytest.mark.parametrize(
    ("response", "scale", "value"),
    [
        (weighing(*in_json(" ", {"9": 0.6, "1": 0.4}, "}")), TEN, 9),
        (weighing({"1": 0.6, "9": 0.4}), TEN, 1),
        (weighing("Score: ", FOUR, "\nScore: ", "4"), FIVE, 4),
        (weighing(*in_json(" ", {"4": 0.6}, "}")), FIVE, 4),
        (weighing("It has ", DECOY, reply="It has 4 parts.\nScore: 4"), FIVE, 4),
        (weighing(*USUAL, reply='{"explanation": "Fine.", "score": 5}'), FIVE, 5),
    ],
    ids=["1 or 10", "no token after 1", "stated twice", "no alternatives", "list stops short", "another reply's"],
)
def test_nothing_is_recorded_where_the_tokens_cannot_tell(rating, response, scale, value):
    row = rating(response, scale)
    assert (row.value, row.probabilities, math.isnan(row.confidence)) == (value, None, True)


def test_a_token_that_a_schema_forced_is_missing_from_its_own_list(rating):
    response = weighing(*in_json(' "', {"p": 0.01, "pass": 0.5, "fail": 0.2, "no": 0}, "as", "s", '"}'))
    del entries_of(response)[-4]["top_logprobs"][0]
    assert rating(response, BINARY).probabilities == (0.2, 0.51)


@pytest.mark.parametrize("has_bytes", [True, False])
def test_a_character_split_between_tokens_does_not_shift_the_score(rating, has_bytes):
    response = weighing(
        *in_json(" ", FOUR, "}", explanation=("\\xc3", "\\xa9")), reply='{"explanation": "é", "score": 4}'
    )
    for each, byte in zip(entries_of(response)[4:6], "é".encode(), strict=True):
        each["bytes"] = [byte] if has_bytes else None
    assert rating(response).probabilities == OF_FOUR


def test_a_servers_rounding_never_takes_the_sum_past_one(rating):
    found = rating(weighing({"4": 0.3345, "5": 0.3345, "3": 0.3345})).probabilities
    assert 0.999999 < sum(found) <= 1


@pytest.mark.parametrize(
    "logprobs",
    [
        "many",
        {"content": 7},
        {"content": [None]},
        {"content": [{"token": 4}]},
        {"content": [{"token": "4", "bytes": 10**12, "logprob": -1}]},
        {"content": [{"token": "4", "prob": 0.9, "top_probs": []}]},
        *({"content": [{"token": "4", "logprob": each}]} for each in (math.nan, 0.9, 1e9, "low", None)),
        {"content": [{"token": "4", "logprob": -1, "top_logprobs": [{"token": None, "logprob": -1}]}]},
    ],
)
def test_a_reply_stands_whatever_its_logprobs_are(rating, server, logprobs):
    response = weighing(FOUR)
    response.body["choices"][0]["logprobs"] = logprobs
    row = rating(response)
    assert (row.value, row.probabilities, len(server.requests)) == (4, None, 1)


def test_a_reply_that_its_logprobs_take_past_the_usual_limit_is_kept(rating):
    response = weighing(FOUR)
    entries_of(response)[0]["padding"] = " " * 11_000_000
    assert rating(response).probabilities == OF_FOUR


@pytest.mark.parametrize(
    "response", [weighing(*USUAL, finish="length"), weighing({"7": 0.5, "4": 0.5}), weighing("Maybe ", FOUR, " or so")]
)
def test_a_failed_judgment_has_none(rating, run, response):
    assert rating(response).status in ("truncated", "off_scale", "unparsed")
    assert query(run, "SELECT probabilities FROM attempts") == [(None,)]


def test_a_pairs_probabilities_name_the_original_answers(score, server, run):
    server.respond = lambda request: weighing(*in_json(' "', {"A": 0.7, "B": 0.2, "tie": 0.1}, '"}'))
    score([{"id": "p", "output_a": "One.", "output_b": "Two."}], rubric({"type": "pairwise"}), probabilities=True)
    found = {row.order: (row.value, row.probabilities) for row in read_run(run).ratings.rows()}
    assert found == {"AB": (1, (0.2, 0.1, 0.7)), "BA": (0, (0.7, 0.1, 0.2))}


def test_ollama_lists_its_tokens_beside_the_message(score, server, run):
    entries = entries_of(weighing("Perhaps ", DECOY, FOUR))
    message = {"role": "assistant", "content": "4", "thinking": "Perhaps 4"}
    server.respond = lambda request: Response({"message": message, "done_reason": "stop", "logprobs": entries})
    score(judge="ollama:m", probabilities=True)
    assert (server.requests[0].body["logprobs"], server.requests[0].body["top_logprobs"]) == (True, 20)
    assert list(read_run(run).ratings.probabilities) == [OF_FOUR]


def test_a_key_that_a_reply_repeats_is_not_stored_in_pieces(rating, run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-first-second")
    assert rating(weighing("sk-first", "-second", " is all that I can say")).status == "unparsed"
    ((logprobs,),) = query(run, "SELECT logprobs FROM attempts")
    assert "can say" in logprobs and "first" not in logprobs and "second" not in logprobs
