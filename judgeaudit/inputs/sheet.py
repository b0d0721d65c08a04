"""Reads back a labelling sheet, whatever a spreadsheet has done to its ids."""

from dataclasses import replace
from typing import NamedTuple

from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.core.sheet import text_header
from judgeaudit.core.sheet_key import KEY_COLUMN, KEY_PREFIXES, SheetKey
from judgeaudit.inputs.table import Table


class OpenedSheet(NamedTuple):
    table: Table
    keys: list[SheetKey]


def open_sheet(table: Table, rubric: Rubric) -> OpenedSheet:
    """A sheet as a plain table of labels, with each row's key. Any other table is left as it is, with no keys."""
    if KEY_COLUMN not in table.columns:
        return OpenedSheet(table, [])
    keys = [_key(table, row, text) for row, text in enumerate(table.texts(KEY_COLUMN))]
    criteria = {name_key(criterion.name) for criterion in rubric.criteria}
    dropped = {KEY_COLUMN, *(text_header(column, criteria) for column in SHOWN_COLUMNS)}
    columns = {name: cells for name, cells in table.columns.items() if name not in dropped}
    return OpenedSheet(replace(table, columns=columns | {"id": [key.id for key in keys]}), keys)


def _key(table: Table, row: int, text: str) -> SheetKey:
    version = text.partition("_")[0].removeprefix("ja")
    if text.startswith("ja") and version.isdecimal() and not text.startswith(KEY_PREFIXES):
        raise table.error(row, f"this sheet is in format {version[:9]}, which is unknown here. Upgrade judgeaudit.")
    try:
        return SheetKey.decode(text)
    except ValueError:
        raise table.error(
            row, f"the {KEY_COLUMN} is {'damaged' if text else 'empty'}. Copy it from the sheet as first written."
        ) from None
