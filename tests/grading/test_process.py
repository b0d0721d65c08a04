"""A loaded judge lives in the user's process: among threads, loops and forks, and for a long time."""

import asyncio
import copy
import csv
import functools
import gc
import logging
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from judgeaudit import InputError, export_scores, load_judge
from tests.support.scoring import items, query, rubric
from tests.support.server import scored
from tests.support.tables import write

ITEM = {"input": "Why?", "output": "Because."}


def test_one_connection_serves_plain_code_threads_and_any_number_of_loops(server, load):
    judge = load()

    async def in_a_notebook():
        return judge.grade(ITEM)

    with ThreadPoolExecutor(1) as thread:
        grades = [judge.grade(ITEM), thread.submit(judge.grade, ITEM).result(), asyncio.run(in_a_notebook())]
    grades += [asyncio.run(judge.grade_async(ITEM)) for _ in range(3)]
    assert ([each.scores["good"] for each in grades], server.connections) == ([4] * 6, 1)


@pytest.mark.parametrize("run", [None, "run.db"])
def test_threads_and_tasks_share_one_limit_and_get_their_own_grades(server, load, run):
    server.respond = lambda request: time.sleep(0.002) or scored(4, request.prompt.split("Answer ")[1].split(".")[0])
    judge, answers = load(concurrency=4, run=run), items(120)

    async def gathered():
        return await asyncio.gather(*map(judge.grade_async, answers[60:]))

    with ThreadPoolExecutor(16) as threads:
        later = threads.submit(asyncio.run, gathered())
        grades = [*threads.map(judge.grade, answers[:60]), *later.result()]
    assert [each.explanations["good"] for each in grades] == list(map(str, range(120)))
    assert 1 < server.most_in_flight <= server.connections <= 4


def test_with_a_run_file_one_call_serves_all_who_ask_at_once(server, load):
    judge = load(run="run.db")
    with ThreadPoolExecutor(8) as threads:
        assert {each.scores["good"] for each in threads.map(judge.grade, [ITEM] * 8)} == {4}
    assert len(server.requests) == 1


def own_threads():
    return {each for each in threading.enumerate() if each.name == "judgeaudit"}


def test_closing_or_dropping_a_judge_ends_its_thread(server):
    before = own_threads()
    closed, dropped = (load_judge(rubric(), "openai:m", base_url=server.url) for _ in range(2))
    with closed:
        closed.grade(ITEM), dropped.grade(ITEM)
        started = own_threads() - before
    del dropped
    for thread in started:
        thread.join(10)
    assert len(started) == 2 and not any(each.is_alive() for each in started)
    with pytest.raises(InputError, match="closed"):
        closed.grade(ITEM)


def settings():
    return (
        (gc.get_threshold(), gc.isenabled(), sys.getrecursionlimit(), sys.getswitchinterval()),
        [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
        (asyncio.get_event_loop_policy(), list(sys.path), dict(os.environ), csv.field_size_limit()),
        (resource.getrlimit(resource.RLIMIT_NOFILE), list(warnings.filters)),
        (logging.root.level, list(logging.root.handlers), [each["num_threads"] for each in threadpool_info()]),
    )


def test_the_process_keeps_its_settings_even_while_a_call_is_in_flight(server, load):
    load().grade(ITEM)  # importing a library may add a filter of its own
    before, during = settings(), []
    server.respond = lambda request: during.append(settings()) or scored(4)
    judge = load(run="run.db")
    judge.grade(ITEM), judge.grade_all(write("items.csv", items(2)))
    judge.close()
    assert [*during, settings()] == [before] * 4


def test_a_pickle_has_no_key_and_is_the_same_judge(server, load, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-the-user")
    judge = load(temperature=0.5)
    judge.grade(ITEM)
    pickled = pickle.dumps(judge)
    assert b"secret-of" not in pickled and copy.deepcopy(judge) is judge
    with pickle.loads(pickled) as again:
        again.grade(ITEM)
    assert server.requests[0].content == server.requests[1].content
    for secret in ({"headers": {"x-key": "k"}}, {"token_command": "echo k"}, {"base_url": f"{server.url}?key=k"}):
        with pytest.raises(InputError, match="cannot be pickled"):
            pickle.dumps(load(**secret))


def four(item, criterion):
    return 4


def test_a_function_is_pickled_with_its_judge():
    for function in (four, functools.partial(four)):
        assert pickle.loads(pickle.dumps(load_judge(rubric(), function))).grade(ITEM).scores == {"good": 4}


def test_an_unpickled_judge_calls_no_other_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    pickled = pickle.dumps(load_judge(rubric(), "openai:m"))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.root}/other")
    with pytest.raises(InputError, match="another judge in this process"):
        pickle.loads(pickled).grade(ITEM)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_add_to_one_run_file(server, load, method):
    judge, answers = load(run="run.db"), items(42)
    judge.grade(answers[0])
    with multiprocessing.get_context(method).Pool(3) as pool:
        assert [each.scores["good"] for each in pool.map(judge.grade, answers[:41], chunksize=1)] == [4] * 41
    judge.grade(answers[41])
    assert (len(server.requests), export_scores("run.db", "scores.csv").rows) == (42, 42)
    assert server.connections <= 5  # one for each process, and one more if the parent's has been idle for long
    assert query("run.db", "SELECT count(*) FROM runs")[0][0] <= 4


@pytest.mark.slow
@pytest.mark.parametrize("run", [None, "run.db"])
def test_python_exits_in_silence_and_a_fork_leaves_the_parents_connection_alone(server, run):
    script = f"""
import os, sys, warnings, judgeaudit
warnings.filterwarnings("ignore", ".*fork")
judge = judgeaudit.load_judge({rubric()}, "openai:m", base_url={server.url!r}, run={run!r}, timeout=5)
unused = judgeaudit.load_judge({rubric()}, "openai:m", base_url={server.url!r})
judge.grade({{"output": "before"}})
if child := os.fork():
    os.waitpid(child, 0)
print(judge.grade({{"output": str(child)}}).scores)
"""
    done = subprocess.run([sys.executable, "-X", "dev", "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr, server.connections) == ("{'good': 4}\n" * 2, "", 2)
    assert os.listdir() == ([run] if run else [])  # noqa: PTH208


@pytest.mark.slow
@pytest.mark.parametrize("run", [None, "run.db"])
def test_memory_does_not_grow_with_the_calls(run):
    judge = load_judge(rubric() | {"total": True}, "mock", run=run)

    def held_after(numbers):
        for n in numbers:
            judge.grade({"input": f"Question {n}?", "output": f"Answer {n}."})
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(range(200))
    tracemalloc.start()
    try:
        first, second = held_after(range(200, 500)), held_after(range(500, 1500))
    finally:
        tracemalloc.stop()
        judge.close()
    assert second - first < 20_000  # which is 20 bytes a call
