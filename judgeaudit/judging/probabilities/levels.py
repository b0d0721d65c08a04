"""Gives an attempt that has been read the probabilities of its levels.

They may add up to less than 1: the rest went to other words, and a local server weighs tokens before the schema narrows
the choice. An export's `confidence` is the given level's share of their sum, and is empty where that sum is under a
half.
"""

from collections.abc import Callable

from judgeaudit.judging.probabilities.place import Span, place_of_score
from judgeaudit.judging.probabilities.shares import shares_at
from judgeaudit.judging.probabilities.spellings import Spellings
from judgeaudit.judging.probabilities.tokens import Token, at_the_ends, tokens_from, tokens_json, unbroken_from
from judgeaudit.judging.prompt import Call
from judgeaudit.store.probabilities import probabilities_json
from judgeaudit.store.records import Attempt


def with_probabilities(
    attempt: Attempt, call: Call, score: float | None, spellings: Spellings, read: Callable[[str], float | None]
) -> Attempt:
    """Of its `logprobs`, only those that another reading may need are kept.

    `score` is as the judge gave it, whatever the order of a pair, and `read` gives the same of any other reply.
    """
    scale, reply = call.question.criterion.scale, attempt.reply or ""
    tokens, levels = tokens_from(attempt.logprobs or "[]"), scale.values or ()
    place = None if score is None else place_of_score(reply, score, levels, spellings, read)
    if score is None or place is None:
        return attempt._replace(logprobs=tokens_json(at_the_ends(tokens)))
    deciding = _deciding(tokens, place, may_be_negative=scale.bounds[0] < 0)
    # A user's own pattern may be changed, to read a score from another place.
    spare = [token for token in at_the_ends(tokens) if token not in deciding] if call.question.reading else []
    attempt = attempt._replace(
        logprobs=tokens_json(sorted(deciding + spare, key=lambda token: (token.start, token.end)))
    )
    lead = deciding[0].text[: place.start - deciding[0].start] if deciding else ""
    shares = shares_at(deciding, lead, score, spellings.like(reply[place.start : place.end]))
    if shares is None:
        return attempt
    by_level = {level: shares.get(1 - level if call.order == "BA" else level, 0.0) for level in levels}
    return attempt._replace(probabilities=probabilities_json(by_level, scale))


def _deciding(tokens: list[Token], place: Span, may_be_negative: bool) -> list[Token]:
    """The score's tokens and the next, which shows that a 1 did not go on to be 10."""
    run = unbroken_from(tokens, place.start)
    if may_be_negative and run and run[0].start == place.start and run[0].text[0] != "-":
        # A minus sign goes with the space before it, so it was weighed a token earlier.
        run = unbroken_from(tokens, place.start - 1) or run
    return [token for token in run if token.start <= place.end]
