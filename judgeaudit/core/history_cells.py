"""The cells in which a table of scores carries its history. docs/data.md describes them.

All that bears on a verdict is in every row, so that it survives sorting and filtering.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.judge import Judge, Provenance
from judgeaudit.core.probe import PROBE_OUTCOMES, Probe
from judgeaudit.core.question import Question
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.result import Status
from judgeaudit.core.rubric import Criterion, Gates
from judgeaudit.core.scale import Scale
from judgeaudit.core.split import SplitKey
from judgeaudit.stats.estimate import Estimate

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
    cross_fitted: bool = False
    both_orders: bool = False
    stratified_by: tuple[str, str] | None = None
    """The judge and the criterion whose scores made each answer's `band`."""
    tuned_by: tuple[SplitKey, ...] = ()
    test_use: int = Field(0, ge=0)
    wordings: int = Field(1, ge=1)


class AnswerCell(AnswerRecord):
    seen: bool = False
    """The judge was shown this answer's right score."""
    fitted_on: bool = False
    """The score owes something to this answer's own label."""
    band: int | None = None
    replaced: bool = False
    """Its id once belonged to another answer."""
    score: float | str | None = None
    """As it was written, which shows whether someone has since typed over it."""


class DetailsCell(BaseModel):
    """What is too long to repeat, in the first row of each judge and criterion. Only reports need it."""

    provenance: Provenance | None = None
    probes: tuple[Probe, ...] = ()


def recorded_probes(cell: JudgeCell, details: DetailsCell) -> tuple[Probe, ...]:
    """With their figures, where the row that holds them is still in the table."""
    in_full = {(probe.probe, probe.status): probe for probe in details.probes}

    def outcome_only(name: str, status: Status) -> Probe:
        finding = f"{PROBE_OUTCOMES[status]} {name} probe, as recorded when these scores were exported."
        effect = Estimate.undefined("the row with the probe's figures is not in this table")
        if suspected := name in cell.suspected:
            finding = f"It failed the {name} probe, but not with the settings or the items of these scores."
        return Probe(
            probe=name, status=status, exempt=False, effect=effect, finding=finding, doses=[], suspected=suspected
        )

    return tuple(in_full.get((name, status)) or outcome_only(name, status) for name, status in cell.probes.items())


def judge_cell(judge: Judge, criterion: Criterion, ratings: Ratings) -> JudgeCell:
    history, (judge_hash, prompt_hash) = judge.history(criterion.name), judge.identity
    own = ratings.of(judge.name, criterion.name)
    lost = history.lost.at_least(own.shares_lost)
    return JudgeCell(
        format=1,
        judge_hash=judge_hash,
        prompt_hash=prompt_hash,
        mock=judge.mock,
        derived_from=judge.derived_from,
        questions=tuple(sorted(history.questions)),
        scale=criterion.scale,
        higher_is_better=criterion.higher_is_better,
        pass_at=criterion.pass_at,
        allow_not_applicable=criterion.allow_not_applicable,
        gates=criterion.gates,
        exempt_from=criterion.exempt_from,
        probes={probe.probe: probe.status for probe in history.probes},
        suspected=tuple(probe.probe for probe in history.probes if probe.suspected),
        position_bias=history.position_bias,
        judgments=len(own),
        failed_share=lost.failed,
        abstained_share=lost.abstained,
        cross_fitted=history.cross_fitted,
        both_orders=history.both_orders,
        stratified_by=history.strata.by if history.strata else None,
        tuned_by=tuple(sorted(history.tuned_by)),
        test_use=history.test_use if history.test_use > 1 else 0,
        wordings=history.wordings,
    )
