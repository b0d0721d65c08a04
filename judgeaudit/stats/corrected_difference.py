"""Estimates the difference that people would find between two systems, from a judge's scores and some labels.

Each system is corrected by its own labels: one correction shared by both would keep a judge's favouritism.

Intervals come from `envelope`, a bootstrap that reweights the cases at random and sums their columns. To each limit's
draws it adds made-up labels ("pseudo-items") of the most adverse kind, for what few labels may have missed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, special

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import Envelope, envelope
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.paired import Tested, paired_test, tested
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Population, Sample
from judgeaudit.stats.strata import in_blocks, stratified_means

_ONE_FOR_EACH_SYSTEM = 2
_MOST_BANDS = 5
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

    # This is prediction-powered inference (Angelopoulos and others, 2023), with the envelope's interval.
    def rectified(totals: Floats) -> Floats:
        return np.asarray(errors.by_judge(totals) + errors.correction(totals)).clip(-width, width)

    return tested(errors.drawn(bounds, sample, _ONE_FOR_EACH_SYSTEM), rectified)


def favouritism(baseline: Side, candidate: Side, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate the judge's difference minus the people's. Each side needs at least one label.

    It is used only to doubt a judge, so it has one pseudo-item and not two, which makes it quicker to speak.
    """
    errors = _ErrorGap(baseline, candidate)
    return errors.drawn(bounds, sample, pseudo_total=1).estimate(errors.correction).times(-1)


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

    def drawn(self, bounds: Bounds, sample: Sample, pseudo_total: float) -> Envelope:
        """Draw the totals. The draws for the lower limit are adverse to the candidate's true score."""
        least, most = bounds
        features = np.hstack([self._judged, self._first.of_cases, self._second.of_cases])
        bootstrap = envelope(
            features, self._pseudo_items(most, least), self._pseudo_items(least, most), sample, pseudo_total
        )
        return replace(bootstrap, method=f"post-stratified {bootstrap.method}")

    def _pseudo_items(self, baseline_label: float, candidate_label: float) -> Floats:
        """Return one made-up label in every stratum of each system."""
        rows = linalg.block_diag(
            self._first.of_pseudo_items(baseline_label), self._second.of_pseudo_items(candidate_label)
        )
        return np.hstack([np.zeros((len(rows), self._judged.shape[1])), rows])

    def by_judge(self, totals: Floats) -> Floats:
        return rates.ratio(np.hsplit(totals, self._column_edges)[0])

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
    are_enough = both.sum() >= min(baseline.labelled.sum(), candidate.labelled.sum()) / 2
    return bool(are_enough) and baseline.is_like_the_rest(both) and candidate.is_like_the_rest(both)
