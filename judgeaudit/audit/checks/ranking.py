"""Several judges, ranked by their agreement with the same labels."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.core.wording import count, listed
from judgeaudit.stats.agreement import Agreement
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.study.panel import Panel

_MOST_NAMED = 3


class Rank(Section):
    judge: str
    kappa: Estimate
    gap_to_best: Estimate | None
    tied_with: list[str]
    """The judges that this one can't be told from."""


class Ranking(Section):
    criterion: str
    judges: list[Rank]
    finding: str


def rank_judges(panels: list[Panel]) -> Ranking | None:
    """On the answers that every judge scored, so that none is ranked on easier ones."""
    panels = [panel for panel in panels if panel.labelled]
    if len(panels) < 2:
        return None
    shared = panels[0].labels_among(np.all([panel.scored for panel in panels], axis=0))
    if not shared:
        return None
    human, sample = shared.human, shared.sample
    levels = replace(shared.levels, mirrored=all(panel.levels.mirrored for panel in panels))
    votes = {panel.judge.name: panel.scores[shared.items] for panel in panels}
    kappas = {name: Agreement(own, human, levels, sample).gated_kappa() for name, own in votes.items()}
    if not all(kappa.defined for kappa in kappas.values()):
        return None
    order = sorted(kappas, key=lambda name: -kappas[name].point)
    pairs = list(combinations(order, 2))
    gaps = {
        (ahead, behind): kappa_lead(votes[behind], votes[ahead], human, levels, sample.bonferroni(len(pairs)))
        for ahead, behind in pairs
    }
    close = {frozenset(pair) for pair, gap in gaps.items() if not gap.below(0)}
    ranks = [
        Rank(
            judge=name,
            kappa=kappas[name],
            gap_to_best=gaps.get((order[0], name)),
            tied_with=[other for other in order if {name, other} in close],
        )
        for name in order
    ]
    rivals, answers = ranks[0].tied_with, count(len(shared), "shared answer")
    named = listed(rivals) if len(rivals) <= _MOST_NAMED else count(len(rivals), "other judge")
    outcome = f"leads, but can't be told apart from {named}" if rivals else "agrees with people better than any other"
    return Ranking(criterion=panels[0].criterion.name, judges=ranks, finding=f"On {answers}, {order[0]} {outcome}.")
