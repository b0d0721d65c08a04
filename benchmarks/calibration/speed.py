"""Calibrating summeval against auditing it, as commands, in turns."""

import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.calibration.trial import sources
from benchmarks.markdown import print_table

ROUNDS = 3


def seconds(*command):
    given = sources("alttest/summeval")
    files = [given.scores, "--human", given.human, "--items", given.items, "--rubric", given.rubric]
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "judgeaudit", *command, *files], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main():
    with TemporaryDirectory() as folder:
        rounds = [(seconds("audit"), seconds("calibrate", "--out", f"{folder}/out.csv")) for _ in range(ROUNDS)]
    audit, calibrate = map(median, zip(*rounds, strict=True))
    print_table("Seconds on summeval", ["audit", "calibrate"], [[f"{audit:.1f}", f"{calibrate:.1f}"]])
    return calibrate <= audit
