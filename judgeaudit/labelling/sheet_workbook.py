"""Lays a sheet out as a workbook, with a drop-down for each label and the rubric on a second tab."""

from typing import Any

from judgeaudit.core.asking import WHEN_NOT_APPLICABLE, fault_meaning, offers_not_applicable
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.sheet import RUBRIC_TAB, Sheet
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.core.wording import sentence
from judgeaudit.labelling.cells import fit_to_cell, text_styles
from judgeaudit.labelling.levels import described_levels
from judgeaudit.outputs.table_file import write_text


def fill_workbook(book: Any, sheet: Sheet, header: list[str], rows: list[list[str]], texts: int) -> None:
    """`texts` is how many columns of text follow the id."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    text, bold, key = text_styles(book)
    entry = {"valign": "top", "align": "center", "bg_color": "#FFF6D6", "border": 1, "border_color": "#CCCCCC"}
    number, word = book.add_format(entry), book.add_format(entry | {"num_format": "@"})
    entries = [number if criterion.scale.numeric else word for criterion in sheet.criteria.values()]
    styles = [text] * (1 + texts) + entries
    styles += [text] * (len(header) - len(styles) - 1) + [key]
    labels = book.add_worksheet("Labels")
    labels.freeze_panes(1, 0)
    for column, (name, style) in enumerate(zip(header, styles, strict=True)):
        labels.set_column(column, column, min(60, 130 // texts) if 0 < column <= texts else max(14, len(name) + 2))
        write_text(labels, 0, column, name, bold)
        for line, row in enumerate(rows, 1):
            write_text(labels, line, column, row[column], style)
    listed_in = _rubric_tab(book.add_worksheet(RUBRIC_TAB), sheet, text, bold)
    for column, criterion in enumerate(sheet.criteria.values(), 1 + texts):
        rule = _rule(criterion, listed_in[criterion.name], xl_rowcol_to_cell(1, column))
        labels.data_validation(1, column, len(rows), column, rule)


def _rule(criterion: Criterion, listed_in: str, first_cell: str) -> dict[str, object]:
    """Which labels a criterion's column takes: a drop-down of the cells `listed_in`, or any number in range."""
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
        # Shown beside the selected cell, since the column's name alone does not say which way it runs.
        rule["input_message"] = meaning
    allowed = f"{scale.describe()}, or {NOT_APPLICABLE}" if may_not_apply else scale.describe()
    return rule | {"error_message": f"Give {allowed}."[:255]}


def _rubric_tab(tab: Any, sheet: Sheet, text: Any, bold: Any) -> dict[str, str]:
    """Writes the rubric. Gives, by criterion, the range of cells that lists its labels."""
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
