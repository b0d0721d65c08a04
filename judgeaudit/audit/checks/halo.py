"""Halo (Thorndike, 1920): a judge whose view of one criterion spills into another.

It shows as two criteria that correlate more in the judge's scores than in the people's labels. A fair judge can
show some excess too, since raters' noise weakens their own correlation (Spearman, 1904), so that much is allowed.
"""

from itertools import combinations

import numpy as np

from judgeaudit.core.result import Section, Status
from judgeaudit.core.wording import decimal
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import correlation_gap
from judgeaudit.stats.raters import label_noise
from judgeaudit.stats.summaries import pearson, variance
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

MATERIAL = 0.1
"""The excess correlation, beyond a fair judge's, that counts as a halo."""
_FEWEST_ITEMS = 10
_LEAST_RELIABILITY = 0.5
"""Assumed: at most half of the labels' variance is noise."""


class Halo(Section):
    criteria: tuple[str, str]
    status: Status
    effect: Estimate
    """The two criteria's correlation by the judge, minus that by the people."""
    finding: str


def check_halo(panels: list[Panel]) -> list[Halo]:
    """`panels` are one judge's, one for each criterion."""
    pairs = list(combinations([panel for panel in panels if panel.criterion.scale.ordered], 2))
    return [halo for first, second in pairs if (halo := _halo(first, second, tests=len(pairs)))]


def _halo(first: Panel, second: Panel, tests: int) -> Halo | None:
    one, other = _labelled_beside(first, second), _labelled_beside(second, first)
    if len(one) < _FEWEST_ITEMS:
        return None
    # The raters' own mean, however the settings pool them, since it is their noise that is allowed for.
    # Where just one criterion measures a fault, a halo pulls the two apart, so that one is turned round.
    sign = first.criterion.direction * second.criterion.direction
    judge, human = (one.judge.means, sign * other.judge.means), (one.raters.means, sign * other.raters.means)
    effect = correlation_gap(judge, human, one.sample.bonferroni(tests))
    if not effect.defined:
        return None
    by_judge, by_people = pearson(*judge, one.weights), pearson(*human, one.weights)
    if by_people > 0:
        without_raters_noise = by_people / np.sqrt(_reliability(one) * _reliability(other))
        fair_excess = without_raters_noise - by_people
    else:
        # Where people see a trade-off, a noisy judge sees less of one. That is no halo either.
        fair_excess = -by_people
    limit = fair_excess + MATERIAL
    status: Status = "flagged" if effect.above(limit) else "clear" if effect.below(limit) else "inconclusive"
    names = first.criterion.name, second.criterion.name
    finding = (
        f'Its "{names[0]}" and "{names[1]}" scores have a correlation of {decimal(sign * by_judge)}, against '
        f"{decimal(sign * by_people)} for people{': one seems to colour the other' if status == 'flagged' else ''}."
    )
    return Halo(criteria=names, status=status, effect=effect, finding=finding)


def _labelled_beside(panel: Panel, other: Panel) -> Labelled:
    """The answers with a score and a label on both criteria, weighted to stand for all that have both scores."""
    scored_on_both = panel.scored & other.scored
    # Mostly they are all of its own, which then need not be gathered again for every pair.
    labelled = panel.labelled if (scored_on_both == panel.scored).all() else panel.labels_among(scored_on_both)
    return labelled.within(other.has_label)


def _reliability(labelled: Labelled) -> float:
    """The share of the labels' variance that is not noise: measured from second labels, or else bounded below."""
    labels, weights = labelled.raters.means, labelled.weights
    # What the judge can predict of the labels is not noise.
    at_least = max(_LEAST_RELIABILITY, pearson(labels, labelled.judge.means, weights) ** 2)
    noise = label_noise(labelled.raters, weights)
    return at_least if noise is None else max(at_least, 1 - noise / variance(labels, weights))
