"""What became of a judgment."""

ABSTAINED, NOT_APPLICABLE = "abstained", "not_applicable"
UNDECIDED = (ABSTAINED, NOT_APPLICABLE)
"""The statuses with no score that are no failure."""
FAILURES = ("unparsed", "off_scale", "truncated", "refused", "too_long", "error")
STATUSES = ("ok", *FAILURES, *UNDECIDED)
