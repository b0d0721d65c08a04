"""How much data a figure rests on."""

from judgeaudit.core.result import Section


class Counts(Section):
    items: int
    judgments: int
    failed: int
    labelled: int
    abstained: int = 0
    """Judgments left to a person. They include "not applicable" where people gave a score."""
    not_applicable: int = 0
    """Judgments of answers to which the criterion does not apply, by the people or else by the judge."""
