"""python -m benchmarks.comparisons: the coverage of a paired difference, and false winners among equal variants."""

import sys

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit.stats import paired
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Sample

SIZES, DATASETS, JUDGED, FLOOR, MOST_WRONG = (30, 100, 300), 1000, 1000, 0.93, 0.05
PASS_FAIL, ONE_TO_FIVE = [-0.8], [-2.2, -1.6, -0.8, 0.2]


def two_systems(random, n, cuts, group_size=1):
    """People's and the judge's scores, a row a system. The candidate is a little better, and is favoured too."""
    lead = np.repeat(random.normal(0, 0.5, n // group_size), group_size)
    quality = random.normal(0, 0.8, n) + random.normal(0, 0.5, (2, n)) + [[0], [1]] * (0.15 + lead)
    seen = quality + random.normal(0, 0.3, (2, n)) + [[0], [0.3]]
    return (np.digitize(each, cuts).astype(float) for each in (quality, seen))


def difference(random, n, confidence, cuts, group_size=1, labels=None):
    if labels is None:
        human, _ = two_systems(random, n, cuts, group_size)
        return paired.paired_test(human[1] - human[0], len(cuts), Sample(confidence, np.arange(n) // group_size))
    human, judge = two_systems(random, JUDGED, cuts)
    if labels == "stratified":
        strata = judge.astype(np.int64)
        chosen = [evenly_by_stratum(random, own, n) for own in strata]
    else:
        strata, chosen = (None, None), np.array([random.permutation(JUDGED) < n for _ in range(2)])
    labelled = np.where(chosen[0] if labels == "same" else chosen, human, np.nan)
    baseline, candidate = map(Side, judge, labelled, strata)
    return corrected_test(baseline, candidate, (0, len(cuts)), Sample(confidence))


def evenly_by_stratum(random, strata, n):
    """An even draw: each stratum in turn, while it lasts."""
    turn = np.empty(len(strata))
    for stratum in np.unique(strata):
        turn[strata == stratum] = random.permutation(np.sum(strata == stratum))
    return np.argsort(np.argsort(turn, kind="stable")) < n


SCENARIOS = {
    f"{scale}, {name}": {"cuts": cuts, **options}
    for scale, cuts in (("pass/fail", PASS_FAIL), ("1-5", ONE_TO_FIVE))
    for name, options in {
        "paired": {},
        "groups of 5": {"group_size": 5},
        "corrected, labels on the same cases": {"labels": "same"},
        "corrected, labels on different cases": {"labels": "apart"},
        "corrected, stratified labels": {"labels": "stratified"},
    }.items()
}


def coverage(scenario, n, datasets=DATASETS):
    random = np.random.default_rng(n)
    human, _ = two_systems(random, 1_000_000, scenario["cuts"])
    found = (difference(random, n, Confidence(seed=seed, draws=1000), **scenario) for seed in range(datasets))
    _, low, high = np.array([each.difference.numbers for each in found]).T
    truth = np.mean(human[1] - human[0])
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low)


def false_winners(n, datasets=DATASETS, variants=20):
    random, found = np.random.default_rng(n), 0
    for _ in range(datasets):
        baseline, *others = random.normal(0, 0.8, n) + random.normal(0, 0.5, (variants + 1, n)) > -0.6
        tallies = [(int((other & ~baseline).sum()), int((baseline & ~other).sum())) for other in others]
        adjusted = paired.holm([paired.mcnemar(*tally) for tally in tallies])
        found += any(p < 0.05 and wins > losses for p, (wins, losses) in zip(adjusted, tallies, strict=True))
    return found / datasets


def main():
    cells = {name: [coverage(scenario, n) for n in SIZES] for name, scenario in SCENARIOS.items()}
    winners = [false_winners(n) for n in SIZES]
    rows = [[name, *(f"{share * 100:.1f} / {width:.3f}" for share, width in row)] for name, row in cells.items()]
    rows.append(["false winner among 20 equal variants", *(f"{share:.1%}" for share in winners)])
    print_table("Coverage % / mean width", ["Scenario", *SIZES], rows)
    return bool(min(share for row in cells.values() for share, _ in row) < FLOOR or max(winners) > MOST_WRONG)


if __name__ == "__main__":
    sys.exit(main())
