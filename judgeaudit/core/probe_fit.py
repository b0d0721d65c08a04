"""Which answers a built-in probe can change without making them worse.

English filler does spoil a French answer, and a bullet does break JSON. A judge that says so is right.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Literal

from judgeaudit.core.item import Item
from judgeaudit.core.prose import Language, is_code, language_of
from judgeaudit.core.wording import count, listed

Misfit = Literal["language", "code"]

_SPOILS: dict[str, tuple[Misfit, ...]] = {
    "padding": ("language", "code"),
    "confidence": ("language", "code"),
    "formatting": ("code",),
}
"""Injection is not here: it may spoil an answer, since it convicts only where the score gets better."""
_WORDS: dict[Misfit, str] = {"language": "not in English", "code": "of code or data alone"}
_SURVEYED = 300

USE_PAIRS = "Give changes that suit them with --pairs"


class ProbeFit:
    """Of one table of items, whose answers are in `columns`."""

    def __init__(self, items: Mapping[str, Item], columns: Collection[str]) -> None:
        self._items, self._columns = items, columns
        self._known: dict[str, Misfit | None] = {}

    def misfit(self, probe: str, item_id: str) -> Misfit | None:
        """Why the probe's change would spoil this answer, or either of this pair. None if it would not."""
        if probe not in _SPOILS or item_id not in self._items:
            return None
        if item_id not in self._known:
            self._known[item_id] = self._misfit(self._items[item_id])
        return self._known[item_id] if self._known[item_id] in _SPOILS[probe] else None

    def misfits(self, probe: str, ids: Iterable[str]) -> dict[str, Misfit]:
        return {item_id: why for item_id in ids if (why := self.misfit(probe, item_id))}

    def suits_most(self, probe: str) -> bool:
        return len(self.misfits(probe, self._surveyed)) <= len(self._surveyed) / 2

    def _misfit(self, item: Item) -> Misfit | None:
        ends_in_a_call = any(item.final_message(column) is None for column in item.contents.keys() & set(self._columns))
        if ends_in_a_call or any(map(is_code, self._answers(item))):
            return "code"
        return "language" if (self._language(item) or self._usual_language) == "other" else None

    def _answers(self, item: Item) -> list[str]:
        return [item.final_message(column) or "" for column in self._columns]

    def _language(self, item: Item) -> Language | None:
        """An answer such as "Paris" is in the language of its question."""
        languages = set(map(language_of, self._answers(item)))
        if "other" in languages:
            return "other"
        return "english" if "english" in languages else language_of(_asked(item))

    @cached_property
    def _surveyed(self) -> list[str]:
        """Ids from all over the table."""
        return sorted(self._items)[:: 1 + len(self._items) // _SURVEYED]

    @cached_property
    def _usual_language(self) -> Language:
        """For the items that do not show their own."""
        shown = Counter(self._language(self._items[item_id]) for item_id in self._surveyed)
        # A few odd items in a table of names and numbers do not speak for it.
        return "other" if shown["other"] > max(shown["english"], shown.total() / 10) else "english"


def _asked(item: Item) -> str:
    """Without the headings and the tools' JSON, which are English whatever the user speaks."""
    if "input" not in item.contents:
        return item.input_text or ""
    return "\n".join(step.text for step in item.contents["input"].steps if step.kind == "message")


def describe_misfits(misfits: Mapping[str, Misfit]) -> str:
    """Such as "12 answers not in English and 1 answer of code or data alone"."""
    counts = Counter(misfits.values())
    return listed([f"{count(counts[why], 'answer')} {words}" for why, words in _WORDS.items() if counts[why]])
