"""The human ceiling: a judge can't be asked to agree with people better than they agree with each other."""

from judgeaudit.core.result import Section
from judgeaudit.stats import alt_test, raters
from judgeaudit.stats.alt_test import Duels
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.catalog import encode
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel

COMPARABLE = 0.15
"""A kappa within this of the raters' own is about as good as theirs."""


class AltTest(Section):
    winning_rate: float
    """The share of raters that the judge could replace. It passes at a half."""
    advantage_probability: float
    raters: int
    epsilon: float


class Humans(Section):
    raters: int
    alpha: Estimate
    kappa: Estimate
    """One rater with another."""
    delta: Estimate
    """The judge's kappa with a rater, minus `kappa`."""
    alt_test: AltTest | None
    finding: str


def check_humans(panel: Panel) -> Humans | None:
    """By the raters' first labels, whatever was settled since."""
    panel = panel.before_settling
    twice = panel.all_labels.by_two_raters
    if not twice:
        return None
    delta = gap_to_raters(panel.labelled)
    if delta.above(-COMPARABLE):
        finding = "It agrees with a person about as well as another person does, or better."
    elif delta.below(0):
        finding = "It agrees with a person less than another person does."
    else:
        finding = "Too few answers have two labels to say whether it is as good as a person."
    return Humans(
        raters=len(set(panel.all_labels.rater_names)),
        alpha=panel.shared.of(raters.rater_alpha, twice.raters, twice.levels, twice.sample),
        kappa=panel.shared.of(raters.rater_kappa, twice.raters, twice.levels, twice.sample),
        delta=delta,
        alt_test=check_alt_test([panel]),
        finding=finding,
    )


def gap_to_raters(labelled: Labelled) -> Estimate:
    """Always against single raters: against their majority, a judge would look better than an equal person."""
    if not (twice := labelled.by_two_raters):
        return Estimate.undefined("no scored item has two labels")
    return raters.kappa_gap(twice.judge, twice.raters, twice.levels, twice.sample)


def check_alt_test(panels: list[Panel]) -> AltTest | None:
    """Could the judge stand in for a rater (Calderon, Reichart and Dror, 2025)? The criteria given are pooled."""
    names, by_criterion = [], []
    for panel in panels:
        twice = panel.before_settling.labelled.by_two_raters
        names += twice.rater_names.tolist()
        by_criterion.append(alt_test.duels(twice.judge, twice.raters, twice.weights, panel.criterion.scale.numeric))
    _, rater = encode(names)
    epsilon = panels[0].settings.alt_epsilon
    outcome = alt_test.alt_test(rater, Duels.joined(by_criterion), epsilon)
    return AltTest(**vars(outcome), epsilon=epsilon) if outcome else None
