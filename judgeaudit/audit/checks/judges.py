"""Sets several judges against each other on the same answers: their ranking, and the errors that they share.

Where judges err on the same answers, a vote among them mends less than their separate error rates suggest.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from judgeaudit.audit.checks.agreement import (
    GateStatus,
    check_gates,
    is_weighted_back,
    kappa_on_all_answers,
    lead_between,
)
from judgeaudit.audit.checks.examples import Example, examples
from judgeaudit.core.formatting import count, counted, listed
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.gaps import KappaLeads
from judgeaudit.stats.votes import Votes

_MOST_NAMED = 3

FEWEST_SHARED = 20
"""Judges that share fewer labelled answers than this are not ranked."""

_FREE_CONTENDERS = 2
"""The usual lower limits already hold for the better of this many judges."""

_MOST_IDS = 50
_FAR = 0.25
"""On a numeric scale with no pass mark, a score is wrong when it is off by more than this share of the range."""
_BANDS = 5


def as_contenders(panels: dict[str, Panel], unchosen: Callable[[], Iterable[Panel]]) -> dict[str, Panel]:
    """Return one criterion's panels, with gates that allow for the best of the source's judges being picked.

    A judge that surely misses a gate can't be the lucky one, so it does not count against the others (Hansen, 2005).
    Those that were left out of the audit do count, since naming the winner does not undo its luck. They are read only
    if a judge would otherwise meet its gates.
    """
    statuses = {judge: _gate_statuses(panel) for judge, panel in panels.items() if _contends(panel)}
    contenders = [judge for judge, own in statuses.items() if _may_be_trusted(own)]
    others = map(_gate_statuses, filter(_contends, unchosen())) if {"met"} in statuses.values() else ()
    in_all = sum(panels[judge].contenders for judge in contenders) + sum(map(_may_be_trusted, others))
    if in_all <= _FREE_CONTENDERS:
        return panels
    return panels | {judge: replace(panels[judge], contenders=in_all) for judge in contenders}


def _contends(panel: Panel) -> bool:
    """Earlier versions, and all the judges on a test half, are already counted as tries."""
    return panel.judge.is_current and panel.half != "test"


def _gate_statuses(panel: Panel) -> set[GateStatus]:
    return {gate.status for gate in check_gates(panel)}


def _may_be_trusted(statuses: set[GateStatus]) -> bool:
    return bool(statuses) and "missed" not in statuses


class Contenders(Section):
    """Several judges could earn trust from the same labels, so each must clear its gates by more."""

    judges: int
    lucky: bool
    """This is true if the judge would meet its gates alone, and does not as one of so many."""


def check_contenders(panel: Panel) -> Contenders | None:
    if panel.contenders == 1:
        return None
    lucky = _gate_statuses(panel) != {"met"} and _gate_statuses(replace(panel, contenders=1)) == {"met"}
    return Contenders(judges=panel.contenders, lucky=lucky)


@dataclass(frozen=True)
class Contest:
    """A contest sets several judges against each other on one criterion, on the answers that they share."""

    criterion: str
    answers: int
    kappas: dict[str, Estimate]
    """This maps each judge to its gated kappa."""
    leads: Callable[[str, str], Estimate]
    is_evidence: bool
    """This is false if the labels can earn no verdict, and so can show no lead either."""
    checks: int | None = None
    """On a checklist, the kappas are over this many checks."""

    @property
    def shared(self) -> str:
        return counted(self.checks, self.answers, "shared") if self.checks else counted(self.answers, None, "shared")

    def lead(self, first: str, second: str) -> Estimate:
        if not self.is_evidence:
            return Estimate.undefined("these labels cannot show a lead", self.answers)
        return self.leads(first, second)


def hold_contest(panels: list[Panel]) -> Contest | None:
    """Compare the judges that have labelled answers.

    The result is None unless two or more share enough answers, and those have more than one label among them.
    """
    panels = [panel for panel in panels if panel.labelled]
    if len(panels) < 2 or (shared := _shared_answers(panels)).answers < FEWEST_SHARED:
        return None
    kappas = {panel.judge.name: _kappa_on(shared, panel) for panel in panels}
    if not all(kappa.defined for kappa in kappas.values()):
        return None
    # A lead allows for earlier tries and looks as much as the gates of any of the judges do.
    strictest = min((panel.labelled_for_gates.sample.confidence for panel in panels), key=lambda each: each.tail)
    return Contest(
        criterion=panels[0].criterion.name,
        answers=shared.answers,
        checks=None if shared.sample.answers is None else len(shared),
        kappas=kappas,
        leads=_leads(shared.at(strictest), panels),
        is_evidence=all(map(_labels_are_evidence, panels)),
    )


def _leads(shared: Labelled, panels: list[Panel]) -> Callable[[str, str], Estimate]:
    """Return a function that gives one judge's kappa minus another's. Its intervals hold for all pairs at once."""
    votes = {panel.judge.name: panel.scores[shared.items] for panel in panels}
    if not is_weighted_back(panels[0]):
        return KappaLeads.of(votes, shared.human, shared.levels, shared.sample).lead
    shared = shared.bonferroni(math.comb(len(panels), 2))
    kappas = {
        panel.judge.name: kappa_on_all_answers(panel, replace(shared, judge=votes[panel.judge.name]))
        for panel in panels
    }
    return lambda first, second: lead_between(kappas[first], kappas[second])


def _shared_answers(panels: list[Panel]) -> Labelled:
    """Return the labelled answers that every judge scored, less any that one of them was fitted on or shown."""
    scored = np.all([panel.scored for panel in panels], axis=0)
    fair = np.all([panel.has_label & ~panel.counted_as_misses for panel in panels], axis=0)
    shared = panels[0].labels_among(scored).within(fair)
    return replace(shared, levels=replace(shared.levels, mirrored=all(panel.levels.mirrored for panel in panels)))


def _kappa_on(shared: Labelled, panel: Panel) -> Estimate:
    own = panel.labelled_for_gates
    if own.levels != shared.levels or not np.array_equal(own.items, shared.items):
        own = replace(shared, judge=panel.scores[shared.items]).at(own.sample.confidence)
    return kappa_on_all_answers(panel, own)


def _labels_are_evidence(panel: Panel) -> bool:
    caveat = panel.design.caveat
    return not (panel.label_history.all_in_doubt or panel.half == "tune" or (caveat and caveat.blocks_verdict))


class Rank(Section):
    judge: str
    kappa: Estimate
    gap_to_best: Estimate | None
    tied_with: list[str]
    """This judge can't be told apart from the judges named here."""


class Ranking(Section):
    """A ranking goes by agreement alone, whatever the verdicts. `Choice` says which judge to use."""

    criterion: str
    judges: list[Rank]
    finding: str
    answers: int | None = None
    """On a checklist, the shared checks are on this many answers."""


def rank_judges(contest: Contest) -> Ranking:
    order = sorted(contest.kappas, key=lambda name: -contest.kappas[name].point)
    gaps = {(ahead, behind): contest.lead(behind, ahead) for ahead, behind in combinations(order, 2)}
    close = {frozenset(pair) for pair, gap in gaps.items() if not gap.below(0)}
    ranks = [
        Rank(
            judge=name,
            kappa=contest.kappas[name],
            gap_to_best=gaps.get((order[0], name)),
            tied_with=[other for other in order if {name, other} in close],
        )
        for name in order
    ]
    outcome = "agrees with people better than any other"
    if rivals := ranks[0].tied_with:
        outcome = f"has the highest kappa, but cannot be told apart from {named_or_counted(rivals)}"
    finding = f"On {contest.shared}, {order[0]} {outcome}."
    answers = contest.answers if contest.checks else None
    return Ranking(criterion=contest.criterion, judges=ranks, finding=finding, answers=answers)


def named_or_counted(judges: list[str]) -> str:
    return listed(judges) if len(judges) <= _MOST_NAMED else count(len(judges), "other judge")


class BlindSpots(Section):
    """Blind spots are the answers that every judge gets wrong."""

    criterion: str
    all_wrong: Estimate
    if_independent: float
    ids: list[str]
    finding: str
    total: int | None = None
    """There are this many such answers, of which `ids` and `examples` give the first."""
    examples: list[Example] = []
    """The examples show the first judge's scores."""


def check_blind_spots(panels: list[Panel]) -> BlindSpots | None:
    """Find the errors that all the judges make, among answers that all scored and most raters agree on."""
    panels = [panel for panel in panels if panel.labelled]
    if len(panels) < 2:
        return None
    criterion = panels[0].criterion
    shared = panels[0].labels_among(np.all([panel.scored for panel in panels], axis=0))
    shared = shared[_classes(shared.raters, criterion).majority().counts == 1]
    if not shared:
        return None
    truth = _classes(shared.raters, criterion).majority().means
    errors = [_error_chances(panel.scores[shared.items], shared, truth, criterion) for panel in panels]
    all_wrong = np.prod(errors, axis=0).round(9)
    observed = rates.mean(all_wrong, (0, 1), shared.sample)
    expected = _if_independent(errors, truth, shared.weights)
    missed, wrong = shared[all_wrong > 0.5].items, round(observed.point * len(shared))
    finding = f"Every judge is wrong on {wrong:,} of {count(len(shared), panels[0].catalog.noun)}"
    if wrong != missed.sum():
        finding += f" on average, and there are {missed.sum():,} that they all get wrong more often than not"
    finding += f". If their errors were unrelated, all would be wrong on about {expected * len(shared):,.0f}."
    if observed.above(expected):
        finding += " They share blind spots, so a vote among them will help less than it seems."
    shown = missed & np.all([panel.shows_answers for panel in panels], axis=0)
    return BlindSpots(
        criterion=criterion.name,
        all_wrong=observed,
        if_independent=round(expected, 10),
        ids=panels[0].catalog.answer_ids(shown)[:_MOST_IDS],
        finding=finding,
        total=int(missed.sum()),
        examples=examples(panels[0], np.zeros(len(shown)), shown),
    )


def _classes(votes: Votes, criterion: Criterion) -> Votes:
    """Turn votes into classes: pass or fail if there is a pass mark, else fifths of a numeric scale, else labels."""
    if criterion.pass_mark is not None:
        return votes.with_values(criterion.passes(votes.value))
    if criterion.scale.numeric:
        inner_edges = np.linspace(*criterion.scale.bounds, _BANDS + 1)[1:-1]
        return votes.with_values(np.digitize(votes.means, inner_edges).astype(float)[votes.item])
    return votes


def _error_chances(judge: Votes, shared: Labelled, truth: Floats, criterion: Criterion) -> Floats:
    """Return, for each answer, the chance that one of this judge's judgments is wrong."""
    if criterion.scale.numeric and criterion.pass_mark is None:
        distance = np.abs(judge.value - shared.raters.means[judge.item])
        return judge.average(distance > _FAR * criterion.scale.width)
    return judge.average(_classes(judge, criterion).value != truth[judge.item])


def _if_independent(errors: list[Floats], truth: Floats, weights: Floats) -> float:
    """Return the share of answers that all would get wrong if their errors were independent.

    It is worked out within each human class, since judges that are all lenient share errors for that reason alone.
    """
    _, human_class = np.unique(truth, return_inverse=True)
    sizes = np.bincount(human_class, weights)
    error_rates = [np.bincount(human_class, weights * own) / sizes for own in errors]
    return float(sizes @ np.prod(error_rates, axis=0) / sizes.sum())
