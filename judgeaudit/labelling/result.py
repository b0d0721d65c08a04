"""Defines what drawing a sample and serving a labelling page return."""

from typing import Literal

from pydantic import BaseModel, Field

from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.result import Audit
from judgeaudit.core.result import Section
from judgeaudit.evidence.designs import DESIGNS

LabellingStatus = Literal["labelling", "settled", "futile"]


class SheetFile(BaseModel):
    rater: str | None
    rows: int
    sheet: str
    page: str | None


class Sampling(BaseModel):
    """The record of what was drawn and where it was written. It unblinds no rater, unless it is `lowest`."""

    schema_version: int = 1
    design: str = Field(json_schema_extra={"enum": list(DESIGNS)})
    judge: str | None
    criterion: str | None
    """The scores of `judge` on this criterion made the strata, or the order of the least liked answers."""
    seed: int
    scored: int
    already_labelled: int
    drawn: int
    files: list[SheetFile]
    notes: list[str]
    cases: int | None = None
    """In a paired draw, the drawn answers make up this many whole cases."""
    checks: int | None = None
    """The drawn answers have this many checks, and the sheet has a row for each."""
    abstained: bool = False
    """The sheet holds what the judge left to people, which is no sample of the other answers."""
    disputed: bool = False
    """The sheet asks for second labels on the answers that the judge disputes, and on random others."""
    lowest: bool = False
    """The sheet holds the answers that the judge likes least, which are no sample of the others."""
    least_liked: list[str] = []
    """These are the ids of those answers, in the sheet's order."""
    examples: list[Example] = []
    """These quote the first few of them, with the judge's scores and explanations."""
    before_a_judge: bool = False
    """No judge has run, so `scored` counts the answers that await one."""


class Labelling(Section):
    schema_version: Literal[1] = 1
    out: str
    rater: str
    labelled: int
    status: LabellingStatus
    audit: Audit | None
    notes: list[str] = []
    baseline: str | None = None
    """The labels were given to settle a comparison with this system, and not the verdict on the judge."""
    failed: int | None = None
    """Before any judge has run, this many of the labelled answers failed. It is None once there are scores."""
