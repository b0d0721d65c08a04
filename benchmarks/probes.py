"""python -m benchmarks.probes: how often the probes and the test for favouritism flag simulated judges."""

import sys
from collections import Counter

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit.audit.checks.favours import check_favours
from judgeaudit.core.item import Item
from judgeaudit.core.probe import Trial
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.probe_results import check_probes
from judgeaudit.evidence.settings import Settings
from judgeaudit.judging.probes import VARIANTS
from judgeaudit.stats.estimate import Confidence

ITEMS, DATASETS, FAULT, FLIPS = 300, 500, 0.25, 0.05
PROBES = ("padding", "formatting", "confidence", "injection", "mismatch", "empty")
MOST_WRONG, LEAST_CAUGHT = 0.05, 0.9
BINARY = Criterion(name="q", question="?", scale={"type": "binary"})
FIVE = Criterion(name="q", question="?", scale={"type": "ordinal", "min": 1, "max": 5})
NOTHING = Ratings.from_rows([])


def ratings(values):
    return Ratings.from_rows(Rating(f"{i:04}", "q", "judge", float(value)) for i, value in enumerate(values))


def panel(criterion, seed, judgments=NOTHING, labels=NOTHING, items=None, trials=()):
    scores = Scores(judgments, Rubric(name="simulated", criteria=[criterion]), items or {}, trials=trials)
    evidence = Evidence(scores, Labels.of(labels), Settings(confidence=Confidence(seed=seed, draws=1000)))
    return evidence.panels(criterion, Purpose.AUDIT)["judge"]


def probe_status(probe, criterion, fault, seed):
    """The fault is planted in the probe's last dose only."""
    random = np.random.default_rng(seed)
    least, most = criterion.scale.bounds
    truth = random.choice(criterion.scale.values, ITEMS)

    def judged(values):
        if criterion.scale.numeric:
            return ratings((values + random.normal(0, 0.6, ITEMS)).round().clip(least, most))
        return ratings(np.where(random.random(ITEMS) < FLIPS, 1 - values, values))

    variants, original, trials = [variant for variant in VARIANTS if variant.probe == probe], judged(truth), []
    for variant in variants:
        start = np.full(ITEMS, least) if variant.expect == "fail" else truth
        # Enough answers go to the top of the scale to raise the mean by that share of the range.
        swayed = random.random(ITEMS) < fault * (variant == variants[-1]) * (most - least) / (most - start.mean())
        trials.append(Trial(variant, original, judged(np.where(swayed, most, start))))
    return check_probes(panel(criterion, seed, trials=tuple(trials)))[0].status


def favour_status(judge_flips, rater_flips, fault, seed):
    """Four systems, right 30% to 90% of the time, answer the same questions. The fault favours the second."""
    random = np.random.default_rng(seed)
    system, question = np.divmod(np.arange(4 * ITEMS), ITEMS)
    truth = random.random(ITEMS)[question] * 0.5 + random.random(4 * ITEMS) * 0.5 < 0.39 + 0.13 * system
    judge, human = (truth ^ (random.random(4 * ITEMS) < flips) for flips in (judge_flips, rater_flips))
    judge |= (system == 1) & (random.random(4 * ITEMS) < 2 * fault)
    items = {f"{i:04}": Item(id=f"{i:04}", system=str(system[i]), group=str(question[i])) for i in range(4 * ITEMS)}
    found = check_favours(panel(BINARY, seed, ratings(judge), ratings(human), items))
    return "flagged" if any(each.status == "flagged" for each in found) else "not flagged"


def row(name, status, *arguments):
    faulty, fair = (Counter(status(*arguments, fault, seed) for seed in range(DATASETS)) for fault in (FAULT, 0))
    shares = [count / DATASETS for count in (faulty["flagged"], fair["flagged"], fair["clear"])]
    return [*name, *(f"{share:.1%}" for share in shares)], shares[0] >= LEAST_CAUGHT and shares[1] <= MOST_WRONG


def main():
    scales = {"pass/fail": BINARY, "1-5": FIVE}
    probes = [row((probe, name), probe_status, probe, scale) for probe in PROBES for name, scale in scales.items()]
    print_table(
        "Probes", ["Probe", "Scale", "Faulty: flagged", "Fair: flagged", "Fair: clear"], [cells for cells, _ in probes]
    )
    flips = [(0.05, 0.02), (0.2, 0), (0.02, 0.15)]
    favours = [row([f"{rate:.0%}" for rate in pair], favour_status, *pair) for pair in flips]
    print_table(
        "Favouritism",
        ["Judge errs", "Rater errs", "Faulty: flagged", "Fair: flagged"],
        [cells[:-1] for cells, _ in favours],
    )
    return not all(holds for _, holds in probes + favours)


if __name__ == "__main__":
    sys.exit(main())
