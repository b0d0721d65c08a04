"""Holds the settings of an analysis, and pools the several votes on one answer as they say."""

from dataclasses import dataclass, field

import numpy as np

from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import Rows
from judgeaudit.options.commands import AuditOptions
from judgeaudit.options.groups import Half, Pooling
from judgeaudit.stats.estimate import Confidence, Floats
from judgeaudit.stats.votes import Votes

_B_WINS, _TIE, _A_WINS = 0.0, 0.5, 1.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices that every panel of one command shares."""

    raters: Pooling = AuditOptions.raters
    judgments: Pooling = AuditOptions.judgments
    alt_epsilon: float = AuditOptions.alt_epsilon
    by: tuple[str, ...] = ()
    where: dict[str, list[str]] = field(default_factory=dict)
    """The filter that the items have already been through."""
    confidence: Confidence = field(default_factory=Confidence)
    examples: int = AuditOptions.examples
    """How many answers to quote for each kind of example."""
    split: Half | None = None
    """The half of the answers to audit."""
    partly_scored: bool = False
    """An answer with no row of scores was never asked about, and is no failure."""
    sequential: bool = False
    """The verdict must hold however often it is looked at."""


def pooled(votes: Votes, pooling: Pooling, scale: Scale) -> Votes:
    """Return the votes as they are or, for a consensus, each answer's mean or majority."""
    if pooling == "each":
        return votes
    return votes.averaged() if scale.numeric else votes.majority()


def across_orders(first: Rows, second: Rows) -> Votes:
    """Return each pair's verdict over both orders, in which an answer wins only by winning both.

    A pair has no verdict if one of its orders failed.
    """

    def wins(rows: Rows, outcome: float) -> Floats:
        """Return each pair's chance of this outcome. An order that was not asked for counts as a win."""
        votes = rows.votes.majority()
        return np.where(rows.present, votes.average(votes.value == outcome), 1)

    a_wins, b_wins = wins(first, _A_WINS) * wins(second, _A_WINS), wins(first, _B_WINS) * wins(second, _B_WINS)
    an_order_failed = (first.present & ~first.votes.present) | (second.present & ~second.votes.present)
    decided = (first.present | second.present) & ~an_order_failed
    shares = np.column_stack([b_wins, 1 - a_wins - b_wins, a_wins]) * decided[:, None]
    item, outcome = np.nonzero(shares > 1e-9)
    return Votes(item, np.array([_B_WINS, _TIE, _A_WINS])[outcome], shares[item, outcome], first.size)
