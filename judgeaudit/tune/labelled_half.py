"""The labelled answers that a tuning learns from and is tested on, and each wording's scores on one half of them."""

import math
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.audit.checks.history import worst_scores
from judgeaudit.audit.checks.pattern_search import find_patterns
from judgeaudit.core.checklist import Check, checklist_of
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, evidence_from
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.prompt_leakage import without_prompt
from judgeaudit.evidence.score_files import ScoresRead, linked_to_run
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.joining import joined_to
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import draw
from judgeaudit.options.groups import Half
from judgeaudit.stats.estimate import Bools, Confidence
from judgeaudit.stats.votes import Votes
from judgeaudit.store.current import reworded_checks
from judgeaudit.store.read import read_run_if_any

_UNSCORED = "(unscored)"


def evidence_to_learn_from(job: Job, sources: Sources) -> tuple[Evidence, set[str]]:
    """Return the labels as evidence about a placeholder judge, which has an empty row for each item and criterion.

    The ids that come with it are all the labelled ones of the tune half, any of which the user may have read.
    """
    names = [criterion.name for criterion in job.rubric.criteria]
    blank = (
        Rating(item.id, criterion.name, _UNSCORED, math.nan, status="error", check=check)
        for criterion in job.rubric.criteria
        for item in job.items.values()
        for check in (checklist_of(item) if criterion.scale.per_check else [""])
    )
    stored = read_run_if_any(job.run)
    own = frozenset([job.rubric.split] if job.rubric.split else [])
    tuned = RecordedHistory(split_keys=own.union(stored.recorded_split_keys if stored else ()))
    # The placeholder has no prompt, since each wording that is tried gives away answers of its own.
    judge = Judge(_UNSCORED, rubric=without_prompt(job.rubric), records=dict.fromkeys(names, tuned))
    placeholders = Scores(Ratings.from_rows(blank), job.rubric, job.items, judges={judge.name: judge})
    if stored:
        # A stratified sheet is weighted by the scores that it was drawn from.
        versions = stored.versions or {name: stored.where("source", {name}) for name in stored.judge_names}
        edited = {
            (each, check)
            for each in stored.items.keys() & job.items.keys()
            for check in reworded_checks([stored.items[each], job.items[each]])
        }
        placeholders = replace(
            placeholders, versions=versions, replaced=stored.replaced, reworded_checks=stored.reworded_checks | edited
        )
        placeholders = linked_to_run(placeholders, job.run)
    tables = [read_any_table(each, "human", job.reading) for each in label_tables(sources.human)]
    tables = [joined_to(table, job.items.keys(), job.items, job.reading) for table in tables]
    evidence = evidence_from(ScoresRead(placeholders, tables, {}), sources)
    evidence.ids_in("tune")  # refuses, before any call, halves other than those of an earlier tuning

    notes, ids = evidence.notes(Purpose.TUNE), evidence.labels(Purpose.TUNE).ids
    if not ids:
        why = evidence.notes_on(evidence.left_out(Purpose.TUNE))
        raise InputError(" ".join(("None of the labels can be learnt from.", *why)))
    labelled = {each: item for each, item in job.items.items() if each in ids}
    if job.options.sample:
        labelled = draw(labelled, job.options.sample, job.options.seed)
    kept = evidence.with_scores(replace(evidence.scores, notes=tuple(notes))).with_labels_on(labelled.keys())
    return kept, evidence.scores.ids_in("tune", evidence.labelled_ids)


_PLACEHOLDER = ""
"""This is the source of the placeholder scores. No real judge can have an empty name."""


@dataclass(frozen=True)
class WordingScores:
    """One wording's scores on one half. Its arrays have an entry for each labelled answer, or check."""

    labelled: Labelled
    """An answer with no score counts as the worst miss, or a wording could gain by failing on the hard ones."""
    scored: Bools
    explanations: dict[tuple[str, str], str]
    """By the answer's id and the check's."""


@dataclass(frozen=True)
class LabelledHalf:
    """The answers and labels of one half, on one criterion. It holds no answer, label or note of the other half."""

    placeholders: Scores
    """There is a placeholder score for each answer that the labelled ones stand for."""
    labels: Labels
    criterion: Criterion
    confidence: Confidence

    @classmethod
    def of(cls, half: Half, evidence: Evidence, criterion: Criterion, confidence: Confidence) -> Self:
        placeholders, labels = evidence.scores, evidence.labels(Purpose.TUNE)
        ids = evidence.ids_in(half) & placeholders.ids
        ratings = placeholders.ratings.where("criterion", {criterion.name}).where("id", ids).by(_PLACEHOLDER)
        own = Scores(
            ratings, placeholders.rubric.with_only(criterion), {each: placeholders.items[each] for each in ids}
        )
        return cls(own, labels.where("criterion", {criterion.name}).where("id", ids), criterion, confidence)

    def _panel(self, ratings: Ratings, name: str, wording: Rubric | None = None) -> Panel:
        """Return a judge's panel. Without a `wording` no label is left out, so that all wordings' scores line up."""
        asked = without_prompt(self.placeholders.rubric)
        judges = {each: Judge(each, rubric=wording or asked) for each in (_PLACEHOLDER, name)}
        scores = replace(self.placeholders, ratings=Ratings.joined([self.placeholders.ratings, ratings]), judges=judges)
        evidence = Evidence(scores, self.labels, Settings(confidence=self.confidence))
        return evidence.panels(self.criterion, Purpose.TUNE)[name]

    def excluded_under(self, wording: Rubric) -> set[str]:
        """Return the ids of the labelled answers that can't grade this wording, because it gives their scores away."""
        panel = self._panel(Ratings.from_rows([]), _PLACEHOLDER, wording)
        return self.items.keys() - panel.catalog.answer_ids(panel.has_label)

    @cached_property
    def _placeholder_panel(self) -> Panel:
        return self._panel(Ratings.from_rows([]), _PLACEHOLDER)

    @cached_property
    def subjects(self) -> list[tuple[Item, Check | None]]:
        """Each labelled answer, with the check on a checklist, in the order of the arrays in `WordingScores`."""
        if not len(self.labels):
            return []
        catalog, positions = self._placeholder_panel.catalog, np.flatnonzero(self._placeholder_panel.has_label).tolist()
        return [(self.placeholders.items[catalog.ids[each]], catalog.check(each)) for each in positions]

    @cached_property
    def items(self) -> dict[str, Item]:
        """The labelled answers."""
        return {item.id: item for item, _ in self.subjects}

    @property
    def unit(self) -> str:
        return "check" if self.criterion.scale.per_check else "answer"

    @property
    def as_labelled(self) -> Criterion:
        """The criterion on the scale of the labels, which is pass and fail for checks, and may be for numbers."""
        return self._placeholder_panel.criterion

    def beside_labels(self, ratings: Ratings) -> WordingScores:
        """Set one wording's ratings beside the labels."""
        ratings = ratings.where("criterion", {self.criterion.name})
        panel = self._panel(ratings, ratings.sources[0])
        labelled = panel.labels_among(np.ones(len(panel.catalog), dtype=bool))
        given, missing = labelled.judge, np.flatnonzero(~labelled.judge.present)
        misses = worst_scores(labelled.human, panel.criterion)[missing]
        votes = Votes.equal(np.append(given.item, missing), np.append(given.value, misses), given.size)
        explanations = {(row.id, row.check): row.explanation for row in ratings.rows() if row.status == "ok"}
        return WordingScores(replace(labelled, judge=votes), given.present, explanations)

    def patterns_in(self, ratings: Ratings, barred: Set[str]) -> dict[tuple[str, str], str]:
        """Search one wording's errors for patterns, leaving out the answers in `barred`.

        Each answer or check in a pattern gets that pattern's sentence. Those of the strongest pattern come first.
        """
        ratings = ratings.where("criterion", {self.criterion.name}).where("id", self.items.keys() - barred)
        if not len(ratings):
            return {}
        panel, texts = self._panel(ratings, ratings.sources[0]), dict[tuple[str, str], str]()
        for found in find_patterns(panel):
            texts |= {each: found.text for each in panel.catalog.subjects(found.items) if each not in texts}
        return texts

    def without(self, ids: Set[str]) -> Bools:
        """Mark the labelled answers that are not among these ids, or their checks."""
        return np.array([item.id not in ids for item, _ in self.subjects], dtype=bool)


def items_in(halves: Iterable[LabelledHalf]) -> dict[str, Item]:
    """Return the answers that are labelled in any of these."""
    return {item_id: item for half in halves for item_id, item in half.items.items()}
