"""Where a sample's sheets and pages go, without destroying anything that is there."""

import os
from pathlib import Path
from typing import NamedTuple

from judgeaudit.core.sheet import Sheet
from judgeaudit.errors import InputError
from judgeaudit.labelling.page import PAGE, write_label_page
from judgeaudit.labelling.result import SheetFile
from judgeaudit.labelling.sheet_file import SHEET, SHEET_SUFFIXES, write_sheet
from judgeaudit.outputs.writer import Destination

_PAGE_SUFFIXES = (".html", ".htm")


class Destinations(NamedTuple):
    """A path for each rater."""

    sheets: list[Destination]
    pages: list[Destination]
    """Empty where no page was asked for."""


def destinations(
    out: str | os.PathLike[str] | None,
    page: str | os.PathLike[str] | None,
    two_raters: bool,
    inputs: list[object],
    force: bool,
) -> Destinations:
    return Destinations(
        sheets=[Destination(path, SHEET, inputs, force) for path in _paths(out, SHEET_SUFFIXES, two_raters)],
        pages=[Destination(path, PAGE, inputs, force) for path in _paths(page, _PAGE_SUFFIXES, two_raters)],
    )


def write_sheets(sheets: list[Sheet], to: Destinations) -> list[SheetFile]:
    files = []
    for rater, (sheet, destination) in enumerate(zip(sheets, to.sheets, strict=True)):
        write_sheet(destination, sheet)
        path = destination.path
        page = to.pages[rater] if to.pages else None
        if page:
            write_label_page(page, sheet, f"{path.stem}-filled.csv")
        files.append(
            SheetFile(rater=sheet.rater, rows=len(sheet.rows), sheet=str(path), page=str(page.path) if page else None)
        )
    return files


def _paths(given: str | os.PathLike[str] | None, suffixes: tuple[str, ...], two_raters: bool) -> list[Path]:
    if given is None:
        return []
    if (path := Path(given)).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(suffixes)}.")
    return [path, path.with_stem(f"{path.stem}-rater2")] if two_raters else [path]
