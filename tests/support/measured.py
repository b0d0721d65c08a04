"""Simulated answers whose true score is known, for the tests and the benchmark of `measure`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import norm

from judgeaudit import measure_systems, sample_for_labelling
from tests.support.tables import BINARY, FIVE, rubric

CUTS = np.array([-1.9, -1.2, -0.5, 0.4])
"""The levels of quality at which a score from 1 to 5 goes up."""


@dataclass
class World:
    """Each answer has a quality, which people see as it is, and the judge with noise and a bias."""

    seed: int = 0
    answers: int = 1000
    rates: tuple = (0.8,)
    """The share that passes, for each system."""
    bias: tuple = (0.4,)
    noise: float = 0.4
    five: bool = False
    group_size: int = 1
    failing: float = 0.0
    """The share of the worst answers whose judgment fails."""

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        self.systems = [f"s{number}" for number in range(len(self.rates))]
        self.people, self.scores, self.items = {}, [], []
        for system, rate, bias in zip(self.systems, self.rates, self.bias * len(self.rates), strict=False):
            quality = self._normal() + (0 if self.five else norm.ppf(rate))
            seen = quality + bias + self.noise * self._normal()
            fails = (quality < np.quantile(quality, 0.25)) & (self.random.random(self.answers) < self.failing)
            for place, (truth, score) in enumerate(zip(self._read(quality), self._read(seen), strict=True)):
                item = {"id": f"{system}-{place:05}", "system": system, "output": f"Answer {place:05} by {system}"}
                self.items.append(item | ({"group": f"g{place // self.group_size}"} if self.group_size > 1 else {}))
                self.people[item["id"]] = truth
                self.scores.append({"id": item["id"], "score": "" if fails[place] else score})

    def _normal(self):
        """Half of the variance is shared within a group."""
        shared = np.repeat(self.random.normal(size=self.answers // self.group_size), self.group_size)
        return (shared + self.random.normal(size=self.answers)) / np.sqrt(2)

    def _read(self, quality):
        return (1 + np.digitize(quality, CUTS) if self.five else (quality > 0).astype(int)).tolist()

    @property
    def truths(self):
        return [1 + norm.sf(CUTS).sum() if self.five else rate for rate in self.rates]

    @cached_property
    def rubric(self):
        return rubric(FIVE if self.five else BINARY)

    def label(self, ids):
        return [{"id": each, "score": self.people[each]} for each in ids]

    def labels(self, n, systems=None):
        """Return n random labels for each system."""
        places = {system: self.random.permutation(self.answers)[:n] for system in systems or self.systems}
        return self.label(f"{system}-{place:05}" for system, own in places.items() for place in own)

    def sheet(self, n, human=None, **options):
        """Return a sheet that `sample` drew, filled in."""
        options = {"items": self.items, "rubric": self.rubric, "seed": self.seed, "human": human} | options
        drawn = sample_for_labelling(self.scores, n, **options).to_rows()
        return [row | {"score": self.people[self.id_of(row)]} for row in drawn]

    @staticmethod
    def id_of(row):
        """A sheet hides any id that names a system."""
        _, place, _, system = row["output"].split()
        return f"{system}-{place}"

    def measure(self, human=None, **options):
        return measure_systems(self.scores, human, **{"items": self.items, "rubric": self.rubric} | options)
