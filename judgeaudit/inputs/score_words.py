"""What the words and numbers in a column of scores mean."""

import math
import shlex
from collections.abc import Collection
from typing import NamedTuple

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.status import ABSTAINED, NOT_APPLICABLE
from judgeaudit.inputs.table import Table

BAD_WORDS = frozenset({"bad", "wrong", "incorrect", "poor", "reject", "rejected", "failed", "n", "f"})
_DOES_NOT_APPLY = frozenset({"n/a", "na", "not applicable"})
_LEFT_TO_A_PERSON = frozenset({"?", "skip", "skipped", "unsure", "abstain"})
_NO_LABEL = frozenset({"#n/a", "nan", "null", "none", "-"})


class Meaning(NamedTuple):
    value: float
    status: str
    """Empty for an empty cell."""


def are_pass_fail(words: Collection[str], criterion: Criterion, could_be_scores: bool) -> bool:
    """Whether people labelled a numeric criterion with pass and fail, and not with its numbers.

    `could_be_scores` says that the judge itself gives little but 0 and 1, on a scale that goes further.
    """
    scale = criterion.scale
    given = [word for word in words if word and not criterion.undecided_status(word)]
    if not (scale.numeric and criterion.pass_at is not None and any(map(Binary().has, given))):
        return False
    if any(scale.has(word) and not Binary().has(word) for word in given):
        return False
    if any(Binary().has(word) and not scale.has(word) for word in given):
        return True
    if scale.bounds == (0, 1):
        return scale.values is None
    return not could_be_scores and {0, 1} <= set(map(parse_number, given))


def meaning_of(word: str, criterion: Criterion, table: Table, row: int) -> Meaning:
    """`word` has been through --label and --missing. It stands in this row, which an error names."""
    if not word:
        return Meaning(math.nan, "")
    if (value := criterion.scale.find(word)) is not None:
        return Meaning(value, "ok")
    if status := criterion.undecided_status(word):
        return Meaning(math.nan, status)
    raise table.error(
        row,
        f'score "{word[:60]}" is outside the scale of "{criterion.name}" ({criterion.scale.describe()}). '
        f"Correct it, or leave the cell empty. {_hint(word[:60], criterion, by_judge=table.role == 'scores')}",
    )


def undecided_hint(word: str, by_judge: bool) -> str | None:
    """For a word that may mean neither a score nor a failure."""
    if word.casefold() in _DOES_NOT_APPLY:
        return f"If the criterion does not apply there, give --label {shlex.quote(f'{word}={NOT_APPLICABLE}')}"
    if by_judge and word.casefold() in _LEFT_TO_A_PERSON:
        return f"If the judge leaves those to a person, give --label {shlex.quote(f'{word}={ABSTAINED}')}"
    return None


def _hint(word: str, criterion: Criterion, by_judge: bool) -> str:
    scale, missing = criterion.scale, f"If it marks no label, give --missing {shlex.quote(word)}"
    if undecided := undecided_hint(word, by_judge):
        return f"{undecided}\n{missing}"
    if scale.numeric and not by_judge and Binary().has(word):
        if criterion.pass_at is None:
            return "To label with pass and fail, give a --rubric whose pass_at says which scores pass."
        return "To label with pass and fail, use them throughout."
    if parse_number(word) is not None or word.casefold() in _NO_LABEL | _LEFT_TO_A_PERSON:
        return missing
    worst, best = scale.bounds[:: criterion.direction]
    guess = scale.label(worst if word.casefold() in BAD_WORDS else best)
    return f"If it stands for a label, say which, as in --label {shlex.quote(f'{word}={guess}')}"
