"""Notices that Ollama has cut a prompt. Its compatible routes say so only through the number of input tokens."""

import re

from judgeaudit.judging.prompt import Call

_USUAL_SIZE_STEPS = (512, 1000)
_PAST_THE_HALF = (1, 2, 3, 4, 12, 13)
"""From 0.30.11 a cut leaves half the context, plus half the leading tokens that are always kept: 4, 5, 24 or 25."""
# What tokenizers never join: words, groups of digits, runs of marks, and a few characters of a script without spaces.
_AT_LEAST_A_TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,3}|[^\w\s]?[^\W\d\u2e80-\ud7ff]+|\d{1,3}|[^\w\s]+")
_MARGIN = 1.1


def was_cut(call: Call, tokens: int | None) -> bool:
    """The count must be one that a cut leaves, and too small for the text sent.

    Too small alone is not enough, since some servers leave cached tokens out of the count.
    """
    if not tokens or not _is_left_by_a_cut(tokens):
        return False
    return sum(len(_AT_LEAST_A_TOKEN.findall(message["content"])) for message in call.messages) > _MARGIN * tokens


def _is_left_by_a_cut(tokens: int) -> bool:
    contexts = [tokens, *(2 * (tokens - extra) for extra in _PAST_THE_HALF)]
    return any(size > 0 and size % step == 0 for size in contexts for step in _USUAL_SIZE_STEPS)
