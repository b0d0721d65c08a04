"""Measures how much the judge differs from itself, and where the uncertainty in its score comes from.

With N items and n labels, the corrected score's variance is about total/N + unexplained(1/n - 1/N), where
"unexplained" is the part of the human score that the judge's does not predict (two-phase sampling; Cochran,
1977, chapter 12). The first term would remain with every item labelled. Judge noise is the piece of the second
that endless repeats would win back.
"""

import math
from typing import Literal

import numpy as np

from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.checks.labels import shortfall
from judgeaudit.core.formatting import count, listed, percent
from judgeaudit.core.ratings import ORDERS
from judgeaudit.core.result import Section
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import noise
from judgeaudit.stats.corrected import design_effect
from judgeaudit.stats.estimate import Estimate, Ints
from judgeaudit.stats.sample import Sample, average, covariance, variance
from judgeaudit.stats.votes import Votes


class Noise(Section):
    flip_rate: Estimate
    within_sd: Estimate
    icc: Estimate


def repeated(panel: Panel) -> tuple[Votes, Ints]:
    """The votes on each question that was asked more than once, and the item that each question is about.

    A pair's two orders are two questions: a difference between them is position bias, not noise.
    """
    rows = panel.judgments
    question = 2 * rows.item + (rows.ratings.order == ORDERS[1])
    votes = Votes.equal(question[~rows.no_score], rows.ratings.value[~rows.no_score], 2 * rows.size)
    return votes[votes.counts > 1], np.flatnonzero(votes.counts > 1) // 2


def check_noise(panel: Panel) -> Noise | None:
    votes, items = repeated(panel)
    if not votes.size:
        return None
    scale, groups = panel.criterion.scale, panel.catalog.groups
    sample = Sample(panel.settings.confidence, items if groups is None else groups[items])
    no_mean = Estimate.undefined("labels have no mean", votes.size)
    return Noise(
        flip_rate=noise.flip_rate(votes, len(scale.values) if scale.values else None, sample),
        within_sd=noise.within_sd(votes, scale.bounds, sample) if scale.score_name else no_mean,
        icc=noise.icc(votes, scale.bounds, sample) if scale.score_name else no_mean,
    )


Purchase = Literal["items", "repeats", "labels"]

_FEWEST = 10
_TARGET = 1 - 0.8**2
"""The share of the variance to remove: it narrows the interval by a fifth."""
_MOST_REMOVED = 0.75
"""Of one source's variance. The last quarter costs too much."""


class ErrorBudget(Section):
    """The shares of the score's variance, and what to buy to shrink it."""

    items: float
    noise: float | None
    labels: float | None
    buy: Purchase
    count: int
    """How many more; for repeats, how many more of each item."""
    finding: str


def check_budget(panel: Panel) -> ErrorBudget | None:
    """None where labels have no mean, and so there is no score to budget for."""
    scored = panel.scored
    if not panel.criterion.scale.score_name or scored.sum() < _FEWEST or not np.ptp(panel.scores.means[scored]):
        return None
    noise = _noise_share(panel)
    if len(panel.labelled) < _FEWEST or not panel.design.speaks_for_all:
        finding = "The interval on the judge's score leaves out any bias that it has. Buy random labels first."
        if too_few := shortfall(FIRST_LABELS, int(scored.sum()) - len(panel.labelled)):
            finding += f" It takes about {FIRST_LABELS}.{too_few}"
        return ErrorBudget(
            items=1 - (noise or 0), noise=noise, labels=None, buy="labels", count=FIRST_LABELS, finding=finding
        )
    parts = _variances(panel, noise)
    if not (total := sum(parts.values())):
        return None
    shares = {name: round(part / total, 10) for name, part in parts.items()}
    buy = max(shares, key=lambda name: shares[name])
    more, removed = _purchase(panel, buy, shares[buy])
    sources = {"items": "the number of items", "repeats": "judge noise", "labels": "too few labels"}
    purchase = {
        "items": f"{count(more, 'more item')}, labelling the same share",
        "repeats": f"{count(more, 'more repeat')} of each item",
        "labels": count(more, "more label"),
    }[buy]
    finding = (
        "The corrected score's uncertainty comes from "
        f"{listed([f'{sources[name]} ({percent(share)})' for name, share in shares.items() if share])}. "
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
    """How many more to buy, and the share of the variance that they remove."""
    items, labels = int(panel.scored.sum()), len(panel.labelled)
    if buy == "items":
        return math.ceil(items * _TARGET / (1 - _TARGET)), _TARGET
    remaining = 1 - min(_TARGET / share, _MOST_REMOVED)
    if buy == "labels":
        # The n at which 1/n - 1/N has shrunk to what is to remain.
        labels_in_all = 1 / (1 / items + remaining * (1 / labels - 1 / items))
        return math.ceil(labels_in_all) - labels, share * (1 - remaining)
    # A pair is judged in two orders, which together are one repeat.
    repeats = len(panel.judgments) / items / (2 if panel.levels.mirrored else 1)
    return math.ceil(repeats / remaining - repeats), share * (1 - remaining)


def _noise_share(panel: Panel) -> float | None:
    """Of the variance of the items' mean scores. None without repeats."""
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

    # A label that stands for w items leaves w - 1 of them unlabelled. With equal weights this is the formula above.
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
