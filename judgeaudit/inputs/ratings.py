"""Reads a table of a judge's scores or of human labels, long or wide."""

import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from judgeaudit.core.history_cells import HISTORY_COLUMNS
from judgeaudit.core.ratings import ORDERS, STATUSES, UNNAMED_JUDGE, UNNAMED_RATER, Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.core.scale import Scale, parse_number
from judgeaudit.errors import InputError, OffScale
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import Table, quoted

LAYOUT = frozenset({"id", "criterion", "score", "judge", "rater", "repeat", "order", "status", "explanation"}).union(
    HISTORY_COLUMNS
)
NOTE_COLUMN, BLIND_COLUMN = "note", "blind"
"""In a table of labels, unless a criterion has that name."""
_NO_LABEL = frozenset({"n/a", "#n/a", "na", "nan", "null", "none", "-", "?", "skip", "skipped", "unsure"})
BAD_WORDS = frozenset({"bad", "wrong", "incorrect", "poor", "reject", "rejected", "failed", "n", "f"})


@dataclass(frozen=True)
class _Cells:
    """One column of scores, with the criterion that each row of it is for."""

    criteria: list[str]
    scores: list[str]


class TableRatings(NamedTuple):
    ratings: Ratings
    rows: list[int]
    """Each rating's row, as its position in the table."""
    notes: list[str]
    """What was left out."""


def read_ratings(table: Table, rubric: Rubric, options: ReadOptions) -> TableRatings:
    """The table's ratings on the rubric's criteria."""
    table, _ = open_sheet(table, rubric)
    columns, notes = _score_columns(table, rubric, options)
    rows: list[int] = []

    def each_rating() -> Iterator[Rating]:
        for cells in columns:
            for row, rating in _rows(table, cells, rubric):
                rows.append(row)
                yield rating

    ratings = Ratings.from_rows(each_rating())
    if not len(ratings):
        raise InputError(f"{table.name}: every score is empty. Fill some in.")
    return TableRatings(ratings, rows, notes)


def label_detail(table: Table, column: str, rubric: Rubric) -> list[str]:
    """A column of a table of labels that says more about each label. A criterion of the same name comes first."""
    is_criterion = "criterion" not in table.columns and rubric.find(column) is not None
    return table.texts("" if is_criterion else column)


def _score_columns(table: Table, rubric: Rubric, options: ReadOptions) -> tuple[list[_Cells], list[str]]:
    size = len(table.ids())
    names = [criterion.name for criterion in rubric.criteria]
    if "criterion" in table.columns:
        table.require("score")
        given = table.texts("criterion")
        unknown = sorted(name for name in set(given) if rubric.find(name) is None)
        if "" in unknown:
            raise table.error(given.index(""), f"the criterion is empty. Give one of {quoted(names, 8)}.")
        if len(unknown) == len(set(given)):
            raise table.error(0, f'criterion "{given[0]}" is not one of {quoted(names, 8)}. Use those names.')
        skipped = sum(name in unknown for name in given)
        notes = [f"{table.name}: left out {skipped} rows on other criteria ({quoted(unknown, 8)})."]
        return [_Cells(given, table.scores("score", options))], notes if unknown else []
    wide = {name_key(name): name for name in names if name_key(name) in table.columns}
    if not wide and len(names) == 1:
        table.require("score")
        wide = {"score": names[0]}
    if not wide:
        raise InputError(
            f"{table.name}: no column names a criterion; its columns are {quoted(list(table.columns), 12)}. "
            f'Add the columns "criterion" and "score", or one for each of {quoted(names, 8)}; '
            f"or name them, as in {table.column_flag(name_key(names[0]))}"
        )
    understood = LAYOUT - {"score"} | ({NOTE_COLUMN, BLIND_COLUMN} if table.role == "human" else set())
    ignored = [name for name in table.columns if name not in wide and name not in understood]
    notes = [f"{table.name}: ignored the columns that name no criterion ({quoted(ignored, 12)})."]
    return [_Cells([name] * size, table.scores(key, options)) for key, name in wide.items()], notes if ignored else []


def _rows(table: Table, cells: _Cells, rubric: Rubric) -> Iterator[tuple[int, Rating]]:
    by_judge = table.role == "scores"
    who = "judge" if by_judge else "rater"
    criteria = {name: rubric.find(name) for name in set(cells.criteria)}
    details = map(table.texts, ("repeat", "order", "status") if by_judge else ("", "", ""))
    reasons = table.texts("explanation") if by_judge else _notes(table, rubric)
    columns = (table.ids(), cells.criteria, cells.scores, table.names(who), *details, reasons)
    values: dict[tuple[str, str], float] = {}
    seen: dict[tuple[str, str, int, str], dict[str, int]] = {}
    for row, (item, name, score, source, repeat, order, status, why) in enumerate(zip(*columns, strict=True)):
        if (criterion := criteria[name]) is None:
            continue
        status = _one_of(table, row, "status", status.lower(), STATUSES) if status else "ok"
        if status != "ok":
            value = math.nan
        elif (known := values.get((name, score))) is not None:
            value = known
        else:
            value = values[name, score] = _value(table, row, score, criterion)
        if math.isnan(value) and status == "ok":
            if not by_judge:
                continue
            status = "error"
        if not (by_judge and criterion.scale.paired):
            order = ""
        else:
            order = _one_of(table, row, "order", order.upper() or "AB", ORDERS)
        source = source or (UNNAMED_JUDGE if by_judge else UNNAMED_RATER)
        number = _repeat(table, row, repeat) if repeat else 1
        first = seen.setdefault((criterion.name, source, number, order), {}).setdefault(item, row)
        if first != row:
            raise table.error(
                row,
                f'id "{item}" already has a score for "{criterion.name}" in row {table.numbers[first]}. '
                f'Remove one, or tell them apart in a "{who}"{" or repeat" if by_judge else ""} column.',
            )
        yield row, Rating(item, criterion.name, source, value, number, order, status, why)


def _notes(table: Table, rubric: Rubric) -> list[str]:
    notes, explanations = label_detail(table, NOTE_COLUMN, rubric), label_detail(table, "explanation", rubric)
    return [note or explanation for note, explanation in zip(notes, explanations, strict=True)]


def _one_of(table: Table, row: int, column: str, text: str, allowed: tuple[str, ...]) -> str:
    if text not in allowed:
        raise table.error(row, f'{column} "{text}" is unknown. Give one of {", ".join(allowed)}.')
    return allowed[allowed.index(text)]


def _repeat(table: Table, row: int, text: str) -> int:
    number = parse_number(text)
    if number is None or not number.is_integer() or not 0 <= number < 1e9:
        raise table.error(row, f'repeat "{text}" is not a whole number. Number the repeats 1, 2, 3.')
    return int(number)


def _value(table: Table, row: int, text: str, criterion: Criterion) -> float:
    if not text:
        return math.nan
    try:
        return criterion.scale.read(text)
    except OffScale:
        raise table.error(
            row,
            f'score "{text[:60]}" is outside the scale of "{criterion.name}" ({criterion.scale.describe()}). '
            f"Correct it, or leave the cell empty. {_flag_for(text, criterion.scale)}",
        ) from None


def _flag_for(text: str, scale: Scale) -> str:
    number, text = parse_number(text), text[:60]
    missing = f"If it marks no label, give --missing {shlex.quote(text)}"
    if number is not None or text.casefold() in _NO_LABEL:
        return missing
    guess = scale.label(scale.bounds[text.casefold() not in BAD_WORDS])
    return f"If it stands for a label, say which, as in --label {shlex.quote(f'{text}={guess}')}"
