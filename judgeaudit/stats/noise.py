"""Measures how much a judge differs from itself when it is asked again. Every item must have two or more repeats."""

import numpy as np

from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes


def flips(repeats: Votes) -> Floats:
    """Return, for each item, the chance that two of its repeats differ: one minus the index of Simpson (1949)."""
    shares = repeats.tallied()  # a row for each score that an item got, weighted by its share of the repeats
    same_with_replacement = shares.average(shares.weight)
    return repeats.unbiased(1 - same_with_replacement).round(9)


def flip_rate(repeats: Votes, levels: int | None, sample: Sample) -> Estimate:
    """Estimate the chance that asking twice gives two different scores, which is the mean of `flips`.

    `levels` is the number of scores on the scale, or None for a continuous scale.
    """
    fewest = int(repeats.counts.min())
    (highest_possible,) = flips(_evenly_split_item(fewest, levels or fewest))
    return rates.mean(flips(repeats), (0, highest_possible), sample)


def _evenly_split_item(repeats: int, levels: int) -> Votes:
    """Make one item whose repeats take the scores 0, 1, ... in turn."""
    scores = (np.arange(repeats) % levels).astype(float)
    return Votes.equal(item=np.zeros(repeats, dtype=int), value=scores, size=1)


def within_sd(repeats: Votes, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate how far one item's score typically moves between repeats.

    This is the within-subject standard deviation (Bland and Altman, 1996): the root of the items' mean variance. Every
    item counts once, however many repeats it has.
    """
    least, most = bounds
    (variance_at_extremes,) = _noisiest_item(repeats).variances
    highest_possible = float(variance_at_extremes) * (most - least) ** 2
    variance = rates.mean(repeats.variances, (0, highest_possible), sample)
    value, low, high = np.sqrt(np.clip(variance.numbers, 0, None))
    return Estimate.of(value, low=low, high=high, n=variance.n, method=variance.method)


def _noisiest_item(repeats: Votes) -> Votes:
    """Make one item with the fewest repeats that any has, split between the extremes, 0 and 1."""
    return _evenly_split_item(int(repeats.counts.min()), levels=2)


def icc(repeats: Votes, bounds: Bounds, sample: Sample) -> Estimate:
    """Estimate the intraclass correlation: the share of a judgment's variance that is due to the item, and not noise.

    This is ICC(1,1) of Shrout and Fleiss (1979) where all items have as many repeats. Where they don't, every item
    still counts once. The interval is the envelope and not their F interval, which takes scores to be normal.
    """
    n = repeats.size
    if n < 2:
        return Estimate.undefined("one item is too few", n)
    if not np.ptp(repeats.value):
        return Estimate.undefined("the judge gave every answer the same score", n)

    def share_between_items(totals: Floats) -> Floats:
        items, sum_of_means, sum_of_squared_means, sum_of_variances, sum_of_noise_in_means = totals.T
        variance_of_means = (sum_of_squared_means / items - (sum_of_means / items) ** 2) * n / (n - 1)
        between = variance_of_means - sum_of_noise_in_means / items
        within = sum_of_variances / items
        return np.asarray(between / (between + within))

    least, most = bounds
    on_unit_scale = Votes(
        item=repeats.item, value=(repeats.value - least) / (most - least), weight=repeats.weight, size=n
    )
    # The pseudo-items: one that is all noise lowers the ICC, and two that are steady at opposite ends raise it.
    ends = np.array([0.0, 1.0])
    drawn = envelope(
        _icc_features(on_unit_scale),
        low=_icc_features(_noisiest_item(repeats)),
        high=_icc_features(Votes.of(ends, ends)),
        sample=sample,
    )
    return drawn.estimate(share_between_items)


def _icc_features(repeats: Votes) -> Floats:
    """Return a row for each item, with its columns in the order in which `icc` unpacks their sums."""
    noise_in_means = repeats.variances / repeats.counts
    return np.column_stack([np.ones(repeats.size), repeats.means, repeats.means**2, repeats.variances, noise_in_means])
