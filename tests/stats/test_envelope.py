import numpy as np
import pytest
from scipy import stats

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.weights import weighted_totals

SAMPLE = Sample(Confidence(draws=100_000))


@pytest.mark.parametrize(("hits", "cases"), [(0, 12), (7, 20), (29, 30), (30, 30)])
def test_on_a_rate_it_is_clopper_pearson(hits, cases):
    features = np.column_stack([np.ones(cases), np.arange(cases) < hits])
    found = envelope(features, np.array([[1.0, 0]]), np.array([[1.0, 1]]), SAMPLE).estimate(rates.ratio)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, cases).proportion_ci(), abs=0.004)


def test_the_normal_limit_agrees_with_exact_weights():
    values = np.random.default_rng(0).lognormal(0, 1.5, 3000)
    rows = np.column_stack([np.ones(3000), values])
    exact, quick = (rates.ratio(weighted_totals(rows, Confidence(), exact_rows)) for exact_rows in (3000, 512))
    assert np.quantile(quick, [0.025, 0.975]) == pytest.approx(np.quantile(exact, [0.025, 0.975]), abs=exact.std() / 8)


def test_repeated_rows_weigh_as_their_copies_would_each_on_its_own():
    counts = np.array([1, 2, 2, 2, 7, 7, 300])
    drawn = weighted_totals(np.repeat(np.eye(len(counts)), counts, axis=0), SAMPLE.confidence)
    for weights, count in zip(drawn.T, counts, strict=True):
        assert stats.kstest(weights, stats.gamma(count).cdf).statistic < 0.007
    assert np.corrcoef(drawn.T) == pytest.approx(np.eye(len(counts)), abs=0.015)


def test_draws_do_not_depend_on_earlier_calls():
    random = np.random.default_rng(0)
    rows, confidence = random.integers(0, 6, (60, 2)).astype(float), Confidence(seed=77, draws=200)
    first = weighted_totals(rows, confidence)
    weighted_totals(random.integers(0, 30, (900, 2)).astype(float), confidence)[:] = 0
    assert (weighted_totals(rows, confidence) == first).all()


@pytest.mark.parametrize("groups", [None, np.arange(120) // 4])
def test_slopes_that_share_their_draws_get_the_intervals_that_each_would_alone(groups):
    random, slopes = np.random.default_rng(0), (0, 0.5, 1, 3)
    x, y = random.integers(0, 5, (2, 120)).astype(float)
    part, sample = np.arange(120) % 12 == 0, Sample(SAMPLE.confidence, groups)
    for slope, found in zip(slopes, rates.residuals_against_rest(y, x, slopes, part, 4, sample), strict=True):
        alone = rates.against_rest(y - slope * x, part, (-4 * slope, 4), sample)
        assert found.numbers == pytest.approx(alone.numbers, abs=(alone.high - alone.low) / 100)


def test_copies_within_a_group_add_little():
    values = np.random.default_rng(0).random(40)
    alone = rates.mean(values, (0, 1), Sample(Confidence()))
    copied = rates.mean(np.repeat(values, 10), (0, 1), Sample(Confidence(), np.repeat(np.arange(40), 10)))
    assert copied.high - copied.low == pytest.approx(alone.high - alone.low, rel=0.1)


def test_one_group_says_next_to_nothing():
    found = rates.mean(np.tile([0.0, 1.0], 20), (0, 1), Sample(Confidence(), np.zeros(40, dtype=int)))
    assert found.low < 0.025
    assert found.high > 0.975
