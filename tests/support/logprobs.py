"""Replies with log-probabilities, built from the openai package's own types."""

import json
import math

from openai.types.chat.chat_completion import ChoiceLogprobs
from openai.types.chat.chat_completion_token_logprob import ChatCompletionTokenLogprob, TopLogprob

from judgeaudit.store.read import read_run
from tests.support.scoring import query
from tests.support.server import chat

_STORED = "SELECT reply, score, logprobs, probabilities FROM attempts WHERE status = 'ok'"


def entry(token):
    """From a token that was certain, or from the probability of each that was weighed, the written one first."""
    weighed = token if isinstance(token, dict) else {token: 1.0}
    top = [
        TopLogprob(token=text, bytes=list(text.encode()), logprob=math.log(share) if share else -9999.0)
        for text, share in weighed.items()
    ]
    return ChatCompletionTokenLogprob(**top[0].model_dump(), top_logprobs=top)


def weighing(*tokens, reply=None, finish="stop"):
    """A chat completion. Its reply is what the tokens spell, unless another is given."""
    entries = list(map(entry, tokens))
    response = chat("".join(each.token for each in entries) if reply is None else reply, finish)
    response.body["choices"][0]["logprobs"] = ChoiceLogprobs(content=entries).model_dump()
    return response


def in_json(*score, explanation=("Fine.",)):
    """The tokens of the default prompt's reply."""
    return ('{"', "explanation", '":', ' "', *explanation, '",', ' "', "score", '":', *score)


def entries_of(response):
    return response.body["choices"][0]["logprobs"]["content"]


def assert_scores_have_probabilities(run, at_least):
    """For a real model, whose figures can't be foretold. At any other token the levels have next to none."""
    stored = read_run(run)
    levels, scored = stored.rubric.criteria[0].scale.values, stored.ratings[~stored.ratings.failed]
    assert len(scored) >= at_least
    for row in scored.rows():
        assert 0.1 < sum(row.probabilities) <= 1
        assert row.probabilities[levels.index(row.value)] > 0
        # A small model may not have "fail" among its 20 likeliest tokens, but it has every digit.
        assert len(levels) == 2 or all(row.probabilities)
    for reply, score, logprobs, probabilities in query(run, _STORED):
        weighed = next(options for place, _, options in json.loads(logprobs) if place == reply.rindex(score))
        assert json.loads(probabilities)[score] >= math.exp(weighed[score]) - 1e-6
