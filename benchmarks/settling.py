"""python -m benchmarks.settling [errors] [coverage] [replays]: a comparison that is looked at as labels come in.

Every figure comes from the product's own draw and comparison. `replays` needs JUDGEAUDIT_DATA.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median

import numpy as np

from benchmarks.calibration.trial import public
from benchmarks.markdown import print_table
from judgeaudit.compare.figure import Bar, Figure
from judgeaudit.compare.lineup import CompareRequest
from judgeaudit.compare.pairing import Systems, comparing_confidence, pair
from judgeaudit.compare.systems import compare
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.catalog import cases_by_system
from judgeaudit.evidence.designs import WhereSystemsDiffer
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.settings import Settings
from judgeaudit.labelling.comparison_draw import draw_for_comparison
from judgeaudit.labelling.draw import shuffled
from judgeaudit.stats.paired import paired_test

TRIALS, ORDERS = int(os.environ.get("TRIALS", 200)), int(os.environ.get("ORDERS", 5))
CASES, CASES_BETWEEN_LOOKS = 500, 5
"""The page looks after every ten labels, which is five cases of two systems."""
_DULL, _LITTLE_GROWTH = 0.3, 1.2
"""From such a p-value, it takes a step of nearly four standard deviations to settle within so little growth."""
BAR = Bar(margin=None, candidates=1, tests=1, strict=True)
MANY_LOOKS = Settings(sequential=True, partly_scored=True)


@dataclass(frozen=True)
class World:
    """Two systems whose answers have a hidden quality, which people see as it is and the judge through noise."""

    cuts: tuple[float, ...] = (-0.5,)
    noise: float = 0.5
    favour: float = 0
    """What the judge adds to the quality of the candidate's own answers."""
    identical: float = 0
    """This share of the cases, the easiest, get one answer from both systems."""
    gain: float = 0

    def draw(self, random, cases):
        """Return the judge's scores and people's, each as systems by cases, and which cases are ties."""
        ease = random.normal(size=cases)
        quality = 0.7 * ease + 0.7 * random.normal(size=(2, cases)) + [[0], [self.gain]]
        seen = quality + self.noise * random.normal(size=(2, cases)) + [[0], [self.favour]]
        tied = ease > np.quantile(np.random.default_rng(0).normal(size=100_000), 1 - self.identical)
        quality[1, tied], seen[1, tied] = quality[0, tied], seen[0, tied]
        lowest = len(self.cuts) > 1
        return np.digitize(seen, self.cuts) + lowest, np.digitize(quality, self.cuts) + lowest, tied

    @property
    def truth(self):
        return float(np.diff(self.draw(np.random.default_rng(1), 2_000_000)[1].mean(axis=1))[0])

    def scored(self, seed):
        judge, people, tied = self.draw(np.random.default_rng([2, seed]), CASES)
        scale = {"type": "ordinal", "min": 1, "max": 5} if len(self.cuts) > 1 else {"type": "binary"}
        rubric = Rubric(name="world", criteria=(Criterion(name="good", question="Good?", scale=scale),))
        items, by_judge, by_people = {}, [], []
        for (side, case), score in np.ndenumerate(judge):
            name, text = f"{'ab'[side]}{case}", "the same" if tied[case] else f"text {side}"
            items[name] = Item(id=name, input=f"question {case}", output=text, system="ab"[side], case=str(case))
            by_judge.append(Rating(name, "good", "judge", float(score)))
            by_people.append(Rating(name, "good", "rater", float(people[side, case])))
        return Scores(Ratings.from_rows(by_judge), rubric, items=items), Ratings.from_rows(by_people)


FIVE = (-1.6, -0.8, 0.0, 0.8)
WORLDS = {
    "pass/fail, a fair judge": World(),
    "pass/fail, a favouring judge": World(favour=0.8),
    "pass/fail, favouring, 60% identical": World(favour=0.8, identical=0.6),
    "95% pass, favouring, 30% identical": World(cuts=(-1.64,), favour=0.8, identical=0.3),
    "1-5, a favouring judge": World(FIVE, favour=0.6),
    "1-5, favouring, 40% identical": World(FIVE, favour=0.6, identical=0.4),
}


class Replay:
    """Two systems' answers, whose labels are all known and are uncovered in the order of a labelling session."""

    def __init__(self, scores, ratings, baseline, settings=MANY_LOOKS):
        self.scores, self.ratings, self.baseline, self.settings = scores, ratings, baseline, settings
        evidence = Evidence(scores, Labels.of(ratings, WhereSystemsDiffer()), settings)
        self.units = draw_for_comparison(evidence, baseline, False, scores.ids, {}, 0).units
        self.catalog, cases = evidence.catalog, cases_by_system(evidence.catalog)
        systems = Systems(baseline, next(name for name in cases if name != baseline))
        [panel] = evidence.panels(scores.rubric.criteria[0], Purpose.CORRECT).values()
        self.whole = replace(pair(panel, systems, *map(cases.get, systems)), confidence=comparing_confidence(panel))
        self.figure = Figure.of(self.whole, BAR)

    def order(self, seed):
        return [self.units[name] for name in shuffled(self.units, seed, "label rater1")]

    def quick_look(self, ids):
        """Return the figure on which a verdict would rest. Doubts can only withhold that verdict."""
        labels = np.where(self.catalog.among(ids), self.whole.labels, np.nan)
        pairing = replace(self.whole, labels=labels)
        return replace(self.figure, pairing=pairing, corrected=pairing.corrected_difference())

    def decision(self, ids):
        labels = Labels.of(self.ratings.where("id", ids), WhereSystemsDiffer())
        return compare(Evidence(self.scores, labels, self.settings), CompareRequest(self.baseline)).decision.verdict

    def looks(self, seed, every=CASES_BETWEEN_LOOKS) -> Iterator[set[str]]:
        order = self.order(seed)
        for end in range(every, len(order) + every, every):
            yield {each for unit in order[:end] for each in unit}

    def outcomes(self, seed):
        """Return every outcome that any look gives. To save time, the looks just after a very dull one are left out."""
        found, dull_until = set(), 0
        for ids in (ids for ids in self.looks(seed) if len(ids) >= dull_until):
            found.add((figure := self.quick_look(ids)).outcome)
            dull_until = _LITTLE_GROWTH * len(ids) if figure.tested.p_value > _DULL else 0
        return found

    def to_settle(self, seed):
        """Return the labels spent and the decision. A session that never settles labels every case that differs."""
        for ids in self.looks(seed):
            if self.quick_look(ids).outcome != "inconclusive" and (verdict := self.decision(ids)) != "inconclusive":
                return len(ids), verdict
        return len(ids), "inconclusive"

    def by_people_alone(self, seed):
        """Do the same with no judge and no free ties: a paired test at the same level, on random whole cases."""
        whole = self.whole
        labels = whole.labels[whole.all_candidate] - whole.labels[whole.all_baseline]
        both = np.flatnonzero((whole.all_candidate >= 0) & (whole.all_baseline >= 0) & np.isfinite(labels))
        order = np.random.default_rng(seed).permutation(both)
        for end in range(CASES_BETWEEN_LOOKS, len(order) + CASES_BETWEEN_LOOKS, CASES_BETWEEN_LOOKS):
            test = paired_test(labels[order[:end]].round(9), whole.width, whole.whole_sample[order[:end]])
            if test.p_value < 2 * whole.confidence.tail:
                return 2 * len(order[:end]), "ship" if test.difference.point > 0 else "hold"
        return 2 * len(order), "inconclusive"


def errors():
    """Between equal systems, look after every five cases until all are labelled, with no stop for futility."""
    rows = []
    for name, world in WORLDS.items():
        ever = {"better": 0, "worse": 0}
        for seed in range(TRIALS):
            replay = Replay(*world.scored(seed), "a")
            for outcome in replay.outcomes(seed) & ever.keys():
                ever[outcome] += 1
        rows.append([name, *(f"{times / TRIALS:.1%}" for times in ever.values())])
    print_table("Equal systems, looked at again and again", ["World", 'Ever "better"', 'Ever "worse"'], rows)


def coverage():
    """At one look, how often the 95% interval holds the true difference."""
    sizes, rows = (30, 100, 300), []
    for name, world in WORLDS.items():
        world = replace(world, gain=0.3)
        truth, covered = world.truth, dict.fromkeys(sizes, 0)
        for seed in range(TRIALS):
            replay = Replay(*world.scored(seed), "a", Settings())
            order = replay.order(seed)
            for size in sizes:
                found = replay.quick_look({each for unit in order[: size // 2] for each in unit}).tested.difference
                covered[size] += found.lower <= truth <= found.upper
        rows.append([name, *(f"{times / TRIALS:.1%}" for times in covered.values())])
    print_table("Coverage", ["World", *(f"{size} labels" for size in sizes)], rows)


def replays():
    """For each pair of systems, divide the mean labels spent over several orders by those of people alone."""
    rows = []
    for data, criterion, judge in (("nq301", "correct", "gpt-4"), ("alttest/summeval", "coherence", "gpt-4o")):
        scores, labels = public(data, criterion)
        with_texts = {each for each, item in scores.items.items() if item.output is not None and item.system}
        scores = scores.where("source", {judge}).where("id", with_texts)
        ratios, settled, spent, against = [], [], [], 0
        for names in combinations(sorted({scores.items[each].system for each in scores.ids}), 2):
            ids = {each for each in scores.ids if scores.items[each].system in names}
            two = replace(scores.where("id", ids), items={each: scores.items[each] for each in ids})
            replay = Replay(two, labels.ratings.where("id", ids), names[0])
            ours, alone = ([run(seed) for seed in range(ORDERS)] for run in (replay.to_settle, replay.by_people_alone))
            spent.append([np.mean([labels for labels, _ in runs]) for runs in (ours, alone)])
            ratios.append(spent[-1][0] / spent[-1][1])
            settled.append([np.mean([end != "inconclusive" for _, end in runs]) > 0.5 for runs in (ours, alone)])
            wrong = "hold" if replay.figure.gain.point > 0 else "ship"
            against += sum(end == wrong for _, end in ours)
        by_us, by_people = np.array(settled).T
        rows.append(
            [
                f"{data}, {judge}",
                f"{len(ratios)}",
                f"{by_us.sum()} and {by_people.sum()}",
                f"{median(np.array(ratios)[by_people]):.0%}",
                f"{median(ratios):.0%}",
                "{:.0f} and {:.0f}".format(*np.median(np.array(spent)[by_people], axis=0)),
                f"{against}",
            ]
        )
    header = ["Data", "Pairs", "Mostly settled, with the judge and by people alone", "Share, where people settle"]
    header += ["Share, all pairs", "Median labels, where people settle", "Wrong way"]
    print_table("Labels to settle a comparison", header, rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("errors", "coverage", "replays"):
        {"errors": errors, "coverage": coverage, "replays": replays}[part]()
