"""python -m benchmarks.best_of: the coverage of best-of's figures by the people, from a stratified sheet."""

import sys

import numpy as np

from benchmarks.comparisons import FLOOR, evenly_by_stratum
from benchmarks.markdown import print_table
from judgeaudit.compare.best_of import compare_best_of
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Binary
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.designs import Stratified
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Confidence

SIZES, DATASETS, CASES, ATTEMPTS = (100, 300, 900), 400, 600, 3
RUBRIC = Rubric(name="simulated", criteria=[Criterion(name="right", question="Right?", scale=Binary())])
ITEMS = {f"{n:04}": Item(id=f"{n:04}", case=str(n // ATTEMPTS)) for n in range(CASES * ATTEMPTS)}


def attempts(random, cases):
    """Whether each is right, and whether the judge passes it. A row a case."""
    right = random.random((cases, ATTEMPTS)) < random.uniform(0.3, 1, (cases, 1))
    return right, random.random(right.shape) < np.where(right, 0.95, 0.4)


def true_figures():
    right, passed = attempts(np.random.default_rng(0), 1_000_000)
    picked = np.take_along_axis(right, passed.argmax(axis=1, keepdims=True), axis=1)
    gain, claimed = picked.mean() - right.mean(), passed.any(axis=1).mean() - passed.mean()
    figures = {"one_attempt": right.mean(), "oracle": right.any(axis=1).mean(), "judge_pick": picked.mean()}
    return figures | {"gain": gain, "overstated_by": claimed - gain, "real_share": gain / claimed}


def estimates(labels, seed):
    random = np.random.default_rng([labels, seed])
    right, passed = (each.ravel() for each in attempts(random, CASES))
    by_judge, by_people = (
        Ratings.from_rows(Rating(item, "right", "one", float(value)) for item, value in zip(ITEMS, side, strict=True))
        for side in (passed, right)
    )
    drawn = Labels.of(by_people[evenly_by_stratum(random, passed, labels)], Stratified())
    settings = Settings(confidence=Confidence(seed=seed, draws=1000))
    (found,) = compare_best_of(Evidence(Scores(by_judge, RUBRIC, ITEMS), drawn, settings), ATTEMPTS).selections
    return dict(found.by_human) | dict(found.claim)


def main():
    truths, rows, lowest = true_figures(), {}, 1
    for labels in SIZES:
        found = [estimates(labels, seed) for seed in range(DATASETS)]
        for name, truth in truths.items():
            _, low, high = np.array([each[name].numbers for each in found if each[name].defined]).T
            covered = np.mean((low <= truth) & (truth <= high))
            rows.setdefault(name, []).append(f"{covered * 100:.1f} / {np.mean(high - low):.3f}")
            lowest = min(lowest, covered)
    print_table("Coverage % / mean width", ["Figure", *SIZES], [[f"`{name}`", *row] for name, row in rows.items()])
    return int(lowest < FLOOR)


if __name__ == "__main__":
    sys.exit(main())
