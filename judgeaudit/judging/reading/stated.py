"""What every step of reading shares."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

T = TypeVar("T")

INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff]")
LONGEST_LABEL = 200
_MOST_STATEMENTS = 200

QUOTED = "The reply's only score also stands in the item, so it may be a quotation."
MENTIONED = "The reply only mentions a score, and does not clearly give it."
SEVERAL = "The reply holds more than one score."


class Declined(Exception):
    """Says why no score can be read."""


@dataclass(frozen=True)
class Asked:
    """What a reply is read against."""

    meaning: Callable[[str], float | str | None]
    """From a judge's word to a score, to the status of a judgment that it left undecided, or to None."""
    shown: str
    """The item, as the judge saw it."""
    names: frozenset[str]
    """The words, in lower case, that may name the score that was asked for, as in "Clarity score"."""


class Stated(NamedTuple):
    """A score as a text states it. `start` and `end` are those of the whole statement."""

    label: str
    start: int = 0
    end: int = 0
    explanation: str = ""


def few(statements: Iterable[T]) -> list[T]:
    """Each is weighed by the words around it, which for a model caught in a loop would hold up the run."""
    found = list(islice(statements, _MOST_STATEMENTS + 1))
    if len(found) > _MOST_STATEMENTS:
        raise Declined("The reply holds too many scores to tell which one it gives.")
    return found


def bare(text: str) -> str:
    return INVISIBLE.sub("", text).strip().lstrip("*`\"' ").rstrip("*`\"'. ")


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def require_agreement(stated: list[Stated], asked: Asked) -> None:
    """To take the first or the last of two scores would read a mention as a verdict."""
    labels = {each.label for each in stated}
    values = set(map(asked.meaning, labels))
    if len(labels) > 1 and (len(values) > 1 or None in values):
        raise Declined(SEVERAL)
