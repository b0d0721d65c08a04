"""Time and peak memory of the installed command on a year of judgments."""

import json
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed.copies import multiply_run
from benchmarks.speed.measure import cost_of
from tests.support.streams import Traffic, Year

_MONITOR = (
    "-m judgeaudit monitor scores.csv --human human.csv --items items.csv --period time --every week --html r.html"
)


_RUBRIC = {"name": "r", "criteria": [{"name": "correct", "question": "Is it?", "scale": {"type": "binary"}}]}
_SCORE = "-m judgeaudit score items.jsonl --rubric rubric.yaml --judge mock --run run.db"
_MONITOR_RUN = "-m judgeaudit monitor run.db --human human.csv --html r.html"
_SCORED, _COPIES, _ONE_LABELLED_IN = 10_000, 100, 200


def write_run(folder):
    """Write a run file with a year's million answers of about 300 characters, and labels for 5,000 of them."""
    chance = random.Random(0)
    (folder / "rubric.yaml").write_text(json.dumps(_RUBRIC))
    with (folder / "items.jsonl").open("w") as items, (folder / "human.csv").open("w") as labels:
        print("id,correct", file=labels)
        for n in range(_SCORED):
            quality, time = chance.random(), datetime(2025, 1, 6) + timedelta(seconds=n * 364 * 86_400 // _SCORED)
            texts = {"input": f"Question {n}?", "output": f"Answer {n}. " + "word " * chance.randint(10, 110)}
            print(json.dumps({"id": f"a{n}", **texts, "mock_quality": quality, "time": time.isoformat()}), file=items)
            if n % (_ONE_LABELLED_IN // _COPIES) == 0:
                print(f"a{n},{round(quality)}", file=labels)
    cost_of(*_SCORE.split(), folder=folder)
    multiply_run(folder / "run.db", _COPIES)


def scale():
    rows = []
    for criteria in (4, 1):
        for judgments in (100_000, 1_000_000):
            year = Year(Traffic(answers=-(-judgments // (52 * criteria)), criteria=criteria))
            with tempfile.TemporaryDirectory() as folder:
                year.write(Path(folder))
                rows.append(["CSV", criteria, f"{judgments:,}", *_cost(_MONITOR, folder)])
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder))
        rows.append(["Run file", 1, f"{_SCORED * _COPIES:,}", *_cost(_MONITOR_RUN, folder)])
    print_table("A year, by the week", ["Input", "Criteria", "Judgments", "CPU seconds", "Peak MB"], rows)


def _cost(command, folder):
    cost = cost_of(*command.split(), folder=folder)
    return f"{cost.cpu_seconds:.1f}", f"{cost.megabytes:.0f}"
