"""The saddlepoint tail, against the exact one."""

from functools import reduce
from itertools import product

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from judgeaudit.stats.shift import p_of_rise, rise


def exact(recent, earlier):
    """Every way to deal each stratum's answers, convolved over the strata."""

    def of_stratum(own, others):
        both, size = own + others, own.sum()
        dealt = np.array([each for each in product(*(range(min(n, size) + 1) for n in both[1:])) if sum(each) <= size])
        dealt = np.column_stack([size - dealt.sum(axis=1), dealt])
        return np.bincount(dealt @ np.arange(len(both)), stats.multivariate_hypergeom(both, size).pmf(dealt))

    chances = reduce(np.convolve, map(of_stratum, recent, earlier))
    return chances[(recent @ np.arange(recent.shape[1])).sum() :].sum()


@pytest.mark.parametrize(
    ("recent", "earlier"),
    [
        ([[21, 9]], [[870, 80]]),
        ([[96, 24]], [[870, 80]]),
        ([[27, 3]], [[950, 0]]),
        ([[16, 5], [4, 5]], [[640, 20], [230, 60]]),
        ([[60, 10], [30, 20]], [[130, 5], [50, 15]]),
        ([[12, 4, 3, 1]], [[400, 40, 10, 2]]),
        ([[8, 3, 2], [5, 4, 3]], [[200, 15, 3], [150, 30, 8]]),
    ],
)
def test_the_far_tail_is_the_exact_one(recent, earlier):
    recent, earlier = np.array(recent), np.array(earlier)
    assert exact(recent, earlier) < 0.01
    assert p_of_rise(recent.astype(float), earlier.astype(float)) == pytest.approx(exact(recent, earlier), rel=0.3)


def test_it_holds_its_level_where_the_normal_approximation_does_not():
    chances = stats.hypergeom(1000, 40, 30).pmf(errors := np.arange(20))
    tallies = [(np.array([[30.0 - each, each]]), np.array([[930.0 + each, 40 - each]])) for each in errors]
    assert chances[[p_of_rise(*each) < 0.0003 for each in tallies]].sum() <= 0.0003
    assert chances[[stats.norm.sf(rise(*each).z) < 0.0003 for each in tallies]].sum() > 0.003


def test_the_rise_is_mantel_and_haenszels():
    recent, earlier = np.array([[160.0, 50], [40, 50]]), np.array([[640.0, 20], [230, 60]])
    table = StratifiedTable([np.array(each) for each in zip(recent, earlier, strict=True)])
    assert rise(recent, earlier).z ** 2 == pytest.approx(table.test_null_odds().statistic, rel=0.005)


@pytest.mark.parametrize(
    ("recent", "earlier"),
    [([[30, 0]], [[900, 50]]), ([[30, 0]], [[900, 0]]), ([[0, 0]], [[9, 1]]), ([[5, 5], [0, 0]], [[0, 0], [9, 1]])],
)
def test_no_rise_and_nothing_to_compare_are_no_evidence(recent, earlier):
    assert p_of_rise(np.array(recent, float), np.array(earlier, float)) == 1
