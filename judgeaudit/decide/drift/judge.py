"""Two runs on the same answers: did the judge change by more than its own noise?

Excess flips are how often the runs disagree, less how often two repeats of one run do. The changes' intervals are
widened to hold all at once (Bonferroni). The widening stops at 99.9% each, so an unchanged judge is called changed at
most 5% of the time for up to 50 measures.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeaudit.core.ratings import ORDERS
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import listed, percent
from judgeaudit.decide.drift.measures import Trait, movement, score_traits, unscored_traits
from judgeaudit.decide.drift.result import CriterionDrift, DriftStatus, Measure, status_of
from judgeaudit.stats import rates
from judgeaudit.stats.agreement import Agreement
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.stats.paired import paired_test
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Rows
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

CONTINUOUS_FLIP = 0.1
"""On a continuous scale, two scores differ when they are more than this share of it apart."""


@dataclass(frozen=True)
class Rerun:
    """One criterion in both runs. A pair's two orders are two questions, so that position bias is not a flip."""

    before: Panel
    after: Panel

    @cached_property
    def _votes(self) -> tuple[Votes, Votes]:
        return _votes(self.before.as_scored.judgments), _votes(self.after.as_scored.judgments)

    @cached_property
    def _flips(self) -> Floats:
        before, after = self._votes
        return _share(_differing(before, after, self.before.as_scored.criterion.scale), before.counts * after.counts)

    @cached_property
    def _labelled(self) -> Labelled:
        return self.before.labels_among(self.before.scored & self.after.scored)

    @cached_property
    def _traits(self) -> list[Trait]:
        scale = self.before.as_scored.criterion.scale
        first, second = (_share(_differing(own, own, scale), own.counts * (own.counts - 1)) for own in self._votes)
        # The mean of the two, or the one that is known.
        noise = (np.fmin(first, second) + np.fmax(first, second)) / 2
        traits = [
            Trait("excess_flips", "flips beyond noise", noise, self._flips),
            *score_traits(scale, *self._votes),
            Trait("noise", "flip rate within a run", first, second),
        ]
        traits += unscored_traits(self.before.judgments, self.after.judgments, _share_by_question)
        return [trait for trait in traits if np.isfinite(trait.after - trait.before).any()]

    @property
    def tests(self) -> int:
        return len(self._traits) + bool(self._labelled)

    def check(self, tolerance: float, tests: int) -> CriterionDrift:
        measures = [self._paired(trait, tolerance, tests) for trait in self._traits]
        if self._labelled:
            measures.append(self._kappa(tolerance, tests))
        scored = np.isfinite(self._flips)
        flips = Estimate.undefined("no answer has a score in both runs")
        if scored.any():
            flips = rates.mean(self._flips[scored], (0, 1), self._sample(scored))
        status = _status(measures, flips, tolerance)
        return CriterionDrift(
            criterion=self.before.criterion.name,
            scale=self.before.as_scored.criterion.scale,
            status=status,
            finding=_finding(status, measures, flips),
            before=self.before.counts,
            after=self.after.counts,
            flips=flips,
            measures=measures,
            warnings=_warnings(measures, flips, tolerance),
        )

    def _sample(self, questions: Bools) -> Sample:
        items, groups = np.flatnonzero(questions) // 2, self.before.catalog.groups
        return Sample(self.before.settings.confidence, items if groups is None else groups[items])

    def _paired(self, trait: Trait, tolerance: float, tests: int) -> Measure:
        differences = (trait.after - trait.before).round(9)
        known = np.isfinite(differences)
        sample = self._sample(known)
        before, after = (rates.mean(side[known], trait.bounds, sample) for side in (trait.before, trait.after))
        difference = paired_test(differences[known], trait.width, sample.bonferroni(tests)).difference
        return trait.measured(before, after, difference, tolerance)

    def _kappa(self, tolerance: float, tests: int) -> Measure:
        items, human, sample = self._labelled.items, self._labelled.human, self._labelled.sample
        levels = replace(self.before.levels, mirrored=self.before.levels.mirrored and self.after.levels.mirrored)
        before, after = self.before.scores[items], self.after.scores[items]
        difference = kappa_lead(after, before, human, levels, sample.bonferroni(tests))
        return Measure(
            name="kappa",
            label="agreement with people (kappa)",
            is_share=False,
            before=Agreement(before, human, levels, sample).gated_kappa(),
            after=Agreement(after, human, levels, sample).gated_kappa(),
            difference=difference,
            tolerance=tolerance,
            status=status_of(difference, tolerance),
        )


def _questions(rows: Rows) -> Ints:
    return np.asarray(2 * rows.item + (rows.ratings.order == ORDERS[1]))


def _votes(rows: Rows) -> Votes:
    return Votes.equal(_questions(rows)[~rows.no_score], rows.ratings.value[~rows.no_score], 2 * rows.size)


def _share_by_question(rows: Rows, some: Bools) -> Floats:
    questions, size = _questions(rows), 2 * rows.size
    return _share(np.bincount(questions, some, size).astype(float), np.bincount(questions, minlength=size))


def _share(part: Floats, whole: Ints) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0))


def _differing(first: Votes, second: Votes, scale: Scale) -> Floats:
    """For each question, how many pairs of votes differ, taking one from each side."""
    low, high = scale.bounds
    # Each question has its own stretch of one number line, so one sorted search counts the near votes.
    own, others = (2 * side.item + (side.value - low) / (high - low) for side in (first, second))
    others, reach = np.sort(others), (0 if scale.values else CONTINUOUS_FLIP) + 1e-7
    near = np.searchsorted(others, own + reach) - np.searchsorted(others, own - reach)
    return np.bincount(first.item, second.counts[first.item] - near, first.size).astype(float)


def _excess(measures: list[Measure]) -> Measure | None:
    return next((each for each in measures if each.name == "excess_flips"), None)


def _status(measures: list[Measure], flips: Estimate, tolerance: float) -> DriftStatus:
    if any(each.status == "changed" for each in measures):
        return "changed"
    excess = _excess(measures)
    few_flips = flips.below(tolerance) or (excess is not None and excess.status == "unchanged")
    # Kappa and noise can show a change, but pinning them down takes far more answers than most runs have.
    steady = all(
        each.status == "unchanged" for each in measures if each.name in ("score", "share", "failed", "undecided")
    )
    return "unchanged" if few_flips and steady else "inconclusive"


def _finding(status: DriftStatus, measures: list[Measure], flips: Estimate) -> str:
    if status == "changed":
        return listed([movement(each) for each in measures if each.status == "changed"])
    if excess := _excess(measures):
        return movement(excess)
    return f"the runs disagree {percent(flips.value)} of the time" if flips.value is not None else str(flips.reason)


def _warnings(measures: list[Measure], flips: Estimate, tolerance: float) -> list[str]:
    excess = _excess(measures)
    if excess is None and flips.defined and not flips.below(tolerance):
        return [
            "Without repeats, the judge's own noise can't be told from a change, though a shift in score can still "
            "show one."
        ]
    if excess is not None and excess.difference.below(0):
        return [
            "The runs agree with each other more than the judge does with itself. One may hold copies of the "
            "other's replies: score into a new run file."
        ]
    return []
