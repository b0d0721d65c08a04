"""Several votes on one answer, made into the one that would be used."""

from typing import Literal

import numpy as np

from judgeaudit.core.scale import Scale
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Rows

Pooling = Literal["each", "consensus"]

_B_WINS, _TIE, _A_WINS = 0.0, 0.5, 1.0


def pooled(votes: Votes, pooling: Pooling, scale: Scale) -> Votes:
    if pooling == "each":
        return votes
    return votes.averaged() if scale.numeric else votes.majority()


def across_orders(first: Rows, second: Rows) -> Votes:
    """An answer wins only if it wins in both orders. Where one order failed, the pair has no verdict."""

    def wins(rows: Rows, outcome: float) -> Floats:
        """An order that was not asked for stands in no answer's way."""
        votes = rows.votes.majority()
        return np.where(rows.present, votes.average(votes.value == outcome), 1)

    a_wins, b_wins = wins(first, _A_WINS) * wins(second, _A_WINS), wins(first, _B_WINS) * wins(second, _B_WINS)
    an_order_failed = (first.present & ~first.votes.present) | (second.present & ~second.votes.present)
    decided = (first.present | second.present) & ~an_order_failed
    shares = np.column_stack([b_wins, 1 - a_wins - b_wins, a_wins]) * decided[:, None]
    item, outcome = np.nonzero(shares > 1e-9)
    return Votes(item, np.array([_B_WINS, _TIE, _A_WINS])[outcome], shares[item, outcome], first.size)
