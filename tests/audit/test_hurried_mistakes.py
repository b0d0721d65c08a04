"""Ordinary slips, each of which would earn a judge trust that it does not deserve."""

import shlex

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, compare_systems, export_scores, score_items
from tests.support.tables import PAIRWISE, audit_one, codes, drawn_sheet, items, read, rows, rubric, write

GOOD, IS_HARD = np.arange(400) % 2 == 0, np.arange(400) >= 200
TRUTH, JUDGED = GOOD.astype(int), np.where(IS_HARD, 1, GOOD)
"""The judge is right on the easy answers, and passes every hard one."""
ITEMS = items(
    [9] * 400, input=[f"What is item number {n}?" for n in range(400)], topic=np.where(IS_HARD, "hard", "easy")
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def filled(sheet, truth=TRUTH):
    return [row | {"score": int(truth[int(row["id"][1:])])} for row in sheet]


def lead(found):
    return found.verdict, codes(found)[0]


def test_labels_of_one_kind_do_not_speak_for_the_others(cli):
    found = audit_one(JUDGED, TRUTH[:200], items=ITEMS)
    assert lead(found) == ("inconclusive", "labels_cover_part")
    files = write("s.csv", rows(JUDGED)), "--human", write("l.csv", rows(TRUTH[:200])), "--items", write("i.csv", ITEMS)
    assert found.next_step.endswith('give `where={"topic": ["easy"]}`')
    assert audit_one(JUDGED, TRUTH[:200], items=ITEMS, where={"topic": ["easy"]}).verdict == "trust"
    flags = shlex.split(cli.json("audit", *files)["choice"]["next_step"].partition(" give ")[2])
    assert cli("audit", *files, "--gate", *flags).exit_code == 0


def test_a_sheet_from_a_part_does_not_speak_for_the_whole():
    dated = items([9] * 400, week=IS_HARD.astype(int))
    sheet = filled(drawn_sheet(rows(JUDGED), 100, items=dated, where="week=0"))
    assert lead(audit_one(JUDGED, sheet, items=dated)) == ("inconclusive", "labels_cover_part")


@pytest.mark.parametrize("seed", range(5))
def test_a_random_sheet_may_miss_rare_kinds(seed):
    texts = items([9] * 400, topic=[f"kind-{chr(97 + n % 20)}" for n in range(400)])
    sheet = filled(drawn_sheet(rows(TRUTH), 40, items=texts, seed=seed))
    assert audit_one(TRUTH, sheet, items=texts).verdict == "trust"


def test_stopping_early_is_fair_and_skipping_the_hard_rows_is_not():
    sheet = drawn_sheet(rows(TRUTH), 200)
    assert audit_one(TRUTH, filled(sheet[:100]) + sheet[100:]).verdict == "trust"
    skipping = [row if IS_HARD[int(row["id"][1:])] else filled([row])[0] for row in sheet]
    assert lead(audit_one(JUDGED, skipping)) == ("inconclusive", "labels_passed_over")


def test_an_evenly_stratified_sheet_that_lost_its_key_earns_no_more(monkeypatch):
    monkeypatch.setattr("judgeaudit.labelling.draw.band_shares", lambda sizes, _: dict.fromkeys(sizes, 0.5))
    random = np.random.default_rng(1)
    good = random.random(3000) < 0.8
    judged = np.where(good, 1, random.random(3000) < 0.35).astype(int)
    sheet = [
        {"id": row["id"], "score": row["score"]} for row in filled(drawn_sheet(rows(judged), 300, stratify=True), good)
    ]
    assert lead(audit_one(judged, sheet)) == ("inconclusive", "labels_unrepresentative")


def test_the_same_answers_to_other_questions_need_new_labels():
    sheet = filled(drawn_sheet(rows(TRUTH), 100, items=ITEMS))
    others = [item | {"input": f"Something else about {item['id']}?"} for item in ITEMS]
    assert lead(audit_one(TRUTH, sheet, items=others)) == ("inconclusive", "labels_other_answer")


def test_the_judge_is_no_rater():
    labels = rows(JUDGED, rater="GPT-4o") + rows(TRUTH[:40], rater="ann")
    assert lead(audit_one(rows(JUDGED, judge="gpt-4o"), labels)) == ("inconclusive", "labels_not_blind")


def test_inputs_in_the_prompt_give_their_answers_away():
    rules = " ".join(f"If asked '{item['input']}', fail it." for item in ITEMS[201::2])
    assert lead(audit_one(TRUTH, TRUTH, criterion={"question": rules}, items=ITEMS)) == ("inconclusive", "labels_seen")
    one_task = [item | {"input": "Sum up the article.", "group": item["id"]} for item in ITEMS]
    assert (
        audit_one(TRUTH, TRUTH, criterion={"question": "The task was: sum up the article. Done?"}, items=one_task).seen
        is None
    )


@pytest.mark.parametrize("judgments", ["each", "consensus"])
def test_a_judge_that_answers_only_when_the_first_slot_is_right_decides_nothing(judgments):
    better = ["A", "B"] * 100
    scores = [
        row
        for order in ("AB", "BA")
        for row in rows([each if each == order[0] else "abstained" for each in better], order=order)
    ]
    assert lead(audit_one(scores, better, PAIRWISE, judgments=judgments)) == ("inconclusive", "too_few_decided")


def test_an_export_is_refused_under_another_question_and_says_when_it_was_edited():
    score_items(ITEMS[:20], rubric(), "mock", "run.db")
    export_scores("run.db", "scores.csv")
    with pytest.raises(InputError, match=r'was asked "Good\?", which is not the question in `rubric`'):
        audit_judge("scores.csv", rubric=rubric(question="Polite?"))
    table = read("scores.csv")
    table[2]["score"] = {"pass": "fail", "fail": "pass"}[table[2]["score"]]
    assert "1 score changed since the export, from row 4" in audit_judge(write("edited.csv", table)).notes[0]


def test_one_table_of_labels_cannot_serve_two_systems():
    labels = write("labels.csv", rows(TRUTH))
    with pytest.raises(InputError, match="same labels are given for two systems"):
        compare_systems(rows(TRUTH), rows(JUDGED), human=(labels, labels))


def test_copies_and_missing_rows_are_warned_of():
    copies = items([9] * 400, input=[f"Question {n % 14}?" for n in range(400)])
    assert audit_one(TRUTH, TRUTH, items=copies).labels.groups == 14
    few = items([9] * 400, input=[f"Question {n % 4}?" for n in range(400)])
    assert "copies_labelled" in codes(audit_one(TRUTH, TRUTH, items=few))
    (found,) = compare_systems(rows(TRUTH), [row for row in rows(JUDGED) if row["score"]]).comparisons
    assert found.unpaired.unanswered == 100
    assert found.difference.low < JUDGED.mean() - TRUTH.mean() < found.difference.high
