"""Reads an earlier sheet, and carries its rows and labels over to a longer one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Sheet, SheetKey, SheetRow
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.label_columns import open_sheet
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import NOTE_COLUMN, label_detail, read_ratings
from judgeaudit.inputs.table import TableSource


class EarlierRow(NamedTuple):
    key: SheetKey
    labels: dict[str, str]
    """The labels are keyed by the criterion's name."""
    note: str


class EarlierSheet(NamedTuple):
    name: str
    rows: dict[str, EarlierRow]
    """The rows are keyed by id, in the sheet's order."""
    rater: str | None

    @property
    def has_labels(self) -> bool:
        return any(row.labels for row in self.rows.values())


def read_earlier_sheet(source: TableSource, scores: Scores, options: ReadOptions) -> EarlierSheet:
    table, keys = open_sheet(read_any_table(source, "human", options), scores.rubric)
    if not keys or not all(key.reviewed is None and key.kind is None for key in keys):
        raise InputError(
            f"{Option('extend')}: {table.name} is not a sheet from {Command('sample')}. "
            f"Give it as {Option('human')} instead."
        )
    if len(raters := set(table.names("rater"))) > 1:
        raise InputError(f"{Option('extend')}: {table.name} has several raters' rows. Extend each rater's own sheet.")
    label_columns = {"score", *(name_key(each.name) for each in scores.rubric.criteria)}
    known = {"id", "criterion", "rater", NOTE_COLUMN, *label_columns}
    if others := [name for name in table.columns if name not in known and any(table.texts(name))]:
        raise InputError(
            f"{Option('extend')}: the new sheet would lack {quoted(others)} of {table.name}. "
            f"Give it as {Option('human')} instead."
        )
    rows: dict[str, EarlierRow] = {}
    for key, note in zip(keys, label_detail(table, NOTE_COLUMN, scores.rubric), strict=True):
        rows.setdefault(key.id, EarlierRow(key, {}, note))
    if any(any(table.texts(name)) for name in label_columns):
        read = read_ratings(table, scores.rubric, options)
        criteria = {
            each.name: each.as_pass_fail if each.name in read.pass_fail else each for each in scores.rubric.criteria
        }
        typed = {column: table.texts(column) for column in read.columns.values()}
        for row, label in zip(read.rows, read.ratings.rows(), strict=True):
            word = criteria[label.criterion].scale.label(label.value) if label.status == "ok" else label.status
            # A word that the options map to a label stays as typed, since the new sheet will be read with them too.
            cell = typed[read.columns[label.criterion]][row]
            rows[label.id].labels[label.criterion] = word if options.label(cell) == cell else cell
    return EarlierSheet(table.name, rows, raters.pop() or None)


def with_earlier_work(sheet: Sheet, earlier: Mapping[str, EarlierRow]) -> Sheet:
    """Copy the earlier labels and notes to this sheet. A row keeps its first key, which says what its rater saw."""

    def carried(row: SheetRow) -> SheetRow:
        key = SheetKey.decode(row.key)
        if (before := earlier.get(key.id)) is None:
            return row
        if difference := _difference(before.key, key):
            raise InputError(
                f"{Option('extend')}: that sheet {difference}. Draw a new one, with that one as {Option('human')}."
            )
        labels = {column: before.labels.get(criterion.name) for column, criterion in sheet.criteria.items()}
        filled = {column: label for column, label in labels.items() if label}
        return replace(row, key=before.key.encode(), labels=filled, note=before.note)

    return replace(sheet, rows=tuple(map(carried, sheet.rows)))


def _difference(before: SheetKey, now: SheetKey) -> str | None:
    """Say how the earlier sheet differs, in words that follow "that sheet", or return None if it does not."""

    def drawn_by(key: SheetKey) -> object:
        return key.where, key.routed, key.stratum and (key.stratum.judge, key.stratum.criterion)

    if drawn_by(before) != drawn_by(now):
        return f"was drawn with another {Option('where')}, {Option('stratify')} or {Option('abstained')}"
    if before.questions and before.questions != now.questions:
        return "asked other questions"
    if before.answer not in (None, now.answer) or before.input not in (None, now.input):
        return f'has another text for "{now.id}"'
    return None
