"""How the CPU time of the whole `audit` command grows with ten times the criteria, the judges or the labels."""

import json
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.speed.versions import current

ROUNDS, RATERS, SYSTEMS = 3, 2, 4
AUDIT = "audit judge.csv --human human.csv --items items.jsonl --rubric rubric.yaml"


class StudySize(NamedTuple):
    criteria: int = 3
    judges: int = 3
    labels: int = 1000
    """Answers, each labelled by every rater and scored by every judge."""


def write_study(folder, size):
    random, names = np.random.default_rng(0), [f"c{n}" for n in range(size.criteria)]
    scale = {"type": "ordinal", "min": 1, "max": 5}
    rubric = {"name": "r", "criteria": [{"name": name, "question": "Is it?", "scale": scale} for name in names]}
    (folder / "rubric.yaml").write_text(json.dumps(rubric))
    with (folder / "items.jsonl").open("w") as items:
        for n, words in enumerate(random.integers(10, 110, size.labels)):
            item = {"id": n, "output": "word " * words, "group": n // SYSTEMS, "system": f"s{n % SYSTEMS}"}
            print(json.dumps(item), file=items)
    quality = random.normal(3, 0.7, (size.labels, 1)) + random.normal(0, 0.7, (size.labels, size.criteria))
    for file, who, sources in (("judge.csv", "judge", size.judges), ("human.csv", "rater", RATERS)):
        with (folder / file).open("w") as table:
            print("id", who, *names, sep=",", file=table)
            for source in range(sources):
                for n, scores in enumerate(random.normal(quality, 0.6).round().clip(1, 5).astype(int)):
                    print(n, f"{who}-{source}", *scores, sep=",", file=table)


def median_cpu_seconds(work):
    return statistics.median(work().cpu_seconds for _ in range(ROUNDS))


def main():
    usual = StudySize()
    with current() as version, tempfile.TemporaryDirectory() as folder:

        def seconds_for(size):
            write_study(Path(folder), size)
            return median_cpu_seconds(lambda: version.run(*AUDIT.split(), folder=folder))

        before, start_up = seconds_for(usual), median_cpu_seconds(lambda: version.start_up(folder))
        rows = []
        for name, number in usual._asdict().items():
            after = seconds_for(usual._replace(**{name: 10 * number}))
            ratios = f"{after / before:.1f}", f"{(after - start_up) / (before - start_up):.1f}"
            rows.append([f"{number:,} to {10 * number:,} {name}", f"{before:.2f}", f"{after:.2f}", *ratios])
    print_table("Ten times the work", ["Change", "CPU seconds", "After", "Ratio", "Without start-up"], rows)
