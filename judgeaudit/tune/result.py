"""Defines what tuning returns."""

from typing import Literal

from pydantic import Field

from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Rubric, WorkedExample
from judgeaudit.core.split import SplitKey
from judgeaudit.judging.result import DryRun
from judgeaudit.stats.estimate import Estimate


class CriterionTuning(Section):
    """The outcome of tuning one criterion."""

    criterion: str
    helped: bool
    """The gain's whole interval is above zero. Only then is the new wording kept.

    Under `together`, the wording of all criteria is kept if any is helped, and none is if one got worse.
    """
    before: Estimate
    after: Estimate
    gain: Estimate
    """The winner's gated kappa on the test half is `after`, the original's is `before`, and this is the difference."""
    finding: str
    candidates: int = 0
    examples: list[str] = []
    """These are the ids of the worked examples that the winner adds."""
    guidance: str | None = None
    """This is the guidance that the winner adds."""
    worked_examples: list[WorkedExample] = []
    """These are the examples themselves, as they stand in the new rubric."""
    before_template: str | None = None
    """This text is put before the user's own template, if that would not show the examples or the guidance."""
    patterns: list[str] = []
    """The search went after these patterns in the original's errors on the tune half, the strongest first."""
    use: int | None = None
    """This says which use of the test half the winner is, counting from 1."""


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
