"""What calibrating hands back, and what it claims."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.calibration import simulated
from benchmarks.calibration.trial import wrongly_helped
from judgeaudit import InputError, audit_judge, calibrate_judge, sample_for_labelling
from tests.support.tables import BINARY, FIVE, PAIRWISE, codes, rubric, write


def calibrated(scores, labels, **options):
    return calibrate_judge(scores, labels, "out.csv", **options).criteria[0]


def audited(labels, **options):
    return audit_judge("out.csv", labels, **options).judges[0].criteria[0]


def oracle(written, given, read=str, **options):
    pairs = [(read(written[row["id"]]["score"]), read(row["score"])) for row in given]
    return cohen_kappa_score(*zip(*pairs, strict=True), **options)


def test_a_harsh_judge_is_sent_here_and_mended(judges, table):
    world = judges(800)
    scores, labels = world.stars(0.4, shift=-1.3), world.stars(0.2)
    before = audit_judge(scores, labels[:200], scale="1-5").judges[0].criteria[0]
    assert (before.verdict, "`calibrate_judge()`" in before.next_step) == ("distrust", True)
    result = calibrated(scores, labels[:200], scale="1-5")
    assert (result.method, result.helped, result.verdict) == ("fitted", True, "trust")
    assert result.before.value == before.agreement.weighted_kappa.value
    options = {"read": lambda score: int(float(score)), "weights": "quadratic", "labels": [1, 2, 3, 4, 5]}
    assert result.after.value == pytest.approx(oracle(table("out.csv"), labels[:200], **options))
    assert result.after.low < oracle(table("out.csv"), labels[200:], **options) < result.after.high
    again = audited(labels[:200])
    assert (again.verdict, again.gates[0].estimate) == ("trust", result.after)


def test_an_answers_own_label_and_its_groups_never_reach_its_score(judges, table):
    world = judges(60)
    scores, labels = world.stars(1, judge="a") + world.stars(1, 1, judge="b"), world.stars()
    items = [{"id": each, "group": number // 12} for number, each in enumerate(world.ids)]
    calibrated(scores, labels, scale="1-5", items=items)
    honest = table("out.csv")
    calibrated(
        scores, [row | {"score": 6 - row["score"]} for row in labels[:12]] + labels[12:], scale="1-5", items=items
    )
    unmoved = [honest[each]["score"] == row["score"] for each, row in table("out.csv").items()]
    by_id = dict(zip(table("out.csv"), unmoved, strict=True))
    assert all(by_id[each] for each in world.ids[:12])
    assert not all(unmoved)


@pytest.mark.slow
def test_many_judges_that_know_nothing_earn_nothing(judges):
    world = judges(60)
    result = calibrated(world.jury(30, noise=1000), world.passes())
    assert (result.helped, result.verdict) == (False, "distrust")
    assert result.after.low < 0 < result.after.high


def test_a_good_judge_is_handed_back_as_it_is(judges, table):
    world = judges()
    scores = world.passes(0.2)
    result = calibrated(scores, world.passes())
    assert (result.method, result.helped, result.gain.value) == ("judge", False, 0)
    assert result.finding.startswith("Calibrating does not help")
    assert [table("out.csv")[row["id"]]["score"] for row in scores] == [row["score"] for row in scores]


def test_a_jury_beats_its_members_and_says_what_each_adds(judges):
    world = judges(1500)
    scores, labels = world.jury(5) + world.passes(1000, judge="idle"), world.passes()
    assert "a jury of these judges" in audit_judge(scores, labels, judge=["j0", "j1"]).judges[0].criteria[0].next_step
    result = calibrated(scores, labels)
    adds = {each.judge: each.adds.value for each in result.members}
    assert (result.helped, min(adds, key=adds.get), abs(adds["idle"]) < 0.02) == (True, "idle", True)


def test_an_answer_that_every_member_failed_stays_failed(judges, table):
    world = judges()
    silent = {world.ids[0]: "refused", world.ids[1]: "abstained", world.ids[2]: "not_applicable"}
    scores = [row | {"status": silent.get(row["id"], "ok")} for row in world.jury(3)]
    scores[3] |= {"score": ""}
    calibrated(scores, world.passes())
    assert [table("out.csv")[each]["status"] for each in world.ids[:4]] == [*silent.values(), "ok"]
    assert len(table("out.csv")) == 400


def test_labels_that_a_judge_swaps_are_put_right(judges):
    world, scale = judges(), {"type": "nominal", "labels": ["a", "b", "c"]}
    kinds = np.digitize(world.quality, [-0.5, 0.5])
    scores, labels = (world.rows(np.array(list(names))[kinds]) for names in ("bac", "abc"))
    assert calibrated(scores, labels, rubric=rubric(scale)).after.value == 1


def test_pairs_whose_label_is_always_a_teach_no_judge_to_say_a(judges):
    world = judges()
    scores = [
        row
        for judge in "xyz"
        for order in ("AB", "BA")
        for row in world.rows(world.random.choice(["A", "B"], 400), judge=judge, order=order)
    ]
    result = calibrated(scores, world.rows(["A"] * 400), rubric=rubric(PAIRWISE))
    assert (result.verdict, abs(result.after.value) < 0.15) == ("distrust", True)
    assert audited(world.rows(["A"] * 400)).gates[0].estimate == result.after


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_numbers_against_pass_and_fail_get_a_new_threshold_and_stay_numbers(judges, higher_is_better):
    world, turn = judges(), 1 if higher_is_better else -1
    scores = world.rows((0.5 + turn * (0.2 + world.view(0.2) / 10)).clip(0, 1).round(3))
    asked = rubric({"type": "continuous", "min": 0, "max": 1}, pass_at=0.5, higher_is_better=higher_is_better)
    result = calibrated(scores, world.passes(), rubric=asked)
    assert (result.before.value < 0.2, result.verdict) == (True, "trust")
    assert audited(world.passes(), rubric=asked).gates[0].estimate == result.after


@pytest.mark.parametrize("column", ["confidence", "probabilities"])
def test_how_sure_a_judge_is_counts(judges, column):
    world = judges()
    chances = 1 / (1 + np.exp(-2 * (world.view(0.2) + 1.2)))
    said = {"confidence": lambda p: max(p, 1 - p), "probabilities": lambda p: {"pass": p, "fail": 1 - p}}[column]
    plain = world.rows(np.where(chances > 0.5, "pass", "fail"))
    sure = [row | {column: said(chance)} for row, chance in zip(plain, chances.tolist(), strict=True)]
    without, with_it = (calibrated(each, world.passes()) for each in (plain, sure))
    assert (without.verdict, with_it.verdict) == ("distrust", "trust")
    assert column not in without.finding
    assert f"a fit to the scores and {column} of" in with_it.finding
    assert f"from {with_it.before.value:.2f} before calibrating" in with_it.finding


def test_a_confidence_on_another_footing_is_named_and_not_used(judges):
    world = judges()
    (note,) = calibrate_judge(world.passes(1, confidence=80), world.passes()).notes
    assert '"confidence" is not a number from 0 to 1' in note


@pytest.mark.slow
def test_a_stratified_sheet_keeps_its_weights_in_the_derived_table(judges, table):
    world = judges(2000)
    world.quality += 1.2
    scores, truth = world.passes(0.6, judge="a") + world.passes(0.6, judge="b"), world.passes()
    sample_for_labelling(scores, 300, "sheet.csv", stratify=True, judge="a")
    given = {row["id"]: row["score"] for row in truth}
    write("filled.csv", [row | {"score": given[each]} for each, row in table("sheet.csv").items()])
    result = calibrated(scores, "filled.csv")
    assert "post-stratified" in result.after.method
    assert result.after.low < oracle(table("out.csv"), truth) < result.after.high
    assert audited("filled.csv").gates[0].estimate == result.after


def test_labels_that_prove_nothing_earn_no_claim(judges):
    world = judges()
    scores, labels = world.stars(0.2, shift=-1.3), world.stars()
    result = calibrated(scores, labels, rubric=rubric(FIVE, pass_at=3), label_design="handpicked", max_error=0.4)
    assert (result.helped, result.routing.share, result.verdict) == (False, 0, "inconclusive")
    with pytest.raises(InputError, match="began as the judge's scores"):
        calibrated(scores, [row | {"blind": "no"} for row in labels], scale="1-5")
    few = calibrated(scores, labels[:12], scale="1-5")
    assert (few.helped, few.finding.startswith("Nothing was fitted")) == (False, True)


def test_answers_that_a_member_was_shown_count_as_misses(judges):
    world = judges(120)
    labels = world.passes()
    shown = [{"id": row["id"], "output": "x", "score": row["score"]} for row in labels[:50]]
    result = calibrated(labels[:50] + world.passes(0.3)[50:], list(labels), rubric=rubric(BINARY, examples=shown))
    assert (result.verdict, result.after.low < 0.3) == ("inconclusive", True)
    assert "labels_seen" in codes(audited(labels))


def test_the_result_does_not_depend_on_the_order_of_rows(judges):
    world = judges()
    scores, labels = world.jury(3), world.passes()
    assert calibrate_judge(scores, labels) == calibrate_judge(scores[::-1], labels[::-1])


def test_no_input_is_overwritten(judges):
    world = judges()
    labels = write("labels.csv", world.passes())
    for options in ({"out": labels}, {"save": labels}, {"out": "a.csv", "save": "a.csv"}):
        with pytest.raises(InputError):
            calibrate_judge(world.jury(2), labels, **options)
    assert not Path("a.csv").exists()


@pytest.mark.slow
def test_only_fitting_imports_scikit_learn():
    code = (
        "import sys; from judgeaudit import *; audit_judge([{'id': 1, 'score': 1}]); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_its_claims_hold_in_a_small_simulation():
    found = [simulated.one("Pass/fail, groups of 5", 100, seed) for seed in range(20)]
    assert sum(each.covered for each in found) >= 18
    assert sum(each.broken or wrongly_helped(each) for each in found) <= 1


def test_the_audit_of_a_derived_judge_sends_nobody_to_tune_its_prompt(judges):
    world = judges(400)
    calibrate_judge(world.jury(noise=3), world.passes(), "out.csv")
    (found,) = audit_judge("out.csv", world.passes()).judges[0].criteria
    assert found.verdict == "distrust"
    assert "calibrate again" in found.next_step
    assert "tune" not in found.next_step
