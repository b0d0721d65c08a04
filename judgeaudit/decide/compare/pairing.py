"""Two systems' answers to the same cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgeaudit.decide.compare.result import Unpaired
from judgeaudit.stats.estimate import Floats, Ints
from judgeaudit.stats.sample import Sample
from judgeaudit.study.cases import AnswersByCase
from judgeaudit.study.panel import Panel


@dataclass(frozen=True)
class Pairing:
    panel: Panel
    cases: list[str]
    baseline: Ints
    candidate: Ints
    unpaired: Unpaired

    @cached_property
    def differences(self) -> Floats:
        means = self.panel.scores.means
        return np.asarray(means[self.candidate] - means[self.baseline]).round(9)

    @cached_property
    def sample(self) -> Sample:
        return self.panel.sample(self.baseline)

    @property
    def width(self) -> float:
        return self.panel.criterion.scale.width


def pair(panel: Panel, baseline: AnswersByCase, candidate: AnswersByCase) -> Pairing:
    asked, scored = panel.judgments.present, panel.scored
    first, second = ({case for case, position in side.items() if asked[position]} for side in (baseline, candidate))
    cases = sorted(case for case in first & second if scored[baseline[case]] and scored[candidate[case]])
    unpaired = Unpaired(
        baseline_only=len(first - second), candidate_only=len(second - first), failed=len(first & second) - len(cases)
    )

    def positions(side: AnswersByCase) -> Ints:
        return np.array([side[case] for case in cases], dtype=np.int64)

    return Pairing(panel, cases, positions(baseline), positions(candidate), unpaired)
