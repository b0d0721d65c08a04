"""Sorts a pairwise judge's pairs into leagues of systems that meet through some chain, and makes their tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.ratings import ORDERS
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import encode, systems_of_pairs
from judgeaudit.measure.correction import Correction
from judgeaudit.stats.bradley_terry import Table, linked_sets
from judgeaudit.stats.estimate import Bools, Confidence, Floats, Ints
from judgeaudit.stats.pair_wins import CorrectedWins, JudgedWins, Pairs

MOST_SYSTEMS = 100


@dataclass(frozen=True)
class League:
    """Systems that can be ranked together. Arrays have an entry for each item in the catalog."""

    systems: list[str]
    a: Ints
    """The position in `systems` of the one that wrote answer A."""
    b: Ints
    pairs: Bools
    """Marks the pairs between these systems."""
    judged: Bools
    """Marks those of the pairs to which the criterion applies, as far as is known. They link all the systems."""

    def within(self, items: Bools) -> Self | None:
        """Return the league of only these pairs, or None if they do not link all its systems."""
        judged = self.judged & items
        if linked_sets(self.a[judged], self.b[judged], len(self.systems)).any():
            return None
        return replace(self, pairs=self.pairs & items, judged=judged)

    def count_for_each(self, items: Bools) -> list[int]:
        """Count, for each system, its pairs among these."""
        own = self.pairs & items
        return list(map(int, np.bincount(np.append(self.a[own], self.b[own]), minlength=len(self.systems))))

    def by_judge(self, correction: Correction, confidence: Confidence) -> Table:
        return Table(JudgedWins(self._pairs(correction, self.judged)), confidence)

    def by_judge_at_worst(self, correction: Correction, confidence: Confidence, labels: Floats | None = None) -> Table:
        """Return the judge's table, in which a pair seen in one order only may have gone either way.

        `labels` overrule the judge on their own pairs, and are NaN elsewhere.
        """
        pairs = self._pairs(correction, self.judged)
        known = 1 - np.abs(pairs.lead)
        won, unknown = pairs.won * known, 1 - (1 - pairs.unknown) * known
        if labels is not None:
            labels = labels[self.judged]
            won, unknown = np.where(np.isnan(labels), won, labels), unknown * np.isnan(labels)
        return Table(JudgedWins(replace(pairs, won=won, unknown=unknown)), confidence)

    def corrected(self, correction: Correction, confidence: Confidence, added: Floats | None = None) -> Table:
        """Return people's table. `added` has more labels, and NaN for the other pairs."""
        human = correction.human if added is None else np.where(np.isnan(added), correction.human, added)
        kept = self.pairs & (_likely_to_apply(correction) | self._one_of_each_matchup)
        pairs = self._pairs(correction, kept)
        if correction.moved is not None:
            is_moved = (correction.moved != correction.panel.strata)[kept]
            pairs = replace(pairs, won=np.where(is_moved, correction.moved[kept].clip(0, 2) / 2, pairs.won))
        confidence = confidence.cross_fitted() if correction.panel.history.cross_fitted else confidence
        return Table(CorrectedWins(pairs, human[kept], correction.draw.strata[kept]), confidence)

    @cached_property
    def _one_of_each_matchup(self) -> Bools:
        """Marks enough pairs to keep the systems linked."""
        marked, positions = np.zeros_like(self.judged), np.flatnonzero(self.judged)
        marked[positions[np.unique((self.a * len(self.systems) + self.b)[positions], return_index=True)[1]]] = True
        return marked

    def _pairs(self, correction: Correction, kept: Bools) -> Pairs:
        panel = correction.panel
        unknown = np.where(panel.scored, panel.judgments.share(correction.open_judgments), 1)
        return Pairs(
            a=self.a[kept],
            b=self.b[kept],
            won=(np.nan_to_num(correction.judge) * (1 - unknown))[kept],
            unknown=unknown[kept],
            lead=slot_leads(correction)[kept],
            groups=panel.sample(kept).groups,
        )


def slot_leads(correction: Correction) -> Floats:
    """Return 1 for each scored pair whose answer A was always shown first, -1 where B was, and 0 for both orders."""
    panel, rows = correction.panel, correction.panel.judgments
    if panel.history.both_orders:
        return np.zeros(len(panel.catalog))
    if panel.settings.judgments == "consensus":
        first, second = rows.by_order
        return (first.present * 1.0 - second.present) * panel.scored
    return (1 - 2 * rows.share(rows.ratings.order == ORDERS[1])) * panel.scored


def _likely_to_apply(correction: Correction) -> Bools:
    """Leave out the pairs that people call not applicable, and as large a share of the others in their stratum."""
    draw = correction.draw
    kept, ruled_out = draw.among & ~draw.not_applicable, draw.among & draw.not_applicable
    for stratum in np.unique(draw.strata[ruled_out]):
        own = draw.strata == stratum
        share = (ruled_out & own).sum() / (((ruled_out | draw.labelled) & own).sum() + 1)
        others = correction.drawable[own[correction.drawable]]
        kept[others[: int(share * len(others))]] = False
    return kept


def leagues_of(correction: Correction) -> tuple[list[League], list[str]]:
    """Return the leagues, largest first, and notes on the pairs that are in none."""
    panel, catalog, name = correction.panel, correction.panel.catalog, correction.panel.criterion.name
    first, second = systems_of_pairs(catalog)
    systems, codes = encode(each or "" for each in (*first, *second))
    a, b, asked = codes[: len(catalog)], codes[len(catalog) :], panel.judgments.present
    nameless = asked & ((a == 0) | (b == 0)) & (systems[0] == "")
    if (unplaced := nameless & ~correction.has_no_row).any():
        raise InputError(
            f'"system_a" or "system_b" is missing for {count(int(unplaced.sum()), "pair")} '
            f"({quoted(catalog.ids_of(unplaced))}). Name both systems of every pair in {Option('items')}."
        )
    pairs = asked & ~nameless & (a != b)
    judged = pairs & ~panel.does_not_apply & (panel.scored | (panel.judgments.share(correction.open_judgments) > 0))
    met = np.union1d(a[judged], b[judged])
    if len(met) > MOST_SYSTEMS:
        raise InputError(
            f'The pairs on "{name}" name {len(met):,} systems, and a table holds at most {MOST_SYSTEMS}. Check that '
            f'"system_a" and "system_b" hold the names of systems, or choose fewer with {Option("where")}.'
        )
    league_of = linked_sets(np.searchsorted(met, a[judged]), np.searchsorted(met, b[judged]), len(met))
    leagues = []
    for members in (met[league_of == each] for each in np.unique(league_of)):
        own = pairs & np.isin(a, members) & np.isin(b, members)
        names = [systems[each] for each in members]
        leagues.append(League(names, np.searchsorted(members, a), np.searchsorted(members, b), own, own & judged))
    left_out = {
        "the same system wrote both answers": asked & ~nameless & (a == b),
        "they have no score and do not name both systems": nameless,
        "the criterion does not apply": pairs & ~judged,
    }
    notes = [
        f'The table for "{name}" leaves out {count(int(own.sum()), "pair")}, where {why}.'
        for why, own in left_out.items()
        if own.any()
    ]
    return sorted(leagues, key=lambda league: -len(league.systems)), notes
