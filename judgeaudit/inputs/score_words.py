"""What the words and numbers in a column of scores mean."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Binary, Ordinal, parse_number

_PERCENTAGE = re.compile(r"(.+?)\s*%")
_OUT_OF = re.compile(r"(.+?)\s*(?:/|out of)\s*(\d+)", re.IGNORECASE)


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


def are_means(words: Collection[str], criterion: Criterion) -> bool:
    """Whether labels on a scale of whole numbers are averaged over raters. One stray fraction is a typo."""
    scale = criterion.scale
    numbers = {number for word in words if (number := parse_number(word)) is not None}
    between = [number for number in numbers if scale.bounds[0] < number < scale.bounds[1] and not number.is_integer()]
    return isinstance(scale, Ordinal) and len(between) > 1


def as_plain_number(word: str, bounds: tuple[float, float]) -> str:
    """85% or 4/5 as a number, where the scale leaves no doubt which. Any other word stays as it is."""
    if match := _PERCENTAGE.fullmatch(word):
        number = parse_number(match[1].replace(",", "."))
        if number is not None and (bounds[1] == 100 or bounds == (0, 1)):
            return f"{number * bounds[1] / 100:.12g}"
    if (
        (match := _OUT_OF.fullmatch(word))
        and parse_number(match[2]) == bounds[1]
        and parse_number(match[1]) is not None
    ):
        return match[1]
    return word


def meaning_of(word: str, criterion: Criterion) -> Meaning | None:
    """`word` has been through --label and --missing. None where it can't be read."""
    if not word:
        return Meaning(math.nan, "")
    scale = criterion.scale
    if (value := scale.find(as_plain_number(word, scale.bounds) if scale.ordered else word)) is not None:
        return Meaning(value, "ok")
    status = criterion.undecided_status(word)
    return Meaning(math.nan, status) if status else None
