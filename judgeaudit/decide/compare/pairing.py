"""Two systems' answers to the same cases."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from judgeaudit.decide.compare.result import Unpaired
from judgeaudit.stats.estimate import Floats, Ints
from judgeaudit.stats.sample import Sample
from judgeaudit.study.cases import AnswersByCase
from judgeaudit.study.panel import Panel


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """Each array of integers holds answers, as their positions in the catalog."""

    panel: Panel
    scores: Floats
    """For each item, the judge's score or, where it abstained, the people's. NaN where there is neither."""
    cases: list[str]
    baseline: Ints
    candidate: Ints
    """These three are of the cases that have both scores."""
    open_baseline: Ints
    open_candidate: Ints
    """Of the cases that lack a score only because the judge left an answer to a person who has not labelled it."""
    unpaired: Unpaired

    @cached_property
    def differences(self) -> Floats:
        return np.asarray(self.scores[self.candidate] - self.scores[self.baseline]).round(9)

    @cached_property
    def labels(self) -> Floats:
        """For each item that the judge was asked about, the mean of its labels. NaN where it has none."""
        labelled = self.panel.labels_among(self.panel.judgments.present)
        return labelled.for_every_item(labelled.human.means)

    @property
    def gains(self) -> Floats:
        """Positive where the candidate is better."""
        return self.panel.criterion.direction * self.differences

    @cached_property
    def sample(self) -> Sample:
        return self.panel.sample(self.baseline)

    @property
    def all_baseline(self) -> Ints:
        return np.concatenate([self.baseline, self.open_baseline])

    @property
    def all_candidate(self) -> Ints:
        return np.concatenate([self.candidate, self.open_candidate])

    @property
    def width(self) -> float:
        return self.panel.criterion.scale.width


def pair(panel: Panel, baseline: AnswersByCase, candidate: AnswersByCase) -> Pairing:
    rows = panel.judgments
    of_baseline = {case for case, position in baseline.items() if rows.present[position]}
    of_candidate = {case for case, position in candidate.items() if rows.present[position]}
    shared = sorted(of_baseline & of_candidate)
    first = np.array([baseline[case] for case in shared], dtype=np.int64)
    second = np.array([candidate[case] for case in shared], dtype=np.int64)

    left_to_people = panel.labels_among(panel.left_to_people)
    scores = np.where(panel.scored, panel.scores.means, left_to_people.for_every_item(left_to_people.human.means))
    judge_says_na = ~panel.scored & (rows.share(panel.inapplicable) > 0)
    failed = np.isnan(scores) & ~judge_says_na & ~panel.left_to_people
    # The judge's word alone drops a case only where it holds for both answers. Dropping one system's hard answers
    # would flatter that system.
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
            baseline_only=len(of_baseline - of_candidate),
            candidate_only=len(of_candidate - of_baseline),
            failed=int(lost.sum()),
            abstained=int(is_open.sum()),
            not_applicable=int(not_applicable.sum()),
        ),
    )
