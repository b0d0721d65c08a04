"""A comparison's verdict, and the sentences that give it."""

from dataclasses import dataclass
from typing import Literal

from judgeaudit.compare.advice import Advice
from judgeaudit.compare.pairing import Pairing
from judgeaudit.compare.result import Outcome
from judgeaudit.compare.vouching import Carried
from judgeaudit.core.formatting import Format, count, listed, points, signed, span
from judgeaudit.core.ratings import MOST_FAILED
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import FEW_GROUPS

_MOSTLY_OPEN = 0.25
_WORDS: dict[Outcome, str] = {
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


def _side_of_zero(difference: Estimate) -> int:
    return 1 if difference.above(0) else -1 if difference.below(0) else 0


@dataclass(frozen=True, kw_only=True)
class Contrast:
    pairing: Pairing
    baseline: str
    candidate: str
    basis: Estimate
    by_judge: Estimate
    is_corrected: bool
    p_adjusted: float
    margin: float | None
    audit: Carried
    candidates: int

    @property
    def gain(self) -> Estimate:
        """`basis`, positive where the candidate is better."""
        return self.basis.times(self.pairing.panel.criterion.direction)

    @property
    def vouched_by(self) -> Literal["labels", "audit"] | None:
        return "labels" if self.is_corrected else "audit" if self.audit.verdict == "trust" else None

    @property
    def obstacle(self) -> str | None:
        """The next step, where the judge's scores can't carry a verdict at all."""
        failed = self.pairing.unpaired.failed
        if failed > MOST_FAILED * (failed + len(self.pairing.cases)):
            return (
                f"{count(failed, 'pair')} lost a score to failed judgments, which may hide the difference. Mend those."
            )
        if self.audit.gap and not self.is_corrected:
            return "Audit the judge on answers like these, or label both systems and pass --human."
        if self.audit.verdict == "distrust" and not self.is_corrected:
            return "The saved audit says not to trust this judge. Mend it, or label both systems and pass --human."
        return None

    @property
    def waits_on_people(self) -> bool:
        """Unlabelled abstentions make up so much of the interval that more cases would not settle it."""
        left_open, complete = self.pairing.unpaired.abstained, len(self.pairing.cases)
        spanned = left_open / (left_open + complete) * self.pairing.width
        return spanned > _MOSTLY_OPEN * (self.basis.upper - self.basis.lower)

    @property
    def outcome(self) -> Outcome:
        if self.obstacle:
            return "inconclusive"
        is_sure, value = self.p_adjusted < 2 * self.pairing.sample.confidence.tail, self.gain.point
        if is_sure and value > 0:
            return "better"
        if self.margin is not None and self.gain.above(-self.margin):
            return "not_worse"
        return "worse" if is_sure else "inconclusive"

    @property
    def judge_differs(self) -> bool:
        """One of the two shows a difference that the other does not, and the labels rule out the judge's figure."""
        if not self.is_corrected or self.basis.lower <= self.by_judge.point <= self.basis.upper:
            return False
        return _side_of_zero(self.basis) != _side_of_zero(self.by_judge)

    @property
    def _by_luck(self) -> str:
        """Why an interval that leaves out zero is not enough."""
        looks_sure = (
            self.outcome == "inconclusive" and not self.obstacle and (self.basis.above(0) or self.basis.below(0))
        )
        return f" Among {self.candidates} candidates, that can be luck." if looks_sure and self.candidates > 1 else ""

    def _in_words(self, difference: Estimate) -> str:
        criterion = self.pairing.panel.criterion
        write: Format = signed if criterion.scale.numeric else points
        unit = "" if criterion.scale.numeric else " points" if criterion.higher_is_better else " points of pass rate"
        return f"{write(difference.point)}{unit} (likely {span(difference, write)})"

    @property
    def _margin_in_words(self) -> str:
        """One number is a small loss on a 1-5 scale, and a great one in a pass rate."""
        margin = self.margin or 0
        if self.pairing.panel.criterion.scale.numeric:
            return f"{margin:g}"
        return f"{100 * margin:g} point{'' if margin == 0.01 else 's'}"

    def summary(self) -> str:
        finding = _WORDS[self.outcome].format(
            candidate=self.candidate, baseline=self.baseline, margin=self._margin_in_words
        )
        criterion = self.pairing.panel.criterion
        direction = ", where lower is better" if criterion.direction < 0 else ""
        return (
            f'{finding} on "{criterion.name}"{direction}: {self._in_words(self.basis)}, '
            f"{_SOURCES[self.vouched_by]}.{self._by_luck}"
        )

    def warnings(self) -> list[str]:
        return [*self._on_vouching(), *self._on_differing(), *self._on_missing_cases()]

    def _on_differing(self) -> list[str]:
        if not self.judge_differs:
            return []
        return [
            f"The judge and people disagree: by the judge alone, the difference is {self._in_words(self.by_judge)}. "
            "The verdict follows people. Do not compare these systems by this judge without labels."
        ]

    @property
    def _one_sided(self) -> int:
        """The cases that only one system has, where they are enough to matter."""
        unpaired = self.pairing.unpaired
        cases = unpaired.baseline_only + unpaired.candidate_only
        return cases if cases > MOST_FAILED * (cases + len(self.pairing.cases)) else 0

    def _on_missing_cases(self) -> list[str]:
        if not self._one_sided:
            return []
        return [
            f"{count(self._one_sided, 'case')} with a score for only one system are left out. If they are missing "
            "because of how they turned out, the difference is wrong."
        ]

    def _on_vouching(self) -> list[str]:
        """Where nothing vouches for the judge, they say so."""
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
            "inconclusive": ["The saved audit had not enough evidence to trust this judge."],
            None: [
                "The judge is unaudited: this may be its taste and not quality. "
                "Give --human labels, or a saved --audit."
            ],
        }[self.audit.verdict]

    def next_step(self, advice: Advice) -> str:
        if self.obstacle:
            return self.obstacle
        if self.outcome == "inconclusive" and self.waits_on_people:
            return (
                f"The judge left an answer to a person in {count(self.pairing.unpaired.abstained, 'case')}, and any "
                "scores there are allowed for. Label those answers, and pass the labels with --human."
            )
        if self.outcome == "inconclusive":
            pairs = len(self.pairing.cases)
            if (groups := self.pairing.sample.group_count(pairs)) < min(pairs, FEW_GROUPS):
                return f"The cases fall in only {count(groups, 'group')}, which say little. Add cases from new groups."
            return advice.next_step()
        if self.outcome == "better" and self.candidates > 1:
            return f"Confirm the winner on held-out cases: the best of {self.candidates} looks better than it is."
        return "Read the cases that it lost before you decide."
