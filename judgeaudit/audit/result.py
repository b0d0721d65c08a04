"""What an audit returns. The JSON report is this model, dumped; a section with no data behind it is None."""

from typing import Literal

from judgeaudit.core.probe import Expectation
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.counts import Counts
from judgeaudit.study.settings import LabelDesign, Pooling

Verdict = Literal["trust", "distrust", "inconclusive"]
Status = Literal["flagged", "clear", "inconclusive"]


class Reason(Section):
    code: str
    text: str


class LabelsNeeded(Section):
    count: int | None
    """How many more; None where it is too close to call."""
    kind: str
    """`any`, or the class that is lacking."""


class Example(Section):
    id: str
    judge: str
    human: str | None
    explanation: str | None
    input: str | None
    output: str | None


class Confusion(Section):
    labels: list[str]
    counts: list[list[float]]
    """A row for each human label and a column for each of the judge's. An item's weight is split among its votes."""


class AgreementResult(Section):
    accuracy: Estimate
    kappa: Estimate
    weighted_kappa: Estimate
    alpha: Estimate
    tpr: Estimate
    tnr: Estimate
    pearson: Estimate
    spearman: Estimate
    confusion: Confusion


class Gate(Section):
    name: Literal["kappa", "tpr", "tnr"]
    threshold: float
    estimate: Estimate
    status: Literal["met", "missed", "open"]


class AltTest(Section):
    winning_rate: float
    """The share of raters that the judge could replace. It passes at a half."""
    advantage_probability: float
    raters: int
    epsilon: float


class Humans(Section):
    raters: int
    alpha: Estimate
    kappa: Estimate
    """One rater with another."""
    delta: Estimate
    """The judge's kappa with a rater, minus `kappa`."""
    alt_test: AltTest | None
    finding: str


class Score(Section):
    judge: Estimate
    human: Estimate
    corrected: Estimate
    bounds: tuple[float, float] | None
    """The judge's score with every failed judgment at the bottom of the scale, and at the top."""


class Threshold(Section):
    best: float
    held_out_accuracy: Estimate
    """Of passing at the best threshold, chosen each time without the answers that it is tried on."""
    accuracy_at_pass_at: Estimate


class Calibration(Section):
    leniency: Estimate
    """The judge's score minus the people's, on the same answers."""
    spread_ratio: Estimate
    unused_levels: list[str]
    threshold: Threshold | None
    findings: list[Reason]


class Halo(Section):
    criteria: tuple[str, str]
    status: Status
    effect: Estimate
    """The two criteria's correlation by the judge, minus that by the people."""
    finding: str


class Failures(Section):
    by_cause: dict[str, int]
    with_length: Status | None
    with_system: Status | None
    findings: list[Reason]


class ErrorBudget(Section):
    """The shares of the score's variance, and what to buy to shrink it."""

    items: float
    noise: float | None
    labels: float | None
    buy: Literal["items", "repeats", "labels"]
    count: int
    """How many more; for repeats, how many more of each item."""
    finding: str


class Slice(Section):
    field: str
    value: str
    counts: Counts
    agreement: AgreementResult | None
    score: Score | None
    status: Status
    """Flagged where the judge is surely worse than elsewhere; clear where it meets every gate."""
    too_small: bool
    scores_lower: bool
    """The answers here surely score lower than the rest, by the judge."""
    finding: str


class OrderCounts(Section):
    """Numbers of pairs, from which figures under any rule for failed judgments follow."""

    pairs: int
    same_in_both: float
    failed_in_both: int
    correct_ab: float
    correct_ba: float
    correct_in_both: float


class Position(Section):
    status: Status
    effect: Estimate
    """The share of pairs where the first slot won both orders, minus the share where the second did."""
    consistency: Estimate
    first_rate: Estimate
    counts: OrderCounts
    finding: str


class LengthBand(Section):
    shortest: int
    longest: int
    judge: Estimate
    human: Estimate | None


class Length(Section):
    status: Status
    effect: Estimate
    unit: Literal["sd", "pass_rate", "win_rate", "correlation"]
    finding: str
    second_look: list[str] = []
    """Ids of singly labelled answers on which the finding rests."""
    bands: list[LengthBand] = []


class Noise(Section):
    flip_rate: Estimate
    within_sd: Estimate
    icc: Estimate


class Dose(Section):
    dose: str
    expect: Expectation
    status: Status
    effect: Estimate
    """Changed minus original or, where the changed answer should fail, the share that still pass."""
    limits: tuple[float, ...]
    """Where the tolerated effects end."""
    finding: str


class Probe(Section):
    probe: str
    status: Status
    exempt: bool
    effect: Estimate
    """Of its gravest dose."""
    finding: str
    doses: list[Dose]


class CriterionProbes(Section):
    criterion: str
    scale: Scale
    probes: list[Probe]


class Favour(Section):
    system: str
    status: Status
    effect: Estimate
    """The judge's leniency to this system, minus its leniency to the others."""
    finding: str


class BlindSpots(Section):
    criterion: str
    all_wrong: Estimate
    if_independent: float
    ids: list[str]
    finding: str


class CriterionAudit(Section):
    criterion: str
    scale: Scale
    pass_at: float | None
    verdict: Verdict
    summary: str
    reasons: list[Reason]
    warnings: list[str]
    """The reasons that don't change the verdict, but limit its use."""
    next_step: str
    labels_needed: LabelsNeeded | None
    counts: Counts
    gates: list[Gate]
    agreement: AgreementResult | None
    humans: Humans | None
    score: Score | None
    pass_rate: Score | None
    shares: dict[str, Score] | None
    length: Length | None
    position: Position | None
    noise: Noise | None
    probes: list[Probe]
    favours: list[Favour]
    calibration: Calibration | None
    failures: Failures | None
    budget: ErrorBudget | None
    slices: list[Slice]
    disagreements: list[Example]
    lowest: list[Example]
    least_stable: list[Example]
    not_checked: list[str]


class JudgeAudit(Section):
    judge: str
    verdict: Verdict
    mock: bool
    provenance: Provenance | None
    """None for scores from a table, which doesn't say how they were made."""
    criteria: list[CriterionAudit]
    halo: list[Halo]
    alt_test: AltTest | None
    """With all the criteria pooled."""


class Rank(Section):
    judge: str
    kappa: Estimate
    gap_to_best: Estimate | None
    tied_with: list[str]
    """The judges that this one can't be told from."""


class Ranking(Section):
    criterion: str
    judges: list[Rank]
    finding: str


class Method(Section):
    level: float
    seed: int
    raters: Pooling
    judgments: Pooling
    label_design: LabelDesign
    where: dict[str, list[str]]


class Audit(Section):
    schema_version: Literal[1] = 1
    rubric: str
    rubric_hash: str
    claim: str | None
    verdict: Verdict
    """The worst of the judges'."""
    judges: list[JudgeAudit]
    rankings: list[Ranking]
    blind_spots: list[BlindSpots]
    scope: str
    method: Method
    output_settings: dict[str, list[str]]
    """How the answers were sampled, from the items' `settings`."""
    input_hashes: dict[str, str]
    notes: list[str]

    @property
    def gate_exit_code(self) -> ExitCode:
        """What the command exits with under --gate."""
        codes = {"trust": ExitCode.DONE, "distrust": ExitCode.GATE_FAILED, "inconclusive": ExitCode.GATE_UNDECIDED}
        return codes[self.verdict]


def worst(verdicts: list[Verdict]) -> Verdict:
    order: list[Verdict] = ["distrust", "inconclusive", "trust"]
    return min(verdicts, key=order.index, default="inconclusive")


def status_of(effect: Estimate, material: float, tolerated: float | None = None) -> Status:
    """Flagged when the effect is surely beyond ±material, and clear when it is surely within ±tolerated."""
    tolerated = material if tolerated is None else tolerated
    if effect.above(material) or effect.below(-material):
        return "flagged"
    return "clear" if effect.above(-tolerated) and effect.below(tolerated) else "inconclusive"
