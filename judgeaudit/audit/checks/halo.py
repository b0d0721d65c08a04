"""Tests for a halo (Thorndike, 1920), in which a judge's view of one criterion spills into another.

It shows as two criteria that correlate more in the judge's scores than in the people's labels. A fair judge can
show some excess too, since raters' noise weakens their own correlation (Spearman, 1904), so that much is allowed.
"""

from itertools import combinations

import numpy as np

from judgeaudit.core.formatting import decimal
from judgeaudit.core.result import Section, Status
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.gaps import correlation_gap
from judgeaudit.stats.raters import label_noise
from judgeaudit.stats.sample import pearson, variance

_MATERIAL = 0.1
"""A correlation that exceeds a fair judge's by this much counts as a halo."""
_FEWEST_ITEMS = 10
_PAIRS_ALWAYS_TESTED = 15
"""Six criteria make this many pairs. Of more, only the likeliest are tested, to keep the time linear."""
_LEAST_RELIABILITY = 0.5
"""At most half of the labels' variance is assumed to be noise."""


class Halo(Section):
    criteria: tuple[str, str]
    status: Status
    effect: Estimate
    """The effect is the two criteria's correlation by the judge, minus their correlation by the people."""
    finding: str


def check_halo(panels: list[Panel]) -> list[Halo]:
    """Test pairs of criteria for a halo. `panels` are those of one judge, one for each criterion."""
    ordered = [panel for panel in panels if panel.criterion.scale.ordered]
    pairs = list(combinations(ordered, 2))
    most = max(_PAIRS_ALWAYS_TESTED, len(ordered))
    tested = pairs if len(pairs) <= most else [pairs[position] for position in _likeliest(ordered, most)]
    # Every pair counts as a test, since every pair was looked at.
    return [halo for first, second in tested if (halo := _halo(first, second, tests=len(pairs)))]


def _likeliest(panels: list[Panel], most: int) -> list[int]:
    """Return the positions, among all pairs of criteria, of those that correlate most beyond what people see."""
    by_judge = _correlations(panels, [panel.labelled.judge.means for panel in panels])
    by_people = _correlations(panels, [panel.labelled.raters.means for panel in panels])
    excess = (by_judge - by_people.clip(min=0))[np.triu_indices(len(panels), 1)]
    return sorted(np.argsort(-excess, kind="stable")[:most].tolist())


def _correlations(panels: list[Panel], scores: list[Floats]) -> Floats:
    """Return a rough correlation of every two criteria: unweighted, and about each one's mean on all its labels."""
    centred = [
        panel.labelled.for_every_item(panel.criterion.direction * (own - own.mean()) if len(own) else own)
        for panel, own in zip(panels, scores, strict=True)
    ]
    known, values = np.isfinite(centred).astype(float), np.nan_to_num(centred)
    squares = values**2 @ known.T
    with np.errstate(divide="ignore", invalid="ignore"):
        correlations = values @ values.T / np.sqrt(squares * squares.T)
    return np.where(known @ known.T >= _FEWEST_ITEMS, correlations, np.nan)


def _halo(first: Panel, second: Panel, tests: int) -> Halo | None:
    one, other = _labelled_beside(first, second), _labelled_beside(second, first)
    if len(one) < _FEWEST_ITEMS:
        return None
    # The raters' own mean is used, however the settings pool them, since it is their noise that is allowed for.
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
    limit = fair_excess + _MATERIAL
    status: Status = "flagged" if effect.above(limit) else "clear" if effect.below(limit) else "inconclusive"
    names = first.criterion.name, second.criterion.name
    finding = (
        f'Its "{names[0]}" and "{names[1]}" scores have a correlation of {decimal(sign * by_judge)}, against '
        f"{decimal(sign * by_people)} for people{': one seems to colour the other' if status == 'flagged' else ''}."
    )
    return Halo(criteria=names, status=status, effect=effect, finding=finding)


def _labelled_beside(panel: Panel, other: Panel) -> Labelled:
    """Return the answers with a score and a label on both criteria, weighted to stand for all with both scores."""
    scored_on_both = panel.scored & other.scored
    # Mostly they are all of its own, which then need not be gathered again for every pair.
    labelled = panel.labelled if (scored_on_both == panel.scored).all() else panel.labels_among(scored_on_both)
    return labelled.within(other.has_label)


def _reliability(labelled: Labelled) -> float:
    """Return the share of the labels' variance that is not noise: from second labels, or else as a lower bound."""
    labels, weights = labelled.raters.means, labelled.weights
    # What the judge can predict of the labels is not noise.
    at_least = max(_LEAST_RELIABILITY, pearson(labels, labelled.judge.means, weights) ** 2)
    noise = label_noise(labelled.raters, weights)
    return at_least if noise is None else max(at_least, 1 - noise / variance(labels, weights))
