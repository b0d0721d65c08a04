"""Reaches the verdict on one candidate, and words its summary, warnings and next step."""

from dataclasses import dataclass
from typing import Literal

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.compare.pairing import Pairing
from judgeaudit.compare.result import Outcome
from judgeaudit.compare.sample_size import SampleSizeAdvice
from judgeaudit.compare.vouching import CarriedVerdict
from judgeaudit.core.formatting import Format, count, listed, points, signed, span
from judgeaudit.core.ratings import MAX_FAILED_SHARE
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import FEW_GROUPS

_MAX_OPEN_SHARE = 0.25
"""Where unlabelled abstentions make up more than this share of the interval, more cases would not settle it."""
_FINDINGS: dict[Outcome, str] = {
    "better": "{candidate} is better than {baseline}",
    "worse": "{candidate} is worse than {baseline}",
    "not_worse": "{candidate} is not worse than {baseline} by more than the margin of {margin}",
    "inconclusive": "Not enough evidence that {candidate} differs from {baseline}",
}
_SOURCES = {
    "labels": "corrected by human labels",
    "audit": "by a judge that the saved audit trusts",
    None: "by the judge",
}


@dataclass(frozen=True, kw_only=True)
class CandidateAssessment:
    """What was measured of one candidate against the baseline on one criterion, and the verdict that follows."""

    pairing: Pairing
    baseline: str
    candidate: str
    difference: Estimate
    """The candidate's score minus the baseline's, corrected by labels if `is_corrected`. The verdict rests on it."""
    judge_difference: Estimate
    """The same difference by the judge's scores alone."""
    is_corrected: bool
    p_adjusted: float
    margin: float | None
    audit: CarriedVerdict
    candidates: int
    """The number of candidates that are compared with this baseline."""

    @property
    def gain(self) -> Estimate:
        """The difference, signed so that it is positive where the candidate is better."""
        return self.difference.times(self.pairing.panel.criterion.direction)

    @property
    def vouched_by(self) -> Literal["labels", "audit"] | None:
        return "labels" if self.is_corrected else "audit" if self.audit.verdict == "trust" else None

    @property
    def blocking_step(self) -> NextStep | None:
        """What must be done before there can be any verdict, or None if the judge's scores can support one."""
        failed = self.pairing.unpaired.failed
        if failed > MAX_FAILED_SHARE * (failed + len(self.pairing.cases)):
            return NextStep(
                f"{count(failed, 'pair')} lost a score to failed judgments, which may hide the difference. "
                "Fix the cause, and score those answers again."
            )
        if self.is_corrected:
            return None
        or_label = ", or label both systems' answers and give the labels as ", Option("human"), "."
        if self.audit.gap:
            return NextStep("Run ", Command("audit"), " on answers like these", *or_label)
        if self.audit.verdict == "distrust":
            return NextStep("The saved audit says not to trust this judge. Improve the judge", *or_label)
        return None

    @property
    def needs_abstentions_labelled(self) -> bool:
        """Whether unlabelled abstentions make up so much of the interval that more cases would not settle it."""
        left_open, complete = self.pairing.unpaired.abstained, len(self.pairing.cases)
        spanned = left_open / (left_open + complete) * self.pairing.width
        return spanned > _MAX_OPEN_SHARE * (self.difference.upper - self.difference.lower)

    @property
    def outcome(self) -> Outcome:
        if self.blocking_step:
            return "inconclusive"
        is_sure, value = self.p_adjusted < 2 * self.pairing.sample.confidence.tail, self.gain.point
        if is_sure and value > 0:
            return "better"
        if self.margin is not None and self.gain.above(-self.margin):
            return "not_worse"
        return "worse" if is_sure else "inconclusive"

    @property
    def judge_differs(self) -> bool:
        """Whether the judge and the labels point to different conclusions, and the labels rule out its figure."""
        if not self.is_corrected or self.difference.lower <= self.judge_difference.point <= self.difference.upper:
            return False
        return _side_of_zero(self.difference) != _side_of_zero(self.judge_difference)

    def summary(self) -> str:
        finding = _FINDINGS[self.outcome].format(
            candidate=self.candidate, baseline=self.baseline, margin=self._margin_in_words
        )
        criterion = self.pairing.panel.criterion
        direction = ", where lower is better" if criterion.direction < 0 else ""
        return (
            f'{finding} on "{criterion.name}"{direction}: {self._in_words(self.difference)}, '
            f"{_SOURCES[self.vouched_by]}.{self._luck_caveat}"
        )

    @property
    def _luck_caveat(self) -> str:
        """A sentence on why an interval that leaves out zero is still inconclusive, or nothing."""
        looks_sure = (
            self.outcome == "inconclusive"
            and not self.blocking_step
            and (self.difference.above(0) or self.difference.below(0))
        )
        return f" Among {self.candidates} candidates, that can be luck." if looks_sure and self.candidates > 1 else ""

    def _in_words(self, difference: Estimate) -> str:
        criterion = self.pairing.panel.criterion
        write: Format = signed if criterion.scale.numeric else points
        unit = "" if criterion.scale.numeric else " points" if criterion.higher_is_better else " points of pass rate"
        return f"{write(difference.point)}{unit} (likely {span(difference, write)})"

    @property
    def _margin_in_words(self) -> str:
        """The margin with its unit, since 0.5 is a small loss on a 1-5 scale and a great one in a pass rate."""
        margin = self.margin or 0
        if self.pairing.panel.criterion.scale.numeric:
            return f"{margin:g}"
        return f"{100 * margin:g} point{'' if margin == 0.01 else 's'}"

    def warnings(self) -> list[str]:
        return [*self._audit_warnings(), *self._disagreement_warnings(), *self._missing_case_warnings()]

    def _audit_warnings(self) -> list[str]:
        """Warn where neither labels nor a saved audit fully vouch for the judge."""
        if self.is_corrected:
            return []
        if self.audit.gap:
            return [f"The saved audit does not vouch for the judge here: {self.audit.gap}."]
        if self.audit.verdict == "trust" and self.audit.new_systems:
            return [
                f"The saved audit had no labels on answers by {listed(self.audit.new_systems)}, "
                "so it can't have seen whether the judge favours them."
            ]
        return {
            "trust": [],
            "distrust": ["Nothing vouches for this judge: the saved audit says not to trust it."],
            "inconclusive": ["The saved audit did not have enough evidence to trust this judge."],
            None: [
                "The judge is unaudited, so the difference may show what it prefers and not which is better. "
                f"Give labels as {Option('human')}, or a saved audit as {Option('audit')}."
            ],
        }[self.audit.verdict]

    def _disagreement_warnings(self) -> list[str]:
        if not self.judge_differs:
            return []
        by_judge = self._in_words(self.judge_difference)
        return [
            f"The judge and people disagree: by the judge alone, the difference is {by_judge}. "
            "The verdict follows people. Do not compare these systems by this judge without labels."
        ]

    def _missing_case_warnings(self) -> list[str]:
        one_sided = self.pairing.unpaired.baseline_only + self.pairing.unpaired.candidate_only
        if one_sided <= MAX_FAILED_SHARE * (one_sided + len(self.pairing.cases)):
            return []
        return [
            f"{count(one_sided, 'case')} with a score for only one system are left out. If they are missing "
            "because of how they turned out, the difference is wrong."
        ]

    def next_step(self, advice: SampleSizeAdvice) -> NextStep:
        if self.blocking_step:
            return self.blocking_step
        if self.outcome == "inconclusive" and self.needs_abstentions_labelled:
            return NextStep(
                f"The judge left an answer to a person in {count(self.pairing.unpaired.abstained, 'case')}, and the "
                "interval allows for any score there. Label those answers, and give the labels as ",
                Option("human"),
                ".",
            )
        if self.outcome == "inconclusive":
            pairs = len(self.pairing.cases)
            if (groups := self.pairing.sample.group_count(pairs)) < min(pairs, FEW_GROUPS):
                return NextStep(
                    f"The cases fall in only {count(groups, 'group')}, which is too few to tell. "
                    "Add cases from new groups."
                )
            return advice.next_step()
        if self.outcome == "better" and self.candidates > 1:
            return NextStep(
                f"Confirm the winner on held-out cases: the best of {self.candidates} looks better than it is."
            )
        return NextStep("Read the cases that it lost before you decide.")


def _side_of_zero(difference: Estimate) -> int:
    return 1 if difference.above(0) else -1 if difference.below(0) else 0
