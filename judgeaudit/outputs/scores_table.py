"""Writes scores as a table with one row for each judgment, and their history in added columns."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from judgeaudit.core.answer_record import AnswerRecord, columns_of_few_values
from judgeaudit.core.checklist import CHECK_COLUMN, Check
from judgeaudit.core.history_cells import (
    HISTORY_COLUMNS,
    AnswerCell,
    AnswerMarks,
    DetailsCell,
    EarlierJudgment,
    EarlierScores,
    TableJudgeCell,
    VersionCell,
    judge_cell,
)
from judgeaudit.core.item import ITEM_COLUMNS, Item
from judgeaudit.core.judge import Judge
from judgeaudit.core.progress import showing_progress
from judgeaudit.core.ratings import Rating
from judgeaudit.core.recorded_checks import ListSums, RowCheck
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores, is_scored_alike
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.check_columns import CHECK_COLUMNS
from judgeaudit.inputs.history import TableHistory
from judgeaudit.inputs.ratings import CONFIDENCE_COLUMN, PROBABILITIES_COLUMN
from judgeaudit.outputs.table_file import Cell, TableRows, write_table
from judgeaudit.outputs.users_work import read_lone_table
from judgeaudit.outputs.writer import Destination, OutputKind

_JUDGMENT_COLUMNS = ("id", "criterion", "score", "judge", "repeat", "order", "status", "explanation")
_COLUMNS = (*_JUDGMENT_COLUMNS, *HISTORY_COLUMNS)
_DECIDED_BY = "decided_by"
_OPTIONAL_COLUMNS = (CHECK_COLUMN, CONFIDENCE_COLUMN, PROBABILITIES_COLUMN, _DECIDED_BY)
_READ_BACK = frozenset({*_COLUMNS, *_OPTIONAL_COLUMNS, *CHECK_COLUMNS, KEY_COLUMN, "rater", "labels"})
_BY_ITS_PARTS = "parts"
_RECORD_FIELDS = AnswerRecord.model_fields.keys() - {"checks"}
_SCORES_KEPT = _ROWS_PER_BATCH = 1024
_LONGEST_LIST = 25_000
"""A spreadsheet cuts a cell off at 32,767 characters. A longer checklist is recorded only check by check."""


class ExportResult(BaseModel):
    """What an export wrote."""

    schema_version: Literal[1] = 1
    rows: int
    out: str
    notes: list[str]
    """Notes on what the run file holds that was left out."""


def _is_untouched_export(path: Path) -> bool:
    """Return whether a file is an export that nobody has worked on, and so may be replaced.

    People label in a copy of the scores too: in a column that they add, or over the judge's scores.
    """
    if (table := read_lone_table(path)) is None:
        return False
    if tuple(name for name in table.columns if name not in _OPTIONAL_COLUMNS) not in (_COLUMNS, _JUDGMENT_COLUMNS):
        return False
    try:
        return not TableHistory(table).edited_rows
    except InputError:
        return False


EXPORT = OutputKind("a table of scores", _is_untouched_export)


def write_scores(
    to: Destination, scores: Scores, decided_by: Sequence[str] | None = None, with_items: bool = False
) -> None:
    """Write the scores as a table. `decided_by` says who decided each rating, for a column of its own.

    The rows of a total come last, from `evidence.build.with_total_rows`, and need no entry in `decided_by`.
    """
    header, rows = _scores_table(scores, decided_by)
    if with_items:
        columns = _item_columns(scores.items.values())
        rows = ([*row, *_item_cells(scores.items.get(str(row[0])), columns)] for row in rows)
        # A column of the logs such as "status" or "score" must not be read back as the judge's.
        header = [*header, *(f"item_{name}" if name in _READ_BACK else name for name in columns)]
    with showing_progress("Writing the table", len(scores.ratings)) as advance:
        write_table(to, header, _counted(rows, advance))


def _counted(rows: TableRows, advance: Callable[[int], None]) -> TableRows:
    unwritten = iter(rows)
    while batch := list(islice(unwritten, _ROWS_PER_BATCH)):
        yield from batch
        advance(len(batch))


def _item_columns(items: Collection[Item]) -> list[str]:
    own = [name for name in Item.model_fields if name in ITEM_COLUMNS - {"id"}]
    filled = [name for name in own if any(getattr(item, name) is not None for item in items)]
    return [*filled, *dict.fromkeys(name for item in items for name in item.fields)]


def _item_cells(item: Item | None, columns: list[str]) -> list[Cell]:
    return [item.field(name) if item else None for name in columns]


def scores_as_dicts(scores: Scores) -> Iterator[dict[str, Cell]]:
    header, rows = _scores_table(scores)
    return (dict(zip(header, row, strict=True)) for row in rows)


def _scores_table(scores: Scores, decided_by: Sequence[str] | None = None) -> tuple[Sequence[str], TableRows]:
    """Return the table's header and its rows."""
    ratings = scores.ratings
    added: dict[str, Iterable[Cell]] = {}
    if np.isfinite(ratings.confidence).any():
        added[CONFIDENCE_COLUMN] = (None if math.isnan(each) else each for each in ratings.confidence.tolist())
    if any(ratings.probabilities):
        scales = {name: criterion.scale for name, criterion in _criteria(scores).items()}
        added[PROBABILITIES_COLUMN] = (_probabilities_cell(row, scales[row.criterion]) for row in ratings.rows())
    if decided_by is not None:
        added[_DECIDED_BY] = chain(decided_by, repeat(_BY_ITS_PARTS, len(ratings) - len(decided_by)))
    rows = _rows(scores)
    if added:
        rows = ([*row, *more] for row, *more in zip(rows, *added.values(), strict=True))
    check = [CHECK_COLUMN] if scores.rubric.has_checklist else []
    return (*_COLUMNS[:2], *check, *_COLUMNS[2:], *added), rows


def _criteria(scores: Scores) -> dict[str, Criterion]:
    criteria, total = {criterion.name: criterion for criterion in scores.rubric.criteria}, scores.rubric.total
    return criteria | ({TOTAL: total.criterion} if total else {})


def _probabilities_cell(row: Rating, scale: Scale) -> Cell:
    if not row.probabilities:
        return None
    return json.dumps(dict(zip(map(scale.label, scale.values or ()), row.probabilities, strict=True)))


def _rows(scores: Scores) -> Iterator[list[Cell]]:
    criteria, has_checklist = _criteria(scores), scores.rubric.has_checklist
    judge_cells: dict[tuple[str, str], str] = {}
    versions = {name: _version_cells(scores, criterion) for name, criterion in criteria.items()}
    answers = _AnswerCells(scores, _earlier_scores(scores, versions))
    score_of = lru_cache(_SCORES_KEPT)(lambda criterion, value: score_cell(value, criteria[criterion].scale))

    for number, row in enumerate(scores.ratings.rows()):
        details = None
        if (row.source, row.criterion) not in judge_cells:
            judge, criterion = scores.judge(row.source), criteria[row.criterion]
            judge_cells[row.source, row.criterion] = _as_json(_table_cell(judge, criterion, scores))
            details = _as_json(_details(judge, criterion, bool(scores.versions), versions.pop(criterion.name, ())))
        score = score_of(row.criterion, row.value) if row.status == "ok" else None
        cells = [row.id, row.criterion, score, row.source, row.repeat, row.order, row.status, row.explanation]
        cells += judge_cells[row.source, row.criterion], answers.of(row, number, score), details
        if has_checklist:
            cells.insert(2, row.check)
        yield cells


class _AnswerCells:
    """Gives each row's `AnswerCell` as JSON. It is put together from parts, since most of them recur in many rows."""

    def __init__(self, scores: Scores, earlier: dict[tuple[str, str, str], dict[str, EarlierScores]]) -> None:
        self._scores, self._earlier, self._checks = scores, earlier, _CheckFields(scores)
        self._kinds = columns_of_few_values(scores.items.values())
        self._record = cache(self._record_part)
        self._marks = lru_cache(8)(self._marks_part)  # an answer's repeats follow each other
        self._marked = cache(lambda judge, criterion: AnswerMarks.ids_marked_by(scores.judge(judge), criterion))
        self._score = lru_cache(_SCORES_KEPT)(lambda score: _part(score=score))

    def of(self, row: Rating, number: int, score: Cell) -> str:
        parts = [self._record(row.id), self._marks(row.source, row.criterion, row.id), self._score(score)]
        if self._earlier and (earlier := self._earlier.pop(row.subject, None)):
            parts.append(_part(earlier=earlier))
        if row.check:
            fields = self._checks.of(row, number)
            parts.insert(1, _part(checks=fields.pop("checks", ())))
            parts.append(_part(**fields))
        return f"{{{','.join(filter(None, parts))}}}"

    def _record_part(self, item_id: str) -> str:
        item, record = self._scores.items.get(item_id), self._scores.records.get(item_id)
        if item:
            own = AnswerRecord.of(item, self._kinds)
            # The item may have no text, and the record then knows more.
            record = record.model_copy(update=own.model_dump(exclude_defaults=True)) if record else own
        return record.model_dump_json(include=_RECORD_FIELDS, exclude_defaults=True)[1:-1] if record else ""

    def _marks_part(self, judge: str, criterion: str, item_id: str) -> str:
        is_marked = item_id in self._marked(judge, criterion)
        marks = dict(AnswerMarks.recorded_by(self._scores.judge(judge), criterion, item_id)) if is_marked else {}
        return _part(**marks, replaced=True) if item_id in self._scores.replaced else _part(**marks)


def _part(**fields: Any) -> str:
    """Return these fields of an `AnswerCell` as JSON, without the braces."""
    return _as_json(AnswerCell(**fields))[1:-1] if fields else ""


class _CheckFields:
    """Gives the fields of an answer's cell that record its checklist."""

    def __init__(self, scores: Scores) -> None:
        self._scores, ratings = scores, scores.ratings
        numbers = np.flatnonzero(ratings.check != "")
        rows = list(zip(zip(ratings.source[numbers], ratings.id[numbers], strict=True), numbers.tolist(), strict=True))
        self._first_and_last = {*dict(rows).values(), *dict(reversed(rows)).values()}
        self._reworded = defaultdict[str, list[str]](list)
        for item_id, check in sorted(scores.reworded_checks):
            self._reworded[item_id].append(check)
        self._lists: dict[str, dict[str, RowCheck]] = {}

    def of(self, row: Rating, number: int) -> dict[str, Any]:
        listed = self._list(row.id)
        if number in self._first_and_last:
            whole = {"checks": tuple(each.check for each in listed.values()), "reworded": tuple(self._reworded[row.id])}
            if len(json.dumps(whole)) <= _LONGEST_LIST:
                return {"check": listed[row.check], **whole}
        is_reworded = (row.id, row.check) in self._scores.reworded_checks
        return {"check": listed[row.check], "reworded": (row.check,) if is_reworded else ()}

    def _list(self, item_id: str) -> dict[str, RowCheck]:
        if item_id not in self._lists:
            checks: list[Check] = [each._replace(text=None) for each in self._scores.checklist(item_id).values()]
            sums = ListSums.of(checks)
            self._lists[item_id] = {each.id: RowCheck(each, position, sums) for position, each in enumerate(checks, 1)}
        return self._lists[item_id]


def _table_cell(judge: Judge, criterion: Criterion, scores: Scores) -> TableJudgeCell:
    record = judge.recorded(criterion.name)
    return TableJudgeCell(
        **dict(judge_cell(judge, criterion, scores.ratings)),
        run=record.run,
        picked_among=record.picked_among,
        from_run=record.from_run and bool(judge.derived_from),
        split_keys=tuple(sorted(record.split_keys - record.tuned_by)),
        rubric=(scores.rubric.name, scores.rubric_hash) if record.run else None,
        total=scores.rubric.total,
        together=judge.together,
        position=_position(criterion, scores.rubric),
    )


def _position(criterion: Criterion, rubric: Rubric) -> int:
    names = [each.name for each in rubric.criteria] if rubric.total or rubric.has_checklist else []
    return names.index(criterion.name) + 1 if criterion.name in names else 0


def _details(
    judge: Judge, criterion: Criterion, has_versions: bool, versions: tuple[VersionCell, ...] = ()
) -> DetailsCell:
    record = judge.recorded(criterion.name)
    wording = dict(record.wording) if has_versions else {}
    return DetailsCell(provenance=judge.provenance, probes=record.probes, wording=wording, versions=versions)


def _version_cells(scores: Scores, criterion: Criterion) -> tuple[VersionCell, ...]:
    """Describe the versions that scored this criterion on today's scale. There are none unless one was replaced."""
    cells = []
    for name, version in scores.versions.items() if scores.rubric.find(criterion.name) else ():
        judge, own = version.judge(name), version.rubric.find(criterion.name)
        if judge.is_current:
            cells.append(VersionCell(name=name))
        elif own and is_scored_alike(own, criterion):
            history, details = _table_cell(judge, own, version), _details(judge, own, has_versions=True)
            cells.append(VersionCell(name=name, version_of=judge.version_of, history=history, details=details))
    return tuple(cells) if any(cell.version_of for cell in cells) else ()


def _earlier_scores(
    scores: Scores, versions: Mapping[str, tuple[VersionCell, ...]]
) -> dict[tuple[str, str, str], dict[str, EarlierScores]]:
    """Gather the judgments of replaced versions, by id, criterion and check, and then by the version's name."""
    found = defaultdict[tuple[str, str, str], dict[str, EarlierScores]](dict)
    for criterion, name in ((key, cell.name) for key, cells in versions.items() for cell in cells if cell.version_of):
        version, by_subject = scores.versions[name], defaultdict(list)
        for row in version.ratings.where("criterion", {criterion}).rows():
            value = None if math.isnan(row.value) else row.value
            by_subject[row.subject].append(EarlierJudgment(value, row.status, row.repeat, row.order))
        for subject, judgments in by_subject.items():
            marks = AnswerMarks.recorded_by(version.judge(name), criterion, subject[0])
            found[subject][name] = EarlierScores(**dict(marks), judgments=tuple(judgments))
    return found


def score_cell(value: float, scale: Scale) -> str | int | float:
    if not scale.numeric:
        return scale.label(value)
    return int(value) if value.is_integer() else value


def _as_json(cell: BaseModel) -> str:
    """Return a cell as JSON, without its default fields. A scale keeps its defaults, since its type is one of them."""
    included: dict[str, Any] = dict.fromkeys(_non_default_fields(cell), True)
    if isinstance(cell, AnswerCell) and cell.earlier:
        included["earlier"] = {name: _non_default_fields(own) for name, own in cell.earlier.items()}
    return cell.model_dump_json(include=included)


def _non_default_fields(cell: BaseModel) -> set[str]:
    defaults = _defaults(type(cell))
    return {name for name in cell.model_fields_set if getattr(cell, name) != defaults[name]}


@cache
def _defaults(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.default for name, field in model.model_fields.items()}
