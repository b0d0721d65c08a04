"""A verdict that holds however often it is looked at."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.sequential import World, by_the_gates, looks
from judgeaudit import audit_judge
from judgeaudit.stats.estimate import Confidence
from tests.support.tables import audit_one, codes, items, rows


def judged(size, error):
    """Half pass, and just that share of each class is judged wrongly."""
    truth = np.arange(size) % 2 == 0
    wrong = np.arange(size) < round(size * error)
    return rows((truth ^ wrong).tolist()), rows(truth.tolist())


def test_its_limits_have_the_thin_tails():
    tpr = audit_one(*judged(200, 0.1), sequential=True).agreement.tpr
    assert (tpr.low, tpr.high) == pytest.approx((stats.beta.ppf(0.005, 90, 11), stats.beta.ppf(0.998, 91, 10)))


def test_what_one_look_would_trust_may_need_more():
    scores, labels = judged(200, 0.13)
    scores += [{"id": "unlabelled", "score": True}]
    assert audit_one(scores, labels).verdict == "trust"
    found = audit_one(scores, labels, sequential=True)
    assert (codes(found)[0], found.sequential.futile) == ("too_few_labels", False)
    assert found.next_step.startswith("Go on labelling")


def crossing_chance(rate, looks_at, tail_at):
    """That a rate exactly at its gate ever has its exact lower limit above it. It is computed, not simulated."""
    alive, crossed, before = np.array([1.0]), 0.0, 0
    for cases in looks_at:
        alive = np.convolve(alive, stats.binom.pmf(np.arange(cases - before + 1), cases - before, rate))
        crosses = stats.binom.sf(np.arange(cases + 1) - 1, cases, rate) <= tail_at(cases)
        crossed, alive, before = crossed + alive[crosses].sum(), alive * ~crosses, cases
    return crossed


@pytest.mark.slow
@pytest.mark.parametrize("share_of_labels", [0.5, 0.1])
def test_a_look_after_every_label_without_end_stays_within_five_percent(share_of_labels):
    def tail_at(cases):
        return Confidence().for_many_looks(round(cases / share_of_labels)).tail

    every_case = range(1, round(4000 * share_of_labels))
    assert crossing_chance(0.7, every_case, tail_at) < 0.05 < crossing_chance(0.7, every_case, lambda _: 0.025)


@pytest.mark.parametrize(
    "world", [World(), World(tpr=0.6, numeric=True, group_size=5)], ids=["pass/fail", "grouped 1-5"]
)
def test_a_judge_at_a_gate_seldom_gets_a_verdict_in_a_small_simulation(world):
    def ever_settled(seed):
        scores, labels = world.evidence(seed, 200)
        return any(
            by_the_gates(panel) for _, panel in looks(scores, labels, sorted(labels.ids), seed, range(25, 201, 25))
        )

    assert sum(map(ever_settled, range(25))) <= 2


@pytest.mark.parametrize(("size", "error", "futile"), [(100, 0.2, False), (1000, 0.2, True), (1000, 0.18, False)])
def test_going_on_is_futile_only_once_it_is_known_to_be_near_a_gate(size, error, futile):
    found = audit_one(*judged(size, error), sequential=True)
    assert (found.verdict, found.sequential.futile, codes(found)[0] == "labels_futile") == (
        "inconclusive",
        futile,
        futile,
    )


def test_no_label_mends_another_obstacle():
    scores, labels = judged(200, 0.02)
    failed = [{"id": f"f{n}", "score": "", "status": "error"} for n in range(40)]
    found = audit_one(scores + failed, labels, sequential=True)
    assert codes(found)[0] == "too_many_failed" and "labels_futile" in codes(found)


def test_on_a_test_half_the_looks_share_its_first_use():
    audit = audit_judge(*judged(400, 0.1), split="test", sequential=True)
    assert audit.judges[0].criteria[0].sequential.level == 1 - 0.0025 - 0.001


def test_a_few_groups_are_futile_however_many_labels_they_get():
    scores, labels = judged(300, 0.1)
    grouped = items([9] * 300, group=[f"g{n % 3}" for n in range(300)])
    found = [codes(audit_one(scores, labels[:size], items=grouped, sequential=True)) for size in (60, 100)]
    assert ["labels_futile" in each for each in found] == [False, True]
