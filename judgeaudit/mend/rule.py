"""How several judges' opinions become one score: the three candidates, and the rule for leaving an answer to people."""

from typing import Literal

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.mend.logistic import Logistic
from judgeaudit.mend.opinions import Opinions, mean_of_known
from judgeaudit.stats.estimate import Floats, Ints

Method = Literal["judge", "vote", "fitted"]
METHODS: tuple[Method, ...] = ("judge", "vote", "fitted")
"""The simplest first."""

_BY_THE_LEADER, _BY_LOT = 1e-3, 1e-6
"""What settles a tie among labels: each too small to overturn a vote."""
_CONTINUOUS_DIGITS = 6


class Rule(Section):
    """Under "judge" the first member decides, and the others stand in where it is silent."""

    method: Method
    members: list[str]
    """The best comes first."""
    model: Logistic | None = None
    stretch: float = 1.0
    shifts: list[float] = []
    """With `stretch`, from the model's probabilities to a score: one for a number, or one for each label."""

    def decide(self, opinions: Opinions, scale: Scale) -> Floats:
        """NaN where all its members are silent."""
        own = opinions.of_members(self.members)
        leanings = self._leanings(own, scale)
        return np.where(own.spoke.any(axis=1), _nearest(np.nan_to_num(leanings), own.lots, scale), np.nan)

    def _leanings(self, opinions: Opinions, scale: Scale) -> Floats:
        if self.model is not None:
            probabilities = self.model.probabilities(opinions)
            if scale.numeric:
                probabilities = scale.bounds[0] + scale.width * probabilities[:, 1:]
            return np.asarray(self.stretch * probabilities + self.shifts)
        vote, leader = mean_of_known(opinions.votes, axis=1), opinions.votes[:, 0]
        if self.method == "judge":
            return np.where(np.isfinite(leader), leader, vote)
        return vote if scale.numeric else vote + _BY_THE_LEADER * np.nan_to_num(leader)


def _nearest(leanings: Floats, lots: Floats, scale: Scale) -> Floats:
    if not scale.numeric:
        tilt = _BY_LOT * lots[:, None] * np.arange(leanings.shape[1])
        return np.asarray(np.array(scale.values)[np.argmax(leanings + tilt, axis=1)])
    if scale.values is None:
        return np.asarray(leanings[:, 0].round(_CONTINUOUS_DIGITS).clip(*scale.bounds))
    return np.asarray((leanings[:, 0] + _BY_LOT * lots).round().clip(*scale.bounds) + 0.0)


class Router(Section):
    """The judge decides an answer where its score is at least this likely to be right."""

    model: Logistic
    least_confidence: float | None = None
    """None decides nothing."""

    def confidence(self, opinions: Opinions, scores: Floats, criterion: Criterion) -> Floats:
        """NaN where there is no score, or no length for a model that reads it."""
        of_each = self.model.probabilities(opinions)
        given = outcome_of(np.nan_to_num(scores, nan=criterion.scale.bounds[0]), criterion)
        chosen = of_each[np.arange(len(scores)), given]
        lacks_length = np.isnan(opinions.lengths).any(axis=1) & (self.model.inputs.length is not None)
        return np.where(np.isnan(scores) | lacks_length, np.nan, chosen.round(_CONTINUOUS_DIGITS))


def outcomes(criterion: Criterion) -> int:
    """How many there are for a score to be right or wrong about. A continuous scale with no pass mark has none."""
    return 2 if criterion.pass_mark is not None else len(criterion.scale.values or ())


def outcome_of(scores: Floats, criterion: Criterion) -> Ints:
    """Fail or pass where there is a pass mark, and otherwise the level's position. A mean goes to the nearest."""
    if criterion.pass_mark is not None:
        return criterion.passes(scores).astype(int)
    return np.asarray(np.abs(scores[:, None] - np.array(criterion.scale.values)).argmin(axis=1))
