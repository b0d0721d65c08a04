"""Answers drawn separately from those that people pass and those that they fail."""

from judgeaudit.stats.corrected import lang_reiczigel
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.designs.base import Caveat, Design, ScoreEvidence


class Balanced(Design):
    name = "balanced"
    description = "drawn at random within each human class"
    why_no_score = "the labels were balanced by class, which gives only a corrected pass rate"
    caveat = Caveat(
        code="labels_balanced",
        text="The labels are balanced by class: TPR and TNR hold for all answers, but kappa only for this mix.",
    )

    def corrected_score(self, evidence: ScoreEvidence) -> Estimate:
        draw, scored = evidence.draw, evidence.scored
        both = draw.labelled & scored
        if not (evidence.is_pass_rate and both.any()):
            return Estimate.undefined(self.why_no_score)
        return lang_reiczigel(
            all_passes=evidence.judge[scored],
            judged=draw.everything[scored],
            passes=evidence.judge[both],
            human=evidence.human[scored[draw.labelled]],
            labelled=draw.everything[both],
        )
