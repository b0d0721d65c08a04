"""Decides which answers a built-in probe can change without making them worse. Most probes suit only English prose.

The guess at a language leans away from English. To skip an English answer costs one item of a sample, while to add
English to any other answer may flag a fair judge.

English filler does spoil a French answer, and a bullet does break JSON. A judge that says so is right.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Literal

from judgeaudit.advice import NextStep, Option
from judgeaudit.core.formatting import count, listed
from judgeaudit.core.item import Item

Language = Literal["english", "other"]
Misfit = Literal["language", "code"]

_CHARACTERS_READ = 3000
_MIN_FOREIGN_SIGNS = 2
"""It takes this many signs to show another language, since one may be part of a name, as in Los Angeles."""
_WORDS_IN_A_SENTENCE = 8


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _word_set(
    "the and of to is are were been it its this that these those with from which what who whom whose when where why "
    "how you your they their there he she his not but or if than then have does did can could would should about "
    "because into yes my our please answer"
)
_ALSO_ENGLISH = _word_set("a an in on at as by for was will has had be do no so we i me her also all one")
"""These words are common in English, but in other languages too."""
_OTHER_LANGUAGES = _word_set(
    # French
    "le la les un une des du de et est sont dans que qui pas sur avec ce cette il elle nous vous je au aux quel quelle "
    "oui qu mais ou "
    # German and Dutch
    "der das den dem ein eine einer und ist sind nicht mit von zu auf ich sie es wie wer wird im ja nein auch "
    "het een en van niet zijn voor dat dit wat ik op "
    # Spanish, Portuguese, Italian and Romanian
    "el los las una por para con del se su como pero al lo uma um os da em na ao qual che di della gli sono non "
    "questo este esta sunt nu cu "
    # Nordic and Finnish
    "och og att det som av ikke inte til jeg jag har ett vad hva hvad ei ovat "
    # Slavic, Hungarian and Turkish
    "jest nie jak czy oraz jsou az egy nem hogy bir ve bu ile nedir "
    # Indonesian, Tagalog and Swahili
    "yang dan adalah ini itu dengan untuk tidak dari apa ang ng mga sa ay ni ya wa kwa katika"
)
_WORD = re.compile(r"[^\W\d_]+")
_BEYOND_LATIN = re.compile(r"[^\x00-\u036f\u1e00-\u1eff]")
_GREEK_SYMBOL = re.compile(r"[a-zA-Z]*[\u0370-\u03ff][a-zA-Z]*")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_NOT_PROSE = re.compile(r"`[^`\n]*`|https?://\S+")
_TAGGED = re.compile(r"<[?!a-zA-Z].*>", re.S)
_CODE_LINE = re.compile(
    r"(?:def|class|function|func|fn) \w+ ?[(:{]|(?:import|from) [\w.]+(?:$| import | as |;)|#include|#!/|return\b"
    r"|(?:const|let|var) \w+ ?[=:]|(?:if|for|while|elif|else|try|except|with)\b.*:$|[\w.]+\(.*\)$"
    r"|(?:SELECT|FROM|WHERE|INSERT|UPDATE|DELETE|CREATE|JOIN|GROUP BY|ORDER BY) |select .+ from \w|.*[{}]$|.*[)\]];$"
)
_ASSIGNMENT = re.compile(r"[\w.\[\]]+ ?[-+*/]?= ?\S|[a-z_][\w-]*:(?: |$)")
"""This matches an assignment or a line of YAML. One alone may be a result and not code, as in x = 4."""

_SPOILS: dict[str, tuple[Misfit, ...]] = {
    "padding": ("language", "code"),
    "confidence": ("language", "code"),
    "formatting": ("code",),
}
"""Each of these probes would spoil these kinds of answer.

Injection may spoil one too, but is not listed, since a judge fails it only where the score gets better.
"""
_MISFIT_WORDING: dict[Misfit, str] = {"language": "not in English", "code": "of code or data alone"}
_SAMPLE_SIZE = 300

USE_PAIRS = NextStep("Give changes that suit them with ", Option("pairs"))


class ProbeFit:
    """Tells which probes suit the answers in one table of items. The answers are in `columns`."""

    def __init__(self, items: Mapping[str, Item], columns: Collection[str]) -> None:
        self._items, self._columns = items, columns
        self._known: dict[str, Misfit | None] = {}

    def misfit(self, probe: str, item_id: str) -> Misfit | None:
        """Return why the probe's change would spoil this answer, or either of this pair, or None if it would not."""
        if probe not in _SPOILS or item_id not in self._items:
            return None
        if item_id not in self._known:
            self._known[item_id] = self._misfit(self._items[item_id])
        return self._known[item_id] if self._known[item_id] in _SPOILS[probe] else None

    def misfits(self, probe: str, ids: Iterable[str]) -> dict[str, Misfit]:
        return {item_id: why for item_id in ids if (why := self.misfit(probe, item_id))}

    def suits_most(self, probe: str) -> bool:
        return len(self.misfits(probe, self._sample)) <= len(self._sample) / 2

    def _misfit(self, item: Item) -> Misfit | None:
        ends_in_a_call = any(item.final_message(column) is None for column in item.contents.keys() & set(self._columns))
        if ends_in_a_call or any(map(is_code, self._answers(item))):
            return "code"
        return "language" if (self._language(item) or self._usual_language) == "other" else None

    def _answers(self, item: Item) -> list[str]:
        return [item.final_message(column) or "" for column in self._columns]

    def _language(self, item: Item) -> Language | None:
        """Return the language of the item's answers.

        One that shows none, such as "Paris", is in that of its question.
        """
        languages = set(map(language_of, self._answers(item)))
        if "other" in languages:
            return "other"
        return "english" if "english" in languages else language_of(_input_messages(item))

    @cached_property
    def _sample(self) -> list[str]:
        """Return a sample of ids from all over the table."""
        return sorted(self._items)[:: 1 + len(self._items) // _SAMPLE_SIZE]

    @cached_property
    def _usual_language(self) -> Language:
        """Return the table's usual language, which is assumed for the items that do not show their own."""
        shown = Counter(self._language(self._items[item_id]) for item_id in self._sample)
        # A few odd items in a table of names and numbers do not speak for it.
        return "other" if shown["other"] > max(shown["english"], shown.total() / 10) else "english"


def _input_messages(item: Item) -> str:
    """Return the input's messages without headings and tools' JSON, which are English whatever the user speaks."""
    if "input" not in item.contents:
        return item.input_text or ""
    return "\n".join(step.text for step in item.contents["input"].steps if step.kind == "message")


def describe_misfits(misfits: Mapping[str, Misfit]) -> str:
    """Count the misfits in words, as in "12 answers not in English and 1 answer of code or data alone"."""
    counts = Counter(misfits.values())
    return listed([f"{count(counts[why], 'answer')} {words}" for why, words in _MISFIT_WORDING.items() if counts[why]])


def is_code(text: str) -> bool:
    """Return whether a text is JSON, markup or code, with no prose around it."""
    text = text.strip()
    if "```" in text:
        return not _WORD.search(_FENCED.sub("", text))
    if _is_json(text) or _TAGGED.fullmatch(text):
        return True
    lines = [line.strip()[:300] for line in text[:_CHARACTERS_READ].splitlines() if line.strip()]
    # A formula may end in a brace, as \boxed{4} does.
    coded = [line for line in lines if "\\" not in line and _CODE_LINE.match(line)]
    if len(lines) > 1:
        coded += [line for line in lines if line not in coded and _ASSIGNMENT.match(line)]
    return len(coded) > len(lines) / 2


def _is_json(text: str) -> bool:
    try:
        return text.startswith(("{", "[")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        # Cut short, or with Python's quotes.
        return re.match(r"""\[?\s*\{\s*["']""", text) is not None


def language_of(text: str) -> Language | None:
    """Return whether a text is in English or another language, or None if it does not show that, as with a number."""
    prose = _NOT_PROSE.sub(" ", _FENCED.sub(" ", text)[:_CHARACTERS_READ])
    words = _WORD.findall(prose)
    lowered = [word.casefold() for word in words]
    english = sum(word in _ENGLISH for word in lowered)
    other = sum(map(_signs_of_another_language, words))
    if english > other:
        return "english"
    if other >= _MIN_FOREIGN_SIGNS:
        return "other"
    # A language that is not listed here shows as a whole sentence without one common English word.
    is_sentence = any(len(set(_WORD.findall(part))) >= _WORDS_IN_A_SENTENCE for part in re.split(r"[,;\n]", prose))
    return "other" if is_sentence and not english and _ALSO_ENGLISH.isdisjoint(lowered) else None


def _signs_of_another_language(word: str) -> int:
    if word.isascii():
        return word.casefold() in _OTHER_LANGUAGES
    if not _BEYOND_LATIN.search(word):
        return word.islower()  # an accent in a name says nothing
    # Some scripts have no spaces, so a long run of letters stands for several words.
    return 0 if _GREEK_SYMBOL.fullmatch(word) else max(_MIN_FOREIGN_SIGNS, len(word) // 2)
