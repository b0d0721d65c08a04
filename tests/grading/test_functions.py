"""Any function may be a judge, and two that differ never share stored scores."""

import asyncio
import dataclasses
import functools
import re
import subprocess
import sys
import threading

import httpx
import numpy as np
import openai
import pydantic
import pytest

from judgeaudit import InputError, audit_judge, load_judge, probe_judge, score_items, tune_rubric
from judgeaudit.options.functions import FunctionName
from tests.support.scoring import items, rubric


def closure(score):
    return lambda item, criterion: score


def with_score(score, item, criterion):
    return score


def by_default(score):
    return lambda item, criterion, score=score: score


def in_a_notebook(score):
    names = {"__name__": "__main__"}
    exec(f"TABLE = {{'any': [{score}]}}\ndef look(): return TABLE['any'][0]\ndef judge(i, c): return look()", names)
    return names["judge"]


def in_code(score):
    return eval(f"lambda item, criterion: {score}")


def awaited(score):
    async def judge(item, criterion):
        await asyncio.sleep(0)
        return score

    return judge


def decorated(score):
    @functools.wraps(with_score)
    def judge(*arguments):
        return with_score(score, *arguments)

    del judge.__wrapped__
    return judge


def from_an_array(score):
    weights = np.zeros(5000)
    weights[2500] = score
    return lambda item, criterion: weights.max()


def from_an_iterator(score):
    scores = iter([score] * 99)
    return lambda item, criterion: next(scores)


class Counting:
    def __init__(self, score):
        self.score, self.calls, self.lock = score, 0, threading.Lock()

    def __call__(self, item, criterion):
        with self.lock:
            self.calls += 1
        return self.score

    async def later(self, item, criterion):
        return self(item, criterion)


@dataclasses.dataclass(slots=True)
class Slotted:
    score: int

    def __call__(self, item, criterion):
        return self.score


class Modelled(pydantic.BaseModel):
    score: int

    def judge(self, item, criterion):
        return self.score


MAKERS = {
    **{each.__name__: each for each in (closure, by_default, in_a_notebook, in_code, awaited, decorated)},
    "array": from_an_array,
    "partial": lambda score: functools.partial(with_score, score),
    "object": Counting,
    "slots": Slotted,
    "method": lambda score: Counting(score).later,
    "model": lambda score: Modelled(score=score).judge,
}


@pytest.mark.parametrize("kind", MAKERS)
def test_functions_share_scores_only_if_they_are_alike(kind):
    first, second, alike = map(MAKERS[kind], (2, 4, 2))
    requests = [score_items(items(2), rubric(), each, "run.db", name="j").requests for each in (first, second, first)]
    assert requests == [2, 2, 0]
    assert score_items(items(2), rubric(), alike, "run.db").requests == 0
    assert load_judge(rubric(), second, run="run.db").grade_all(items(3))[0].scores == {"good": 4}
    for judge, mean in ((first, 2), (second, 4)):
        assert audit_judge("run.db", judge=judge).judges[0].criteria[0].score.judge.point == mean
    assert len(audit_judge("run.db", judge=[first, second]).judges) == 2


def test_what_cannot_be_read_is_never_taken_for_another():
    assert len({FunctionName(from_an_iterator(score)) for score in (2, 4)}) == 2


def test_a_setting_that_the_user_changes_makes_another_judge_and_a_count_of_calls_does_not():
    state = {"score": 2, "calls": []}

    def judge(item, criterion):
        state["calls"].append(item.id)
        return state["score"]

    still_open = load_judge(rubric(), judge, run="run.db")
    still_open.grade_all(items(2))
    assert score_items(items(2), rubric(), judge, "run.db").requests == 0
    state["score"] = 4
    assert load_judge(rubric(), judge, run="run.db").grade(items(1)[0]).scores == {"good": 4}


def test_a_client_is_known_by_its_settings_and_not_by_its_key_or_its_use(server):
    def name(client):
        return FunctionName(lambda item, criterion: client)

    used = openai.OpenAI(base_url=server.url, api_key="first")
    before = name(used)
    used.chat.completions.create(model="m", messages=[])
    assert before == name(used) == name(openai.OpenAI(base_url=server.url, api_key="second"))
    assert before != name(openai.OpenAI(base_url=server.root, api_key="first"))
    assert name(httpx.Client(base_url=server.url)) != name(httpx.Client(base_url=server.root))
    assert name(re.compile("a" * 300 + "b")) != name(re.compile("a" * 300 + "c"))


@pytest.mark.slow
def test_a_scripts_function_is_the_same_judge_in_the_next_process(tmp_path):
    script = """
import logging, re, judgeaudit
WORDS, log = {{"yes", "sure", "{}"}}, logging.getLogger("mine")
class Helper:
    pattern = re.compile("a+")
    def fits(self, text): return log and (text in WORDS or text in {{"x", "y", "z"}})
def judge(item, criterion): return Helper().fits(item.output)
print(judgeaudit.score_items([{{"output": "yes", "reference": "a"}}], "short-answer", judge, "run.db").requests)
"""
    printed = []
    for word, top in (("fine", ""), ("fine", "# A comment.\n"), ("right", "")):
        (tmp_path / "script.py").write_text(top + script.format(word))
        printed.append(subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout)
    assert printed == ["1\n", "0\n", "1\n"]


@pytest.mark.slow
def test_probing_and_tuning_take_functions_too():
    asked, drafts = rubric({"type": "binary"}), []
    answers = [{"id": n, "input": f"Q{n}", "output": f"Answer {n % 2} to it"} for n in range(120)]
    labels = [{"id": n, "score": n % 2} for n in range(120)]

    def judge(item, criterion):
        return "Answer 1" in item.output if criterion.guidance else True

    assert probe_judge(answers, asked, judge, "probed.db", sample=5).requests
    tuned = tune_rubric(
        answers, asked, judge, labels, "run.db", writer=lambda i, c: drafts.append(1) or "Mind the digit."
    )
    assert drafts and "Mind the digit." in tuned.rubric.criteria[0].guidance


def test_a_function_of_other_arguments_is_refused():
    with pytest.raises(InputError, match=r"takes \(item, criterion\)"):
        load_judge(rubric(), lambda item: 4)


def test_an_async_function_runs_on_the_loop_that_awaits_it():
    async def main():
        loop = asyncio.get_running_loop()
        async with load_judge(rubric(), lambda item, criterion: is_on(loop)) as judge:
            return await judge.grade_async({"output": "So."})

    async def is_on(loop):
        return 5 if asyncio.get_running_loop() is loop else 1

    assert asyncio.run(main()).scores == {"good": 5}


@pytest.mark.slow
def test_a_plain_function_keeps_its_thread_unless_that_is_still_busy():
    threads, release = [], threading.Event()

    def judge(item, criterion):
        threads.append(threading.current_thread())
        if item.output == "slow":
            release.wait(30)
        return 3

    with load_judge(rubric(), judge, timeout=0.5) as loaded:
        statuses = [loaded.grade({"output": each}).statuses["good"] for each in ("a", "slow", "b", "c")]
    release.set()
    assert statuses == ["ok", "error", "ok", "ok"] and threads[0] is threads[1] is not threads[2] is threads[3]
    for each in threads:
        each.join(10)
    assert not any(each.is_alive() for each in threads)
