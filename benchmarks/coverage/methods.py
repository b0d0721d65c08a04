"""The product's interval methods. To add one, write a function from a dataset to an Estimate, and name its truth."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.coverage import truths
from benchmarks.coverage.truths import first
from judgeaudit.stats import agreement, corrected, gaps, noise, raters, rates, threshold
from judgeaudit.stats.votes import Votes


class Method(NamedTuple):
    estimate: Callable
    truth: Callable
    """From the whole population to a number or, where the truth depends on the dataset, to a function of that."""
    worlds: tuple[str, ...]
    floor: float


METHODS: dict[str, Method] = {}


def method(truth, *worlds, floor=0.93):
    def register(estimate):
        METHODS[estimate.__name__] = Method(estimate, truth, worlds, floor)
        return estimate

    return register


BINARY = "50% pass", "90% pass"
NUMERIC = "1-5", "1-5, lenient", "1-5, compressed", "continuous", "continuous, lenient", "continuous, compressed"
FEW_GROUPS = "50% pass, 5 groups", "90% pass, 5 groups"
GROUPED = "90% pass, groups of 5", "1-5, groups of 5"
RATERS = "90% pass, 3 raters", "1-5, 2-4 raters"
REPEATS = "90% pass, 3 repeats", "1-5, 2-6 repeats", "50% pass, 3 repeats, groups of 5"
RANDOM = "50% pass, random", "90% pass, random", "1-5, random", "90% pass, random, groups of 5"
STRATIFIED = "50% pass, stratified", "90% pass, stratified", "1-5, stratified"
BALANCED = "50% pass, balanced", "90% pass, balanced", "90% pass, balanced, groups of 5"
PAIRS = "pairs, both orders"
SHORTEST_TENTH = -1.28


@method(lambda d: d.judge[:, 0].mean(), *BINARY, "1-5", "continuous", *GROUPED, *FEW_GROUPS, *REPEATS[:2])
def mean(d):
    return rates.mean(d.judges.means, d.scale.bounds, d.sample)


def _slice_gap(d):
    short = d.length < SHORTEST_TENTH
    return d.judge[short].mean() - d.judge[~short].mean()


@method(_slice_gap, *BINARY, "1-5", GROUPED[0], *STRATIFIED)
def against_rest(d):
    return rates.against_rest(d.judges.means, d.length < SHORTEST_TENTH, d.scale.bounds, d.sample)


@method(lambda d: truths.tpr(d) + truths.tnr(d) - 1, "50% pass", "90% pass, excellent", RATERS[0], STRATIFIED[1])
def contrast(d):
    return rates.contrast(d.judges.means, d.humans.means, d.judges.means, 1 - d.humans.means, (0, 1), d.sample)


@method(lambda d: np.equal(*first(d)).mean(), "90% pass", "1-5", GROUPED[0], RATERS[0], STRATIFIED[1])
def accuracy(d):
    return d.agreement.accuracy()


@method(
    lambda d: truths.cohen(*first(d), d.scale.levels.mirrored),
    *(*BINARY, "90% pass, excellent", "90% pass, lenient", "1-5", PAIRS),
    *(GROUPED[0], *FEW_GROUPS, RATERS[0], *STRATIFIED[:2]),
)
def kappa(d):
    return d.agreement.kappa()


@method(truths.kappa, *NUMERIC, GROUPED[1], RATERS[1], STRATIFIED[2])
def weighted_kappa(d):
    return d.agreement.weighted_kappa()


@method(lambda d: truths.krippendorff(*first(d), d.scale.levels), *BINARY, PAIRS, *NUMERIC, STRATIFIED[2])
def alpha(d):
    return d.agreement.alpha()


@method(lambda d: truths.pearson(*first(d)), *NUMERIC, GROUPED[1], STRATIFIED[2])
def pearson(d):
    return d.agreement.pearson()


@method(lambda d: stats.spearmanr(*first(d)).statistic, *NUMERIC[:5], RATERS[1], STRATIFIED[2])
def spearman(d):
    return d.agreement.spearman()


@method(lambda d: truths.pearson(d.length, d.judge[:, 0]), "90% pass", "1-5")
def length_correlation(d):
    return agreement.correlation(d.length, d.judges.means, d.sample)


@method(truths.tpr, *BINARY, GROUPED[0], RATERS[0], STRATIFIED[1])
def tpr(d):
    return d.agreement.tpr(d.scale.pass_mark)


@method(truths.tnr, *BINARY, GROUPED[0], FEW_GROUPS[0], RATERS[0], *STRATIFIED[1:])
def tnr(d):
    return d.agreement.tnr(d.scale.pass_mark)


@method(lambda d: truths.krippendorff(*d.human.T[:2], d.scale.levels), *RATERS)
def rater_alpha(d):
    return raters.rater_alpha(d.humans, d.scale.levels, d.sample)


@method(truths.rater_kappa, *RATERS)
def rater_kappa(d):
    return raters.rater_kappa(d.humans, d.scale.levels, d.sample)


@method(lambda d: truths.kappa(d) - truths.rater_kappa(d), *RATERS)
def kappa_gap(d):
    return raters.kappa_gap(d.judges, d.humans, d.scale.levels, d.sample)


def _lead(d):
    return truths.kappa(d) - truths.gated_kappa(d.rival[:, 0], d.human[:, 0], d.scale.levels)


@method(_lead, *BINARY, "1-5", GROUPED[0], *STRATIFIED[1:])
def kappa_lead(d):
    return gaps.kappa_lead(d.judges, Votes.of(*d.rival.T), d.humans, d.scale.levels, d.sample)


def _correlation_gap(d):
    judge, human = (truths.pearson(side, d.rival[:, 0]) for side in first(d))
    return judge - human


@method(_correlation_gap, "90% pass", "1-5", "continuous", STRATIFIED[2])
def correlation_gap(d):
    return gaps.correlation_gap(*((side, d.rival[:, 0]) for side in first(d)), d.sample)


@method(lambda d: d.judge[:, 0].std() / d.human[:, 0].std(), *NUMERIC[:3], NUMERIC[5], RATERS[1], STRATIFIED[2])
def spread_ratio(d):
    return gaps.spread_ratio(d.judges, d.humans, d.scale.levels, d.sample)


@method(lambda d: np.not_equal(*d.judge.T[:2]).mean(), *REPEATS)
def flip_rate(d):
    return noise.flip_rate(d.judges, len(d.scale.shares), d.sample)


@method(lambda d: np.subtract(*d.judge.T[:2]).std() / np.sqrt(2), *REPEATS)
def within_sd(d):
    return noise.within_sd(d.judges, d.scale.bounds, d.sample)


@method(lambda d: truths.pearson(*d.judge.T[:2]), *REPEATS)
def icc(d):
    return noise.icc(d.judges, d.scale.bounds, d.sample)


@method(lambda d: d.human.mean(), *RANDOM, *STRATIFIED)
def post_stratified(d):
    return corrected.post_stratified(d.humans.means, d.scale.bounds, d.sample)


@method(lambda d: d.human.mean(), *RANDOM[:2])
def labels_alone(d):
    return rates.mean(d.humans.means, d.scale.bounds, replace(d.sample, population=None))


@method(lambda d: d.human.mean(), *BALANCED, floor=0.92)
def lang_reiczigel(d):
    return corrected.lang_reiczigel(d.judged.judge[:, 0], d.judged.sample, *first(d), d.sample)


def _human_passes(d):
    return d.humans.average(d.humans.value >= d.scale.pass_mark)


def _accuracy_of_chosen_threshold(everyone):
    judge, human = first(everyone)
    fails, passes = (np.sort(judge[(human >= everyone.scale.pass_mark) == passed]) for passed in (False, True))

    def on_new_items(d):
        cut = threshold.best_threshold(d.judges, _human_passes(d), d.sample.weights(d.judges.size))
        return (np.searchsorted(fails, cut) + len(passes) - np.searchsorted(passes, cut)) / len(judge)

    return on_new_items


@method(_accuracy_of_chosen_threshold, "1-5", "1-5, lenient", "continuous", GROUPED[1], STRATIFIED[2])
def held_out_accuracy(d):
    return threshold.held_out_accuracy(d.judges, _human_passes(d), d.sample)
