"""Examples show the fault that decided the verdict, whole."""

import re

import numpy as np
import pytest

from judgeaudit import audit_judge, run_demo
from tests.support.tables import FIVE, PAIRWISE, audit_one, audit_shared, by_rater, codes, items, rows, rubric, write

TRUTH = np.arange(400) % 2
IS_LONG = np.arange(400) >= 340
LENGTHS = np.where(IS_LONG, 500 + np.arange(400), 20 + np.arange(400) % 31)


def positions(examples):
    return [int(each.id[1:]) for each in examples]


def test_a_judge_swayed_by_length_is_shown_passing_long_wrong_answers():
    slips = np.arange(400) < 8
    found = audit_one((TRUTH ^ slips) | IS_LONG, by_rater(TRUTH, TRUTH), items=items(LENGTHS))
    assert (found.reasons[0].code, found.fault.title) == ("length_bias", "Long wrong answers that it passed")
    assert positions(found.fault.examples) == [398, 396, 394, 392, 390]
    assert (found.fault.total <= 30, found.example_totals.disagreements) == (True, 38)


def test_on_a_scale_it_is_shown_overrating_long_answers():
    truth = 1 + np.arange(400) % 3
    found = audit_one(truth + 2 * IS_LONG, by_rater(truth, truth), FIVE, items=items(LENGTHS))
    assert (found.fault.title, found.fault.total) == ("Long answers that it scored higher than people did", 60)
    assert IS_LONG[positions(found.fault.examples)].all()


def test_a_judge_swayed_by_position_is_shown_following_the_slot():
    truth, swayed = np.tile(["A", "B"], 100), np.arange(200) >= 140
    scores = rows(np.where(swayed, "A", truth), order="AB") + rows(np.where(swayed, "B", truth), order="BA")
    fault = audit_one(scores, truth, PAIRWISE).fault
    assert (fault.title, fault.total) == ("Pairs where its choice followed the answer shown first", 60)
    assert swayed[positions(fault.examples)].all()


@pytest.mark.parametrize(("label", "title"), [(0, "Wrong answers that it passed"), (1, "Right answers that it failed")])
def test_a_missed_rate_is_shown_by_errors_of_that_kind(label, title):
    errs = ((label == TRUTH) & (np.arange(400) >= 220)) | (np.arange(400) == 1 - label)
    fault = audit_one(TRUTH ^ errs, TRUTH, criterion={"gates": {"kappa": 0.3}}).fault
    assert (fault.title, fault.total, set(TRUTH[positions(fault.examples)])) == (title, 90, {label})


@pytest.mark.slow
def test_a_failed_probe_is_shown_by_the_scores_that_it_moved():
    fault = run_demo().judges[1].criteria[0].fault
    assert fault.title == "Answers whose score the padding probe moved"
    before, after = (re.findall(r"\d", side) for side in fault.examples[0].when_changed.split(" as it is"))
    assert max(before) < min(after)


def test_the_test_half_shows_no_answer_of_the_fault():
    found = audit_one(TRUTH | IS_LONG, by_rater(TRUTH, TRUTH), items=items(LENGTHS), split="test")
    assert ("length_bias" in codes(found), found.fault) == (True, None)


def test_the_count_says_how_to_get_the_rest_and_that_gives_them(cli):
    write("s.csv", rows(TRUTH ^ (np.arange(400) < 30)))
    write("h.csv", rows(TRUTH))
    write("i.csv", items([9] * 400, input="The question?", reference="The reference."))
    command = "audit", "s.csv", "--human", "h.csv", "--items", "i.csv"
    assert "Worst disagreements (3 of 30; `--examples 30` gives the rest)" in cli(*command).stdout
    printed = cli(*command, "--examples", "30").stdout
    assert (printed.count("The question?"), printed.count("The reference.")) == (30, 30)
    assert printed.startswith("The judge: TRUST")


TURNS = [{"role": "user", "content": f"Turn {n}. " + "word " * 900} for n in range(60)]


@pytest.mark.parametrize("earlier", [TURNS, "word " * 9000])
def test_a_long_conversation_keeps_its_last_turn_in_every_medium(cli, earlier):
    last = "And the last turn?"
    asked = f"{earlier}\n{last}" if isinstance(earlier, str) else [*earlier, {"role": "user", "content": last}]
    write("s.csv", rows([1]))
    write("h.csv", rows([0]))
    write("i.jsonl", [{"id": "i00000", "input": asked, "output": "An answer. " * 300 + "Its end."}])
    result = audit_judge("s.csv", "h.csv", items="i.jsonl")
    printed = " ".join(cli("audit", "s.csv", "--human", "h.csv", "--items", "i.jsonl").stdout.split())
    assert [last in each for each in (result.to_html(), result.to_markdown(), printed)] == [True] * 3
    assert "An answer. " * 300 + "Its end." in result.to_html()


def test_each_answer_of_a_pair_has_its_own_block():
    pair = [{"id": "i00000", "output_a": "الجواب الأول.", "output_b": "الجواب الثاني."}]
    page = audit_judge(rows(["A"]), rows(["B"]), items=pair, rubric=rubric(PAIRWISE)).to_html()
    assert re.findall(r'<dd dir="auto">(.*?)</dd>', page) == ["الجواب الأول.", "الجواب الثاني."]


def test_an_answer_that_all_judges_get_wrong_is_quoted_and_not_just_named():
    wrong = TRUTH ^ (np.arange(400) >= 390)
    scores = rows(wrong, judge="a") + rows(wrong, judge="b")
    (spots,) = audit_judge(scores, rows(TRUTH), items=items([9] * 400)).blind_spots
    assert (spots.total, positions(spots.examples)) == (10, [390, 391, 392, 393, 394])


def test_nq301_shows_the_long_wrong_answers(shared_data):
    fault = audit_shared(shared_data / "nq301", judge="text-davinci-003").judges[0].criteria[0].fault
    median_length = 14
    assert {(each.judge, len(each.output) > 4 * median_length, bool(each.reference)) for each in fault.examples} == {
        ("pass", True, True)
    }
