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

ROUNDS, IN_A_ROUND, FEW, MANY = 20, 100, 1000, 100_000
"""Bare calls and grades take turns, so that other work on the machine slows both alike."""
JUDGES = "HTTP", "HTTP, with `run`", "A function"


def distinct_items():
    return ({"input": f"Question {n}?", "output": f"{ANSWER}{n}", "reference": "Canberra"} for n in count())


def passing(item, criterion):
    return "pass"


async def bare(url, items):
    """Return the CPU seconds that a call takes on an open connection."""
    async with aiohttp.ClientSession() as session:
        for number, item in enumerate(islice(items, IN_A_ROUND + 1)):
            if number == 1:
                started = time.process_time()
            body = {"model": "m", "messages": [{"role": "user", "content": item["input"] + item["output"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                assert (await response.json())["choices"]
        return (time.process_time() - started) / IN_A_ROUND


def graded(judge, items, calls=IN_A_ROUND):
    """Return the CPU seconds that a grade takes, in all threads."""
    started = time.process_time()
    assert all(judge.grade(item).passed for item in islice(items, calls))
    return (time.process_time() - started) / calls


def held():
    """Return Python's own blocks of memory, and the megabytes of the whole process."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB, {sys.getallocatedblocks():,} blocks"


def measured(url, kind, calls):
    from judgeaudit import load_judge

    items, is_http = distinct_items(), kind.startswith("HTTP")
    with tempfile.TemporaryDirectory() as folder:
        options = {"judge": "openai:m", "base_url": url} if is_http else {"judge": passing}
        with load_judge("short-answer", **options, run=Path(folder, "run.db") if "run" in kind else None) as judge:
            graded(judge, items, FEW)
            before = held()
            graded(judge, items, calls - FEW)
            after = held()
            rounds = [(asyncio.run(bare(url, items)) if is_http else 0, graded(judge, items)) for _ in range(ROUNDS)]
    alone, whole = np.array(rounds).T * 1000
    return [kind, np.median(alone).round(2), np.median(whole - alone).round(2), before, after]


def main(calls=MANY):
    command, rows = [sys.executable, "-m", "benchmarks.speed.server", "0"], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        for kind in JUDGES:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                rows.append(fresh.submit(measured, url, kind, calls).result())
    columns = ["Judge", "Bare call, CPU ms", "Added CPU ms", f"After {FEW:,} calls", f"After {calls:,}"]
    print_table("A loaded judge", columns, rows)
