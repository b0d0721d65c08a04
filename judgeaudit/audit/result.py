"""What an audit returns. The JSON report is this model, dumped; a section with no data behind it is None."""

from typing import Literal

from pydantic import Field

from judgeaudit.audit.checks.examples import FaultExamples
from judgeaudit.audit.checks.halo import Halo
from judgeaudit.audit.checks.judges import BlindSpots, Ranking
from judgeaudit.audit.checks.raters import AltTest
from judgeaudit.audit.checks.wordings import Revision
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import WORST_FIRST, Decision
from judgeaudit.core.judge import Provenance
from judgeaudit.core.result import Section, Verdict
from judgeaudit.core.scale import Scale
from judgeaudit.core.split import Half
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.designs import DESIGNS
from judgeaudit.options.groups import Pooling
from judgeaudit.stats.estimate import Estimate


class AuditSubject(Section):
    criterion: str
    scale: Scale
    """That the figures are on."""
    pass_at: float | None
    higher_is_better: bool = True
    scored_on: Scale | None = None
    """The judge's own scale, where the labels are pass or fail and its numbers were made so at `pass_at`."""


class CriterionAudit(Measurements, Decision, AuditSubject):
    """The keys come in the order subject, decision, measurements."""

    not_checked: list[str]
    fault: FaultExamples | None = None
    """The answers that show the fault behind the verdict, where it is narrower than disagreement."""


def gravest(criteria: list[CriterionAudit]) -> CriterionAudit:
    """The first of those with the worst verdict."""
    return min(criteria, key=lambda each: WORST_FIRST.index(each.verdict))


class JudgeAudit(Section):
    judge: str
    verdict: Verdict
    mock: bool
    provenance: Provenance | None
    """None for scores from a table that doesn't say how they were made."""
    derived_from: list[str] = []
    """The judges whose scores this one's were made from."""
    criteria: list[CriterionAudit]
    halo: list[Halo]
    alt_test: AltTest | None
    """With all the criteria pooled."""


class Placing(Section):
    judge: str
    verdict: Verdict
    """On all the criteria. A judge with no scores for one is not trusted on it."""
    trusted_on: list[str]
    kappa: Estimate | None
    """The gated kappa on the answers that the judges share, averaged over the criteria that they share."""
    gap_to_first: Estimate | None
    """This kappa minus that of the first judge. The intervals hold for every pair of judges at once."""


class Choice(Section):
    use: str | None
    """The best of the judges that are trusted on every criterion. None where there is no such judge."""
    use_for: dict[str, str | None]
    """By criterion, the best judge that is trusted on it."""
    beats_next: bool | None
    """Whether the first judge surely agrees with people better than the second. None where they can't be compared."""
    summary: str
    comparison: str | None
    """None for a lone judge."""
    warnings: list[str]
    next_step: str
    judges: list[Placing]
    """The best first: by verdict, then by the number of criteria that they are trusted on, then by kappa."""


class Method(Section):
    level: float
    seed: int
    raters: Pooling
    judgments: Pooling
    label_design: str = Field(json_schema_extra={"enum": list(DESIGNS)})
    where: dict[str, list[str]]
    split: Half | None = None
    examples: int = 5
    sequential: bool = False


class Audit(Section):
    schema_version: Literal[1] = 1
    rubric: str
    rubric_hash: str
    claim: str | None
    verdict: Verdict
    """The worst of the judges'."""
    choice: Choice | None = None
    """None in an audit that an earlier release saved."""
    judges: list[JudgeAudit]
    rankings: list[Ranking]
    wordings: list[Revision] = []
    """Each version of a judge in the run file, against the one before it."""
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
