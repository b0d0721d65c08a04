"""Simulated answers. Each has a hidden quality, which judges and raters see through noise and round to a scale.

The 1-5 scale is skewed: 75% of labels are 4 or 5. Items of a group share half the variance of quality and of the
judge's error.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from judgeaudit.stats.agreement import Agreement, Levels
from judgeaudit.stats.sample import Population, Sample
from judgeaudit.stats.votes import Votes

JUDGED = 2000
EVERYONE = 500_000
GROUP_SHARE = 0.5
"""Of the variance of quality, and of the judge's error, the share that a group has in common."""


@dataclass(frozen=True)
class Scale:
    levels: Levels
    shares: tuple[float, ...] = ()
    """Of each level. None on the continuous scale, 0 to 1."""
    pass_mark: float = 1

    @property
    def bounds(self):
        values = self.levels.values or (0, 1)
        return values[0], values[-1]

    def score(self, seen):
        if not self.shares:
            return (0.6 + 0.18 * seen).clip(0, 1)
        return np.array(self.levels.values)[np.searchsorted(ndtri(np.cumsum(self.shares)[:-1]), seen)]

    def band(self, scores):
        return np.digitize(scores, np.linspace(*self.bounds, (len(self.shares) or 5) + 1)[1:-1])


HALF = Scale(Levels((0.0, 1.0), "nominal"), (0.5, 0.5))
MOSTLY = replace(HALF, shares=(0.1, 0.9))
FIVE = Scale(Levels((1.0, 2.0, 3.0, 4.0, 5.0), "ordinal"), (0.03, 0.07, 0.15, 0.35, 0.4), 4)
CONTINUOUS = Scale(Levels(None, "interval"), pass_mark=0.5)
PAIRS = Scale(Levels((0.0, 0.5, 1.0), "nominal", mirrored=True), (0.15, 0.1, 0.75))


@dataclass(frozen=True)
class World:
    scale: Scale
    noise: float = 0.35
    """Like `shift` and `rater_noise`, in SDs of quality."""
    shift: float = 0
    stretch: float = 1
    repeats: int = 1
    raters: int = 1
    rater_noise: float = 0
    ragged: bool = False
    """Each item keeps a random number of its repeats and ratings, two at least."""
    group_size: int = 1
    group_count: int | None = None
    design: str | None = None
    """How the labelled items are drawn from JUDGED others: random, stratified or balanced."""
    length_bias: float = 0
    """In SDs of the judge's unbiased view, for each SD of log length."""

    def items(self, random, n):
        size = n // self.group_count if self.group_count and n < EVERYONE else self.group_size
        groups = np.arange(n) // size

        def shared():
            own, common = random.standard_normal((2, n, 1))
            return np.sqrt(1 - GROUP_SHARE) * own + np.sqrt(GROUP_SHARE) * common[groups]

        def scores(seen):
            table = self.scale.score(seen)
            if self.ragged and (most := table.shape[1]) > 2:
                table[np.arange(most) >= random.integers(2, most + 1, (n, 1))] = np.nan
            return table

        quality = shared()
        length = 0.5 * quality + np.sqrt(0.75) * shared()
        error = shared() if self.repeats == 1 else (shared() + random.standard_normal((n, self.repeats))) / np.sqrt(2)
        seen = (quality + self.noise * error) / np.hypot(1, self.noise) + self.length_bias * length
        rated = quality + self.rater_noise * random.standard_normal((n, self.raters))
        return Data(
            self.scale,
            judge=scores(self.shift + self.stretch * seen),
            human=scores(rated / np.hypot(1, self.rater_noise)),
            rival=self.scale.score((quality + 0.6 * shared()) / np.hypot(1, 0.6)),
            length=length[:, 0],
            groups=groups if size > 1 else None,
        )

    def draw(self, n, confidence):
        """One dataset with n labelled items."""
        random = np.random.default_rng([confidence.seed, n, 7])
        if self.design is None:
            return replace(self.items(random, n), confidence=confidence)
        judged = replace(self.items(random, JUDGED), confidence=confidence)
        kind = {"random": np.zeros(JUDGED), "stratified": judged.bands, "balanced": judged.human[:, 0]}[self.design]
        kinds = np.unique(kind)
        chosen = np.concatenate([random.permutation(np.flatnonzero(kind == k))[: n // len(kinds)] for k in kinds])
        return replace(judged[chosen], judged=judged, chosen=chosen)


@lru_cache(maxsize=1)
def everyone(world):
    """So many items that a plain formula gives the truth, to about 0.002."""
    return world.items(np.random.default_rng(0), EVERYONE)


def _votes(table):
    item, column = np.nonzero(np.isfinite(table))
    return Votes.equal(item, table[item, column], len(table))


@dataclass(frozen=True)
class Data:
    """Scores are tables: a row an item, a column a repeat or rater, NaN where there is none."""

    scale: Scale
    judge: np.ndarray
    human: np.ndarray
    rival: np.ndarray
    length: np.ndarray
    """Log length, standardised. It correlates 0.5 with quality."""
    groups: np.ndarray | None
    confidence: object = None
    judged: "Data | None" = None
    chosen: np.ndarray | None = None

    def __getitem__(self, items):
        columns = {name: getattr(self, name) for name in ("judge", "human", "rival", "length", "groups")}
        return replace(self, **{name: column[items] for name, column in columns.items() if column is not None})

    @cached_property
    def bands(self):
        return self.scale.band(self.judge.mean(axis=1))

    @cached_property
    def judges(self):
        return _votes(self.judge)

    @cached_property
    def humans(self):
        return _votes(self.human)

    @cached_property
    def sample(self):
        if self.judged is None:
            return Sample(self.confidence, self.groups)
        others = self.judged[np.delete(np.arange(JUDGED), self.chosen)]
        return Sample(self.confidence, self.groups, Population(self.bands, others.bands, others.groups))

    @cached_property
    def agreement(self):
        return Agreement(self.judges, self.humans, self.scale.levels, self.sample)


WORLDS = {
    "50% pass": World(HALF),
    "90% pass": World(MOSTLY),
    "90% pass, excellent": World(MOSTLY, noise=0.1),
    "90% pass, lenient": World(MOSTLY, shift=0.5),
    "1-5": World(FIVE),
    "1-5, lenient": World(FIVE, shift=0.8),
    "1-5, compressed": World(FIVE, stretch=0.4),
    "continuous": World(CONTINUOUS),
    "continuous, lenient": World(CONTINUOUS, noise=0.15, shift=1),
    "continuous, compressed": World(CONTINUOUS, stretch=0.4),
    "pairs, both orders": World(PAIRS, repeats=2),
    "90% pass, groups of 5": World(MOSTLY, group_size=5),
    "1-5, groups of 5": World(FIVE, group_size=5),
    "50% pass, 5 groups": World(HALF, group_count=5),
    "90% pass, 5 groups": World(MOSTLY, group_count=5),
    "90% pass, 3 raters": World(MOSTLY, raters=3, rater_noise=0.3),
    "1-5, 2-4 raters": World(FIVE, raters=4, rater_noise=0.4, ragged=True),
    "90% pass, 3 repeats": World(MOSTLY, repeats=3),
    "1-5, 2-6 repeats": World(FIVE, repeats=6, ragged=True),
    "50% pass, 3 repeats, groups of 5": World(HALF, repeats=3, group_size=5),
    "50% pass, random": World(HALF, noise=0.3, design="random"),
    "90% pass, random": World(MOSTLY, noise=0.25, design="random"),
    "1-5, random": World(FIVE, shift=0.4, design="random"),
    "90% pass, random, groups of 5": World(MOSTLY, design="random", group_size=5),
    "50% pass, stratified": World(HALF, design="stratified"),
    "90% pass, stratified": World(MOSTLY, design="stratified"),
    "1-5, stratified": World(FIVE, design="stratified"),
    "50% pass, balanced": World(HALF, design="balanced"),
    "90% pass, balanced": World(MOSTLY, shift=0.3, design="balanced"),
    "90% pass, balanced, groups of 5": World(MOSTLY, design="balanced", group_size=5),
}
