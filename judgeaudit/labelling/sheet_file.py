"""Writes a labelling sheet, as a plain table or as a workbook laid out for the job."""

from pathlib import Path
from typing import Any

from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.sheet import KEY_COLUMN, TEXT_COLUMNS, Sheet, text_header
from judgeaudit.outputs.table_file import whole_or_nothing, write_table, write_text
from judgeaudit.outputs.text import printable

SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")

# A cell holds 32,767 UTF-16 units.
_CELL_UNITS = 32_000


def write_sheet(path: Path, sheet: Sheet) -> None:
    taken = set(map(name_key, sheet.criteria))
    # Beside a criterion of its name a text column stands even if empty, so that labels are never taken for text.
    texts = [name for name in TEXT_COLUMNS if name in taken or any(name in row.texts for row in sheet.rows)]
    rater = {"rater": sheet.rater} if sheet.rater else {}
    header = ["id", *(text_header(name, taken) for name in texts), *sheet.criteria, *rater, KEY_COLUMN]
    blank = [""] * len(sheet.criteria)
    rows = [
        [_cell(row.shown_id), *(_cell(row.texts.get(name, "")) for name in texts), *blank, *rater.values(), row.key]
        for row in sheet.rows
    ]
    if path.suffix.lower() != ".xlsx":
        write_table(path, header, rows)
        return
    with whole_or_nothing(path) as draft:
        _workbook(draft, sheet, header, rows, len(texts))


def choices(criterion: Criterion) -> list[tuple[str, str]]:
    """Each label with its meaning: all of them, or on a continuous scale those that the rubric describes."""
    scale = criterion.scale
    labels = scale.reply_schema().get("enum") or criterion.rising_levels
    return [(str(label), criterion.levels.get(str(label), "")) for label in labels]


def _cell(text: str) -> str:
    text = printable(text)
    kept = text.encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
    return text if kept == text else f"{kept} [... cut: {len(text) - len(kept):,} more characters]"


def _workbook(path: Path, sheet: Sheet, header: list[str], rows: list[list[str]], texts: int) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file) as book:
        wrapped = {"text_wrap": True, "valign": "top", "num_format": "@"}
        text, bold = book.add_format(wrapped), book.add_format(wrapped | {"bold": True, "bottom": 1})
        key = book.add_format({"valign": "top", "num_format": "@", "font_color": "#999999", "align": "fill"})
        entry = {"valign": "top", "align": "center", "bg_color": "#FFF6D6", "border": 1, "border_color": "#CCCCCC"}
        number, word = book.add_format(entry), book.add_format(entry | {"num_format": "@"})
        entries = [number if criterion.scale.numeric else word for criterion in sheet.criteria.values()]
        styles = [text] * (1 + texts) + entries + [text] * bool(sheet.rater) + [key]
        labels = book.add_worksheet("Labels")
        labels.freeze_panes(1, 0)
        for column, (name, style) in enumerate(zip(header, styles, strict=True)):
            labels.set_column(column, column, min(60, 130 // texts) if 0 < column <= texts else max(14, len(name) + 2))
            write_text(labels, 0, column, name, bold)
            for line, row in enumerate(rows, 1):
                write_text(labels, line, column, row[column], style)
        rules = _rubric_tab(book.add_worksheet("Rubric"), sheet, text, bold)
        for column, rule in enumerate(rules, 1 + texts):
            labels.data_validation(1, column, len(rows), column, rule)


def _rubric_tab(tab: Any, sheet: Sheet, text: Any, bold: Any) -> list[dict[str, object]]:
    """Writes the rubric, and gives each criterion's rule for valid labels. Its drop-down lists cells of this tab."""
    lines = [(sheet.rubric.name, sheet.rubric.instructions or "", bold), ("", "", text)]
    rules: list[dict[str, object]] = []
    for criterion in sheet.criteria.values():
        scale, levels = criterion.scale, choices(criterion)
        lines.append((criterion.name, f"{criterion.question} ({scale.describe()})", bold))
        rule: dict[str, object] = {
            "validate": "list",
            "source": f"=Rubric!$A${len(lines) + 1}:$A${len(lines) + len(levels)}",
        }
        if scale.values is None:
            rule = {
                "validate": "decimal",
                "criteria": "between",
                "minimum": scale.bounds[0],
                "maximum": scale.bounds[1],
            }
        rules.append(rule | {"error_message": f"Give {scale.describe()}."[:255]})
        lines += [*((label, meaning, text) for label, meaning in levels), ("", "", text)]
    tab.set_column(0, 0, 24)
    tab.set_column(1, 1, 100)
    numbers = {label for each in sheet.criteria.values() if each.scale.numeric for label, _ in choices(each)}
    for line, (name, meaning, style) in enumerate(lines):
        if name in numbers and style is text:
            tab.write_number(line, 0, float(name), style)
        else:
            write_text(tab, line, 0, _cell(name), style)
        write_text(tab, line, 1, _cell(meaning), style)
    return rules
