"""Reads an earlier sheet, and carries its rows and labels over to a longer one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.checklist import CHECK_COLUMN, Checklist
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Sheet, SheetCheck, SheetKey, SheetRow, ShownCheck
from judgeaudit.errors import InputError
from judgeaudit.evidence.shown_checks import checks_now
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.label_columns import open_sheet
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import NOTE_COLUMN, label_detail, read_ratings
from judgeaudit.inputs.table import TableSource


class EarlierCheck(NamedTuple):
    labels: dict[str, str]
    note: str


class EarlierRow(NamedTuple):
    key: SheetKey
    labels: dict[str, str]
    """The labels are keyed by the criterion's name."""
    note: str
    checks: dict[ShownCheck, EarlierCheck]

    def checks_kept(self, checklist: Checklist, same_question: bool) -> dict[str, EarlierCheck]:
        """Return the work on those checks that still ask the same, by the ids that they have now."""
        found = checks_now(self.checks, checklist).items()
        return {now.id: self.checks[shown] for shown, now in found if same_question or not now.is_reworded}


class EarlierSheet(NamedTuple):
    name: str
    rows: dict[str, EarlierRow]
    """The rows are keyed by id, in the sheet's order."""
    rater: str | None

    @property
    def size(self) -> str:
        """Say how many answers it has, which are its rows unless they have checks."""
        return count(len(self.rows), "answer" if any(row.checks for row in self.rows.values()) else "row")

    @property
    def has_labels(self) -> bool:
        return any(row.labels or any(each.labels for each in row.checks.values()) for row in self.rows.values())

    def lacks(self, scores: Scores) -> list[str]:
        """Return the criteria that have been added since it was drawn."""
        asked = [row.key.questions for row in self.rows.values() if row.key.questions]
        added = (each for each in scores.rubric.criteria if each.name in scores.asked_criteria and Question.of(each))
        return [each.name for each in added if any(name_key(each.name) not in own for own in asked)]

    def with_edited_checks(self, scores: Scores, same_question: bool) -> list[str]:
        """Return the ids of the answers that now have a check that this sheet did not ask."""
        return [
            item_id
            for item_id, row in self.rows.items()
            if row.checks and len(row.checks_kept(own := scores.checklist(item_id), same_question)) < len(own)
        ]


def read_earlier_sheet(source: TableSource, scores: Scores, options: ReadOptions) -> EarlierSheet:
    table, keys = open_sheet(read_any_table(source, "human", options), scores.rubric, options)
    if not keys or not all(key.reviewed is None and key.kind in (None, "lowest") for key in keys):
        raise InputError(
            f"{Option('extend')}: {table.name} is not a sheet from {Command('sample')}. "
            f"Give it as {Option('human')} instead."
        )
    if len(raters := set(table.names("rater"))) > 1:
        raise InputError(f"{Option('extend')}: {table.name} has several raters' rows. Extend each rater's own sheet.")
    label_columns = {"score", *(name_key(each.name) for each in scores.rubric.criteria)}
    known = {"id", "criterion", "rater", NOTE_COLUMN, *label_columns, *([CHECK_COLUMN] if keys[0].check else [])}
    if others := [name for name in table.columns if name not in known and any(table.texts(name))]:
        raise InputError(
            f"{Option('extend')}: the new sheet would lack {quoted(others)} of {table.name}. "
            f"Give it as {Option('human')} instead."
        )
    rows: dict[str, EarlierRow] = {}
    for key, note in zip(keys, label_detail(table, NOTE_COLUMN, scores.rubric), strict=True):
        own = rows.setdefault(key.id, EarlierRow(key.for_check(None), {}, note, {}))
        if key.check:
            own.checks.setdefault(key.check, EarlierCheck({}, note))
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
            own, shown = rows[label.id], keys[row].check
            labels = own.checks[shown].labels if shown and label.check else own.labels
            labels[label.criterion] = word if options.label(cell) == cell else cell
    return EarlierSheet(table.name, rows, raters.pop() or None)


def with_earlier_work(sheet: Sheet, earlier: Mapping[str, EarlierRow], same_question: bool) -> Sheet:
    """Copy the earlier labels and notes to this sheet. A row keeps its first key, which says what its rater saw.

    A check that has been reworded since is left blank.
    """

    def by_column(labels: Mapping[str, str]) -> dict[str, str]:
        return {column: labels[each.name] for column, each in sheet.criteria.items() if labels.get(each.name)}

    def filled(new: SheetCheck, old: EarlierCheck | None) -> SheetCheck:
        return replace(new, labels=by_column(old.labels), note=old.note) if old else new

    def carried(row: SheetRow) -> SheetRow:
        key = SheetKey.decode(row.key)
        if (before := earlier.get(key.id)) is None:
            return row
        if difference := _difference(before.key, key, same_question):
            raise InputError(
                f"{Option('extend')}: that sheet {difference}. Draw a new one, with that one as {Option('human')}."
            )
        kept = before.checks_kept({each.check.id: each.check for each in row.checks}, same_question)
        checks = tuple(filled(each, kept.get(each.check.id)) for each in row.checks)
        notes = dict.fromkeys(filter(None, (before.note, *(each.note for each in before.checks.values()))))
        if checks and (homeless := [note for note in notes if note not in {each.note for each in checks}]):
            checks = replace(checks[0], note=" ".join([checks[0].note, *homeless]).strip()), *checks[1:]
        return replace(row, labels=by_column(before.labels), note=" ".join(notes), checks=checks).with_key(
            before.key._replace(questions=before.key.questions and {**key.questions, **before.key.questions})
        )

    return replace(sheet, rows=tuple(map(carried, sheet.rows)))


def _difference(before: SheetKey, now: SheetKey, same_question: bool) -> str | None:
    """Say how the earlier sheet differs, in words that follow "that sheet", or return None if it does not."""

    def drawn_by(key: SheetKey) -> object:
        return key.where, key.routed, key.kind, key.stratum and (key.stratum.judge, key.stratum.criterion)

    if drawn_by(before) != drawn_by(now):
        options = f"{Option('where')}, {Option('stratify')}, {Option('lowest')} or {Option('abstained')}"
        return f"was drawn with another {options}"
    if not same_question and any(now.questions.get(name, own) != own for name, own in before.questions.items()):
        return f"asked other questions ({Option('same_question', True)} keeps its labels, if they were only reworded)"
    if before.answer not in (None, now.answer) or before.input not in (None, now.input):
        return f'has another text for "{now.id}"'
    return None
