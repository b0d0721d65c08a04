"""Human labels from one table or several, each with its origin."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.core.scale import Binary
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import SheetKey
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import BLIND_COLUMN, TableRatings, label_detail, read_ratings
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import Table, TableSource
from judgeaudit.study.designs.base import Design
from judgeaudit.study.labels import LabelOrigin, Labels

LabelSources: TypeAlias = TableSource | list[str] | list[os.PathLike[str]] | tuple[TableSource, ...]
"""One table, a list of paths, or a tuple of tables."""


@dataclass(frozen=True)
class LabelFile:
    name: str
    labels: Labels
    keys: list[SheetKey]
    """Of its labelled rows, where it is a sheet."""
    notes: list[str]


def label_tables(human: LabelSources | None) -> list[TableSource]:
    if isinstance(human, list | tuple) and human and not isinstance(human[0], Mapping):
        return cast(list[TableSource], list(human))
    return [] if human is None else [cast(TableSource, human)]


def read_labels(given: Table, scores: Scores, options: ReadOptions) -> LabelFile:
    table, keys = open_sheet(given, scores.rubric)
    read = read_ratings(table, scores.rubric, options)
    labelled = set(read.ratings.id)
    filled = {row: key for row, key in enumerate(keys) if key.id in labelled}
    labels = Labels(read.ratings, _origins(table, keys, read, scores.rubric))
    return LabelFile(table.name, labels, list(filled.values()), read.notes + _check_answers(table, filled, scores))


def _origins(table: Table, keys: list[SheetKey], read: TableRatings, rubric: Rubric) -> NDArray[Any]:
    blind = label_detail(table, BLIND_COLUMN, rubric)

    @cache  # a file has few different origins, and they are shared
    def origin(question: Question | None, blind_cell: str) -> LabelOrigin:
        return LabelOrigin(question=question, blind=Binary().find(blind_cell) != 0)

    def asked(row: int, criterion: str) -> Question | None:
        questions = keys[row].questions if keys else {}
        # A bare "score" column is read as whatever the criterion is now called.
        if "score" in table.columns and len(questions) == 1:
            return next(iter(questions.values()))
        return questions.get(name_key(criterion))

    rated = zip(read.rows, read.ratings.criterion, strict=True)
    origins = (origin(asked(row, criterion), blind[row]) for row, criterion in rated)
    return np.fromiter(origins, object, len(read.rows))


def _check_answers(table: Table, keys: Mapping[int, SheetKey], scores: Scores) -> list[str]:
    now = {row: answer_hash(scores.items.get(key.id)) for row, key in keys.items() if key.answer}
    if changed := [row for row, answer in now.items() if answer not in (None, keys[row].answer)]:
        rows = ", ".join(str(table.numbers[row]) for row in changed[:30]) + (", ..." if len(changed) > 30 else "")
        raise table.error(
            changed[0],
            f'the answer of "{keys[changed[0]].id}" has changed since it was labelled. Give the items as they were, '
            f"or clear the labels of the changed answers ({len(changed):,} in all; rows {rows}).",
        )
    if unknown := sum(answer is None for answer in now.values()):
        return [f"{table.name}: {unknown:,} labelled answers were not checked for changes. Give them with --items."]
    return []


def merged(files: list[LabelFile], design: Design) -> Labels:
    first_file: dict[tuple[str, str, str], str] = {}
    for file in files if len(files) > 1 else ():
        for row in file.labels.ratings.rows():
            if first := first_file.get(label := (row.id, row.criterion, row.source)):
                raise InputError(
                    f'{file.name}: id "{row.id}" already has a label for "{row.criterion}" in {first}. '
                    'Remove one, or tell the raters apart in a "rater" column.'
                )
            first_file[label] = file.name
    return Labels.joined([file.labels for file in files], design)
