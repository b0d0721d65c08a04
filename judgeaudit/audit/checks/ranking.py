"""Several judges, ranked by their agreement with the same labels."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from judgeaudit.audit.checks.gates import gated_kappa
from judgeaudit.audit.result import Rank, Ranking
from judgeaudit.core.wording import count, listed
from judgeaudit.stats.agreement import Agreement
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.study.panel import Panel

_MOST_NAMED = 3


def rank_judges(panels: list[Panel]) -> Ranking | None:
    """On the answers that every judge scored, so that none is ranked on easier ones."""
    panels = [panel for panel in panels if panel.labelled.any()]
    if len(panels) < 2 or not (shared := np.all([panel.labelled for panel in panels], axis=0)).any():
        return None
    human = panels[0].human[shared]
    levels = replace(panels[0].levels, mirrored=all(panel.levels.mirrored for panel in panels))
    sample = panels[0].labelled_sample(shared)
    votes = {panel.judge_name: panel.judge[shared] for panel in panels}
    kappas = {name: gated_kappa(Agreement(own, human, levels, sample)) for name, own in votes.items()}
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
    rivals, answers = ranks[0].tied_with, count(int(shared.sum()), "shared answer")
    named = listed(rivals) if len(rivals) <= _MOST_NAMED else count(len(rivals), "other judge")
    outcome = f"leads, but can't be told apart from {named}" if rivals else "agrees with people better than any other"
    return Ranking(criterion=panels[0].criterion.name, judges=ranks, finding=f"On {answers}, {order[0]} {outcome}.")
