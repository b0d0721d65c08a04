"""The answers on which the raters differ, and what became of those that were settled."""

import numpy as np

from judgeaudit.audit.checks.gates import Gate, check_gates
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.panel import Panel

_FAR_APART = 0.3
"""As a share of a numeric scale: two levels of five, or three of ten."""


class Conflicts(Section):
    open: int
    settled: int
    """Answers whose first labels a final one overrules."""
    overturned: int
    """Those of them on which the final label is one that no rater gave, though the raters did not differ."""
    gates_before: list[Gate] = []
    """Where there are any: with the first labels back on those."""


def check_conflicts(panel: Panel) -> Conflicts | None:
    now, before = panel.all_labels, panel.before_settling.all_labels
    is_settled = panel.settled & now.items & before.items
    final, first = now.within(is_settled).raters, before.within(is_settled).raters
    least, most = _extremes(first)
    overturned = ((final.means < least) | (final.means > most)) & ~in_conflict(first, panel.criterion)
    reverted = now.within(is_settled)[overturned].items
    found = Conflicts(
        open=int(in_conflict(now.raters, panel.criterion).sum()),
        settled=final.size,
        overturned=int(overturned.sum()),
        gates_before=check_gates(panel.with_first_labels_on(reverted)) if overturned.any() else [],
    )
    return found if found.open or found.settled else None


def in_conflict(raters: Votes, criterion: Criterion) -> Bools:
    """For each answer. Numbers differ only if they are far apart, or on either side of the pass mark."""
    least, most = _extremes(raters)
    if not criterion.scale.numeric:
        return most > least
    are_far = most - least >= _FAR_APART * criterion.scale.width
    return are_far if criterion.pass_mark is None else are_far | (criterion.passes(least) != criterion.passes(most))


def _extremes(votes: Votes) -> tuple[Floats, Floats]:
    least, most = np.full(votes.size, np.inf), np.full(votes.size, -np.inf)
    np.minimum.at(least, votes.item, votes.value)
    np.maximum.at(most, votes.item, votes.value)
    return least, most
