"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025): could the judge stand in for a rater?"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from judgeaudit.stats.estimate import Floats, Ints
from judgeaudit.stats.votes import Votes

FEWEST_RATERS, FEWEST_ITEMS = 3, 30
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class AltTestOutcome:
    winning_rate: float
    advantage_probability: float
    raters: int


def duels(judge: Votes, humans: Votes, numeric: bool) -> tuple[Floats, Floats]:
    """For each human vote, whether the judge and whether that rater is as close as the other to the remaining raters.

    A tie is a win for both. A judge with several votes on an item wins the share of them that would.
    """
    judge, tally = judge.tallied(), humans.tallied()
    counts = humans.counts[humans.item]
    if numeric:
        # Squared error against the others ranks two scores as their distance from the others' mean does.
        others = (humans.means[humans.item] * counts - humans.value) / (counts - 1)

        def closeness(scores: Floats, votes: Ints) -> Floats:
            return np.asarray(-np.abs(scores - others[votes]).round(7))
    else:
        labels = np.union1d(tally.value, judge.value)
        table = np.zeros((humans.size, len(labels)))
        table[tally.item, np.searchsorted(labels, tally.value)] = (tally.weight * humans.counts[tally.item]).round()

        def closeness(scores: Floats, votes: Ints) -> Floats:
            return np.asarray(
                table[humans.item[votes], np.searchsorted(labels, scores)] - (scores == humans.value[votes])
            )

    # Every human vote, beside each of the judge's votes on its item.
    meetings = judge.counts[humans.item]
    vote = np.repeat(np.arange(len(humans.item)), meetings)
    offset = np.arange(len(vote)) - np.repeat(np.cumsum(meetings) - meetings, meetings)
    row = np.searchsorted(judge.item, humans.item)[vote] + offset
    lead = closeness(judge.value[row], vote) - closeness(humans.value[vote], vote)
    judge_wins, rater_wins = (
        np.bincount(vote, judge.weight[row] * won).astype(float) for won in (lead >= 0, lead <= 0)
    )
    return judge_wins, rater_wins


def alt_test(rater: Ints, judge_wins: Floats, rater_wins: Floats, epsilon: float) -> AltTestOutcome | None:
    """`epsilon` is the head start that the judge gets for being cheaper. None where the raters are too few."""
    counts = np.bincount(rater)
    kept = counts >= FEWEST_ITEMS
    if (counts > 0).sum() < FEWEST_RATERS or not kept.any():
        return None
    n, lead = counts[kept], rater_wins - judge_wins
    mean, square, advantage = (np.bincount(rater, each)[kept] / n for each in (lead, lead**2, judge_wins))
    error = np.sqrt((square - mean**2).clip(1e-18) / (n - 1))
    p_values = np.sort(special.stdtr(n - 1, (mean - epsilon) / error))
    # Benjamini-Yekutieli, since the raters' tests share items.
    ranks = np.arange(1, len(n) + 1)
    rejected = ranks[p_values <= ranks / len(n) * FALSE_DISCOVERY_RATE / (1 / ranks).sum()].max(initial=0)
    return AltTestOutcome(float(rejected / len(n)), float(advantage.mean().round(10)), len(n))
