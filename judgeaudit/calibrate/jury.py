"""Gathers the member judges on one criterion, the answers that each scored, and the labels to fit them to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.advice import Command, Option
from judgeaudit.audit.checks.labels import check_representation
from judgeaudit.calibrate.opinions import Opinions, on_axes
from judgeaudit.calibrate.rule import outcome_count, outcome_of
from judgeaudit.core.formatting import count, listed_in_quotes, percent
from judgeaudit.core.ratings import MAX_FAILED_SHARE
from judgeaudit.core.rubric import Criterion
from judgeaudit.errors import InputError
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
class TrainingSet:
    """The labelled answers that a rule is fitted to, with what the members said of each."""

    criterion: Criterion
    labelled: Labelled
    opinions: Opinions
    raw: dict[str, Votes]
    """These are each member's own scores, as an audit would take them."""
    in_prompt: Bools
    """This marks the answers whose right score stood in some member's prompt."""

    def __len__(self) -> int:
        return len(self.labelled)

    def __getitem__(self, answers: Bools) -> Self:
        return replace(
            self,
            labelled=self.labelled[answers],
            opinions=self.opinions[answers],
            raw={name: votes[answers] for name, votes in self.raw.items()},
            in_prompt=self.in_prompt[answers],
        )

    def without(self, member: str) -> Self:
        others = [name for name in self.opinions.members if name != member]
        return replace(self, opinions=self.opinions.of_members(others), raw={name: self.raw[name] for name in others})

    @cached_property
    def groups(self) -> Ints:
        return self.labelled.sample.group_codes(len(self))

    def folds(self) -> Iterator[Bools]:
        """Yield a mask of each fold's answers. A group is kept whole, and the folds are about equal in size."""
        sizes = np.bincount(self.groups)
        order = np.random.default_rng(self.labelled.sample.confidence.seed).permutation(len(sizes))
        fold_of_group, filled = np.zeros(len(sizes), dtype=int), np.zeros(FOLDS)
        for group in order[np.argsort(-sizes[order], kind="stable")]:
            fold_of_group[group] = emptiest = filled.argmin()
            filled[emptiest] += sizes[group]
        return (fold_of_group[self.groups] == fold for fold in np.flatnonzero(filled))

    @cached_property
    def weights(self) -> Floats:
        """The sampling weights, scaled to a mean of 1 so that the penalty weighs the same under any design."""
        return np.asarray(self.labelled.weights / self.labelled.weights.mean())

    @cached_property
    def targets(self) -> Floats:
        """The raters' mean score for each answer or, on a scale of labels, each label's share of their votes."""
        human = self.labelled.human
        return np.column_stack([human.average(axis) for axis in on_axes(human.value, self.criterion.scale).T])

    @cached_property
    def outcome_shares(self) -> Floats:
        """The share of each answer's labels that fall on each outcome."""
        human = self.labelled.human
        given = outcome_of(human.value, self.criterion)
        return np.column_stack([human.average(given == outcome) for outcome in range(outcome_count(self.criterion))])

    def for_fitting(self, shares: Floats) -> tuple[Opinions, Floats, Floats]:
        """Return the opinions, shares and weights to fit a model to.

        Where it means nothing which answer of a pair is called A, each pair is given both ways round, so that the model
        can't learn a position.
        """
        if not self.labelled.levels.mirrored:
            return self.opinions, shares, self.weights
        return self.opinions.with_mirror_images(), np.vstack([shares, shares[:, ::-1]]), np.tile(self.weights / 2, 2)

    @cached_property
    def _space(self) -> Space:
        scale = self.criterion.scale
        return moments.interval_space(*scale.bounds) if scale.numeric else moments.nominal_space(np.array(scale.values))

    def kappa(self, scores: Votes | Floats) -> float:
        """Return the gated kappa on the answers that have a score, or minus infinity where it is undefined."""
        votes = scores if isinstance(scores, Votes) else votes_of(scores)
        totals = (self.weights * votes.present) @ moments.between(votes, self.labelled.human, self._space)
        with np.errstate(divide="ignore", invalid="ignore"):
            (kappa,) = self.labelled.levels.mirrored_if_paired(moments.kappa)(totals[None])
        return float(kappa) if np.isfinite(kappa) else -np.inf

    def own_kappa(self, member: str) -> Estimate:
        """Estimate the gated kappa of one member as it is."""
        own = self.raw[member]
        if not own.present.any():
            return Estimate.undefined("it scored no labelled answer")
        return replace(self.labelled, judge=own)[own.present].agreement.gated_kappa()


def votes_of(scores: Floats) -> Votes:
    """Return one vote for each answer that has a score."""
    scored = np.flatnonzero(np.isfinite(scores))
    return Votes.equal(scored, scores[scored], len(scores))


@dataclass(frozen=True)
class Jury:
    """The judges that a derived judge is made from, on one criterion. Its arrays follow the catalog's answers.

    On a checklist they follow the checks, whose scores are pass and fail here.
    """

    panels: dict[str, Panel]
    left_out: tuple[Panel, ...] = ()
    """These judges are not members, but an answer that only they were asked about still gets a row."""

    @property
    def first(self) -> Panel:
        return next(iter(self.panels.values()))

    @property
    def catalog(self) -> Catalog:
        return self.first.catalog

    @property
    def criterion(self) -> Criterion:
        """The criterion as it was labelled, which may be pass or fail where the scores are numbers."""
        return self.first.criterion

    @property
    def as_scored(self) -> Criterion:
        return self.first.as_scored.criterion

    @property
    def as_asked(self) -> Criterion:
        """The criterion as the rubric has it. A checklist is then on its own scale, of met and unmet."""
        asked = self.first.history.criterion
        return asked if asked.scale.per_check else self.as_scored

    def whole_answers(self, items: Bools) -> Bools:
        """Mark these items and, on a checklist, the other checks of their answers."""
        return self.catalog.among(set(self.catalog.ids_of(items)))

    @cached_property
    def opinions(self) -> Opinions:
        catalog = self.catalog
        sides = catalog.pair_lengths[::-1] if self.criterion.scale.paired else (catalog.lengths,)
        judgments = {name: panel.as_scored.judgments for name, panel in self.panels.items()}
        as_pass_fail = self.criterion is not self.as_scored
        subjects = catalog.subjects(np.ones(len(catalog), bool))
        return Opinions.of(judgments, self.as_scored, as_pass_fail, subjects, np.column_stack(sides))

    @cached_property
    def asked(self) -> Bools:
        everyone = (*self.panels.values(), *self.left_out)
        return np.asarray(np.any([panel.judgments.present for panel in everyone], axis=0))

    @cached_property
    def scored(self) -> Bools:
        return np.asarray(self.opinions.has_score.any(axis=1))

    @cached_property
    def in_both_orders(self) -> bool:
        return all(panel.mostly_in_both_orders(panel.scored) for panel in self.panels.values())

    def has_known_bias(self, member: str) -> bool:
        """Say whether this member failed a probe or has a position bias, which a judge made from it would inherit."""
        biases, exempt = self.panels[member].history.biases, self.criterion.exempt_from
        failed = (probe for probe in biases.probes if probe.status == "flagged" or probe.suspected)
        return bool(biases.position) or any(probe.probe not in exempt for probe in failed)

    @cached_property
    def why_unrepresentative(self) -> str | None:
        """The reason why the labelled answers may not represent the rest, if any. No gain is then claimed."""
        panel = max(self.panels.values(), key=lambda each: each.scored.sum())
        if not panel.design.speaks_for_all:
            return f"the labelled answers were {panel.design.description}"
        # An error rate depends on whose answers they are, so here a system is a kind of answer too.
        by_system = replace(panel, settings=replace(panel.settings, by=(*panel.settings.by, "system")))
        if (facts := check_representation(by_system)) is None:
            return None
        if kinds := facts.unlabelled_kinds:
            return f"no answer is labelled where {kinds.field} is {' or '.join(kinds.values[:3])}"
        few = MAX_FAILED_SHARE * panel.labelled.answers
        if facts.passed_over > few:
            return f"the raters skipped {count(facts.passed_over, 'row')} of the sheet"
        return f"the scores of {count(facts.removed, 'labelled answer')} were removed" if facts.removed > few else None

    @cached_property
    def reversed_member(self) -> str | None:
        """A member that is surely worse than chance, on a scale that can be read backwards, where none is better.

        A fit would turn its scores round. If it was the labels that were read backwards, that would earn trust for a
        judge that is wrong on every answer.
        """
        training = self.training
        if not self.criterion.scale.score_name or min(map(training.kappa, training.raw.values())) >= 0:
            return None
        kappas = {name: training.own_kappa(name) for name in self.panels}
        if any(each.above(0) for each in kappas.values()):
            return None
        return next((name for name, kappa in kappas.items() if kappa.below(0)), None)

    @cached_property
    def training(self) -> TrainingSet:
        labelled = self.first.labels_among(self.scored)
        labelled = replace(
            labelled,
            levels=replace(labelled.levels, mirrored=self.in_both_orders),
            sample=replace(labelled.sample, confidence=self.first.settings.confidence),
        )
        in_prompt = np.logical_or.reduce([panel.counted_as_misses for panel in self.panels.values()])
        return TrainingSet(
            criterion=self.criterion,
            labelled=labelled,
            opinions=self.opinions[labelled.items],
            raw={name: panel.scores[labelled.items] for name, panel in self.panels.items()},
            in_prompt=in_prompt[labelled.items],
        )


def member_panels(evidence: Evidence, criterion: Criterion) -> dict[str, Panel]:
    """Return the panel of each judge that has judgments on this criterion, and was not merely probed on it."""
    return {name: panel for name, panel in evidence.panels(criterion, Purpose.FIT).items() if len(panel.judgments)}


def eligible_members(jury: Jury) -> tuple[Jury, list[str]]:
    """Drop the judges that scored the labelled answers far more or less often than the rest, with a note on each.

    An expensive judge is often run on the labelled answers alone. It would be the one measured, while a cheap one did
    the work. A judge that was calibrated already is dropped too.
    """
    jury, notes = _without_calibrated(jury)
    while len(jury.panels) > 1 and (
        reasons := {name: why for name in jury.panels if (why := _why_ineligible(jury, name))}
    ):
        name = min(reasons, key=lambda each: jury.training.raw[each].present.sum())
        notes.append(
            f'"{name}" is left out on "{jury.criterion.name}": {reasons[name]}. To use it, have it score the same '
            f"answers as the others, or name it alone with {Option('judge')}."
        )
        others = {each: panel for each, panel in jury.panels.items() if each != name}
        jury = replace(jury, panels=others, left_out=(*jury.left_out, jury.panels[name]))
    return jury, notes


def _without_calibrated(jury: Jury) -> tuple[Jury, list[str]]:
    """Drop the judges that were scored out of fold, and refuse if no other is left.

    Each fold of such a judge's scores carries the other folds' labels, so a second fit sees those that it is tested on.
    """
    calibrated = {name: panel for name, panel in jury.panels.items() if panel.history.cross_fitted}
    why = "a second fit to the same labels would look better than it is"
    if len(calibrated) == len(jury.panels):
        raise InputError(
            f"{listed_in_quotes(calibrated)} {'is' if len(calibrated) == 1 else 'are'} calibrated already on "
            f'"{jury.criterion.name}", and {why}. Run {Command("calibrate")} on the original scores, with all the '
            "labels and options that you want."
        )
    others = {name: panel for name, panel in jury.panels.items() if name not in calibrated}
    notes = [f'"{name}" is left out on "{jury.criterion.name}": it is calibrated, and {why}.' for name in calibrated]
    return replace(jury, panels=others, left_out=(*jury.left_out, *calibrated.values())), notes


def _why_ineligible(jury: Jury, name: str) -> str | None:
    if not jury.panels[name].scored.any():
        return "it gave no score"
    training = jury.training
    labelled = rates.mean(training.raw[name].present.astype(float), (0, 1), training.labelled.sample)
    overall = member_coverage(jury, name).point
    if labelled.above(overall + MAX_FAILED_SHARE) or labelled.below(overall - MAX_FAILED_SHARE):
        return (
            f"it scored {percent(labelled.point)} of the labelled {jury.catalog.noun}s and {percent(overall)} of all, "
            "so the labels can't show how a judge that uses it does on the rest"
        )
    return None


def member_coverage(jury: Jury, name: str) -> Estimate:
    """Estimate the share that this member scored, of the answers that any member scored."""
    own = np.asarray(jury.panels[name].scored[jury.scored], dtype=float)
    return rates.mean(own, (0, 1), jury.first.sample(jury.scored))
