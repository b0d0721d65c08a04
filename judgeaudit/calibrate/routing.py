"""Finds the largest share of answers that the judge can decide within an allowed error. People get the rest."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from judgeaudit.calibrate.fitting import CrossFit, Fit
from judgeaudit.calibrate.jury import Jury, TrainingSet
from judgeaudit.calibrate.opinions import Opinions
from judgeaudit.calibrate.rule import Logistic, Router, outcome_count, outcome_of
from judgeaudit.calibrate.shared_words import shared_words_in
from judgeaudit.core.overlap import SOURCES, Source
from judgeaudit.core.result import Section
from judgeaudit.stats import moments, rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.moments import Moments
from judgeaudit.stats.weights import sum_by

_PERCENTS = range(100, 25, -5)
"""With few groups these shares are all tried, and with many the search starts at one of them. The chart shows each.

Below the last, too few labels are left for a promise.
"""
_TAILS = 0.4, 1.6
"""Only the upper limit makes the promise, so it gets most of an interval's chance of missing: 4% of the 5%."""
_FEW_GROUPS = 100
"""Fewer groups often lack the hardest ones. They need a stricter interval, which also allows for trying every share."""
_LEAST_WITH_A_SOURCE = 0.98
"""A source is read only if this share of the answers have it, since the others must go to people."""
_LEAST_Z = 3.0
"""Shared words are read only if they follow the labels by this many standard errors."""


class ErrorAtShare(Section):
    """The error rate that the judge has when it decides this share of the answers."""

    share: float
    error: Estimate


class Routing(Section):
    """How many answers the derived judge can decide within the allowed error, and how well it does on them."""

    max_error: float
    share: float = 0.0
    """The judge decides this share of the scored answers. It is 0 where nothing can be promised."""
    error: Estimate
    """This is the error rate on the decided answers, out of fold. A rater's slip counts as the judge's error."""
    bad_passed: Estimate | None = None
    """Of all the answers that people fail, the judge passes this share, so that no person sees them."""
    raters_differ: Estimate | None = None
    """Two raters differ on this share of the decided answers."""
    commonest: str | None = None
    commonest_share: float | None = None
    """The judge gives the score `commonest` to this share of those that it decides. Near 1, a low error is easy."""
    tried: list[ErrorAtShare] = []
    """The largest share comes first."""
    likeliest: ErrorAtShare | None = None
    """By the router's own confidence, this share had the best chance of being shown within the allowed error."""
    without_text: int = 0
    """So many scored answers go to people whatever the error, since they lack a text that the router reads."""
    shared_words: list[Source] = []
    """The router reads the words that an answer shares with these texts."""


class Routed(NamedTuple):
    """The routing as it is reported, the router to save, and what it makes of each answer in the catalog."""

    routing: Routing
    router: Router | None
    confidence: Floats
    decided: Bools


class _Shares:
    """The answers that the judge would decide at each share, and its error on them, out of fold."""

    def __init__(self, fitted: CrossFit, by_fit: list[Floats]) -> None:
        self._fitted, self._by_fit, self._errors = fitted, by_fit, _errors(fitted)
        self._tried: dict[int, ErrorAtShare] = {}
        self.confidence = fitted.joined(by_fit)
        sample = fitted.jury.training.labelled.sample
        self.has_few_groups = sample.group_count(len(self._errors)) < _FEW_GROUPS
        usual = sample.confidence
        stricter = usual.cross_fitted() if self.has_few_groups else replace(usual, thinning=_TAILS)
        self._sample = replace(sample, confidence=stricter)

    def decided_at(self, percent: int) -> Bools:
        """Mark the decided answers. Each fit has its own cutoff, since their confidences differ a little in scale."""
        cutoffs = [np.full(len(each), _confidence_cutoff(each, percent / 100)) for each in self._by_fit]
        return self.confidence >= self._fitted.joined(cutoffs)

    def error_at(self, percent: int) -> ErrorAtShare:
        if percent not in self._tried:
            jury, decided = self._fitted.jury, self.decided_at(percent)
            own = decided[jury.training.labelled.items].astype(float)
            error = rates.mean(self._errors, (0, 1), self._sample, counts=own)
            self._tried[percent] = ErrorAtShare(share=round(decided.sum() / jury.scored.sum(), 6), error=error)
        return self._tried[percent]

    def curve(self, chosen: int | None) -> list[ErrorAtShare]:
        points = map(self.error_at, sorted({*_PERCENTS, chosen or 100}, reverse=True))
        return list({each.share: each for each in points}.values())


def route(fitted: CrossFit, max_error: float) -> Routed:
    jury = fitted.jury
    nothing = np.zeros(len(jury.catalog), dtype=bool)
    if why := _why_nothing_can_be_promised(fitted):
        routing = Routing(max_error=max_error, error=Estimate.undefined(why))
        return Routed(routing, None, np.full(len(nothing), np.nan), nothing)

    opinions = _with_shared_words(jury)
    routers = [_fit_router(fit, opinions) for fit in fitted.fits]
    by_fit = [
        router.confidence(opinions, fit.scores, jury.criterion)
        for router, fit in zip(routers, fitted.fits, strict=True)
    ]
    final_router, final_confidence, shares = routers[0], by_fit[0], _Shares(fitted, by_fit)
    likeliest = _likeliest_percent(final_confidence, max_error)
    percent = _chosen_percent(shares, likeliest, max_error)
    routing = Routing(
        max_error=max_error,
        error=Estimate.undefined(f"the labels do not show that for any share of the {jury.catalog.noun}s"),
        tried=shares.curve(percent),
        likeliest=shares.error_at(likeliest),
        without_text=int((jury.scored & np.isnan(shares.confidence)).sum()),
    )
    if percent is None:
        return Routed(routing, final_router, shares.confidence, nothing)
    decided = shares.decided_at(percent)
    commonest, commonest_share = _commonest_score(fitted, decided)
    on_the_decided = dict(shares.error_at(percent)) | {
        "bad_passed": _bad_passed(fitted, decided),
        "raters_differ": _raters_differ(fitted, decided),
        "commonest": commonest,
        "commonest_share": commonest_share,
        "shared_words": final_router.sources,
    }
    router = final_router.model_copy(update={"least_confidence": _confidence_cutoff(final_confidence, percent / 100)})
    return Routed(routing.model_copy(update=on_the_decided), router, shares.confidence, decided)


def _chosen_percent(shares: _Shares, likeliest: int, max_error: float) -> int | None:
    """Return the share to decide, by the search that suits the number of groups, or None if none is safe."""

    def is_within(percent: int) -> bool:
        return shares.error_at(percent).error.below(max_error)

    return _largest_of_all(is_within) if shares.has_few_groups else _largest_percent(likeliest, is_within)


def _largest_of_all(is_within: Callable[[int], bool]) -> int | None:
    """Try every share, the largest first. That is sound only with the stricter interval that few groups get."""
    return next(filter(is_within, _PERCENTS), None)


def _likeliest_percent(confidence: Floats, max_error: float) -> int:
    """Return the share that, by the router's own confidence, has the best chance of being shown within the error."""
    doubts = np.sort(1 - confidence[np.isfinite(confidence)])

    def margin(percent: int) -> float:
        surest = doubts[: math.ceil(len(doubts) * percent / 100)]
        return (max_error - float(surest.sum()) / max(len(surest), 1)) * math.sqrt(percent)

    return max(_PERCENTS, key=margin)


def _largest_percent(first: int, is_within: Callable[[int], bool]) -> int | None:
    """Go up from the first share, and stop before the first that fails. Return None if the first one does.

    Tests in a fixed order need no allowance for their number (Angelopoulos and others, 2021).
    """
    if not is_within(first):
        return None
    for step in (5, 1):
        while first + step <= 100 and is_within(first + step):
            first += step
    return first


def _why_nothing_can_be_promised(fitted: CrossFit) -> str | None:
    if not outcome_count(fitted.jury.criterion):
        return "a continuous score is neither right nor wrong until the rubric has a pass mark (`pass_at`)"
    if doubt := fitted.jury.why_unrepresentative:
        return f"{doubt}, so the labels say little about the other answers"
    return None if fitted.folds else "there are too few labels, or they are all the same"


def _with_shared_words(jury: Jury) -> Opinions:
    """Return the jury's opinions, with the words shared with each source that nearly all the answers have."""
    measured = shared_words_in(jury.catalog, jury.criterion, SOURCES)
    with_text = jury.scored & np.isfinite(jury.opinions.lengths).all(axis=1)
    least = _LEAST_WITH_A_SOURCE * with_text.sum()
    usual = {source: own for source, own in measured.items() if np.isfinite(own[with_text, 0, 0]).sum() >= least}
    return replace(jury.opinions, shared_words=usual)


def _fit_router(fit: Fit, opinions: Opinions) -> Router:
    """Fit a router. It reads length and shared words, which may predict an error but never change a score."""
    own = opinions[fit.training.labelled.items]
    telling = {
        source: values
        for source, values in own.shared_words.items()
        if _follows_the_labels(own.shared_with(source), fit.training)
    }
    training = replace(fit.training, opinions=replace(own, shared_words=telling))
    return Router(model=Logistic.fitted(*training.for_fitting(training.outcome_shares), with_length=True))


def _follows_the_labels(measures: Floats, training: TrainingSet) -> bool:
    """Say whether any of these measures surely rises or falls with an outcome, by a score test on whole groups.

    One that does not would only add noise, and be a text that every later answer must come with.
    """
    known = np.isfinite(measures).all(axis=1)
    if known.mean() <= 0.5:
        return False
    weights = training.weights[known]
    x, y = (each[known] - np.average(each[known], 0, weights) for each in (measures, training.outcome_shares))
    products = (weights[:, None, None] * x[:, :, None] * y[:, None, :]).reshape(len(x), -1).round(12)
    by_group = sum_by(training.groups[known], products)
    return bool((by_group.sum(axis=0) ** 2 > _LEAST_Z**2 * (by_group**2).sum(axis=0)).any())


def _confidence_cutoff(confidence: Floats, share: float) -> float:
    """Return the least confidence among the surest `share` of the answers. A share of 1 keeps all later ones too."""
    return 0.0 if share == 1 else float(np.nanquantile(confidence, 1 - share, method="higher"))


def _errors(fitted: CrossFit) -> Floats:
    """Return the share of each answer's labels that its score gets wrong. An answer in a prompt counts as a miss."""
    training = fitted.jury.training
    scores = np.nan_to_num(fitted.scores[training.labelled.items])
    right = training.outcome_shares[np.arange(len(training)), outcome_of(scores, training.criterion)]
    return np.where(training.in_prompt, 1.0, 1 - right)


def _bad_passed(fitted: CrossFit, decided: Bools) -> Estimate | None:
    training, criterion = fitted.jury.training, fitted.jury.criterion
    if criterion.pass_mark is None:
        return None
    passed = (decided & criterion.passes(fitted.scores))[training.labelled.items]
    failed_by_people, _ = training.outcome_shares.T
    return rates.mean(passed.astype(float), (0, 1), training.labelled.sample, counts=failed_by_people)


def _commonest_score(fitted: CrossFit, decided: Bools) -> tuple[str, float]:
    """Return the outcome that the judge gives most often among the answers that it decides, and its share of them."""
    criterion = fitted.jury.criterion
    counts = np.bincount(outcome_of(fitted.scores[decided], criterion))
    outcome, share = int(counts.argmax()), round(float(counts.max() / counts.sum()), 6)
    if criterion.pass_mark is not None:
        return ("fail", "pass")[outcome], share
    assert criterion.scale.values
    return criterion.scale.label(criterion.scale.values[outcome]), share


def _raters_differ(fitted: CrossFit, decided: Bools) -> Estimate | None:
    criterion = fitted.jury.criterion
    if not (twice := fitted.jury.training.labelled.within(decided).by_two_raters):
        return None
    given = twice.raters.with_values(outcome_of(twice.raters.value, criterion).astype(float))
    agree = Moments.read(moments.within(given, moments.nominal_space(np.unique(given.value)))).product
    return rates.mean((1 - agree).round(12), (0, 1), twice.sample)
