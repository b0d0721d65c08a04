"""Works out how many cases or labels a question takes: before a study, and to settle a comparison that is still open.

A pass/fail table has four cells, always in this order: both pass, only the people pass, only the judge passes, and both
fail. With the people as the truth, they are true positives, false negatives, false positives and true negatives.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from judgeaudit.stats import moments
from judgeaudit.stats.corrected import design_effect
from judgeaudit.stats.corrected_difference import Side, rests_on_pairs
from judgeaudit.stats.estimate import Confidence, Estimate, Floats, Ints
from judgeaudit.stats.paired import MOST_CASES
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

_SIMULATED_AUDITS = 1000
_LEAST_DRAWS = 400
_CHUNKS = 10  # so that the draws of all the audits are never in memory at once

_JUDGE_PASSES = np.array([1.0, 0, 1, 0])
_PEOPLE_PASS = np.array([1.0, 1, 0, 0])
_MOMENTS_OF_CELLS = moments.between(
    Votes.of(_JUDGE_PASSES), Votes.of(_PEOPLE_PASS), moments.nominal_space(np.array([0.0, 1]))
)

# The envelope's pseudo-items, each split between two cells.
_ONE_DISAGREEMENT = np.array([0, 0.5, 0.5, 0])
_ONE_AGREEMENT = np.array([0.5, 0, 0, 0.5])

_SIMULATED_OUTCOMES = 2000
_GROWTH = 1.1
"""The factor from one number of labels that is tried to the next."""
_FAVOURITISM = 0.15
"""How far the judge's difference is expected to lie from the people's, in standard deviations of one case's."""
_LEAST_SD = 0.02
"""The least standard deviation of one case's difference, as a share of the scale.

Labels that have never differed don't show that none will.
"""


def least_size(sizes: range, enough: Callable[[int], bool]) -> int | None:
    """Return the first size that is enough, or None. It bisects, so every larger size is taken to be enough too."""
    index = bisect_left(sizes, True, key=enough)
    return sizes[index] if index < len(sizes) else None


def exact_half_width(rate: float, cases: int, confidence: Confidence) -> float:
    """Return half the width of the exact interval (Clopper and Pearson, 1934) at the expected number of passes.

    That number need not be whole.
    """
    hits, misses = rate * cases, (1 - rate) * cases
    low = special.betaincinv(hits, misses + 1, confidence.tail)
    high = special.betaincinv(hits + 1, misses, 1 - confidence.tail)
    return float(high - low) / 2


def cases_for_rates(first: float, second: float, confidence: Confidence, power: float) -> int:
    """Return the cases that each of two unpaired systems needs for a two-sided test to tell their rates apart.

    It uses the normal formula, with the continuity correction that an exact test needs (Casagrande, Pike and Smith,
    1978).
    """
    difference = abs(second - first)
    pooled = (first + second) / 2
    sd_if_equal = math.sqrt(2 * pooled * (1 - pooled))
    sd_if_different = math.sqrt(first * (1 - first) + second * (1 - second))
    z_power = float(special.ndtri(power))
    uncorrected = ((confidence.z * sd_if_equal + z_power * sd_if_different) / difference) ** 2
    return math.ceil(uncorrected / 4 * (1 + math.sqrt(1 + 4 / (uncorrected * difference))) ** 2)


def cell_shares(rate: float, tpr: float, tnr: float) -> Floats:
    """Return the table that a judge is expected to give, where people pass a share `rate` of the answers."""
    return np.array([rate * tpr, rate * (1 - tpr), (1 - rate) * (1 - tnr), (1 - rate) * tnr])


def table_kappa(tables: Floats) -> Floats:
    """Return the kappa (Cohen, 1960) of each table. The last axis holds the four cells."""
    return moments.kappa(tables.reshape(-1, 4) @ _MOMENTS_OF_CELLS).reshape(tables.shape[:-1])


def verdict_chance(
    shares: Floats, labels: int, gates: tuple[float, float, float], trust: bool, confidence: Confidence
) -> float:
    """Return the share of simulated audits that clear the kappa, TPR and TNR gates or, without `trust`, miss one.

    Each audit draws `labels` independent answers from the table `shares`. It uses a real audit's intervals, the
    envelope for kappa and Clopper-Pearson for the rates, but with fewer draws.
    """
    kappa_gate, tpr_gate, tnr_gate = gates
    random = np.random.default_rng(confidence.seed)
    tables = random.multinomial(labels, shares, _SIMULATED_AUDITS)
    true_passes, false_fails, false_passes, true_fails = tables.T
    has_both_classes = (true_passes + false_fails > 0) & (false_passes + true_fails > 0)
    tail = confidence.tail

    if trust:
        reaching = _draws_reaching(kappa_gate, tables + _ONE_DISAGREEMENT, tail, random)
        kappa_clears = has_both_classes & (1 - reaching < tail)
        tpr_clears = _chance_of_so_many(true_passes, false_fails, tpr_gate) <= tail
        tnr_clears = _chance_of_so_many(true_fails, false_passes, tnr_gate) <= tail
        return float((kappa_clears & tpr_clears & tnr_clears).mean())

    reaching = _draws_reaching(kappa_gate, tables + _ONE_AGREEMENT, tail, random)
    kappa_misses = has_both_classes & (reaching < tail)
    tpr_misses = _chance_of_so_many(false_fails, true_passes, 1 - tpr_gate) <= tail
    tnr_misses = _chance_of_so_many(false_passes, true_fails, 1 - tnr_gate) <= tail
    return float((kappa_misses | tpr_misses | tnr_misses).mean())


def _draws_reaching(gate: float, tables: Floats, tail: float, random: np.random.Generator) -> Floats:
    """Return, for each table, the share of its Bayesian bootstrap draws (Rubin, 1981) whose kappa reaches the gate."""
    draws = max(_LEAST_DRAWS, math.ceil(2 / tail))  # enough for two of them to fall in the tail
    shares = []
    for chunk in np.array_split(tables, _CHUNKS):
        # The weights of a cell's c items add up to one Gamma(c) weight.
        reweighted = random.standard_gamma(chunk[:, None], (len(chunk), draws, 4))
        shares.append((table_kappa(reweighted) >= gate).mean(axis=1))
    return np.concatenate(shares)


def _chance_of_so_many(hits: Ints, misses: Ints, rate: float) -> Floats:
    """Return the binomial chance of at least this many hits: the test that a Clopper-Pearson limit inverts."""
    return np.where(hits > 0, special.betainc(hits.clip(1), misses + 1, rate), 1.0)


def labels_in_hand(baseline: Side, candidate: Side) -> int:
    """Count the labelled cases that the estimate rests on. If the systems' differ, return their mean."""
    if rests_on_pairs(baseline, candidate):
        return int((baseline.labelled & candidate.labelled).sum())
    return int(baseline.labelled.sum() + candidate.labelled.sum()) // 2


def open_candidates(own: float, p_values: Sequence[float], confidence: Confidence) -> int:
    """Count the candidates that are not settled before this one. Holm's correction multiplies its p-value by that."""
    settled_below = 2 * confidence.tail / len(p_values)
    return sum(p >= min(own, settled_below) for p in p_values)


def labels_to_settle(
    baseline: Side,
    candidate: Side,
    corrected: Estimate,
    sample: Sample,
    *,
    width: float,
    margin: float = 0.0,
    tests: int = 1,
) -> int | None:
    """Predict how many labels each system needs in all to settle a comparison, or None if it is over `MOST_CASES`.

    It is settled once the interval is above minus the margin, or clear of zero after allowing for `tests` candidates.

    A power formula takes the difference seen for the true one. An open comparison is one whose estimate lies near the
    line, so that formula divides by noise. Here the true difference is drawn from what is known of it instead
    (predictive power; Spiegelhalter, Freedman and Blackburn, 1986). For each draw the estimate is followed as labels
    come in, as a Brownian motion in the information gained (Lan and Wittes, 1988), until its interval is clear for
    good. The answer is the median.
    """
    spread, by_judge = _spread(baseline, candidate, sample, width), float((candidate.judge - baseline.judge).mean())
    in_hand = labels_in_hand(baseline, candidate)
    return _settling_size(spread, in_hand, by_judge, corrected, sample.confidence, margin, tests)


def labels_to_settle_unpaired(
    baseline: Side, candidate: Side, corrected: Estimate, sample: Sample, *, width: float, margin: float, tests: int
) -> int | None:
    """Do as `labels_to_settle` for systems that share no case. It counts the labels of both together."""
    sides, total, unexplained = (baseline, candidate), 0.0, 0.0
    answers, in_hand = sum(len(side.judge) for side in sides), sum(int(side.labelled.sum()) for side in sides)
    for side in sides:
        own = max(_within_strata(side.human, side.weighted_within, keep_allocation=False), (_LEAST_SD * width) ** 2)
        unexplained += own * answers / len(side.judge)
        total += max(own, float(np.nanvar(side.human))) * answers / len(side.judge)
    total *= design_effect(np.concatenate([side.judge - side.judge.mean() for side in sides]), sample)
    spread = _Spread(cases=answers, total=total, unexplained=unexplained)
    by_judge = float(candidate.judge.mean() - baseline.judge.mean())
    return _settling_size(spread, in_hand, by_judge, corrected, sample.confidence, margin, tests)


def _settling_size(
    spread: "_Spread",
    in_hand: int,
    by_judge: float,
    corrected: Estimate,
    confidence: Confidence,
    margin: float,
    tests: int,
) -> int | None:
    sizes = in_hand * _GROWTH ** np.arange(max(2, math.ceil(math.log(MOST_CASES / in_hand, _GROWTH))))
    variances = spread.variance(sizes)
    estimates = _future_estimates(corrected.point, variances, by_judge, _FAVOURITISM**2 * spread.total, confidence)

    def reach(now: float, z: float) -> Floats:
        return _future_reach(now, variances, sizes, confidence.z, z)

    down, up = corrected.point - corrected.lower, corrected.upper - corrected.point
    strict = confidence.bonferroni(tests).z
    settled = (estimates > reach(down, strict)) | (estimates < -reach(up, strict))
    if margin:
        settled |= estimates > reach(down, confidence.z) - margin
    settled[:, 0] = False
    stays_settled = np.logical_and.accumulate(settled[:, ::-1], axis=1)[:, ::-1]
    enough = sizes[stays_settled.mean(axis=0) >= 0.5]
    return math.ceil(enough[0]) if len(enough) else None


@dataclass(frozen=True, kw_only=True)
class _Spread:
    """The variance of the corrected difference, by two-phase sampling (Cochran, 1977, chapter 12)."""

    cases: int
    total: float
    """The variance of the people's difference on one case, allowing for groups."""
    unexplained: float
    """The part of it that the judge's scores don't predict, which is all that labels can remove."""

    def variance(self, labelled: Floats) -> Floats:
        """Return the variance at each number of labels. Past the cases that exist, a new one is scored and labelled."""
        from_unlabelled = self.unexplained * (1 / labelled - 1 / self.cases).clip(0)
        return np.asarray(self.total / np.maximum(labelled, self.cases) + from_unlabelled)


def _spread(baseline: Side, candidate: Side, sample: Sample, width: float) -> _Spread:
    by_judge = (candidate.judge - baseline.judge).round(9)
    if rests_on_pairs(baseline, candidate):
        by_people = candidate.human - baseline.human
        unexplained = _within_strata(by_people, np.sign(by_judge).astype(np.int64), keep_allocation=False)
        total = float(np.nanvar(by_people))
    else:
        unexplained = sum(
            _within_strata(side.judge - side.human, side.weighted_within, keep_allocation=True)
            for side in (baseline, candidate)
        )
        total = float(by_judge.var())  # too few cases have both labels, so the judge's stands in for the people's
    unexplained = max(unexplained, (_LEAST_SD * width) ** 2)
    total = max(total, unexplained) * design_effect(by_judge, sample)
    return _Spread(cases=len(by_judge), total=total, unexplained=unexplained)


def _within_strata(values: Floats, strata: Ints | None, keep_allocation: bool) -> float:
    """Return the variance of a post-stratified mean, times the number of labels. An unlabelled case's value is NaN.

    With `keep_allocation`, later labels fall among the strata as these did; without it, in proportion to their sizes.
    """
    labelled, variance = np.isfinite(values), 0.0
    strata = np.zeros(len(values), dtype=np.int64) if strata is None else strata
    for stratum in np.unique(strata[labelled]):
        own, share = values[labelled & (strata == stratum)], float(np.mean(strata == stratum))
        share_of_labels = len(own) / labelled.sum() if keep_allocation else share
        variance += share**2 / share_of_labels * float(own.var(ddof=1) if len(own) > 1 else np.nanvar(values))
    return variance


def _future_estimates(
    estimate: float, variances: Floats, by_judge: float, judge_variance: float, confidence: Confidence
) -> Floats:
    """Simulate the estimate as labels come in, with a row for each future and a column for each variance.

    The first variance is today's.
    """
    random, information = np.random.default_rng(confidence.seed), 1 / variances
    # The judge's own difference is a weak prior for the truth. It guides the advice, and never the verdict.
    precision = information[0] + 1 / judge_variance
    expected = (estimate * information[0] + by_judge / judge_variance) / precision
    truths = random.normal(expected, precision**-0.5, (_SIMULATED_OUTCOMES, 1))
    gained = np.diff(information, prepend=information[0])
    news = random.normal(truths * gained, np.sqrt(gained))
    return np.asarray((estimate * information[0] + news.cumsum(axis=1)) / information)


def _future_reach(now: float, variances: Floats, sizes: Floats, z_now: float, z: float) -> Floats:
    """Predict how far a limit will lie from the estimate at each size, given how far it lies now.

    What the variance does not account for is put down to the envelope's pseudo-item, which fades as 1/n and not as its
    root. The item's weight is exponential, so it moves the draws and spreads them by the same amount, `pull`:
    reach = pull + z * sqrt(variance + pull^2).
    """
    variances = variances * min(1, (now / z_now) ** 2 / variances[0])
    pulls = np.linspace(0, now, 200)
    pull_now = np.interp(now, pulls + z_now * np.sqrt(variances[0] + pulls**2), pulls)
    pull = pull_now * sizes[0] / sizes
    return np.asarray(pull + z * np.sqrt(variances + pull**2))
