"""Reads a table of a judge's scores or of human labels, long or wide, with how sure the judge was."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.advice import Option
from judgeaudit.core.checklist import CHECK_COLUMN, check_key
from judgeaudit.core.formatting import quoted
from judgeaudit.core.history_cells import HISTORY_COLUMNS
from judgeaudit.core.ratings import ORDERS, UNNAMED_JUDGE, UNNAMED_RATER, Rating, Ratings, level_shares
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric, name_key
from judgeaudit.core.scale import Continuous, parse_number
from judgeaudit.core.status import ABSTAINED, UNDECIDED
from judgeaudit.errors import InputError
from judgeaudit.inputs.check_columns import CHECK_COLUMNS
from judgeaudit.inputs.column_hints import column_hint
from judgeaudit.inputs.label_columns import FINAL_COLUMN, open_sheet
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.score_words import are_means, are_pass_fail, meaning_of, off_scale_hint, undecided_hint
from judgeaudit.inputs.status_words import status_of, unknown_status
from judgeaudit.inputs.table import Table, unpack_data
from judgeaudit.stats.estimate import Bools, Ints

CONFIDENCE_COLUMN, PROBABILITIES_COLUMN = "confidence", "probabilities"
_NO_NUMBER = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
"""R, pandas and spreadsheets write these where there is no number, as for a failed call."""

LAYOUT_COLUMNS = frozenset(
    {"id", "criterion", "score", "judge", "rater", "repeat", "order", "status", "explanation"}
).union(HISTORY_COLUMNS)
NOTE_COLUMN, BLIND_COLUMN = "note", "blind"
"""A table of labels may have these two columns, unless a criterion has the same name."""
_OF_JUDGES = "repeat", "order"
_MAPPED = "(mapped)"
"""This stands for any word that the `labels` option gave a meaning."""
_TOTAL_IS_WORKED_OUT = "the rubric's total is worked out from the scores on its criteria"
_BY_JUDGE_OR_REPEAT, _BY_RATER = '"judge" or repeat', '"rater"'


class TableRatings(NamedTuple):
    ratings: Ratings
    rows: list[int]
    """These are the positions of the ratings' rows in the table."""
    notes: list[str]
    """The notes say what was left out, or read in a way that may surprise."""
    columns: dict[str, str]
    """This maps each criterion to the column that its scores are in."""
    words: dict[str, frozenset[str]]
    """This maps each criterion to its different scores, as they were typed."""
    pass_fail: frozenset[str]
    """These numeric criteria were labelled with pass and fail, which are held as 1 and 0."""
    unread_columns: dict[str, str]
    """This maps each column of confidence or probabilities that was left out to the note that says why."""


def read_ratings(
    table: Table, rubric: Rubric, options: ReadOptions, scored_0_or_1: Collection[str] = ()
) -> TableRatings:
    """Read the table's ratings on the rubric's criteria.

    On the criteria in `scored_0_or_1` the judge gives little else, so labels of 0 and 1 are taken as scores.
    """
    table = open_sheet(table, rubric, options).table
    columns, notes = _score_columns(table, rubric, options)
    used = _words_used(columns, rubric)
    criteria = {criterion.name: criterion for criterion in rubric.criteria}
    is_labels = table.role == "human"
    pass_fail = frozenset(
        name
        for name, own in used.items()
        if is_labels and are_pass_fail(own.meanings.values(), criteria[name], name in scored_0_or_1)
    )
    averaged = [name for name, own in used.items() if is_labels and are_means(own.meanings.values(), criteria[name])]
    criteria |= {name: criteria[name].as_pass_fail for name in pass_fail}
    criteria |= {name: _continuous(criteria[name]) for name in averaged}
    notes += [
        f'{table.name}: the labels on "{name}" are not whole, so are read as raters\' means.' for name in averaged
    ]
    as_read = rubric.model_copy(update={"criteria": tuple(criteria.values())})
    certainty = _CertaintyReader(table, rubric)
    parts, rows = zip(*(_ratings_in(table, cells, as_read, certainty, options) for cells in columns), strict=True)
    ratings = Ratings.joined(parts)
    for column in (unread := certainty.unread_columns()):
        getattr(ratings, column)[:] = Rating._field_defaults[column]
    if not len(ratings):
        raise InputError(f"{table.name}: every score is empty. Fill some in.")
    return TableRatings(
        ratings=ratings.compacted(),
        rows=np.concatenate(rows).tolist(),
        notes=[*table.notes, *notes, *unread.values(), *_notes_on_markers(table, used.values())],
        columns={name: own.column for name, own in used.items()},
        words={name: _scores_typed(own, criteria[name]) for name, own in used.items()},
        pass_fail=pass_fail,
        unread_columns=unread,
    )


def label_detail(table: Table, column: str, rubric: Rubric) -> list[str]:
    """Return a column that says more about each label, such as its note. It is empty if a criterion has that name."""
    is_criterion = "criterion" not in table.columns and rubric.find(column) is not None
    return table.texts("" if is_criterion else column)


@dataclass(frozen=True)
class _ScoreColumn:
    """Holds one column of scores, with the criterion that each row of it is for."""

    column: str
    criteria: list[str]
    typed: list[str]
    scores: list[str]
    """These are the typed cells after the `labels` and `missing` options."""

    @classmethod
    def of(cls, table: Table, column: str, criteria: list[str], rubric: Rubric, options: ReadOptions) -> Self:
        typed = table.figures(column, rubric.nominal_labels)
        meanings = {text: options.label(text) for text in set(typed)}
        return cls(column, criteria, typed, [meanings[text] for text in typed])


def _score_columns(table: Table, rubric: Rubric, options: ReadOptions) -> tuple[list[_ScoreColumn], list[str]]:
    size = len(table.ids())
    names = [criterion.name for criterion in rubric.criteria]
    if "criterion" in table.columns:
        table.require("score")
        given = table.texts("criterion")
        unknown = sorted(name for name in set(given) if rubric.find(name) is None)
        if "" in unknown:
            raise table.error(given.index(""), f"the criterion is empty. Give one of {quoted(names, 8)}.")
        totals = [name for name in unknown if rubric.find_or_total(name)]
        if len(totals) == len(set(given)):
            raise table.error(0, f"{_TOTAL_IS_WORKED_OUT}. Give rows on {quoted(names, 8)}.")
        if len(unknown) == len(set(given)):
            raise table.error(0, f'criterion "{given[0]}" is not one of {quoted(names, 8)}. Use those names.')
        notes = (
            [f'{table.name}: its own rows on "{TOTAL}" are not used, since {_TOTAL_IS_WORKED_OUT}.'] if totals else []
        )
        if others := [name for name in unknown if name not in totals]:
            skipped = sum(name in others for name in given)
            notes.append(f"{table.name}: left out {skipped} rows on other criteria ({quoted(others, 8)}).")
        return [_ScoreColumn.of(table, "score", given, rubric, options)], notes + _notes_on_own_total(table, rubric)
    wide = {name_key(name): name for name in names if name_key(name) in table.columns}
    if not wide and len(names) == 1:
        table.require("score")
        wide = {"score": names[0]}
    if not wide:
        raise InputError(
            f"{table.name}: no column names a criterion; its columns are {quoted(list(table.columns), 12)}. "
            f'Add the columns "criterion" and "score", or one for each of {quoted(names, 8)}; '
            f"or name each{column_hint(table.columns, table.role, name_key(names[0]))}"
        )
    understood = LAYOUT_COLUMNS - {"score"} | (
        {NOTE_COLUMN, BLIND_COLUMN, FINAL_COLUMN}
        if table.role == "human"
        else {CONFIDENCE_COLUMN, PROBABILITIES_COLUMN}
    )
    understood |= (CHECK_COLUMNS if rubric.has_checklist else set()) | ({TOTAL} if rubric.total else set())
    ignored = [name for name in table.columns if name not in wide and name not in understood]
    notes = [f"{table.name}: read no scores from the columns that name no criterion ({quoted(ignored, 12)})."]
    columns = [_ScoreColumn.of(table, key, [name] * size, rubric, options) for key, name in wide.items()]
    return columns, (notes if ignored else []) + _notes_on_own_total(table, rubric)


def _notes_on_own_total(table: Table, rubric: Rubric) -> list[str]:
    has_one = rubric.total is not None and any(table.texts(TOTAL))
    return [f'{table.name}: its own column "{TOTAL}" is not used, since {_TOTAL_IS_WORKED_OUT}.'] if has_one else []


class _WordsUsed(NamedTuple):
    """Holds the words in which one criterion was scored, and their column."""

    column: str
    meanings: dict[str, str]
    """This maps each word as typed to what the `labels` and `missing` options make of it."""


def _words_used(columns: list[_ScoreColumn], rubric: Rubric) -> dict[str, _WordsUsed]:
    used: dict[str, _WordsUsed] = {}
    for cells in columns:
        for name, typed, meaning in set(zip(cells.criteria, cells.typed, cells.scores, strict=True)):
            if criterion := rubric.find(name):
                used.setdefault(criterion.name, _WordsUsed(cells.column, {})).meanings[typed] = meaning
    return dict(sorted(used.items()))


def _scores_typed(words: _WordsUsed, criterion: Criterion) -> frozenset[str]:
    return frozenset(
        typed.casefold() if typed == meaning else _MAPPED
        for typed, meaning in words.meanings.items()
        if meaning and not criterion.undecided_status(meaning)
    )


def _notes_on_markers(table: Table, used: Iterable[_WordsUsed]) -> list[str]:
    """Warn where the `missing` option makes a failed judgment of a word that may mean something else."""
    markers = sorted({typed for words in used for typed, meaning in words.meanings.items() if typed and not meaning})
    return [
        f'{table.name}: with {Option("missing")}, "{marker}" counts as a failed judgment. {hint} in its place.'
        for marker in markers
        if table.role == "scores" and (hint := undecided_hint(marker, by_judge=True))
    ]


def _continuous(criterion: Criterion) -> Criterion:
    least, most = criterion.scale.bounds
    return criterion.model_copy(update={"scale": Continuous(min=least, max=most)})


class _CertaintyReader:
    """Reads a judge's confidence and probabilities columns, unless a criterion has that column's name."""

    def __init__(self, table: Table, rubric: Rubric) -> None:
        def has(column: str) -> bool:
            is_criterion = "criterion" not in table.columns and rubric.find(column) is not None
            return table.role == "scores" and column in table.columns and not is_criterion

        self._table = table
        self._confidences = table.texts(CONFIDENCE_COLUMN) if has(CONFIDENCE_COLUMN) else None
        self._probabilities = table.columns[PROBABILITIES_COLUMN] if has(PROBABILITIES_COLUMN) else None
        self._unread: dict[str, int] = {}
        self.is_given = has(CONFIDENCE_COLUMN) or has(PROBABILITIES_COLUMN)

    def of(self, row: int, criterion: Criterion) -> tuple[float, tuple[float, ...] | None]:
        return self._confidence(row), self._level_shares(row, criterion)

    def _confidence(self, row: int) -> float:
        if self._confidences is None or (text := self._confidences[row]).casefold() in _NO_NUMBER:
            return math.nan
        number = parse_number(text.removesuffix("%").strip().replace(",", "."))
        if number is not None and 0 <= (share := number / 100 if text.endswith("%") else number) <= 1:
            return share
        self._unread.setdefault(CONFIDENCE_COLUMN, row)
        return math.nan

    def _level_shares(self, row: int, criterion: Criterion) -> tuple[float, ...] | None:
        if self._probabilities is None or str(self._probabilities[row]).strip().casefold() in _NO_NUMBER:
            return None
        if (shares := level_shares(_without_nulls(unpack_data(self._probabilities[row])), criterion.scale)) is None:
            self._unread.setdefault(PROBABILITIES_COLUMN, row)
        return shares

    def unread_columns(self) -> dict[str, str]:
        """Return a note on each column with a value that can't be read.

        Such a column may be on another scale, such as 0 to 100, so none of it is used. It is no error, since a user's
        table may mean something else by that name.
        """
        forms = {
            CONFIDENCE_COLUMN: "a number from 0 to 1",
            PROBABILITIES_COLUMN: 'JSON with a probability for each level, as {"pass": 0.9, "fail": 0.1}',
        }
        return {
            column: f'{self._table.name}, row {self._table.numbers[row]}: "{column}" is not {forms[column]}, '
            "so that column is not used."
            for column, row in self._unread.items()
        }


def _without_nulls(given: object) -> object:
    """Drop the levels that only other rows have, which Parquet fills with nulls."""
    return {key: each for key, each in given.items() if each is not None} if isinstance(given, dict) else given


class _Slot(NamedTuple):
    """A slot is everything but the id that tells one rating from another."""

    criterion: str
    source: str
    repeat: int
    order: str


def _ratings_in(
    table: Table, cells: _ScoreColumn, rubric: Rubric, certainty: _CertaintyReader, options: ReadOptions
) -> tuple[Ratings, Ints]:
    """Return the ratings in one column of scores, and the position of each one's row.

    The same few cells recur from row to row, so each set of them is read once, in the first row that has it.
    """
    by_judge = table.role == "scores"
    criteria = {name: criterion for name in set(cells.criteria) if (criterion := rubric.find(name))}
    ids, words = table.ids(), _statuses(table)
    has_checks = rubric.has_checklist and CHECK_COLUMN in table.columns
    checks = table.texts(CHECK_COLUMN if has_checks else "")

    def meaning_in(row: int) -> tuple[float, str] | None:
        if (criterion := criteria.get(cells.criteria[row])) is None:
            return None
        value, status = _value_and_status(table, row, cells, criterion, words[row], options)
        if not by_judge and status in ("", ABSTAINED):
            return None  # a rater who passes over an answer gives no label
        # A table with a column for each criterion has a row for each check, which the other criteria leave empty.
        if not status and has_checks and bool(checks[row]) != criterion.scale.per_check:
            return None
        if criterion.scale.per_check and not checks[row]:
            table.require(CHECK_COLUMN)
            raise table.error(row, f'"{criterion.name}" is a checklist, so give the id of a check in "{CHECK_COLUMN}".')
        return value, status or "error"

    firsts, meaning_of_row = _alike(zip(cells.criteria, cells.scores, words, map(bool, checks), strict=True))
    meanings = list(map(meaning_in, firsts))
    rows = np.flatnonzero(np.array([each is not None for each in meanings])[meaning_of_row])
    values, statuses = zip(*(each or (math.nan, "") for each in meanings), strict=True)

    typed = (
        table.names("judge" if by_judge else "rater"),
        *(table.texts(each if by_judge else "") for each in _OF_JUDGES),
    )
    firsts, slot = _alike(zip(*(_taken(column, rows) for column in (cells.criteria, *typed)), strict=True))
    slots = [
        _slot(table, row, criteria[cells.criteria[row]], *(column[row] for column in typed))
        for row in rows[firsts].tolist()
    ]
    names, sources, repeats, orders = zip(*slots, strict=True) if slots else [()] * len(_Slot._fields)
    is_check = np.array([criteria[cells.criteria[row]].scale.per_check for row in rows[firsts]], bool)
    ratings = Ratings(
        id=_taken(ids, rows),
        criterion=_taken(names, slot),
        source=_taken(sources, slot),
        value=np.array(values, float)[meaning_of_row[rows]],
        repeat=np.array(repeats, np.int64)[slot],
        order=_taken(orders, slot),
        status=_taken(statuses, meaning_of_row[rows]),
        explanation=_taken(table.texts("explanation") if by_judge else _rater_notes(table, rubric), rows),
        confidence=np.full(len(rows), math.nan),
        probabilities=np.full(len(rows), None, object),
        check=_taken(checks, rows),
    )
    ratings.check[~is_check[slot]] = ""
    is_first = _without_copies(table, cells, checks, ratings, rows, _alike(slots)[1][slot])
    ratings, rows = ratings[is_first], rows[is_first]
    for place, row in enumerate(rows.tolist() if certainty.is_given else ()):
        ratings.confidence[place], ratings.probabilities[place] = certainty.of(row, criteria[cells.criteria[row]])
    return ratings, rows


def _alike(cells: Iterable[Hashable]) -> tuple[list[int], Ints]:
    """Return the position of the first of each distinct cell, and which of those each cell is equal to."""
    firsts: dict[Hashable, int] = {}
    first_of_cell = np.fromiter(map(firsts.setdefault, cells, count()), np.int64)
    kinds = np.cumsum(first_of_cell == np.arange(len(first_of_cell))) - 1
    return list(firsts.values()), kinds[first_of_cell]


def _taken(texts: Sequence[str], positions: Ints) -> NDArray[Any]:
    return np.fromiter(texts, object, len(texts))[positions]


def _without_copies(
    table: Table, cells: _ScoreColumn, checks: list[str], ratings: Ratings, rows: Ints, slot: Ints
) -> Bools:
    """Mark the first rating of each answer or check in each slot. A second is refused, unless it only repeats that."""
    keys = {check: check and check_key(check) for check in set(ratings.check)}
    subjects = zip(ratings.id, map(keys.__getitem__, ratings.check), strict=True) if any(keys) else ratings.id
    _, firsts, kind = np.unique(slot * len(rows) + _alike(subjects)[1], return_index=True, return_inverse=True)
    is_first: Bools = firsts[kind] == np.arange(len(rows))
    for place in np.flatnonzero(~is_first):
        row, first, check, name = rows[place], rows[firsts[kind[place]]], ratings.check[place], ratings.criterion[place]
        if not check and checks[row] != checks[first] and cells.scores[row] == cells.scores[first]:
            continue  # the answer's score on another criterion is repeated beside each check
        subject = f'check "{check}" of "{name}"' if check else f'"{name}"'
        raise table.error(
            row,
            f'id "{ratings.id[place]}" already has a score for {subject} in row {table.numbers[first]}. Remove one, '
            f"or tell them apart in a {_BY_JUDGE_OR_REPEAT if table.role == 'scores' else _BY_RATER} column.",
        )
    return is_first


def _value_and_status(
    table: Table, row: int, cells: _ScoreColumn, criterion: Criterion, word: str, options: ReadOptions
) -> tuple[float, str]:
    if (status := status_of(word, bool(cells.scores[row]), options) if word else "ok") is None:
        raise table.error(row, unknown_status(word))
    if status != "ok":
        return math.nan, status
    if (meaning := meaning_of(cells.scores[row], criterion)) is None:
        raise _off_scale(table, row, cells, criterion)
    return meaning


def _slot(table: Table, row: int, criterion: Criterion, source: str, repeat: str, order: str) -> _Slot:
    by_judge = table.role == "scores"
    is_pair = by_judge and criterion.scale.paired
    return _Slot(
        criterion=criterion.name,
        source=source or (UNNAMED_JUDGE if by_judge else UNNAMED_RATER),
        order=_one_of(table, row, "order", order.upper() or "AB", ORDERS) if is_pair else "",
        repeat=_repeat(table, row, repeat) if repeat else 1,
    )


def _off_scale(table: Table, row: int, cells: _ScoreColumn, criterion: Criterion) -> InputError:
    word, name = cells.scores[row], cells.criteria[row]
    own = {score for each, score in zip(cells.criteria, cells.scores, strict=True) if each == name}
    unknown = [each for each in own if meaning_of(each, criterion) is None]
    return table.error(
        row,
        f'score "{word[:60]}" is outside the scale of "{criterion.name}" ({criterion.scale.describe()}). Correct it, '
        f"or leave the cell empty. {off_scale_hint(word, unknown, criterion, by_judge=table.role == 'scores')}".strip(),
    )


def _statuses(table: Table) -> list[str]:
    """Return each row's status.

    In a table of labels the column may track something else, such as "done", so only the undecided statuses are kept
    there.
    """
    typed = table.texts("status")
    if table.role == "scores":
        return typed
    undecided = {text for text in set(typed) if name_key(text) in UNDECIDED}
    return [text if text in undecided else "" for text in typed]


def _rater_notes(table: Table, rubric: Rubric) -> list[str]:
    notes, explanations = label_detail(table, NOTE_COLUMN, rubric), label_detail(table, "explanation", rubric)
    return [note or explanation for note, explanation in zip(notes, explanations, strict=True)]


def _one_of(table: Table, row: int, column: str, text: str, allowed: tuple[str, ...]) -> str:
    if text not in allowed:
        raise table.error(row, f'{column} "{text}" is unknown. Give one of {", ".join(allowed)}.')
    return allowed[allowed.index(text)]  # not `text`, so that equal cells share one string


def _repeat(table: Table, row: int, text: str) -> int:
    number = parse_number(text)
    if number is None or not number.is_integer() or not 0 <= number < 1e9:
        raise table.error(row, f'repeat "{text}" is not a whole number. Number the repeats 1, 2, 3.')
    return int(number)
