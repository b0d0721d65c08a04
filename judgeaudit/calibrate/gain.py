"""Measures what the derived judge gains on answers that it has not seen, and what each member adds."""

from dataclasses import replace

from judgeaudit.audit.checks.history import as_misses
from judgeaudit.calibrate.fitting import CrossFit, out_of_fold
from judgeaudit.calibrate.jury import Jury, TrainingSet, votes_of
from judgeaudit.core.result import Section
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.stats.votes import Votes

_UNFITTED = Estimate.undefined("there are too few labels to fit on")


class Gain(Section):
    """The gated kappa before and after calibrating, measured out of fold."""

    before: Estimate
    """This is the kappa of the best member as it is."""
    after: Estimate
    gain: Estimate
    helped: bool


class Member(Section):
    """What one judge contributes to the derived judge."""

    judge: str
    used: bool
    alone: Estimate
    """This is the member's own kappa."""
    adds: Estimate
    """This is the kappa that a vote or a fitted jury loses without the member."""
    cost: float | None
    """The cost is in US dollars for 1,000 answers on one criterion, where that was recorded."""
    convicted: bool
    """The member has failed a probe or has a position bias, which a judge that uses it inherits."""


def gain_of(fitted: CrossFit) -> Gain:
    training = fitted.jury.training
    if not fitted.folds:
        return Gain(before=_UNFITTED, after=_UNFITTED, gain=_UNFITTED, helped=False)

    def labelled_with(scores: Votes) -> Labelled:
        if fitted.is_handed_back:
            return replace(training.labelled, judge=scores)[scores.present]
        return _labelled_with(scores, training)

    derived = votes_of(fitted.scores[training.labelled.items])
    after = labelled_with(derived).agreement.gated_kappa()
    if training.in_prompt.any():
        missed = as_misses(labelled_with(derived), training.in_prompt[derived.present], training.criterion)
        after = after.hull(missed.agreement.gated_kappa())
    gain = _kappa_difference(derived, fitted.best_raw, training)
    return Gain(
        before=labelled_with(fitted.best_raw).agreement.gated_kappa(),
        after=after,
        gain=gain,
        # A judge that is no better than chance has not been helped, however unlucky the best judge was.
        helped=gain.above(0) and after.above(0) and not fitted.is_unchanged and not why_no_claim(fitted.jury),
    )


def why_no_claim(jury: Jury) -> str | None:
    """Return the reason why no gain may be claimed, however large it looks, or None."""
    return jury.why_unrepresentative and f"{jury.why_unrepresentative}, so it may not hold for the other answers"


def members_of(fitted: CrossFit, used: list[str], costs: dict[str, float]) -> list[Member]:
    jury, training, method = fitted.jury, fitted.final.training, fitted.final.rule.method
    is_jury = bool(fitted.folds) and method != "judge" and len(jury.panels) > 1
    with_all = votes_of(out_of_fold(method, training, ())) if is_jury else None

    def adds(name: str) -> Estimate:
        if with_all is None:
            return Estimate.undefined("no jury is used")
        return _kappa_difference(with_all, votes_of(out_of_fold(method, training.without(name), ())), training)

    return [
        Member(
            judge=name,
            used=name in used,
            alone=training.own_kappa(name),
            adds=adds(name),
            cost=costs.get(name),
            convicted=jury.has_known_bias(name),
        )
        for name in jury.panels
    ]


def _labelled_with(scores: Votes, training: TrainingSet) -> Labelled:
    """Return the labelled answers that have one of these scores, with the wider intervals that cross-fitting needs."""
    sample = training.labelled.sample
    labelled = replace(
        training.labelled, judge=scores, sample=replace(sample, confidence=sample.confidence.cross_fitted())
    )
    return labelled[scores.present]


def _kappa_difference(first: Votes, second: Votes, training: TrainingSet) -> Estimate:
    """Estimate how far the first scores' kappa is above the second's, on the answers that have both."""
    shared = first.present & second.present & ~training.in_prompt
    if not shared.any():
        return Estimate.undefined("they have no labelled answer in common")
    labelled = _labelled_with(first[shared], training[shared])
    return kappa_lead(first[shared], second[shared], labelled.human, labelled.levels, labelled.sample)
