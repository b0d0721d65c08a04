"""What the judge's pick really gains, by the people's labels, beside what the judge claims for it."""

from typing import NamedTuple

import numpy as np

from judgeaudit.decide.best_of.attempts import Attempts, Outcomes, pick_chances
from judgeaudit.decide.best_of.result import Claim, Strategies
from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.labelled import Labelled

_NO_CLAIM = "the judge claims no gain"


class ByPeople(NamedTuple):
    strategies: Strategies | None
    claim: Claim | None
    stratified: bool = False


def by_people(attempts: Attempts) -> ByPeople:
    panel, case_of = attempts.panel, np.full(len(attempts.panel.catalog), -1)
    for number, case in enumerate(attempts.cases):
        case_of[case] = number
    # Attempts at one case are not independent, whether or not the items have groups.
    groups = np.zeros(len(case_of), dtype=np.int64)
    groups[case_of >= 0] = attempts.sample.group_codes(len(attempts.cases))[case_of[case_of >= 0]]
    labelled = panel.labels_among(case_of >= 0, groups)
    human = labelled.for_every_item(labelled.human.means)
    for case in attempts.cases:
        if np.isnan(human[case]).any():
            human[case] = np.nan
    on_whole_cases = attempts.outcomes(human)
    if panel.design.is_simple_random or len(labelled) in (0, (case_of >= 0).sum()):
        return _from_whole_cases(attempts, on_whole_cases)
    return _from_weighted_attempts(attempts, labelled, on_whole_cases)


def _from_whole_cases(attempts: Attempts, real: Outcomes) -> ByPeople:
    """Only the cases whose attempts all have labels count."""
    most = attempts.largest_gain
    strategies = attempts.strategies(real, gain_bounds=(-most, most))
    if not (both := attempts.claimed.known & real.known).any():
        return ByPeople(strategies, None)
    claimed_gain, real_gain, sample = attempts.claimed.gain[both], real.gain[both], attempts.sample[both]
    share = Estimate.undefined(_NO_CLAIM, len(real_gain))
    if claimed_gain.any():
        claimed_but_lost, real_but_unclaimed = np.array([[most, -most]]), np.array([[0, most]])
        drawn = envelope(np.column_stack([claimed_gain, real_gain]), claimed_but_lost, real_but_unclaimed, sample)
        share = drawn.estimate(rates.ratio)
    claim = Claim(
        claimed_gain=rates.mean(claimed_gain, (0, most), sample),
        real_gain=rates.mean(real_gain, (-most, most), sample),
        overstated_by=rates.mean(claimed_gain - real_gain, (-most, 2 * most), sample),
        real_share=share,
    )
    return ByPeople(strategies, claim)


def _from_weighted_attempts(attempts: Attempts, labelled: Labelled, on_whole_cases: Outcomes) -> ByPeople:
    """A stratified sheet seldom holds a whole case, and one that it does hold is no fair pick.

    One attempt and the judge's pick are means over attempts, each counting by its chance of being taken. Those
    chances follow from the judge's scores alone, so every label serves.
    """
    as_one, as_pick = np.zeros(len(labelled.items)), np.zeros(len(labelled.items))
    for case in attempts.cases:
        # Times n, so that an attempt counts for about as much as a pseudo-item.
        as_one[case] = attempts.n / len(case)
        as_pick[case] = attempts.n * pick_chances(attempts.ranks[case], attempts.n)
    as_one, as_pick = as_one[labelled.items], as_pick[labelled.items]
    human, bounds, sample = labelled.human.means, attempts.panel.criterion.scale.bounds, labelled.sample
    real_gain = rates.contrast(human, as_pick, human, as_one, bounds, sample).times(attempts.panel.criterion.direction)
    if not real_gain.defined:
        return ByPeople(None, None)
    strategies = Strategies(
        one_attempt=rates.mean(human, bounds, sample, as_one),
        oracle=_weighted_oracle(attempts, labelled, on_whole_cases),
        judge_pick=rates.mean(human, bounds, sample, as_pick),
        gain=real_gain,
    )
    claim = _claim_against(attempts.by_judge.gain, real_gain) if attempts.by_judge else None
    return ByPeople(strategies, claim, stratified=True)


def _weighted_oracle(attempts: Attempts, labelled: Labelled, on_whole_cases: Outcomes) -> Estimate:
    """The best of n needs whole cases. Each counts by one over its chance of being whole (Hájek, 1971)."""
    if not (whole := on_whole_cases.known).any():
        return Estimate.undefined("no case has a label on every attempt")
    strata = attempts.panel.strata
    weight_in = dict(zip(strata[labelled.items].tolist(), labelled.weights.tolist(), strict=True))
    log_weights = np.array(
        [np.log([weight_in.get(each, np.inf) for each in strata[case]]).sum() for case in attempts.cases]
    )
    if np.isinf(log_weights).any():
        return Estimate.undefined("some kinds of attempt have no label")
    # The pseudo-item then weighs as much as the least likely case, which the labels may well have missed.
    counts = np.exp(log_weights - log_weights.max())[whole]
    bounds = attempts.panel.criterion.scale.bounds
    return rates.mean(on_whole_cases.oracle[whole], bounds, attempts.sample[whole], counts)


def _claim_against(claimed: Estimate, real: Estimate) -> Claim:
    """The claim is known on every case, and far more closely. The intervals span the worst of both."""
    overstated = Estimate.of(
        claimed.point - real.point, claimed.lower - real.upper, claimed.upper - real.lower, real.n, real.method
    )
    share = Estimate.undefined(_NO_CLAIM, real.n)
    if claimed.above(0):
        corners = [gain / claim for gain in (real.lower, real.upper) for claim in (claimed.lower, claimed.upper)]
        share = Estimate.of(real.point / claimed.point, min(corners), max(corners), real.n, real.method)
    return Claim(claimed_gain=claimed, real_gain=real, overstated_by=overstated, real_share=share)
