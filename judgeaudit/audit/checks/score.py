"""Estimates the score that the answers earn, and says where its uncertainty comes from and what would reduce it."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.checks.labels import note_if_too_few_answers, unlike_the_rest
from judgeaudit.core.formatting import count, listed, percent
from judgeaudit.core.result import Section
from judgeaudit.evidence.answer_scores import OpenScores, bounds_for_mean, clipped
from judgeaudit.evidence.designs import CorrectionInputs
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.corrected import design_effect
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import average, covariance, variance

_Reading = Callable[[Floats], Floats | Bools]
"""A reading turns votes into what is averaged: the score itself, or whether it passes."""

Purchase = Literal["items", "repeats", "labels"]

_FEWEST_FOR_BUDGET = 10
_TARGET_SHARE = 1 - 0.8**2
"""This share of the variance is to be removed, which narrows the interval by a fifth."""
_MOST_REMOVED = 0.75
"""No more than this share of one source's variance is to be removed, since the last quarter costs too much."""


class Score(Section):
    """The answers' score is given three ways: by the judge, by the labels alone, and by the two together."""

    judge: Estimate
    human: Estimate
    corrected: Estimate
    bounds: tuple[float, float] | None
    """These are the judge's score with every failed judgment and unlabelled abstention at each end of the scale."""


def check_score(panel: Panel, whole: Panel | None = None) -> Score | None:
    """Estimate the answers' score. If the panel is a slice, `whole` is the one whose labels must look random."""
    if panel.catalog.answer_codes is not None:
        return check_score(panel.by_answer, whole and whole.by_answer) if panel.by_answer else None
    scale = panel.criterion.scale
    if not (scale.score_name and len(panel.judgments)):
        return None
    return _score(panel, lambda votes: votes, scale.bounds, is_pass_rate=scale.pass_mark is not None, whole=whole)


def check_pass_rate(panel: Panel) -> Score | None:
    """Estimate the share of answers that pass, on a numeric scale with `pass_at`."""
    if panel.as_scored.criterion.pass_at is None:
        return None
    return _score(panel, panel.criterion.passes, (0, 1), is_pass_rate=True)


def check_shares(panel: Panel) -> dict[str, Score] | None:
    """Estimate the share of answers that earn each label, on a scale whose labels have no order."""
    scale = panel.criterion.scale

    def share(value: float) -> Score:
        return _score(panel, lambda votes: votes == value, (0, 1), is_pass_rate=False)

    return None if scale.ordered else {scale.label(value): share(value) for value in scale.values or ()}


def _score(panel: Panel, read: _Reading, bounds: Bounds, *, is_pass_rate: bool, whole: Panel | None = None) -> Score:
    # An item's repeats are averaged first. Their noise is then already in the spread between items.
    judge, scored = panel.scores.average(read(panel.scores.value)), panel.scored
    # People can label an answer whose judgment failed, so their figures are of all the answers that were sent.
    asked, design = panel.judgments.present, panel.design
    alone = corrected = Estimate.undefined("there are no labels")
    labelled = panel.labels_among(asked)
    human = labelled.human.average(read(labelled.human.value))
    by_people = labelled.for_every_item(human)
    unseen = _bounds_for(panel, bounds, by_people)
    if labelled and (trait := unlike_the_rest(whole or panel)):
        alone = corrected = Estimate.undefined(f"the labelled answers are no random draw, as they differ in {trait}")
    elif labelled:
        alone = Estimate.undefined(design.why_no_score)
        if design.is_simple_random and _abstentions_are_labelled_apart(panel):
            alone = Estimate.undefined("the answers that the judge left to people were not labelled like the rest")
        elif design.is_simple_random:
            alone = panel.shared.of(rates.mean, human, unseen, labelled.sample)
        evidence = CorrectionInputs(
            draw=panel.draw(asked), human=human, judge=judge, scored=scored, bounds=unseen, is_pass_rate=is_pass_rate
        )
        corrected = panel.shared.of(design.corrected_score, evidence)
    lacking = OpenScores.of(panel, bounds, read)
    return Score(
        judge=_by_judge(panel, judge, by_people, bounds, lacking),
        human=clipped(alone, panel),
        corrected=clipped(corrected, panel),
        bounds=_worst_cases(panel, judge, by_people, lacking),
    )


def _abstentions_are_labelled_apart(panel: Panel) -> bool:
    """Say whether abstentions are surely labelled at another rate than scored answers, as if people decide them all."""
    among = panel.scored | panel.left_to_people
    if not panel.left_to_people.any():
        return False
    is_labelled = (panel.has_label | panel.does_not_apply)[among].astype(float)
    gap = rates.against_rest(is_labelled, panel.left_to_people[among], (0, 1), panel.sample(among))
    return gap.above(0) or gap.below(0)


def _by_judge(panel: Panel, judge: Floats, by_people: Floats, bounds: Bounds, lacking: OpenScores) -> Estimate:
    """Estimate the judge's own figure. A sum that is known in part counts, and the interval spans what it could be."""
    is_open = panel.judgments.failed | panel.abstentions
    # Where the judge leaves an answer to people, their label is its score.
    standing_in = np.where(panel.left_to_people, by_people, np.nan)
    values = np.where(panel.scored, judge, standing_in)
    found = _mean(
        panel, np.where(np.isnan(values) & (panel.judgments.share(is_open) > 0), lacking.middle, values), bounds
    )
    if not (panel.formula and is_open.any() and found.defined):
        return found
    ends = (np.where(np.isnan(standing_in), end, standing_in) for end in (lacking.low, lacking.high))
    return rates.bounded(
        found.point, *(_mean(panel, with_unscored_at(panel, judge, end, is_open), bounds) for end in ends)
    )


def _mean(panel: Panel, values: Floats, bounds: Bounds) -> Estimate:
    """Estimate the mean of the answers whose value is not NaN."""
    known = np.isfinite(values)
    found = panel.shared.of(rates.mean, values[known], _bounds_for(panel, bounds, values), panel.sample(known))
    return clipped(found, panel)


def _bounds_for(panel: Panel, bounds: Bounds, found: Floats) -> Bounds:
    return bounds_for_mean(panel, bounds, np.flatnonzero(panel.judgments.present), found)


def _worst_cases(panel: Panel, judge: Floats, by_people: Floats, lacking: OpenScores) -> tuple[float, float] | None:
    """Bound the score, assuming nothing about why scores are missing (Manski, 1989).

    `by_people` is NaN for an answer with no label.
    """
    rows = panel.judgments
    if not (rows.failed.any() or panel.abstentions.any()):
        return None
    is_open = rows.failed | panel.abstentions

    def with_the_rest_at(score: Floats) -> float:
        # A label stands in for an abstention, but a failed judgment is the judge's to answer for.
        by_label = rows.share(panel.abstentions) / rows.share(is_open).clip(1e-12) * np.isfinite(by_people)
        others = by_label * np.nan_to_num(by_people) + (1 - by_label) * score
        mean = round(float(np.nanmean(with_unscored_at(panel, judge, others, is_open))), 10)
        return max(mean, 0.0) if panel.floors else mean

    return with_the_rest_at(lacking.low), with_the_rest_at(lacking.high)


def with_unscored_at(panel: Panel, judge: Floats, others: Floats, is_open: Bools) -> Floats:
    """Return each answer's score, with its entry in `others` for the judgments that `is_open` marks.

    An answer that has neither a score nor such a judgment gets NaN.
    """
    rows = panel.judgments
    applies = rows.share(is_open | ~rows.no_score)
    from_judge = np.where(panel.scored, rows.share(~rows.no_score), 0) / np.where(applies > 0, applies, np.nan)
    return np.asarray(from_judge * np.nan_to_num(judge) + (1 - from_judge) * others)


class ErrorBudget(Section):
    """The budget gives each source's share of the score's variance, and says what to buy to shrink it."""

    items: float
    noise: float | None
    labels: float | None
    buy: Purchase
    count: int
    """This many more should be bought. For repeats, it is how many more of each item."""
    finding: str


def check_budget(panel: Panel) -> ErrorBudget | None:
    """Split the variance of the corrected score among its sources, or return None if there is no score.

    With N items and n labels, the variance is about total/N + unexplained(1/n - 1/N), where "unexplained" is the part
    of the human score that the judge's does not predict (two-phase sampling; Cochran, 1977, chapter 12). The first term
    would remain with every item labelled. Judge noise is the piece of the second that endless repeats would win back.
    """
    if panel.catalog.answer_codes is not None:
        return check_budget(panel.by_answer) if panel.by_answer else None
    scored = panel.scored
    if (
        not panel.criterion.scale.score_name
        or scored.sum() < _FEWEST_FOR_BUDGET
        or not np.ptp(panel.scores.means[scored])
    ):
        return None
    noise = _noise_share(panel)
    if len(panel.labelled) < _FEWEST_FOR_BUDGET or not panel.design.speaks_for_all or unlike_the_rest(panel):
        finding = "The interval on the judge's score leaves out any bias that it has. Buy random labels first."
        if too_few := note_if_too_few_answers(FIRST_LABELS, int(scored.sum()) - len(panel.labelled)):
            finding += f" It takes about {FIRST_LABELS}. {too_few}"
        return ErrorBudget(
            items=1 - (noise or 0), noise=noise, labels=None, buy="labels", count=FIRST_LABELS, finding=finding
        )
    parts = _variances(panel, noise)
    if not (total := sum(parts.values())):
        return None
    shares = {name: round(part / total, 10) for name, part in parts.items()}
    buy = max(shares, key=lambda name: shares[name])
    more, removed = _purchase(panel, buy, shares[buy])
    sources = {"items": "the number of items", "repeats": "the judge's noise", "labels": "too few labels"}
    purchase = {
        "items": f"{count(more, 'more item')}, labelling the same share",
        "repeats": f"{count(more, 'more repeat')} of each item",
        "labels": count(more, "more label"),
    }[buy]
    finding = (
        "Of the doubt about the corrected score, "
        f"{listed([f'{percent(share)} comes from {sources[name]}' for name, share in shares.items() if share])}. "
        f"To narrow its interval by about {percent(1 - math.sqrt(1 - removed))}, add {purchase}."
    )
    return ErrorBudget(
        items=shares["items"],
        noise=shares.get("repeats"),
        labels=shares["labels"],
        buy=buy,
        count=more,
        finding=finding,
    )


def _purchase(panel: Panel, buy: Purchase, share: float) -> tuple[int, float]:
    """Return how many more to buy, and the share of the variance that they would remove."""
    items, labels = int(panel.scored.sum()), len(panel.labelled)
    if buy == "items":
        return math.ceil(items * _TARGET_SHARE / (1 - _TARGET_SHARE)), _TARGET_SHARE
    remaining = 1 - min(_TARGET_SHARE / share, _MOST_REMOVED)
    if buy == "labels":
        # The n at which 1/n - 1/N has shrunk to what is to remain.
        labels_in_all = 1 / (1 / items + remaining * (1 / labels - 1 / items))
        return math.ceil(labels_in_all) - labels, share * (1 - remaining)
    # A pair is judged in two orders, which together are one repeat.
    repeats = len(panel.judgments) / items / (2 if panel.levels.mirrored else 1)
    return math.ceil(repeats / remaining - repeats), share * (1 - remaining)


def _noise_share(panel: Panel) -> float | None:
    """Return the share of the variance of the items' mean scores that is judge noise, or None without repeats."""
    orders = [rows.votes for rows in panel.judgments.by_order if len(rows)]
    within = np.concatenate([votes.variances[votes.counts > 1] for votes in orders])
    if not len(within):
        return None
    votes = panel.judgments.votes
    of_means = within.mean() * (1 / votes.counts[votes.present]).mean()
    return round(float(of_means / max(votes.means[votes.present].var(ddof=1), of_means, 1e-12)), 10)


def _variances(panel: Panel, noise: float | None) -> dict[Purchase, float]:
    labelled, items = panel.labelled, int(panel.scored.sum())
    judge, human, weights = labelled.judge.means, labelled.human.means, labelled.weights
    slope = covariance(judge, human, weights) / variance(judge, weights) if np.ptp(judge) else 0.0
    residual = human - slope * judge
    clustering = design_effect(panel.scores.means[panel.scored], panel.sample(panel.scored))
    from_items = variance(human, weights) * clustering / items

    # A label that stands for w items leaves w - 1 of them unlabelled. Equal weights give `check_budget`'s formula.
    stands_for = weights * items / weights.sum()
    squares = (residual - average(residual, weights)) ** 2
    from_unlabelled = float((stands_for * (stands_for - 1)).clip(0) @ squares) / items**2
    from_unlabelled *= design_effect(residual, labelled.sample)
    if noise is None:
        return {"items": from_items, "labels": from_unlabelled}
    explained, unexplained = slope**2 * variance(judge, weights), variance(residual, weights)
    # Noise dilutes what the judge explains by 1 - noise. Endless repeats would undo that.
    explained_without_noise = explained / max(1 - noise, 1e-9)
    won_by_repeats = min(1, (explained_without_noise - explained) / unexplained) if unexplained else 0
    return {
        "items": from_items,
        "repeats": from_unlabelled * won_by_repeats,
        "labels": from_unlabelled * (1 - won_by_repeats),
    }
