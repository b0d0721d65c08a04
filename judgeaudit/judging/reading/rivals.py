"""Finds a verdict that a reply gives in its own words, such as "I give it 2".

None is ever taken for the score. One that differs from the score found shows that this may not be the verdict.
"""

import re

from judgeaudit.judging.reading.mentions import is_mention
from judgeaudit.judging.reading.stated import Asked, few

_VALUE = r"(?P<value>-?\d{1,9}(?:\.\d{1,9})?|n/a|not applicable|[^\W\d]{1,40})"
_MARKUP = r"[ *\[\"'`]{0,4}"
# "It earns 2." gives a score, and "It earns 2 dollars" does not.
_ENDS = (
    r"(?=[*\]\"'`]{0,4}(?:[.,;!)](?!\d)|[ \t]*$|/\d| [-(\u2013\u2014]"
    r"| (?:out of|because|since|as|for|overall|points?|stars?|here|instead|due|given|on|at|from|rather|but|though)\b))"
)
_LABEL = r"score|rating|grade|verdict|overall|final(?: answer)?|result|decision|judge?ment|conclusion|winner|total|mark"
_FILLER = r"(?: (?:it|this|that|the|answer|response|one|only|just|an?|as|at|to|of|with|on|for|is|be|score|rating)){0,6}"
_AWARDING = (
    r"(?:I|we)(?:['\u2019]\w{1,2})?(?: \w{1,12}){0,2} (?:give|say|choose|pick|go|settle|make|call|put|mark|prefer)"
    r"|giv(?:e|es|ing)(?= it| this)|(?:gets?|receives?|is|it['\u2019]s)(?= (?:only |just )?an? )|make (?:it|that)"
    r"|rat(?:e|ed|es|ing)|(?:scor|grad|deserv|rais|revis|downgrad|upgrad)(?:e|es|ed|ing)"
    r"|(?:earn|merit|warrant|award|assign|lower)(?:s|ed|ing)?|verdict|overall,?"
)
_SECOND_THOUGHT = r"wait|actually|on reflection|on second thoughts?|correction|scratch that|I mean"
_RIVALS = tuple(
    re.compile(each, re.I | re.M)
    for each in (
        rf"\b(?:{_LABEL})\*{{0,2}} ?[:=][\s*]{{0,8}}{_MARKUP}{_VALUE}{_ENDS}",
        rf"\b(?:{_AWARDING}){_FILLER} {_MARKUP}{_VALUE}{_ENDS}",
        rf"\b(?:{_SECOND_THOUGHT})[,:.]?(?: no[,.:])?{_FILLER} {_MARKUP}{_VALUE}{_ENDS}",
        rf"(?:\[\[|\\boxed\{{|<(?:score|rating|answer|verdict)>){_VALUE}(?:\]\]|\}}|</)",
        rf"^{_MARKUP}{_VALUE}(?:/\d+| out of \d+)?[ *\]\"'`.]{{0,5}}$",
        rf"(?<=[.!?] ){_MARKUP}(?=\d){_VALUE}(?:/\d+| out of \d+)?[ *\].]{{0,5}}$",
        r"\b(?:it|this|answer|response) (?P<value>pass|fail)(?:es|s)(?=[.!]| overall|$)",
        r"\bI (?:\w{1,12} ){0,2}(?P<value>abstain)\b",
    )
)


def has_rival(text: str, label: str, asked: Asked) -> bool:
    """Whether the text gives another verdict than `label`."""
    same = (None, asked.meaning(label))
    others = (match for form in _RIVALS for match in form.finditer(text) if _value(match["value"], asked) not in same)
    return not all(is_mention(text, match.start(), match.end(), asked) for match in few(others))


def _value(word: str, asked: Asked) -> float | str | None:
    if word == "a":  # the article, and not the first answer of a pair
        return None
    return asked.meaning("abstained" if word == "abstain" else word)
