"""A comparison's verdict, and the sentences that give it."""

from dataclasses import dataclass

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.audit.verdict import Verdict
from judgeaudit.core.wording import Format, count, points, signed, span
from judgeaudit.decide.compare.advice import Advice
from judgeaudit.decide.compare.pairing import Pairing
from judgeaudit.decide.compare.result import Outcome
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.sample import FEW_GROUPS

_WORDS: dict[Outcome, str] = {
    "better": "{candidate} is better than {baseline}",
    "worse": "{candidate} is worse than {baseline}",
    "not_worse": "{candidate} is not worse than {baseline} by more than the margin",
    "inconclusive": "Not enough evidence that {candidate} differs from {baseline}",
}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    pairing: Pairing
    baseline: str
    candidate: str
    basis: Estimate
    is_corrected: bool
    p_adjusted: float
    margin: float | None
    judge_verdict: Verdict | None
    candidates: int

    @property
    def obstacle(self) -> str | None:
        """The next step, where the judge's scores can't carry a verdict at all."""
        failed = self.pairing.unpaired.failed
        if failed > MOST_FAILED * (failed + len(self.pairing.cases)):
            return (
                f"{count(failed, 'pair')} lost a score to failed judgments, which may hide the difference. Mend those."
            )
        if self.judge_verdict == "distrust" and not self.is_corrected:
            return "The saved audit says not to trust this judge. Mend it, or label both systems and pass --human."
        return None

    @property
    def outcome(self) -> Outcome:
        if self.obstacle:
            return "inconclusive"
        is_sure, value = self.p_adjusted < 2 * self.pairing.sample.confidence.tail, self.basis.point
        if is_sure and value > 0:
            return "better"
        if self.margin is not None and self.basis.above(-self.margin):
            return "not_worse"
        return "worse" if is_sure else "inconclusive"

    @property
    def _by_luck(self) -> str:
        """Why an interval that leaves out zero is not enough."""
        looks_sure = (
            self.outcome == "inconclusive" and not self.obstacle and (self.basis.above(0) or self.basis.below(0))
        )
        return f" Among {self.candidates} candidates, that can be luck." if looks_sure and self.candidates > 1 else ""

    def summary(self) -> str:
        criterion = self.pairing.panel.criterion
        write: Format = signed if criterion.scale.numeric else points
        return (
            f'{_WORDS[self.outcome].format(candidate=self.candidate, baseline=self.baseline)} on "{criterion.name}": '
            f"{write(self.basis.point)}{'' if criterion.scale.numeric else ' points'} "
            f"(likely {span(self.basis, write)}), "
            f"{'corrected by human labels' if self.is_corrected else 'by the judge'}.{self._by_luck}"
        )

    def warnings(self) -> list[str]:
        if self.is_corrected or self.judge_verdict in ("trust", "distrust"):
            return []
        if self.judge_verdict == "inconclusive":
            return ["The saved audit had not enough evidence to trust this judge."]
        return [
            "The judge is unaudited: this may be its taste and not quality. Give --human labels, or a saved --audit."
        ]

    def next_step(self, advice: Advice) -> str:
        if self.obstacle:
            return self.obstacle
        if self.outcome == "inconclusive":
            pairs = len(self.pairing.cases)
            if (groups := self.pairing.sample.group_count(pairs)) < min(pairs, FEW_GROUPS):
                return f"The cases fall in only {count(groups, 'group')}, which say little. Add cases from new groups."
            return advice.next_step()
        if self.outcome == "better" and self.candidates > 1:
            return f"Confirm the winner on held-out cases: the best of {self.candidates} looks better than it is."
        return "Read the cases that it lost before you decide."
