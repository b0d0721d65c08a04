"""A labelling sheet as a file: its columns, and whether anyone has filled it in."""

from pathlib import Path

from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet import Sheet, SheetRow, text_header
from judgeaudit.core.sheet_key import KEY_COLUMN
from judgeaudit.labelling.cells import fit_to_cell
from judgeaudit.labelling.sheet_workbook import fill_workbook
from judgeaudit.outputs.table_file import new_workbook, write_table
from judgeaudit.outputs.users_work import table_at
from judgeaudit.outputs.writer import Destination, OutputKind

SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")


def _is_unfilled_sheet(path: Path) -> bool:
    table = table_at(path)
    if table is None or KEY_COLUMN not in table.columns:
        return False
    texts = (f"{name}_text" if f"{name}_text" in table.columns else name for name in SHOWN_COLUMNS)
    written = {"id", "rater", KEY_COLUMN, *texts}
    return not any(any(table.texts(name)) for name in table.columns.keys() - written)


SHEET = OutputKind("an unfilled sheet", _is_unfilled_sheet)


def write_sheet(to: Destination, sheet: Sheet) -> None:
    header, rows, texts = _laid_out(sheet)
    if to.path.suffix.lower() != ".xlsx":
        write_table(to, header, rows)
        return
    with new_workbook(to) as book:
        fill_workbook(book, sheet, header, rows, texts)


def sheet_as_dicts(sheet: Sheet) -> list[dict[str, str | None]]:
    header, rows, _ = _laid_out(sheet)
    return [{name: cell or None for name, cell in zip(header, row, strict=True)} for row in rows]


def _laid_out(sheet: Sheet) -> tuple[list[str], list[list[str]], int]:
    """The header, the rows, and how many columns of text follow the id."""
    taken = set(map(name_key, sheet.criteria))
    # Beside a criterion of its name a text column stands even if empty, so that labels are never taken for text.
    texts = [name for name in SHOWN_COLUMNS if name in taken or any(name in row.shown for row in sheet.rows)]
    rater = {"rater": sheet.rater} if sheet.rater else {}
    notes = ["note"] if any(row.note for row in sheet.rows) else []
    header = ["id", *(text_header(name, taken) for name in texts), *sheet.criteria, *notes, *rater, KEY_COLUMN]

    def cells(row: SheetRow) -> list[str]:
        labels = (_as_asked(row.labels.get(column, ""), criterion) for column, criterion in sheet.criteria.items())
        given = row.shown_id, *map(row.text, texts), *labels, *([row.note] if notes else [])
        return [*map(fit_to_cell, given), *rater.values(), row.key]

    return header, list(map(cells, sheet.rows)), len(texts)


def _as_asked(label: str, criterion: Criterion) -> str:
    """In the words of the drop-down."""
    value = criterion.scale.find(label)
    return label if value is None else criterion.scale.word(value)
