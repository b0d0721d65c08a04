"""What is kept of each period for the tests: a few numbers for each answer, and none of its text."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import numpy as np

from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import MOST_KINDS, NO_VALUE, Catalog
from judgeaudit.evidence.panel import Panel
from judgeaudit.monitor.series import Readings
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.votes import Votes

ReadingKind = Literal[
    "error",
    "error_by_judge",
    "judge_by_label",
    "label_by_judge",
    "label",
    "label_passes",
    "score",
    "passes",
    "failed",
    "abstained",
]

_MOST_STEPS, _MOST_CLASSES = 20, 11
LENGTH_DOUBLINGS = 24
"""A length is held as its logarithm, over this. No cell is longer."""
OTHER_VALUES = "(any other)"


def steps_of(scale: Scale) -> int:
    return min(len(scale.values) - 1, _MOST_STEPS) if scale.values else _MOST_STEPS


def error_steps_of(scale: Scale) -> int:
    return steps_of(scale) if scale.score_name else 1


@dataclass
class CriterionLog:
    scale: Scale
    label_scale: Scale
    """Pass or fail, where the labels are, though the scores be numbers."""
    readings: defaultdict[ReadingKind, dict[int, Readings]] = field(default_factory=lambda: defaultdict(dict))
    """By the period's number."""

    def add(self, period: int, panel: Panel, groups: Ints) -> None:
        own = _of_judgments(panel.as_scored, groups)
        if of_labels := _of_labels(panel, groups):
            self.label_scale = panel.criterion.scale
        for kind, readings in (own | of_labels).items():
            self.readings[kind][period] = readings


@dataclass
class MixLog:
    """Which value of a field each answer has."""

    codes: dict[str, int] = field(default_factory=dict)
    """In the order of their coming, so that a later period changes none."""
    readings: dict[int, Readings] = field(default_factory=dict)

    def add(self, period: int, values: list[str], groups: Ints) -> None:
        names, sizes = np.unique(np.array(values, object), return_counts=True)
        for name in names[np.argsort(-sizes, kind="stable")]:
            self.codes.setdefault(name if len(self.codes) < MOST_KINDS else OTHER_VALUES, len(self.codes))
        coded = np.array([self.codes.get(value, MOST_KINDS) for value in values], np.float32)
        self.readings[period] = Readings(coded, np.ones(len(coded), np.float32), groups)


@dataclass
class StreamLog:
    by: tuple[str, ...]
    """The fields whose mix is watched. Without any, those that sort the first period's answers into a few kinds."""
    periods: int = 0
    criteria: dict[str, CriterionLog] = field(default_factory=dict)
    lengths: dict[int, Readings] = field(default_factory=dict)
    mixes: dict[str, MixLog] = field(default_factory=dict)
    _group_codes: defaultdict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def add(self, panels: list[Panel]) -> None:
        """The next period, as a panel for each criterion."""
        catalog, period = panels[0].catalog, self.periods
        names = zip(catalog.group_names, catalog.ids, strict=True)
        groups = np.array([self._group_codes[f"\0{group}" if group else each] for group, each in names], np.int32)
        for panel in panels:
            new = CriterionLog(panel.as_scored.criterion.scale, panel.criterion.scale)
            self.criteria.setdefault(panel.criterion.name, new).add(period, panel, groups)
        judged = np.logical_or.reduce([panel.judgments.present for panel in panels])
        if (known := judged & np.isfinite(panels[0].lengths)).any():
            doublings = np.log2(1 + np.nan_to_num(panels[0].lengths)) / LENGTH_DOUBLINGS
            self.lengths[period] = _one_each(doublings.clip(max=1), known, groups)
        if not period:
            self.mixes = {name: MixLog() for name in self.by or _fields_that_vary(catalog)}
        for name, mix in self.mixes.items():
            values = [value for value, own in zip(catalog.field(name), judged, strict=True) if own]
            if any(values):
                mix.add(period, [value or NO_VALUE for value in values], groups[judged])
        self.periods += 1


def _fields_that_vary(catalog: Catalog) -> list[str]:
    """One that is the same all through a period may only be another name for it, such as its month."""
    return ["system", *(name for name in catalog.kinds if len(set(catalog.field(name))) > 1)]


def _one_each(values: Floats, answers: Bools, groups: Ints) -> Readings:
    return Readings(values[answers].astype(np.float32), np.ones(answers.sum(), np.float32), groups[answers])


def _from_0_to_1(values: Floats, scale: Scale) -> Floats:
    """Labels with no order stay codes."""
    return (values - scale.bounds[0]) / scale.width if scale.score_name else values


def _of_judgments(panel: Panel, groups: Ints) -> dict[ReadingKind, Readings]:
    """Each vote stands apart from its repeats, so that a change in their number changes nothing."""
    rows, votes = panel.judgments, panel.scores.tallied()
    scores = _from_0_to_1(votes.value, panel.criterion.scale).astype(np.float32)

    def share(some: Bools) -> Readings:
        flags = Votes.equal(rows.item, some.astype(float), rows.size).tallied()
        return Readings(flags.value.astype(np.float32), flags.weight.astype(np.float32), groups[flags.item])

    own = Readings(scores, votes.weight.astype(np.float32), groups[votes.item])
    readings: dict[ReadingKind, Readings] = {
        "score": own,
        "failed": share(rows.failed),
        # Not `panel.abstentions`, which grows with the share that is labelled.
        "abstained": share(rows.no_score & ~rows.failed),
    }
    if panel.criterion.pass_at is not None:
        readings["passes"] = own._replace(value=panel.criterion.passes(votes.value).astype(np.float32))
    return readings


def _of_labels(panel: Panel, groups: Ints) -> dict[ReadingKind, Readings]:
    """A row for each pairing of a judge's vote with a rater's. A consensus would change with the number of raters."""
    caveat, scale = panel.design.caveat, panel.criterion.scale
    if not panel.has_label.any() or (caveat and caveat.blocks_verdict):
        return {}
    labelled = panel.labelled
    if not labelled:
        return {}
    judge, human, weights = labelled.judge.tallied(), labelled.human.tallied(), labelled.weights
    of_judge, of_human = _pairings(judge, human)
    answer = judge.item[of_judge]
    # Unequal weights add up to the number of equal ones that would be as precise.
    weight = judge.weight[of_judge] * human.weight[of_human] * (weights * weights.sum() / (weights**2).sum())[answer]
    group = groups[labelled.items][answer]
    score, label = _from_0_to_1(judge.value[of_judge], scale), _from_0_to_1(human.value[of_human], scale)
    error = abs(score - label) if scale.score_name else (score != label).astype(float)
    steps = min(steps_of(scale), _MOST_CLASSES - 1) if scale.score_name else 1
    score_class, label_class = np.rint(np.array([score, label]) * steps).astype(int)
    readings: dict[ReadingKind, Readings] = {
        "error": Readings(error, weight, group, label_class),
        "error_by_judge": Readings(error, weight, group, score_class),
    }
    if scale.score_name and panel.design.speaks_for_all:
        readings["judge_by_label"] = Readings(score, weight, group, label_class)
        readings["label_by_judge"] = Readings(label, weight, group, score_class)
        readings["label"] = Readings(label, weight, group)
        if panel.as_scored.criterion.pass_at is not None:
            passes = panel.criterion.passes(human.value[of_human])
            readings["label_passes"] = Readings(passes.astype(float), weight, group)
    return readings


def _pairings(first: Votes, second: Votes) -> tuple[Ints, Ints]:
    """The rows of every two votes on one item. Both are in the order of their items."""
    partners = second.counts[first.item]
    of_first = np.repeat(np.arange(len(first.item)), partners)
    nth_partner = np.arange(len(of_first)) - np.repeat(np.cumsum(partners) - partners, partners)
    return of_first, np.searchsorted(second.item, first.item[of_first]) + nth_partner
