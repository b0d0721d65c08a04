"""python -m benchmarks.layouts [--runs N]: whether `compare` covers the truth on pairs and in A/B tests.

Each world is run with a true difference, for coverage, and with none, for false winners. All labels are simulated.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmarks.markdown import print_table
from judgeaudit import compare_systems

SIZES = (30, 100, 300)


def rubric(scale):
    return {"name": "simulated", "criteria": [{"name": "q", "question": "Good?", "scale": scale}]}


@dataclass(frozen=True)
class World:
    """An answer has a hidden quality. People see it as it is, and the judge sees it through noise and its biases."""

    favour: float = 0.0
    """What the judge adds to the quality of the candidate's answers."""
    slot: float = 0.0
    """What it adds to the answer that is shown first."""
    group_size: int = 1
    failed: float = 0.0
    levels: int = 2
    mean: float = 0.5
    candidate_share: float = 0.5
    size: int = 600

    def noise(self, random):
        """Return standard normal values, of whose variance a group shares a half."""
        if self.group_size == 1:
            return random.normal(size=self.size)
        shared = np.repeat(random.normal(size=self.size // self.group_size), self.group_size)
        return (shared + random.normal(size=self.size)) / np.sqrt(2)

    def tables(self, random, judged, people, labels, columns):
        is_lost, labelled = random.random(self.size) < self.failed, random.choice(self.size, labels, replace=False)
        items = [
            {"id": str(n), "group": f"g{n // self.group_size}", **{name: own[n] for name, own in columns.items()}}
            for n in range(self.size)
        ]
        scores = [{"id": str(n), "score": None if is_lost[n] else judged[n]} for n in range(self.size)]
        return scores, {"items": items, "human": [{"id": str(n), "score": people[n]} for n in labelled]}


def pairs(random, world, gain, labels):
    """Return a comparison of pairs, and the candidate's true share of wins less its share of losses."""
    lead, tie = gain + world.noise(random), 0.3
    is_first = random.random(world.size) < (0.8 if world.slot else 0.5)
    seen = lead + world.favour + world.slot * np.where(is_first, 1, -1) + 0.5 * world.noise(random)

    def verdicts(leads):
        return np.where(abs(leads) < tie, "tie", np.where((leads > 0) == is_first, "A", "B")).tolist()

    names = {
        "system_a": np.where(is_first, "new", "old").tolist(),
        "system_b": np.where(is_first, "old", "new").tolist(),
    }
    scores, given = world.tables(random, verdicts(seen), verdicts(lead), labels, names)
    result = compare_systems(scores, baseline="old", rubric=rubric({"type": "pairwise"}), examples=0, **given)
    return result, stats.norm.cdf(gain - tie) - stats.norm.cdf(-tie - gain)


def unpaired(random, world, gain, labels):
    """Return a comparison of an A/B test, in which whole groups go to one system, and the true difference."""
    is_new = np.repeat(random.random(world.size // world.group_size) < world.candidate_share, world.group_size)
    quality = world.mean + gain * is_new + world.noise(random)
    edges = np.array([0.0]) if world.levels == 2 else np.array([-1.5, -0.5, 0.5, 1.5])
    seen = quality + world.favour * is_new + 0.5 * world.noise(random)
    judged, people = ((np.digitize(each, edges) + (world.levels > 2)).tolist() for each in (seen, quality))
    scores, given = world.tables(random, judged, people, labels, {"system": np.where(is_new, "new", "old").tolist()})
    scale = {"type": "binary"} if world.levels == 2 else {"type": "ordinal", "min": 1, "max": 5}
    result = compare_systems(scores, baseline="old", unpaired=True, rubric=rubric(scale), examples=0, **given)
    return result, (stats.norm.sf(edges - world.mean - gain) - stats.norm.sf(edges - world.mean)).sum()


WORLDS = {
    "Pairs, a fair judge": (pairs, World()),
    "Pairs, it favours the candidate": (pairs, World(favour=0.6)),
    "Pairs, it likes the first slot, which the candidate mostly has": (pairs, World(slot=0.6)),
    "Pairs, favoured, groups of 5 and 2% failed": (pairs, World(favour=0.6, group_size=5, failed=0.02)),
    "A/B, a fair judge": (unpaired, World()),
    "A/B, it favours the candidate": (unpaired, World(favour=0.6)),
    "A/B, favoured, 93% pass and a fifth of the traffic": (unpaired, World(favour=0.6, mean=1.5, candidate_share=0.2)),
    "A/B, favoured, 1 to 5, groups of 5 and 2% failed": (unpaired, World(0.6, levels=5, group_size=5, failed=0.02)),
}


def rates(name, labels, runs, seed=0):
    """Return how often the corrected interval covers the truth, and how often an equal candidate ships."""
    simulate, world = WORLDS[name]
    random, covered, shipped = np.random.default_rng([seed, labels]), [], []
    for run in range(runs):
        result, truth = simulate(random, world, 0.3 * (run % 2), labels)
        if (corrected := result.comparisons[0].corrected).defined:
            covered.append(corrected.low <= truth <= corrected.high)
        if not run % 2:
            shipped.append(result.decision.verdict == "ship")
    return np.mean(covered), np.mean(shipped)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    rows = []
    for name in WORLDS:
        found = [rates(name, labels, runs) for labels in SIZES]
        rows.append([name, *(f"{covered:.1%}" for covered, _ in found), f"{max(ships for _, ships in found):.1%}"])
    print_table(
        "Pairs and A/B tests",
        ["World", *(f"Covers at {size} labels" for size in SIZES), "An equal candidate ships"],
        rows,
    )
