"""The score that the answers earn: by the judge, by the labels alone, and by the two together."""

from collections.abc import Callable

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.evidence.designs import ScoreEvidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.rates import Bounds

Reading = Callable[[Floats], Floats | Bools]
"""From votes to what is averaged: the score itself, or whether it passes."""


class Score(Section):
    judge: Estimate
    human: Estimate
    corrected: Estimate
    bounds: tuple[float, float] | None
    """The judge's score with every failed judgment, and unlabelled abstention, at each end of the scale."""


def check_score(panel: Panel) -> Score | None:
    scale = panel.criterion.scale
    if not (scale.score_name and len(panel.judgments)):
        return None
    return _score(panel, lambda votes: votes, scale.bounds, is_pass_rate=scale.pass_mark is not None)


def check_pass_rate(panel: Panel) -> Score | None:
    """On a numeric scale with `pass_at`."""
    if panel.as_scored.criterion.pass_at is None:
        return None
    return _score(panel, panel.criterion.passes, (0, 1), is_pass_rate=True)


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
    labelled = panel.labels_among(asked)
    human = labelled.human.average(read(labelled.human.value))
    if labelled:
        alone = Estimate.undefined(design.why_no_score)
        if design.is_simple_random and _abstentions_are_labelled_apart(panel):
            alone = Estimate.undefined("the answers that the judge left to people were not labelled like the rest")
        elif design.is_simple_random:
            alone = panel.shared.of(rates.mean, human, bounds, labelled.sample)
        evidence = ScoreEvidence(
            draw=panel.draw(asked), human=human, judge=judge, scored=scored, bounds=bounds, is_pass_rate=is_pass_rate
        )
        corrected = design.corrected_score(evidence)
    # Where the judge leaves an answer to people, their label is its score.
    by_people = labelled.for_every_item(human)
    known = scored | (panel.left_to_people & labelled.items)
    return Score(
        judge=rates.mean(np.where(scored, judge, by_people)[known], bounds, panel.sample(known)),
        human=alone,
        corrected=corrected,
        bounds=_worst_cases(panel, judge, by_people, bounds),
    )


def _abstentions_are_labelled_apart(panel: Panel) -> bool:
    """Whether those are labelled at a surely different rate from the scored answers, as when people decide them all."""
    among = panel.scored | panel.left_to_people
    if not panel.left_to_people.any():
        return False
    is_labelled = (panel.has_label | panel.does_not_apply)[among].astype(float)
    gap = rates.against_rest(is_labelled, panel.left_to_people[among], (0, 1), panel.sample(among))
    return gap.above(0) or gap.below(0)


def _worst_cases(panel: Panel, judge: Floats, by_people: Floats, bounds: Bounds) -> tuple[float, float] | None:
    """These assume nothing of why scores are missing (Manski, 1989). `by_people` is NaN where there is no label."""
    rows = panel.judgments
    if not (rows.failed.any() or panel.abstentions.any()):
        return None
    applies = rows.share(rows.failed | panel.abstentions | ~rows.no_score)
    items = applies > 0
    # For each answer, the shares of its judgments that the judge gave, that people gave, and that nobody did.
    from_judge = np.where(panel.scored, rows.share(~rows.no_score), 0)[items] / applies[items]
    from_people = (rows.share(panel.abstentions) * np.isfinite(by_people))[items] / applies[items]
    known = from_judge * judge[items] + from_people * np.nan_to_num(by_people[items])

    def with_the_rest_at(score: float) -> float:
        return round(float((known + (1 - from_judge - from_people) * score).mean()), 10)

    least, most = bounds
    return with_the_rest_at(least), with_the_rest_at(most)
