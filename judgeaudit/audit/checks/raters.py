"""Measures how well the raters agree with each other. A judge can't be asked to do better than they do."""

import numpy as np

from judgeaudit.audit.checks.agreement import Gate, check_gates
from judgeaudit.core.formatting import count, signed, span
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import encode
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import raters
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.raters import Duels
from judgeaudit.stats.votes import Votes

AS_GOOD_AS_A_RATER = -0.05
"""A judge is about as good as a rater if its kappa, minus the raters' own, is surely at least this."""

_FAR_APART = 0.3
"""Labels conflict if they are this share of a numeric scale apart: two levels of five, or three of ten."""


class AltTest(Section):
    """This is the outcome of the alternative annotator test."""

    winning_rate: float
    """The judge could replace this share of the raters. It passes the test at a half."""
    advantage_probability: float
    raters: int
    epsilon: float


class Humans(Section):
    raters: int
    alpha: Estimate
    kappa: Estimate
    """This is the kappa of one rater with another."""
    delta: Estimate
    """This is the judge's kappa with a rater, minus `kappa`."""
    alt_test: AltTest | None
    finding: str


def check_humans(panel: Panel) -> Humans | None:
    """Measure the raters' agreement from their first labels, whatever has been settled since."""
    panel = panel.with_first_labels
    twice = _not_chosen_by_the_judge(panel, panel.all_labels).by_two_raters
    if not twice:
        return None
    delta = gap_to_raters(_not_chosen_by_the_judge(panel, panel.labelled))
    return Humans(
        raters=len(set(panel.all_labels.rater_names)),
        alpha=panel.shared.of(raters.rater_alpha, twice.raters, twice.levels, twice.sample),
        kappa=panel.shared.of(raters.rater_kappa, twice.raters, twice.levels, twice.sample),
        delta=delta,
        alt_test=check_alt_test([panel]),
        finding=_beside_a_person(delta, panel.catalog.noun),
    )


def _beside_a_person(delta: Estimate, noun: str) -> str:
    if not delta.defined:
        return f"It cannot be set beside a person, since {delta.reason}."
    gap = f"Its kappa with a rater, minus another rater's, is {signed(delta.point)} (likely {span(delta, signed)})."
    if delta.lower >= AS_GOOD_AS_A_RATER:
        return f"It seems to agree with a person about as well as another person does, or better. {gap}"
    if delta.below(0):
        return f"It agrees with a person less than another person does. {gap}"
    labelled = f"{count(delta.n, noun)} with two or more labels"
    return f"The {labelled} leave open whether it agrees with a person as well as another person does. {gap}"


def _not_chosen_by_the_judge(panel: Panel, labelled: Labelled) -> Labelled:
    """Leave out the answers of a sheet of disputes. It is rich in slips, and would make the raters look weak."""
    return labelled.within(~panel.has_second_label)


def gap_to_raters(labelled: Labelled) -> Estimate:
    """Return the judge's kappa minus the raters' own.

    The judge is set against single raters, since against their majority it would look better than an equal person.
    """
    if not (twice := labelled.by_two_raters):
        return Estimate.undefined("no scored item has two labels")
    return raters.kappa_gap(twice.judge, twice.raters, twice.levels, twice.sample)


def check_alt_test(panels: list[Panel]) -> AltTest | None:
    """Test whether the judge could stand in for a rater (Calderon, Reichart and Dror, 2025), over all these panels."""
    names, by_criterion = [], []
    for panel in panels:
        twice = _not_chosen_by_the_judge(panel, panel.with_first_labels.labelled).by_two_raters
        own, fought = (
            twice.rater_names,
            raters.duels(twice.judge, twice.raters, twice.weights, panel.criterion.scale.numeric),
        )
        if (answers := twice.sample.answers) is not None:
            # The test takes its duels to be independent, so a rater's duels on one answer's checks count as one.
            _, bout = encode(zip(own.tolist(), answers[twice.raters.item].tolist(), strict=True))
            own, fought = own[np.unique(bout, return_index=True)[1]], fought.averaged(bout)
        names += own.tolist()
        by_criterion.append(fought)
    _, rater = encode(names)
    epsilon = panels[0].settings.alt_epsilon
    outcome = raters.alt_test(rater, Duels.joined(by_criterion), epsilon)
    return AltTest(**vars(outcome), epsilon=epsilon) if outcome else None


class Conflicts(Section):
    open: int
    """The raters still differ on this many answers."""
    settled: int
    """On this many answers a final label overrules the first ones."""
    overturned: int
    """On this many of those the raters agreed, and the final label is one that none of them gave."""
    gates_before: list[Gate] = []
    """These are the gates with the first labels back on the overturned answers, if there are any."""


def check_conflicts(panel: Panel) -> Conflicts | None:
    overturned = overturned_answers(panel)
    found = Conflicts(
        open=int(in_conflict(panel.all_labels.raters, panel.criterion).sum()),
        settled=int(_settled_answers(panel).sum()),
        overturned=int(overturned.sum()),
        gates_before=check_gates(panel.with_first_labels_on(overturned)) if overturned.any() else [],
    )
    return found if found.open or found.settled else None


def _settled_answers(panel: Panel) -> Bools:
    return panel.has_final_label & panel.all_labels.items & panel.with_first_labels.all_labels.items


def overturned_answers(panel: Panel) -> Bools:
    """Mark the answers on which the raters agreed, and whose final label is one that none of them gave."""
    is_settled = _settled_answers(panel)
    now, first = panel.all_labels.within(is_settled), panel.with_first_labels.all_labels.within(is_settled).raters
    final, (least, most) = now.raters.means, _extremes(first)
    return now[((final < least) | (final > most)) & ~in_conflict(first, panel.criterion)].items


def in_conflict(raters: Votes, criterion: Criterion) -> Bools:
    """Mark the answers on which raters differ."""
    return conflict(*_extremes(raters), criterion)


def conflict(one: Floats, other: Floats, criterion: Criterion) -> Bools:
    """Mark the pairs of scores that `differ`, or that lie on both sides of the pass mark."""
    apart = differ(one, other, criterion.scale)
    return apart if criterion.pass_mark is None else apart | (criterion.passes(one) != criterion.passes(other))


def differ(one: Floats, other: Floats, scale: Scale) -> Bools:
    """Mark the pairs of scores that differ. Numbers do so only if they are far apart."""
    return np.asarray(abs(one - other) >= _FAR_APART * scale.width if scale.numeric else one != other)


def _extremes(votes: Votes) -> tuple[Floats, Floats]:
    least, most = np.full(votes.size, np.inf), np.full(votes.size, -np.inf)
    np.minimum.at(least, votes.item, votes.value)
    np.maximum.at(most, votes.item, votes.value)
    return least, most
