"""Compares two systems by a pairwise judge, which chose between their answers.

Each pair is a case. A system scores 1 for a win, a half for a tie and 0 for a loss, so the difference between the two
is the candidate's share of wins less its share of losses.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.verdict import Finding
from judgeaudit.compare.figure import Figure
from judgeaudit.compare.pairing import BASELINE, CANDIDATE, Pairing, Role, Systems, pair
from judgeaudit.compare.result import NOT_CORRECTED, Layout
from judgeaudit.core.formatting import count, percent
from judgeaudit.core.ratings import ORDERS
from judgeaudit.evidence.catalog import AnswersByCase, Catalog, systems_of_pairs
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.corrected_difference import Side
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints

_UNSEEN_SLOT_BIAS = 0.2
"""A judge that prefers a slot by 10 points can still earn trust, and that moves wins less losses by twice as much."""


@dataclass(frozen=True, kw_only=True)
class HeadToHead(Pairing):
    """The pairs in which the baseline met one candidate. `baseline` and `candidate` hold the same positions."""

    layout: ClassVar[Layout] = "pairs"
    unit: ClassVar[str] = "pair"

    @cached_property
    def _candidate_is_a(self) -> Bools:
        return np.array([each == self.systems.candidate for each in systems_of_pairs(self.panel.catalog)[0]])

    def by_system(self, values: Floats) -> tuple[Floats, Floats]:
        won = np.where(self._candidate_is_a, values, 1 - values)
        return 1 - won, won

    def own_panels(self) -> dict[str, Panel]:
        return {self.systems.candidate: self.only(self.all_candidate)}

    def column(self, role: Role, position: int) -> str:
        return "output_a" if self._candidate_is_a[position] == (role == CANDIDATE) else "output_b"

    def lengths(self) -> tuple[Floats, Floats]:
        of_a, of_b = (own[self.candidate] for own in self.panel.catalog.pair_lengths)
        is_a = self._candidate_is_a[self.candidate]
        return np.where(is_a, of_b, of_a), np.where(is_a, of_a, of_b)

    def _bands(self, side: Side, answers: Ints) -> Ints:
        return side.bands

    def corrected_score(self, role: Role) -> Estimate:
        if (tested := self.corrected_difference()) is None or not self.labels_speak_for_it:
            return NOT_CORRECTED
        lead = tested.difference.times(1 if role == CANDIDATE else -1)
        value, low, high = ((1 + each) / 2 for each in lead.numbers)
        return Estimate.of(value, low, high, lead.n, lead.method)

    @property
    def candidate_shown_first(self) -> float:
        """The share of the judge's verdicts in which it saw the candidate's answer first, with each pair alike."""
        rows = self.panel.judgments
        scored = rows[~rows.no_score]
        a_first = scored.share(scored.ratings.order != ORDERS[1])
        if self.panel.history.both_orders:
            a_first[:] = 0.5
        first = np.where(self._candidate_is_a, a_first, 1 - a_first)
        return float(np.where(self.panel.scored, first, 0.5)[self.candidate].mean())


def opponents(catalog: Catalog, among: Bools) -> dict[str, dict[str, AnswersByCase]]:
    """Return, for each system, the marked pairs in which it met each other one. A pair is named by its id."""
    met: defaultdict[str, defaultdict[str, AnswersByCase]] = defaultdict(lambda: defaultdict(dict))
    firsts, seconds = systems_of_pairs(catalog)
    for position in np.flatnonzero(among).tolist():
        first, second = firsts[position], seconds[position]
        if first and second and first != second:
            met[first][second][catalog.ids[position]] = met[second][first][catalog.ids[position]] = position
    return {name: dict(sorted(own.items())) for name, own in sorted(met.items())}


def head_to_head(panel: Panel, systems: Systems, pairs: AnswersByCase) -> Pairing:
    return pair(panel, systems, pairs, pairs, HeadToHead)


def one_order_doubts(figure: Figure) -> list[Finding]:
    """Object to the judge's own outcome where one system mostly had the same slot, and a slot bias could explain it.

    Labels correct for a slot bias as for any other, so an outcome that rests on them needs no such allowance.
    """
    pairing = figure.pairing
    if not isinstance(pairing, HeadToHead) or figure.by_labels or figure.outcome == "inconclusive":
        return []
    if lost := _lost_order_doubts(figure, pairing):
        return lost
    first = pairing.candidate_shown_first
    if figure.holds_despite(abs(2 * first - 1) * _UNSEEN_SLOT_BIAS) or first == 0.5:
        return []
    leader = pairing.systems.candidate if first > 0.5 else pairing.systems.baseline
    text = (
        f"The judge saw the answer of {leader} first {percent(max(first, 1 - first))} of the time, and a small "
        "preference for one slot would be enough to give this result."
    )
    step = NextStep(
        "Judge the pairs in both orders, as ",
        Command("score"),
        " does. Or label some of them, and give the labels as ",
        Option("human"),
        ".",
    )
    return [Finding("withholds", "one_order", text, step)]


def _lost_order_doubts(figure: Figure, pairing: HeadToHead) -> list[Finding]:
    """Object where pairs that were to be judged in both orders have one, and the other could overturn the outcome."""
    panel = pairing.panel
    first, second = panel.judgments.by_order
    due_both = (first.present & second.present) | panel.mostly_in_both_orders(panel.scored)
    halves = pairing.candidate[(due_both & panel.scored & ~panel.in_both_orders)[pairing.candidate]]
    if panel.history.both_orders or not len(halves):
        return []
    of_leader = pairing.by_system(pairing.scores)[BASELINE if figure.outcome == "worse" else CANDIDATE]
    if figure.holds_despite(float(of_leader[halves].sum()) / len(pairing.cases)):
        return []
    text = (
        f"In {count(len(halves), 'pair')} only one of the two orders has a score, and the other could overturn this "
        "result."
    )
    step = NextStep(
        "Run ",
        Command("score"),
        " until those pairs have a score in both orders. Or label some pairs, and give the labels as ",
        Option("human"),
        ".",
    )
    return [Finding("withholds", "one_order", text, step)]
