"""python -m benchmarks.sequential [errors] [lengths] [replays]: an audit that is looked at after every ten labels."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

import numpy as np

from benchmarks.calibration.trial import public
from benchmarks.markdown import print_table
from judgeaudit.audit.auditing import audit_criterion
from judgeaudit.audit.checks.agreement import check_gates
from judgeaudit.audit.checks.length import check_length
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.selecting import only_judges
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Confidence

TRIALS = int(os.environ.get("TRIALS", 200))
REPLAYED = (
    ("nq301", "correct", "gpt-4"),
    ("nq301", "correct", "text-davinci-003"),
    ("topicalchat", "naturalness", "geval"),
    ("llmbar", "preference", "GPT-4/Vanilla"),
    ("alttest/summeval", "coherence", "gpt-4o"),
    ("alttest/10k_prompts", "quality", "gpt-4o"),
    ("alttest/cebab_stars", "stars", "gpt-4o"),
)
LOOKS, MOST_WRONG = range(10, 1001, 10), 0.05


@dataclass(frozen=True)
class World:
    """People's labels, and a judge whose errors owe nothing to length, though longer answers are better."""

    pass_rate: float = 0.5
    tpr: float = 0.8
    tnr: float = 0.8
    numeric: bool = False
    """The judge then copies a label on 1-5 with the chance `tpr`, and else draws one: its kappa is that chance."""
    group_size: int = 1
    """Half of the answers of a group share its label and its luck."""
    rater_error: float = 0.0
    """With any, there are two raters and the answers' texts."""

    def evidence(self, seed, size=LOOKS[-1]):
        random = np.random.default_rng(seed)
        group = np.arange(size) // self.group_size
        follows_its_group = random.random(size) < 0.5
        quality, luck, other = np.where(follows_its_group, random.random((3, size))[:, group], random.random((3, size)))
        if self.numeric:
            truth = np.floor(quality * 5) + 1
            judge = np.where(luck < self.tpr, truth, np.floor(other * 5) + 1)
        else:
            truth = quality > 1 - self.pass_rate
            judge = truth ^ (luck > np.where(truth, self.tpr, self.tnr))
        raters = [truth]
        if self.rater_error:
            slip = random.integers(1, 6, (2, size)) if self.numeric else ~truth
            raters = list(np.where(random.random((2, size)) < self.rater_error * (1 + self.numeric), slip, truth))
        ids = [f"{place:04}" for place in random.permutation(size)]
        lengths = np.exp(4.5 + 2 * quality + random.normal(0, 0.5, size)).astype(int)
        items = {
            each: Item(
                id=each,
                group=str(own) if self.group_size > 1 else None,
                output="x" * length if self.rater_error else None,
            )
            for each, own, length in zip(ids, group, lengths, strict=True)
        }

        def ratings(*sources):
            given = (
                (str(name), each, value)
                for name, own in enumerate(sources)
                for each, value in zip(ids, own, strict=True)
            )
            return Ratings.from_rows(Rating(each, "q", name, float(value)) for name, each, value in given)

        scale = {"type": "ordinal", "min": 1, "max": 5} if self.numeric else {"type": "binary"}
        rubric = Rubric(name="r", criteria=[Criterion(name="q", question="?", scale=scale)])
        return Scores(ratings(judge), rubric, items), Labels.of(ratings(*raters))


def looks(scores, labels, order, seed, sizes=LOOKS, sequential=True):
    """The judge's panel as each of these numbers of answers has been labelled."""
    settings = Settings(confidence=Confidence(seed=seed), examples=0, sequential=sequential)
    (panel,) = Evidence(scores, labels, settings).panels(scores.rubric.criteria[0], Purpose.AUDIT).values()
    turn = dict(zip(order, range(len(order)), strict=True))
    rows = panel._label_rows
    turns = np.array([turn.get(each, len(order)) for each in panel.catalog.ids])[rows.item]
    return ((size, replace(panel, _label_rows=rows[turns < size])) for size in sizes)


def simulated_looks(world, seed):
    scores, labels = world.evidence(seed)
    return looks(scores, labels, sorted(labels.ids), seed)


def by_the_gates(panel):
    statuses = {gate.status for gate in check_gates(panel)}
    return "distrust" if "missed" in statuses else "trust" if statuses == {"met"} else None


def ever(world, seed):
    """It goes on to the last look, past any verdict, as a user might."""
    verdicts = {by_the_gates(panel) for _, panel in simulated_looks(world, seed)}
    return "trust" in verdicts, "distrust" in verdicts


def ever_convicted_of_length(world, seed):
    flagged = [panel for _, panel in simulated_looks(world, seed) if check_length(panel).status == "flagged"]
    convicted = any(
        each.code == "long_answers_below_gate" for panel in flagged for each in audit_criterion(panel).reasons
    )
    return convicted, bool(flagged)


def labels_to_settle(world, seed):
    return next((size for size, panel in simulated_looks(world, seed) if by_the_gates(panel)), LOOKS[-1])


def mean_of(trial, trials=TRIALS):
    with ProcessPoolExecutor() as pool:
        return np.mean(list(pool.map(trial, range(trials), chunksize=5)), axis=0)


def errors():
    at_a_gate = {
        "Pass/fail, kappa 0.6": World(),
        "Pass/fail, TNR 0.7, 70% pass": World(0.7, 0.99, 0.7),
        "Pass/fail, kappa 0.6, groups of 5": World(group_size=5),
        "1-5, kappa 0.6": World(tpr=0.6, numeric=True),
        "1-5, kappa 0.6, groups of 5": World(tpr=0.6, numeric=True, group_size=5),
    }
    rates = {name: mean_of(partial(ever, world)) for name, world in at_a_gate.items()}
    rows = [[name, *(f"{rate:.1%}" for rate in own)] for name, own in rates.items()]
    print_table("Exactly at a gate", ["Judge", "Ever trusted", "Ever distrusted"], rows)
    fair = {
        "Pass/fail": World(0.7, 0.92, 0.9, rater_error=0.05),
        "1-5": World(tpr=0.85, numeric=True, rater_error=0.05),
    }
    biases = {name: mean_of(partial(ever_convicted_of_length, world), TRIALS // 2) for name, world in fair.items()}
    rows = [[name, *(f"{rate:.1%}" for rate in own)] for name, own in biases.items()]
    print_table("A fair judge", ["Scale", "Ever convicted of length bias", "Ever suspected"], rows)
    return max(map(max, rates.values())) <= MOST_WRONG and all(own[0] <= MOST_WRONG for own in biases.values())


def lengths():
    targets = {
        (0.5, 0.92, 0.92): 89,
        (0.65, 0.9, 0.85): 244,
        (0.9, 0.98, 0.9): 372,
        (0.5, 0.7, 0.7): 151,
        (0.6, 0.7, 0.5): 52,
        (0.9, 0.97, 0.4): 245,
    }
    means = {rates: mean_of(partial(labels_to_settle, World(*rates))) for rates in targets}
    rows = [[*(f"{rate:.0%}" for rate in rates), f"{mean:.0f}"] for rates, mean in means.items()]
    print_table("Labels to a verdict", ["Pass rate", "TPR", "TNR", "Mean labels"], rows)
    return all(means[rates] <= 1.1 * target for rates, target in targets.items())


def replay(name, criterion, judge, seed):
    """The labels that each way uses, and how it ends. The fixed way labels 100, and then what each audit asks for."""
    scores, labels = public(name, criterion)
    scores = only_judges(scores, judge)
    order = np.random.default_rng(seed).permutation(sorted(labels.ids & scores.ids)).tolist()

    def audited(size, sequential):
        return audit_criterion(next(looks(scores, labels, order, seed, [size], sequential))[1])

    for stopped, panel in looks(scores, labels, order, seed, [*range(10, len(order), 10), len(order)]):
        found = audit_criterion(panel) if by_the_gates(panel) or stopped % 100 == 0 or stopped == len(order) else None
        if found and (found.verdict != "inconclusive" or any(each.code == "labels_futile" for each in found.reasons)):
            break
    size = min(100, len(order))
    while (fixed := audited(size, False)).labels_needed and fixed.labels_needed.count and size < len(order):
        size = min(len(order), size + max(10, fixed.labels_needed.count))
    return stopped, found.verdict, size, fixed.verdict


def replays():
    rows = []
    for asked in REPLAYED:
        with ProcessPoolExecutor() as pool:
            stopped, verdicts, sizes, fixed = zip(*pool.map(partial(replay, *asked), range(TRIALS // 10)), strict=True)
        rows.append(
            [
                ", ".join(asked).removeprefix("alttest/"),
                f"{median(stopped):.0f}",
                _tally(verdicts),
                f"{median(sizes):.0f}",
                _tally(fixed),
            ]
        )
    print_table(
        "Replayed", ["Data", "Sequential: median labels", "Ends in", "Fixed advice: median labels", "Ends in"], rows
    )
    return True


def _tally(verdicts):
    return ", ".join(f"{verdicts.count(each)} {each}" for each in sorted(set(verdicts)))


if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    parts = {"errors": errors, "lengths": lengths, "replays": replays}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419
