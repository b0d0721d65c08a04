"""Writes a sample's sheets as tables or workbooks, each with its page, and never over a sheet that has labels."""

import os
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.advice import Command
from judgeaudit.core.checklist import CHECK_COLUMN
from judgeaudit.core.formatting import sentence
from judgeaudit.core.item import SHOWN_COLUMNS, excerpt
from judgeaudit.core.question import WHEN_NOT_APPLICABLE, fault_meaning, offers_not_applicable
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet import CHECK_TEXT_COLUMN, KEY_COLUMN, RUBRIC_TAB, Sheet, SheetRow, text_header
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.errors import InputError
from judgeaudit.labelling.page import PAGE, described_levels, write_label_page
from judgeaudit.labelling.result import SheetFile
from judgeaudit.outputs.table_file import new_workbook, write_table, write_text
from judgeaudit.outputs.text import printable
from judgeaudit.outputs.users_work import read_lone_table
from judgeaudit.outputs.writer import Destination, OutputKind, is_one_file, together

_SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")
_PAGE_SUFFIXES = (".html", ".htm")
_CELL_UNITS = 32_000
"""A spreadsheet's cell holds 32,767 UTF-16 units, and this leaves room to say that a text was cut."""
_LONGEST_REPEAT, _REMINDER = 200, 40
"""A text of up to 200 characters stands beside each of its answer's checks. Of a longer one, only the start does."""
_CHECK_HEADERS = (CHECK_COLUMN, CHECK_TEXT_COLUMN)


def is_unfilled_sheet(path: Path) -> bool:
    table = read_lone_table(path)
    if table is None or KEY_COLUMN not in table.columns:
        return False
    texts = (f"{name}_text" if f"{name}_text" in table.columns else name for name in SHOWN_COLUMNS)
    written = {"id", "rater", KEY_COLUMN, *texts, *(_CHECK_HEADERS if CHECK_TEXT_COLUMN in table.columns else ())}
    return not any(any(table.texts(name)) for name in table.columns.keys() - written)


_SHEET = OutputKind("an unfilled sheet", is_unfilled_sheet)


class Destinations(NamedTuple):
    """The files that a sample is written to, with a sheet for each rater."""

    sheets: list[Destination]
    pages: list[Destination]
    """This is empty where no page was asked for."""


def destinations(
    out: str | os.PathLike[str] | None,
    page: str | os.PathLike[str] | None,
    two_raters: bool,
    inputs: list[object],
    force: bool,
) -> Destinations:
    sheets, pages = _paths(out, _SHEET_SUFFIXES, two_raters), _paths(page, _PAGE_SUFFIXES, two_raters)
    for one, other in combinations([*sheets, *pages], 2):
        if is_one_file(one, other):
            raise InputError(f"{one} and {other} are the same file. Give each its own.")
    return Destinations(
        sheets=[Destination(path, _SHEET, inputs, force) for path in sheets],
        pages=[Destination(path, PAGE, inputs, force) for path in pages],
    )


def _paths(given: str | os.PathLike[str] | None, suffixes: tuple[str, ...], two_raters: bool) -> list[Path]:
    if given is None:
        return []
    if (path := Path(given)).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(suffixes)}.")
    return [path, path.with_stem(f"{path.stem}-rater2")] if two_raters else [path]


@together()
def write_sheets(sheets: list[Sheet], to: Destinations) -> list[SheetFile]:
    files = []
    for rater, (sheet, destination) in enumerate(zip(sheets, to.sheets, strict=True)):
        _write_sheet(destination, sheet)
        path = destination.path
        page = to.pages[rater] if to.pages else None
        if page:
            write_label_page(page, sheet, f"{path.stem}-filled.csv")
        files.append(
            SheetFile(rater=sheet.rater, rows=len(sheet.rows), sheet=str(path), page=str(page.path) if page else None)
        )
    return files


def _write_sheet(to: Destination, sheet: Sheet) -> None:
    header, rows, texts = _laid_out(sheet)
    if to.path.suffix.lower() != ".xlsx":
        write_table(to, header, rows)
        return
    with new_workbook(to) as book:
        _fill_workbook(book, sheet, header, rows, texts)


def sheet_as_dicts(sheet: Sheet) -> list[dict[str, str | None]]:
    header, rows, _ = _laid_out(sheet)
    return [{name: cell or None for name, cell in zip(header, row, strict=True)} for row in rows]


def _laid_out(sheet: Sheet) -> tuple[list[str], list[list[str]], int]:
    """Return the header, the rows, and how many columns of text follow the id."""
    taken = set(map(name_key, sheet.criteria))
    # Beside a criterion of its name a text column stands even if empty, so that labels are never taken for text.
    texts = [name for name in SHOWN_COLUMNS if name in taken or any(name in row.shown for row in sheet.rows)]
    rater = {"rater": sheet.rater} if sheet.rater else {}
    notes = ["note"] if any(row.note for row in sheet.rows) else []
    shown = [*(text_header(name, taken) for name in texts), *(_CHECK_HEADERS if sheet.has_checks else ())]
    if sheet.has_checks and (clashing := taken.intersection(_CHECK_HEADERS)):
        raise InputError(
            f'A sheet needs the column "{min(clashing)}" for its checks, and a criterion has that name. Rename the '
            f"criterion, or use {Command('label')}."
        )
    header = ["id", *shown, *sheet.criteria, *notes, *rater, KEY_COLUMN]

    def cells(row: SheetRow, line: _Line) -> list[str]:
        labels = (
            _drop_down_word(line.labels.get(column, ""), criterion) for column, criterion in sheet.criteria.items()
        )
        given = row.shown_id, *line.shown, *labels, *([line.note] if notes else [])
        return [*map(fit_to_cell, given), *rater.values(), line.key]

    return header, [cells(row, line) for row in sheet.rows for line in _lines(row, texts)], len(shown)


class _Line(NamedTuple):
    shown: list[str]
    labels: dict[str, str]
    note: str
    key: str


def _lines(row: SheetRow, columns: list[str]) -> Iterator[_Line]:
    """Yield an answer's one line, or a line for each check. The first has its whole texts and its other labels."""
    texts, labels = list(map(row.text, columns)), dict(row.labels)
    if not row.checks:
        yield _Line(texts, labels, row.note, row.key)
    for each in row.checks:
        yield _Line([*texts, each.check.id, each.check.text or ""], labels | dict(each.labels), each.note, each.key)
        texts, labels = [_repeated(text, row.checks[0].check.id) for text in texts], {}


def _repeated(text: str, first_check: str) -> str:
    if len(text) <= _LONGEST_REPEAT:
        return text
    return f"{excerpt(' '.join(text.split()), _REMINDER)} (in full beside check {first_check[:_REMINDER]})"


def _drop_down_word(label: str, criterion: Criterion) -> str:
    """Return a label in the words of the drop-down."""
    value = criterion.scale.find(label)
    return label if value is None else criterion.scale.word(value)


def _fill_workbook(book: Any, sheet: Sheet, header: list[str], rows: list[list[str]], texts: int) -> None:
    """Write the labels tab and the rubric tab. `texts` is how many columns of text follow the id."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    text, bold, key = text_styles(book)
    entry = {"valign": "top", "align": "center", "bg_color": "#FFF6D6", "border": 1, "border_color": "#CCCCCC"}
    number, word = book.add_format(entry), book.add_format(entry | {"num_format": "@"})
    entries = [number if criterion.scale.numeric else word for criterion in sheet.criteria.values()]
    styles = [text] * (1 + texts) + entries
    styles += [text] * (len(header) - len(styles) - 1) + [key]
    labels = book.add_worksheet("Labels")
    labels.freeze_panes(1, 0)
    is_first = [not place for row in sheet.rows for place in range(len(row.checks) or 1)]
    once = {column for column, criterion in sheet.criteria.items() if not criterion.scale.per_check}
    wide = min(60, 130 // (texts - sheet.has_checks or 1))
    for column, (name, style) in enumerate(zip(header, styles, strict=True)):
        is_wide = 0 < column <= texts and name != CHECK_COLUMN
        labels.set_column(column, column, wide if is_wide else max(14, len(name) + 2))
        write_text(labels, 0, column, name, bold)
        for line, row in enumerate(rows, 1):
            # A label on the whole answer is asked for only beside its first check.
            write_text(labels, line, column, row[column], text if name in once and not is_first[line - 1] else style)
    listed_in = _write_rubric_tab(book.add_worksheet(RUBRIC_TAB), sheet, text, bold)
    for column, criterion in enumerate(sheet.criteria.values(), 1 + texts):
        rule = _validation(criterion, listed_in[criterion.name], xl_rowcol_to_cell(1, column))
        labels.data_validation(1, column, len(rows), column, rule)


def _validation(criterion: Criterion, listed_in: str, first_cell: str) -> dict[str, object]:
    """Return the validation of a criterion's column: a drop-down of the cells `listed_in`, or any number in range."""
    scale, may_not_apply = criterion.scale, offers_not_applicable(criterion)
    least, most = scale.bounds
    rule: dict[str, object]
    if scale.values is not None:
        rule = {"validate": "list", "source": listed_in}
    elif may_not_apply:
        in_range = f"AND(ISNUMBER({first_cell}),{first_cell}>={least},{first_cell}<={most})"
        rule = {"validate": "custom", "value": f'=OR({first_cell}="{NOT_APPLICABLE}",{in_range})'}
    else:
        rule = {"validate": "decimal", "criteria": "between", "minimum": least, "maximum": most}
    if meaning := fault_meaning(criterion):
        # This is shown beside the selected cell, since the column's name alone does not say which way it runs.
        rule["input_message"] = meaning
    allowed = f"{scale.describe()}, or {NOT_APPLICABLE}" if may_not_apply else scale.describe()
    return rule | {"error_message": f"Give {allowed}."[:255]}


def _write_rubric_tab(tab: Any, sheet: Sheet, text: Any, bold: Any) -> dict[str, str]:
    """Write the rubric, and return for each criterion the range of cells that lists its labels."""
    lines = [(sheet.rubric.name, sheet.rubric.instructions or "", bold), ("", "", text)]
    listed_in = {}
    for criterion in sheet.criteria.values():
        levels = described_levels(criterion)
        if offers_not_applicable(criterion):
            levels.append((NOT_APPLICABLE, sentence(WHEN_NOT_APPLICABLE)))
        asked = f"{criterion.question} ({criterion.scale.describe()}) {fault_meaning(criterion)}"
        lines.append((criterion.name, asked.rstrip(), bold))
        listed_in[criterion.name] = f"={RUBRIC_TAB}!$A${len(lines) + 1}:$A${len(lines) + len(levels)}"
        lines += [*((label, meaning, text) for label, meaning in levels), ("", "", text)]
    tab.set_column(0, 0, 24)
    tab.set_column(1, 1, 100)
    numbers = {label for each in sheet.criteria.values() if each.scale.numeric for label, _ in described_levels(each)}
    for line, (name, meaning, style) in enumerate(lines):
        if name in numbers and style is text:
            tab.write_number(line, 0, float(name), style)
        else:
            write_text(tab, line, 0, fit_to_cell(name), style)
        write_text(tab, line, 1, fit_to_cell(meaning), style)
    return listed_in


class TextStyles(NamedTuple):
    """A workbook's cell styles. Each is marked as text, so that a spreadsheet turns nothing into a number or a date."""

    plain: Any
    heading: Any
    aside: Any
    """This style is grey and on one line, for cells that a reader should leave alone."""


def text_styles(book: Any) -> TextStyles:
    text = {"valign": "top", "num_format": "@"}
    return TextStyles(
        plain=book.add_format(text | {"text_wrap": True}),
        heading=book.add_format(text | {"text_wrap": True, "bold": True, "bottom": 1}),
        aside=book.add_format(text | {"font_color": "#999999", "align": "fill"}),
    )


def fit_to_cell(text: str) -> str:
    text = printable(text)
    kept = text.encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
    return text if kept == text else f"{kept} [... cut: {len(text) - len(kept):,} more characters]"


def is_cut(text: str) -> bool:
    """Say whether a text is too long for a spreadsheet's cell."""
    return fit_to_cell(text) != printable(text)
