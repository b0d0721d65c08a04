"""What `tune` reports."""

from typing import Literal

from pydantic import Field

from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.split import SplitKey
from judgeaudit.judging.result import DryRun
from judgeaudit.stats.estimate import Estimate


class CriterionTuning(Section):
    criterion: str
    helped: bool
    """The gain's whole interval is above zero. Only then is the new wording kept."""
    before: Estimate
    after: Estimate
    gain: Estimate
    """These three are in the gated kappa, on the test half: of the original, of the winner, and their difference."""
    finding: str
    candidates: int = 0
    examples: list[str] = []
    """The ids of the worked examples that the winner adds."""
    guidance: str | None = None
    """That it adds."""
    use: int | None = None
    """Which use of the test half the winner is."""


class Tuning(Section):
    schema_version: Literal[1] = 1
    judge: str
    mock: bool
    writer: str | None
    split: SplitKey
    criteria: list[CriterionTuning] = []
    requests: int = 0
    cost: float | None = None
    run: str
    out: str | None = None
    dry_run: DryRun | None = None
    notes: list[str] = []
    rubric: Rubric = Field(exclude=True, repr=False)
