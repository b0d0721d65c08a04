"""Says which scores have no probabilities, and where the levels hold little of the probability."""

from collections import Counter

from judgeaudit.core.rubric import Rubric
from judgeaudit.core.wording import count
from judgeaudit.inputs.table import quoted
from judgeaudit.store.probabilities import LEAST_COVERED, covered_by


def notes_on_scales(rubric: Rubric) -> list[str]:
    continuous = [criterion.name for criterion in rubric.criteria if not criterion.scale.values]
    if not continuous:
        return []
    return [f"No probabilities are recorded on {quoted(continuous)}: a continuous scale has no levels."]


class Shortfalls:
    """Counts the scores for which probabilities were asked."""

    def __init__(self) -> None:
        self._scores = self._not_sent = 0
        self._not_found: Counter[str] = Counter()
        self._thin: Counter[str] = Counter()

    def add(self, criterion: str, has_logprobs: bool, probabilities: str | None) -> None:
        self._scores += 1
        if not has_logprobs:
            self._not_sent += 1
        elif probabilities is None:
            self._not_found[criterion] += 1
        elif covered_by(probabilities) < LEAST_COVERED:
            self._thin[criterion] += 1

    def notes(self, refusal: str = "") -> list[str]:
        """`refusal` is what the server said, if it turned the request for them away."""
        notes = []
        if self._not_sent:
            cause = f"the server refuses to give them. {refusal}" if refusal else "the server sent none."
            notes.append(
                f"No probabilities are recorded for {self._of_all(self._not_sent)}: {cause} The scores stand. "
                "Keep --probabilities when you resume, or they are asked for again."
            )
        if self._not_found:
            notes.append(
                f"No probabilities are recorded for {self._of_all(self._not_found.total())}, on "
                f"{quoted(sorted(self._not_found))}: the tokens that the server sent don't tell them. That happens "
                "when a reply states its score twice, or when levels start alike, as 1 and 10 do."
            )
        if self._thin:
            notes.append(
                f"The levels cover under {LEAST_COVERED:.0%} of the probability in {self._of_all(self._thin.total())}, "
                f"on {quoted(sorted(self._thin))}: the judge would rather have written something else. Those have "
                "probabilities, but no confidence."
            )
        return notes

    def _of_all(self, number: int) -> str:
        return f"{number:,} of {count(self._scores, 'score')}"
