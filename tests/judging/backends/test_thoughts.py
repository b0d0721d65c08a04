import pytest

from tests.support.scoring import query, rubric
from tests.support.server import Response, chat

WHOLE = '{"explanation": "Correct.", "score": 4}'


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize("content", ["", None, "\n\n"])
def test_a_whole_answer_in_the_field_for_thoughts_is_read(server, score, run, field, content):
    server.respond = lambda request: chat(content, **{field: f"\n{WHOLE}"})
    score()
    assert query(run, "SELECT score, reply FROM attempts") == [("4", WHOLE)]


def test_ollamas_field_too(server, score):
    server.respond = lambda request: Response({"message": {"content": "", "thinking": WHOLE}, "done_reason": "stop"})
    assert score(judge="ollama:m").scored == 1


@pytest.mark.parametrize("thoughts", ["Score: 2", "2", f"A draft: {WHOLE}", f"{WHOLE} No, wait.", '{"score": 2}'])
def test_thoughts_yield_no_score_now_or_when_read_again(server, score, thoughts):
    server.respond = lambda request: chat("", reasoning_content=thoughts)
    for own in ({}, {"score_pattern": r"(\d)"}):
        (failed,) = score(1, rubric(template="Rate {{ output }}", **own)).failures
        assert failed.status == "unparsed"
        assert "reasoning_content" in failed.example and "max_tokens" not in failed.example


@pytest.mark.parametrize(
    ("content", "finish", "outcome"), [("Score: 1", "stop", ("ok", "1")), ("", "length", ("truncated", None))]
)
def test_thoughts_are_passed_over_beside_an_answer_or_when_cut(server, score, run, content, finish, outcome):
    server.respond = lambda request: chat(content, finish, reasoning=WHOLE)
    score()
    assert query(run, "SELECT status, score FROM attempts") == [outcome]
