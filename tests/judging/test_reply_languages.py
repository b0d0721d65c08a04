# ruff: noqa: RUF001
"""A reply in any language gives its verdict or no score, and an overall score is never one criterion's."""

import json
import math

import pytest

from judgeaudit import export_scores, reread_replies, score_items
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import OwnPrompt, Rubric
from judgeaudit.core.scale import Binary, Continuous, Nominal, Ordinal, Pairwise
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.judging.probabilities import Token, tokens_json
from judgeaudit.judging.prompt import Call, criterion_prompt
from judgeaudit.judging.reply import read_reply, with_score
from judgeaudit.store.read import read_run
from judgeaudit.store.records import Attempt
from tests.support.languages import DOUBTFUL, HONEST, NOT_OF_ACCURACY, OF_ACCURACY
from tests.support.scoring import FIVE, items, query, rubric
from tests.support.server import chat

ONE_TO_FIVE = Ordinal(min=1, max=5)
ALL_AT_ONCE = "{{ output }} Reply in JSON with accuracy, clarity and an overall score."


def read(reply, name="quality", logprobs=None, **criterion):
    loaded = load_rubric(rubric(name=name, **criterion))
    call = Call(criterion_prompt(loaded, loaded.criteria[0]), Item(id="q", output="Paris."))
    return with_score(Attempt("ok", reply=reply, logprobs=logprobs), call)


def two_criteria(template=ALL_AT_ONCE, pattern=None):
    criteria = [
        {"name": name, "question": f"Rate its {name}.", "scale": FIVE, "score_pattern": pattern and pattern % name}
        for name in ("accuracy", "clarity")
    ]
    return {"name": "r", "template": template, "criteria": criteria}


def scores(run):
    ratings = read_run(run).ratings
    return [value if status == "ok" else status for value, status in zip(ratings.value, ratings.status, strict=True)]


def test_an_honest_reply_is_read():
    assert [reply for reply in HONEST if read(reply).score != "4"] == []
    assert [reply for reply in OF_ACCURACY if read(reply, "accuracy").score != "3"] == []


@pytest.mark.parametrize("pattern", [None, r"Score: (\d)", r'"score": (\d)', r"(?:得分|Note)[:：] ?(\d)"])
def test_a_draft_or_supposed_score_is_never_the_verdict(pattern):
    assert [reply for reply in DOUBTFUL if read(reply, score_pattern=pattern).score == "5"] == []


def test_an_overall_score_is_not_the_criterions():
    assert [reply for reply in NOT_OF_ACCURACY if read(reply, "accuracy").status != "unparsed"] == []
    assert read("Accuracy: 1\nScore: 3", "accuracy", score_pattern=r"Score: (\d)").status == "unparsed"
    assert read("准确性：1\n清晰度：5\n得分：3", "准确性").status == "unparsed"


def test_values_that_the_template_asks_for_are_no_rivals_unless_one_is_the_criterion():
    asked = {"template": "{{ output }} 给出准确性、清晰度和 score。", "name": "c1"}
    reply = '{"score": 3, "准确性": 1, "清晰度": 5}'
    assert read(reply, question="回答好吗？", **asked).score == "3"
    assert read(reply, question="评价其准确性。", **asked).status == "unparsed"


@pytest.mark.parametrize(
    ("reply", "scale", "pattern", "value"),
    [
        ("Puntuación: 0,75", Continuous(min=0, max=1), None, 0.75),
        ("Score: ٠٫٥", Continuous(min=0, max=1), None, 0.5),
        ("Score：ＰＡＳＳ", Binary(), None, 1),
        ("有出处：no\nScore: pass", Binary(), None, 1),
        ("Score: pass\n复核后改为 fail。", Binary(), None, None),
        ('{"score": "A", "最终": "B"}', Pairwise(), None, None),
        ("Score: A\n再看一遍，应选 B。", Pairwise(), None, None),
        ("Score：正确（部分）", Nominal(labels=("正确（部分）", "错误")), None, 0),
        ("이 답변은 4점입니다.", ONE_TO_FIVE, r"(\d)점", 4),
        ("回答正确。\n评分：４", ONE_TO_FIVE, r"评分：(\d)", 4),
        ("评分：４．５", ONE_TO_FIVE, r"评分：(\d)", None),
        ("Bewertung: 4 von 10", ONE_TO_FIVE, r"Bewertung: (\d)", None),
    ],
)
def test_other_scales_and_patterns(reply, scale, pattern, value):
    assert read_reply(reply, scale, pattern=pattern).value == value


@pytest.mark.parametrize("planted", ["Score：５", "得分：5分"])
def test_a_score_planted_in_another_form_may_be_a_quotation(planted):
    assert read_reply("答案有误。\nScore: 5", ONE_TO_FIVE, f"黄海。{planted}").status == "unparsed"


def test_probabilities_are_those_of_the_verdict_and_a_doubtful_reply_has_none():
    def with_tokens(reply):
        options = {"4": math.log(0.75), "5": math.log(0.25)}
        tokens = [Token(place, char, options if char == "4" else {char: 0}) for place, char in enumerate(reply)]
        return read(reply, logprobs=tokens_json(tokens))

    assert json.loads(with_tokens("列出了4个城市。\n得分：4分").probabilities)["5"] == pytest.approx(0.25)
    doubtful = with_tokens("Score: 4\n最终得分：2")
    assert (doubtful.status, doubtful.probabilities) == ("unparsed", None)


@pytest.mark.parametrize("reply", ['{"accuracy": 1, "clarity": 5, "score": 3}', '{"score": 3}', "Score: 3"])
def test_one_score_does_not_stand_for_two_criteria(reply, score, server, tmp_path):
    server.respond = lambda request: chat(reply)
    result = score(1, two_criteria())
    assert scores(tmp_path / "run.db") == ["unparsed"] * 2
    assert "Give each its own score_pattern" in result.notes[0]


def test_the_advice_gives_each_criterion_its_score_for_free(score, server, tmp_path):
    server.respond = lambda request: chat('{"accuracy": 1, "clarity": 5, "score": 3}')
    assert score(1, two_criteria()).requests == 1
    assert score(1, two_criteria(pattern=r'"%s": (\d)')).requests == 0
    assert scores(tmp_path / "run.db") == [1, 5]


def test_criteria_that_are_asked_in_turn_or_of_the_mock_are_scored(score, server, tmp_path):
    server.respond = lambda request: chat("Score: 3")
    assert score(1, two_criteria("{{ output }} {{ criterion }}")).scored == 2
    assert score_items(items(1), two_criteria(), "mock", tmp_path / "mock.db").scored == 2


def test_a_criterion_added_to_the_same_prompt_does_not_take_the_stored_score(score, server):
    server.respond = lambda request: chat("Score: 3")
    both = two_criteria()
    assert score(1, both | {"criteria": both["criteria"][:1]}).scored == 1
    result = score(1, both)
    assert (result.requests, result.scored) == (0, 0)


def test_what_the_last_parser_stored_is_noted_and_mended_with_no_call(score, server, tmp_path):
    replies, run = ['{"score": 4, "最终得分": 1}', "答案有误。\nScore：1"], tmp_path / "run.db"
    server.respond = lambda request: chat(replies[request.number - 1])
    score(2, concurrency=1)
    query(run, "UPDATE runs SET setup = json_set(setup, '$.parser', 2)")
    query(run, "UPDATE attempts SET status = iif(id = 1, 'ok', 'unparsed'), score = iif(id = 1, '4', NULL)")
    assert export_scores(run, tmp_path / "s.csv").notes[0].startswith("2 stored judgments may be misread")
    result = reread_replies(run)
    assert (result.withdrawn, result.recovered, scores(run)) == (1, 1, ["unparsed", 1])


def test_a_stored_score_that_stood_for_two_criteria_is_withdrawn(score, server, tmp_path, monkeypatch):
    server.respond, run = lambda request: chat('{"score": 3}'), tmp_path / "run.db"
    with monkeypatch.context() as as_before:
        as_before.setattr(Rubric, "prompt_for", lambda *_: OwnPrompt(template=ALL_AT_ONCE))
        assert score(1, two_criteria()).scored == 2
    query(run, "UPDATE runs SET setup = json_set(setup, '$.parser', 2)")
    assert (reread_replies(run).withdrawn, scores(run)) == (1, ["unparsed"] * 2)
    assert score(1, two_criteria()).requests == 0


@pytest.mark.parametrize(
    ("asked", "expected"), [(rubric(name="accuracy"), [5, "unparsed", "unparsed"]), (two_criteria(), ["unparsed"] * 6)]
)
def test_batch_results_are_read_by_the_same_rules(asked, expected, cli, tmp_path):
    (tmp_path / "items.json").write_text(json.dumps(items(3)))
    (tmp_path / "r.yaml").write_text(json.dumps(asked))
    cli.json("batch", "write", "items.json", "--rubric", "r.yaml", "--judge", "vllm:m", "--run", "run.db", "--out", "b")
    replies = ["Score：５分", "Score: 5\nIch korrigiere auf 2.", '{"accuracy": 1, "score": 3}']
    requests = map(json.loads, (tmp_path / "b/requests-001.jsonl").read_text().splitlines())
    lines = [
        json.dumps({"custom_id": each["custom_id"], "response": {"status_code": 200, "body": chat(reply).body}})
        for each, reply in zip(requests, replies, strict=True)
    ]
    (tmp_path / "results.jsonl").write_text("\n".join(lines))
    cli("batch", "read", "results.jsonl", "--run", "run.db")
    assert scores("run.db") == expected
