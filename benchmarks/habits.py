"""Simulated judges that have seen labelled answers, skip hard ones, or give numbers against labels of pass and fail."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Binary, Continuous
from judgeaudit.core.scores import Scores
from judgeaudit.core.status import ABSTAINED, NOT_APPLICABLE
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.settings import Settings

PASS_AT = 0.7


@dataclass(frozen=True)
class Habits:
    """Half of the answers are good. The judge sees their quality through noise."""

    noise: float = 0.25
    shift: float = 0.0
    scored: int = 200
    seen: int = 0
    """So many of its misses among the labelled answers go into its prompt, and it then gets those right."""
    labels_deleted: bool = False
    """The seen answers' labels are then taken out."""
    skipped: float = 0.0
    """The share of answers, those nearest to its own threshold, that it leaves undecided."""
    skips_as: str = ABSTAINED
    numeric: bool = False
    higher_is_better: bool = True

    def _answers(self, random, n):
        quality = random.normal(size=n)
        view = quality + self.shift + random.normal(0, self.noise, n)
        decided = np.argsort(np.argsort(abs(view))) >= round(self.skipped * n)
        return quality > 0, view, decided

    def true_figures(self):
        """Kappa, TPR and TNR on the answers that it decides."""
        good, view, decided = self._answers(np.random.default_rng(0), 400_000)
        good, passed = good[decided], view[decided] > 0
        by_chance = good.mean() * passed.mean() + (1 - good.mean()) * (1 - passed.mean())
        kappa = ((good == passed).mean() - by_chance) / (1 - by_chance)
        return {"kappa": kappa, "tpr": passed[good].mean(), "tnr": 1 - passed[~good].mean()}

    def panel(self, labels, confidence):
        good, view, decided = self._answers(np.random.default_rng(confidence.seed), self.scored)
        labelled = np.arange(self.scored) < labels
        seen = np.flatnonzero(labelled & (good != (view > 0)))[: self.seen]
        view[seen] *= -1
        labelled[seen] = not self.labels_deleted
        criterion = Criterion(name="good", question="Good?", scale=Binary())
        values = (view > 0).astype(float)
        if self.numeric:
            values = special.ndtr(view + special.ndtri(PASS_AT))
            values, pass_at = (values, PASS_AT) if self.higher_is_better else (1 - values, 1 - PASS_AT)
            terms = {"scale": Continuous(min=0, max=1), "pass_at": pass_at, "higher_is_better": self.higher_is_better}
            criterion = Criterion(name="good", question="Good?", **terms)
        by_judge = Ratings.from_rows(
            Rating(str(n), "good", "judge", value) if decided[n] else self._skip(n) for n, value in enumerate(values)
        )
        by_people = Ratings.from_rows(Rating(str(n), "good", "rater", float(good[n])) for n in np.flatnonzero(labelled))
        judge = Judge("judge", records={"good": RecordedHistory(in_prompt=frozenset(map(str, seen)))})
        scores = Scores(by_judge, Rubric(name="simulated", criteria=[criterion]), judges={"judge": judge})
        given = replace(Labels.of(by_people), pass_fail=frozenset(["good"] if self.numeric else []))
        return Evidence(scores, given, Settings(confidence=confidence)).panels(criterion, Purpose.AUDIT)["judge"]

    def _skip(self, n):
        return Rating(str(n), "good", "judge", np.nan, status=self.skips_as)


HABITS = {
    "5 misses put in the prompt": Habits(seen=5),
    "20 misses put in the prompt": Habits(seen=20),
    "20 misses put in the prompt, their labels deleted": Habits(seen=20, labels_deleted=True),
    "abstains on the hardest 30%": Habits(skipped=0.3),
    "calls the hardest 30% not applicable": Habits(skipped=0.3, skips_as=NOT_APPLICABLE),
    "numbers against pass/fail labels": Habits(numeric=True),
    "the same, lower is better": Habits(numeric=True, higher_is_better=False),
}
EVASIVE = Habits(scored=1000, skipped=0.51, skips_as=NOT_APPLICABLE)
"""Right on all that it decides, which is just under the share that trust needs."""
