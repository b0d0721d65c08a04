"""People's labels, with their history."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.question import Question
from judgeaudit.core.ratings import Ratings
from judgeaudit.study.designs.base import Design
from judgeaudit.study.designs.random import Random


@dataclass(frozen=True, kw_only=True)
class LabelOrigin:
    """How one label came about. The defaults are what is assumed of a label with no recorded history."""

    question: Question | None = None
    blind: bool = True
    """The rater had not seen the judge's score."""


@dataclass(frozen=True)
class Labels:
    ratings: Ratings
    """A rater's note is the rating's explanation."""
    origins: NDArray[Any]
    """A LabelOrigin for each rating."""
    design: Design = field(default_factory=Random)

    @classmethod
    def of(cls, ratings: Ratings, design: Design | None = None) -> Self:
        """With no history but their design."""
        return cls(ratings, np.full(len(ratings), LabelOrigin(), object), design or Random())

    @classmethod
    def none(cls) -> Self:
        return cls.of(Ratings.from_rows([]))

    @classmethod
    def joined(cls, parts: Sequence[Self], design: Design) -> Self:
        origins = np.concatenate([np.empty(0, object), *(part.origins for part in parts)])
        return cls(Ratings.joined([part.ratings for part in parts]), origins, design)

    def __len__(self) -> int:
        return len(self.ratings)

    @property
    def ids(self) -> set[str]:
        return set(self.ratings.id)

    def where(self, column: str, kept: Set[str]) -> Self:
        rows = self.ratings.has(column, kept)
        return replace(self, ratings=self.ratings[rows], origins=self.origins[rows])
