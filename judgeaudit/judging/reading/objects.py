"""Finds the JSON objects in a text, and the scores in them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from judgeaudit.core.item import mend_surrogates
from judgeaudit.judging.reading.stated import INVISIBLE, Asked, Declined, Stated

_OBJECT_START = re.compile(r'\{\s*"')
_RIVAL_KEY = re.compile(r"(?:(?:final|overall|revised)[ _-]?)?(?:score|rating|grade|verdict)|overall|final", re.I)
_RESCAN_LIMIT = 10_000_000
"""Characters that failed tries at JSON may cover in all. Each try rescans, which is quadratic if unchecked."""
# Pairs and not a dict, so that a key given twice is seen; numbers as text, so that none is altered.
_DECODER = json.JSONDecoder(object_pairs_hook=list, parse_int=str, parse_float=str, strict=False)


class JsonObject(NamedTuple):
    pairs: list[tuple[str, Any]]
    start: int
    end: int

    def scores(self) -> list[Stated]:
        why = next((value for key, value in self.pairs if key == "explanation" and isinstance(value, str)), "")
        return [
            Stated(mend_surrogates(INVISIBLE.sub("", str(value))), self.start, self.end, mend_surrogates(why))
            for key, value in self.pairs
            if key.lower() == "score" and isinstance(value, str | bool)
        ]

    def rivals(self) -> Iterator[str]:
        """What stands under keys such as "final_score", beside which "score" may be a draft or a part."""
        return (value for key, value in self.pairs if isinstance(value, str) and _RIVAL_KEY.fullmatch(key))


def is_standard(text: str, asked: Asked) -> bool:
    """The default prompt's format, in which mock and Python judges answer whatever the template."""
    with suppress(ValueError, RecursionError):
        if text.startswith("{") and (pairs := dict(_DECODER.decode(text))).keys() <= {"explanation", "score"}:
            return isinstance(pairs.get("score"), str) and asked.meaning(pairs["score"]) is not None
    return False


def objects_in(text: str) -> list[JsonObject]:
    """The outermost ones."""
    found, end, rescanned = [], 0, 0
    for match in _OBJECT_START.finditer(text):
        if match.start() < end:
            continue
        try:
            pairs, end = _DECODER.raw_decode(text, match.start())
        except (json.JSONDecodeError, RecursionError) as error:
            rescanned += getattr(error, "pos", _RESCAN_LIMIT)
            if rescanned >= _RESCAN_LIMIT:
                raise Declined("The reply or the item holds too much broken JSON to find the score.") from None
        else:
            found.append(JsonObject(pairs, match.start(), end))
    return found


def prose_of(text: str, objects: list[JsonObject]) -> str:
    """The text with line breaks in place of its objects, so that all else keeps its position."""
    parts, end = [], 0
    for each in objects:
        parts += [text[end : each.start], "\n" * (each.end - each.start)]
        end = each.end
    return "".join([*parts, text[end:]])
