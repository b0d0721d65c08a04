"""The statuses that say how a judgment ended."""

from collections.abc import Iterable

ABSTAINED, NOT_APPLICABLE = "abstained", "not_applicable"
UNDECIDED = (ABSTAINED, NOT_APPLICABLE)
"""A judgment with one of these statuses has no score, but has not failed."""
FAILURES = ("unparsed", "off_scale", "truncated", "refused", "too_long", "error")
MISSING = "missing"
"""The failure of an answer that should have had a row of scores, and had none."""
STATUSES = ("ok", *FAILURES, MISSING, *UNDECIDED)


def gravest_status(statuses: Iterable[str]) -> str:
    """Return the status of several judgments with no score. One failure makes it a failure."""
    rank = {NOT_APPLICABLE: 2, ABSTAINED: 1}
    return min(statuses, key=lambda each: (rank.get(each, 0), each))
