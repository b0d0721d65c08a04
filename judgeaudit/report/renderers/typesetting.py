"""Decides how a page sets its text: what is code, what must stay on one line, and how wide a table needs to be."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

Kind = Literal["plain", "whole", "flag", "right_to_left", "code"]
Pieces = Iterator[tuple[str, Kind]]

_LONGEST_WHOLE = 32
"""A longer word may not fit a phone, so it is allowed to break."""
_ROOM_FOR_A_LONG_WORD = 10
_WORDS_OF_A_PHRASE = 7
_ROOM_FOR_A_SENTENCE = 20
"""In a narrower column, a sentence would have a line for each word."""
_WIDTHS = dict.fromkeys("fijlrtI.,:;'-/()[] ", 0.6) | dict.fromkeys("mwMW%+", 1.5)
"""These characters are about this wide, where a digit's width is 1."""
_GUTTER = 2
"""A cell's padding is about as wide as this many digits."""

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_VALUE = r"""'[^']*'|(?!--)[\w/]*[A-Z\d_][\w/]*(?:[.,=/:-][\w/]+)*|\w+(?:[.,=/:-][\w/]+)+"""
"""This matches a flag's value, unless it is a plain word, which may as well be the sentence going on."""
_IN_A_SENTENCE = re.compile(
    rf"(?P<flag>(?<![\w-])--[a-z][a-z-]*(?: (?:{_VALUE}))?)"
    rf"|(?P<right_to_left>[{_RIGHT_TO_LEFT}](?:[\w{_RIGHT_TO_LEFT}]|[-./:]\w| (?=[{_RIGHT_TO_LEFT}]))*)"
    r"|(?P<whole>\[[-+\d.%]+, [-+\d.%]+\]|(?<!\S)(?=[!-~]*\w-\w)[!-~]+(?!\S))"
)
_WORD = re.compile(r"\[[-+\d.%]+, [-+\d.%]+\]|\S+")
_IN_A_QUOTE = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```|~~~).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL
)
_CODE_LINE = re.compile(r"^(?: {2,}|\t)\S.*[=(){};]|[{};]$|^(?:def|class|import|from \S+ import|function) ")


def sentence_pieces(text: str) -> Pieces:
    """Split a sentence at its flags, its words in a right-to-left script, and the names and intervals to keep whole.

    A browser would break a name such as gpt-4o after its hyphen, and let a Hebrew name take the next figure with it.
    """
    return _pieces(_IN_A_SENTENCE, text)


def quote_pieces(text: str) -> Pieces:
    """Split a user's text at its code. A text that has no fence, but reads like a program, is code throughout."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if "```" not in text and len(lines) > 1 and 2 * sum(bool(_CODE_LINE.search(line)) for line in lines) >= len(lines):
        return iter([(text, "code")])
    return _pieces(_IN_A_QUOTE, text)


def _pieces(pattern: re.Pattern[str], text: str) -> Pieces:
    kinds: tuple[Kind, ...] = ("whole", "flag", "right_to_left", "code")
    start = 0
    for match in pattern.finditer(text):
        yield text[start : match.start()], "plain"
        yield match[0], next(kind for kind in kinds if kind == match.lastgroup)
        start = match.end()
    yield text[start:], "plain"


def has_long_word(text: str) -> bool:
    return any(len(word) > _LONGEST_WHOLE for word in text.split())


def width_needed(rows: Iterable[Sequence[str]], gutter: float = _GUTTER) -> float:
    """Return how many digits wide a table must be, if no word or figure in it is to be broken."""
    return sum(max(map(_least_width, column)) + gutter for column in zip_longest(*rows, fillvalue=""))


def _least_width(text: str) -> float:
    words = _WORD.findall(text)
    widths = (
        _ROOM_FOR_A_LONG_WORD if len(word) > _LONGEST_WHOLE else sum(_WIDTHS.get(each, 1) for each in word)
        for word in words
    )
    return max([*widths, _ROOM_FOR_A_SENTENCE if len(words) > _WORDS_OF_A_PHRASE else 0])
