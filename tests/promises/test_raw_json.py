"""In format-1/agents, the first release scored items.jsonl with the mock, and drew the sheet."""

import json
import shutil
from pathlib import Path

import pytest

from judgeaudit import audit_judge, probe_judge, score_items
from judgeaudit.store.read import read_run

PLAIN, RAW = {"text", "chat", "tool-turn"}, {"trace", "passages"}
EVIDENT, HIDDEN = {"silent-call", "image"}, {"spoken-call"}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format-1") / "agents", tmp_path, dirs_exist_ok=True))


def score(judge="mock", **options):
    return score_items("items.jsonl", "rubric.yaml", judge, "run.db", **options)


def scored(judge="mock"):
    return sorted(read_run("run.db").ratings.where("source", {judge}).id)


def test_what_was_evidently_judged_unseen_is_set_aside_on_opening():
    assert scored() == sorted(PLAIN | RAW | HIDDEN)
    notes = " ".join(audit_judge("run.db").notes)
    assert 'Left out 2 judgments by "mock" made without sight of a tool call or an image' in notes
    assert '"spoken-call", "tool-turn") were stored with a tool\'s result and no call' in notes


def test_the_items_show_the_rest():
    result = audit_judge("run.db", items="items.jsonl")
    assert result.judges[0].criteria[0].counts.items == len(PLAIN | RAW)
    assert '("spoken-call"), made without sight' in " ".join(result.notes)


def test_scoring_again_pays_only_for_what_was_unseen_and_says_so_first(capsys):
    dry = score(dry_run=True)
    result = score(progress=True)
    assert (dry.dry_run.calls, result.requests, result.scored) == (3, 3, 8)
    assert "Set aside 3 stored judgments" in capsys.readouterr().err
    for said in (" ".join(dry.notes), " ".join(result.notes)):
        assert "2 stored judgments saw a trace or passages as raw JSON" in said
        assert "Set aside 3 stored judgments" in said
    assert (scored(), score().requests) == (sorted(PLAIN | RAW | EVIDENT | HIDDEN), 0)
    assert not read_run("run.db").replaced


def test_asking_again_replaces_each_judgment_once():
    assert score(ask_again="raw_json").requests == 5
    assert len(scored()) == len(set(scored())) == 8
    assert (score(ask_again="raw_json").requests, read_run("run.db").notes) == (0, ())


def test_another_judge_or_a_probe_leaves_them_counting():
    probe_judge("items.jsonl", "rubric.yaml", "mock", "run.db", probe="shuffled_passages")
    assert [trial.made_with for trial in read_run("run.db").trials] == [""]
    score("mock:seed=1")
    assert scored() == sorted(PLAIN | RAW)


def test_the_sheet_counts_but_for_what_its_rater_could_not_see():
    score()
    (criterion,) = audit_judge("run.db", human="sheet.csv").judges[0].criteria
    assert criterion.counts.labelled == len(PLAIN | RAW)
    (reason,) = [each for each in criterion.reasons if each.code == "labels_other_answer"]
    assert "3" in reason.text


def test_an_edit_to_a_column_that_is_shown_sets_its_judgments_aside():
    asked = {"name": "r", "criteria": [{"name": "q", "question": "?", "scale": {"type": "binary"}, "shows": ["x"]}]}
    for judge, value in (("mock", 1), ("mock:seed=1", 2)):
        Path("own.jsonl").write_text(json.dumps({"id": "a", "output": "b", "x": value}))
        score_items("own.jsonl", asked, judge, "own.db")
    assert list(read_run("own.db").ratings.source) == ["mock:seed=1"]
