"""How far a judge is from the people on each answer, and which of its errors say the most."""

import numpy as np

from judgeaudit.audit.checks.passing import share_passing
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.votes import Votes
from judgeaudit.study.labelled import Labelled

_FAR_ON_A_CONTINUOUS_SCALE = 0.2
"""As a share of the scale."""


def error_sizes(labelled: Labelled, criterion: Criterion) -> Floats:
    """For each answer. From 1 up it is an error: half of the votes, half a level or the pass mark lie between them."""
    scale, judge, human = criterion.scale, labelled.judge, labelled.human
    if not scale.score_name:
        return np.asarray(sum(abs(_share(judge, value) - _share(human, value)) for value in scale.values or ()))
    far = 0.5 if scale.values else _FAR_ON_A_CONTINUOUS_SCALE * scale.width
    sizes = abs(judge.means - human.means) / far
    if scale.numeric and criterion.pass_mark is not None:
        passing = abs(share_passing(judge, criterion) - share_passing(human, criterion))
        sizes += np.where(passing >= 0.5, 2 * passing, 0)
    return np.asarray(sizes.round(9))


def _share(votes: Votes, value: float) -> Floats:
    return votes.average(votes.value == value)


def are_errors(labelled: Labelled, criterion: Criterion) -> Bools:
    return error_sizes(labelled, criterion) >= 1


def most_telling_errors(labelled: Labelled, criterion: Criterion) -> Ints:
    """Positions among the labelled answers: the largest first, then those that more raters back, or explain."""
    sizes = error_sizes(labelled, criterion)
    has_note = labelled.raters.average(labelled.notes != "") > 0
    order = np.lexsort((~has_note, -labelled.raters.counts, -sizes))
    return order[sizes[order] >= 1]
