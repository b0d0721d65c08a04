"""The share of nq301 that can be decided with at most 15% wrong."""

import os

from benchmarks.calibration.trial import drawn, in_parallel, public, share_of, trial
from benchmarks.markdown import print_table

TRIALS, MAX_ERROR = int(os.environ.get("TRIALS", 100)), 0.15
DRAWN = {
    "Taken as independent": (False, False),
    "Grouped by question": (True, False),
    "Whole questions drawn": (True, True),
}


def one(how, size, seed):
    grouped, whole_groups = DRAWN[how]
    scores, labels = public("nq301", "correct", grouped)
    return trial(scores, labels, drawn(scores, labels, size, seed, whole_groups), seed, MAX_ERROR)


def main():
    rows, holds = [], True
    for how in DRAWN:
        for size in (200, 400):
            found = in_parallel(one, [(how, size, seed) for seed in range(TRIALS)])
            rates = [
                share_of(found, lambda each, name=name: getattr(each, name)) for name in ("share", "broken", "covered")
            ]
            holds &= rates[1] <= 0.05
            rows.append([how, size, *(f"{rate:.0%}" for rate in rates)])
    print_table("Routing on nq301", ["Answers", "Labels", "Share decided", "Promise broken", "`after` covers"], rows)
    return holds
