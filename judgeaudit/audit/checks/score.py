"""The score that the answers earn: by the judge, by the labels alone, and by the two together."""

from collections.abc import Callable

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.study.designs.base import ScoreEvidence
from judgeaudit.study.panel import Panel

Reading = Callable[[Floats], Floats | Bools]
"""From votes to what is averaged: the score itself, or whether it passes."""


class Score(Section):
    judge: Estimate
    human: Estimate
    corrected: Estimate
    bounds: tuple[float, float] | None
    """The judge's score with every failed judgment at the bottom of the scale, and at the top."""


def check_score(panel: Panel) -> Score | None:
    scale = panel.criterion.scale
    if not (scale.score_name and len(panel.judgments)):
        return None
    return _score(panel, lambda votes: votes, scale.bounds, is_pass_rate=scale.pass_mark is not None)


def check_pass_rate(panel: Panel) -> Score | None:
    """On a numeric scale with `pass_at`."""
    criterion = panel.criterion
    return None if criterion.pass_at is None else _score(panel, criterion.passes, (0, 1), is_pass_rate=True)


def check_shares(panel: Panel) -> dict[str, Score] | None:
    """Of each label, where labels have no order."""
    scale = panel.criterion.scale

    def share(value: float) -> Score:
        return _score(panel, lambda votes: votes == value, (0, 1), is_pass_rate=False)

    return None if scale.ordered else {scale.label(value): share(value) for value in scale.values or ()}


def _score(panel: Panel, read: Reading, bounds: Bounds, *, is_pass_rate: bool) -> Score:
    # An item's repeats are averaged first. Their noise is then already in the spread between items.
    judge, scored = panel.scores.average(read(panel.scores.value)), panel.scored
    # People can label an answer whose judgment failed, so their figures are of all the answers that were sent.
    asked, design = panel.judgments.present, panel.design
    alone = corrected = Estimate.undefined("there are no labels")
    if labelled := panel.labels_among(asked):
        human = labelled.human.average(read(labelled.human.value))
        alone = Estimate.undefined(design.why_no_score)
        if design.is_simple_random:
            alone = rates.mean(human, bounds, labelled.sample)
        evidence = ScoreEvidence(
            draw=panel.draw(asked), human=human, judge=judge, scored=scored, bounds=bounds, is_pass_rate=is_pass_rate
        )
        corrected = design.corrected_score(evidence)
    return Score(
        judge=rates.mean(judge[scored], bounds, panel.sample(scored)),
        human=alone,
        corrected=corrected,
        bounds=_failure_bounds(panel, judge, bounds),
    )


def _failure_bounds(panel: Panel, judge: Floats, bounds: Bounds) -> tuple[float, float] | None:
    """The worst case each way, which assumes nothing of why judgments failed (Manski, 1989)."""
    rows = panel.judgments
    if not rows.failed.any():
        return None
    lost = np.where(panel.scored, rows.failed_share, 1)

    def with_failures_at(score: float) -> float:
        return round(float(((1 - lost) * judge + lost * score)[rows.present].mean()), 10)

    least, most = bounds
    return with_failures_at(least), with_failures_at(most)
