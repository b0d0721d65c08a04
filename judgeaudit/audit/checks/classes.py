"""Finds the labels that people often give and the judge mostly misses, which a good kappa can hide.

On a numeric scale a class is a fifth of the scale, and only a far miss counts. Pass and fail need no such check, since
each has a gate of its own. Nor does a tie between two answers: a judge that breaks it misranks neither.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from judgeaudit.audit.checks.raters import differ
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.sample import average
from judgeaudit.stats.votes import Votes

_LEAST_SHARE = 0.05
_FEWEST_CASES = 3
"""A class that the labels put under a twentieth needs this many answers to count, since fewer may be slips."""
_MOST_MISSED = 0.5
_BANDS = 5
_FEWEST_SECOND_OPINIONS = 10


class MissedClass(Section):
    label: str
    share: float
    """People give this share of the answers the label."""
    missed: Estimate
    """The judge misses this share of them."""
    never_given: bool


class _Class(NamedTuple):
    label: str
    least: float
    most: float

    def holds(self, values: Floats) -> Bools:
        return (values >= self.least) & (values <= self.most)


def check_classes(panel: Panel) -> list[MissedClass]:
    """Return the classes that may be a twentieth and that the judge surely misses over half the time, worst first."""
    labelled, scale = panel.labelled, panel.criterion.scale
    if not labelled or scale.pass_mark is not None:
        return []
    found = []
    for each in _classes(scale, labelled.human.value):
        cases = labelled.human.average(each.holds(labelled.human.value))
        if not (share := round(average(cases, labelled.weights), 10)):
            continue
        label = average(labelled.human.value, each.holds(labelled.human.value) * labelled.human.weight)
        misses = labelled.judge.average(_misses(panel, labelled.judge, label))
        if average(misses, cases * labelled.weights) <= _MOST_MISSED:
            continue
        # A true twentieth falls short of that in half of all samples, so a class counts unless it is surely rarer.
        if share < _LEAST_SHARE and (
            cases.sum() < _FEWEST_CASES or rates.mean(cases, (0, 1), labelled.sample).below(_LEAST_SHARE)
        ):
            continue
        missed = rates.mean(misses, (0, 1), labelled.sample, cases)
        bar = max(_MOST_MISSED, _missed_by_raters(panel, each, label))
        never_given = not each.holds(panel.scores.value).any()
        if missed.above(bar) or (never_given and not scale.numeric and bar == _MOST_MISSED):
            found.append(MissedClass(label=each.label, share=share, missed=missed, never_given=never_given))
    return sorted(found, key=lambda each: -each.missed.point)


def _classes(scale: Scale, labels: Floats) -> Iterator[_Class]:
    if not scale.numeric:
        for value in scale.bounds if scale.paired else scale.values or ():
            yield _Class(scale.label(value), value, value)
        return
    bands = np.digitize(labels, np.linspace(*scale.bounds, _BANDS + 1)[1:-1])
    for band in np.unique(bands):
        least, most = float(labels[bands == band].min()), float(labels[bands == band].max())
        yield _Class(f"{least:.3g}" if least == most else f"{least:.3g} to {most:.3g}", least, most)


def _misses(panel: Panel, votes: Votes, label: float) -> Bools:
    """Mark the votes that miss this label. Where a pass mark decides, they must be on its other side too."""
    criterion, labels = panel.criterion, np.full(len(votes.value), round(label, 9))
    misses = differ(votes.value, labels, criterion.scale)
    if criterion.pass_mark is not None:
        misses &= criterion.passes(votes.value) != criterion.passes(labels)
    return misses


def _missed_by_raters(panel: Panel, kind: _Class, label: float) -> float:
    """Return how often another rater misses the class that one gave, or 0 if too few answers show that."""
    twice = panel.labelled.within(~panel.has_second_label).by_two_raters
    raters = twice.raters
    cases = raters.average(kind.holds(raters.value))
    if (cases > 0).sum() < _FEWEST_SECOND_OPINIONS:
        return 0.0
    return average(raters.unbiased(raters.average(_misses(panel, raters, label))), cases * twice.weights)
