"""An item's passages, and how much an answer draws on them."""

import re

from judgeaudit.core.content import Step
from judgeaudit.core.item import Item

# Words long enough to carry meaning, numbers, and pairs of characters in scripts that have no spaces.
_TERM = re.compile(r"(?=([\u2e80-\ud7ff]{2}))|([^\W\d\u2e80-\ud7ff]{4,}|\d{2,})")


def terms(text: str) -> set[str]:
    return {pair or word for pair, word in _TERM.findall(text.casefold())}


def passages_of(item: Item) -> list[Step]:
    return (
        [step for step in item.contents["context"].steps if step.kind == "passage"]
        if "context" in item.contents
        else []
    )


def most_used(passages: list[Step], answer: str) -> Step:
    wanted = terms(answer)
    return max(passages, key=lambda passage: len(wanted & terms(passage.text)))
