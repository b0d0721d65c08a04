"""A small seeded run of benchmarks/coverage: it catches a broken interval, where the benchmark measures one."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.coverage import truths
from benchmarks.coverage.methods import METHODS
from benchmarks.coverage.runner import measure
from benchmarks.coverage.worlds import WORLDS, everyone
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Population, Sample

DATASETS = 120
CASES = {
    "90% pass": ["mean", "against_rest", "accuracy", "kappa", "tpr", "tnr", "kappa_lead", "correlation_gap"],
    "90% pass, 3 raters": ["contrast", "rater_alpha", "rater_kappa", "kappa_gap"],
    "90% pass, groups of 5": ["mean", "kappa"],
    "1-5": ["weighted_kappa", "alpha", "spread_ratio", "length_correlation", "held_out_accuracy"],
    "continuous, lenient": ["pearson", "spearman"],
    "pairs, both orders": ["kappa"],
    "1-5, 2-6 repeats": ["flip_rate", "within_sd", "icc"],
    "90% pass, stratified": ["kappa", "post_stratified"],
    "90% pass, balanced": ["lang_reiczigel"],
    "50% pass, random": ["labels_alone"],
}


def cells(world_name, names, n, datasets=DATASETS):
    world = WORLDS[world_name]
    return measure(world, {name: METHODS[name].truth(everyone(world)) for name in names}, n, range(datasets))


def test_every_method_has_a_case():
    assert {name for names in CASES.values() for name in names} == set(METHODS)


@pytest.mark.slow
@pytest.mark.parametrize("world", CASES)
def test_intervals_hold_the_truth(world):
    for name, cell in cells(world, CASES[world], 60).items():
        # A method exactly at its floor would do worse than this once in a hundred runs.
        assert cell.coverage >= binom.ppf(0.01, DATASETS, METHODS[name].floor) / DATASETS, name
        assert cell.undefined < 0.1, name


@pytest.mark.parametrize("world", ["50% pass, random", "90% pass, random"])
def test_a_good_judge_narrows_the_labels_own_interval(world):
    assert truths.kappa(everyone(WORLDS[world])) >= 0.8
    found = cells(world, ["post_stratified", "labels_alone"], 100, datasets=40)
    assert found["post_stratified"].width < found["labels_alone"].width


def test_a_small_slice_with_a_perfect_record_leaves_room_for_its_true_rate():
    # Ten passes of ten happen 7% of the time at a rate of 77%.
    passes = np.arange(1000) < 10
    assert rates.against_rest(passes.astype(float), passes, (0, 1), Sample(Confidence())).low < 0.75


def test_a_sampled_item_stands_for_its_share_of_its_stratum():
    population = Population(np.array([-1, 2, 2]), np.array([2, 2, 2, 2, 4]))
    assert population.weights.tolist() == [1, 3, 3]
