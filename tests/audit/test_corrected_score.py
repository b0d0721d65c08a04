import numpy as np
import pytest

from tests.support.tables import FIVE, audit_one, codes, rows


def world(n=2000, rate=0.7, tpr=0.97, tnr=0.6):
    random = np.random.default_rng(0)
    truth = (random.random(n) < rate).astype(int)
    return truth, np.where(random.random(n) < np.where(truth, tpr, tnr), truth, 1 - truth)


def labels_of(truth, *chosen):
    return [rows(truth)[i] for i in np.concatenate(chosen)]


def test_random_labels_correct_a_lenient_judge():
    truth, judge = world()
    found = audit_one(judge, truth[:200])
    by_hand = sum(np.mean(judge == k) * truth[:200][judge[:200] == k].mean() for k in (0, 1))
    assert found.score.corrected.value == pytest.approx(by_hand)
    assert found.score.corrected.low < 0.7 < found.score.corrected.high < found.score.judge.low
    assert "labels_not_random" not in codes(found)
    assert [reason.code for reason in found.calibration.findings] == ["lenient"]


@pytest.mark.slow
def test_labels_drawn_by_the_judges_score_are_noticed_and_reweighted():
    truth, judge = world()
    labels = labels_of(truth, *(np.flatnonzero(judge == k)[:150] for k in (0, 1)))
    assert "labels_not_random" in codes(audit_one(judge, labels))
    found = audit_one(judge, labels, label_design="stratified")
    assert found.agreement.tnr.low < 0.6 < found.agreement.tnr.high
    assert found.score.corrected.low < 0.7 < found.score.corrected.high
    assert found.score.human.value is None


def test_balanced_labels_use_the_error_rates():
    truth, judge = world()
    labels = labels_of(truth, *(np.flatnonzero(truth == k)[:150] for k in (0, 1)))
    corrected = audit_one(judge, labels, label_design="balanced").score.corrected
    assert corrected.method == "Lang-Reiczigel"
    assert corrected.low < 0.7 < corrected.high < 0.8


def test_hand_picked_labels_give_no_population_figure_and_convict_no_one():
    truth, judge = world(tnr=0.97)
    found = audit_one(judge, labels_of(truth, np.flatnonzero(truth != judge)), label_design="handpicked")
    assert (found.score.corrected.value, found.score.human.value, found.verdict) == (None, None, "inconclusive")


def test_failures_bound_the_score():
    found = audit_one([1, None])
    assert (found.score.bounds, found.failures.by_cause, found.verdict) == ((0.5, 1), {"error": 1}, "inconclusive")
    assert "failed (1 of 2)" in found.summary


@pytest.mark.parametrize(
    ("labels", "judge_noise", "rater_noise", "buy"),
    [(60, 0.1, 1.0, "labels"), (60, 1.5, 0.1, "repeats"), (900, 0.2, 0.2, "items")],
)
def test_the_budget_buys_what_is_short(labels, judge_noise, rater_noise, buy):
    random = np.random.default_rng(0)
    truth = random.normal(5, 1, 1000)
    scores = [row for r in (1, 2) for row in rows((truth + random.normal(0, judge_noise, 1000)).clip(0, 10), repeat=r)]
    human = (truth + random.normal(0, rater_noise, 1000)).clip(0, 10)
    budget = audit_one(scores, human[:labels], {"type": "continuous", "min": 0, "max": 10}).budget
    assert budget.buy == buy
    assert budget.items + budget.noise + budget.labels == pytest.approx(1)


def test_the_labels_that_the_budget_asks_for_narrow_the_interval_as_promised():
    truth, judge = world(n=6000)
    before = audit_one(judge, truth[:400])
    after = audit_one(judge, truth[: 400 + before.budget.count])
    widths = [each.score.corrected.high - each.score.corrected.low for each in (before, after)]
    assert widths[1] / widths[0] == pytest.approx(0.8, abs=0.06)


def test_a_timid_lenient_judge_is_right_at_another_threshold():
    truth = np.random.default_rng(0).integers(1, 6, 200)
    found = audit_one(np.array([0, 3, 4, 4, 5, 5])[truth], truth, FIVE, {"pass_at": 4}).calibration
    assert {reason.code for reason in found.findings} == {"lenient", "compressed", "unused_levels", "better_threshold"}
    assert (found.unused_levels, found.threshold.best, found.threshold.held_out_accuracy.value) == (["1", "2"], 5, 1)
