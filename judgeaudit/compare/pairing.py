"""Pairs two systems' answers to the same cases, and measures the difference and the cases won and lost."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from judgeaudit.compare.result import Answer, Disagreement, LabelledPairs, SliceDifference, Unpaired
from judgeaudit.core.item import columns_in_steps, excerpt, excerpt_of
from judgeaudit.evidence.catalog import AnswersByCase
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import paired, rates
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Estimate, Floats, Ints
from judgeaudit.stats.paired import Tested
from judgeaudit.stats.sample import Sample


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """The baseline's and one candidate's answers to the same cases, on one criterion.

    A case is complete if both its answers have a score. It is open if it lacks one only because the judge left an
    answer to a person, who has not labelled it. Each array of integers holds answers, as positions in the catalog.
    """

    panel: Panel
    scores: Floats
    """Each item's score from the judge or, where the judge abstained, from people. It is NaN where there is neither."""
    cases: list[str]
    """The names of the complete cases. `baseline` and `candidate` hold their answers, in the same order."""
    baseline: Ints
    candidate: Ints
    open_baseline: Ints
    open_candidate: Ints
    """`open_baseline` and `open_candidate` hold the answers to the open cases."""
    unpaired: Unpaired

    @cached_property
    def differences(self) -> Floats:
        """The candidate's score minus the baseline's, on each complete case."""
        return np.asarray(self.scores[self.candidate] - self.scores[self.baseline]).round(9)

    @cached_property
    def labels(self) -> Floats:
        """The mean label of each item that the judge was asked about, or NaN where it has none."""
        labelled = self.panel.labels_among(self.panel.judgments.present)
        return labelled.for_every_item(labelled.human.means)

    @property
    def gains(self) -> Floats:
        """The differences, signed so that they are positive where the candidate is better."""
        return self.panel.criterion.direction * self.differences

    @cached_property
    def sample(self) -> Sample:
        return self.panel.sample(self.baseline)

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
        return self.panel.criterion.scale.width


def pair(panel: Panel, baseline: AnswersByCase, candidate: AnswersByCase) -> Pairing:
    """Match two systems' answers by case, and count the cases that can't be matched."""
    rows = panel.judgments
    baseline_cases = {case for case, position in baseline.items() if rows.present[position]}
    candidate_cases = {case for case, position in candidate.items() if rows.present[position]}
    shared = sorted(baseline_cases & candidate_cases)
    first = np.array([baseline[case] for case in shared], dtype=np.int64)
    second = np.array([candidate[case] for case in shared], dtype=np.int64)

    left_to_people = panel.labels_among(panel.left_to_people)
    scores = np.where(panel.scored, panel.scores.means, left_to_people.for_every_item(left_to_people.human.means))
    judge_says_na = ~panel.scored & (rows.share(panel.inapplicable) > 0)
    failed = np.isnan(scores) & ~judge_says_na & ~panel.left_to_people
    # The judge's "not applicable" drops a case only if it says so of both answers, since dropping one system's hard
    # answers would flatter that system.
    not_applicable = panel.does_not_apply[first] | panel.does_not_apply[second]
    not_applicable |= judge_says_na[first] & judge_says_na[second]
    lost = ~not_applicable & (failed[first] | failed[second])
    complete = ~not_applicable & np.isfinite(scores[first] + scores[second])
    is_open = ~(not_applicable | lost | complete)
    return Pairing(
        panel=panel,
        scores=scores,
        cases=list(compress(shared, complete)),
        baseline=first[complete],
        candidate=second[complete],
        open_baseline=first[is_open],
        open_candidate=second[is_open],
        unpaired=Unpaired(
            baseline_only=len(baseline_cases - candidate_cases),
            candidate_only=len(candidate_cases - baseline_cases),
            failed=int(lost.sum()),
            abstained=int(is_open.sum()),
            not_applicable=int(not_applicable.sum()),
        ),
    )


def judged_difference(pairing: Pairing) -> Tested:
    """Test the difference by the judge's scores. The result holds whatever scores the open cases would get."""
    complete = paired.paired_test(pairing.differences, pairing.width, pairing.sample)
    if not len(pairing.open_baseline):
        return complete
    baseline, candidate = pairing.scores[pairing.all_baseline], pairing.scores[pairing.all_candidate]
    least, most = pairing.panel.criterion.scale.bounds

    def with_missing_scores_at(baseline_score: float, candidate_score: float) -> Tested:
        differences = np.nan_to_num(candidate, nan=candidate_score) - np.nan_to_num(baseline, nan=baseline_score)
        return paired.paired_test(differences.round(9), pairing.width, pairing.panel.sample(pairing.all_baseline))

    lowest, highest = with_missing_scores_at(most, least), with_missing_scores_at(least, most)
    agree_in_sign = lowest.difference.point * highest.difference.point > 0
    p_value = max(lowest.p_value, highest.p_value) if agree_in_sign else 1.0
    return Tested(_bounded(complete.difference, lowest.difference, highest.difference), p_value)


def system_score(pairing: Pairing, complete: Ints, left_open: Ints) -> Estimate:
    """Estimate one system's mean score, from its answers to the complete cases and to the open ones."""
    bounds, answers = pairing.panel.criterion.scale.bounds, np.concatenate([complete, left_open])
    on_complete = rates.mean(pairing.scores[complete], bounds, pairing.sample)
    if not len(left_open):
        return on_complete
    sample = pairing.panel.sample(pairing.all_baseline)
    lowest, highest = (rates.mean(np.nan_to_num(pairing.scores[answers], nan=end), bounds, sample) for end in bounds)
    return _bounded(on_complete, lowest, highest)


def _bounded(on_complete: Estimate, lowest: Estimate, highest: Estimate) -> Estimate:
    """Span the worst case each way (Manski, 1989). The value is that of the complete cases, clipped to fit."""
    value = float(np.clip(on_complete.point, lowest.point, highest.point))
    return Estimate.of(value, lowest.lower, highest.upper, lowest.n, f"{lowest.method}, bounded")


def corrected_difference(pairing: Pairing) -> Tested | None:
    """Test the difference as corrected by labels. Return None unless both systems have labels on scored answers."""
    panel, answers = pairing.panel, (pairing.all_baseline, pairing.all_candidate)
    if not all(panel.labelled.items[own].any() for own in answers):
        return None
    return corrected_test(*correction_sides(pairing), panel.criterion.scale.bounds, panel.sample(pairing.all_baseline))


def correction_sides(pairing: Pairing) -> tuple[Side, Side]:
    """Return the baseline's scores and labels, and the candidate's, on the complete and the open cases."""
    panel, bounds = pairing.panel, pairing.panel.criterion.scale.bounds
    baseline, candidate = pairing.all_baseline, pairing.all_candidate
    # People may label all that the judge left to them, or none of it, so those answers are a stratum of their own.
    # Its mean comes from its labels alone, and the judge's score there is only a placeholder.
    judge = np.where(panel.scored, panel.scores.means, sum(bounds) / 2)
    some_abstain = not panel.scored[np.concatenate([baseline, candidate])].all()
    drawn_from = np.zeros(len(judge), dtype=np.int64) if panel.design.is_simple_random else panel.strata
    strata = 2 * drawn_from + panel.scored

    def side(answers: Ints) -> Side:
        is_stratified = some_abstain or not panel.design.is_simple_random
        return Side(judge[answers], pairing.labels[answers], strata[answers] if is_stratified else None)

    return side(baseline), side(candidate)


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
    gains = pairing.panel.criterion.direction * differences.round(9)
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
    explanation = rows.ratings.explanation[(rows.item == position) & ~rows.failed][0]
    return Answer(
        score=pairing.scores[position],
        output=excerpt_of(pairing.panel.catalog.item(position), "output"),
        explanation=excerpt(explanation or None),
        human=None if np.isnan(label) else label,
    )
