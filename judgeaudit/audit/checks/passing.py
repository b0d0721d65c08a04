"""How far each answer passes, from 0 to 1."""

import numpy as np

from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.votes import Votes


def share_passing(votes: Votes, criterion: Criterion) -> Floats:
    """Of each answer's votes. The criterion must have a pass mark."""
    return votes.average(criterion.passes(votes.value))


def from_worst_to_best(scores: Floats, criterion: Criterion) -> Floats:
    """0 at the worst end of the scale and 1 at the best, whichever way it runs."""
    at_bounds = (0, 1) if criterion.direction > 0 else (1, 0)
    return np.asarray(np.interp(scores, criterion.scale.bounds, at_bounds))
