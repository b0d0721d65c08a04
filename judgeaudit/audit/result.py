"""What an audit returns. The JSON report is this model, dumped; a section with no data behind it is None."""

from typing import Literal

from pydantic import Field

from judgeaudit.audit.checks.blind_spots import BlindSpots
from judgeaudit.audit.checks.halo import Halo
from judgeaudit.audit.checks.humans import AltTest
from judgeaudit.audit.checks.ranking import Ranking
from judgeaudit.audit.checks.wordings import Revision
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.verdict import Decision, Verdict
from judgeaudit.core.halves import Half
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import ExitCode
from judgeaudit.study.designs import DESIGNS
from judgeaudit.study.pooling import Pooling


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
