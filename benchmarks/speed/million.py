"""The audit and the export of a million judgments. The earlier version writes the run file, so both can read it."""

import json
import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed.copies import copy_of, multiply_run
from benchmarks.speed.scale import AUDIT, SCORE, write_inputs

ITEMS, COPIES, REPEATS = 10_000, 10, 5
WORK = {
    "Audit, from the run file": f"{AUDIT} run.db",
    "Export": "export run.db --out scores.csv",
    "Audit, from CSV": f"{AUDIT} scores.csv --items items.jsonl --rubric rubric.yaml",
}


def multiply_inputs(folder):
    items = [json.loads(line) for line in (folder / "items.jsonl").read_text().splitlines()]
    _, *labels = (line.split(",", 1) for line in (folder / "labels.csv").read_text().splitlines())
    with (folder / "items.jsonl").open("a") as more_items, (folder / "labels.csv").open("a") as more_labels:
        for number in range(1, COPIES):
            more_items.writelines(f"{json.dumps(copy_of(item, number))}\n" for item in items)
            more_labels.writelines(f"{item_id}-{number},{rest}\n" for item_id, rest in labels)
    multiply_run(folder / "run.db", COPIES)


def costs_of(version, folder):
    version.start_up(folder)  # compiles its modules
    (folder / "scores.csv").unlink(missing_ok=True)
    for command in WORK.values():
        (folder / "report.html").unlink(missing_ok=True)
        yield version.run(*command.split(), folder=folder)


def main(earlier, today):
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name), ITEMS)
        earlier.run(*SCORE.split(), REPEATS, folder=folder)
        multiply_inputs(folder)
        before, now = list(costs_of(earlier, folder)), list(costs_of(today, folder))
    rows = [
        [
            work,
            *(f"{old.cpu_seconds:.1f}", f"{new.cpu_seconds:.1f}", f"{new.cpu_seconds / old.cpu_seconds:.2f}"),
            *(f"{old.megabytes:.0f}", f"{new.megabytes:.0f}"),
        ]
        for work, old, new in zip(WORK, before, now, strict=True)
    ]
    print_table(
        "A million judgments", ["Work", "CPU seconds, earlier", "Now", "Ratio", "Peak MB, earlier", "Now"], rows
    )
