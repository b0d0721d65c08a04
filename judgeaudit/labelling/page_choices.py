"""The choices that the labelling page offers on a criterion, and the key that gives each."""

import re
from itertools import count

from judgeaudit.core.asking import WHEN_NOT_APPLICABLE, offers_not_applicable
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.core.wording import sentence
from judgeaudit.labelling.levels import described_levels
from judgeaudit.outputs.text import printable

_NOT_APPLICABLE = {
    "key": "/",  # as in N/A, since N is "no"
    "label": NOT_APPLICABLE,
    "shown": "Not applicable",
    "meaning": sentence(WHEN_NOT_APPLICABLE),
    "atOnce": True,
}
_PAIR_WORDS = {"A": "A is better", "B": "B is better", "tie": "Tie"}
# A label that is a number, or starts with a lone digit as "0 - none" does.
_OWN_NUMBER = re.compile(r"-?\d+(\.\d+)?$|\d(?![\d.,]?\d)", re.ASCII)


def scale_data(criterion: Criterion) -> dict[str, object]:
    scale, levels = criterion.scale, described_levels(criterion)
    keys = _keys(criterion, [word for word, _ in levels])
    typed = scale.values is None or any(len(key) > 1 for key in keys)
    buttons: list[object] = [
        {
            "key": key,
            # A fault's yes is downloaded as fail, which no reader can take the wrong way round.
            "label": scale.label(scale.read(word)),
            "shown": _PAIR_WORDS[word] if scale.paired else printable(word),
            "meaning": printable(meaning),
            "atOnce": not typed,
        }
        for key, (word, meaning) in zip(keys, levels, strict=True)
    ]
    allowed = scale.describe() if scale.numeric else "the list"
    return {
        "paired": scale.paired,
        "range": scale.bounds if scale.values is None else None,
        "prompt": f"Type a number from {allowed}, then Enter" if typed else "",
        "choices": [*buttons, _NOT_APPLICABLE] if offers_not_applicable(criterion) else buttons,
    }


def _keys(criterion: Criterion, words: list[str]) -> list[str]:
    if criterion.scale.type in ("binary", "pairwise"):
        return [word[0].lower() for word in words]
    return words if criterion.scale.numeric else _numbered(words)


def _numbered(labels: list[str]) -> list[str]:
    """A label with a number of its own has that key, so that 1 never gives "0". The others count up from 1."""
    own = [match[0] if (match := _OWN_NUMBER.match(label.strip())) else None for label in labels]
    free = (str(number) for number in count(1) if str(number) not in own)
    return [key if key and own.index(key) == position else next(free) for position, key in enumerate(own)]
