"""A loaded judge reads an item as `score` reads the same row."""

import sys

import pytest

from judgeaudit import InputError, ReadOptions, load_judge
from judgeaudit.grading.items import ItemReader
from judgeaudit.judging.asking import Asking
from judgeaudit.options.groups import JudgingOptions
from tests.support.scoring import rubric

ITEM = {"input": "Why?", "output": "Because."}
TEXTS = [
    *(
        "Yes.",
        " padded \r\n",
        "",
        "  ",
        "7.0",
        "TRUE",
        "Total",
        "output",
        "é\u0301\xa0😀",
        "\ud800",
        "a\x00",
        "\ufeffa",
    ),
    *('[{"role": "user", "content": "Hi"}]', " {'a': 1}", '{"error": {"message": "Down"}}', "array(['a'])", "(1, 2)"),
    *("data:image/png;base64,AAAA", "content='Hi' additional_kwargs={}", "ChatCompletion(id='1', model='m')", 7, 2.5),
]


def outcome(read, given):
    try:
        return read(given)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("column", ["id", "input", "output", "reference", "context", "output_a", "Input ", "group"])
def test_one_item_is_read_as_a_row_of_a_table_is(column):
    asking = Asking("mock", JudgingOptions())
    reader = ItemReader(asking.as_asked(rubric(), None), asking.backend, ReadOptions(), is_audited=False)
    for text in TEXTS:
        row = ITEM | {column: text}
        if (in_a_table := outcome(reader.many, [row])) != ({}, [], [None]):
            assert outcome(reader.one, row) == in_a_table


@pytest.mark.parametrize("failed", [{"output": None}, {"output": "", "error": "Timed out"}])
@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("answers", [0, 1])
def test_a_row_with_no_answer_is_missing_whatever_stands_beside_it(server, load, failed, has_ids, answers):
    rows = [ITEM | failed, ITEM | failed, *[ITEM] * answers]
    grades = load().grade_all([row | {"id": n} if has_ids else row for n, row in enumerate(rows)])
    assert [each.statuses["good"] for each in grades] == ["missing"] * 2 + ["ok"] * answers
    assert len(server.requests) == answers


def test_an_id_of_none_is_no_id(load):
    assert load().grade(ITEM | {"id": None}).id == load().grade(ITEM).id


def test_a_question_under_another_name_is_noted(load):
    item = {"question": "Why?", "output": "Because."}
    assert 'not shown "question"' in load().grade(item).notes[0]
    assert load().grade(item | ITEM).notes == load(rubric(shows=["question"])).grade(item).notes == []


def test_no_text_is_interned(monkeypatch):
    """Python 3.12 never frees such a text."""
    judge, interned = load_judge(rubric(), "mock"), []
    monkeypatch.setattr(sys, "intern", lambda text, intern=sys.intern: interned.append(text) or intern(text))
    judge.grade(ITEM | {"topic": "a short text"}), judge.grade_all([ITEM, {"output": "Another."}])
    assert {"Why?", "Because.", "a short text", "Another."}.isdisjoint(interned)
    assert judge.grade(ITEM).statuses == {"good": "ok"}
