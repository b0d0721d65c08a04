"""The human ceiling: a judge can't be asked to agree with people better than they agree with each other."""

import numpy as np

from judgeaudit.audit.result import AltTest, Humans
from judgeaudit.stats import alt_test, raters
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.catalog import encode
from judgeaudit.study.panel import Panel

COMPARABLE = 0.15


def check_humans(panel: Panel) -> Humans | None:
    twice = panel.labels.votes.counts > 1
    if not twice.any():
        return None
    among = panel.labels.votes[twice], panel.levels, panel.sample(twice)
    kappa, delta = raters.rater_kappa(*among), gap_to_raters(panel)
    if delta.above(-COMPARABLE):
        finding = "It agrees with a person about as well as another person does, or better."
    elif delta.below(0):
        finding = "It agrees with a person less than another person does."
    else:
        finding = "Too few answers have two labels to say whether it is as good as a person."
    return Humans(
        raters=len(panel.labels.ratings.sources),
        alpha=raters.rater_alpha(*among),
        kappa=kappa,
        delta=delta,
        alt_test=check_alt_test([panel]),
        finding=finding,
    )


def check_alt_test(panels: list[Panel]) -> AltTest | None:
    """One judge's test, with the given criteria pooled."""
    names, judge_wins, rater_wins = [], [], []
    for panel in panels:
        items = panel.judge.present & (panel.labels.votes.counts > 1)
        by_judge, by_rater = alt_test.duels(
            panel.judge[items], panel.labels.votes[items], panel.criterion.scale.numeric
        )
        names += panel.labels.ratings.source[items[panel.labels.item]].tolist()
        judge_wins.append(by_judge)
        rater_wins.append(by_rater)
    epsilon = panels[0].settings.alt_epsilon
    outcome = alt_test.alt_test(encode(names)[1], np.concatenate(judge_wins), np.concatenate(rater_wins), epsilon)
    return AltTest(**vars(outcome), epsilon=epsilon) if outcome else None


def gap_to_raters(panel: Panel) -> Estimate:
    """Always against single raters: against their majority, a judge would look better than an equal person."""
    items = panel.judge.present & (panel.labels.votes.counts > 1)
    if not items.any():
        return Estimate.undefined("no scored item has two labels")
    return raters.kappa_gap(panel.judge[items], panel.labels.votes[items], panel.levels, panel.sample(items))
