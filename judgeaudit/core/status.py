"""The statuses that say how a judgment ended."""

ABSTAINED, NOT_APPLICABLE = "abstained", "not_applicable"
UNDECIDED = (ABSTAINED, NOT_APPLICABLE)
"""A judgment with one of these statuses has no score, but has not failed."""
FAILURES = ("unparsed", "off_scale", "truncated", "refused", "too_long", "error")
MISSING = "missing"
"""The failure of an answer that should have had a row of scores, and had none."""
STATUSES = ("ok", *FAILURES, MISSING, *UNDECIDED)
