"""Puts a lower limit on a weighted share of wins among pairs, by the judge or by people, for `stats.bradley_terry`.

The limit is the envelope's, with its adverse pseudo-item, but is read from a beta distribution with the same mean and
variance. A table needs hundreds of limits, some in tails too thin for draws. The pseudo-item weighs as much as the
heaviest pair, as in Fay and Feuer (1997), so a link that few pairs or no labels cover makes the interval wide.

Pairs that are alike in all but their group are counted together, as one kind, so a limit costs little on a large table.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from judgeaudit.stats.bradley_terry import Lever, Matchups, logistic_fit
from judgeaudit.stats.envelope import clustered_tail
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.sample import FEW_GROUPS

_LOST, _TIED, _WON, _UNSCORED, _UNREACHED = range(5)
"""The bands of pairs, by what the judge made of them. No label stands for a pair in the last."""
_MIRRORED = np.array([_WON, _TIED, _LOST, _UNSCORED, _UNREACHED])
_RIDGE = 0.25
"""Keeps the model of people's preferences finite on a few labels. It is worth about one label for each system."""
_TOO_UNEVEN = 0.002
"""A random draw is taken for a chosen one at most this often. That only changes how its labels are weighted."""


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """Judged pairs of systems, which are numbered from 0 and all linked. Each array has an entry for each pair."""

    a: Ints
    b: Ints
    won: Floats
    """The share of the pair's judgments that went to A, with a tie as half. One with no score goes to neither."""
    unknown: Floats
    """The share of its judgments that have no score."""
    lead: Floats
    """1 where A was always shown first, -1 where B was, and 0 where both orders count alike."""
    groups: Ints | None = None

    @cached_property
    def matched(self) -> tuple[Matchups, Ints]:
        return Matchups.of(self.a, self.b)

    @cached_property
    def side(self) -> Floats:
        """1 where A is the first system of its matchup, and -1 where B is."""
        return np.where(self.a < self.b, 1.0, -1.0)

    def for_first(self, for_a: Floats, out_of: Floats | float = 1) -> Floats:
        return np.where(self.side > 0, for_a, out_of - for_a)


class _Kinds:
    """Sorts pairs into kinds, within which they have the same matchup and the same value in every column."""

    def __init__(self, pairs: Pairs, *columns: Floats | Ints) -> None:
        self._matchups, matchup = pairs.matched
        order = np.lexsort([*columns, matchup])
        is_new = np.append(True, np.diff(np.array([*columns, matchup])[:, order]).any(axis=0))
        self.example, kind = order[is_new], np.cumsum(is_new) - 1
        self.count = np.bincount(kind).astype(float)
        self.matchup = matchup[self.example]
        self._groups, self._groups_met = None, self._matchups.pairs
        if pairs.groups is not None and np.bincount(pairs.groups).max() > 1:
            # How many pairs of each kind are in each group.
            self._groups = sparse.csr_array((np.ones(len(kind)), (pairs.groups[order], kind)))
            met = sparse.csr_array((np.ones(len(kind)), (matchup, pairs.groups)))
            self._groups_met = np.diff(met.indptr).astype(float)

    def by_matchup(self, values: Floats) -> Floats:
        """Add up a figure that each pair of a kind has."""
        return np.bincount(self.matchup, self.count * values, len(self._matchups)).astype(float)

    def centred(self, values: Floats, mean: float) -> Floats:
        """Return the values less their matchup's mean, or less `mean` where it has too few groups to show a spread."""
        own = (self.by_matchup(values) / self._matchups.pairs)[self.matchup]
        met = self._groups_met[self.matchup]
        return np.where(met >= FEW_GROUPS, (values - own) * np.sqrt(met / (met - 1).clip(1)), values - mean)

    def squares(self, values: Floats) -> float:
        """Add up a figure within each group, and return the sum of the squares."""
        if self._groups is None:
            return float(self.count @ values**2)
        totals = self._groups @ values
        return float(totals @ totals)

    def allow_for_groups(self, weights: Floats, tail: float) -> tuple[float, float]:
        """Return the pseudo-item's size and the tail, as the envelope has them, by Kish's effective counts."""
        if self._groups is None or not weights.any():
            return 1.0, tail
        grouped, apart = self.squares(weights), float(self.count @ weights**2)
        if grouped <= apart * (1 + 1e-9):
            return 1.0, tail
        return float(np.sqrt(grouped / apart)), clustered_tail(tail, round((self.count @ weights) ** 2 / grouped))


def _lower_limit(mean: float, variance: float, tail: float) -> float:
    """Return a quantile of the beta distribution that has this mean and variance."""
    if not (0 < mean < 1 and 0 < variance < mean * (1 - mean)):
        return 0.0
    size = mean * (1 - mean) / variance - 1
    return float(special.betaincinv(mean * size, (1 - mean) * size, tail))


class JudgedWins:
    """Wins as the judge gave them. For a limit, each judgment with no score goes the adverse way (Manski, 1989)."""

    def __init__(self, pairs: Pairs) -> None:
        self.matchups, matchup = pairs.matched
        self.n = int((pairs.unknown < 1).sum())
        won = pairs.for_first(pairs.won, 1 - pairs.unknown)
        self._kinds = kinds = _Kinds(pairs, won, pairs.unknown)
        self._won, self._known = won[kinds.example], 1 - pairs.unknown[kinds.example]
        self._lead = np.bincount(matchup, pairs.lead * pairs.side)
        self.tally = kinds.by_matchup(self._won), kinds.by_matchup(self._known)

    def least_share(self, lever: Lever, tail: float) -> float:
        kinds = self._kinds
        pull = lever.pull[kinds.matchup]
        weights, helpful = np.abs(pull), np.where(pull > 0, self._won, self._known - self._won)
        total = kinds.count @ weights
        mean = float(kinds.count @ (weights * helpful) / total)
        size, tail = kinds.allow_for_groups(weights, tail)
        # The made-up loss falls in the matchup where it costs most.
        loss = size * (np.abs(lever.pull) * kinds.by_matchup(helpful) / self.matchups.pairs).max()
        variance = (kinds.squares(weights * kinds.centred(helpful, mean)) + loss**2) / (total + size) ** 2
        return _lower_limit(mean - loss / (total + size), variance, tail)

    def slot_share(self, lever: Lever) -> float:
        return float(abs(lever.pull @ self._lead) / 2 / (np.abs(lever.pull) @ self.matchups.pairs))


class CorrectedWins:
    """Wins as people would give them, from their labels on some pairs.

    A limit rests on no model of the judge. The pairs that bear on a figure are split by whether the judge's result
    helped it, and people's share in each band is weighted by the band's size (post-stratification). So each system is
    corrected by the labels on its own pairs, whatever made the judge wrong about them.
    """

    def __init__(self, pairs: Pairs, human: Floats, strata: Ints) -> None:
        """`human` is people's share for A, or NaN. Labels were drawn at random within `strata`, or from all pairs."""
        self.matchups = pairs.matched[0]
        labelled = np.isfinite(human)
        self.n = int(labelled.sum())
        stands_for = _stands_for(pairs, labelled, strata)
        judged = pairs.for_first(pairs.won + pairs.unknown / 2)
        band = np.where(pairs.unknown < 1, np.digitize(judged, [1 / 3, 2 / 3]), _UNSCORED)
        band = np.where(stands_for > 0, band, _UNREACHED)
        label, lead = np.where(labelled, pairs.for_first(human), -1), pairs.lead * pairs.side
        self._kinds = kinds = _Kinds(pairs, band, label, stands_for, judged, lead)
        self._band, self._label = band[kinds.example], label[kinds.example]
        self._labelled, self._stands_for = labelled[kinds.example], stands_for[kinds.example]
        self._signs = np.column_stack([2 * (2 * judged - 1), lead])[kinds.example]

    @cached_property
    def tally(self) -> tuple[Floats, Floats]:
        """People's wins, with each missing label filled in from the judge's result, the slot and the two systems.

        The regression's weighted errors add up to about nothing for each system, which takes out any favouritism.
        """
        kinds, labelled = self._kinds, self._labelled
        if labelled.all():
            return kinds.by_matchup(self._label), self.matchups.pairs
        design = np.hstack([self._signs[labelled], self.matchups.design[kinds.matchup[labelled]]])
        weights = (kinds.count * self._stands_for)[labelled]
        weights *= self.n / weights.sum()
        fit = logistic_fit(design, weights * self._label[labelled], weights, _RIDGE)
        expected = special.expit(self._signs @ fit[:2] + self.matchups.gaps(fit[2:])[kinds.matchup])
        return kinds.by_matchup(np.where(labelled, self._label, expected)), self.matchups.pairs

    def least_share(self, lever: Lever, tail: float) -> float:
        kinds, bands = self._kinds, len(_MIRRORED)
        pull = lever.pull[kinds.matchup]
        band, helpful = np.where(pull > 0, self._band, _MIRRORED[self._band]), self._label
        helpful = np.where(pull > 0, helpful, 1 - helpful)
        weights = np.abs(pull) / (kinds.count @ np.abs(pull))
        if_labelled = weights * self._stands_for
        drawn = if_labelled * self._labelled

        def by_band(values: Floats) -> Floats:
            return np.bincount(band, kinds.count * values, bands).astype(float)

        size, tail = kinds.allow_for_groups(drawn, tail)
        shares, pseudo = by_band(weights), np.zeros(bands)
        np.maximum.at(pseudo, band, size * if_labelled)
        # The bands share one made-up loss, so a band with no labels counts as lost.
        each = 1 / max(int((pseudo > 0).sum()), 1)
        totals = (by_band(drawn) + each * pseudo).clip(1e-300)
        means, scale = by_band(drawn * helpful) / totals, shares / totals
        mean = float(shares @ means)
        errors = drawn * scale[band] * (helpful - means[band]) + weights * kinds.centred(means[band], mean)
        return _lower_limit(mean, kinds.squares(errors) + each * float(((means * scale * pseudo) ** 2).sum()), tail)

    def slot_share(self, lever: Lever) -> float:
        """The labels have taken any liking for a slot out."""
        return 0.0


def _stands_for(pairs: Pairs, labelled: Bools, strata: Ints) -> Floats:
    """Return how many pairs each would stand for if it had a label, or 0 where no label stands for it.

    Labels that are surely not spread over the systems as a random draw is, stand only for their own matchups.
    """
    matchups, matchup = pairs.matched
    stratum = np.unique(strata, return_inverse=True)[1]
    chance = (np.bincount(stratum, labelled) / np.bincount(stratum))[stratum]
    weights = np.divide(1, chance, out=np.zeros(len(chance)), where=chance > 0)
    by_matchup = np.array([np.bincount(matchup, labelled), np.bincount(matchup, chance)])
    found, expected = np.hstack([by_matchup, by_matchup @ np.abs(matchups.design)])
    as_few, as_many = special.pdtr(found, expected), special.gammainc(found.clip(1e-9), expected.clip(1e-9))
    if min(as_few.min(), as_many.min()) >= _TOO_UNEVEN / 2 / len(found):
        return weights
    reached, covered = np.bincount(matchup, chance > 0), np.bincount(matchup, weights * labelled)
    return np.asarray(weights * np.divide(reached, covered, out=np.zeros(len(covered)), where=covered > 0)[matchup])
