"""python -m benchmarks.label_advice [--seed N] [--datasets N]: is the advice on how many labels to add the right size?

Each dataset starts with too few labels for a verdict. It is then labelled on, as the advice says, to find the number
from which the verdict stays settled. Once every case is labelled, new ones are added. The comparison's advice is set
beside a plain power formula's. With JUDGEAUDIT_DATA set, NQ301 is measured too.
"""

import argparse
import csv
import itertools
import math
import os
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.comparisons import ONE_TO_FIVE, PASS_FAIL
from benchmarks.markdown import print_table
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.paired import cases_for_mean, holm
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.sizes import labels_to_settle, open_candidates

MOST = 6400
"""Labelling stops here. Larger numbers, advised or needed, all count as this one."""
STEP, DRAWS = math.sqrt(2), 1000


@dataclass(frozen=True)
class Scenario:
    cuts: tuple = tuple(PASS_FAIL)
    cases: int = 1000
    start: int = 50
    labels: str = "same"
    margin: float = 0.0
    systems: int = 2
    group_size: int = 1
    judge_noise: float = 0.3


FIVE = tuple(ONE_TO_FIVE)
SCENARIOS = {
    "pass/fail": Scenario(),
    "pass/fail, from 200 labelled": Scenario(start=200),
    "pass/fail, 150 cases": Scenario(cases=150),
    "pass/fail, noisy judge": Scenario(judge_noise=0.8),
    "pass/fail, margin 0.05": Scenario(margin=0.05),
    "pass/fail, 4 candidates": Scenario(systems=5),
    "pass/fail, groups of 5": Scenario(group_size=5),
    "pass/fail, labels on different cases": Scenario(labels="apart"),
    "pass/fail, stratified labels": Scenario(labels="stratified"),
    "1-5": Scenario(cuts=FIVE),
    "1-5, margin 0.1": Scenario(cuts=FIVE, margin=0.1),
    "1-5, stratified labels": Scenario(cuts=FIVE, labels="stratified"),
}


def simulated(random, scenario):
    """People's and the judge's scores, a row a system. Each candidate has a lead, and a favour, of its own."""
    shape = scenario.systems, MOST
    lead, favour = random.normal(0, [[[0.2]], [[0.12]]], (2, scenario.systems, 1))
    by_group = random.normal(0, 0.35, (scenario.systems, MOST // scenario.group_size))
    quality = (
        random.normal(0, 0.8, MOST) + random.normal(0, 0.5, shape) + by_group.repeat(scenario.group_size, 1) + lead
    )
    seen = quality + random.normal(0, scenario.judge_noise, shape) + favour
    return [np.digitize(each, scenario.cuts).astype(float) for each in (quality, seen)]


class Labelling:
    """One dataset, and the order in which its answers get their labels."""

    def __init__(self, random, scenario, human, judge):
        self.scenario, self.human, self.judge = scenario, human, judge
        self.confidence = Confidence(seed=int(random.integers(5)), draws=DRAWS)
        cases, systems = scenario.cases, range(scenario.systems)
        if scenario.labels == "stratified":
            self.turns = np.array([self._evenly(random, own[:cases]) for own in judge])
        else:
            self.turns = np.tile(random.permutation(cases), (scenario.systems, 1))
        self.first = self.turns < scenario.start
        if scenario.labels == "apart":
            # `sample --paired` completes these cases before it draws others.
            turn = self.turns[0]
            self.first = np.array(
                [(turn < scenario.start * len(systems)) & (turn % len(systems) == s) for s in systems]
            )

    @staticmethod
    def _evenly(random, strata):
        turn = np.empty(len(strata))
        for stratum in np.unique(strata):
            turn[strata == stratum] = random.permutation(np.sum(strata == stratum))
        return np.argsort(np.argsort(turn, kind="stable"))

    def at(self, labelled):
        """The systems' sides, the sample and each candidate's test, with so many cases labelled."""
        scenario, cases = self.scenario, max(labelled, self.scenario.cases)
        chosen = self.first if labelled == scenario.start else self.first | (self.turns < labelled)
        human = self.human[:, :cases] if labelled >= scenario.cases else np.where(chosen, self.human[:, :cases], np.nan)
        sides = [
            Side(judge, labels, judge.astype(np.int64) if scenario.labels == "stratified" else None)
            for judge, labels in zip(self.judge[:, :cases], human, strict=True)
        ]
        groups = np.arange(cases) // scenario.group_size if scenario.group_size > 1 else None
        sample = Sample(self.confidence, groups)
        return sides, sample, [corrected_test(sides[0], each, (0, len(scenario.cuts)), sample) for each in sides[1:]]

    def is_open(self, tests):
        """Of the first candidate."""
        margin = self.scenario.margin
        is_sure = holm([each.p_value for each in tests])[0] < 2 * self.confidence.tail
        return not (is_sure or (margin and tests[0].difference.above(-margin)))

    def settled_from(self):
        start = self.scenario.start
        sizes = sorted({min(MOST, round(start * STEP**step)) for step in range(1, 40)})
        needed = MOST
        for size in reversed(sizes):
            if self.is_open(self.at(size)[2]):
                break
            needed = size
        return needed

    def measured(self):
        """The advice, the power formula's, and what settled it. None where there was a verdict from the start."""
        scenario, (sides, sample, tests) = self.scenario, self.at(self.scenario.start)
        if not self.is_open(tests):
            return None
        found = tests[0].difference
        left = open_candidates(tests[0].p_value, [each.p_value for each in tests], self.confidence)
        advice = labels_to_settle(
            *sides[:2], found, sample, width=len(scenario.cuts), margin=scenario.margin, tests=left
        )
        sd = (found.upper - found.lower) / 2 / self.confidence.z * math.sqrt(found.n)
        by_power = cases_for_mean(sd, max(abs(found.point + scenario.margin), 1e-6), self.confidence)
        return min(advice or MOST, MOST), min(max(by_power, found.n + 1), MOST), self.settled_from()


def simulated_labellings(scenario, seed):
    random = np.random.default_rng(seed)
    while True:
        yield Labelling(random, scenario, *simulated(random, scenario))


def nq301_labellings(folder, seed, margin):
    """Any two systems under either judge. Cases past the real ones are drawn from those again."""
    scores = defaultdict(lambda: defaultdict(list))
    for name in ("human", "judge"):
        with (folder / "nq301" / f"{name}.csv").open() as file:
            for row in csv.DictReader(file):
                if row["score"]:
                    system, case = row["id"].rsplit("-", 1)
                    scores[row.get("judge", "human"), system][case].append(float(row["score"]))
    judges, systems = sorted({judge for judge, _ in scores} - {"human"}), sorted({system for _, system in scores})
    random = np.random.default_rng(seed)
    while True:
        judge, pair = random.choice(judges), random.choice(systems, 2, replace=False)
        columns = [scores[source, system] for source in ("human", judge) for system in pair]
        cases = sorted(set.intersection(*map(set, columns)))
        table = np.array([[np.mean(column[case]) for case in cases] for column in columns])
        table = np.hstack([table, random.choice(table, MOST - len(cases), axis=1)])
        yield Labelling(random, Scenario(cases=len(cases), margin=margin), table[:2], table[2:])


def ratios(labellings, datasets):
    """Asked for over needed: a row for the advice and one for the power formula."""
    measured = itertools.islice(filter(None, (each.measured() for each in labellings)), datasets)
    advice, by_power, needed = np.array(list(measured)).T
    return np.array([advice, by_power]) / needed


def cells(ratio):
    low, median, high = np.quantile(ratio, [0.25, 0.5, 0.75])
    return [f"{median:.2f} ({low:.2f} to {high:.2f})", f"{np.mean((ratio >= 0.5) & (ratio <= 2)):.0%}"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.label_advice")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--datasets", type=int, default=100)
    options = parser.parse_args()
    sources = {
        name: simulated_labellings(scenario, options.seed + number)
        for number, (name, scenario) in enumerate(SCENARIOS.items())
    }
    if folder := os.environ.get("JUDGEAUDIT_DATA"):
        sources["NQ301"] = nq301_labellings(Path(folder), options.seed, margin=0.0)
        sources["NQ301, margin 0.05"] = nq301_labellings(Path(folder), options.seed, margin=0.05)
    found = {name: ratios(labellings, options.datasets) for name, labellings in sources.items()}
    print_table(
        "Labels asked for / labels that settled it: median (quartiles)",
        ["Scenario", "Advice", "Within 2x", "Power formula", "Within 2x"],
        [[name, *cells(advice), *cells(by_power)] for name, (advice, by_power) in found.items()],
    )
    return not all(0.5 <= np.median(advice) <= 2 for advice, _ in found.values())


if __name__ == "__main__":
    sys.exit(main())
