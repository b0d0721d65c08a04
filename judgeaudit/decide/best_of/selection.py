"""One attempt, the oracle's best of n and the judge's pick of n, as three systems."""

from collections import Counter, defaultdict
from math import comb

import numpy as np

from judgeaudit.core.ratings import Ratings
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import count, decimal, percent
from judgeaudit.decide.best_of.result import BestOf, CaseCounts, Claim, Costs, Selection, Strategies
from judgeaudit.errors import InputError
from judgeaudit.stats import rates
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Estimate, Floats, Ints
from judgeaudit.stats.sample import Sample
from judgeaudit.study.panel import Panel, Study
from judgeaudit.study.settings import Settings

Cases = list[Ints]
"""For each case, its attempts' positions in the catalog."""


def compare_best_of(scores: Scores, labels: Ratings, n: int | None, settings: Settings) -> BestOf:
    """`scores` holds one judge's. `n` defaults to the commonest number of attempts."""
    (judge,) = scores.ratings.sources
    study = Study(scores.ratings, labels, scores.items, settings)
    panels = [panel for criterion in scores.rubric.criteria for panel in study.panels(criterion).values()]
    ranked = [panel for panel in panels if panel.criterion.scale.ordered]
    if not ranked:
        raise InputError("Pairwise and nominal scores don't rank attempts. Score them on a binary or numeric scale.")
    systems = [(panel, *each) for panel in ranked for each in _cases_by_system(panel).items()]
    n = _attempts_to_use(n, [len(case) for _, _, cases in systems for case in cases])
    made = scores.provenance.get(judge)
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
        judge=judge,
        mock=judge in scores.mocks,
        selections=[_selection(*each, n, judging) for each in systems],
        level=settings.confidence.level,
        seed=settings.confidence.seed,
        notes=[*scores.notes, *notes],
    )


def pick_chances(ranks: Floats, n: int) -> Floats:
    """Each attempt's chance of being the top of n drawn without replacement, with ties split evenly.

    Weighting passes by their own chances gives the unbiased pass@k of Chen et al. (2021).
    """
    _, level, tied = np.unique(ranks, return_inverse=True, return_counts=True)
    subsets = comb(len(ranks), n)
    at_most = [comb(int(attempts), n) / subsets for attempts in np.cumsum(tied)]
    return np.asarray((np.diff(at_most, prepend=0) / tied)[level])


def _cases_by_system(panel: Panel) -> dict[str | None, Cases]:
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position in np.flatnonzero(panel.judgments.present).tolist():
        if (item := panel.catalog.item(position)) and (case := item.case or item.group):
            found[item.system or ""][case].append(position)
    return {system or None: [np.array(case) for case in found[system].values()] for system in sorted(found)}


def _attempts_to_use(n: int | None, sizes: list[int]) -> int:
    several = Counter(sorted(size for size in sizes if size > 1))
    if not several:
        raise InputError(
            'No case has two attempts by one system. Give --items, in which attempts at one case share a "case" or '
            'a "group", and the same "system" if they name one.'
        )
    if n is not None and not 2 <= n <= max(several):
        raise InputError(f"--n {n} cannot be used. Give at least 2 and at most {max(several)}, the most at any case.")
    return n or several.most_common(1)[0][0]


def _outcomes(values: Floats, ranks: Floats, n: int) -> list[float]:
    """One attempt, the best of n and the pick of n, each given that it has a value: NaN is never a score."""
    known = np.isfinite(values)
    if not known.any():
        return [np.nan] * 3
    chances = np.ones(len(values)), pick_chances(np.where(known, values, -np.inf), n), pick_chances(ranks, n)
    return [round(float(values[known] @ each[known] / each[known].sum()), 10) for each in chances]


def _selection(panel: Panel, system: str | None, every_case: Cases, n: int, judging: float | None) -> Selection:
    scale, cases = panel.criterion.scale, [case for case in every_case if len(case) >= n]
    judge, human = (np.where(side.present, side.means, np.nan) for side in (panel.judge, panel.human))
    ranks = np.where(panel.judge.present, judge, -np.inf)
    labelled_share = np.array([panel.human.present[case].mean() for case in cases])
    claimed, real = np.full((2, len(cases), 3), np.nan)
    for row, case in enumerate(cases):
        claimed[row] = _outcomes(judge[case], ranks[case], n)
        if labelled_share[row] == 1:
            real[row] = _outcomes(human[case], ranks[case], n)
    sample = panel.sample(np.array([case[0] for case in cases], dtype=np.int64))
    # One attempt is the pick once in n times, so no gain spans the whole scale.
    most = (scale.bounds[1] - scale.bounds[0]) * (1 - 1 / n)
    by_judge, by_human = _strategies(claimed, scale, (0, most), sample), _strategies(real, scale, (-most, most), sample)
    claim = _claim(claimed, real, most, sample)
    rows = panel.judgments[np.isin(panel.judgments.item, np.concatenate(every_case))]
    summary, next_step = _advice(by_judge, by_human, claim, scale, n)
    return Selection(
        criterion=panel.criterion.name,
        system=system,
        scale=scale,
        summary=summary,
        next_step=next_step,
        counts=CaseCounts(
            cases=len(every_case),
            too_few_attempts=len(every_case) - len(cases),
            unscored=int(np.isnan(claimed[:, 0]).sum()),
            labelled=int((labelled_share == 1).sum()),
            partly_labelled=int(((labelled_share > 0) & (labelled_share < 1)).sum()),
            judgments=len(rows),
            failed=int(rows.failed.sum()),
        ),
        by_judge=by_judge,
        by_human=by_human,
        claim=claim,
        cost=_costs(panel, cases, n, judging),
    )


def _gains(outcomes: Floats) -> Floats:
    return (outcomes[:, 2] - outcomes[:, 0]).round(10)


def _strategies(outcomes: Floats, scale: Scale, gain_bounds: rates.Bounds, sample: Sample) -> Strategies | None:
    if not (known := np.isfinite(outcomes[:, 0])).any():
        return None
    one, oracle, pick = (rates.mean(column, scale.bounds, sample[known]) for column in outcomes[known].T)
    gain = rates.mean(_gains(outcomes[known]), gain_bounds, sample[known])
    return Strategies(one_attempt=one, oracle=oracle, judge_pick=pick, gain=gain)


def _claim(by_judge: Floats, by_human: Floats, most: float, sample: Sample) -> Claim | None:
    if not (both := np.isfinite(by_judge[:, 0] + by_human[:, 0])).any():
        return None
    claimed, real, sample = _gains(by_judge[both]), _gains(by_human[both]), sample[both]
    share = Estimate.undefined("the judge claims no gain", len(real))
    if claimed.any():
        low, high = np.array([[most, -most]]), np.array([[0, most]])
        share = envelope(np.column_stack([claimed, real]), low, high, sample).estimate(rates.ratio)
    return Claim(
        claimed_gain=rates.mean(claimed, (0, most), sample),
        real_gain=rates.mean(real, (-most, most), sample),
        overstated_by=rates.mean(claimed - real, (-most, 2 * most), sample),
        real_share=share,
    )


def _costs(panel: Panel, cases: Cases, n: int, judging: float | None) -> Costs:
    """`judging` is the cost of judging one attempt."""
    costs = [np.array([panel.catalog.items[panel.catalog.ids[at]].cost for at in case], float).mean() for case in cases]
    if not costs or np.isnan(one := float(np.mean(costs))):
        return Costs(one_attempt=None, oracle=None, judge_pick=None)
    picked = None if judging is None else round(n * (one + judging), 10)
    return Costs(one_attempt=round(one, 10), oracle=round(n * one, 10), judge_pick=picked)


def _advice(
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
