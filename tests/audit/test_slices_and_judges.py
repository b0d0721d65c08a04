from pathlib import Path

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge
from tests.support.tables import FIVE, PAIRWISE, audit_one, by_rater, codes, items, rows, write


def erring(truth, rate, random):
    return np.where(random.random(len(truth)) < rate, 1 - truth, truth)


def test_only_the_slice_that_is_worse_is_pointed_out():
    random = np.random.default_rng(0)
    topic = np.repeat(["bad", "easy", "plain", "tiny"], [200, 200, 200, 8])
    truth = (random.random(608) < np.where(topic == "easy", 0.97, 0.5)).astype(int)
    judge = erring(truth, np.where(topic == "bad", 0.3, 0.04), random)
    answers = items([9] * 608, topic=topic)
    found = audit_one(judge, truth, items=answers, by="Topic")
    assert [(each.value, each.status, each.too_small) for each in found.slices] == [
        ("bad", "flagged", False),
        ("easy", "inconclusive", False),
        ("plain", "clear", False),
        ("tiny", "inconclusive", True),
    ]
    assert found.slices[0].agreement == audit_one(judge, truth, items=answers, where="topic=bad").agreement
    assert audit_one(judge, truth, items=answers, where={"topic": ["bad", "tiny"]}).counts.items == 208


def test_many_equal_slices_raise_no_alarm():
    for seed in range(3):
        random = np.random.default_rng(seed)
        truth = random.integers(0, 2, 900)
        found = audit_one(erring(truth, 0.15, random), truth, items=items([9] * 900, n=np.arange(900) % 15), by="n")
        assert "slice_worse" not in codes(found)


@pytest.mark.parametrize(("option", "message"), [({"by": "topc"}, '"topic"'), ({"where": "topic=x"}, 'are "a"')])
def test_an_unknown_field_or_value_lists_the_known(option, message):
    with pytest.raises(InputError, match=message):
        audit_one([1], items=items([9], topic="a"), **option)


def test_failures_that_go_with_length_or_system():
    lengths = np.arange(1, 201)
    answers = items(lengths, system=["a", "b"] * 100)
    overflow = audit_one(rows([1] * 200, status=np.where(lengths > 180, "too_long", "ok")), items=answers)
    assert (overflow.failures.with_length, overflow.failures.by_cause) == ("flagged", {"too_long": 20})
    assert "Failures go with length" in overflow.warnings[0]
    refusals = audit_one(rows([1] * 200, status=np.where(lengths % 6 == 0, "refused", "ok")), items=answers)
    assert refusals.failures.with_system == "flagged"
    assert "flagged" not in (overflow.failures.with_system, refusals.failures.with_length)


def test_the_ranking_says_who_cannot_be_told_apart():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 300)
    rates = {"good": 0.08, "twin": 0.08, "poor": 0.3}
    scores = [row for name, rate in rates.items() for row in rows(erring(truth, rate, random), judge=name)]
    first, second, last = audit_judge(scores, rows(truth)).rankings[0].judges
    assert (first.tied_with, last.judge, last.tied_with) == ([second.judge], "poor", [])
    assert last.gap_to_best.value == pytest.approx(last.kappa.value - first.kappa.value)


@pytest.mark.parametrize("raters", [1, 2])
@pytest.mark.parametrize(("spill", "shared", "flagged"), [(0.45, 0.2, True), (0, 0.7, False)])
def test_halo_is_not_mistaken_for_noisy_raters(spill, shared, flagged, raters):
    random = np.random.default_rng(0)
    truth = random.multivariate_normal([3, 3], [[1, shared], [shared, 1]], 600).T

    def table(values, noise, **columns):
        a, b = (values + random.normal(0, noise, values.shape)).round().clip(1, 5)
        return [{k: v for k, v in row.items() if k != "score"} for row in rows(a, a=a, b=b, **columns)]

    labels = [row for rater in range(raters) for row in table(truth, 0.7, rater=rater)]
    result = audit_judge(table((1 - spill) * truth + spill * truth[::-1], 0.05), labels, scale="1-5")
    assert (result.judges[0].halo[0].status == "flagged") == flagged


def test_among_many_criteria_the_pair_with_a_halo_is_found_without_testing_every_pair():
    random = np.random.default_rng(0)
    truth = random.normal(3, 1, (10, 400))
    truth[:8] = 3 + 0.8 * (truth[0] - 3) + 0.6 * random.normal(size=(8, 400))
    by_judge = truth.copy()
    by_judge[8:] = truth[8:].mean(axis=0)

    def table(values):
        scores = (values + random.normal(0, 0.2, values.shape)).round().clip(1, 5)
        return [row for number, own in enumerate(scores) for row in rows(own, criterion=f"c{number}")]

    halo = audit_judge(table(by_judge), table(truth), scale="1-5").judges[0].halo
    assert [each.criteria for each in halo if each.status == "flagged"] == [("c8", "c9")]
    assert len(halo) == 15


def test_position_bias_convicts_unless_both_orders_are_the_procedure():
    truth = np.tile(["A", "B"], 100)
    swayed = np.arange(200) < 60
    scores = rows(np.where(swayed, "A", truth), order="AB") + rows(np.where(swayed, "B", truth), order="BA")
    single, both = (audit_one(scores, truth, PAIRWISE, judgments=how) for how in ("each", "consensus"))
    assert (single.position.consistency.value, single.position.first_rate.value) == (0.7, 0.65)
    assert (single.verdict, codes(single)[0]) == ("distrust", "position_bias")
    assert "Use it only with both orders" in both.warnings[0]


def test_the_alternative_annotator_test_passes_a_better_judge_and_fails_a_worse():
    random = np.random.default_rng(0)
    truth = random.uniform(1, 5, 150)
    good, poor, *raters = ((truth + random.normal(0, sd, 150)).round().clip(1, 5) for sd in (0.2, 3, 0.7, 0.7, 0.7))
    assert [audit_one(each, by_rater(*raters), FIVE).humans.alt_test.winning_rate for each in (good, poor)] == [1, 0]
    assert audit_one(good, by_rater(*raters[:2]), FIVE).humans.alt_test is None


@pytest.mark.parametrize(("errors", "n", "code"), [(0, 100, 0), (0.5, 100, 3), (0, 6, 4)])
def test_gate_exit_codes(cli, errors, n, code):
    truth = np.arange(n) % 2
    write(Path("s.csv"), rows(erring(truth, errors, np.random.default_rng(0))))
    write(Path("h.csv"), rows(truth))
    assert cli("audit", "s.csv", "--human", "h.csv").exit_code == 0
    result = cli("audit", "s.csv", "--human", "h.csv", "--gate")
    assert result.exit_code == code
    assert "Not checked: length bias" in result.stdout
    assert "not for traffic that has since" in result.stdout


@pytest.mark.parametrize("shared", [True, False])
def test_blind_spots_stand_beside_independent_errors(shared):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 500)
    first = erring(truth, 0.2, random)
    second = first if shared else erring(truth, 0.2, random)
    (spots,) = audit_judge(rows(first, judge="a") + rows(second, judge="b"), rows(truth)).blind_spots
    assert spots.all_wrong.value == np.mean((first != truth) & (second != truth))
    assert spots.if_independent == pytest.approx(0.04, abs=0.012)
    assert ("share blind spots" in spots.finding) == shared


def test_a_noisy_judge_is_not_said_to_favour_the_weak_system():
    random = np.random.default_rng(0)
    system = np.repeat(["strong", "weak"], 500)
    truth = (random.random(1000) < np.where(system == "weak", 0.2, 0.9)).astype(int)
    answers, judge = items([9] * 1000, system=system), erring(truth, 0.15, random)
    assert "favours_system" not in codes(audit_one(judge, truth, items=answers))
    partial = judge | ((system == "weak") & (random.random(1000) < 0.3))
    assert "It favours weak" in " ".join(audit_one(partial, truth, items=answers).warnings)
