"""Human labels from one table or several, and what their sheets say about how they were drawn."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, cast

from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import SheetKey, answer_hash, digest
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import Table, TableSource, quoted
from judgeaudit.labelling.draw import score_bands
from judgeaudit.loading.selecting import only_where
from judgeaudit.study.settings import LabelDesign

LabelSources: TypeAlias = TableSource | list[str] | list[os.PathLike[str]] | tuple[TableSource, ...]
"""One table, a list of paths, or a tuple of tables."""


@dataclass(frozen=True)
class LabelFile:
    name: str
    labels: Ratings
    keys: list[SheetKey]
    """Of its labelled rows, where it is a sheet."""
    notes: list[str]


@dataclass(frozen=True)
class Drawn:
    design: LabelDesign = "random"
    by: tuple[str, str] | None = None
    """The judge and the criterion whose scores made the strata."""
    strata: Mapping[str, int] | None = None
    notes: list[str] = field(default_factory=list)


def label_tables(human: LabelSources | None) -> list[TableSource]:
    if isinstance(human, list | tuple) and human and not isinstance(human[0], Mapping):
        return cast(list[TableSource], list(human))
    return [] if human is None else [cast(TableSource, human)]


def read_labels(given: Table, scores: Scores, options: ReadOptions) -> LabelFile:
    table, keys = open_sheet(given, scores.rubric)
    labels, notes = read_ratings(table, scores.rubric, options)
    labelled = set(labels.id)
    filled = {row: key for row, key in enumerate(keys) if key.id in labelled}
    return LabelFile(table.name, labels, list(filled.values()), notes + _check_answers(table, filled, scores))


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


def merged(files: list[LabelFile]) -> Ratings:
    if len(files) == 1:
        return files[0].labels
    seen: dict[tuple[str, str, str], str] = {}
    rows: list[Rating] = []
    for file in files:
        for row in file.labels.rows():
            if first := seen.get(label := (row.id, row.criterion, row.source)):
                raise InputError(
                    f'{file.name}: id "{row.id}" already has a label for "{row.criterion}" in {first}. '
                    'Remove one, or tell the raters apart in a "rater" column.'
                )
            seen[label] = file.name
            rows.append(row)
    return Ratings.from_rows(rows)


def how_drawn(files: list[LabelFile], scores: Scores, in_use: set[str], declared: LabelDesign | None) -> Drawn:
    """`scores` has every judge and item; `in_use` is the ids that the command is about."""
    keys = [key for file in files for key in file.keys]
    names = ", ".join(file.name for file in files if file.keys)
    if not keys:
        return Drawn(declared or "random")
    stratified = [key for key in keys if key.stratum]
    design: LabelDesign = "stratified" if stratified else "random"
    if declared not in (None, design):
        # The other tables may have been chosen in any way, and calling labels hand-picked claims nothing.
        if declared == "handpicked" or not (stratified or all(file.keys for file in files)):
            return Drawn(declared, notes=[f"{names}: drawn as a {design} sample, but taken as {declared}, as asked."])
        raise InputError(f"{names}: drawn as a {design} sample, not a {declared} one. Leave --label-design out.")
    if stratified:
        return _stratified(keys, scores, in_use, names)
    wheres = {digest(key.where): key.where for key in keys}.values()
    if any(wheres) and (len(wheres) > 1 or not scores.items or in_use - _frame(scores, keys[0].where)):
        parts = " and from ".join(sorted(map(_flags, wheres)))
        return Drawn(notes=[f"{names}: drawn from {parts}, so no random sample of other answers. Use that --where."])
    return Drawn()


def _stratified(keys: list[SheetKey], scores: Scores, in_use: set[str], names: str) -> Drawn:
    """Random labels may join stratified ones: within a stratum, every answer still has the same chance."""
    strata = {key.id: key.stratum for key in keys if key.stratum}
    (judge, name), *others = sorted({(each.judge, each.criterion) for each in strata.values()})
    if others or len({digest(key.where) for key in keys}) > 1:
        raise InputError(
            f"{names}: these were stratified by different scores, or drawn with a different --where, so no one "
            "weighting fits them. Use them one at a time."
        )
    where, criterion = keys[0].where, scores.rubric.find(name)
    if where and (not scores.items or in_use - _frame(scores, where)):
        raise InputError(f"{names}: drawn from {_flags(where)} only. Give the same --where, and the items.")
    frame = only_where(scores, Ratings.from_rows([]), where)[0] if where else scores
    if criterion is None or not (bands := score_bands(frame, judge, criterion)):
        raise InputError(
            f'{names}: stratified by the scores of "{judge}" on "{name}", which are needed to weight the labels. '
            f"Add them to these scores, whose judges are {quoted(scores.judges, 8)}."
        )
    # More repeats may since have moved a labelled answer to another band; its chance was that of the old one.
    drawn = {**bands, **{item: stratum.band for item, stratum in strata.items()}}
    if digest(drawn) in {stratum.all_bands for stratum in strata.values()}:
        return Drawn("stratified", (judge, criterion.name), drawn)
    if drawn != bands:
        raise InputError(
            f'{names}: stratified by scores of "{judge}" on "{name}" that have since changed, so the labels cannot '
            "be weighted. Keep those scores under that name, and give the new ones another (`score --name`)."
        )
    note = f"{names}: other answers were scored since the draw. The labels speak for them only if they are alike."
    return Drawn("stratified", (judge, criterion.name), drawn, [note])


def _frame(scores: Scores, where: Mapping[str, list[str]]) -> set[str]:
    items = scores.items.values()
    return {item.id for item in items if all(item.field(name) in values for name, values in where.items())}


def _flags(where: Mapping[str, list[str]]) -> str:
    return " ".join(f"--where {name}={','.join(values)}" for name, values in where.items()) or "all answers"
