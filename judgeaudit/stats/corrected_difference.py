"""Estimates the difference that people would find between two systems, from a judge's scores and some labels.

Each system is corrected by its own labels: one correction shared by both would keep a judge's favouritism.

Intervals come from `envelope`, a bootstrap that reweights the cases at random and sums their columns. To each limit's
draws it adds made-up labels ("pseudo-items") of the most adverse kind, for what few labels may have missed.

Cases whose two answers are identical are a stratum whose difference is known to be 0. Labels there play no part.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, special

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import Envelope, Statistic, envelope
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.paired import Tested, paired_test, tested
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Population, Sample
from judgeaudit.stats.strata import in_blocks, stratified_means

_ONE_FOR_EACH_SYSTEM = 2
_MOST_BANDS = 5
_LEADING = 3
_TOO_FEW = 0.002
"""A random draw is taken for a chosen one at most this often. That only changes how its labels are weighted."""


@dataclass(frozen=True)
class Side:
    """One system's scores and labels, with an entry for each case."""

    judge: Floats
    human: Floats
    """The people's score of each case, or NaN where it has no label."""
    strata: Ints | None = None
    """The stratum of each case, if labels were drawn within strata. It is None for a simple random sample."""

    def __getitem__(self, cases: Bools) -> Self:
        if cases.all():
            return self
        return replace(
            self,
            judge=self.judge[cases],
            human=self.human[cases],
            strata=None if self.strata is None else self.strata[cases],
        )

    @property
    def labelled(self) -> Bools:
        return np.isfinite(self.human)

    @cached_property
    def bands(self) -> Ints:
        """Each case's band of the judge's score. Where the judge gives few scores, each is a band."""
        scores, band = np.unique(self.judge, return_inverse=True)
        if len(scores) <= _MOST_BANDS:
            return band
        return np.digitize(self.judge, np.linspace(scores[0], scores[-1], _MOST_BANDS + 1)[1:-1])

    @property
    def weighted_within(self) -> Ints:
        """The strata within which labels stand for the other cases.

        Labels that are said to be random are weighted by the judge's score all the same. Those on its failures then
        say nothing of its passes.
        """
        return self.bands if self.strata is None else self.strata

    def is_like_the_rest(self, cases: Bools) -> bool:
        """Return whether each band holds as many of these cases as it may in a random draw, by an exact test."""
        sizes = np.bincount(self.bands)
        drawn = np.bincount(self.bands[cases], minlength=len(sizes))
        chances = (
            _chance_of_so_few(own, size, int(cases.sum()), len(cases)) for own, size in zip(drawn, sizes, strict=True)
        )
        return min(chances) >= _TOO_FEW / len(sizes)

    @property
    def errors(self) -> Floats:
        """The judge's score minus the people's on each case, or 0 where there is no label."""
        return np.nan_to_num(self.judge - self.human)


def corrected_test(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Tested:
    """Estimate and test the candidate's score minus the baseline's, as people see it. Each needs at least one label."""
    if rests_on_pairs(baseline, candidate):
        return _on_labelled_pairs(baseline, candidate, bounds[1] - bounds[0], sample)
    errors, width = _ErrorGap(baseline, candidate), bounds[1] - bounds[0]
    return tested(errors.drawn(bounds, sample, _ONE_FOR_EACH_SYSTEM), lambda totals: errors.rectified(totals, width))


def favouritism(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate the judge's difference minus the people's. Each side needs at least one label.

    It is used only to doubt a judge, so it has one pseudo-item and not two, which makes it quicker to speak.
    """
    errors = _ErrorGap(baseline, candidate)
    return errors.drawn(bounds, sample, pseudo_total=1).estimate(errors.correction).times(-1)


def corrected_test_with_ties(
    baseline: Side, candidate: Side, bounds: Bounds, sample: Sample, tied: Bools, unscored: Bools | None = None
) -> Tested:
    """Do as `corrected_test`, where the cases marked in `tied` are known to have no difference.

    Give `unscored`, which marks the cases that lack a score, if the labels are known to be of random whole cases. The
    test then rests on the cases with both labels, so that one left half labelled does not count.
    """
    if not tied.any() and (unscored is None or not _has_enough_pairs(baseline, candidate)):
        return corrected_test(baseline, candidate, bounds, sample)
    width, first, second = bounds[1] - bounds[0], baseline[~tied], candidate[~tied]
    has_no_labels = not (first.labelled.any() and second.labelled.any())
    if has_no_labels or (rests_on_pairs(first, second) if unscored is None else _has_enough_pairs(first, second)):
        outcome = np.sign(_by_judge(first, second))
        if unscored is not None:
            outcome[unscored[~tied]] = 2
        return _on_differing_pairs(first, second, outcome, width, sample, tied)
    errors = _ErrorGap(first, second)
    drawn = _with_ties(*errors.columns(bounds), sample, tied, _ONE_FOR_EACH_SYSTEM, first.labelled | second.labelled)
    return tested(drawn, _of_all_cases(lambda totals: errors.rectified(totals, width)))


def favouritism_with_ties(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample, tied: Bools) -> Estimate:
    """Do as `favouritism`. On the tied cases, all of the judge's difference is error."""
    if not tied.any():
        return favouritism(baseline, candidate, bounds, sample)
    if tied.all():
        return paired_test(_by_judge(baseline, candidate), bounds[1] - bounds[0], sample).difference
    errors, labelled = _ErrorGap(baseline[~tied], candidate[~tied]), (baseline.labelled | candidate.labelled)[~tied]
    drawn = _with_ties(*errors.columns(bounds), sample, tied, 1, labelled, _by_judge(baseline, candidate) * tied)
    return drawn.estimate(lambda totals: totals[:, 2] / totals[:, 0] - _of_all_cases(errors.correction)(totals))


def _on_differing_pairs(
    baseline: Side, candidate: Side, outcome: Floats, width: float, sample: Sample, tied: Bools
) -> Tested:
    """Test the people's difference, post-stratified by the judge's `outcome`. The sides hold only the untied cases."""
    both, by_people = baseline.labelled & candidate.labelled, (candidate.human - baseline.human).round(9)
    if both.all():  # there is nothing to weight
        differences = np.zeros(len(tied))
        differences[~tied] = by_people
        return paired_test(differences, width, sample)
    outcomes, stratum = np.unique(outcome, return_inverse=True)
    count = len(outcomes)
    features = in_blocks(np.nan_to_num(by_people)[:, None], stratum, count, both)
    low, high = (in_blocks(np.full((count, 1), end), np.arange(count), count, labelled=True) for end in (-width, width))

    def difference(totals: Floats) -> Floats:
        # As in `stratified_means`, an outcome with no label is left out of the value, and spans the scale in the draws.
        blocks, ties = totals[:, _LEADING:], totals[:, 0] - totals[:, 1]
        spoken_for = (blocks[:, ::3] * (blocks[:, 1::3] > 0)).sum(axis=1)
        return np.asarray(np.nan_to_num(stratified_means(blocks, count).ravel()) * spoken_for / (spoken_for + ties))

    return tested(_with_ties(features, low, high, sample, tied, 1, both), difference)


def _with_ties(
    features: Floats,
    low: Floats,
    high: Floats,
    sample: Sample,
    tied: Bools,
    pseudo_total: float,
    labelled: Bools,
    also: Floats | float = 0,
) -> Envelope:
    """Draw the totals of all the cases, given the `features` of the untied ones and which of those are `labelled`.

    Three columns are put first: the number of cases, the number that are not tied, and `also`.
    """
    rows = np.zeros((len(tied), _LEADING + features.shape[1]))
    rows[:, 0], rows[:, 1], rows[:, 2], rows[~tied, _LEADING:] = 1, ~tied, also, features
    low, high = (np.hstack([np.tile([1.0, 1, 0], (len(each), 1)), each]) for each in (low, high))
    drawn, n = envelope(rows, low, high, sample, pseudo_total), int(labelled.sum())
    groups = sample[~tied][labelled].group_count(n)
    method = "post-stratified clustered envelope" if groups < n else "post-stratified envelope"
    return replace(drawn, n=n, group_count=groups, method=method)


def _of_all_cases(of_untied: Statistic) -> Statistic:
    """Turn a mean over the untied cases into one over all cases, for the totals of `_with_ties`."""
    return lambda totals: of_untied(totals[:, _LEADING:]) * totals[:, 1] / totals[:, 0]


def has_its_share(part: Bools, labelled: Bools) -> bool:
    """Return whether these cases have as many of the labels as they may in a random draw, by an exact test."""
    return _chance_of_so_few(int((part & labelled).sum()), int(part.sum()), int(labelled.sum()), len(part)) >= _TOO_FEW


def _chance_of_so_few(own: int, size: int, drawn: int, total: int) -> float:
    """Return the chance that a random draw from `total` cases holds at most `own` of the `size` in one band."""

    def log_choose(n: int, k: Ints | int) -> Floats:
        return np.asarray(special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1))

    fewer = np.arange(max(0, drawn - (total - size)), own + 1)
    return float(
        np.exp(log_choose(size, fewer) + log_choose(total - size, drawn - fewer) - log_choose(total, drawn)).sum()
    )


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


class _ErrorGap:
    """The judge's difference and each system's mean error, post-stratified, as columns for the envelope to sum."""

    def __init__(self, baseline: Side, candidate: Side) -> None:
        differences = _by_judge(baseline, candidate)
        self._first, self._second = _ErrorBlocks(baseline), _ErrorBlocks(candidate)
        self._judged = np.column_stack([np.ones(len(differences)), differences])
        self._column_edges = np.cumsum([self._judged.shape[1], self._first.of_cases.shape[1]])

    def columns(self, bounds: Bounds) -> tuple[Floats, Floats, Floats]:
        """Return the cases' features and each limit's pseudo-items. The lower one's are adverse to the candidate."""
        least, most = bounds
        features = np.hstack([self._judged, self._first.of_cases, self._second.of_cases])
        return features, self._pseudo_items(most, least), self._pseudo_items(least, most)

    def drawn(self, bounds: Bounds, sample: Sample, pseudo_total: float) -> Envelope:
        bootstrap = envelope(*self.columns(bounds), sample, pseudo_total)
        return replace(bootstrap, method=f"post-stratified {bootstrap.method}")

    def _pseudo_items(self, baseline_label: float, candidate_label: float) -> Floats:
        """Return one made-up label in every stratum of each system."""
        rows = linalg.block_diag(
            self._first.of_pseudo_items(baseline_label), self._second.of_pseudo_items(candidate_label)
        )
        return np.hstack([np.zeros((len(rows), self._judged.shape[1])), rows])

    def rectified(self, totals: Floats, width: float) -> Floats:
        """Return the judge's difference, corrected: prediction-powered inference (Angelopoulos and others, 2023)."""
        by_judge = rates.ratio(np.hsplit(totals, self._column_edges)[0])
        return np.asarray(by_judge + self.correction(totals)).clip(-width, width)

    def correction(self, totals: Floats) -> Floats:
        """Return what must be added to the judge's difference: the baseline's mean error minus the candidate's."""
        _, of_baseline, of_candidate = np.hsplit(totals, self._column_edges)
        return self._first.mean_error(of_baseline) - self._second.mean_error(of_candidate)


class _ErrorBlocks:
    """One system's errors, with three columns for each stratum: its cases, its labelled cases, and their errors."""

    def __init__(self, side: Side) -> None:
        _, stratum, sizes = np.unique(side.weighted_within, return_inverse=True, return_counts=True)
        self._count = len(sizes)
        self._judge_means = np.bincount(stratum, side.judge) / sizes
        self.of_cases = in_blocks(side.errors[:, None], stratum, self._count, side.labelled)

    def of_pseudo_items(self, label: float) -> Floats:
        errors = self._judge_means - label
        return in_blocks(errors[:, None], np.arange(self._count), self._count, labelled=True)

    def mean_error(self, totals: Floats) -> Floats:
        return stratified_means(totals, self._count).ravel()


def rests_on_pairs(baseline: Side, candidate: Side) -> bool:
    """Return whether the cases with both labels are a simple random sample, and hold enough labels to use alone."""
    both = baseline.labelled & candidate.labelled
    if baseline.strata is not None or candidate.strata is not None:
        return bool(both.all())
    are_enough = _has_enough_pairs(baseline, candidate)
    return are_enough and baseline.is_like_the_rest(both) and candidate.is_like_the_rest(both)


def _has_enough_pairs(baseline: Side, candidate: Side) -> bool:
    both = baseline.labelled & candidate.labelled
    return bool(both.sum() >= min(baseline.labelled.sum(), candidate.labelled.sum()) / 2)
