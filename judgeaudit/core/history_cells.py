"""The cells in which a table of scores carries its history. docs/data.md describes them.

All that bears on a verdict is in every row, so that it survives sorting and filtering.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.probe import Probe
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.question import Question
from judgeaudit.core.result import Status
from judgeaudit.core.rubric import Gates
from judgeaudit.core.scale import Scale

JUDGE_COLUMN, ANSWER_COLUMN, DETAILS_COLUMN = "judge_history", "answer_history", "judge_details"
HISTORY_COLUMNS = (JUDGE_COLUMN, ANSWER_COLUMN, DETAILS_COLUMN)


class JudgeCell(BaseModel):
    """Of the row's judge, on the row's criterion."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1]
    judge_hash: str | None = None
    prompt_hash: str | None = None
    mock: bool = False
    derived_from: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    scale: Scale
    higher_is_better: bool = True
    pass_at: float | None = None
    allow_not_applicable: bool = False
    gates: Gates = Gates()
    exempt_from: tuple[str, ...] = ()
    probes: dict[str, Status] = {}
    suspected: tuple[str, ...] = ()
    """Those of the probes that it failed under other settings."""
    position_bias: str | None = None
    judgments: int = 0
    """The rows that were written."""
    failed_share: float = Field(0, ge=0, le=1)
    abstained_share: float = Field(0, ge=0, le=1)


class AnswerCell(AnswerRecord):
    seen: bool = False
    """The judge was shown this answer's right score."""
    replaced: bool = False
    """Its id once belonged to another answer."""
    score: float | str | None = None
    """As it was written, which shows whether someone has since typed over it."""


class DetailsCell(BaseModel):
    """What is too long to repeat, in the first row of each judge and criterion. Only reports need it."""

    provenance: Provenance | None = None
    probes: tuple[Probe, ...] = ()
