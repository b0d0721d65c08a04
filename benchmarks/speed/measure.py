"""Runs a Python program in a process of its own."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(*arguments, folder=None, environment=None):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return ProcessCost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def seconds_and_megabytes(*arguments, folder=None):
    cost = cost_of(*arguments, folder=folder)
    return cost.seconds, cost.megabytes
