"""Which answers should people label?"""

import os
from collections.abc import Mapping
from pathlib import Path

from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import answer_hash
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.sheet import is_unfilled_sheet
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.labelling.draw import SampleResult, SheetFile, blind_sheet, draw, for_raters, score_bands
from judgeaudit.labelling.page import is_label_page, write_label_page
from judgeaudit.labelling.sheet_file import SHEET_SUFFIXES, write_sheet
from judgeaudit.loading.labels import Drawn, LabelSources, label_tables
from judgeaudit.loading.selecting import Where, parse_where
from judgeaudit.loading.sources import Sources, load_with_design


def sample_for_labelling(
    scores: TableSource,
    n: int,
    out: str | os.PathLike[str],
    *,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    page: str | os.PathLike[str] | None = None,
    human: LabelSources | None = None,
    stratify: bool = False,
    judge: str | None = None,
    criterion: str | None = None,
    second_rater: float = 0.0,
    where: Where = None,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> SampleResult:
    """Write a blind sheet of n scored answers that have no label yet, and optionally a page to label them on."""
    if n < 1:
        raise InputError(f"--n cannot be {n}. Give the number of answers to label, such as 100.")
    if not 0 <= second_rater <= 1:
        raise InputError(f"--second-rater {second_rater:g} is not between 0 and 1. Give a share, such as 0.3.")
    sheets, pages = _paths(out, SHEET_SUFFIXES, second_rater), _paths(page, (".html", ".htm"), second_rater)
    _protect(sheets, pages, [scores, items, rubric, *label_tables(human)])
    conditions = parse_where(where)
    loaded, labels, earlier = load_with_design(Sources(scores, human, items, rubric, scale, judge, conditions, reading))
    if not len(loaded.ratings):
        raise InputError("There are no scored answers to draw from. Run `judgeaudit score` first.")
    by, bands = _strata(loaded, earlier, stratify, judge, criterion)
    labelled = bands.keys() & set(labels.id)
    if not (ids := draw(bands, labelled, n, seed)):
        raise InputError(f"All {len(bands):,} scored answers have a label already. Score more, or leave --human out.")
    notes = list(loaded.notes)
    if len(ids) < n:
        notes.append(f"Only {len(ids):,} answers were left to draw, so the sheet has them all.")
    if textless := [each for each in ids if answer_hash(loaded.items.get(each)) is None]:
        lack = f"{len(textless):,} of the drawn answers have no text ({quoted(textless)}). Give them with --items."
        if pages:
            raise InputError(f"--page: {lack}")
        notes.append(lack)
    files = []
    for number, sheet in enumerate(
        for_raters(blind_sheet(loaded, ids, conditions, by, bands, seed), second_rater, seed)
    ):
        write_sheet(sheets[number], sheet)
        if pages:
            write_label_page(pages[number], sheet, f"{sheets[number].stem}-filled.csv")
        written = str(pages[number]) if pages else None
        files.append(SheetFile(rater=sheet.rater, rows=len(sheet.rows), sheet=str(sheets[number]), page=written))
    return SampleResult(
        design="stratified" if by else "random",
        judge=by[0] if by else None,
        criterion=by[1] if by else None,
        seed=seed,
        scored=len(bands),
        already_labelled=len(labelled),
        drawn=len(ids),
        files=files,
        notes=notes,
    )


def _paths(given: str | os.PathLike[str] | None, suffixes: tuple[str, ...], second_rater: float) -> list[Path]:
    if given is None:
        return []
    if (path := Path(given)).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the format is unknown. End the name in one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no such folder. Check the path.")
    return [path, path.with_stem(f"{path.stem}-rater2")] if second_rater else [path]


def _protect(sheets: list[Path], pages: list[Path], sources: list[object]) -> None:
    inputs = [each for each in sources if isinstance(each, str | os.PathLike) and Path(each).exists()]
    for path in filter(Path.exists, sheets + pages):
        if any(map(path.samefile, inputs)):
            raise InputError(f"{path}: this is one of the inputs, and is never overwritten. Give another path.")
        if path in sheets and not is_unfilled_sheet(path):
            raise InputError(f"{path}: this holds labels or other work, and is never overwritten. Give another path.")
        if path in pages and not is_label_page(path):
            raise InputError(f"{path}: this is not a labelling page, and is never overwritten. Give another path.")


def _strata(
    scores: Scores, earlier: Drawn, stratify: bool, judge: str | None, criterion: str | None
) -> tuple[tuple[str, str] | None, Mapping[str, int]]:
    """Whose scores make the strata, and each answer's stratum. A random sample has just one."""
    found = None if criterion is None else scores.rubric.find(criterion)
    names = sorted(set(scores.ratings.criterion))
    if criterion is not None and found is None:
        raise InputError(f'--criterion "{criterion}" has no scores here. The criteria are {quoted(names, 12)}.')
    if earlier.by and earlier.strata:
        # What a stratified sample leaves is no longer a fair pool, so a top-up keeps its strata.
        if judge not in (None, earlier.by[0]) or (found and found.name != earlier.by[1]):
            raise InputError(
                f'--human: these labels were stratified by "{earlier.by[0]}" on "{earlier.by[1]}", and a top-up '
                "must be too. Leave --judge and --criterion out."
            )
        scored = set(scores.ratings.id)
        return earlier.by, {item: band for item, band in earlier.strata.items() if item in scored}
    if not stratify:
        if criterion is not None:
            raise InputError("--criterion names the scores to stratify by. Add --stratify, or leave it out.")
        return None, dict.fromkeys(scores.ratings.id, 0)
    if len(judges := scores.ratings.sources) > 1:
        raise InputError(f"--stratify takes one judge's scores. Choose one of {quoted(judges, 30)} with --judge.")
    if found is None and len(names) > 1:
        raise InputError(
            f"--stratify takes one criterion's scores. Choose one of {quoted(names, 12)} with --criterion."
        )
    found = found or scores.rubric.find(names[0])
    if found is None or not (bands := score_bands(scores, judges[0], found)):
        raise InputError(f'--stratify: "{judges[0]}" has no scores on that criterion. It has {quoted(names, 12)}.')
    return (judges[0], found.name), bands
