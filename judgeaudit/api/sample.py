"""Which answers should people label?"""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from pydantic import PrivateAttr

from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Sheet
from judgeaudit.core.split import Half
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.selecting import Where, parse_where
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.labelling.blind_sheet import blind_sheet, for_raters, what_a_sheet_lacks
from judgeaudit.labelling.destinations import destinations, write_sheets
from judgeaudit.labelling.draw import draw, draw_cases, left_to_people, strata_to_draw_from
from judgeaudit.labelling.extending import EarlierSheet, read_earlier_sheet, with_earlier_work
from judgeaudit.labelling.result import Sampling
from judgeaudit.labelling.sheet_file import sheet_as_dicts
from judgeaudit.report.document import Document
from judgeaudit.report.documents.labelling import sample_document
from judgeaudit.report.reportable import Reportable, Row


class SampleResult(Sampling, Reportable):
    """What `sample_for_labelling` returns. `to_rows` has the table "sheet" and, with a second rater, "rater2".

    Attributes:
        design: "random", "stratified" or, for what a judge left to people, "handpicked".
        scored: How many answers there were to draw from, of which `already_labelled` were skipped.
        drawn: How many are on the sheet.
        cases: How many whole cases they make up, in a paired draw.
        files: For each rater, the `sheet` and any `page` that were written.
        notes: What was left out or assumed, and what the sheet cannot show.
    """

    _sheets: list[Sheet] = PrivateAttr([])

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {name: sheet_as_dicts(sheet) for name, sheet in zip(("sheet", "rater2"), self._sheets, strict=False)}

    def _document(self, command: str | None) -> Document:
        return sample_document(self)


def sample_for_labelling(
    scores: TableSource,
    n: int,
    out: str | os.PathLike[str] | None = None,
    *,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    page: str | os.PathLike[str] | None = None,
    human: LabelSources | None = None,
    extend: TableSource | None = None,
    stratify: bool = False,
    paired: bool = False,
    abstained: bool = False,
    judge: str | None = None,
    criterion: str | None = None,
    second_rater: float = 0.0,
    where: Where = None,
    split: Half | None = None,
    force: bool = False,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> SampleResult:
    """Write a blind sheet of scored answers that have no label yet, for people to label.

    The sheet shows neither the judge's scores nor the systems' names. It records how it was drawn and what was asked,
    so the filled sheet can be given as `human` with no further word.

    Args:
        scores: A run file, a table of scores, or an export of a tool such as promptfoo, Inspect or MLflow. A table is
            a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts or a data frame, with the columns `id` and
            `score`.
        n: How many answers to draw.
        out: The sheet to write: .csv, .tsv or .xlsx. One that holds labels is never overwritten. Default: none is
            written, and the result's `to_rows()` gives it.
        items: A table of the answers, with `id` and `output`, and optionally `input`, `group`, `system` and `case`. A
            run file has its own.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        page: Also write this .html file, on which the same answers can be labelled in a browser.
        human: The labels in hand. Their answers are not drawn again, and their strata are kept.
        extend: An earlier sheet, or its page's download. The new one starts with its rows, labels and notes, and `n`
            counts those too. Give the flags that it was drawn with.
        stratify: Draw evenly from each band of the judge's score, and not at random.
        paired: Draw whole cases, with every system's answer to each, for `compare_systems`. `n` still counts answers,
            and is rounded down to whole cases. Cases that `human` covers in part are completed first.
        abstained: Draw only from the answers that the judge left to people, or failed on, for `merge_decisions`. The
            sheet records that it is no random sample.
        judge: Whose scores to draw from and stratify by, where there are several judges.
        criterion: Which scores to stratify by, where there are several criteria.
        second_rater: The share of the sheet to put on a second one too, for another rater.
        where: Use only the items with these values, as `{"topic": ["a", "b"]}` or "topic=a,b".
        split: Draw only from the "tune" half of the answers, or the "test" half. Default: both.
        force: Also replace a file whose kind can't be told. Labels, rubrics and run files are never replaced.
        seed: The same seed draws the same answers.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        A `SampleResult`, with the `files` written, the number `drawn`, the `design` and, if paired, the `cases`.

    Raises:
        InputError: A file cannot be read, nothing is left to draw, or writing would destroy a file.
    """
    if n < 1:
        raise InputError(f"--n cannot be {n}. Give the number of answers to label, such as 100.")
    if not 0 <= second_rater <= 1:
        raise InputError(f"--second-rater {second_rater:g} is not between 0 and 1. Give a share, such as 0.3.")
    if page and not out:
        raise InputError("--page is written beside a sheet. Give --out too.")
    _refuse_clashes(
        paired=paired,
        stratify=stratify,
        abstained=abstained,
        split=bool(split),
        extend=extend is not None,
        second_rater=bool(second_rater),
    )
    paths = destinations(
        out, page, bool(second_rater), inputs=[scores, items, rubric, extend, *label_tables(human)], force=force
    )
    conditions = parse_where(where)
    sources = Sources(
        scores,
        human=human,
        items=items,
        rubric=rubric,
        scale=scale,
        judges=judge,
        where=conditions,
        reading=reading,
    )
    settings = Settings(split=split)
    evidence = build_evidence(sources, settings)
    loaded = evidence.scores
    earlier = (
        EarlierSheet("", {}, None) if extend is None else read_earlier_sheet(extend, loaded, reading or ReadOptions())
    )
    if extend is not None and earlier.has_labels:
        evidence = build_evidence(replace(sources, human=(*label_tables(human), extend)), settings)
    loaded, labels = evidence.scores, evidence.labels(Purpose.DECIDE)
    if not len(loaded.ratings):
        raise InputError("There are no scored answers to draw from. Run `judgeaudit score` first.")
    by, bands = strata_to_draw_from(loaded, labels.design, stratify, judge, criterion)
    if abstained:
        by, bands = None, left_to_people(loaded)
    frame = {each: bands[each] for each in evidence.ids_in(split) & bands.keys()} if split else bands
    labelled = frame.keys() & labels.ids
    _check_extension(earlier, bands, n)
    if paired:
        cases, on_the_draw = draw_cases(loaded, labels, n, seed)
        ids = [each for case in cases for each in case]
    else:
        cases, ids = [], _draw_answers(frame, labelled, list(earlier.rows), n, seed)
        on_the_draw = (
            [f"Only {len(ids):,} answers were left to draw, so the sheet has them all."] if len(ids) < n else []
        )
    notes = [*loaded.notes, *on_the_draw, *_on_missing_texts(loaded, ids, has_page=bool(paths.pages))]

    sheet = blind_sheet(loaded, ids, where=conditions, by=by, bands=bands, seed=seed, paired=paired, routed=abstained)
    if earlier.rows:
        sheet = replace(with_earlier_work(sheet, earlier.rows), rater=earlier.rater)
        notes.append(f"It starts with the {len(earlier.rows):,} rows of {earlier.name}, and takes that sheet's place.")
    notes += what_a_sheet_lacks(sheet, [loaded.items[each] for each in ids if each in loaded.items], bool(paths.pages))
    sheets = for_raters(sheet, second_rater, seed, [len(case) for case in cases])
    files = write_sheets(sheets, paths) if paths.sheets else []
    by_judge, by_criterion = by or (None, None)
    result = SampleResult(
        design="stratified" if by else "handpicked" if abstained else "random",
        abstained=abstained,
        judge=by_judge,
        criterion=by_criterion,
        seed=seed,
        scored=len(frame),
        already_labelled=len(labelled - earlier.rows.keys()),
        drawn=len(ids),
        files=files,
        notes=notes,
        cases=len(cases) if paired else None,
    )
    result._sheets = sheets
    return result


def _refuse_clashes(
    *, paired: bool, stratify: bool, abstained: bool, split: bool, extend: bool, second_rater: bool
) -> None:
    if paired and stratify:
        raise InputError("--paired draws whole cases, and --stratify single answers by their score. Choose one.")
    if extend and (paired or second_rater):
        raise InputError("--extend adds single answers for one rater. Leave it out, and give that sheet as --human.")
    if paired and split:
        raise InputError("--paired draws whole cases, which --split may cut in two. Choose one.")
    if abstained and (paired or stratify):
        raise InputError("--abstained takes what the judge left to people. Leave --paired and --stratify out.")


def _check_extension(earlier: EarlierSheet, drawable: Collection[str], n: int) -> None:
    if gone := [each for each in earlier.rows if each not in drawable]:
        raise InputError(f"--extend: {earlier.name} has answers that can't be drawn here ({quoted(gone)}).")
    if n <= len(earlier.rows):
        raise InputError(f"--n counts the {len(earlier.rows):,} rows of {earlier.name} too. Give a larger one.")


def _draw_answers(frame: Mapping[str, int], labelled: set[str], earlier: list[str], n: int, seed: int) -> list[str]:
    """Those of the `earlier` sheet, and then new ones, up to n in all."""
    if not (ids := [*earlier, *draw(frame, labelled.union(earlier), n - len(earlier), seed)]):
        raise InputError(f"All {len(frame):,} scored answers have a label already. Score more, or leave --human out.")
    return ids


def _on_missing_texts(scores: Scores, ids: list[str], has_page: bool) -> list[str]:
    """A sheet's rater can look an answer up by its id. On a page there would be nothing to label."""
    if not (textless := [each for each in ids if answer_hash(scores.items.get(each)) is None]):
        return []
    lack = f"{len(textless):,} of the drawn answers have no text ({quoted(textless)}). Give them with --items."
    if has_page:
        raise InputError(f"--page: {lack}")
    return [lack]
