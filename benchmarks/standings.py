"""python -m benchmarks.standings [TRIALS]: the coverage and false leads of `measure`'s table for a pairwise judge.

It fails if an interval covers under 93% of the time, or if over 5% of tables say that a system beats its
equal or its better.
"""

import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import special

from benchmarks.markdown import print_table
from judgeaudit.stats.bradley_terry import Matchups, Table, scores
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.pair_wins import CorrectedWins, JudgedWins, Pairs

LABELS = (30, 100, 300)
SPREAD = (1.0, 0.5, 0.0, 0.0, -1.0)
EQUAL = (0.0,) * 5


@dataclass(frozen=True)
class World:
    """Systems, people and a judge. The judge copies people, but for its habits."""

    name: str
    strengths: tuple = SPREAD
    meetings: str = "even"
    noise: float = 0.2
    """How often the judge tosses a coin."""
    favour: float = 0.0
    """How often it gives system 2 the win, whatever people think."""
    slot: float = 0.0
    """How often it picks A, which is always the system with the lower number."""
    ties: float = 0.0
    group_size: int = 1
    """Pairs in a group share a question, which suits some systems more than others. Whole groups are labelled."""
    failing: float = 0.0
    """How often the judge fails on a pair that system 2 lost."""
    stratified: bool = False
    circle: float = 0.0
    """A boost for each system against the next, which the model can't fit."""
    pairs: int = 1500

    @cached_property
    def schedule(self):
        count, random = len(self.strengths), np.random.default_rng(0)
        a, b = np.array(list(combinations(range(count), 2))).T
        often = {
            "even": np.ones(len(a)),
            "unequal": np.geomspace(1, 100, len(a))[random.permutation(len(a))],
            "star": a == 0,
            "chain": b == a + 1,
            "bridge": ((a < 2) == (b < 2)) + 0.04 * ((a == 1) & (b == 2)),
        }[self.meetings]
        matchup = random.permutation(
            np.repeat(np.arange(len(a)), np.ceil(self.pairs * often / often.sum()).astype(int))
        )
        return a[matchup], b[matchup]

    def judged(self, random):
        """Return the pairs as the judge saw them, what it would have said with no failures, and people's results."""
        a, b = self.schedule
        groups = np.arange(len(a)) // self.group_size
        strengths = self.strengths + random.normal(0, 1.5 * (self.group_size > 1), (len(a), len(self.strengths)))
        logits = strengths[groups, a] - strengths[groups, b] + self.circle * (b == a + 1)

        def sometimes(chance):
            return random.random(len(a)) < chance

        human = np.where(sometimes(self.ties), 0.5, sometimes(special.expit(logits)))
        judge = np.where(sometimes(self.noise), sometimes(0.5), human)
        judge = np.where(sometimes(self.favour) & ((a == 2) | (b == 2)), a == 2, judge)
        judge = np.where(sometimes(self.slot), 1.0, judge)
        failed = sometimes(self.failing) & (((a == 2) & (human == 0)) | ((b == 2) & (human == 1)))
        pairs = Pairs(a=a, b=b, won=judge * ~failed, unknown=failed * 1.0, lead=np.ones(len(a)), groups=groups)
        return pairs, judge, human

    @cached_property
    def truths(self):
        """The scores that endless pairs on this schedule would give, by the judge and by people."""
        random, (a, b) = np.random.default_rng(1), self.schedule
        matchups, matchup = Matchups.of(a, b)
        means = np.mean([self.judged(random)[1:] for _ in range(1000)], axis=0)
        return [scores(matchups.strengths(np.bincount(matchup, mean), matchups.pairs)).round(6) for mean in means]

    def corrected(self, pairs, human, labels, random):
        strata = np.where(pairs.unknown > 0, -1, 2 * pairs.won).astype(int)
        keys = random.random(len(human))[pairs.groups]
        if self.stratified:
            keys *= np.where(strata == 0, 0.25, 1)
        shown = np.full(len(human), np.nan)
        drawn = np.argsort(keys, kind="stable")[:labels]
        shown[drawn] = human[drawn]
        return CorrectedWins(pairs, shown, strata)


WORLDS = (
    World("fair judge"),
    World("near-perfect judge", noise=0.02),
    World("favours one system", favour=0.4),
    World("favours one system a little", favour=0.12, noise=0.0),
    World("prefers a slot", slot=0.4),
    World("ties", ties=0.35, favour=0.3),
    World("groups", group_size=5, favour=0.3),
    World("unequal meetings", meetings="unequal", favour=0.3, slot=0.2),
    World("all meet one strong baseline", (2.5, 0.5, 0.0, 0.0, -1.0), "star", favour=0.3),
    World("a chain", meetings="chain", favour=0.3),
    World("two clusters, one thin link", meetings="bridge", favour=0.4),
    World("one always wins, one always loses", (30.0, 0.5, 0.0, 0.0, -30.0), "unequal", noise=0.0, favour=0.2),
    World("fails on one system's losses", failing=0.4),
    World("stratified sheet", stratified=True, favour=0.3, slot=0.2),
    World("the model is wrong", meetings="unequal", circle=2.0, favour=0.3),
    World("12 systems", tuple(np.linspace(1.5, -1.5, 12)), "unequal", favour=0.4),
    World("equal, fair judge", EQUAL),
    World("equal, two systems", EQUAL[:2], slot=0.3),
    World("equal, favours one, groups", EQUAL, "unequal", favour=0.4, group_size=5),
    World("equal, prefers a slot", EQUAL, "star", slot=0.4, ties=0.2),
)


def simulate(world, labels, trials):
    """Return each system's coverage, the mean width, and the share of tables with a false lead.

    With no labels the table is the judge's. A false lead puts a system over one that people like as much or more.
    """
    random = np.random.default_rng([2, labels])
    truth, covered, widths, false_leads = world.truths[labels > 0], [], [], 0
    merit = world.truths[1] if world.circle else world.strengths
    for _ in range(trials):
        pairs, _, human = world.judged(random)
        table = Table(world.corrected(pairs, human, labels, random) if labels else JudgedWins(pairs), Confidence())
        _, low, high = np.array([estimate.numbers for estimate in table.estimates]).T
        covered.append((low <= truth) & (truth <= high))
        widths.append(high - low)
        false_leads += any(
            each is not None and merit[one] <= merit[each] for one, each in enumerate(table.best_beaten())
        )
    return np.mean(covered, axis=0), float(np.mean(widths)), false_leads / trials


def main(trials=300):
    rows, holds = [], True
    for world in WORLDS:
        cells = []
        for labels in (0, *LABELS):
            coverage, width, false_leads = simulate(world, labels, trials)
            # Only labels can show that a judge favours a system.
            holds &= coverage.mean() >= 0.93 and (false_leads <= 0.05 or (not labels and world.favour > 0))
            cells.append(f"{coverage.mean():.1%}, {coverage.min():.1%}, {width:.2f}, {false_leads:.1%}")
        rows.append([world.name, *cells])
    title = "Coverage of all systems, coverage of the worst, mean width, and tables with a false lead"
    print_table(title, ["World", "Judge alone", *(f"{n} labels" for n in LABELS)], rows)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
