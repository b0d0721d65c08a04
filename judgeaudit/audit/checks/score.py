"""The score that the answers earn: by the judge, and by the people."""

from collections.abc import Callable

import numpy as np

from judgeaudit.audit.result import Score
from judgeaudit.stats import rates
from judgeaudit.stats.corrected import lang_reiczigel, post_stratified
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.study.panel import Panel

Measure = Callable[[Floats], Floats | Bools]
"""What is averaged, for each vote."""

_NO_POPULATION = {
    "random": "there are no labels",
    "stratified": "the labels were drawn by the judge's score, so they need weighting",
    "balanced": "the labels were balanced by class, which gives only a corrected pass rate",
    "handpicked": "hand-picked labels say nothing about the other answers",
}


def check_score(panel: Panel) -> Score | None:
    scale = panel.criterion.scale
    return (
        _score(panel, lambda votes: votes, scale.bounds, scale.pass_mark is not None)
        if scale.score_name and len(panel.judgments)
        else None
    )


def check_pass_rate(panel: Panel) -> Score | None:
    pass_at = panel.criterion.pass_at
    return None if pass_at is None else _score(panel, lambda votes: votes >= pass_at, (0, 1), True)


def check_shares(panel: Panel) -> dict[str, Score] | None:
    scale = panel.criterion.scale

    def share(value: float) -> Score:
        return _score(panel, lambda votes: votes == value, (0, 1), False)

    return None if scale.ordered else {scale.label(value): share(value) for value in scale.values or ()}


def _score(panel: Panel, measure: Measure, bounds: Bounds, is_pass_rate: bool) -> Score:
    # An item's repeats are averaged first. Their noise is then already in the spread between items.
    judge, human = (side.average(measure(side.value)) for side in (panel.judge, panel.human))
    scored, labelled = panel.judge.present, panel.human.present & panel.judgments.present
    design = panel.settings.label_design
    alone = corrected = Estimate.undefined(_NO_POPULATION[design] if labelled.any() else "there are no labels")
    if labelled.any() and design == "random":
        alone = rates.mean(human[labelled], bounds, panel.sample(labelled))
    if labelled.any() and design in ("random", "stratified"):
        corrected = post_stratified(human[labelled], bounds, panel.weighted_sample(labelled, panel.judgments.present))
    if panel.labelled.any() and design == "balanced" and is_pass_rate:
        both = panel.labelled
        corrected = lang_reiczigel(judge[scored], panel.sample(scored), judge[both], human[both], panel.sample(both))
    return Score(
        judge=rates.mean(judge[scored], bounds, panel.sample(scored)),
        human=alone,
        corrected=corrected,
        bounds=_failure_bounds(panel, measure, bounds),
    )


def _failure_bounds(panel: Panel, measure: Measure, bounds: Bounds) -> tuple[float, float] | None:
    rows = panel.judgments
    if not rows.failed.any():
        return None
    lost = np.where(panel.judge.present, rows.failed_share, 1)
    kept = (1 - lost) * panel.judge.average(measure(panel.judge.value))
    low, high = (round(float((kept + lost * bound)[rows.present].mean()), 10) for bound in bounds)
    return low, high
