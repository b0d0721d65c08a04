"""python -m benchmarks.audit_advice [--seed N] [--datasets N]: does an open audit ask for the right number of labels?

Each dataset is labelled on, to find the number from which the gates stay settled.
"""

import argparse
import itertools
import sys
from dataclasses import replace

import numpy as np

from benchmarks.coverage.worlds import FIVE, HALF, MOSTLY, World
from benchmarks.label_advice import DRAWS, STEP, cells
from benchmarks.markdown import print_table
from benchmarks.panels import panel_of
from judgeaudit.audit.checks.agreement import gates_on
from judgeaudit.audit.rules.gates import labels_needed, scarce_class
from judgeaudit.stats.estimate import Confidence

MOST = 3200
# The world, the range of the judge's noise, which puts it on either side of the gates, and the labels in hand.
SCENARIOS = {
    "50% pass, from 50 labels": (World(HALF), (0.2, 1.0), 50),
    "50% pass, from 150 labels": (World(HALF), (0.2, 1.0), 150),
    "90% pass, from 150 labels": (World(MOSTLY), (0.1, 0.8), 150),
    "1-5, from 50 labels": (World(FIVE), (0.4, 1.3), 50),
}


def is_open(gates):
    statuses = {gate.status for gate in gates}
    return "open" in statuses and "missed" not in statuses


def ratio(world, noises, start, seed):
    """Labels in all, asked for over needed. None where the audit is settled, or names no number of labels."""
    noise = np.random.default_rng(seed).uniform(*noises)
    panel = panel_of(replace(world, noise=noise).draw(MOST, Confidence(seed=seed, draws=DRAWS)))

    def gates(labels):
        return gates_on(panel.labelled[np.arange(MOST) < labels], panel.criterion)

    first = gates(start)
    if not is_open(first) or scarce_class(first) or (more := labels_needed(first, start).count) is None:
        return None
    needed = MOST
    for size in sorted({min(MOST, round(start * STEP**step)) for step in range(1, 40)}, reverse=True):
        if is_open(gates(size)):
            break
        needed = size
    return (start + more) / needed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit_advice")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--datasets", type=int, default=100)
    options, found = parser.parse_args(), {}
    for name, scenario in SCENARIOS.items():
        ratios = filter(None, (ratio(*scenario, seed) for seed in itertools.count(options.seed)))
        found[name] = np.array(list(itertools.islice(ratios, options.datasets)))
    print_table(
        "Labels asked for / labels that settled it: median (quartiles)",
        ["Scenario", "Advice", "Within 2x"],
        [[name, *cells(each)] for name, each in found.items()],
    )
    return not all(0.5 <= np.median(each) <= 2 for each in found.values())


if __name__ == "__main__":
    sys.exit(main())
