"""Carries an earlier sheet's rows, with their labels, over to a longer one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from judgeaudit.core.sheet import Sheet, SheetRow
from judgeaudit.core.sheet_key import SheetKey
from judgeaudit.errors import InputError


class EarlierRow(NamedTuple):
    key: SheetKey
    labels: dict[str, str]
    """By criterion."""
    note: str


def with_earlier_work(sheet: Sheet, earlier: Mapping[str, EarlierRow]) -> Sheet:
    """A row keeps its first key, which says what its rater was shown and asked."""

    def carried(row: SheetRow) -> SheetRow:
        key = SheetKey.decode(row.key)
        if (before := earlier.get(key.id)) is None:
            return row
        if difference := _difference(before.key, key):
            raise InputError(f"--extend: that sheet {difference}. Draw a new one, with that one as --human.")
        labels = {column: before.labels.get(criterion.name) for column, criterion in sheet.criteria.items()}
        filled = {column: label for column, label in labels.items() if label}
        return replace(row, key=before.key.encode(), labels=filled, note=before.note)

    return replace(sheet, rows=tuple(map(carried, sheet.rows)))


def _difference(before: SheetKey, now: SheetKey) -> str | None:
    def drawn_by(key: SheetKey) -> object:
        return key.where, key.routed, key.stratum and (key.stratum.judge, key.stratum.criterion)

    if drawn_by(before) != drawn_by(now):
        return "was drawn with another --where, --stratify or --abstained"
    if before.questions and before.questions != now.questions:
        return "asked other questions"
    if before.answer not in (None, now.answer) or before.input not in (None, now.input):
        return f'has another text for "{now.id}"'
    return None
