"""What `plan` returns."""

from typing import Literal

from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Gates


class HalfWidth(Section):
    cases: int
    half_width: float
    exact_half_width: float | None
    """Of the interval that reports quote. None for numeric scores."""


class CasesForWidth(Section):
    half_width: float
    cases: int
    exact_cases: int | None


class CasesForDifference(Section):
    difference: float
    paired: bool
    discordance: float | None
    cases: int
    """For each system."""


class LabelsForVerdict(Section):
    verdict: Literal["trust", "distrust"]
    labels: int | None
    """None where the judge is too close to a gate to call."""
    kappa: float
    tpr: float
    tnr: float
    gates: Gates


class PlanResult(Section):
    schema_version: Literal[1] = 1
    level: float
    seed: int
    power: float
    rate: float | None
    sd: float | None
    half_widths: list[HalfWidth]
    precision: CasesForWidth | None
    differences: list[CasesForDifference]
    audit: LabelsForVerdict | None
    assumptions: list[str]
