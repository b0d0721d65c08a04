"""The answers that every judge gets wrong, beside what independent errors would give."""

import numpy as np

from judgeaudit.audit.result import BlindSpots
from judgeaudit.core.wording import count
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.votes import Votes
from judgeaudit.study.panel import Panel

MOST_IDS = 50
_FAR = 0.25
"""On a numeric scale with no pass mark, a score is wrong when it is off by more than this share of the range."""


def check_blind_spots(panels: list[Panel]) -> BlindSpots | None:
    panels = [panel for panel in panels if panel.labelled.any()]
    if len(panels) < 2:
        return None
    first = panels[0]
    truth = _classes(first, first.labels.votes).majority()
    shared = np.all([panel.labelled for panel in panels], axis=0) & (truth.counts == 1)
    if not shared.any():
        return None
    errors = np.array([_errors(panel, truth, shared) for panel in panels])
    all_wrong = errors.prod(axis=0)
    # Within each human class, since judges that are all lenient share errors for that reason alone.
    classes: Ints = np.unique(truth.means[shared], return_inverse=True)[1]
    sizes = np.bincount(classes)
    expected = float(sizes @ np.prod([np.bincount(classes, each) / sizes for each in errors], axis=0) / sizes.sum())
    observed = rates.mean(all_wrong.round(9), (0, 1), first.sample(shared))
    lesson = (
        " They share blind spots, so a vote among them will help less than it seems."
        if observed.above(expected)
        else ""
    )
    return BlindSpots(
        criterion=first.criterion.name,
        all_wrong=observed,
        if_independent=round(expected, 10),
        ids=[first.catalog.ids[position] for position in np.flatnonzero(shared)[all_wrong > 0.5][:MOST_IDS]],
        finding=f"Every judge is wrong on {all_wrong.sum():,.0f} of {count(len(all_wrong), 'answer')}; "
        f"independent errors would give {expected * len(all_wrong):,.1f}.{lesson}",
    )


def _classes(panel: Panel, votes: Votes) -> Votes:
    mark, scale = panel.criterion.pass_mark, panel.criterion.scale
    if mark is not None:
        return Votes(votes.item, (votes.value >= mark).astype(float), votes.weight, votes.size)
    if scale.numeric:
        bands = np.digitize(votes.means, np.linspace(*scale.bounds, 6)[1:-1]).astype(float)
        return Votes(votes.item, bands[votes.item], votes.weight, votes.size)
    return votes


def _errors(panel: Panel, truth: Votes, items: Bools) -> Floats:
    """The chance that one of the judge's judgments of each item is wrong."""
    scale, judge = panel.criterion.scale, panel.judge
    if scale.numeric and panel.criterion.pass_mark is None:
        distance = np.abs(judge.value - panel.labels.votes.means[judge.item])
        return judge.average(distance > _FAR * (scale.bounds[1] - scale.bounds[0]))[items]
    return judge.average(_classes(panel, judge).value != truth.means[judge.item])[items]
