"""Raters who differ, the sheet that settles them, and a sheet that is made longer."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from judgeaudit import InputError, audit_judge, merge_decisions, review_labels, sample_for_labelling, score_items
from tests.support.tables import FIVE, audit_one, by_rater, codes, items, read, rows, rubric, write
from tests.support.tunable import RUBRIC, answers, spec

RANDOM = np.random.default_rng(4)
TRUTH = RANDOM.random(200) < 0.5
JUDGE, ANN, BOB = (TRUTH ^ (RANDOM.random(200) < error) for error in (0.08, 0.1, 0.1))
DIFFER = ANN != BOB
SETTLED = np.where(DIFFER, TRUTH, ANN)


def words(passes):
    return ["pass" if each else "fail" for each in passes]


SCORES, LABELS = rows(words(JUDGE), explanation="the-reason", judge="the-judge"), by_rater(words(ANN), words(BOB))
FINALS = [row for row, differ in zip(rows(words(TRUTH)), DIFFER, strict=True) if differ]


def audited(labels):
    return audit_judge(SCORES, labels).judges[0].criteria[0]


def test_the_next_step_is_to_settle_and_following_it_ends_in_a_verdict(cli):
    before = audited(LABELS)
    assert before.verdict == "inconclusive"
    assert before.next_step.startswith(f"Settle the {DIFFER.sum()} answers")
    files = write("scores.csv", SCORES), "--human", write("labels.csv", LABELS)
    printed = cli("review", *files, "--raters", "--out", "conflicts.csv").stdout
    sheet, decided = read("conflicts.csv"), {row["id"]: row["score"] for row in FINALS}
    assert {row["id"] for row in sheet} == decided.keys()
    assert "the-" not in printed + str(sheet) and not any("judge" in name for name in sheet[0])
    assert (
        review_labels(rows(words(~JUDGE)), LABELS, raters=True).to_rows()
        == review_labels(SCORES, LABELS, raters=True).to_rows()
    )
    write("conflicts.csv", [row | {"score": decided[row["id"]]} for row in sheet])
    after = audit_judge("scores.csv", ["labels.csv", "conflicts.csv"]).judges[0].criteria[0]
    assert (after.verdict, after.conflicts.open, after.conflicts.settled) == ("trust", 0, DIFFER.sum())
    assert after.agreement.kappa.value == pytest.approx(cohen_kappa_score(JUDGE, SETTLED))
    assert after.humans == before.humans
    assert (
        "no conflict left" in cli("review", *files, "--human", "conflicts.csv", "--raters", "--out", "more.csv").stdout
    )


DECIDED = {row["id"]: row["score"] for row in FINALS}


@pytest.mark.parametrize(
    "labels",
    [
        (LABELS, [row | {"rater": "lead", "final": "yes"} for row in FINALS]),
        (LABELS, [row | {"final": True} for row in FINALS]),
        [row | {"final": "FALSE"} for row in LABELS] + [row | {"rater": "r0", "final": "TRUE"} for row in FINALS],
        [row | {"final": DECIDED.get(row["id"])} for row in LABELS],
        (LABELS, [{"id": each, "final": label} for each, label in DECIDED.items()]),
    ],
    ids=["another file", "no rater", "one of the raters", "the label itself", "only the final labels"],
)
def test_a_final_label_overrules_however_it_is_written(labels):
    found = audited(labels)
    assert found.agreement.kappa.value == pytest.approx(cohen_kappa_score(JUDGE, SETTLED))
    assert (found.humans.kappa, found.humans.raters) == (audited(LABELS).humans.kappa, 2)


@pytest.mark.parametrize(
    ("finals", "message"),
    [
        ([{"score": "", "final": "yes"}], "has no score"),
        ([{"score": 1, "final": 0}, {"id": "i00001", "score": 1}], "may be a label"),
        ([{"score": "no", "final": "yes"}, {"id": "i00001", "score": "no", "final": "no"}], "may be a label"),
        ([{"final": "yes"}, {"rater": "r1", "final": "yes"}], "Mark one row"),
        ([{"final": "pass"}, {"rater": "r1", "final": "fail"}], "another final label"),
    ],
)
def test_a_final_column_that_can_be_read_two_ways_is_refused(finals, message):
    with pytest.raises(InputError, match=message):
        audited([LABELS[0] | each for each in finals])


def test_the_conflicts_alone_are_no_sample():
    sheet = [row | {"score": DECIDED[row["id"]]} for row in review_labels(SCORES, LABELS, raters=True).to_rows()]
    assert codes(audited(sheet))[0] == "labels_routed"


def test_finals_that_overturn_every_rater_earn_no_trust():
    corrections = [row | {"final": "yes"} for row, wrong in zip(rows(words(JUDGE)), JUDGE != ANN, strict=True) if wrong]
    assert codes(audited((rows(words(ANN)), corrections)))[0] == "finals_overturn"
    assert "finals_overturn" not in codes(audited((LABELS, [row | {"final": "yes"} for row in FINALS])))


def test_numbers_conflict_when_far_apart_or_across_the_pass_mark():
    labels = by_rater([1, 1, 3, 4, 5], [2, 3, 4, 5, 5])
    assert audit_one([3] * 5, labels, FIVE).conflicts.open == 1
    assert audit_one([3] * 5, labels, FIVE, {"pass_at": 4}).conflicts.open == 2


def test_merge_takes_the_final_label(tmp_path):
    result = merge_decisions(SCORES, (LABELS, [row | {"final": "yes"} for row in FINALS]), tmp_path / "final.csv")
    assert (result.undecided, [row["score"] for row in read(tmp_path / "final.csv")]) == (0, words(SETTLED))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("stratify", [False, True])
def test_an_extended_sheet_keeps_its_rows_labels_and_notes(tmp_path, suffix, stratify):
    texts, _ = answers(60)
    run = score_items(texts, RUBRIC, spec("memoriser"))
    first = sample_for_labelling(run, 10, stratify=stratify).to_rows()
    filled = [
        row | {"score": ("pass", "fail")[n % 2], "note": f"Why {n}"} if n < 7 else row for n, row in enumerate(first)
    ]
    longer = sample_for_labelling(run, 25, tmp_path / f"longer{suffix}", extend=filled).to_rows()
    assert longer[:10] == [{"note": None} | row for row in filled]
    assert len({row["id"] for row in longer}) == 25 and not any(row["score"] for row in longer[7:])
    assert audit_judge(run, tmp_path / f"longer{suffix}").judges == audit_judge(run, filled).judges
    with pytest.raises(InputError, match="never overwritten"):
        sample_for_labelling(run, 30, tmp_path / f"longer{suffix}")


def test_a_sheet_is_not_extended_where_that_would_change_what_its_labels_mean():
    scores, given = rows(["pass", "fail"] * 10), {"items": items(range(1, 21)), "rubric": rubric()}
    sheet = sample_for_labelling(scores, 5, **given).to_rows()
    for earlier, changes, message in (
        (sheet, {"rubric": rubric(question="Kind?")}, "other questions"),
        (sheet, {"stratify": True}, "was drawn with"),
        (sheet, {"items": items(range(2, 22))}, "another text"),
        (sheet, {"n": 5}, "larger one"),
        ([row | {"mine": "x"} for row in sheet], {}, "would lack"),
        (rows(["pass"]), {}, "not a sheet"),
    ):
        with pytest.raises(InputError, match=message):
            sample_for_labelling(scores, extend=earlier, **{"n": 10} | given | changes)


def test_an_answer_has_one_final_label():
    with pytest.raises(InputError, match="Keep one final label"):
        audited((LABELS, [FINALS[0] | {"final": "x", "rater": "lead"}], [FINALS[0] | {"final": "x", "rater": "other"}]))
