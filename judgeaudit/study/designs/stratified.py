"""A random sample within each band of a judge's score, so that its rare scores get their share of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judgeaudit.core.judge import StratifiedBy
from judgeaudit.stats.estimate import Ints
from judgeaudit.stats.sample import Sample
from judgeaudit.study.designs.base import Design, Draw

_NEVER_DRAWN = -2
"""The stratum of the answers that had no chance of a label."""


@dataclass(frozen=True)
class Stratified(Design):
    name = "stratified"
    description = "drawn at random within bands of the judge's score, and weighted back"
    speaks_for_all = True
    why_no_score = "the labels were drawn by the judge's score, so they need weighting"

    bands: Mapping[str, int] | None = None
    """By id, as a sheet was drawn. Without them, each judge's own scores make its strata."""
    by: StratifiedBy | None = None

    def strata(self, ids: Sequence[str], score_bands: Ints) -> Ints:
        if self.bands is None:
            return score_bands
        return np.array([self.bands.get(item, _NEVER_DRAWN) for item in ids])

    def sample(self, draw: Draw) -> Sample:
        return draw.post_stratified()
