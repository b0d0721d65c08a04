"""Time and peak memory of the installed command on large runs of the mock: two criteria, a tenth labelled twice."""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed.measure import seconds_and_megabytes

SCALES = {"correct": {"type": "binary"}, "complete": {"type": "ordinal", "min": 1, "max": 5}}
RUBRIC = {
    "name": "r",
    "criteria": [{"name": name, "question": "Is it?", "scale": each} for name, each in SCALES.items()],
}
SCORE = "score items.jsonl --rubric rubric.yaml --judge mock --run run.db --repeats"
AUDIT = "audit --human labels.csv --by system --html report.html"


def write_inputs(folder, size):
    chance = random.Random(0)
    (folder / "rubric.yaml").write_text(json.dumps(RUBRIC))
    with (folder / "items.jsonl").open("w") as items, (folder / "labels.csv").open("w") as labels:
        print("id,rater,correct,complete", file=labels)
        for n in range(size):
            quality, answer = chance.random(), f"Answer {n}. " + "word " * chance.randint(10, 110)
            item = {"id": f"item-{n}", "input": f"Question {n // 4}?", "output": answer, "mock_quality": quality}
            print(json.dumps(item | {"group": n // 4, "system": f"s{n % 4}"}), file=items)
            for rater in "ab" if n < size / 10 else "":
                seen = min(1, max(0, chance.gauss(quality, 0.08)))
                print(f"item-{n},{rater},{round(seen)},{round(1 + 4 * seen)}", file=labels)


def measure(folder, size):
    def run(work, judgments, command):
        seconds, megabytes = seconds_and_megabytes("-m", "judgeaudit", *command.split(), folder=folder)
        return [work, f"{size:,}", f"{judgments:,}", f"{seconds:.1f}", f"{megabytes:.0f}"]

    write_inputs(folder, size)
    return [
        run("score", 2 * size, f"{SCORE} 1"),
        run("score, four more repeats", 8 * size, f"{SCORE} 5"),
        run("audit, from the run file", 10 * size, f"{AUDIT} run.db"),
        run("export", 10 * size, "export run.db --out scores.csv"),
        run("audit, from CSV", 10 * size, f"{AUDIT} scores.csv --items items.jsonl --rubric rubric.yaml"),
    ]


def main():
    rows = []
    for size in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(Path(folder), size)
    print_table(
        "Large runs", ["Work", "Items", "Judgments", "Seconds", "Peak MB"], sorted(rows, key=lambda row: row[0])
    )
