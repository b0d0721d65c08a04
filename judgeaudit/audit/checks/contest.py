"""Several judges on one criterion, measured on the same answers so that none has easier ones."""

from dataclasses import dataclass, replace

import numpy as np

from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.leads import KappaLeads
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel


@dataclass(frozen=True)
class Contest:
    criterion: str
    answers: int
    kappas: dict[str, Estimate]
    """By judge, the gated kappa."""
    leads: KappaLeads
    is_evidence: bool
    """False where the labels can earn no verdict, and so can show no lead either."""

    def lead(self, first: str, second: str) -> Estimate:
        if not self.is_evidence:
            return Estimate.undefined("these labels cannot show a lead", self.answers)
        return self.leads.lead(first, second)


def hold_contest(panels: list[Panel]) -> Contest | None:
    """Among the judges that have labelled answers. None unless two or more share some, of more than one label."""
    panels = [panel for panel in panels if panel.labelled]
    if len(panels) < 2 or not (shared := _shared_answers(panels)):
        return None
    kappas = {panel.judge.name: _kappa_on(shared, panel) for panel in panels}
    if not all(kappa.defined for kappa in kappas.values()):
        return None
    # A lead allows for earlier tries and looks as much as the gates of any of the judges do.
    strictest = min((panel.labelled_for_gates.sample.confidence for panel in panels), key=lambda each: each.tail)
    votes = {panel.judge.name: panel.scores[shared.items] for panel in panels}
    return Contest(
        criterion=panels[0].criterion.name,
        answers=len(shared),
        kappas=kappas,
        leads=KappaLeads.of(votes, shared.human, shared.levels, shared.at(strictest).sample),
        is_evidence=all(map(_labels_are_evidence, panels)),
    )


def _shared_answers(panels: list[Panel]) -> Labelled:
    """Those that every judge scored, less any that one of them was fitted on or shown."""
    scored = np.all([panel.scored for panel in panels], axis=0)
    fair = np.all([panel.has_label & ~panel.catalog.among(panel.history.seen) for panel in panels], axis=0)
    shared = panels[0].labels_among(scored).within(fair)
    return replace(shared, levels=replace(shared.levels, mirrored=all(panel.levels.mirrored for panel in panels)))


def _kappa_on(shared: Labelled, panel: Panel) -> Estimate:
    own = panel.labelled_for_gates
    if own.levels != shared.levels or not np.array_equal(own.items, shared.items):
        own = replace(shared, judge=panel.scores[shared.items]).at(own.sample.confidence)
    return own.agreement.gated_kappa()


def _labels_are_evidence(panel: Panel) -> bool:
    caveat = panel.design.caveat
    return not (panel.label_history.all_in_doubt or panel.half == "tune" or (caveat and caveat.blocks_verdict))
