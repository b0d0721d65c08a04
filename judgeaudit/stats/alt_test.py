"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025): could the judge stand in for a rater?

Each rater in turn is left out, and meets the judge in a duel on every item: who is closer to the remaining
raters? The judge could replace a rater whose lead over it is surely less than epsilon. The paper has one vote
by the judge and no weights; here repeats share a duel, and an item counts by its weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from judgeaudit.stats.estimate import Floats, Ints
from judgeaudit.stats.votes import Votes

FEWEST_RATERS, FEWEST_ITEMS = 3, 30
FALSE_DISCOVERY_RATE = 0.05


class Duels(NamedTuple):
    """An entry for each human vote. A tie is a win for both."""

    judge_wins: Floats
    rater_wins: Floats
    weight: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class AltTestOutcome:
    winning_rate: float
    """The share of raters that the judge could replace."""
    advantage_probability: float
    """How often the judge wins or ties, averaged over the raters."""
    raters: int


def duels(judge: Votes, humans: Votes, item_weights: Floats, numeric: bool) -> Duels:
    """Every item needs a vote by the judge and two by people."""
    judge = judge.tallied()
    # Every human vote, beside each of the judge's different scores on its item.
    meetings = judge.counts[humans.item]
    human_vote = np.repeat(np.arange(len(humans.item)), meetings)
    place_in_item = np.arange(len(human_vote)) - np.repeat(np.cumsum(meetings) - meetings, meetings)
    judge_vote = np.searchsorted(judge.item, humans.item)[human_vote] + place_in_item

    closeness = _nearness if numeric else _matches
    lead = closeness(judge.value[judge_vote], humans, human_vote)
    lead = lead - closeness(humans.value[human_vote], humans, human_vote)
    share = judge.weight[judge_vote]
    return Duels(
        judge_wins=np.bincount(human_vote, share * (lead >= 0)).astype(float),
        rater_wins=np.bincount(human_vote, share * (lead <= 0)).astype(float),
        weight=item_weights[humans.item],
    )


def _nearness(scores: Floats, humans: Votes, left_out: Ints) -> Floats:
    """The paper's squared error against the others ranks two scores as their distance from the others' mean does."""
    raters = humans.counts[humans.item]
    mean_of_others = (humans.means[humans.item] * raters - humans.value) / (raters - 1)
    return np.asarray(-np.abs(scores - mean_of_others[left_out]).round(7))


def _matches(scores: Floats, humans: Votes, left_out: Ints) -> Floats:
    """How many of the others gave that label."""
    labels = np.union1d(humans.value, scores)
    given = np.zeros((humans.size, len(labels)))
    np.add.at(given, (humans.item, np.searchsorted(labels, humans.value)), 1)
    by_everyone = given[humans.item[left_out], np.searchsorted(labels, scores)]
    return np.asarray(by_everyone - (scores == humans.value[left_out]))


def alt_test(rater: Ints, fought: Duels, epsilon: float) -> AltTestOutcome | None:
    """`epsilon` is the head start that the judge gets for being cheaper. None where the raters are too few."""
    items = np.bincount(rater)
    tested = np.flatnonzero(items >= FEWEST_ITEMS)
    if (items > 0).sum() < FEWEST_RATERS or not len(tested):
        return None
    share = fought.weight / np.bincount(rater, fought.weight)[rater]
    lead = fought.rater_wins - fought.judge_wins
    mean_lead = np.bincount(rater, share * lead)
    variance_of_mean = np.bincount(rater, (share * (lead - mean_lead[rater])) ** 2)

    # A one-sided t-test for each rater, of a lead below epsilon.
    n = items[tested]
    error = np.sqrt((variance_of_mean[tested] * n).clip(1e-18) / (n - 1))
    p_values = special.stdtr(n - 1, (mean_lead[tested] - epsilon) / error)
    advantage = np.bincount(rater, share * fought.judge_wins)[tested]
    return AltTestOutcome(_discoveries(p_values) / len(tested), float(advantage.mean().round(10)), len(tested))


def _discoveries(p_values: Floats) -> int:
    """By Benjamini and Yekutieli (2001), since the raters' tests share items."""
    ranks = np.arange(1, len(p_values) + 1)
    allowed = ranks / len(ranks) * FALSE_DISCOVERY_RATE / (1 / ranks).sum()
    return int(ranks[np.sort(p_values) <= allowed].max(initial=0))
