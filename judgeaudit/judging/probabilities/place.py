"""Finds the very characters of a reply that its score was read from.

The same word may stand in the explanation or among the thoughts. So each occurrence is struck out in turn, and the
parser is asked again: the score's place is the one without which the reply no longer reads the same.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from judgeaudit.judging.probabilities.spellings import Spellings

_STRUCK_OUT = "\u00a4"
_TRIED_AT_EACH_END = 20
_SWAPS_TRIED = 3


class Span(NamedTuple):
    start: int
    end: int

    def replaced(self, text: str, word: str) -> str:
        return text[: self.start] + word + text[self.end :]


def place_of_score(
    reply: str, score: float, levels: tuple[float, ...], spellings: Spellings, read: Callable[[str], float | None]
) -> Span | None:
    """None if no single place decides it, as when the score is stated twice."""

    def can_change_the_score(span: Span) -> bool:
        others = [(level, word) for level in levels if level != score for word in spellings.words_for(level)]
        return any(read(span.replaced(reply, word)) == level for level, word in others[:_SWAPS_TRIED])

    occurrences = _occurrences(reply, spellings.words_for(score))
    needed = [span for span in occurrences if read(span.replaced(reply, _STRUCK_OUT)) != score]
    if len(needed) > 1:  # in "5/5", a pattern needs both, and only one is the score
        needed = list(filter(can_change_the_score, needed))
    return needed[0] if len(needed) == 1 else None


def _occurrences(reply: str, words: list[str]) -> list[Span]:
    if not words:
        return []
    any_word = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    # Only ASCII bounds a word: in Korean or Chinese, a score runs straight into the next one.
    found = re.finditer(rf"(?<![a-z0-9])(?<![0-9]\.)(?:{any_word})(?![a-z0-9])", reply, re.I)
    spans = [Span(*match.span()) for match in found]
    return spans[:_TRIED_AT_EACH_END] + spans[_TRIED_AT_EACH_END:][-_TRIED_AT_EACH_END:]
