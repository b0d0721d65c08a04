"""Describes what a judge and a rater are asked about a criterion, in a form small enough to store in a cell."""

import re
from typing import NamedTuple, Self

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.scale import Binary, FaultBinary
from judgeaudit.core.status import NOT_APPLICABLE

_SHOWN_CHARACTERS = 60

WHEN_NOT_APPLICABLE = "the criterion does not apply to this answer"


class Question(NamedTuple):
    """Identifies a criterion's question by its start, a hash and its scale.

    Instructions, levels and worked examples are no part of it, since they only change how well it is answered.
    """

    start: str
    hash: str
    """The hash covers the whole question's words. Letter case, spacing and punctuation don't count."""
    scale: str

    @classmethod
    def of(cls, criterion: Criterion) -> Self | None:
        """Return the criterion's question, or None if the rubric was inferred from a table and has only its name."""
        if name_key(criterion.question) == name_key(criterion.name):
            return None
        text = " ".join(criterion.question.split())
        start = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
        return cls(
            start, digest(re.sub(r"""[\s.,;:!?'"]+""", " ", text.casefold()).strip()), criterion.scale.describe()
        )

    def is_same_as(self, other: Self) -> bool:
        """Return whether both ask the same.

        A question may be answered with pass or fail, as well as on its own scale.
        """
        scales = {self.scale, other.scale} - {Binary().describe(), FaultBinary().describe()}
        return self.hash == other.hash and len(scales) < 2


def fault_meaning(criterion: Criterion) -> str:
    """Return a sentence on which way the scores run if the criterion measures a fault, and otherwise ""."""
    scale = criterion.scale
    if criterion.higher_is_better:
        return ""
    if not scale.numeric:
        return 'This asks about a fault: "yes" means that the answer has it, and "no" that it does not.'
    least, most = map(scale.label, scale.bounds)
    return f"This asks about a fault: a higher number means more of it, so {least} is best and {most} is worst."


def offers_not_applicable(criterion: Criterion) -> bool:
    """Return whether "not applicable" is offered beside the scale. A nominal scale may already have such a label."""
    return criterion.allow_not_applicable and not criterion.scale.has(NOT_APPLICABLE)
