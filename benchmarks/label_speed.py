"""python -m benchmarks.label_speed: how long the page takes over a label on 100,000 answers, while audits run."""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.markdown import print_table
from tests.support.tables import read, write
from tests.support.tunable import answers

ANSWERS, LABELS, SECONDS_A_LABEL = 100_000, 100, 0.25


def waits(address, out):
    """In seconds, from each key to the next answer, and to the label's being in the file."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        for number in range(LABELS):
            shown = page.text_content(".answer")
            started = time.perf_counter()
            page.keyboard.press("pf"[number % 2])
            page.wait_for_function("old => document.querySelector('.answer')?.textContent !== old", arg=shown)
            to_next = time.perf_counter() - started
            while not (out.exists() and len(read(out)) > number):
                time.sleep(0.01)
            yield to_next, time.perf_counter() - started
            time.sleep(SECONDS_A_LABEL)


def main():
    items, scores = answers(ANSWERS)
    with TemporaryDirectory() as folder:
        out = Path(folder, "labels.csv")
        files = write(Path(folder, "scores.csv"), scores), "--items", write(Path(folder, "items.csv"), items)
        command = [sys.executable, "-m", "judgeaudit", "label", *files, "--out", out, "--no-open"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                columns = zip(*waits(server.stderr.readline().split()[-1], out), strict=True)
            finally:
                server.kill()
    rows = [
        [name, f"{1000 * median(own):.0f}", f"{1000 * max(own):.0f}"]
        for name, own in zip(("The next answer", "The label is on disk"), columns, strict=True)
    ]
    print_table("Milliseconds from a key", ["Until", "Median", "Longest"], rows)


if __name__ == "__main__":
    main()
