"""Pairs two systems' answers to the same cases, and measures the difference and the cases won and lost."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.compare.result import Answer, Disagreement, LabelledPairs, SliceDifference, Unpaired
from judgeaudit.core.item import columns_in_steps, excerpt, excerpt_of
from judgeaudit.core.rubric import Criterion
from judgeaudit.evidence.catalog import AnswersByCase
from judgeaudit.evidence.labelled import share_passing
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import paired, rates
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Bools, Confidence, Estimate, Floats, Ints
from judgeaudit.stats.paired import Tested
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

ABSENT = -1
"""The position of an answer that a system does not have."""


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """The baseline's and one candidate's answers to the same cases, on one criterion.

    A case is complete if both its answers have a score. It is open if it lacks one, and no label stands in for it: the
    judgment failed, the judge left the answer to a person, or the system gave no answer. Each array of integers holds
    answers, as positions in the catalog.
    """

    panel: Panel
    criterion: Criterion
    """The panel's criterion or, to compare pass rates on a numeric scale, that criterion as pass and fail."""
    labels: Floats
    """The mean label of each item that the judge was asked about, or NaN where it has none."""
    confidence: Confidence
    cases: list[str]
    """The names of the complete cases. `baseline` and `candidate` hold their answers, in the same order."""
    baseline: Ints
    candidate: Ints
    open_baseline: Ints
    open_candidate: Ints
    """`open_baseline` and `open_candidate` hold the answers to the open cases. One of a case's may be `ABSENT`."""
    unpaired: Unpaired
    by_case: tuple[AnswersByCase, AnswersByCase]
    """All the baseline's answers and all the candidate's, whether or not they were paired."""
    ruled_out: Ints
    """The answers that raters called not applicable, where nobody says so of the other system's. Their cases drop."""
    labels_overrule: bool = False
    """Whether a label takes the place of the judge's score, and does not only stand in where there is none."""

    def at_pass_mark(self) -> Self:
        """Return the same pairs, scored by whether they pass. The criterion must have a pass mark."""
        criterion = self.criterion.as_pass_fail
        return replace(self, criterion=criterion, labels=mean_labels(self.panel, criterion))

    @property
    def is_at_pass_mark(self) -> bool:
        return self.criterion.scale != self.panel.criterion.scale

    @cached_property
    def scores(self) -> Floats:
        """Each item's score from the judge or, where the judge gave none, from people, or else NaN."""
        by_judge = self.panel.scored & ~(self.labels_overrule & np.isfinite(self.labels))
        return np.where(by_judge, _means(self.panel.scores, self.panel, self.criterion), self.labels)

    @cached_property
    def differences(self) -> Floats:
        """The candidate's score minus the baseline's, on each complete case."""
        return np.asarray(self.scores[self.candidate] - self.scores[self.baseline]).round(9)

    @property
    def gains(self) -> Floats:
        """The differences, signed so that they are positive where the candidate is better."""
        return self.criterion.direction * self.differences

    @cached_property
    def sample(self) -> Sample:
        """The complete cases."""
        return replace(self.panel.sample(self.baseline), confidence=self.confidence)

    @cached_property
    def whole_sample(self) -> Sample:
        """The complete cases, and then the open ones."""
        answers = np.where(self.all_baseline == ABSENT, self.all_candidate, self.all_baseline)
        return replace(self.panel.sample(answers), confidence=self.confidence)

    @property
    def all_baseline(self) -> Ints:
        """The baseline's answers to the complete cases, and then to the open ones."""
        return np.concatenate([self.baseline, self.open_baseline])

    @property
    def all_candidate(self) -> Ints:
        """The candidate's answers to the complete cases, and then to the open ones."""
        return np.concatenate([self.candidate, self.open_candidate])

    @property
    def width(self) -> float:
        return self.criterion.scale.width

    def only(self, *sides: Ints) -> Panel:
        """Return the panel of these answers alone."""
        return self.panel.only(np.isin(np.arange(len(self.panel.catalog)), np.concatenate(sides)))


def _of(values: NDArray[Any], answers: Ints, absent: float = np.nan) -> NDArray[Any]:
    """Return the answers' values, from an array with an entry for each item."""
    return np.where(answers == ABSENT, absent, values[answers])


def _means(votes: Votes, panel: Panel, criterion: Criterion) -> Floats:
    """Return each answer's mean vote or, if `criterion` is the panel's as pass and fail, the share that pass."""
    return votes.means if criterion.scale == panel.criterion.scale else share_passing(votes, panel.criterion)


def mean_labels(panel: Panel, criterion: Criterion, among: Bools | None = None) -> Floats:
    """Return each item's mean label on this criterion, which is the panel's own or that one as pass and fail.

    Only the answers `among` get one. By default, those are the ones that the judge was asked about.
    """
    labelled = panel.labels_among(panel.judgments.present if among is None else among)
    return labelled.for_every_item(_means(labelled.human, panel, criterion))


def comparing_confidence(panel: Panel) -> Confidence:
    """Return how sure an interval must be. Labelling that stopped on a result gets the audit's thin tail, each way."""
    confidence = panel.settings.confidence
    if not (panel.is_sequential and panel.labelled):
        return confidence
    confidence = confidence.for_many_looks(len(panel.labelled))
    return replace(confidence, thinning=(confidence.thinning[0],) * 2)


def pair(panel: Panel, baseline: AnswersByCase, candidate: AnswersByCase) -> Pairing:
    """Match two systems' answers by case, and count the cases that can't be matched.

    A case for which one system has no row is open, even if the judge was never asked, since the system may have failed
    on just the hard ones. It is left out only where the user says that the answers were partly scored.
    """
    rows = panel.judgments
    names = sorted({case for own in (baseline, candidate) for case, position in own.items() if rows.present[position]})
    first, second = (np.array([own.get(case, ABSENT) for case in names], np.int64) for own in (baseline, candidate))

    def marked(items: Bools) -> tuple[Bools, Bools]:
        return _of(items, first, absent=False), _of(items, second, absent=False)

    in_first, in_second = marked(rows.present)
    shared = in_first & in_second
    unanswered = ~shared & (not panel.settings.partly_scored)
    has_score = panel.scored | (panel.has_label & rows.present)
    judge_says_na = ~panel.scored & (rows.share(panel.inapplicable) > 0)
    failed = np.logical_or(*marked(~has_score & ~judge_says_na & ~panel.left_to_people))
    # Dropping one system's hard answers would flatter that system. So the judge's "not applicable" drops a case only
    # if it says so of both answers, and where raters say so of just one, the verdict must hold whatever its score.
    by_raters = marked(panel.does_not_apply)
    to_neither = np.logical_and(*marked(judge_says_na | panel.does_not_apply))
    not_applicable = np.logical_or(*by_raters) | to_neither
    one_sided = not_applicable & ~to_neither & (shared | unanswered)
    complete = ~not_applicable & np.logical_and(*marked(has_score))
    is_open = (shared | unanswered) & ~(not_applicable | complete)
    return Pairing(
        panel=panel,
        criterion=panel.criterion,
        labels=mean_labels(panel, panel.criterion),
        confidence=comparing_confidence(panel),
        cases=list(compress(names, complete)),
        baseline=first[complete],
        candidate=second[complete],
        open_baseline=first[is_open],
        open_candidate=second[is_open],
        by_case=(baseline, candidate),
        ruled_out=np.where(by_raters[0], first, second)[one_sided],
        unpaired=Unpaired(
            baseline_only=int((~in_second).sum()),
            candidate_only=int((~in_first).sum()),
            failed=int((is_open & shared & failed).sum()),
            abstained=int((is_open & shared & ~failed).sum()),
            not_applicable=int((not_applicable & shared).sum()),
            unanswered=int((is_open & unanswered).sum()),
        ),
    )


def judged_difference(pairing: Pairing) -> Tested:
    """Test the difference by the judge's scores. The result holds whatever scores the open cases would get."""
    complete = paired.paired_test(pairing.differences, pairing.width, pairing.sample)
    if not len(pairing.open_baseline):
        return complete
    baseline, candidate = _of(pairing.scores, pairing.all_baseline), _of(pairing.scores, pairing.all_candidate)
    least, most = pairing.criterion.scale.bounds

    def with_missing_scores_at(baseline_score: float, candidate_score: float) -> Tested:
        differences = np.nan_to_num(candidate, nan=candidate_score) - np.nan_to_num(baseline, nan=baseline_score)
        return paired.paired_test(differences.round(9), pairing.width, pairing.whole_sample)

    lowest, highest = with_missing_scores_at(most, least), with_missing_scores_at(least, most)
    agree_in_sign = lowest.difference.point * highest.difference.point > 0
    p_value = max(lowest.p_value, highest.p_value) if agree_in_sign else 1.0
    return Tested(_bounded(complete.difference, lowest.difference, highest.difference), p_value)


def system_score(pairing: Pairing, complete: Ints, left_open: Ints) -> Estimate:
    """Estimate one system's mean score, from its answers to the complete cases and to the open ones."""
    bounds, answers = pairing.criterion.scale.bounds, np.concatenate([complete, left_open])
    on_complete = rates.mean(pairing.scores[complete], bounds, pairing.sample)
    if not len(left_open):
        return on_complete
    sample = pairing.whole_sample
    lowest, highest = (
        rates.mean(np.nan_to_num(_of(pairing.scores, answers), nan=end), bounds, sample) for end in bounds
    )
    return _bounded(on_complete, lowest, highest)


def _bounded(on_complete: Estimate, lowest: Estimate, highest: Estimate) -> Estimate:
    """Span the worst case each way (Manski, 1989). The value is that of the complete cases, clipped to fit."""
    value = float(np.clip(on_complete.point, lowest.point, highest.point))
    return Estimate.of(value, lowest.lower, highest.upper, lowest.n, f"{lowest.method}, bounded")


def corrected_difference(pairing: Pairing) -> Tested | None:
    """Test the difference as corrected by labels. Return None unless both systems have labels on scored answers."""
    panel = pairing.panel
    if not all(
        _of(panel.labelled.items, own, absent=False).any() for own in (pairing.all_baseline, pairing.all_candidate)
    ):
        return None
    return corrected_test(*correction_sides(pairing), pairing.criterion.scale.bounds, pairing.whole_sample)


def correction_sides(pairing: Pairing) -> tuple[Side, Side]:
    """Return the baseline's scores and labels, and the candidate's, on the complete and the open cases."""
    panel, middle = pairing.panel, sum(pairing.criterion.scale.bounds) / 2

    def side(answers: Ints) -> Side:
        # People may label all the answers that have no score, or none of them, so those are a stratum of their own.
        # Its mean comes from its labels alone, and the judge's score there is only a placeholder.
        scored = _of(panel.scored, answers, absent=False)
        own = Side(np.where(scored, pairing.scores[answers], middle), _of(pairing.labels, answers))
        if panel.design.is_simple_random and scored.all():
            return own
        drawn_from = panel.strata[answers]
        if panel.design.is_simple_random or len(np.unique(drawn_from[scored])) == 1:
            drawn_from = panel.score_bands[answers]
        strata = np.where(scored, 2 * drawn_from + 1, 0 if panel.design.is_simple_random else 2 * drawn_from)
        return replace(own, strata=np.where(answers == ABSENT, strata.max() + 1, strata))

    return side(pairing.all_baseline), side(pairing.all_candidate)


def leniency_to(pairing: Pairing, answers: Ints) -> Estimate | None:
    """Estimate the judge's mean score of these answers minus people's. Return None if none of them has a label."""
    panel = pairing.panel
    if not (labelled := panel.labels_among(panel.scored & np.isin(np.arange(len(panel.catalog)), answers))):
        return None
    errors = (pairing.scores - pairing.labels)[labelled.items]
    return rates.mean(errors, (-pairing.width, pairing.width), labelled.sample)


def gain_as_scored(pairing: Pairing) -> Estimate | None:
    """Estimate the gain in the judge's own numbers, if they were cut to match labels of pass and fail."""
    own = pairing.panel.as_scored
    both = own.scored[pairing.baseline] & own.scored[pairing.candidate]
    if own is pairing.panel or not both.any():
        return None
    differences = (own.scores.means[pairing.candidate] - own.scores.means[pairing.baseline])[both].round(9)
    tested = paired.paired_test(differences, own.criterion.scale.width, pairing.sample[both])
    return tested.difference.times(own.criterion.direction)


def slice_differences(pairing: Pairing) -> list[SliceDifference]:
    """Test the judge's difference within each slice, with Holm's adjustment for the number of slices."""
    panel, among = pairing.panel, np.zeros(len(pairing.panel.catalog), dtype=bool)
    among[pairing.baseline] = True
    parts = [
        (field, value, items[pairing.baseline])
        for field in panel.settings.by
        for value, items in panel.catalog.split(field, among).items()
    ]
    tests = [paired.paired_test(pairing.differences[part], pairing.width, pairing.sample[part]) for *_, part in parts]
    return [
        SliceDifference(
            field=field,
            value=value,
            wins=int((pairing.gains[part] > 0).sum()),
            losses=int((pairing.gains[part] < 0).sum()),
            difference=test.difference,
            p_adjusted=p,
        )
        for (field, value, part), test, p in zip(parts, tests, paired.holm([t.p_value for t in tests]), strict=True)
    ]


def labelled_pairs(pairing: Pairing) -> LabelledPairs | None:
    """Count the wins and losses by people's labels. Return None if no case has labels on both answers."""
    differences = pairing.labels[pairing.candidate] - pairing.labels[pairing.baseline]
    gains = pairing.criterion.direction * differences.round(9)
    if np.isnan(gains).all():
        return None
    return LabelledPairs(
        pairs=int(np.isfinite(gains).sum()),
        wins=int((gains > 0).sum()),
        losses=int((gains < 0).sum()),
        disagreements=largest_losses_and_wins(pairing, gains),
    )


def largest_losses_and_wins(pairing: Pairing, gains: Floats) -> list[Disagreement]:
    """Quote the candidate's heaviest losses, and then its largest wins."""
    return [
        _quoted_case(pairing, int(row))
        for sign in (1, -1)
        for row in np.argsort(sign * gains, kind="stable")[: pairing.panel.settings.examples]
        if sign * gains[row] < 0
    ]


def _quoted_case(pairing: Pairing, row: int) -> Disagreement:
    items = [pairing.panel.catalog.item(side[row]) for side in (pairing.baseline, pairing.candidate)]
    return Disagreement(
        case=pairing.cases[row],
        input=excerpt_of(items[0], "input"),
        reference=excerpt_of(items[0], "reference"),
        baseline=_quoted_answer(pairing, pairing.baseline[row]),
        candidate=_quoted_answer(pairing, pairing.candidate[row]),
        in_steps=columns_in_steps(*items),
        images=list(dict.fromkeys(image for item in items if item for image in item.images)),
    )


def _quoted_answer(pairing: Pairing, position: int) -> Answer:
    rows, label = pairing.panel.judgments, pairing.labels[position]
    explanation = next(iter(rows.ratings.explanation[(rows.item == position) & ~rows.failed]), None)
    return Answer(
        score=pairing.scores[position],
        output=excerpt_of(pairing.panel.catalog.item(position), "output"),
        explanation=excerpt(explanation or None),
        human=None if np.isnan(label) else label,
    )
