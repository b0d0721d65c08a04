"""How often a judge is trusted from a random draw, from even bands and from `sample --stratify`.

Each run simulates 3,000 answers, draws a sheet in each way, fills it with the true labels and audits it.
Run `python -m benchmarks.traps.stratified_draws [--runs N]`.
"""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge, sample_for_labelling

ANSWERS = 3000
BINARY = {"scale": {"type": "binary"}}
FIVE = {"scale": {"type": "ordinal", "min": 1, "max": 5}, "pass_at": 3}


def pass_fail(passing, tpr, tnr):
    def simulate(random):
        good = random.random(ANSWERS) < passing
        return BINARY, good, random.random(ANSWERS) < np.where(good, tpr, 1 - tnr)

    return simulate


def one_to_five(slips):
    """Most answers get 4 or 5. The judge is one level off this often, and guesses on 2%."""

    def simulate(random):
        truth = random.choice([1, 2, 3, 4, 5], ANSWERS, p=[0.04, 0.08, 0.13, 0.3, 0.45])
        near = np.clip(truth + random.choice([-1, 0, 1], ANSWERS, p=[slips / 2, 1 - slips, slips / 2]), 1, 5)
        return FIVE, truth, np.where(random.random(ANSWERS) < 0.02, random.integers(1, 6, ANSWERS), near)

    return simulate


def failures_given_five(random):
    """The judge's misses all fall in the band that the draw gives the least for its size."""
    truth = random.choice([1, 2, 3, 4, 5], ANSWERS, p=[0.02, 0.18, 0.15, 0.25, 0.4])
    return FIVE, truth, np.where((truth < 3) & (random.random(ANSWERS) < 0.31), 5, truth)


EVERY_DRAW, STRATIFIED = ("random", "even", "stratify"), ("stratify",)
SETTINGS = {
    "Good: 90% pass, TPR 0.98, TNR 0.92": (pass_fail(0.9, 0.98, 0.92), 300, EVERY_DRAW),
    "Good: 70% pass, TPR 0.95, TNR 0.92": (pass_fail(0.7, 0.95, 0.92), 120, EVERY_DRAW),
    "Good: 1 to 5, pass at 3, 15% one level off": (one_to_five(0.15), 300, EVERY_DRAW),
    "TNR 0.69, 90% pass": (pass_fail(0.9, 0.995, 0.69), 300, STRATIFIED),
    "Kappa 0.59, 90% pass": (pass_fail(0.9, 0.889, 0.95), 300, STRATIFIED),
    "TNR 0.69 on 1 to 5, with every miss given a 5": (failures_given_five, 300, STRATIFIED),
}


def is_trusted(simulate, labels, way, seed):
    criterion, truth, judged = simulate(np.random.default_rng(seed))
    rubric = {"name": "simulated", "criteria": [{"name": "good", "question": "Is it good?"} | criterion]}
    scores = [{"id": str(n), "score": int(score)} for n, score in enumerate(judged)]
    even = patch("judgeaudit.labelling.draw.band_shares", lambda sizes, _: dict.fromkeys(sizes, 1))
    with even if way == "even" else nullcontext():
        sheet = sample_for_labelling(scores, labels, rubric=rubric, stratify=way != "random", seed=seed).to_rows()
    filled = [row | {"score": int(truth[int(row["id"])])} for row in sheet]
    return audit_judge(scores, filled, rubric=rubric).verdict == "trust"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs

    def rate(simulate, labels, way):
        return f"{np.mean([is_trusted(simulate, labels, way, seed) for seed in range(runs)]):.0%}"

    rows = [
        (name, labels, *(rate(simulate, labels, way) if way in ways else "" for way in EVERY_DRAW))
        for name, (simulate, labels, ways) in SETTINGS.items()
    ]
    print_table(f"Trusted, in {runs} runs", ("Judge", "Labels", "Random", "Even bands", "`--stratify`"), rows)


if __name__ == "__main__":
    main()
