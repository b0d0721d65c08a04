"""Writes scores as a table with one row a judgment, and their history in added columns."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.history_cells import HISTORY_COLUMNS, AnswerCell, DetailsCell, JudgeCell
from judgeaudit.core.judge import Judge
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.certainty import CONFIDENCE_COLUMN, PROBABILITIES_COLUMN
from judgeaudit.inputs.history import TableHistory
from judgeaudit.outputs.table_file import Cell, write_table
from judgeaudit.outputs.users_work import table_at
from judgeaudit.outputs.writer import Destination, OutputKind

_COLUMNS = ("id", "criterion", "score", "judge", "repeat", "order", "status", "explanation", *HISTORY_COLUMNS)
_WHERE_KNOWN = (CONFIDENCE_COLUMN, PROBABILITIES_COLUMN)


def _is_untouched_export(path: Path) -> bool:
    """People label in a copy of the scores too: in a column that they add, or over the judge's."""
    table = table_at(path)
    usual = () if table is None else tuple(name for name in table.columns if name not in _WHERE_KNOWN)
    if table is None or usual not in (_COLUMNS, _COLUMNS[: -len(HISTORY_COLUMNS)]):
        return False
    try:
        return not TableHistory(table).edited_rows
    except InputError:
        return False


EXPORT = OutputKind("a table of scores", _is_untouched_export)


def write_scores(to: Destination, scores: Scores) -> None:
    ratings = scores.ratings
    if np.isnan(ratings.confidence).all() and not any(ratings.probabilities):
        write_table(to, _COLUMNS, _rows(scores))
        return
    scales = {criterion.name: criterion.scale for criterion in scores.rubric.criteria}
    added = (_certainty_cells(row, scales[row.criterion]) for row in ratings.rows())
    write_table(to, (*_COLUMNS, *_WHERE_KNOWN), ([*row, *more] for row, more in zip(_rows(scores), added, strict=True)))


def _certainty_cells(row: Rating, scale: Scale) -> list[Cell]:
    by_label = dict(zip(map(scale.label, scale.values or ()), row.probabilities or (), strict=False))
    return [None if math.isnan(row.confidence) else row.confidence, json.dumps(by_label) if by_label else None]


def _rows(scores: Scores) -> Iterator[list[Cell]]:
    criteria = {criterion.name: criterion for criterion in scores.rubric.criteria}
    judge_cells: dict[tuple[str, str], str] = {}

    @lru_cache(maxsize=8)  # an answer's repeats follow each other
    def answer_cell(item_id: str, seen: bool, score: Cell) -> str:
        item = scores.items.get(item_id)
        record = AnswerRecord.of(item) if item else scores.records.get(item_id, AnswerRecord())
        return _written(
            AnswerCell(**dict(record) | {"seen": seen, "replaced": item_id in scores.replaced, "score": score})
        )

    for row in scores.ratings.rows():
        judge, criterion, details = scores.judge(row.source), criteria[row.criterion], None
        history = judge.history(criterion.name)
        if (judge.name, criterion.name) not in judge_cells:
            judge_cells[judge.name, criterion.name] = _written(_judge_cell(judge, criterion, scores.ratings))
            details = _written(DetailsCell(provenance=judge.provenance, probes=history.probes))
        score = _score_cell(row.value, criterion.scale) if row.status == "ok" else None
        yield [
            *(row.id, row.criterion, score, row.source, row.repeat, row.order, row.status, row.explanation),
            *(judge_cells[judge.name, criterion.name], answer_cell(row.id, row.id in history.seen, score), details),
        ]


def _score_cell(value: float, scale: Scale) -> Cell:
    if not scale.numeric:
        return scale.label(value)
    return int(value) if value.is_integer() else value


def _judge_cell(judge: Judge, criterion: Criterion, ratings: Ratings) -> JudgeCell:
    history, made = judge.history(criterion.name), judge.provenance
    own = ratings.of(judge.name, criterion.name)
    lost = history.lost.at_least(own.shares_lost)
    return JudgeCell(
        format=1,
        judge_hash=made.judge_hash if made else None,
        prompt_hash=made.prompt_hash if made else None,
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
    )


def _written(cell: BaseModel) -> str:
    """Without the fields that say nothing. A nested default is kept, since a scale's type is one."""
    said = {name for name, value in cell if value != type(cell).model_fields[name].default}
    return cell.model_dump_json(include=said)
