import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.leakage import words, write_planted
from judgeaudit.api.texts import find_leakage

QUESTION = "Why does changing one list also change the other list in this function?"


@pytest.mark.slow
def test_planted_copies_are_found_and_nothing_else(tmp_path):
    planted = write_planted(tmp_path, 200, 2000)
    result = find_leakage(tmp_path / "items.jsonl", tmp_path / "train.jsonl")
    assert {match.id for match in result.against[0].matches} == set(planted)
    assert result.duplicates == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"Some notes. {QUESTION} Because of aliasing."),
        ("a.csv", f"n,Prompt\n1,{QUESTION}"),
        ("a.jsonl", json.dumps({"messages": [{"role": "user", "content": [{"text": QUESTION}]}, {"content": "So."}]})),
    ],
)
def test_training_files_need_no_id(cli, name, content):
    Path(name).write_text(content)
    Path("items.csv").write_text(f"id,input\nq1,{QUESTION}")
    text = cli("leakage", "items.csv", "--against", name).stdout
    assert "q1 is in row" in text and "proves nothing" in text


def test_duplicates_within_a_set_spare_one_questions_answers():
    chinese = "请解释为什么这个函数在列表为空的时候会返回错误的结果"
    texts = {"a": QUESTION, "b": QUESTION.upper(), "c": chinese, "d": chinese.replace("函数", "方法"), "e": ""}
    rows = [{"id": name, "input": text} for name, text in texts.items()]
    rows += [{"id": name, "input": "Hello", "group": "g"} for name in "fg"]
    result = find_leakage(rows)
    assert [(each.ids, each.kind) for each in result.duplicates] == [(["a", "b"], "exact"), (["c", "d"], "near")]
    assert result.without_text == 1 and result == find_leakage(rows[::-1])


@pytest.mark.parametrize("slot_words", [1, 2, 12])
def test_a_shared_template_is_no_copy(tmp_path, slot_words):
    random = np.random.default_rng(0)
    texts = [
        f"You are a careful tutor. Read the question, and answer it in one line: {' '.join(words(random, slot_words))} "
        f"n{n}. Show no working, and do not apologise."
        for n in range(400)
    ]
    (tmp_path / "train.txt").write_text("\n".join([*texts[200:], f"Exercise: {texts[0]}"]))
    result = find_leakage([{"id": n, "input": text} for n, text in enumerate(texts[:200])], tmp_path / "train.txt")
    assert [match.id for match in result.against[0].matches] == ["0"] and not result.duplicates


def test_a_file_with_no_known_column_is_refused_not_cleared(cli):
    Path("items.csv").write_text(f"id,input\nq1,{QUESTION}")
    Path("train.csv").write_text(f"body\n{QUESTION}")
    assert "--against-field" in cli("leakage", "items.csv", "--against", "train.csv").stderr
    assert cli.json("leakage", "items.csv", "--against", "train.csv", "--against-field", "body")["leaked"] == 1
