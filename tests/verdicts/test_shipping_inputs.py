"""Inputs of other shapes, such as partial runs, second labels and old audits, earn no pass that they should not."""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.traps.shipping import FIVE_WITH_MARK, answers, compared, table
from judgeaudit import InputError, audit_judge, best_of_n, compare_systems, sample_for_labelling, score_items
from tests.support.tables import FIVE, read, rubric, write
from tests.verdicts.test_shipping import CASE, EQUAL, GAIN, apart, doubts, labelled_as_advised, only, saved

BASELINE, CANDIDATE = np.array([[True], [False]]), np.array([[False], [True]])
SHOWN = [item | {"output": item["id"].ljust(8, ".")} for item in answers()]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# What has no scores


def test_a_criterion_with_no_scores_keeps_the_gate_shut():
    both = {"name": "r", "criteria": [{"name": name, "question": name, "scale": {"type": "binary"}} for name in "ab"]}
    first, second = table(GAIN, criterion="a"), table(GAIN, criterion="b")
    result = compared(first, rubric=both, strict=False)
    assert (result.gate_exit_code, "So the gate does not pass" in result.to_markdown()) == (4, True)
    assert compared(first, rubric=both, strict=False, partly_scored=True).gate_exit_code == 0
    assert compared(first + second, rubric=both, strict=False).gate_exit_code == 0
    assert compare_systems(*apart(first + table(GAIN, CANDIDATE, criterion="b")), strict=False).gate_exit_code == 4
    with pytest.raises(InputError, match="Only one of them was scored"):
        compare_systems(*apart(first + table(GAIN, BASELINE, criterion="b")))


def test_a_candidate_with_no_scores_keeps_the_gate_shut():
    third = [item | {"id": f"v3-{item['case']}", "system": "v3"} for item in answers() if item["system"] == "v1"]
    options = {"baseline": "v1", "items": answers() + third, "strict": False}
    result = compare_systems(table(GAIN), **options)
    assert (result.gate_exit_code, "where=" in result.not_compared[0].next_step) == (4, True)
    assert compare_systems(table(GAIN), where={"system": ["v1", "v2"]}, **options).gate_exit_code == 0


def test_a_column_that_marks_the_unscored_answers_does_not_excuse_them():
    kept = (EQUAL == 1) | BASELINE
    marked = [item | {"finish": "stop" if ok else "error"} for item, ok in zip(answers(), kept.flat, strict=True)]
    options = {"baseline": "v1", "items": marked, "strict": False}
    assert compare_systems(table(EQUAL, kept), **options).gate_exit_code == 4
    assert compare_systems(table(GAIN, kept), partly_scored=True, **options).gate_exit_code == 0


def test_a_run_file_that_lacks_the_candidates_losses_does_not_pass():
    shown = [
        item | {"input": f"Question {item['case']}", "output": "right" if right else "wrong"}
        for item, right in zip(answers(40), EQUAL[:, :40].flat, strict=True)
    ]
    kept = [item for item in shown if item["system"] == "v1" or item["output"] == "right"]
    score_items(kept, rubric(), "python:tests.verdicts.test_shipping:reads_the_verdict", "run.db")
    found = only(compare_systems("run.db", baseline="v1", items=shown))
    assert (found.verdict, found.unpaired.unanswered) == ("inconclusive", 20)


# Labels that can't correct the difference


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("side", "right"), [(BASELINE, GAIN[[1, 1]]), (CANDIDATE, GAIN[[0, 0]])])
def test_labels_on_one_system_can_tell_against_the_judge(side, right, direction):
    def on_five(values):
        return 3 + direction * (2 * values - 1)

    options = {"rubric": rubric(FIVE, higher_is_better=direction > 0), "strict": False}
    scores = table(on_five(GAIN))
    assert doubts(only(compared(scores, table(on_five(right), side), **options))) == ["labels_contradict"]
    assert compared(scores, table(on_five(GAIN), side), **options).gate_exit_code == 0


def test_hand_picked_labels_count_on_their_own_answers():
    options = {"audit": saved(table(EQUAL), table(EQUAL)), "label_design": "handpicked"}
    result = compared(table(GAIN), table(GAIN[[0, 0]], GAIN[0] != GAIN[1]), **options)
    assert result.gate_exit_code == 4
    assert compared(table(GAIN), table(1 - GAIN, CASE < 20), **options).gate_exit_code == 0
    assert compared(table(GAIN), labelled_as_advised(only(result), table(GAIN), GAIN)).gate_exit_code == 0


def test_labels_of_pass_and_fail_do_not_hide_a_fall_in_the_mean():
    falls = np.array([np.full(len(CASE), 5), np.full(len(CASE), 4)])
    passes, options = [row | {"score": "pass"} for row in table(falls)], {"rubric": FIVE_WITH_MARK, "margin": 0.2}
    assert doubts(only(compared(table(falls), passes, **options))) == ["mean_falls"]
    assert compared(table(falls), table(falls, CASE < 100), **options).gate_exit_code == 3
    assert compared(table(falls[::-1]), passes, **options).gate_exit_code == 0


# Second labels


def second_labels(scores, labels, values, n, name):
    sample_for_labelling(scores, n, name, items=SHOWN, human=labels, disputed=True)
    label = {row["id"]: row["score"] for row in table(values)}
    return write(name, [row | {"score": label[row["output"].rstrip(".")]} for row in read(name)])


@pytest.mark.slow
def test_a_result_that_needs_the_second_labels_waits_for_the_rest_of_them():
    gain = np.array([CASE % 2 > 0, (CASE % 2 > 0) | (CASE % 10 == 0)]).astype(int)
    scores, labels = table(gain), write("first.csv", table(gain[[0, 0]], rater="ann"))
    sheets = (labels, second_labels(scores, labels, gain, 1, "second.csv"))
    found = only(compare_systems(scores, baseline="v1", items=SHOWN, human=sheets))
    assert (doubts(found), found.next_command.options) == (["labels_contested"], {"disputed": True, "n": 720})
    attempts = [item | {"system": "one"} for item in SHOWN]
    assert doubts(best_of_n(scores, sheets, items=attempts).selections[0]) == ["labels_contested"]
    sheets += (second_labels(scores, sheets, gain, 720, "third.csv"),)
    assert compare_systems(scores, baseline="v1", items=SHOWN, human=sheets).gate_exit_code == 0
    assert not best_of_n(scores, sheets, items=attempts).selections[0].doubts


@pytest.mark.slow
def test_a_gain_that_the_first_labels_show_needs_no_more_second_ones():
    labels = write("first.csv", table(np.where(CASE < 10, 1 - GAIN, GAIN), rater="ann"))
    sheets = (labels, second_labels(table(GAIN), labels, GAIN, 1, "second.csv"))
    assert compare_systems(table(GAIN), baseline="v1", items=SHOWN, human=sheets).gate_exit_code == 0


# Saved audits


def as_the_first_release_saved_it(scores):
    """That release trusted the judge on what it scored, and saved no scope."""
    path = Path(saved(scores, table(EQUAL), partly_scored=True))
    audit = json.loads(path.read_text())
    (criterion,) = audit["judges"][0]["criteria"]
    del criterion["scope"]
    criterion["verdict"] = "trust"
    path.write_text(json.dumps(audit))
    return path


def test_an_old_audit_does_not_vouch_where_many_labelled_answers_had_no_row():
    found = only(compared(table(GAIN), audit=as_the_first_release_saved_it(table(EQUAL, CASE < 300))))
    assert ("200 labelled answers" in found.audit_gap, found.next_command.name) == (True, "audit")
    assert compared(table(GAIN), audit=as_the_first_release_saved_it(table(EQUAL, CASE > 3))).gate_exit_code == 0
    again = saved(table(EQUAL, CASE < 300), table(EQUAL), partly_scored=True)
    assert compared(table(GAIN), audit=again).gate_exit_code == 0


@pytest.mark.parametrize(("wrong_one_in", "code"), [(7, 4), (49, 0)])
def test_an_old_audit_must_survive_its_failures(wrong_one_in, code):
    scores = np.where(CASE % 23 == 0, np.nan, np.where(CASE % wrong_one_in == 1, 1 - EQUAL, EQUAL))
    assert compared(table(GAIN), audit=as_the_first_release_saved_it(table(scores))).gate_exit_code == code


def test_an_audit_of_a_few_questions_speaks_for_those_alone():
    few = [item | {"case": item["case"] % 5} for item in answers()]
    audit = audit_judge(table(EQUAL), table(EQUAL), items=few)
    Path("audit.json").write_text(audit.model_dump_json())
    assert (audit.verdict, "only 5 questions" in only(compared(table(GAIN), audit="audit.json")).audit_gap) == (
        "trust",
        True,
    )
    assert "only 5 questions" in best_of_n(table(GAIN), items=few).selections[0].summary


def test_leaving_out_the_texts_does_not_hide_a_difference_in_length():
    audit = saved(table(EQUAL), table(EQUAL))
    assert "`items`" in only(compare_systems(*apart(table(GAIN)), audit=audit)).next_step
    assert compare_systems(*apart(table(GAIN)), items=apart(answers()), audit=audit).gate_exit_code == 0
    cleared = saved(table(EQUAL), table(EQUAL), lengths=30 + CASE % 41)
    assert compare_systems(*apart(table(GAIN)), audit=cleared).gate_exit_code == 0
