"""A judge's probability for each level, as an attempt stores it: JSON, by label."""

import json
import math
import sqlite3
from collections.abc import Iterator, Mapping

from judgeaudit.core.scale import Scale
from judgeaudit.store.schema import JOIN_OUTCOME

LEAST_COVERED = 0.5
"""With less on all the levels together, one level's share of that says little of how sure the judge is."""
_DIGITS = 9


def probabilities_json(by_level: Mapping[float, float], scale: Scale) -> str:
    """A server's rounding, or that done here, never takes the sum past 1."""
    total = max(1.0, sum(by_level.values()))
    shares = {scale.label(level): round(share / total, _DIGITS) for level, share in by_level.items()}
    largest = max(shares, key=shares.__getitem__)
    while sum(shares.values()) > 1:
        shares[largest] = round(shares[largest] - 10**-_DIGITS, _DIGITS)
    return json.dumps(shares, separators=(",", ":"))


def covered_by(stored: str) -> float:
    return float(sum(json.loads(stored).values()))


def confidence_and_probabilities(stored: str, score: float, scale: Scale) -> tuple[float, tuple[float, ...]]:
    by_label = json.loads(stored)
    probabilities = tuple(float(by_label[scale.label(level)]) for level in scale.values or ())
    covered = sum(probabilities)
    return by_label[scale.label(score)] / covered if covered >= LEAST_COVERED else math.nan, probabilities


def plan_probabilities(db: sqlite3.Connection) -> Iterator[tuple[str, bool, str | None]]:
    """For each of the plan's scores: its criterion, whether log-probabilities came with it, and what they gave."""
    return db.execute(
        f"SELECT criterion, logprobs IS NOT NULL, probabilities FROM plan AS asked {JOIN_OUTCOME} WHERE status = 'ok'"
    )
