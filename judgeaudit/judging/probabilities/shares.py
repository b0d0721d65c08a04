"""Shares out the probability at a score's tokens among the levels.

A server says what else the model weighed at each token that it wrote, but not how those others would have gone on.
A token therefore counts for a level only if it begins the words of no other. Where the written token begins several,
as 1 begins 1 and 10, the next token's probabilities divide it.
"""

import math
from collections import defaultdict

from judgeaudit.judging.probabilities.spellings import Meaning, Spellings, plain
from judgeaudit.judging.probabilities.tokens import Token

_MOST_UNDIVIDED = 0.02
"""Of the levels' probability. With more on tokens that begin several levels, the rest would mislead."""
_ALL_BUT_CERTAIN = 0.99
_END_OF_REPLY = "\n"


def shares_at(tokens: list[Token], lead: str, score: float, spellings: Spellings) -> dict[Meaning, float] | None:
    """`tokens` run on from the score's place, and `lead` is what they hold before it. None if they can't tell."""
    shares: defaultdict[Meaning, float] = defaultdict(float)
    written, reached, undivided = "", 1.0, 0.0
    for token in tokens:
        if len(token.options) == 1 and math.exp(token.options[token.text]) < _ALL_BUT_CERTAIN:
            return None  # the server does not say where the rest went
        texts = {option: plain((written + (option or _END_OF_REPLY)).removeprefix(lead)) for option in token.options}
        whole_tokens = set(texts.values())
        for option, text in texts.items():
            if option == token.text or not text:
                continue
            meanings, share = spellings.meanings_of(text, whole_tokens), reached * math.exp(token.options[option])
            if len(meanings) == 1:
                shares[meanings.pop()] += share
            elif meanings:
                undivided += share
        written += token.text
        reached *= math.exp(token.options[token.text])
        still_open = spellings.meanings_of(texts[token.text], whole_tokens)
        if score not in still_open:
            return None
        if still_open == {score}:
            shares[score] += reached
            return shares if undivided < _MOST_UNDIVIDED * sum(shares.values()) else None
    return None
