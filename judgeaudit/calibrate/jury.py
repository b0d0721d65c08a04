"""The member judges on one criterion, the answers that each scored, and the labels that they can be fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.audit.checks.labels import check_representation
from judgeaudit.calibrate.opinions import Opinions, on_axes
from judgeaudit.calibrate.rule import outcome_of, outcomes
from judgeaudit.core.formatting import count, percent
from judgeaudit.core.ratings import MOST_FAILED
from judgeaudit.core.rubric import Criterion
from judgeaudit.evidence.catalog import Catalog
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import moments, rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.moments import Space
from judgeaudit.stats.votes import Votes

FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Training:
    criterion: Criterion
    labelled: Labelled
    opinions: Opinions
    raw: dict[str, Votes]
    """Each member's scores, as an audit would take them."""
    seen: Bools
    """The answers whose right score some member was shown."""

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, answers: Bools) -> Self:
        return replace(
            self,
            labelled=self.labelled[answers],
            opinions=self.opinions[answers],
            raw={name: votes[answers] for name, votes in self.raw.items()},
            seen=self.seen[answers],
        )

    def without(self, member: str) -> Self:
        others = [name for name in self.opinions.members if name != member]
        return replace(self, opinions=self.opinions.of_members(others), raw={name: self.raw[name] for name in others})

    @cached_property
    def groups(self) -> Ints:
        return self.labelled.sample.group_codes(len(self))

    def folds(self) -> Iterator[Bools]:
        """Each fold's own answers. A group is kept whole, and the folds are about equal in size."""
        sizes = np.bincount(self.groups)
        order = np.random.default_rng(self.labelled.sample.confidence.seed).permutation(len(sizes))
        fold_of_group, filled = np.zeros(len(sizes), dtype=int), np.zeros(FOLDS)
        for group in order[np.argsort(-sizes[order], kind="stable")]:
            fold_of_group[group] = emptiest = filled.argmin()
            filled[emptiest] += sizes[group]
        return (fold_of_group[self.groups] == fold for fold in np.flatnonzero(filled))

    @cached_property
    def weights(self) -> Floats:
        """With a mean of 1, so that the penalty weighs the same under any design."""
        return np.asarray(self.labelled.weights / self.labelled.weights.mean())

    @cached_property
    def targets(self) -> Floats:
        """The people's mean score, or each label's share of theirs."""
        human = self.labelled.human
        return np.column_stack([human.average(axis) for axis in on_axes(human.value, self.criterion.scale).T])

    @cached_property
    def outcome_shares(self) -> Floats:
        human = self.labelled.human
        given = outcome_of(human.value, self.criterion)
        return np.column_stack([human.average(given == outcome) for outcome in range(outcomes(self.criterion))])

    def for_fitting(self, shares: Floats) -> tuple[Opinions, Floats, Floats]:
        """With the weights. Where which answer is called A means nothing, the model must not learn it."""
        if not self.labelled.levels.mirrored:
            return self.opinions, shares, self.weights
        return self.opinions.with_mirror_images(), np.vstack([shares, shares[:, ::-1]]), np.tile(self.weights / 2, 2)

    @cached_property
    def _space(self) -> Space:
        scale = self.criterion.scale
        return moments.interval_space(*scale.bounds) if scale.numeric else moments.nominal_space(np.array(scale.values))

    def kappa(self, scores: Votes | Floats) -> float:
        """The gated kappa, on the answers that have a score. Minus infinity where it is undefined."""
        votes = scores if isinstance(scores, Votes) else votes_of(scores)
        totals = (self.weights * votes.present) @ moments.between(votes, self.labelled.human, self._space)
        with np.errstate(divide="ignore", invalid="ignore"):
            (kappa,) = self.labelled.levels.mirrored_if_paired(moments.kappa)(totals[None])
        return float(kappa) if np.isfinite(kappa) else -np.inf


def votes_of(scores: Floats) -> Votes:
    """One for each answer that has a score."""
    scored = np.flatnonzero(np.isfinite(scores))
    return Votes.equal(scored, scores[scored], len(scores))


@dataclass(frozen=True)
class Jury:
    """Arrays have an entry for each item in the catalog."""

    panels: dict[str, Panel]
    left_out: tuple[Panel, ...] = ()
    """Judges that are no members. The answers that only they were asked about still get a row."""

    @property
    def first(self) -> Panel:
        return next(iter(self.panels.values()))

    @property
    def catalog(self) -> Catalog:
        return self.first.catalog

    @property
    def criterion(self) -> Criterion:
        """As it was labelled: pass or fail, perhaps, where the scores are numbers."""
        return self.first.criterion

    @property
    def as_scored(self) -> Criterion:
        return self.first.as_scored.criterion

    @cached_property
    def opinions(self) -> Opinions:
        catalog = self.catalog
        sides = catalog.pair_lengths[::-1] if self.criterion.scale.paired else (catalog.lengths,)
        judgments = {name: panel.as_scored.judgments for name, panel in self.panels.items()}
        as_pass_fail = self.criterion is not self.as_scored
        return Opinions.of(judgments, self.as_scored, as_pass_fail, catalog.ids, np.column_stack(sides))

    @cached_property
    def asked(self) -> Bools:
        everyone = (*self.panels.values(), *self.left_out)
        return np.asarray(np.any([panel.judgments.present for panel in everyone], axis=0))

    @cached_property
    def scored(self) -> Bools:
        return np.asarray(self.opinions.spoke.any(axis=1))

    @cached_property
    def in_both_orders(self) -> bool:
        return all(panel.mostly_in_both_orders(panel.scored) for panel in self.panels.values())

    def is_convicted(self, member: str) -> bool:
        """Of a fault that needs no labels to show, and that a judge made from it would inherit."""
        biases, exempt = self.panels[member].history.biases, self.criterion.exempt_from
        failed = (probe for probe in biases.probes if probe.status == "flagged" or probe.suspected)
        return bool(biases.position) or any(probe.probe not in exempt for probe in failed)

    @cached_property
    def doubt_on_labels(self) -> str | None:
        """Why the labelled answers may not speak for the rest. Nothing is then claimed or promised."""
        panel = max(self.panels.values(), key=lambda each: each.scored.sum())
        if not panel.design.speaks_for_all:
            return f"the labelled answers were {panel.design.description}"
        # An error rate depends on whose answers they are, so here a system is a kind of answer too.
        by_system = replace(panel, settings=replace(panel.settings, by=(*panel.settings.by, "system")))
        if (facts := check_representation(by_system)) is None:
            return None
        if kinds := facts.unlabelled_kinds:
            return f"no answer is labelled where {kinds.field} is {' or '.join(kinds.values[:3])}"
        few = MOST_FAILED * len(panel.labelled)
        if facts.passed_over > few:
            return f"the raters passed over {count(facts.passed_over, 'row')} of the sheet"
        return f"the scores of {count(facts.removed, 'labelled answer')} were removed" if facts.removed > few else None

    @property
    def refitted(self) -> list[str]:
        """Members that were themselves scored out of fold. Each fold's scores carry the labels of the others."""
        return [name for name, panel in self.panels.items() if panel.history.cross_fitted]

    @cached_property
    def training(self) -> Training:
        labelled = self.first.labels_among(self.scored)
        labelled = replace(
            labelled,
            levels=replace(labelled.levels, mirrored=self.in_both_orders),
            sample=replace(labelled.sample, confidence=self.first.settings.confidence),
        )
        seen = np.logical_or.reduce([panel.counted_as_misses for panel in self.panels.values()])
        return Training(
            criterion=self.criterion,
            labelled=labelled,
            opinions=self.opinions[labelled.items],
            raw={name: panel.scores[labelled.items] for name, panel in self.panels.items()},
            seen=seen[labelled.items],
        )


def member_panels(evidence: Evidence, criterion: Criterion) -> dict[str, Panel]:
    """A judge that has only been probed is no member."""
    return {name: panel for name, panel in evidence.panels(criterion, Purpose.FIT).items() if len(panel.judgments)}


def eligible_members(jury: Jury) -> tuple[Jury, list[str]]:
    """Without the judges that scored the labelled answers far more or less often than the rest, and notes on those.

    A dear judge is often run on the labelled answers alone. It would be measured, and a cheap one would do the work.
    """
    notes = []
    while len(jury.panels) > 1 and (reasons := {name: why for name in jury.panels if (why := _why_not(jury, name))}):
        name = min(reasons, key=lambda each: jury.training.raw[each].present.sum())
        notes.append(
            f'"{name}" is left out on "{jury.criterion.name}": {reasons[name]}. To use it, have it score the same '
            "answers as the others, or name it alone with --judge."
        )
        others = {each: panel for each, panel in jury.panels.items() if each != name}
        jury = replace(jury, panels=others, left_out=(*jury.left_out, jury.panels[name]))
    return jury, notes


def _why_not(jury: Jury, name: str) -> str | None:
    if not jury.panels[name].scored.any():
        return "it gave no score"
    training = jury.training
    labelled = rates.mean(training.raw[name].present.astype(float), (0, 1), training.labelled.sample)
    overall = attendance(jury, name).point
    if labelled.above(overall + MOST_FAILED) or labelled.below(overall - MOST_FAILED):
        return (
            f"it scored {percent(labelled.point)} of the labelled answers and {percent(overall)} of all, so the labels "
            "can't show how a judge that uses it does on the rest"
        )
    return None


def attendance(jury: Jury, name: str) -> Estimate:
    """Of the answers that any member scored, the share that this one did."""
    own = np.asarray(jury.panels[name].scored[jury.scored], dtype=float)
    return rates.mean(own, (0, 1), jury.first.sample(jury.scored))
