"""The member judges on one criterion, with the labels that they can be fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.audit.checks.representation import check_representation
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.wording import count
from judgeaudit.mend.opinions import Opinions
from judgeaudit.mend.training import Training
from judgeaudit.stats.estimate import Bools
from judgeaudit.study.catalog import Catalog
from judgeaudit.study.panel import Panel
from judgeaudit.study.study import Study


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
        history, exempt = self.panels[member].history, self.criterion.exempt_from
        failed = (probe for probe in history.probes if probe.status == "flagged" or probe.suspected)
        return bool(history.position_bias) or any(probe.probe not in exempt for probe in failed)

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
        histories = [panel.history for panel in self.panels.values()]
        # An answer that a member was itself fitted on has no label for that member, and so none here.
        usable = self.scored & ~self.catalog.among(frozenset[str]().union(*(each.fitted_on for each in histories)))
        labelled = self.first.labels_among(usable & ~self.first.routed)
        labelled = replace(
            labelled,
            levels=replace(labelled.levels, mirrored=self.in_both_orders),
            sample=replace(labelled.sample, confidence=self.first.settings.confidence),
        )
        seen = self.catalog.among(frozenset[str]().union(*(each.seen for each in histories)))
        return Training(
            criterion=self.criterion,
            labelled=labelled,
            opinions=self.opinions[labelled.items],
            raw={name: panel.scores[labelled.items] for name, panel in self.panels.items()},
            seen=seen[labelled.items],
        )


def member_panels(study: Study, criterion: Criterion) -> dict[str, Panel]:
    """A judge that has only been probed is no member."""
    return {name: panel for name, panel in study.panels(criterion).items() if len(panel.judgments)}
