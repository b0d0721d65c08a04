"""Measures how much the judge's pick of n attempts gains over one attempt, by the judge and by people.

A case with more than n attempts is averaged over every subset of n, and one with fewer is left out. The judge's ties
are split evenly.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from statistics import mode
from typing import Literal, NamedTuple

import numpy as np

from judgeaudit.core.formatting import count, decimal, percent
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Sample, average


class Strategies(Section):
    one_attempt: Estimate
    oracle: Estimate
    """The best of n by the same scores that grade it: pass@n on a binary scale."""
    judge_pick: Estimate
    gain: Estimate
    """`judge_pick` minus `one_attempt`, paired; the other way round where a lower number is better."""


class Costs(Section):
    """For one case; None where it is not recorded. Nobody can buy an oracle, so its cost is the attempts' alone."""

    one_attempt: float | None
    oracle: float | None
    judge_pick: float | None


class Claim(Section):
    """On the fully labelled cases that have a score or, with stratified labels, on all cases."""

    claimed_gain: Estimate
    real_gain: Estimate
    overstated_by: Estimate
    real_share: Estimate


class CaseCounts(Section):
    cases: int
    too_few_attempts: int
    unscored: int
    """Cases with enough attempts, all of whose judgments failed."""
    labelled: int
    """Cases with enough attempts, all of them labelled."""
    partly_labelled: int
    judgments: int
    failed: int


class Selection(Section):
    criterion: str
    system: str | None
    scale: Scale
    summary: str
    next_step: str
    counts: CaseCounts
    by_judge: Strategies | None
    by_human: Strategies | None
    claim: Claim | None
    cost: Costs
    stratified: bool = False
    """`by_human` rests on every labelled attempt, weighted, and not on the fully labelled cases alone."""


class BestOf(Section):
    schema_version: Literal[1] = 1
    n: int
    judge: str
    mock: bool
    selections: list[Selection]
    level: float
    seed: int
    notes: list[str]


Cases = list[Ints]
"""For each case, its attempts' positions in the catalog."""


def pick_chances(ranks: Floats, n: int) -> Floats:
    """Each attempt's chance of being the top of n drawn without replacement, with ties split evenly.

    Weighting passes by their own chances gives the unbiased pass@k of Chen et al. (2021).
    """
    _, level, tied = np.unique(ranks, return_inverse=True, return_counts=True)
    subsets = comb(len(ranks), n)
    at_most = [comb(int(attempts), n) / subsets for attempts in np.cumsum(tied)]
    return np.asarray((np.diff(at_most, prepend=0) / tied)[level])


class Outcomes(NamedTuple):
    """An entry for each case; NaN where none of its attempts has a value."""

    one_attempt: Floats
    oracle: Floats
    judge_pick: Floats
    gain: Floats
    """How much better the pick is than one attempt."""

    @property
    def known(self) -> Bools:
        return np.isfinite(self.one_attempt)


@dataclass(frozen=True)
class Attempts:
    """One system's cases that have at least n attempts."""

    panel: Panel
    cases: Cases
    n: int

    @cached_property
    def sample(self) -> Sample:
        """Of the cases."""
        return self.panel.sample(np.array([case[0] for case in self.cases], dtype=np.int64))

    @cached_property
    def ranks(self) -> Floats:
        """For each item. The highest is picked, and an attempt with no score last."""
        own = self.panel.as_scored
        return np.where(own.scored, own.criterion.direction * own.scores.means, -np.inf)

    @property
    def largest_gain(self) -> float:
        """One attempt is the pick once in n times, so no gain spans the whole scale."""
        return self.panel.criterion.scale.width * (1 - 1 / self.n)

    @cached_property
    def claimed(self) -> Outcomes:
        """By the judge's own scores."""
        return self.outcomes(np.where(self.panel.scored, self.panel.scores.means, np.nan))

    @cached_property
    def by_judge(self) -> Strategies | None:
        return self.strategies(self.claimed, gain_bounds=(0, self.largest_gain))

    def outcomes(self, values: Floats) -> Outcomes:
        """`values` has an entry for each item. NaN is never a score: each outcome is given that it has a value."""
        one_attempt, oracle, judge_pick = np.full((3, len(self.cases)), np.nan)
        direction = self.panel.criterion.direction
        for row, case in enumerate(self.cases):
            own, known = values[case], np.isfinite(values[case])
            if known.any():
                true_ranks = np.where(known, direction * own, -np.inf)
                one_attempt[row] = own[known].mean()
                oracle[row] = average(own[known], pick_chances(true_ranks, self.n)[known])
                judge_pick[row] = average(own[known], pick_chances(self.ranks[case], self.n)[known])
        one_attempt, oracle, judge_pick = one_attempt.round(10), oracle.round(10), judge_pick.round(10)
        return Outcomes(one_attempt, oracle, judge_pick, gain=(direction * (judge_pick - one_attempt)).round(10))

    def strategies(self, outcomes: Outcomes, gain_bounds: Bounds) -> Strategies | None:
        if not (known := outcomes.known).any():
            return None
        bounds, sample = self.panel.criterion.scale.bounds, self.sample[known]
        return Strategies(
            one_attempt=rates.mean(outcomes.one_attempt[known], bounds, sample),
            oracle=rates.mean(outcomes.oracle[known], bounds, sample),
            judge_pick=rates.mean(outcomes.judge_pick[known], bounds, sample),
            gain=rates.mean(outcomes.gain[known], gain_bounds, sample),
        )


_NO_CLAIM = "the judge claims no gain"


class ByPeople(NamedTuple):
    strategies: Strategies | None
    claim: Claim | None
    stratified: bool = False


def by_people(attempts: Attempts) -> ByPeople:
    panel, case_of = attempts.panel, np.full(len(attempts.panel.catalog), -1)
    for number, case in enumerate(attempts.cases):
        case_of[case] = number
    # Attempts at one case are not independent, whether or not the items have groups.
    groups = np.zeros(len(case_of), dtype=np.int64)
    groups[case_of >= 0] = attempts.sample.group_codes(len(attempts.cases))[case_of[case_of >= 0]]
    labelled = panel.labels_among(case_of >= 0, groups)
    human = labelled.for_every_item(labelled.human.means)
    for case in attempts.cases:
        if np.isnan(human[case]).any():
            human[case] = np.nan
    on_whole_cases = attempts.outcomes(human)
    if panel.design.is_simple_random or len(labelled) in (0, (case_of >= 0).sum()):
        return _from_whole_cases(attempts, on_whole_cases)
    return _from_weighted_attempts(attempts, labelled, on_whole_cases)


def _from_whole_cases(attempts: Attempts, real: Outcomes) -> ByPeople:
    """Only the cases whose attempts all have labels count."""
    most = attempts.largest_gain
    strategies = attempts.strategies(real, gain_bounds=(-most, most))
    if not (both := attempts.claimed.known & real.known).any():
        return ByPeople(strategies, None)
    claimed_gain, real_gain, sample = attempts.claimed.gain[both], real.gain[both], attempts.sample[both]
    share = Estimate.undefined(_NO_CLAIM, len(real_gain))
    if claimed_gain.any():
        claimed_but_lost, real_but_unclaimed = np.array([[most, -most]]), np.array([[0, most]])
        drawn = envelope(np.column_stack([claimed_gain, real_gain]), claimed_but_lost, real_but_unclaimed, sample)
        share = drawn.estimate(rates.ratio)
    claim = Claim(
        claimed_gain=rates.mean(claimed_gain, (0, most), sample),
        real_gain=rates.mean(real_gain, (-most, most), sample),
        overstated_by=rates.mean(claimed_gain - real_gain, (-most, 2 * most), sample),
        real_share=share,
    )
    return ByPeople(strategies, claim)


def _from_weighted_attempts(attempts: Attempts, labelled: Labelled, on_whole_cases: Outcomes) -> ByPeople:
    """A stratified sheet seldom holds a whole case, and one that it does hold is no fair pick.

    One attempt and the judge's pick are means over attempts, each counting by its chance of being taken. Those
    chances follow from the judge's scores alone, so every label serves.
    """
    as_one, as_pick = np.zeros(len(labelled.items)), np.zeros(len(labelled.items))
    for case in attempts.cases:
        # Times n, so that an attempt counts for about as much as a pseudo-item.
        as_one[case] = attempts.n / len(case)
        as_pick[case] = attempts.n * pick_chances(attempts.ranks[case], attempts.n)
    as_one, as_pick = as_one[labelled.items], as_pick[labelled.items]
    human, bounds, sample = labelled.human.means, attempts.panel.criterion.scale.bounds, labelled.sample
    real_gain = rates.contrast(human, as_pick, human, as_one, bounds, sample).times(attempts.panel.criterion.direction)
    if not real_gain.defined:
        return ByPeople(None, None)
    strategies = Strategies(
        one_attempt=rates.mean(human, bounds, sample, as_one),
        oracle=_weighted_oracle(attempts, labelled, on_whole_cases),
        judge_pick=rates.mean(human, bounds, sample, as_pick),
        gain=real_gain,
    )
    claim = _claim_against(attempts.by_judge.gain, real_gain) if attempts.by_judge else None
    return ByPeople(strategies, claim, stratified=True)


def _weighted_oracle(attempts: Attempts, labelled: Labelled, on_whole_cases: Outcomes) -> Estimate:
    """The best of n needs whole cases. Each counts by one over its chance of being whole (Hájek, 1971)."""
    if not (whole := on_whole_cases.known).any():
        return Estimate.undefined("no case has a label on every attempt")
    strata = attempts.panel.strata
    weight_in = dict(zip(strata[labelled.items].tolist(), labelled.weights.tolist(), strict=True))
    log_weights = np.array(
        [np.log([weight_in.get(each, np.inf) for each in strata[case]]).sum() for case in attempts.cases]
    )
    if np.isinf(log_weights).any():
        return Estimate.undefined("some kinds of attempt have no label")
    # The pseudo-item then weighs as much as the least likely case, which the labels may well have missed.
    counts = np.exp(log_weights - log_weights.max())[whole]
    bounds = attempts.panel.criterion.scale.bounds
    return rates.mean(on_whole_cases.oracle[whole], bounds, attempts.sample[whole], counts)


def _claim_against(claimed: Estimate, real: Estimate) -> Claim:
    """The claim is known on every case, and far more closely. The intervals span the worst of both."""
    overstated = Estimate.of(
        claimed.point - real.point, claimed.lower - real.upper, claimed.upper - real.lower, real.n, real.method
    )
    share = Estimate.undefined(_NO_CLAIM, real.n)
    if claimed.above(0):
        corners = [gain / claim for gain in (real.lower, real.upper) for claim in (claimed.lower, claimed.upper)]
        share = Estimate.of(real.point / claimed.point, min(corners), max(corners), real.n, real.method)
    return Claim(claimed_gain=claimed, real_gain=real, overstated_by=overstated, real_share=share)


def advice(
    by_judge: Strategies | None, by_human: Strategies | None, claim: Claim | None, scale: Scale, n: int
) -> tuple[str, str]:
    """What was found, and the next step."""

    def change(figures: Strategies) -> str:
        write = decimal if scale.numeric else percent
        one, pick = write(figures.one_attempt.point), write(figures.judge_pick.point)
        return f"takes the {scale.score_name} from {one} to {pick}"

    if by_judge is None:
        return f"No case has {n} attempts and a score.", "Lower --n, or score more attempts."
    if by_human is None:
        return (
            f"By the judge's own scores, its pick of {n} {change(by_judge)}. That is circular: the judge grades its "
            "own pick, so even a judge that guesses shows a gain.",
            "Label every attempt at a random sample of cases, and give the labels with --human.",
        )
    if by_human.gain.above(0):
        lead, step = "really is better than one attempt", f"Use it if that gain is worth paying for {n} attempts."
    elif by_human.gain.below(0):
        lead, step = "is worse than one attempt", "Don't pick with this judge. Audit it to see what it rewards."
    else:
        lead, step = "is not shown to beat one attempt", "Label every attempt at more cases before you rely on it."
    summary = f"The judge's pick of {n} {lead}: by human labels it {change(by_human)}."
    if claim and claim.overstated_by.above(0):
        share = claim.real_share
        real = f": about {percent(share.point)} of what it claims is real" if share.above(0) else ""
        summary += f" The judge overstates the gain{real}."
    return summary, step


def compare_best_of(evidence: Evidence, n: int | None) -> BestOf:
    """Measure the picks of the evidence's one judge. `n` defaults to the commonest number of attempts."""
    evidence = evidence.with_scores(replace(evidence.scores, trials=()))
    scores, settings, judge = evidence.scores, evidence.settings, evidence.scores.only_judge
    panels = [panel for each in scores.rubric.criteria for panel in evidence.panels(each, Purpose.CORRECT).values()]
    ranked = [panel for panel in panels if panel.criterion.scale.ordered]
    if not ranked:
        raise InputError("Pairwise and nominal scores don't rank attempts. Score them on a binary or numeric scale.")
    systems = [(panel, system, cases) for panel in ranked for system, cases in _cases_by_system(panel).items()]
    n = _attempts_to_use(n, [len(case) for _, _, cases in systems for case in cases])
    made = judge.provenance
    judging = None if made is None or made.cost is None else made.cost / sum(each.counts.items for each in panels)
    notes = [
        f'"{panel.criterion.name}" is left out: its scores don\'t rank attempts.'
        for panel in panels
        if not panel.criterion.scale.ordered
    ]
    placed = {item_id for item_id, item in scores.items.items() if item.case or item.group}
    if caseless := len(set(scores.ratings.id) - placed):
        notes.append(f"Left out for having no case or group: {count(caseless, 'answer')}.")
    return BestOf(
        n=n,
        judge=judge.name,
        mock=judge.mock,
        selections=[_selection(panel, system, cases, n, judging) for panel, system, cases in systems],
        level=settings.confidence.level,
        seed=settings.confidence.seed,
        notes=[*evidence.notes(Purpose.CORRECT), *scores.assumptions, *notes],
    )


def _cases_by_system(panel: Panel) -> dict[str | None, Cases]:
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position in np.flatnonzero(panel.judgments.present).tolist():
        if (item := panel.catalog.item(position)) and (case := item.case or item.group):
            found[item.system or ""][case].append(position)
    return {system or None: [np.array(case) for case in found[system].values()] for system in sorted(found)}


def _attempts_to_use(n: int | None, sizes: list[int]) -> int:
    several = sorted(size for size in sizes if size > 1)
    if not several:
        raise InputError(
            'No case has two attempts by one system. Give --items, in which attempts at one case share a "case" or '
            'a "group", and the same "system" if they name one.'
        )
    if n is not None and not 2 <= n <= max(several):
        raise InputError(f"--n {n} cannot be used. Give at least 2 and at most {max(several)}, the most at any case.")
    return n or mode(several)


def _selection(panel: Panel, system: str | None, every_case: Cases, n: int, judging: float | None) -> Selection:
    scale, cases = panel.criterion.scale, [case for case in every_case if len(case) >= n]
    attempts = Attempts(panel, cases, n)
    by_judge = attempts.by_judge
    by_human, claim, stratified = by_people(attempts)
    labelled_share = np.array([panel.has_label[case].mean() for case in cases])
    rows = panel.judgments[np.isin(panel.judgments.item, np.concatenate(every_case))]
    summary, next_step = advice(by_judge, by_human, claim, scale, n)
    return Selection(
        criterion=panel.criterion.name,
        system=system,
        scale=scale,
        summary=summary,
        next_step=next_step,
        counts=CaseCounts(
            cases=len(every_case),
            too_few_attempts=len(every_case) - len(cases),
            unscored=int((~attempts.claimed.known).sum()),
            labelled=int((labelled_share == 1).sum()),
            partly_labelled=int(((labelled_share > 0) & (labelled_share < 1)).sum()),
            judgments=len(rows),
            failed=int(rows.failed.sum()),
        ),
        by_judge=by_judge,
        by_human=by_human,
        claim=claim,
        cost=_costs(panel, cases, n, judging),
        stratified=stratified,
    )


def _costs(panel: Panel, cases: Cases, n: int, judging: float | None) -> Costs:
    """`judging` is the cost of judging one attempt."""
    costs = [np.array([panel.catalog.items[panel.catalog.ids[at]].cost for at in case], float).mean() for case in cases]
    if not costs or np.isnan(one := float(np.mean(costs))):
        return Costs(one_attempt=None, oracle=None, judge_pick=None)
    picked = None if judging is None else round(n * (one + judging), 10)
    return Costs(one_attempt=round(one, 10), oracle=round(n * one, 10), judge_pick=picked)
