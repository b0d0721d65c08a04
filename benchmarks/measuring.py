"""python -m benchmarks.measuring [coverage | narrowing | many | cost] [DATASETS]: checks `measure` as users call it."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.markdown import print_table
from tests.support.measured import World
from tests.support.tables import write

SIZES, FLOOR, MOST_WRONG = (30, 100, 300), 0.93, 0.05
ANSWERS = 600
WORLDS = {
    "a lenient judge": {},
    "a judge that favours one of two systems": {"rates": (0.7, 0.7), "bias": (-0.2, 0.9)},
    "scores from 1 to 5": {"five": True},
    "groups of 10": {"group_size": 10},
    "95% pass": {"rates": (0.95,)},
    "a stratified sheet": {},
    "a fifth of the worst answers' calls fail": {"failing": 0.2},
}


def labels_in(world, name, n):
    return world.sheet(n, stratify=True) if "stratified" in name else world.labels(n)


def covered(name, n, datasets):
    """Return the shares of intervals that hold the truth, and of floors at the truth that are met, and the width."""
    found = []
    for seed in range(datasets):
        world = World(1000 * n + seed, ANSWERS, **WORLDS[name])
        truth = world.truths[0]
        for row in world.measure(labels_in(world, name, n), at_least={"quality": truth}, seed=seed).scores:
            _, low, high = row.corrected.numbers
            found.append((row.corrected.defined, low <= truth <= high, row.verdict == "met", high - low))
    defined, holds, met, width = np.array(found, dtype=float).T
    return holds[defined > 0].mean(), met.mean(), np.nanmean(width), 1 - defined.mean()


def coverage(datasets=200):
    cells = {name: [covered(name, n, datasets) for n in SIZES] for name in WORLDS}
    rows = [
        [name, *(f"{share * 100:.1f} / {met * 100:.1f} / {width:.3f}" for share, met, width, _ in row)]
        for name, row in cells.items()
    ]
    print_table("Coverage % / false met % / mean width", ["World", *SIZES], rows)
    share, met, _, withheld = np.array(list(cells.values())).reshape(-1, 4).T
    print(f"No corrected score was given for {withheld.mean():.1%} of these honest draws.\n")
    return share.min() < FLOOR or met.max() > MOST_WRONG


def kept_promise(name, n, seed):
    """Label as many more answers as it says, and return the interval's width over the one that it promised."""
    world = World(seed, 2 * ANSWERS, **WORLDS[name])
    first = labels_in(world, name, n)
    promise = world.measure(first).scores[0].narrowing
    if promise is None or promise.buy != "labels":
        return np.nan
    more = world.sheet(promise.count * len(world.systems), first)
    _, low, high = (
        world.measure([*first, *more] if "stratified" in name else first + world.label(map(world.id_of, more)))
        .scores[0]
        .corrected.numbers
    )
    return (high - low) / promise.width


def narrowing(datasets=30):
    cells = {name: [[kept_promise(name, n, seed) for seed in range(datasets)] for n in SIZES] for name in WORLDS}
    spreads = {name: np.nanpercentile(own, [50, 10, 90], axis=1).T for name, own in cells.items()}
    rows = [[name, *("{:.2f} ({:.2f} to {:.2f})".format(*each) for each in own)] for name, own in spreads.items()]
    print_table("Width reached over width promised: median (10th to 90th percentile)", ["World", *SIZES], rows)
    return max(own[:, 0].max() for own in spreads.values()) > 1.2


def many(datasets=400, systems=12):
    """Every system is exactly at the floor, so any `missed` is false."""
    worlds = (World(seed, 200, rates=(0.8,) * systems) for seed in range(datasets))
    missed = np.mean([each.measure(each.labels(100), at_least={"quality": 0.8}).verdict == "missed" for each in worlds])
    print(f"With {systems} systems at the floor, the gate says missed {missed:.1%} of the time.\n")
    return missed > MOST_WRONG


def used_by(*words):
    """Return the CPU seconds and peak megabytes of one command."""
    process = subprocess.Popen([sys.executable, "-m", "judgeaudit", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cost(runs=2):
    rows, is_dearer = [], False
    for systems in (1, 10):
        world = World(0, 100_000 // systems, rates=(0.8,) * systems, failing=0.04)
        topics = world.random.choice(list("abcde"), len(world.items))
        with TemporaryDirectory() as folder:
            items = [item | {"topic": topic} for item, topic in zip(world.items, topics, strict=True)]
            tables = {"scores": world.scores, "items": items, "labels": world.labels(1000 // systems)}
            scores, items, labels = (write(Path(folder, f"{name}.csv"), own) for name, own in tables.items())
            inputs = scores, "--items", items, "--human", labels
            commands = ("audit", *inputs), ("measure", *inputs, "--at-least", "score=0.8")
            audit, measure = (np.min([used_by(*words) for _ in range(runs)], axis=0) for words in commands)
        rows.append([systems, *("{:.1f} s, {:.0f} MB".format(*each) for each in (audit, measure))])
        is_dearer |= bool((measure > 1.02 * audit).any())
    print_table("CPU and memory on 100,000 answers with 1,000 labels", ["Systems", "audit", "measure"], rows)
    return is_dearer


def main(part=None, datasets=None):
    parts = {each.__name__: each for each in (coverage, narrowing, many, cost)}
    sizes = [int(datasets)] if datasets else []
    return max(bool(run(*sizes)) for name, run in parts.items() if part in (None, name))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
