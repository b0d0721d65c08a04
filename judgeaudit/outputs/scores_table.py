"""Writes scores as a table with one row for each judgment, and their history in added columns."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.history_cells import HISTORY_COLUMNS, AnswerCell, DetailsCell, judge_cell
from judgeaudit.core.ratings import Rating
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.history import TableHistory
from judgeaudit.inputs.ratings import CONFIDENCE_COLUMN, PROBABILITIES_COLUMN
from judgeaudit.outputs.table_file import Cell, TableRows, write_table
from judgeaudit.outputs.users_work import table_at
from judgeaudit.outputs.writer import Destination, OutputKind

_JUDGMENT_COLUMNS = ("id", "criterion", "score", "judge", "repeat", "order", "status", "explanation")
_COLUMNS = (*_JUDGMENT_COLUMNS, *HISTORY_COLUMNS)
_DECIDED_BY = "decided_by"
_WHERE_KNOWN = (CONFIDENCE_COLUMN, PROBABILITIES_COLUMN, _DECIDED_BY)


def _is_untouched_export(path: Path) -> bool:
    """People label in a copy of the scores too: in a column that they add, or over the judge's."""
    if (table := table_at(path)) is None:
        return False
    if tuple(name for name in table.columns if name not in _WHERE_KNOWN) not in (_COLUMNS, _JUDGMENT_COLUMNS):
        return False
    try:
        return not TableHistory(table).edited_rows
    except InputError:
        return False


EXPORT = OutputKind("a table of scores", _is_untouched_export)


def write_scores(to: Destination, scores: Scores, decided_by: Sequence[str] | None = None) -> None:
    write_table(to, *scores_table(scores, decided_by))


def scores_as_dicts(scores: Scores) -> Iterator[dict[str, Cell]]:
    header, rows = scores_table(scores)
    return (dict(zip(header, row, strict=True)) for row in rows)


def scores_table(scores: Scores, decided_by: Sequence[str] | None = None) -> tuple[Sequence[str], TableRows]:
    """The header and the rows. `decided_by` has an entry for each rating."""
    ratings = scores.ratings
    added: dict[str, Iterable[Cell]] = {}
    if np.isfinite(ratings.confidence).any():
        added[CONFIDENCE_COLUMN] = (None if math.isnan(each) else each for each in ratings.confidence.tolist())
    if any(ratings.probabilities):
        scales = {criterion.name: criterion.scale for criterion in scores.rubric.criteria}
        added[PROBABILITIES_COLUMN] = (_probabilities_cell(row, scales[row.criterion]) for row in ratings.rows())
    if decided_by is not None:
        added[_DECIDED_BY] = decided_by
    rows = ([*row, *more] for row, *more in zip(_rows(scores), *added.values(), strict=True))
    return (*_COLUMNS, *added), rows


def _probabilities_cell(row: Rating, scale: Scale) -> Cell:
    if not row.probabilities:
        return None
    return json.dumps(dict(zip(map(scale.label, scale.values or ()), row.probabilities, strict=True)))


def _rows(scores: Scores) -> Iterator[list[Cell]]:
    criteria = {criterion.name: criterion for criterion in scores.rubric.criteria}
    judge_cells: dict[tuple[str, str], str] = {}

    @lru_cache(maxsize=8)  # an answer's repeats follow each other
    def answer_cell(item_id: str, score: Cell, **marks: object) -> str:
        item = scores.items.get(item_id)
        record = AnswerRecord.of(item) if item else scores.records.get(item_id, AnswerRecord())
        return _written(AnswerCell(**dict(record) | {"replaced": item_id in scores.replaced, "score": score} | marks))

    for row in scores.ratings.rows():
        judge, criterion, details = scores.judge(row.source), criteria[row.criterion], None
        history = judge.history(criterion.name)
        if (judge.name, criterion.name) not in judge_cells:
            judge_cells[judge.name, criterion.name] = _written(judge_cell(judge, criterion, scores.ratings))
            details = _written(DetailsCell(provenance=judge.provenance, probes=history.probes))
        score = _score_cell(row.value, criterion.scale) if row.status == "ok" else None
        band = history.strata.bands.get(row.id) if history.strata else None
        of_answer = answer_cell(
            row.id, score, seen=row.id in history.seen, fitted_on=row.id in history.fitted_on, band=band
        )
        yield [
            *(row.id, row.criterion, score, row.source, row.repeat, row.order, row.status, row.explanation),
            *(judge_cells[judge.name, criterion.name], of_answer, details),
        ]


def _score_cell(value: float, scale: Scale) -> Cell:
    if not scale.numeric:
        return scale.label(value)
    return int(value) if value.is_integer() else value


def _written(cell: BaseModel) -> str:
    """Without the fields that say nothing. A nested default is kept, since a scale's type is one."""
    said = {name for name, value in cell if value != type(cell).model_fields[name].default}
    return cell.model_dump_json(include=said)


class ExportResult(BaseModel):
    schema_version: Literal[1] = 1
    rows: int
    out: str
    notes: list[str]
    """What the run file holds that was left out."""
