"""Position bias: whether a pairwise judge's choice follows the slot and not the answer."""

import numpy as np

from judgeaudit.audit.result import OrderCounts, Position, status_of
from judgeaudit.core.wording import percent
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.panel import Panel

MATERIAL = 0.1


def check_position(panel: Panel) -> Position | None:
    both = panel.in_both_orders
    if not both.any():
        return None
    ab, ba = (rows.votes[both] for rows in panel.judgments.by_order)
    (ab_b, _, ab_a), (ba_b, _, ba_a), sample = _shares(ab), _shares(ba), panel.sample(both)
    effect = rates.mean(ab_a * ba_b - ab_b * ba_a, (-1, 1), sample)
    consistency = rates.mean((_shares(ab) * _shares(ba)).sum(axis=0), (0, 1), sample)
    first_rate = rates.mean((ab.means + 1 - ba.means) / 2, (0, 1), sample)
    status, first = status_of(effect, MATERIAL), first_rate.point
    finding = {
        "flagged": f"It picks the answer shown {'first' if first > 0.5 else 'second'} "
        f"{percent(max(first, 1 - first))} of the time, whichever that is.",
        "clear": "It shows no material preference for either slot.",
        "inconclusive": f"A preference for a slot is neither shown nor ruled out: the first wins {percent(first)}.",
    }[status]
    return Position(
        status=status,
        effect=effect,
        consistency=consistency,
        first_rate=first_rate,
        counts=_counts(panel),
        finding=finding,
    )


def _shares(votes: Votes) -> Floats:
    """A row each for B, tie and A; a column for each item."""
    return np.array([votes.average(votes.value == value) for value in (0, 0.5, 1)])


def _counts(panel: Panel) -> OrderCounts:
    ab, ba, human = (_shares(votes) for votes in (*(rows.votes for rows in panel.judgments.by_order), panel.human))
    asked = panel.judgments.present
    return OrderCounts(
        pairs=int(asked.sum()),
        same_in_both=(ab * ba).sum().round(6),
        failed_in_both=int((asked & ~panel.judgments.votes.present).sum()),
        correct_ab=(ab * human).sum().round(6),
        correct_ba=(ba * human).sum().round(6),
        correct_in_both=(ab * ba * human).sum().round(6),
    )
