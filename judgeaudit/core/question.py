"""What a judge or a rater was asked, in a form small enough to travel in a cell."""

import re
from typing import NamedTuple, Self

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.scale import Binary, FaultBinary

_SHOWN_CHARACTERS = 60


class Question(NamedTuple):
    """Instructions, levels and worked examples are no part of it: they change how well it is answered."""

    start: str
    hash: str
    """Of the whole question's words. Letter case, spacing and punctuation don't count."""
    scale: str

    @classmethod
    def of(cls, criterion: Criterion) -> Self | None:
        """None where the rubric was made up from a table, and knows only the criterion's name."""
        if name_key(criterion.question) == name_key(criterion.name):
            return None
        text = " ".join(criterion.question.split())
        start = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
        return cls(
            start, digest(re.sub(r"""[\s.,;:!?'"]+""", " ", text.casefold()).strip()), criterion.scale.describe()
        )

    def is_same_as(self, other: Self) -> bool:
        """A question may be answered with pass or fail, as well as on its own scale."""
        scales = {self.scale, other.scale} - {Binary().describe(), FaultBinary().describe()}
        return self.hash == other.hash and len(scales) < 2
