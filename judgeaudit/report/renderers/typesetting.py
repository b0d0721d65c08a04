"""Decides how a page sets its text: what is code, what must stay on one line, and how wide a table needs to be."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest

from markupsafe import Markup, escape

from judgeaudit.outputs.text import printable
from judgeaudit.report.document import split_at_code

_TAGS = {
    "flag": ("<kbd>", "</kbd>"),
    "right_to_left": ("<bdi>", "</bdi>"),
    "whole": ('<span class="whole">', "</span>"),
    "code": ("<samp>", "</samp>"),
}
"""The tags for what each named group of the patterns below matches."""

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
    r"|(?P<whole>\[[-+\d.%]+, [-+\d.%]+\]|(?:(?<!\S)|(?<=\w\())\(?(?=[!-')-~]*\w[-/]\w)[!-')-~]+(?!\S))"
)
_WORD = re.compile(r"\[[-+\d.%]+, [-+\d.%]+\]|\S+")
_IN_A_QUOTE = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```|~~~).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL
)
_CODE_LINE = re.compile(r"^(?: {2,}|\t)\S.*[=(){};]|[{};]$|^(?:def|class|import|from \S+ import|function) ")


@lru_cache(maxsize=1024)
def words(text: str) -> Markup:
    """Mark up a sentence's flags, its words in a right-to-left script, and the names and intervals to keep whole.

    A browser would break a name such as gpt-4o after its hyphen, and let a Hebrew name take the next figure with it.
    """
    return _marked_up(_IN_A_SENTENCE, printable(text))


def prose(text: str) -> Markup:
    """Mark up a sentence that may have our advice in it, between backticks."""
    return Markup().join(_code(piece) if is_code else words(piece) for piece, is_code in split_at_code(text))


def _code(text: str) -> Markup:
    """Keep code on one line or, if it is too long for a phone's, let it run on and break between its words."""
    if len(text) > _LONGEST_WHOLE:
        return Markup('<code class="runs-on">%s</code>') % words(text)
    return Markup("<code>%s</code>") % printable(text)


def with_code(text: str) -> Markup:
    """Mark up the code in a user's text. A text that has no fence, but reads like a program, is code throughout."""
    text = printable(text)
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if "```" not in text and len(lines) > 1 and 2 * sum(bool(_CODE_LINE.search(line)) for line in lines) >= len(lines):
        return Markup("<samp>%s</samp>") % text
    return _marked_up(_IN_A_QUOTE, text) if "`" in text or "~~~" in text else escape(text)


def _marked_up(pattern: re.Pattern[str], text: str) -> Markup:
    pieces, start = [], 0
    for match in pattern.finditer(text):
        opening, closing = _TAGS[str(match.lastgroup)]
        pieces += [escape(text[start : match.start()]), Markup(opening), escape(match[0]), Markup(closing)]
        start = match.end()
    return Markup().join([*pieces, text[start:]]) if pieces else escape(text)


def breakable(text: str) -> Markup:
    """Return the attribute that lets a cell's long word break. A browser would otherwise squeeze figures too."""
    return Markup(' class="long"' if any(len(word) > _LONGEST_WHOLE for word in text.split()) else "")


def width_needed(rows: Iterable[Sequence[str]], gutter: float = _GUTTER) -> float:
    """Return how many digits wide a table must be, if no word or figure in it is to be broken."""
    return sum(max(map(_least_width, column)) + gutter for column in zip_longest(*rows, fillvalue=""))


@lru_cache(maxsize=1024)
def _least_width(text: str) -> float:
    own = _WORD.findall(text)
    widths = (
        _ROOM_FOR_A_LONG_WORD if len(word) > _LONGEST_WHOLE else sum(_WIDTHS.get(each, 1) for each in word)
        for word in own
    )
    return max([*widths, _ROOM_FOR_A_SENTENCE if len(own) > _WORDS_OF_A_PHRASE else 0])
