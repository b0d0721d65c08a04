import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeaudit.core.scale import Binary, Continuous, Ordinal, Pairwise
from judgeaudit.judging.reply import read_reply
from tests.support.replies import MENTIONS, THOUGHTS

SCALES = st.sampled_from([Binary(), Pairwise(), Ordinal(min=1, max=5), Continuous(min=0, max=1)])
PIECES = [
    '{"score": ',
    '"explanation": "',
    "Score: ",
    "<think>",
    "</think>",
    "```",
    *'{}[]",: \n\\4-.',
    "pass",
    "1e9",
    "\ud800",
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)


@pytest.mark.slow
@settings(max_examples=500)
@given(replies, SCALES, replies)
def test_any_reply_is_a_score_on_the_scale_or_a_failure(reply, scale, shown):
    status, value, _ = read_reply(reply, scale, shown)
    assert scale.has(scale.label(value)) if status == "ok" else value is None


@given(replies, st.integers(1, 5), st.sampled_from(["{}", "```json\n{}\n```", "Here it is. {}"]))
def test_nothing_in_the_explanation_changes_the_score(explanation, score, wrapping):
    reply = wrapping.replace("{}", json.dumps({"explanation": explanation, "score": score}))
    assert read_reply(reply, Ordinal(min=1, max=5)).value == score


VERDICTS = [
    "Score: @",
    "**Final score:** @",
    '{"explanation": "Fine.", "score": "@"}',
    "Rating: @",
    "Overall I give it @.",
    "This answer earns @.",
    "**@**",
    "@",
]
LISTS = [
    "1. It is accurate.\n2. It is short.",
    "Reasons for the score:\n\n1. It is accurate.\n2. It is short.\n3. It is kind.",
    "How I reached my score:\n1) Facts\n2) Tone",
    "Score: 1. The facts. 2. The tone.",
]
WORDS_OF_SCALES = [(Ordinal(min=1, max=5), "12345"), (Binary(), ("pass", "fail")), (Pairwise(), ("A", "B", "tie"))]


@st.composite
def wrapped_verdicts(draw):
    """A reply, its scale, a pattern or None, and the verdict that the reply gives."""
    scale, words = draw(st.sampled_from(WORDS_OF_SCALES))
    verdict = draw(st.sampled_from(words))
    others = st.sampled_from([word for word in words if word != verdict])

    def with_another(forms):
        return draw(st.sampled_from(forms)).replace("@", draw(others))

    parts = [with_another(MENTIONS + LISTS) for _ in range(draw(st.integers(0, 3)))]
    parts.insert(draw(st.integers(0, len(parts))), draw(st.sampled_from(VERDICTS)).replace("@", verdict))
    reply = draw(st.sampled_from(["\n", "\n\n"])).join(parts)
    if draw(st.booleans()):
        opening, closing = draw(st.sampled_from(THOUGHTS))
        draft = f"Hm.\n{with_another(VERDICTS)}\n"
        reply = draw(st.sampled_from([opening + draft + closing + reply, draft + closing + reply, opening + draft]))
    group = rf"\b({'|'.join(words)})\b"
    pattern = draw(st.sampled_from([None, None, group, f"[Ss]core: {group}", rf"{group}\W*$", f"^{group}"]))
    return reply, scale, pattern, scale.read(verdict)


@pytest.mark.slow
@settings(max_examples=1000)
@given(wrapped_verdicts())
def test_a_wrapped_verdict_is_read_as_itself_or_not_at_all(wrapped):
    reply, scale, pattern, verdict = wrapped
    assert read_reply(reply, scale, pattern=pattern)[:2] in (("ok", verdict), ("unparsed", None))
