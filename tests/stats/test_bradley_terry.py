"""The table of many systems, against statsmodels, against exact intervals, and by simulation."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats

from benchmarks.standings import WORLDS, World, simulate
from judgeaudit.stats.bradley_terry import Table, linked_sets
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.pair_wins import CorrectedWins, JudgedWins, Pairs

BY_NAME = {world.name: world for world in WORLDS}


def pairs_of(*results):
    """Each result is (a, b, A's share, how many), judged in both orders. A share of None is a failure."""
    a, b, won = np.array([each[:3] for each in results for _ in range(each[3])], dtype=float).T
    unknown = np.isnan(won) * 1.0
    return Pairs(a=a.astype(int), b=b.astype(int), won=np.nan_to_num(won), unknown=unknown, lead=np.zeros(len(a)))


def numbers(wins):
    return np.array([each.numbers for each in Table(wins, Confidence()).estimates])


def by_statsmodels(pairs, won):
    """Return the scores of a logistic regression, and their standard errors by the delta method."""
    each = np.eye(max(pairs.a.max(), pairs.b.max()) + 1)
    fit = sm.GLM(won, (each[pairs.a] - each[pairs.b])[:, 1:], sm.families.Binomial()).fit(cov_type="HC0")

    def scores(free):
        strengths = np.append(0, free)
        return np.array([special.expit(own - np.delete(strengths, at)).mean() for at, own in enumerate(strengths)])

    slopes = np.array([scores(fit.params + 1e-6 * step) - scores(fit.params) for step in each[1:, 1:]]).T / 1e-6
    return scores(fit.params), np.sqrt(np.diag(slopes @ fit.cov_params() @ slopes.T))


@pytest.mark.parametrize("meetings", ["even", "unequal", "star", "chain"])
def test_scores_and_intervals_agree_with_a_logistic_regression(meetings):
    pairs, judge, _ = World("", meetings=meetings, ties=0.2, pairs=6000).judged(np.random.default_rng(0))
    swap = np.arange(len(judge)) % 3 == 0
    pairs = replace(
        pairs,
        a=np.where(swap, pairs.b, pairs.a),
        b=np.where(swap, pairs.a, pairs.b),
        won=np.where(swap, 1 - judge, judge),
    )
    expected, errors = by_statsmodels(pairs, pairs.won)
    value, low, high = numbers(JudgedWins(pairs)).T
    assert value == pytest.approx(expected, abs=1e-6)
    assert high - low == pytest.approx(2 * 1.96 * errors, rel=0.1)


def test_with_every_pair_labelled_the_scores_are_peoples_own():
    pairs, _, human = BY_NAME["unequal meetings"].judged(np.random.default_rng(0))
    corrected = numbers(CorrectedWins(pairs, human, np.zeros(len(human), dtype=int)))
    assert corrected[:, 0] == pytest.approx(by_statsmodels(pairs, human)[0], abs=1e-6)


@pytest.mark.parametrize("wins", [0, 3, 25, 40])
def test_two_systems_get_about_the_exact_interval_of_a_rate(wins):
    exact = stats.binomtest(wins, 40).proportion_ci()
    first, second = numbers(JudgedWins(pairs_of((0, 1, 1, wins), (0, 1, 0, 40 - wins))))
    assert first == pytest.approx([wins / 40, exact.low, exact.high], abs=0.006)
    assert second == pytest.approx(1 - first[[0, 2, 1]], abs=1e-5)


def test_systems_that_always_win_or_lose_get_the_ends_of_the_scale_and_an_interval():
    top, _, _, bottom = numbers(JudgedWins(pairs_of((0, 1, 1, 30), (1, 2, 0.5, 30), (2, 3, 1, 30))))
    assert top[0] == top[2] == 1 and 0.7 < top[1] < 0.95
    assert bottom[0] == bottom[1] == 0 and 0.05 < bottom[2] < 0.3


def test_a_weak_schedule_does_not_flatter_a_system():
    pairs = pairs_of((0, 2, 1, 90), (0, 2, 0, 10), (1, 0, 1, 70), (1, 0, 0, 30), (2, 3, 0.5, 9), (0, 3, 1, 200))
    assert Table(JudgedWins(pairs), Confidence()).order[:2] == [1, 0]


def test_failed_judgments_may_have_gone_either_way():
    value, low, high = numbers(JudgedWins(pairs_of((0, 1, 1, 400), (0, 1, 0, 100), (0, 1, None, 500))))[0]
    assert value == pytest.approx(0.8) and low < 0.4 and high > 0.9


def test_a_slot_that_one_system_always_has_can_explain_any_lead():
    pairs = pairs_of((0, 1, 1, 900), (0, 1, 0, 100))

    def beaten(lead):
        return Table(JudgedWins(replace(pairs, lead=lead)), Confidence()).best_beaten()

    assert beaten(np.ones(1000)) == [None, None]
    assert beaten(np.zeros(1000)) == beaten(np.resize([1.0, -1.0], 1000)) == [1, None]


def test_labels_on_one_matchup_say_nothing_of_the_others():
    pairs = pairs_of((0, 1, 1, 300), (0, 2, 1, 300), (1, 2, 0.5, 300))
    human = np.where(np.arange(900) < 200, 1.0, np.nan)
    assert numbers(CorrectedWins(pairs, human, np.zeros(900, dtype=int)))[0, 1] < 0.55
    spread = np.where(np.arange(900) % 4 == 0, pairs.won, np.nan)
    assert numbers(CorrectedWins(pairs, spread, np.zeros(900, dtype=int)))[0, 1] > 0.9


def test_copies_in_one_group_count_as_little_more_than_one():
    pairs = pairs_of((0, 1, 1, 300), (0, 1, 0, 100))
    grouped, apart = (numbers(JudgedWins(replace(pairs, groups=np.arange(400) // size)))[0] for size in (20, 1))
    assert grouped[1] < 0.55 < 0.7 < apart[1]


def test_linked_sets_follow_chains():
    assert list(linked_sets(np.array([6, 5, 4, 3, 1]), np.array([5, 4, 3, 0, 2]), 7)) == [0, 1, 1, 0, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["favours one system", "prefers a slot", "stratified sheet", "groups"])
def test_the_correction_takes_out_the_judges_habits(name):
    world, random = BY_NAME[name], np.random.default_rng(3)
    judged = [world.judged(random) for _ in range(30)]
    found = np.mean([numbers(world.corrected(pairs, human, 300, random))[:, 0] for pairs, _, human in judged], axis=0)
    by_judge, by_people = world.truths
    assert np.abs(found - by_people).max() < 0.025 < 0.075 < np.abs(by_judge - by_people).max()


@pytest.mark.slow
@pytest.mark.parametrize("labels", [30, 300])
@pytest.mark.parametrize("name", ["unequal meetings", "equal, prefers a slot", "equal, favours one, groups"])
def test_intervals_cover_and_false_leads_are_rare(name, labels):
    coverage, width, false_leads = simulate(BY_NAME[name], labels, trials=100)
    assert coverage.mean() >= 0.93 and false_leads <= 0.05
    assert labels == 30 or width < 0.3
