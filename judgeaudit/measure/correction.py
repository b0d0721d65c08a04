"""Estimates one figure of one system's answers: by the judge, corrected by labels, and with labels yet to come."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from judgeaudit.audit.checks.score import with_unscored_at
from judgeaudit.core.status import MISSING, NOT_APPLICABLE
from judgeaudit.evidence.designs import Draw
from judgeaudit.evidence.panel import Panel
from judgeaudit.measure.result import Quantity
from judgeaudit.stats import rates
from judgeaudit.stats.corrected import post_stratified
from judgeaudit.stats.estimate import Bools, Confidence, Estimate, Floats, Ints
from judgeaudit.stats.rates import Bounds

_UNEVEN = 1e-3
"""Labels that a random draw would spread this unevenly no more often than this are weighted by the kind of answer."""


class Reading(NamedTuple):
    """What is averaged over the answers."""

    quantity: Quantity
    read: Callable[[Floats], Floats | Bools]
    bounds: Bounds = (0, 1)
    label: str | None = None


@dataclass(frozen=True)
class Correction:
    """A panel's scores and labels as one reading. Arrays have an entry for each item in the catalog."""

    panel: Panel
    reading: Reading
    moved: Ints | None = None
    """Other strata than the panel's own."""
    kinds: Ints | None = None
    """A code for each answer's kind, where the labels must be weighted by that too."""

    @cached_property
    def judge(self) -> Floats:
        scores = self.panel.scores
        return np.where(self.panel.scored, scores.average(self.reading.read(scores.value)), np.nan)

    @cached_property
    def human(self) -> Floats:
        """People's score of each answer, or NaN where it has no label."""
        labelled = self.panel.labels_among(self.panel.judgments.present)
        return labelled.for_every_item(labelled.human.average(self.reading.read(labelled.human.value)))

    @cached_property
    def has_no_row(self) -> Bools:
        rows = self.panel.judgments
        return rows.share(rows.with_status(MISSING)) > 0

    @cached_property
    def draw(self) -> Draw:
        panel, rows = self.panel, self.panel.judgments
        draw = panel.draw(rows.present)
        strata = draw.strata if self.moved is None else self.moved
        if self.kinds is not None:
            strata = _crossed(strata, self.kinds)
        if rows.no_score.any():
            # Answers that lack a score for one reason can't stand for those that lack it for another.
            reasons = [panel.scored, self.has_no_row, rows.failed_share > 0, self.called_not_applicable]
            strata = _crossed(strata, np.select(reasons, [0, 1, 2, 3], 4))
        return replace(draw, strata=strata)

    @cached_property
    def called_not_applicable(self) -> Bools:
        rows = self.panel.judgments
        return rows.share(rows.with_status(NOT_APPLICABLE)) > 0

    def of(self, panel: Panel) -> Self:
        return replace(self, panel=panel)

    def apart(self, answers: Bools) -> Self:
        kinds = None if self.kinds is None else self.kinds[answers]
        return replace(self, panel=self.panel.apart(answers), kinds=kinds)

    def by_judge(self) -> Estimate:
        """Estimate the judge's own figure. Where it left an answer to people, their label is its score."""
        panel = self.panel
        values = np.where(panel.left_to_people, self.human, self.judge)
        if not (known := np.isfinite(values)).any():
            return Estimate.undefined("no answer has a score")
        return rates.mean(values[known], self.reading.bounds, panel.sample(known))

    @cached_property
    def open_judgments(self) -> Bools:
        """Marks the judgments that should have given a score, and did not."""
        panel, rows = self.panel, self.panel.judgments
        says_na = rows.with_status(NOT_APPLICABLE)
        # Once people have scored an answer that it called not applicable, its word on the others can't be taken.
        evaded = says_na & (says_na & panel.abstentions).any()
        return np.asarray((rows.failed | panel.abstentions | evaded) & ~panel.does_not_apply[rows.item])

    def by_judge_at_worst(self, confidence: Confidence, overruled: Floats | None = None) -> Estimate:
        """Estimate the judge's figure, with an interval that allows any score where it gave none and nobody else did.

        `overruled` has labels to put in place of the judge's scores, and NaN elsewhere.
        """
        panel, rows, bounds = self.panel, self.panel.judgments, self.reading.bounds
        is_open = self.open_judgments
        ends = []
        for score in bounds if is_open.any() else bounds[:1]:
            values = with_unscored_at(panel, self.judge, np.where(np.isnan(self.human), score, self.human), is_open)
            if overruled is not None:
                values = np.where(np.isfinite(overruled) & rows.present, overruled, values)
            known = np.isfinite(values)
            ends.append(rates.mean(values[known], bounds, replace(panel.sample(known), confidence=confidence)))
        return ends[0].hull(ends[-1])

    def corrected(self, confidence: Confidence, added: Floats | None = None) -> Estimate:
        """Estimate the score that people would give. `added` has more labels, and NaN for the other answers."""
        draw, human = self.draw, self.human if added is None else np.where(np.isnan(added), self.human, added)
        confidence = confidence.cross_fitted() if self.panel.history.cross_fitted else confidence
        draw = replace(draw, everything=replace(draw.everything, confidence=confidence), labelled=np.isfinite(human))
        return post_stratified(human[draw.labelled], self.reading.bounds, draw.post_stratified())

    def by_labels_alone(self, confidence: Confidence) -> Estimate:
        labelled = np.isfinite(self.human)
        sample = replace(self.panel.sample(labelled), confidence=confidence)
        return rates.mean(self.human[labelled], self.reading.bounds, sample)

    @cached_property
    def unlabelled(self) -> Bools:
        return self.draw.among & ~self.draw.labelled & ~self.draw.not_applicable

    @cached_property
    def drawable(self) -> Ints:
        """The answers that a new sheet could hold, in a random order."""
        positions = np.flatnonzero(self.unlabelled & ~self.has_no_row)
        return np.random.default_rng(self.panel.settings.confidence.seed).permutation(positions)

    def likely_labels(self, answers: Ints) -> Floats:
        """Make up labels for these answers that are spread as those of their strata are, with NaN for the others."""
        added, strata = np.full(len(self.human), np.nan), self.draw.strata
        chance = np.random.default_rng(self.panel.settings.confidence.seed)
        for stratum in np.unique(strata[answers]):
            own, seen = answers[strata[answers] == stratum], self.human[self.draw.labelled & (strata == stratum)]
            if len(seen):
                added[own] = chance.permutation(
                    np.sort(seen)[((np.arange(len(own)) + 0.5) * len(seen) / len(own)).astype(int)]
                )
            else:
                added[own] = np.where(np.isnan(self.judge[own]), np.nanmean(self.human), self.judge[own])
        return added


def _crossed(first: Ints, second: Ints) -> Ints:
    return np.asarray(first * (int(second.max()) + 1) + second)


def unevenly_labelled(panel: Panel) -> dict[str, Ints]:
    """Return the fields over whose values the labels are not spread at random, with each answer's value.

    That happens when a sheet of one topic is added to a random one. The judge may err more on some topics than others.
    """
    scored = panel.scored
    # A sheet that records its filter needs no test.
    filters = {field: panel.catalog.encoded(field)[1] for field in sorted(panel.label_history.filters)}
    found = {field: kind for field, kind in filters.items() if len(np.unique(kind[scored])) > 1}
    drawn = (panel.has_label | panel.does_not_apply)[scored]
    stratum = np.unique(panel.strata[scored], return_inverse=True)[1]
    chance = (np.bincount(stratum, drawn) / np.bincount(stratum))[stratum]
    for field in panel.catalog.few_valued:
        kind = panel.catalog.encoded(field)[1]
        own = kind[scored]
        expected, spread = np.bincount(own, chance), np.bincount(own, chance * (1 - chance))
        varies = spread > 0
        statistic = ((np.bincount(own, drawn) - expected)[varies] ** 2 / spread[varies]).sum()
        if varies.sum() > 1 and special.chdtrc(varies.sum() - 1, statistic) < _UNEVEN:
            found[field] = kind
    return found


def kinds_of(fields: Iterable[Ints]) -> Ints | None:
    """Return one code for each combination of these fields' values, or None if there are no fields."""
    kinds = None
    for each in fields:
        kinds = each if kinds is None else np.unique(_crossed(kinds, each), return_inverse=True)[1]
    return kinds
