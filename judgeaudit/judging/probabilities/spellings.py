"""The words that stand for each level, and which of them a few tokens may be the start of."""

from collections.abc import Callable, Collection, Iterable

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import NOT_APPLICABLE

Meaning = float | str
"""A level, or the status of a judgment that is left undecided."""

_WRAPPERS = " \t\r\n\"'`*[(:"
_SYNONYMS = ("pass", "fail", "yes", "no", "true", "false")
_DIGITS = ("0", "1")


def plain(text: str) -> str:
    """So that ` "Pass` and `pass` are one word."""
    return text.lstrip(_WRAPPERS).casefold()


class Spellings:
    def __init__(self, meanings: dict[str, Meaning]) -> None:
        self._meanings = meanings

    @classmethod
    def of(
        cls, criterion: Criterion, own_words: Iterable[str], meaning: Callable[[str], Meaning | None]
    ) -> "Spellings":
        """`own_words` are those of `score_labels`. The parser's `meaning` decides what each word stands for."""
        levels = map(criterion.scale.word, criterion.scale.values or ())
        words = (*_SYNONYMS, *_DIGITS, NOT_APPLICABLE, *levels, *own_words)
        meanings = {plain(word.strip()): meaning(word) for word in words}
        return cls({word: meant for word, meant in meanings.items() if word and meant is not None})

    def words_for(self, level: float) -> list[str]:
        return [word for word, meant in self._meanings.items() if meant == level]

    def like(self, written: str) -> "Spellings":
        """Where a judge writes "pass", a 1 that it weighed may be the bottom of some other scale, and is no pass."""
        if written in _DIGITS or "pass" not in self._meanings:
            return self
        return Spellings({word: meant for word, meant in self._meanings.items() if word not in _DIGITS})

    def meanings_of(self, text: str, whole_tokens: Collection[str] = ()) -> set[Meaning]:
        """All that a reply which starts so may go on to say. `whole_tokens` are the others weighed in its place."""
        begun = [word for word in self._meanings if word.startswith(text)]
        if text in begun:
            # A model that has a token for 10 does not spell it as 1 and 0.
            begun = [word for word in begun if word == text or word not in whole_tokens]
        ended = [word for word in self._meanings if _ends_within(word, text)]
        longest_ended = [max(ended, key=len)] if ended else []
        return {self._meanings[word] for word in begun + longest_ended}


def _ends_within(word: str, text: str) -> bool:
    """As "pass" does in `pass"}`, and does not in `passage`."""
    following = text[len(word) : len(word) + 1]
    return text.startswith(word) and following not in ("", "_") and not following.isalnum()
