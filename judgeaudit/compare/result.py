"""What a comparison returns. The JSON report is this model, dumped."""

from typing import Literal

from pydantic import Field

from judgeaudit.core.content import Image
from judgeaudit.core.judge import Provenance
from judgeaudit.core.result import Section, Verdict
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.stats.estimate import Estimate

Outcome = Literal["better", "worse", "not_worse", "inconclusive"]


class Answer(Section):
    score: float
    output: str | None
    explanation: str | None
    human: float | None = None
    """The mean of its labels."""


class Disagreement(Section):
    case: str
    input: str | None
    reference: str | None = None
    baseline: Answer
    candidate: Answer
    in_steps: list[str] = []
    """Which of "input" and "output" are a trace, with an empty line between steps."""
    images: list[Image] = Field([], exclude=True, repr=False)


class LabelledPairs(Section):
    """The cases in which both answers have labels, counted as they are and not weighted by how they were drawn."""

    pairs: int
    wins: int
    losses: int
    disagreements: list[Disagreement]


class SliceDifference(Section):
    field: str
    value: str
    wins: int
    losses: int
    difference: Estimate
    """By the judge."""
    p_adjusted: float


class Unpaired(Section):
    baseline_only: int
    candidate_only: int
    failed: int
    """Cases that both answered, where a failed judgment leaves one without a score."""
    abstained: int = 0
    """Cases with an answer that the judge left to a person, and that has no label. The intervals span any score."""
    not_applicable: int = 0


class Comparison(Section):
    criterion: str
    scale: Scale
    higher_is_better: bool = True
    """Where it is False, a lower number wins. A pass rate is always the share without the fault."""
    baseline: str
    candidate: str
    pairs: int
    wins: int
    losses: int
    unpaired: Unpaired
    baseline_score: Estimate
    candidate_score: Estimate
    difference: Estimate
    """Candidate minus baseline, by the judge. Intervals are not adjusted for the number of candidates."""
    corrected: Estimate
    """The same by the people, as far as their labels tell. Where it is defined, the verdict rests on it."""
    p_value: float
    p_adjusted: float
    verdict: Outcome
    judge_verdict: Verdict | None
    """Carried over from a saved audit that covers these answers."""
    audit_gap: str | None = None
    """Why the saved audit does not cover them."""
    vouched_by: Literal["labels", "audit"] | None = None
    cases_needed: int | None
    summary: str
    warnings: list[str]
    next_step: str
    slices: list[SliceDifference]
    disagreements: list[Disagreement]
    """The heaviest losses and the largest wins, by the judge."""
    by_people: LabelledPairs | None = None
    judge_differs: bool = False
    """The judge's own scores point to another conclusion than the labels do."""

    @property
    def basis(self) -> Estimate:
        """The difference that the verdict rests on."""
        return self.corrected if self.corrected.defined else self.difference

    @property
    def direction(self) -> int:
        """The sign of a difference that favours the candidate."""
        return -1 if self.scale.numeric and not self.higher_is_better else 1

    @property
    def gain(self) -> Estimate:
        return self.basis.times(self.direction)


class System(Section):
    """How a system's answers were made. None is not recorded."""

    system: str
    answers: int
    latency_median: float | None
    cost_mean: float | None
    attempts_mean: float | None
    settings: dict[str, list[str]] | None
    """The values that each setting took."""


class Comparisons(Section):
    schema_version: Literal[1] = 1
    claim: str | None
    judge: str
    mock: bool
    provenance: Provenance | None
    rubric: str
    rubric_hash: str
    level: float
    margin: float | None
    strict: bool = False
    comparisons: list[Comparison]
    systems: list[System]
    input_hashes: dict[str, str]
    notes: list[str]

    @property
    def gate_exit_code(self) -> ExitCode:
        """What the command exits with under --gate."""
        verdicts = {each.verdict if each.vouched_by or not self.strict else "inconclusive" for each in self.comparisons}
        # Human labels speak for themselves; without them the judge's own verdict counts too.
        on_judge = {each.judge_verdict for each in self.comparisons if not each.corrected.defined}
        if "worse" in verdicts or "distrust" in on_judge:
            return ExitCode.GATE_FAILED
        return ExitCode.GATE_UNDECIDED if "inconclusive" in (*verdicts, *on_judge) else ExitCode.DONE
