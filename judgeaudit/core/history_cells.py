"""The cells in which a table of scores carries its history. docs/data.md describes them.

All that bears on a verdict is in every row, so that it survives sorting and filtering.
"""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.judge import Judge, Provenance
from judgeaudit.core.probe import PROBE_OUTCOMES, Probe
from judgeaudit.core.question import Question
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.recorded_checks import RowCheck
from judgeaudit.core.result import Status
from judgeaudit.core.rubric import Criterion, Gates, Total
from judgeaudit.core.scale import Scale
from judgeaudit.core.split import SplitKey
from judgeaudit.stats.estimate import Estimate

JUDGE_COLUMN, ANSWER_COLUMN, DETAILS_COLUMN = "judge_history", "answer_history", "judge_details"
HISTORY_COLUMNS = (JUDGE_COLUMN, ANSWER_COLUMN, DETAILS_COLUMN)


class JudgeCell(BaseModel):
    """The history of the row's judge on the row's criterion."""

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
    """The probes that it failed under other settings than those of its scores."""
    position_bias: str | None = None
    judgments: int = 0
    """The number of rows that were written, which shows whether any have since been removed."""
    failed_share: float = Field(0, ge=0, le=1)
    abstained_share: float = Field(0, ge=0, le=1)
    cross_fitted: bool = False
    both_orders: bool = False
    stratified_by: tuple[str, str] | None = None
    """The judge and the criterion whose scores made each answer's `band`."""
    tuned_by: tuple[SplitKey, ...] = ()
    test_use: int = Field(0, ge=0)
    wordings: int = Field(1, ge=1)


class TableJudgeCell(JudgeCell):
    """The cell as a table has it. A recipe holds the plain `JudgeCell`."""

    run: str | None = None
    """A hash of the run file. Each answer's `tried_by` is then complete, and more exact than `test_use`."""
    picked_among: int = Field(1, ge=1)
    from_run: bool = False
    """A derived judge's members were read from a run file, so an answer with no row was never asked about."""
    split_keys: tuple[SplitKey, ...] = ()
    """The splits that the run file records, where this wording was not tuned on them."""
    rubric: tuple[str, str] | None = None
    """The name and the hash of that run file's rubric."""
    total: Total | None = None
    """How the rubric's total is worked out. The total's own rows are only for the table's reader."""
    together: bool = False
    """The judge was asked about all the criteria, or all of an answer's checks, in one call."""
    position: int = 0
    """The criterion's position, from 1, in a rubric that has a checklist or a total."""

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """An earlier version's cell is written with its defaults, but need not say that it has none of these."""
        return {key: own for key, own in serialize(self).items() if own or key not in ("total", "together", "position")}


class AnswerMarks(BaseModel):
    """What the history of one judge says about one answer."""

    model_config = ConfigDict(frozen=True)

    seen: bool = False
    """The judge was shown this answer's right score."""
    fitted_on: bool = False
    """The score owes something to this answer's own label."""
    band: int | None = None
    regrouped: bool = False
    """It is in the test half, and an earlier id or group put it in the tune half."""
    untaught: bool = False
    """It is in the tune half, but came after the tuning."""
    tried_by: tuple[str, ...] = ()
    """Short hashes of the wordings that scored this answer before this judge did."""
    served: tuple[str, ...] = ()
    """The models that scored it, where the provider served more than one."""

    @classmethod
    def recorded_by(cls, judge: Judge, criterion: str, item_id: str) -> "AnswerMarks":
        record = judge.recorded(criterion)
        return AnswerMarks.model_construct(
            seen=item_id in record.in_prompt,
            fitted_on=item_id in record.fitted_on,
            band=record.strata.bands.get(item_id) if record.strata else None,
            regrouped=item_id in record.regrouped,
            untaught=item_id in record.untaught,
            tried_by=tuple(sorted(wording for wording, ids in record.earlier_tries.items() if item_id in ids)),
            served=tuple(sorted(model for model, ids in judge.served.items() if item_id in ids)),
        )

    @staticmethod
    def ids_marked_by(judge: Judge, criterion: str) -> set[str]:
        """Return the ids for which `recorded_by` has anything to say."""
        record = judge.recorded(criterion)
        marked = record.in_prompt, record.fitted_on, record.regrouped, record.untaught
        bands = record.strata.bands if record.strata else ()
        return set(bands).union(*marked, *record.earlier_tries.values(), *judge.served.values())


class EarlierJudgment(NamedTuple):
    value: float | None
    status: str
    repeat: int
    order: str


class EarlierScores(AnswerMarks):
    """What a version of a judge that has since been replaced made of the row's answer."""

    judgments: tuple[EarlierJudgment, ...]


class AnswerCell(AnswerMarks, AnswerRecord):
    """What is recorded about the row's answer."""

    replaced: bool = False
    """Its id once belonged to another answer."""
    score: float | str | None = None
    """The score as it was written, which shows whether someone has since typed over it."""
    earlier: dict[str, EarlierScores] = {}
    """The judgments of replaced versions, by name. Only the first row of each answer, criterion and check has them."""
    check: RowCheck | None = None
    reworded: tuple[str, ...] = ()
    """The ids of the checks that once stood for another requirement. A row without `checks` names only its own."""


class DetailsCell(BaseModel):
    """The details that are too long to repeat. Only the first row of each judge and criterion has them."""

    provenance: Provenance | None = None
    probes: tuple[Probe, ...] = ()
    wording: dict[str, str] = {}
    """A hash of each part of the prompt, where the judge has earlier versions to be set against."""
    versions: tuple["VersionCell", ...] = ()
    """Every version of every judge, the earliest first. Only a criterion's first row has them."""


class VersionCell(BaseModel):
    """A version of a judge. A current one has rows of its own, and so needs only its name here."""

    name: str
    version_of: str | None = None
    history: TableJudgeCell | None = None
    details: DetailsCell | None = None


def recorded_probes(cell: JudgeCell, details: DetailsCell) -> tuple[Probe, ...]:
    """Return the probes' outcomes, with their figures if the row that holds those is still in the table."""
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
    """Return the cell that records this judge's history on this criterion."""
    history, (judge_hash, prompt_hash) = judge.recorded(criterion.name), judge.identity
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
