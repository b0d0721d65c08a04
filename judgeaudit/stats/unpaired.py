"""Estimates the difference between two systems that answered different cases, as in an A/B test.

The rows of a sample are the baseline's answers and then the candidate's. Each system fills its own columns, so one
bootstrap serves both, and a group that holds answers of both systems is still drawn whole.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg

from judgeaudit.stats import rates
from judgeaudit.stats.corrected_difference import Side
from judgeaudit.stats.envelope import Envelope, envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.paired import Tested, tested
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.strata import in_blocks, stratified_means

_ONE_FOR_EACH_SYSTEM = 2


def unpaired_test(baseline: Floats, candidate: Floats, bounds: Bounds, sample: Sample) -> Tested:
    """Estimate and test the candidate's mean minus the baseline's."""
    values = np.concatenate([baseline, candidate])
    is_candidates = np.repeat([0.0, 1.0], [len(baseline), len(candidate)])
    drawn = rates.two_means(values, is_candidates, values, 1 - is_candidates, bounds, sample)
    return tested(drawn, rates.difference_of_halves(rates.ratio))


def corrected_unpaired_test(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Tested:
    """Estimate and test the difference as people see it. Each system's mean is post-stratified by its own scores."""
    both = _BothSystems(baseline, candidate)
    return tested(both.drawn(bounds, sample, _ONE_FOR_EACH_SYSTEM), both.by_people)


def unpaired_favouritism(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate the judge's difference minus the people's. It only ever doubts a judge, so it has one pseudo-item."""
    both = _BothSystems(baseline, candidate)
    return both.drawn(bounds, sample, pseudo_total=1).estimate(lambda t: both.by_judge(t) - both.by_people(t))


class _System:
    """One system's columns: its answers and the judge's scores, and then a block of labels for each stratum."""

    def __init__(self, side: Side) -> None:
        names, stratum = np.unique(side.weighted_within, return_inverse=True)
        self.strata = len(names)
        labels = in_blocks(np.nan_to_num(side.human)[:, None], stratum, self.strata, side.labelled)
        self.of_answers = np.column_stack([np.ones(len(stratum)), side.judge, labels])

    def of_pseudo_items(self, label: float) -> Floats:
        labels = in_blocks(np.full((self.strata, 1), label), np.arange(self.strata), self.strata, labelled=True)
        return np.hstack([np.zeros((self.strata, 2)), labels])

    def by_people(self, totals: Floats) -> Floats:
        return stratified_means(totals[:, 2:], self.strata).ravel()


class _BothSystems:
    def __init__(self, baseline: Side, candidate: Side) -> None:
        self._first, self._second = _System(baseline), _System(candidate)
        self._edge = self._first.of_answers.shape[1]
        self._is_labelled = np.concatenate([baseline.labelled, candidate.labelled])

    def drawn(self, bounds: Bounds, sample: Sample, pseudo_total: float) -> Envelope:
        """Draw the totals. The draws for the lower limit are adverse to the candidate."""
        least, most = bounds
        features = linalg.block_diag(self._first.of_answers, self._second.of_answers)
        drawn = envelope(
            features, self._pseudo_items(most, least), self._pseudo_items(least, most), sample, pseudo_total
        )
        # Few labelled groups show the spread only roughly, however many groups were scored.
        labelled = int(self._is_labelled.sum())
        groups = sample[self._is_labelled].group_count(labelled)
        return replace(drawn, n=labelled, group_count=groups, method=f"post-stratified {drawn.method}")

    def _pseudo_items(self, baseline_label: float, candidate_label: float) -> Floats:
        rows = self._first.of_pseudo_items(baseline_label), self._second.of_pseudo_items(candidate_label)
        return np.asarray(linalg.block_diag(*rows))

    def by_judge(self, totals: Floats) -> Floats:
        return rates.ratio(totals[:, self._edge : self._edge + 2]) - rates.ratio(totals[:, :2])

    def by_people(self, totals: Floats) -> Floats:
        return self._second.by_people(totals[:, self._edge :]) - self._first.by_people(totals[:, : self._edge])
