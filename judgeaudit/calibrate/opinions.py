"""What the member judges said about each answer, as arrays that a rule can read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import Rows
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.votes import Votes

Signal = Literal["scores", "confidence", "probabilities"]
SIGNALS: tuple[Signal, ...] = ("scores", "confidence", "probabilities")

_LEAST_PROBABILITY = 1e-3
_LEAST_COVERED = 0.05
"""Probabilities that add up to less say more about other words than about the levels."""


@dataclass(frozen=True, kw_only=True)
class Opinions:
    """Every array has a row for each answer, and NaN where a member is silent."""

    members: tuple[str, ...]
    votes: Floats
    """Answers x members x axes: the mean score or, on a scale of labels, each label's share of the judgments."""
    signals: Floats
    """Answers x members x SIGNALS x axes, on the judges' own scale."""
    lengths: Floats
    """As logarithms. A pair has two, B's first, so that reversing any last axis swaps A and B."""
    lots: Floats
    """1 or -1, to settle a dead heat without favouring any label."""

    @classmethod
    def of(
        cls, judgments: dict[str, Rows], criterion: Criterion, as_pass_fail: bool, ids: Sequence[str], lengths: Floats
    ) -> Self:
        """`as_pass_fail` is for numeric scores whose labels are pass and fail. `lengths` has a column for each side."""
        decided_on = criterion.as_pass_fail.scale if as_pass_fail else criterion.scale
        votes = [
            rows.votes.with_values(criterion.passes(rows.votes.value)) if as_pass_fail else rows.votes
            for rows in judgments.values()
        ]
        return cls(
            members=tuple(judgments),
            votes=np.stack([_means(each, on_axes(each.value, decided_on)) for each in votes], axis=1),
            signals=np.stack([_signals(rows, criterion.scale) for rows in judgments.values()], axis=1),
            lengths=np.log1p(lengths),
            lots=np.array([1.0 if int(digest(each), 16) % 2 else -1.0 for each in ids]),
        )

    def __len__(self) -> int:
        return len(self.votes)

    def __getitem__(self, answers: Bools) -> Self:
        return replace(
            self,
            votes=self.votes[answers],
            signals=self.signals[answers],
            lengths=self.lengths[answers],
            lots=self.lots[answers],
        )

    def of_members(self, names: Sequence[str]) -> Self:
        positions = [self.members.index(name) for name in names]
        return replace(self, members=tuple(names), votes=self.votes[:, positions], signals=self.signals[:, positions])

    @property
    def spoke(self) -> Bools:
        """Answers x members."""
        return np.asarray(np.isfinite(self.votes[:, :, 0]))

    @property
    def numbers(self) -> Floats:
        """Answers x members: the mean scores on the judges' own scale, where that is numeric."""
        return self.signals[:, :, SIGNALS.index("scores"), 0]

    def signals_of(self, member: str) -> list[Signal]:
        """Those that it gives for most of the answers that it scores."""
        given = np.isfinite(self.signals[:, self.members.index(member), :, 0]).sum(axis=0)
        scored = given[SIGNALS.index("scores")]
        return [signal for signal, answers in zip(SIGNALS, given, strict=True) if answers > scored / 2]

    def with_mirror_images(self) -> Self:
        """Followed by each pair again, with A and B swapped."""

        def doubled(values: Floats) -> Floats:
            return np.concatenate([values, values[..., ::-1]])

        return replace(
            self,
            votes=doubled(self.votes),
            signals=doubled(self.signals),
            lengths=doubled(self.lengths),
            lots=np.concatenate([self.lots, -self.lots]),
        )


def on_axes(values: Floats, scale: Scale) -> Floats:
    """A number has one axis. Labels have one each, on which a score is 1 or 0."""
    return values[:, None] if scale.numeric else (values[:, None] == np.array(scale.values)).astype(float)


def mean_of_known(values: Floats, axis: int) -> Floats:
    """NaN where none is known."""
    known = np.isfinite(values).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(known, known, np.nan))


def _means(votes: Votes, points: Floats) -> Floats:
    """For each answer, over those of its votes whose points are known."""
    known = np.isfinite(points[:, 0])
    kept = Votes.equal(votes.item[known], votes.value[known], votes.size)
    means = np.column_stack([kept.average(axis) for axis in points[known].T])
    return np.where(kept.present[:, None], means, np.nan)


def _signals(rows: Rows, scale: Scale) -> Floats:
    scored, votes = rows.ratings[~rows.no_score], rows.votes
    points = on_axes(votes.value, scale)
    # Being sure counts for the side that the score is on.
    middle = sum(scale.bounds) / 2 if scale.numeric else 1 / points.shape[1]
    sureness = (points - middle) * scored.confidence[:, None]
    return np.stack([_means(votes, each) for each in (points, sureness, _soft(scored.probabilities, scale))], axis=1)


def _soft(probabilities: NDArray[Any], scale: Scale) -> Floats:
    """The expected score or, for labels, the centred logarithms, since a model's probabilities crowd at 0 and 1."""
    levels = np.array(scale.values or (0.0,))
    given = np.full((len(probabilities), len(levels)), np.nan)
    for row, each in enumerate(probabilities):
        if each and sum(each) >= _LEAST_COVERED:
            given[row] = np.array(each) / sum(each)
    if scale.numeric:
        return np.asarray(given @ levels)[:, None]
    logarithms = np.log(given + _LEAST_PROBABILITY)
    return np.asarray(logarithms - logarithms.mean(axis=1, keepdims=True))
