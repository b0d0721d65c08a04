"""Reasons to doubt a match of a user's `score_pattern`."""

import re
from collections.abc import Callable

from judgeaudit.core.scale import Scale

Meaning = Callable[[str], float | str | None]
"""From a judge's word to a score, to the status of a judgment that it left undecided, or to None."""

# ASCII only: in Korean or Chinese, a score runs straight into the next word.
_INSIDE_TOKEN = re.compile(r"(?<=[A-Za-z])[A-Za-z]|(?<=\d)\d", re.ASCII)
_NUMBER_GOES_ON = re.compile(r"(?<=\d)(?:[.,]| ?[-\u2013] ?| to | or )\d")
_NUMBER_BEGAN = re.compile(r"(?:(?<=\d[.,\u2013])|(?<=\s\.)|(?<=(?<![A-Za-z])-))\d")
_OUT_OF = re.compile(r"(?<=\d)(?: ?/ ?| out of )(\d+)")
_TOKEN = re.compile(r"\w+|\S")


def is_cut(match: re.Match[str], scale: Scale) -> bool:
    """As when `(\\d)` takes a digit of 10, 4.5, 3-4 or 4/10, or `(correct)` the end of "incorrect"."""
    text, (start, end) = match.string, match.span(1)
    if (out_of := _OUT_OF.match(text, end)) and float(out_of[1]) != scale.bounds[1]:
        return True
    edges = (_INSIDE_TOKEN, start), (_INSIDE_TOKEN, end), (_NUMBER_BEGAN, start), (_NUMBER_GOES_ON, end)
    return any(edge.match(text, position) for edge, position in edges)


def may_be_quoted(match: re.Match[str], shown: str, meaning: Meaning, scale: Scale) -> bool:
    # A reply that opens with "No, ..." is not quoting every item that holds the word.
    if match.start() == 0 and match[0] == match[1] and scale.has(match[1][:100]):
        return False
    planted = {meaning(word) for word in set(match.re.findall(shown))} - {None}
    # An anchored pattern can miss in the item what it finds in the reply, so the words are sought too.
    return meaning(match[1]) in planted or _tokens(match[0]) in _tokens(shown)


def _tokens(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(text.casefold()))} "
