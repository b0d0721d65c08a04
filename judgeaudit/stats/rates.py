"""Rates, means and their differences."""

import numpy as np
from scipy import special

from judgeaudit.stats.envelope import Statistic, envelope
from judgeaudit.stats.estimate import Bools, Confidence, Estimate, Floats
from judgeaudit.stats.sample import Sample

Bounds = tuple[float, float]


def clopper_pearson(hits: int, cases: int, confidence: Confidence) -> Estimate:
    """The exact interval for a rate (Clopper and Pearson, 1934)."""
    low = special.betaincinv(hits, cases - hits + 1, confidence.tail) if hits else 0.0
    high = special.betaincinv(hits + 1, cases - hits, 1 - confidence.upper_tail) if hits < cases else 1.0
    return Estimate.of(hits / cases, low, high, cases, "Clopper-Pearson")


def independent(sample: Sample) -> bool:
    """Each item is its own group, and stands for itself alone."""
    groups = sample.groups
    return sample.population is None and (groups is None or sample.group_count(len(groups)) == len(groups))


def ratio(totals: Floats) -> Floats:
    """Of two columns of totals, the second over the first."""
    denominator, numerator = totals.T
    return np.asarray(numerator / denominator)


def of_halves(statistic: Statistic) -> Statistic:
    """The statistic of the first half of the features, minus that of the second."""

    def gap(totals: Floats) -> Floats:
        half = totals.shape[1] // 2
        return statistic(totals[:, :half]) - statistic(totals[:, half:])

    return gap


def mean(values: Floats, bounds: Bounds, sample: Sample, counts: Floats | None = None) -> Estimate:
    """The mean of values that are known to lie within bounds.

    `counts` says how far each item is a case at all, as when half of its raters passed it. The sample's own
    weights apply besides.
    """
    counts = np.ones(len(values)) if counts is None else counts
    cases = counts > 0
    if not cases.any():
        return Estimate.undefined("there are no such items")
    if sample.population is None:
        values, counts, sample = values[cases], counts[cases], sample[cases]
    is_plain_rate = bounds == (0, 1) and (counts == 1).all() and np.isin(values, bounds).all()
    if is_plain_rate and independent(sample):
        return clopper_pearson(int(values.sum()), len(values), sample.confidence)
    least, most = bounds
    features = np.column_stack([counts, counts * values])
    estimate = envelope(features, np.array([[1.0, least]]), np.array([[1.0, most]]), sample).estimate(ratio)
    return estimate.model_copy(update={"n": int(cases.sum())})


def contrast(a: Floats, a_counts: Floats, b: Floats, b_counts: Floats, bounds: Bounds, sample: Sample) -> Estimate:
    """The mean of `a` minus the mean of `b`. The counts say how far each item belongs to that side."""
    in_a, in_b = a_counts > 0, b_counts > 0
    cases = in_a | in_b
    if not (in_a.any() and in_b.any()):
        return Estimate.undefined("one side has no items", int(cases.sum()))

    def pseudo_size(side: Bools) -> float:
        return sample[side].pseudo_size(int(side.sum()))

    # Each side gets a whole pseudo-item: with half of one, a small side against a large one covers as little as 93%.
    # It is as large as that side's groups: one system's answers are often one to a question.
    sizes = np.array([[pseudo_size(in_a)], [pseudo_size(in_b)]]) / pseudo_size(cases)
    least, most = bounds
    a_low_b_high = np.array([[1, least, 0, 0], [0, 0, 1, most]]) * sizes
    a_high_b_low = np.array([[1, most, 0, 0], [0, 0, 1, least]]) * sizes
    features = np.column_stack([a_counts, a_counts * a, b_counts, b_counts * b])[cases]
    drawn = envelope(features, a_low_b_high, a_high_b_low, sample[cases], pseudo_total=2)
    return drawn.estimate(of_halves(ratio))


def against_rest(values: Floats, part: Bools, bounds: Bounds, sample: Sample, counts: Floats | None = None) -> Estimate:
    """The mean in one part of the items, minus the mean in all the others."""
    counts = np.ones(len(values)) if counts is None else counts
    return contrast(values, counts * part, values, counts * ~part, bounds, sample)
