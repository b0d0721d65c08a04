"""A sheet that is to be extended, with whatever has been filled in on it."""

from typing import NamedTuple

from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import NOTE_COLUMN, label_detail, read_ratings
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.labelling.extending import EarlierRow


class EarlierSheet(NamedTuple):
    name: str
    rows: dict[str, EarlierRow]
    """By id, in the sheet's order."""
    rater: str | None

    @property
    def has_labels(self) -> bool:
        return any(row.labels for row in self.rows.values())


def read_earlier_sheet(source: TableSource, scores: Scores, options: ReadOptions) -> EarlierSheet:
    table, keys = open_sheet(read_any_table(source, "human", options), scores.rubric)
    if not keys or not all(key.reviewed is None and key.kind is None for key in keys):
        raise InputError(f"--extend: {table.name} is not a sheet from `judgeaudit sample`. Give it as --human instead.")
    if len(raters := set(table.names("rater"))) > 1:
        raise InputError(f"--extend: {table.name} has several raters' rows. Extend each rater's own sheet.")
    known = {
        "id",
        "criterion",
        "score",
        "rater",
        NOTE_COLUMN,
        *(name_key(each.name) for each in scores.rubric.criteria),
    }
    if others := [name for name in table.columns if name not in known and any(table.texts(name))]:
        raise InputError(
            f"--extend: the new sheet would lack {quoted(others)} of {table.name}. Give it as --human instead."
        )
    rows: dict[str, EarlierRow] = {}
    for key, note in zip(keys, label_detail(table, NOTE_COLUMN, scores.rubric), strict=True):
        rows.setdefault(key.id, EarlierRow(key, {}, note))
    columns = {"score", *(name_key(each.name) for each in scores.rubric.criteria)}
    if any(any(table.texts(name)) for name in columns):
        read = read_ratings(table, scores.rubric, options)
        criteria = {
            each.name: each.as_pass_fail if each.name in read.pass_fail else each for each in scores.rubric.criteria
        }
        typed = {column: table.texts(column) for column in read.columns.values()}
        for row, label in zip(read.rows, read.ratings.rows(), strict=True):
            word = criteria[label.criterion].scale.label(label.value) if label.status == "ok" else label.status
            # A word that --label maps stays as typed, since the new sheet will be read with the same flags.
            cell = typed[read.columns[label.criterion]][row]
            rows[label.id].labels[label.criterion] = word if options.label(cell) == cell else cell
    return EarlierSheet(table.name, rows, raters.pop() or None)
