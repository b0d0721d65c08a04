"""Estimates the difference that people would find between two systems, from a judge's scores and some labels.

Each system is corrected by its own labels: one correction shared by both would keep a judge's favouritism.

Intervals come from `envelope`, a bootstrap that reweights the cases at random and sums their columns. To each limit's
draws it adds made-up labels ("pseudo-items") of the most adverse kind, for what few labels may have missed.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.paired import Tested, paired_test, tested
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Population, Sample
from judgeaudit.stats.strata import in_blocks, stratified_means

_ONE_FOR_EACH_SYSTEM = 2


@dataclass(frozen=True)
class Side:
    """One system's scores and labels, with an entry for each case."""

    judge: Floats
    human: Floats
    """The people's score of each case, or NaN where it has no label."""
    strata: Ints | None = None
    """The stratum of each case, if labels were drawn within strata. It is None for a simple random sample."""

    @property
    def labelled(self) -> Bools:
        return np.isfinite(self.human)

    @property
    def errors(self) -> Floats:
        """The judge's score minus the people's on each case, or 0 where there is no label."""
        return np.nan_to_num(self.judge - self.human)


def corrected_test(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Tested:
    """Estimate and test the candidate's score minus the baseline's, as people see it. Each needs at least one label."""
    if rests_on_pairs(baseline, candidate):
        return _on_labelled_pairs(baseline, candidate, bounds[1] - bounds[0], sample)
    if baseline.strata is not None or candidate.strata is not None:
        return _rectified_by_stratum(baseline, candidate, bounds, sample)
    return _rectified(baseline, candidate, bounds[1] - bounds[0], sample)


def _on_labelled_pairs(baseline: Side, candidate: Side, width: float, sample: Sample) -> Tested:
    """Test the people's difference, post-stratified by whether the judge saw a win, a tie or a loss."""
    both = baseline.labelled & candidate.labelled
    outcome = np.sign(_by_judge(baseline, candidate)).astype(np.int64)
    population = Population(
        strata=outcome[both],
        other_strata=outcome[~both],
        other_groups=sample[~both].groups,
        adverse_weight=1,  # the three outcomes share one pseudo-item
    )
    by_people = (candidate.human - baseline.human)[both].round(9)
    return paired_test(by_people, width, replace(sample[both], population=None if both.all() else population))


def _by_judge(baseline: Side, candidate: Side) -> Floats:
    return (candidate.judge - baseline.judge).round(9)


def _rectified_by_stratum(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Tested:
    """Do as `_rectified`, with each system's mean error post-stratified by the strata that its labels came from."""
    least, most = bounds
    differences = _by_judge(baseline, candidate)
    first, second = _ErrorBlocks(baseline), _ErrorBlocks(candidate)
    judged = np.column_stack([np.ones(len(differences)), differences])
    column_edges = np.cumsum([judged.shape[1], first.of_cases.shape[1]])

    def pseudo_items(baseline_label: float, candidate_label: float) -> Floats:
        """Return one made-up label in every stratum of each system."""
        rows = linalg.block_diag(first.of_pseudo_items(baseline_label), second.of_pseudo_items(candidate_label))
        return np.hstack([np.zeros((len(rows), judged.shape[1])), rows])

    def rectified(totals: Floats) -> Floats:
        by_judge, of_baseline, of_candidate = np.hsplit(totals, column_edges)
        corrected = rates.ratio(by_judge) + first.mean_error(of_baseline) - second.mean_error(of_candidate)
        return corrected.clip(least - most, most - least)

    features = np.hstack([judged, first.of_cases, second.of_cases])
    low, high = pseudo_items(most, least), pseudo_items(least, most)
    bootstrap = envelope(features, low, high, sample, pseudo_total=_ONE_FOR_EACH_SYSTEM)
    return tested(replace(bootstrap, method=f"post-stratified {bootstrap.method}"), rectified)


class _ErrorBlocks:
    """One system's errors, with three columns for each stratum: its cases, its labelled cases, and their errors."""

    def __init__(self, side: Side) -> None:
        strata = np.zeros(len(side.judge), dtype=np.int64) if side.strata is None else side.strata
        _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        self._count = len(sizes)
        self._judge_means = np.bincount(stratum, side.judge) / sizes
        self.of_cases = in_blocks(side.errors[:, None], stratum, self._count, side.labelled)

    def of_pseudo_items(self, label: float) -> Floats:
        errors = self._judge_means - label
        return in_blocks(errors[:, None], np.arange(self._count), self._count, labelled=True)

    def mean_error(self, totals: Floats) -> Floats:
        return stratified_means(totals, self._count).ravel()


def _rectified(baseline: Side, candidate: Side, width: float, sample: Sample) -> Tested:
    """Test the judge's difference less the difference in its mean error, for labels that fall on different cases.

    This is prediction-powered inference (Angelopoulos and others, 2023), with the envelope's interval.
    """
    differences = _by_judge(baseline, candidate)
    # Three means, each as a count and a sum: the judge's difference, the baseline's error, the candidate's error.
    columns = [np.ones(len(differences)), differences]
    for side in (baseline, candidate):
        columns += [side.labelled.astype(float), side.errors]

    def pseudo_items(favouritism: float) -> Floats:
        """Return one label of each system, on which the judge errs as far as it can for the candidate or against it."""
        nothing, against_baseline, for_candidate = [0, 0], [1, -favouritism], [1, favouritism]
        return np.array([[*nothing, *against_baseline, *nothing], [*nothing, *nothing, *for_candidate]])

    def rectified(totals: Floats) -> Floats:
        by_judge, baseline_error, candidate_error = map(rates.ratio, np.hsplit(totals, 3))
        return np.asarray(by_judge + baseline_error - candidate_error).clip(-width, width)

    low, high = pseudo_items(favouritism=width), pseudo_items(favouritism=-width)
    return tested(envelope(np.column_stack(columns), low, high, sample, pseudo_total=_ONE_FOR_EACH_SYSTEM), rectified)


def rests_on_pairs(baseline: Side, candidate: Side) -> bool:
    """Return whether the cases with both labels are a simple random sample, and hold enough labels to use alone."""
    both = baseline.labelled & candidate.labelled
    if baseline.strata is not None or candidate.strata is not None:
        return bool(both.all())
    return bool(both.sum() >= min(baseline.labelled.sum(), candidate.labelled.sum()) / 2)
