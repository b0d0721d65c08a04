"""Requests a second against a slow server. Ours is the whole of `score_items`: plan, parsing and run file."""

import asyncio
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import aiohttp
import numpy as np

from benchmarks.markdown import print_table

WAVES, ROUNDS = 40, 3
ANSWER = "The capital of Australia is Canberra, chosen as a compromise between Sydney and Melbourne. " * 5


async def in_parallel(items, in_flight, judge):
    waiting = iter(items)

    async def work():
        for item in waiting:
            await judge(item)

    await asyncio.gather(*(work() for _ in range(in_flight)))


async def bare(items, in_flight, url):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def judge(item):
            body = {"model": "m", "messages": [{"role": "user", "content": item["input"] + item["output"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"]

        await in_parallel(items, in_flight, judge)


async def with_autoevals(items, in_flight, url):
    import autoevals
    import openai

    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
        autoevals.init(client)
        prompt = "Is the answer correct?\n{{input}}\n{{output}}\n{{expected}}"
        scorer = autoevals.LLMClassifier("correct", prompt, {"pass": 1, "fail": 0}, model="m")

        async def judge(item):
            assert (await scorer.eval_async(item["output"], item["reference"], input=item["input"])).score == 1

        await in_parallel(items, in_flight, judge)


def ours(items, in_flight, url):
    from judgeaudit import score_items

    with tempfile.TemporaryDirectory() as folder:
        result = score_items(
            items, "short-answer", "openai:m", Path(folder, "run.db"), base_url=url, concurrency=in_flight
        )
    assert result.scored == result.requests == len(items)


def run_bare(*arguments):
    asyncio.run(bare(*arguments))


def run_autoevals(*arguments):
    asyncio.run(with_autoevals(*arguments))


class ScoringSpeed(NamedTuple):
    calls_a_second: float
    cpu_ms_a_call: float


def speed_of(client, in_flight, url, waves=WAVES):
    items = [
        {"id": n, "input": f"Question {n}?", "output": ANSWER, "reference": "Canberra"}
        for n in range(waves * in_flight)
    ]
    started, cpu_before = time.perf_counter(), time.process_time()
    client(items, in_flight, url)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_before
    return ScoringSpeed(len(items) / seconds, 1000 * cpu_seconds / len(items))


def warm_speed(client, version, in_flight, url):
    sys.path.insert(0, str(version.root))
    speed_of(client, 2, url, waves=1)  # imports, which are not what is measured
    return speed_of(client, in_flight, url)


def speed_alone(*arguments):
    """In a new process, so that no client's garbage collector has to walk another's modules."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(warm_speed, *arguments).result()


def main(earlier, today):
    clients = {"bare aiohttp": (run_bare, today), "judgeaudit": (ours, today), "earlier": (ours, earlier)}
    if find_spec("autoevals"):
        clients["autoevals"] = run_autoevals, today
    rows = []
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.speed.server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        for in_flight in (64, 256):
            rounds = [[speed_alone(*client, in_flight, url) for client in clients.values()] for _ in range(ROUNDS)]
            speeds = [ScoringSpeed(*each) for each in np.median(rounds, axis=0)]
            bare_rate = speeds[0].calls_a_second
            rows.append([in_flight, *(f"{rate:,.0f} ({rate / bare_rate:.1%}) / {cpu:.2f}" for rate, cpu in speeds)])
    print_table("Requests a second / CPU ms a call", ["In flight", *clients], rows)
