"""One judge and the people on one criterion: what every check looks at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from judgeaudit.core.item import Item
from judgeaudit.core.probe import Trial
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.agreement import Agreement, Levels
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.sample import Population, Sample
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Catalog, Rows
from judgeaudit.study.counts import Counts
from judgeaudit.study.settings import Pooling, Settings

STRATA = 5
_NEVER_DRAWN = -2


@dataclass(frozen=True)
class Panel:
    """One judge and the people, on one criterion."""

    judge_name: str
    criterion: Criterion
    catalog: Catalog
    judgments: Rows
    labels: Rows
    settings: Settings
    trials: tuple[Trial, ...] = ()

    def only(self, items: Bools) -> Self:
        judgments, labels = (rows[items[rows.item]] for rows in (self.judgments, self.labels))
        return replace(self, judgments=judgments, labels=labels)

    def bonferroni(self, looks: int) -> Self:
        """With intervals wide enough to be one of several looks at the data."""
        return replace(self, settings=replace(self.settings, confidence=self.settings.confidence.bonferroni(looks)))

    def _pooled(self, votes: Votes, pooling: Pooling) -> Votes:
        if pooling == "each":
            return votes
        return votes.averaged() if self.criterion.scale.numeric else votes.majority()

    @cached_property
    def judge(self) -> Votes:
        return self.as_audited(self.judgments)

    def as_audited(self, judgments: Rows) -> Votes:
        """A judge's votes, as the audited procedure would use them."""
        if self.settings.judgments == "consensus" and self.criterion.scale.paired:
            return _across_orders(*judgments.by_order)
        return self._pooled(judgments.votes, self.settings.judgments)

    @cached_property
    def human(self) -> Votes:
        return self._pooled(self.labels.votes, self.settings.raters)

    @cached_property
    def labelled(self) -> Bools:
        """The items that have both a score and a label."""
        return self.judge.present & self.human.present

    @cached_property
    def in_both_orders(self) -> Bools:
        if not self.criterion.scale.paired:
            return np.zeros(len(self.catalog), dtype=bool)
        first, second = self.judgments.by_order
        return first.votes.present & second.votes.present

    @cached_property
    def levels(self) -> Levels:
        # On pairs seen in one order only, the mirrored table would make a judge that always says A look perfect.
        mirrored = self.labelled.any() and self.in_both_orders[self.labelled].mean() > 0.5
        return Levels(self.criterion.scale.values, self.criterion.scale.alpha_metric, bool(mirrored))

    @cached_property
    def lengths(self) -> Floats:
        """A pair's length is its longer answer's."""
        return np.maximum(*self.catalog.pair_lengths) if self.criterion.scale.paired else self.catalog.lengths

    @cached_property
    def counts(self) -> Counts:
        return Counts(
            items=int(self.judgments.present.sum()),
            judgments=len(self.judgments),
            failed=int(self.judgments.failed.sum()),
            labelled=int((self.judgments.present & self.labels.present).sum()),
        )

    def sample(self, items: Bools | Ints) -> Sample:
        return Sample(self.settings.confidence, self.catalog.groups)[items]

    @cached_property
    def strata(self) -> Ints:
        """Each item's band of the judge's score. Items with no score are a band of their own, -1."""
        if (drawn := self.settings.strata) is not None:
            return np.array([drawn.get(item, _NEVER_DRAWN) for item in self.catalog.ids])
        scale, votes = self.criterion.scale, self.judgments.votes
        if not scale.score_name:
            commonest, band = votes.majority(), np.full(len(self.catalog), -1)
            np.maximum.at(band, commonest.item, commonest.value.astype(np.int64))
            return band
        bands = min(len(scale.values or ()) or STRATA, STRATA)
        return np.where(votes.present, np.digitize(votes.means, np.linspace(*scale.bounds, bands + 1)[1:-1]), -1)

    def weighted_sample(self, items: Bools, among: Bools) -> Sample:
        """Some items, to be weighted back to all those that they were drawn from."""
        others = among & ~items
        population = Population(self.strata[items], self.strata[others], self.sample(others).groups)
        return replace(self.sample(items), population=population)

    def labelled_sample(self, items: Bools) -> Sample:
        """Labelled items, weighted where they were drawn by the judge's score."""
        stratified = self.settings.label_design == "stratified"
        return self.weighted_sample(items, self.judge.present) if stratified else self.sample(items)

    @cached_property
    def agreement(self) -> Agreement:
        items = self.labelled
        return Agreement(self.judge[items], self.human[items], self.levels, self.labelled_sample(items))


def _across_orders(first: Rows, second: Rows) -> Votes:
    """An answer wins only if it wins in both orders. Where one order failed, the pair has no verdict."""
    orders = [(rows.present, rows.votes.majority()) for rows in (first, second)]
    decided = (first.present | second.present) & np.all([votes.present | ~asked for asked, votes in orders], axis=0)
    b, a = (
        np.prod([np.where(asked, votes.average(votes.value == side), 1) for asked, votes in orders], axis=0)
        for side in (0, 1)
    )
    shares = np.column_stack([b, 1 - a - b, a]) * decided[:, None]
    item, level = np.nonzero(shares > 1e-9)
    return Votes(item, level / 2, shares[item, level], first.size)


@dataclass(frozen=True)
class Study:
    """All that one audit looks at."""

    judgments: Ratings
    labels: Ratings
    items: Mapping[str, Item]
    settings: Settings
    trials: tuple[Trial, ...] = ()

    @cached_property
    def catalog(self) -> Catalog:
        probed = (side.id for trial in self.trials for side in (trial.original, trial.changed))
        return Catalog(sorted({*self.judgments.id, *self.labels.id}.union(*probed)), self.items)

    def panels(self, criterion: Criterion) -> dict[str, Panel]:
        """A panel for each judge that was asked about this criterion."""
        name = {criterion.name}
        judgments, labels = (
            Rows.of(each.where("criterion", name), self.catalog) for each in (self.judgments, self.labels)
        )
        probed = (trial.changed.where("criterion", name).source for trial in self.trials)
        panels = {}
        for judge in sorted(set(judgments.ratings.source).union(*probed)):
            trials = (
                Trial(
                    each.variant,
                    *(side.where("criterion", name).where("source", {judge}) for side in (each.original, each.changed)),
                )
                for each in self.trials
            )
            own = judgments[judgments.ratings.source == judge]
            asked = tuple(trial for trial in trials if len(trial.changed))
            panels[judge] = Panel(judge, criterion, self.catalog, own, labels, self.settings, asked)
        return panels
