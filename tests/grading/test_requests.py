"""A loaded judge sends what `score` sends, byte for byte."""

import json

import pytest

from judgeaudit import InputError, ReadOptions, load_judge, score_items
from tests.support.scoring import FIVE, rubric
from tests.support.server import Response, chat, claude, scored
from tests.support.traces import openai_chat, with_image

KEYS = ("OPENAI", "ANTHROPIC", "AZURE_OPENAI", "GEMINI", "OPENROUTER", "VLLM", "LLAMA")
PROVIDERS = ("openai", "anthropic", "azure", "gemini", "openrouter", "ollama", "vllm", "llamacpp")
PLAIN, LONG = {"input": "Why?", "output": "Because é."}, {"input": "Why?", "output": "It is so. " * 600}
TWO = {"name": "r", "criteria": [{"name": each, "question": f"Is it {each}?", "scale": FIVE} for each in "ab"]}
CHECKS = {"checklist": ["It cites.", {"text": "It rambles.", "points": -1}]}
CASES = {
    "settings": (rubric(guidance="Be fair."), PLAIN, {"temperature": 0, "max_tokens": 50, "params": {"top_p": 0.9}}),
    "repeats": (rubric(), PLAIN, {"repeats": 2, "probabilities": True, "headers": {"x-team": "search"}}),
    "long": (TWO, LONG, {}),
    "together": (TWO, LONG, {"together": True}),
    "pair": (rubric({"type": "pairwise"}), {"output_a": "Yes.", "output_b": "No."}, {}),
    "checklist": (rubric({"type": "checklist"}), LONG | CHECKS, {}),
    "trace": (rubric(), {"input": "Do it.", "output": openai_chat()}, {}),
    "conversation": (rubric(), {"input": [{"role": "user", "content": "Hi"}], "output": "Hello"}, {}),
    "image": (rubric(), {"input": with_image(), "output": "A car."}, {}),
    "template": (rubric(template="{{ topic }}: {{ output }}"), PLAIN | {"topic": "cars"}, {}),
    "columns": (rubric(), {"said": "So."}, {"reading": ReadOptions(columns={"items.output": "said"})}),
}


def reply(request):
    if request.path.endswith("/api/chat"):
        return Response({"model": "m", "done": True, "done_reason": "stop", "message": {"content": "Score: 4"}})
    return claude("Score: 4") if request.path.endswith("messages") else scored(4)


def taken(server):
    sent = sorted((each.path, each.content, sorted(each.headers.items())) for each in server.requests)
    server.requests.clear()
    return sent


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("judge", [f"{name}:m" for name in PROVIDERS])
def test_each_backend_gets_the_bytes_that_score_sends(server, load, monkeypatch, judge, case):
    for name in KEYS:
        monkeypatch.setenv(f"{name}_API_KEY", f"secret-of-{name}")
    (asked, item, options), server.respond = CASES[case], reply
    score_items([item], asked, judge, "run.db", base_url=server.url, **options)
    by_score = taken(server)
    load(asked, judge, **options).grade(item)
    assert by_score and taken(server) == by_score


@pytest.mark.parametrize("case", ["pair", "checklist", "trace", "image"])
def test_a_function_gets_the_arguments_that_score_gives(case):
    (asked, item, _), seen = CASES[case], []

    def judge(item, criterion):
        seen.append(json.dumps([item, criterion]))

    score_items([item], asked, judge, "run.db")
    by_score = sorted(seen)
    seen.clear()
    load_judge(asked, judge).grade(item)
    assert by_score and sorted(seen) == by_score


def is_item_first(request):
    return "follows its last section" in request.body["messages"][0]["content"]


@pytest.mark.parametrize(("first", "item_first"), [(PLAIN, False), (LONG, True)])
@pytest.mark.parametrize("by_score", [True, False])
def test_a_run_file_keeps_its_layout(server, load, first, item_first, by_score):
    if by_score:
        score_items([first], TWO, "openai:m", "run.db", base_url=server.url)
    judge = load(TWO, run="run.db")
    judge.grade(first)
    server.requests.clear()
    judge.grade(LONG | {"input": "And now?"})
    load(TWO, run="run.db").grade(LONG | {"input": "And then?"})
    assert list(map(is_item_first, server.requests)) == [item_first] * 4


def test_with_no_run_file_an_earlier_item_changes_no_layout(server, load):
    judge = load(TWO)
    for item in (PLAIN, LONG, PLAIN):
        judge.grade(item)
    assert list(map(is_item_first, server.requests)) == [False, False, True, True, False, False]


def test_criteria_that_share_a_template_share_a_call(server, load):
    criteria = [each | {"score_pattern": rf"{each['name']}=(\d)"} for each in TWO["criteria"]]
    server.respond = lambda request: chat("a=2 b=5")
    judge = load({"name": "r", "template": "Rate {{ output }}", "criteria": criteria})
    assert (judge.grade(PLAIN).scores, len(server.requests)) == ({"a": 2, "b": 5}, 1)


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ("Because.", "An item is a dict"),
        ([PLAIN], "use `grade_all`"),
        ({"input": "Why?"}, '"output"'),
        ({"input": "Why?", "output": None}, "has no output"),
        ({}, "output|empty"),
    ],
)
def test_bad_input_is_an_error_before_any_call(server, load, item, words):
    with pytest.raises(InputError, match=words):
        load().grade(item)
    assert server.requests == []
