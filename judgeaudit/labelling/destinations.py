"""Where a sample's sheets and pages go, without destroying anything that is there."""

import os
from pathlib import Path
from typing import NamedTuple

from judgeaudit.core.sheet import Sheet
from judgeaudit.errors import InputError
from judgeaudit.inputs.sheet import is_unfilled_sheet
from judgeaudit.labelling.draw import SheetFile
from judgeaudit.labelling.page import is_label_page, write_label_page
from judgeaudit.labelling.sheet_file import SHEET_SUFFIXES, write_sheet

_PAGE_SUFFIXES = (".html", ".htm")


class Destinations(NamedTuple):
    """A path for each rater."""

    sheets: list[Path]
    pages: list[Path]
    """Empty where no page was asked for."""


def destinations(
    out: str | os.PathLike[str], page: str | os.PathLike[str] | None, two_raters: bool, inputs: list[object]
) -> Destinations:
    found = Destinations(_paths(out, SHEET_SUFFIXES, two_raters), _paths(page, _PAGE_SUFFIXES, two_raters))
    _protect(found.sheets, found.pages, inputs)
    return found


def write_sheets(sheets: list[Sheet], to: Destinations) -> list[SheetFile]:
    files = []
    for rater, (sheet, path) in enumerate(zip(sheets, to.sheets, strict=True)):
        write_sheet(path, sheet)
        page = to.pages[rater] if to.pages else None
        if page:
            write_label_page(page, sheet, f"{path.stem}-filled.csv")
        files.append(
            SheetFile(rater=sheet.rater, rows=len(sheet.rows), sheet=str(path), page=str(page) if page else None)
        )
    return files


def _paths(given: str | os.PathLike[str] | None, suffixes: tuple[str, ...], two_raters: bool) -> list[Path]:
    if given is None:
        return []
    if (path := Path(given)).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no such folder. Check the path.")
    return [path, path.with_stem(f"{path.stem}-rater2")] if two_raters else [path]


def _protect(sheets: list[Path], pages: list[Path], sources: list[object]) -> None:
    inputs = [each for each in sources if isinstance(each, str | os.PathLike) and Path(each).exists()]
    for path in filter(Path.exists, sheets + pages):
        if any(map(path.samefile, inputs)):
            raise InputError(f"{path}: this is one of the inputs, and is never overwritten. Give another path.")
        if path in sheets and not is_unfilled_sheet(path):
            raise InputError(f"{path}: this holds labels or other work, and is never overwritten. Give another path.")
        if path in pages and not is_label_page(path):
            raise InputError(f"{path}: this is not a labelling page, and is never overwritten. Give another path.")
