"""Tells the number of a list's entry from a score."""

import re

from judgeaudit.judging.reading.stated import Asked

_ENTRY = re.compile(r"(\d{1,3})\*{0,2}(?:[.):]| [-=\u2013\u2014])\*{0,2}(?=\s+\S)")
_LATER_ENTRY = re.compile(r"(?:^|(?<=[.:;,!?] ))[ \t*#(-]{0,8}" + _ENTRY.pattern, re.M)
_LINE_OPENING = re.compile(r"(?:\A|\n)[ \t*#(-]{0,8}\Z")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?!\w)")
_REACH = 5000
"""How far off, in characters, the next entry of a list is sought."""


def is_list_number(text: str, start: int, asked: Asked) -> bool:
    """Whether the number at `start` counts an entry. By itself, "2. It is dull." is a score with its reason."""
    entry = _ENTRY.match(text, start)
    if entry is None:
        return False
    number, rest = int(entry[1]), text[entry.end() : entry.end() + _REACH]
    following = _LATER_ENTRY.search(rest)
    opens_line = _LINE_OPENING.search(text[max(0, start - 10) : start]) is not None
    if following and int(following[1]) == number + 1:
        return opens_line or number == 1
    earlier = [int(each) for each in _LATER_ENTRY.findall(text[max(0, start - _REACH) : entry.start()])]
    if not opens_line:
        return earlier[-1:] == [number - 1] and text[max(0, start - 2) : start] in (". ", "; ")
    # Levels are also listed from the top down, and Markdown lets every entry be "1."
    if (earlier and abs(earlier[-1] - number) <= 1) or (following and abs(int(following[1]) - number) <= 1):
        return True
    # A list of one, as in "1. Fluency: 3".
    return number == 1 and any(asked.meaning(each) not in (None, asked.meaning("1")) for each in _NUMBER.findall(rest))
