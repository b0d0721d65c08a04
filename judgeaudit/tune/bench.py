"""One half of the labelled answers, on which wordings of one criterion are tried."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.audit.checks.history import worst_scores
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Judge
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import Half
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.prompt_leakage import without_prompt
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Bools, Confidence
from judgeaudit.stats.votes import Votes

_FRAME = ""
"""The source of the placeholders, which no judge can be called."""


@dataclass(frozen=True)
class Marks:
    """One wording's scores on a bench. Arrays have an entry for each labelled answer."""

    labelled: Labelled
    """An answer with no score counts as the worst miss, or a wording could gain by failing on the hard ones."""
    scored: Bools
    explanations: dict[str, str]


@dataclass(frozen=True)
class Bench:
    """It holds nothing of the other half: no answer, label or note."""

    frame: Scores
    """A placeholder for each answer that the labelled ones stand for."""
    labels: Labels
    criterion: Criterion
    confidence: Confidence

    @classmethod
    def of(cls, half: Half, evidence: Evidence, criterion: Criterion, confidence: Confidence) -> Self:
        frame, labels = evidence.scores, evidence.labels(Purpose.TUNE)
        ids = evidence.ids_in(half) & frame.ids
        ratings = frame.ratings.where("criterion", {criterion.name}).where("id", ids).by(_FRAME)
        own = Scores(ratings, frame.rubric.with_only(criterion), {each: frame.items[each] for each in ids})
        return cls(own, labels.where("criterion", {criterion.name}).where("id", ids), criterion, confidence)

    def _panel(self, ratings: Ratings, name: str, wording: Rubric | None = None) -> Panel:
        """Without a `wording`, no label is left out for standing in the prompt, so that all marks line up."""
        asked = without_prompt(self.frame.rubric)
        judges = {each: Judge(each, rubric=wording or asked) for each in (_FRAME, name)}
        scores = replace(self.frame, ratings=Ratings.joined([self.frame.ratings, ratings]), judges=judges)
        evidence = Evidence(scores, self.labels, Settings(confidence=self.confidence))
        return evidence.panels(self.criterion, Purpose.TUNE)[name]

    def excluded_under(self, wording: Rubric) -> set[str]:
        """Return the ids of the labelled answers that can't grade this wording, because it gives their scores away."""
        panel = self._panel(Ratings.from_rows([]), _FRAME, wording)
        return self.items.keys() - panel.catalog.ids_of(panel.has_label)

    @cached_property
    def _blank(self) -> Panel:
        return self._panel(Ratings.from_rows([]), _FRAME)

    @cached_property
    def items(self) -> dict[str, Item]:
        """The labelled answers, in the order of the arrays in `Marks`."""
        ids = self._blank.catalog.ids_of(self._blank.has_label) if len(self.labels) else []
        return {each: self.frame.items[each] for each in ids}

    @property
    def as_labelled(self) -> Criterion:
        """On the scale of the labels, which may be pass and fail where the judge gives numbers."""
        return self._blank.criterion

    def marks(self, ratings: Ratings) -> Marks:
        panel = self._panel(ratings, ratings.sources[0])
        labelled = panel.labels_among(np.ones(len(panel.catalog), dtype=bool))
        given, missing = labelled.judge, np.flatnonzero(~labelled.judge.present)
        misses = worst_scores(labelled.human, panel.criterion)[missing]
        votes = Votes.equal(np.append(given.item, missing), np.append(given.value, misses), given.size)
        explanations = {row.id: row.explanation for row in ratings.rows() if row.status == "ok"}
        return Marks(replace(labelled, judge=votes), given.present, explanations)

    def without(self, ids: Set[str]) -> Bools:
        return np.array([each not in ids for each in self.items], dtype=bool)
