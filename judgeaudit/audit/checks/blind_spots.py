"""The answers that every judge gets wrong, beside what independent errors would give.

Where judges err on the same answers, a vote among them mends less than their separate error rates suggest.
"""

import numpy as np

from judgeaudit.audit.checks.examples import Example, examples
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.wording import count
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

MOST_IDS = 50
_FAR = 0.25
"""On a numeric scale with no pass mark, a score is wrong when it is off by more than this share of the range."""
_BANDS = 5


class BlindSpots(Section):
    criterion: str
    all_wrong: Estimate
    if_independent: float
    ids: list[str]
    finding: str
    total: int | None = None
    """Of the answers that `ids` and `examples` are the first of."""
    examples: list[Example] = []
    """With the first judge's scores."""


def check_blind_spots(panels: list[Panel]) -> BlindSpots | None:
    """On the answers that every judge scored, and on whose class the raters have a majority."""
    panels = [panel for panel in panels if panel.labelled]
    if len(panels) < 2:
        return None
    criterion = panels[0].criterion
    shared = panels[0].labels_among(np.all([panel.scored for panel in panels], axis=0))
    shared = shared[_classes(shared.raters, criterion).majority().counts == 1]
    if not shared:
        return None
    truth = _classes(shared.raters, criterion).majority().means
    errors = [_error_chances(panel.scores[shared.items], shared, truth, criterion) for panel in panels]
    all_wrong = np.prod(errors, axis=0).round(9)
    observed = rates.mean(all_wrong, (0, 1), shared.sample)
    expected = _if_independent(errors, truth, shared.weights)
    finding = (
        f"Every judge is wrong on {observed.point * len(shared):,.0f} of {count(len(shared), 'answer')}; "
        f"independent errors would give {expected * len(shared):,.1f}."
    )
    if observed.above(expected):
        finding += " They share blind spots, so a vote among them will help less than it seems."
    missed = shared[all_wrong > 0.5].items
    shown = missed & all(panel.shows_answers for panel in panels)
    return BlindSpots(
        criterion=criterion.name,
        all_wrong=observed,
        if_independent=round(expected, 10),
        ids=panels[0].catalog.ids_of(shown)[:MOST_IDS],
        finding=finding,
        total=int(missed.sum()),
        examples=examples(panels[0], np.zeros(len(shown)), shown),
    )


def _classes(votes: Votes, criterion: Criterion) -> Votes:
    """Pass or fail where there is a pass mark; else a fifth of a numeric scale; else the label itself."""
    if criterion.pass_mark is not None:
        return votes.with_values(criterion.passes(votes.value))
    if criterion.scale.numeric:
        inner_edges = np.linspace(*criterion.scale.bounds, _BANDS + 1)[1:-1]
        return votes.with_values(np.digitize(votes.means, inner_edges).astype(float)[votes.item])
    return votes


def _error_chances(judge: Votes, shared: Labelled, truth: Floats, criterion: Criterion) -> Floats:
    """For each answer, the chance that one of this judge's judgments is wrong."""
    if criterion.scale.numeric and criterion.pass_mark is None:
        distance = np.abs(judge.value - shared.raters.means[judge.item])
        return judge.average(distance > _FAR * criterion.scale.width)
    return judge.average(_classes(judge, criterion).value != truth[judge.item])


def _if_independent(errors: list[Floats], truth: Floats, weights: Floats) -> float:
    """Within each human class, since judges that are all lenient share errors for that reason alone."""
    _, human_class = np.unique(truth, return_inverse=True)
    sizes = np.bincount(human_class, weights)
    error_rates = [np.bincount(human_class, weights * own) / sizes for own in errors]
    return float(sizes @ np.prod(error_rates, axis=0) / sizes.sum())
