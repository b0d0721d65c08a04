"""The gates again, with every answer that the judge was shown counted as a miss.

An answer that stands in the prompt with its right score proves nothing. Leaving it out would be wrong too: it was
put there because the judge missed it, so the answers that remain flatter the judge.
"""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.gates import Gate, gates_on
from judgeaudit.audit.checks.passing import share_passing
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel


class SeenAnswers(Section):
    labelled: list[str]
    """Their ids."""
    unlabelled: int
    """How many more are counted, of those with no label: as many as a random draw would have labelled."""
    gates: list[Gate]


def check_seen(panel: Panel) -> SeenAnswers | None:
    seen = panel.catalog.among(panel.history.seen) & panel.scored
    if not (seen.any() and panel.labelled):
        return None
    counted = _as_if_drawn(panel, seen)
    if not (seen & panel.has_label).any() and not counted.any():
        return None
    # The judge was shown the right score, so its own stands in for the missing label.
    labelled = panel.if_labelled(counted, _commonest(panel.judgments.votes)).labelled_for_gates
    return SeenAnswers(
        labelled=panel.catalog.ids_of(seen & panel.has_label),
        unlabelled=int(counted.sum()),
        gates=gates_on(as_misses(labelled, seen[labelled.items], panel.criterion), panel.criterion),
    )


def as_misses(labelled: Labelled, seen: Bools, criterion: Criterion) -> Labelled:
    judge, misses = labelled.judge, worst_scores(labelled.human, criterion)
    return replace(labelled, judge=judge.with_values(np.where(seen[judge.item], misses[judge.item], judge.value)))


def _as_if_drawn(panel: Panel, seen: Bools) -> Bools:
    """Deleting the seen answers' labels must not make them go away."""
    unseen = panel.scored & ~seen
    unlabelled = np.flatnonzero(seen & ~panel.has_label & ~panel.does_not_apply)
    share_labelled = panel.has_label[unseen].mean() if unseen.any() else 1.0
    counted = np.zeros(len(seen), dtype=bool)
    counted[unlabelled[: round(share_labelled * len(unlabelled))]] = True
    return counted


def _commonest(votes: Votes) -> Floats:
    """For each item; of several as common, the last."""
    majority, values = votes.majority(), np.zeros(votes.size)
    values[majority.item] = majority.value
    return values


def worst_scores(human: Votes, criterion: Criterion) -> Floats:
    """For each answer, the score that would be furthest from the people's."""
    scale = criterion.scale
    if not scale.score_name:
        values = np.array(scale.values)
        by_frequency = values[np.argsort([-(human.value == value).sum() for value in values], kind="stable")]
        first, second = by_frequency[:2]
        return np.asarray(np.where(_commonest(human) == first, second, first))
    least, most = scale.bounds
    worst, best = (least, most) if criterion.direction > 0 else (most, least)
    if criterion.pass_mark is not None:
        return np.where(share_passing(human, criterion) >= 0.5, worst, best)
    return np.where(abs(human.means - worst) >= abs(human.means - best), worst, best)
