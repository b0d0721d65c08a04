"""Halo: a judge whose view of one criterion spills into another."""

from itertools import combinations

import numpy as np

from judgeaudit.audit.result import Halo, Status
from judgeaudit.core.wording import decimal
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.gaps import correlation_gap
from judgeaudit.stats.raters import label_noise
from judgeaudit.study.panel import Panel

MATERIAL = 0.1
_FEWEST_ITEMS = 10
_LEAST_RELIABILITY = 0.5


def check_halo(panels: list[Panel]) -> list[Halo]:
    pairs = list(combinations([panel for panel in panels if panel.criterion.scale.ordered], 2))
    return [halo for first, second in pairs if (halo := _halo(first, second, len(pairs)))]


def _halo(first: Panel, second: Panel, looks: int) -> Halo | None:
    items = first.labelled & second.labelled
    if items.sum() < _FEWEST_ITEMS:
        return None
    judge = first.judge.means[items], second.judge.means[items]
    human = first.labels.votes.means[items], second.labels.votes.means[items]
    effect = correlation_gap(judge, human, first.sample(items).bonferroni(looks))
    if not effect.defined:
        return None
    by_judge, by_people = _correlation(*judge), _correlation(*human)
    # Raters' noise weakens their correlation, so a fair judge with less noise shows a stronger one.
    fair_excess = max(by_people, 0) * (1 / np.sqrt(_reliability(first, items) * _reliability(second, items)) - 1)
    # Where people see a trade-off, a noisy judge sees less of one. That is no halo either.
    limit = fair_excess + max(-by_people, 0) + MATERIAL
    status: Status = "flagged" if effect.above(limit) else "clear" if effect.below(limit) else "inconclusive"
    names = first.criterion.name, second.criterion.name
    finding = (
        f'Its "{names[0]}" and "{names[1]}" scores have a correlation of {decimal(by_judge)}, against '
        f"{decimal(by_people)} for people{': one seems to colour the other' if status == 'flagged' else ''}."
    )
    return Halo(criteria=names, status=status, effect=effect, finding=finding)


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1])


def _reliability(panel: Panel, items: Bools) -> float:
    """The share of the labels' variance that is not noise: measured from second labels, or else bounded below."""
    labels = panel.labels.votes[items]
    least = max(_LEAST_RELIABILITY, _correlation(labels.means, panel.judge.means[items]) ** 2)
    noise = label_noise(labels)
    return least if noise is None else max(least, float(1 - noise / labels.means.var()))
