"""One attempt, the oracle's best of n and the judge's pick of n, as three systems."""

from collections import defaultdict
from dataclasses import replace
from statistics import mode

import numpy as np

from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import count
from judgeaudit.decide.best_of.advice import advice
from judgeaudit.decide.best_of.attempts import Attempts, Cases
from judgeaudit.decide.best_of.by_people import by_people
from judgeaudit.decide.best_of.result import BestOf, CaseCounts, Costs, Selection
from judgeaudit.errors import InputError
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


def compare_best_of(scores: Scores, labels: Labels, n: int | None, settings: Settings) -> BestOf:
    """`scores` holds one judge's. `n` defaults to the commonest number of attempts."""
    judge, study = scores.only_judge, Study(replace(scores, trials=()), labels, settings)
    panels = [panel for criterion in scores.rubric.criteria for panel in study.panels(criterion).values()]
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
        notes=[*scores.notes, *scores.assumptions, *notes],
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
