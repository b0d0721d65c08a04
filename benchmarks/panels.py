"""A simulated dataset as the audit receives one: rows of ratings, and items with text."""

import numpy as np

from benchmarks.coverage.worlds import CONTINUOUS, FIVE, PAIRS
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.designs import DESIGNS
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.settings import Settings

SCALES = {
    FIVE: {"type": "ordinal", "min": 1, "max": 5},
    CONTINUOUS: {"type": "continuous", "min": 0, "max": 1},
    PAIRS: {"type": "pairwise"},
}


def _ratings(ids, table, source):
    return Ratings.from_rows(
        Rating(str(item), "quality", f"{source}{column}", value)
        for item, row in zip(ids, table.tolist(), strict=True)
        for column, value in enumerate(row)
    )


def _items(data):
    items = {}
    for position, length in enumerate(np.exp(5 + data.length / 2).astype(int)):
        # Of a pair, quality is A's lead over B, so B's length can stay the same.
        texts = {"output_a": "x" * length, "output_b": "x" * 148} if data.scale == PAIRS else {"output": "x" * length}
        group = None if data.groups is None else str(data.groups[position])
        items[str(position)] = Item(id=str(position), group=group, **texts)
    return items


def panel_of(data, design=None):
    judged = data.judged or data
    ids = range(len(judged.judge))
    labels = _ratings(ids if data.chosen is None else data.chosen, data.human, "rater")
    criterion = Criterion(name="quality", question="Good?", scale=SCALES.get(data.scale, {"type": "binary"}))
    scores = Scores(
        _ratings(ids, judged.judge, "judge"), Rubric(name="simulated", criteria=[criterion]), _items(judged)
    )
    evidence = Evidence(scores, Labels.of(labels, DESIGNS[design or "random"]), Settings(confidence=data.confidence))
    return evidence.panels(criterion, Purpose.AUDIT)["judge0"]
