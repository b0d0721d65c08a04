"""python -m benchmarks.tuning [search] [edits]: whether `tune` finds real gains, and what repeated edits can win."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge, tune_rubric
from judgeaudit.core.split import half_of
from tests.support.tunable import RUBRIC, answers, spec

SEEDS = int(os.environ.get("SEEDS", 100))
LABELS, EDITS = 300, 20
LEAST_FOUND, MOST_WRONG = 0.9, 0.05
JUDGES = {
    "learner": ("Learns three blind spots from examples", None, True),
    "gradual_learner": ("Errs less with each of its first eight examples", None, True),
    "restless_learner": ("As the first, but its other errors move with every edit", None, None),
    "reader": ("Learns three blind spots from a writer's guidance alone", "writer", None),
    "memoriser": ("Only memorises its examples", "writer", False),
    "reshuffler": ("Its errors only move with every edit", "writer", False),
}
"""Each with its writer, and whether it is to be found helped; None where no target is set."""


def over_seeds(trial, seeds=SEEDS):
    with ProcessPoolExecutor() as pool:
        return np.array(list(pool.map(trial, range(seeds), chunksize=5)))


def tuned(judge, writer, seed):
    items, labels = answers(LABELS, seed)
    with TemporaryDirectory() as folder:
        result = tune_rubric(items, RUBRIC, spec(judge), labels, Path(folder, "run.db"), writer=writer and spec(writer))
    (found,) = result.criteria
    return found.helped, found.before.value, found.after.value, result.requests


def search():
    rows, holds = [], True
    for judge, (description, writer, learns) in JUDGES.items():
        helped, before, after, requests = over_seeds(partial(tuned, judge, writer)).mean(axis=0)
        holds &= learns is None or (helped >= LEAST_FOUND if learns else helped <= MOST_WRONG)
        rows.append([description, f"{before:.2f}", f"{after:.2f}", f"{helped:.0%}", f"{requests:,.0f}"])
    print_table("Tuning", ["Scripted judge", "Before", "After", "`helped`", "Calls"], rows)
    return holds


def checks(error, labels, edits, seed):
    """Whether any edit is trusted on the test half: as the product allows for uses, and if each were the first."""
    random = np.random.default_rng(seed)
    ids = [each for each in (f"s{seed}a{n}" for n in range(labels)) if half_of(each, None) == "test"]
    truth = random.random(len(ids)) < 0.5
    human = [{"id": each, "score": bool(good)} for each, good in zip(ids, truth, strict=True)]

    def is_trusted(wrong, use):
        history = f'{{"format": 1, "scale": {{"type": "binary"}}, "test_use": {use}}}'
        scores = [
            {"id": each, "score": bool(said), "judge_history": history}
            for each, said in zip(ids, truth ^ wrong, strict=True)
        ]
        return audit_judge(scores, human, split="test").verdict == "trust"

    tries = [(use, random.random(len(ids)) < error) for use in range(1, edits + 1)]
    # With 19% wrong, kappa is at most 0.62, and no interval on so few labels clears 0.6.
    unallowed = [(use, wrong) for use, wrong in tries if wrong.mean() < 0.19 and is_trusted(wrong, 1)]
    return any(is_trusted(wrong, use) for use, wrong in unallowed), bool(unallowed)


def edits():
    rows, holds = [], True
    for labels in (300, 1000):
        allowed, unallowed = over_seeds(partial(checks, 0.201, labels, EDITS), 5 * SEEDS).mean(axis=0)
        holds &= allowed <= MOST_WRONG
        rows.append([f"{labels:,}", f"{allowed:.1%}", f"{unallowed:.1%}"])
    print_table(f"Any trust in {EDITS} edits", ["Labels", "With `--split test`", "If each were the first"], rows)
    return holds


if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    parts = {"search": search, "edits": edits}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419
