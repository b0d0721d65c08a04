"""What a loaded judge adds to a call, against a server that replies at once, and the memory that it holds."""

import asyncio
import gc
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.markdown import print_table
from benchmarks.speed.scoring import ANSWER

TIMED, FEW, MANY = 2000, 1000, 100_000
PERCENTILES = 5, 50
"""The first is of calls that no other process held up."""


def distinct_items():
    return ({"input": f"Question {n}?", "output": f"{ANSWER}{n}", "reference": "Canberra"} for n in count())


async def bare(url):
    took = []
    async with aiohttp.ClientSession() as session:
        for item in islice(distinct_items(), TIMED):
            started = time.perf_counter()
            body = {"model": "m", "messages": [{"role": "user", "content": item["input"] + item["output"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"]
            took.append(time.perf_counter() - started)
    return np.percentile(took, PERCENTILES)


def held():
    """Return Python's own blocks of memory, and the megabytes of the whole process."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return sys.getallocatedblocks(), pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measured(url, stored, calls):
    from judgeaudit import load_judge

    items, took = distinct_items(), []
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.db") if stored else None
        with load_judge("short-answer", "openai:m", base_url=url, run=run) as judge:
            assert all(judge.grade(item).passed for item in islice(items, FEW))
            before = held()
            assert all(judge.grade(item).passed for item in islice(items, calls - FEW))
            after = held()
            for item in islice(items, TIMED):
                started = time.perf_counter()
                judge.grade(item)
                took.append(time.perf_counter() - started)
        return np.percentile(took, PERCENTILES), before, after


def main(calls=MANY):
    command, rows = [sys.executable, "-m", "benchmarks.speed.server", "0"], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        for stored in (False, True):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, before, after = fresh.submit(measured, url, stored, calls).result()
            added = seconds - asyncio.run(bare(url))
            memory = (f"{megabytes:.1f} MB, {blocks:,} blocks" for blocks, megabytes in (before, after))
            rows.append(["With `run`" if stored else "No run file", *(added * 1000).round(2), *memory])
    print_table(
        "A loaded judge",
        ["Judge", "Added ms, 5th percentile", "Median", f"After {FEW:,} calls", f"After {calls:,}"],
        rows,
    )
