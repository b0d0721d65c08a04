"""The public data: kappa on the other answers, from a random sample of labelled ones."""

import os

from benchmarks.calibration.trial import SETS, drawn, in_parallel, public, share_of, sources, trial, wrongly_helped
from benchmarks.markdown import print_table
from judgeaudit import load_rubric

TRIALS = int(os.environ.get("TRIALS", 40))
TARGETS = {"coherence": 0.45, "consistency": 0.64, "fluency": 0.39, "relevance": 0.42}
CLEAR_GAIN = 0.15


def one(name, criterion, size, seed):
    scores, labels = public(name, criterion)
    return trial(scores, labels, drawn(scores, labels, size, seed), seed)


def main():
    rows, holds = [], True
    for name in SETS:
        for criterion in (each.name for each in load_rubric(sources(name).rubric).criteria):
            size = 60 if "mtbench" in name else 200
            found = in_parallel(one, [(name, criterion, size, seed) for seed in range(TRIALS)])
            kappa, raw = share_of(found, lambda each: each.kappa), share_of(found, lambda each: each.raw_kappa)
            clear = [each for each in found if each.true_gain >= CLEAR_GAIN]
            holds &= kappa >= max(raw - 0.02, TARGETS[criterion] if "summeval" in name else -1)
            rates = share_of(found, lambda each: each.helped), share_of(found, wrongly_helped)
            where_clear = f"{sum(each.helped for each in clear)} of {len(clear)}" if clear else ""
            figures = f"{raw:.3f}", f"{kappa:.3f}", *(f"{rate:.0%}" for rate in rates), where_clear
            rows.append([f"{name.removeprefix('alttest/')}, {criterion}", size, *figures])
    header = [
        "Data",
        "Labels",
        "Best judge",
        "Derived",
        "`helped`",
        "Wrongly",
        f"Where the gain is {CLEAR_GAIN} or more",
    ]
    print_table("Kappa on the other answers", header, rows)
    return holds
