"""Draws answers for people to label."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from pydantic import PrivateAttr

from judgeaudit.advice import Command, Option
from judgeaudit.api.arguments import input_files, settings_of, sources_of
from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.judge import StratifiedBy
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import Sheet
from judgeaudit.errors import InputError
from judgeaudit.evidence.designs import Design
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.growth import Pool
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.selecting import ids_matching
from judgeaudit.evidence.unjudged import evidence_to_label, refuse_without_scores
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.labelling.blind_sheet import blind_sheet, notes_on_sheet_limits, sheets_for_raters
from judgeaudit.labelling.draw import (
    draw,
    draw_cases,
    order_of_the_draw,
    require_a_fair_pool,
    strata_to_draw_from,
    undecided_answers,
)
from judgeaudit.labelling.extending import EarlierSheet, read_earlier_sheet, with_earlier_work
from judgeaudit.labelling.least_liked import Ranking, ranking_of
from judgeaudit.labelling.result import Sampling
from judgeaudit.labelling.second_labels import second_sheet
from judgeaudit.labelling.sheet_file import Destinations, destinations, sheet_as_dicts, write_sheets
from judgeaudit.options.commands import SampleOptions
from judgeaudit.options.spec import takes
from judgeaudit.report.document import Document
from judgeaudit.report.documents.labelling import sample_document
from judgeaudit.report.reportable import Reportable, Row


class SampleResult(Sampling, Reportable):
    """What `sample_for_labelling` returns. `to_rows` has the table "sheet" and, with a second rater, "rater2".

    Attributes:
        design: "random", "stratified" or, for what a judge left to people or likes least, "handpicked".
        scored: How many answers there were to draw from, of which `already_labelled` were skipped.
        drawn: How many are on the sheet.
        cases: How many whole cases they make up, in a paired draw.
        checks: How many checks they have, where the rubric has a checklist. The sheet has a row for each.
        least_liked: With `lowest`, the ids that were drawn, from the least liked on. `examples` quotes the first.
        files: For each rater, the `sheet` and any `page` that were written.
        notes: What was left out or assumed, and what the sheet cannot show.
    """

    _sheets: list[Sheet] = PrivateAttr([])

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {name: sheet_as_dicts(sheet) for name, sheet in zip(("sheet", "rater2"), self._sheets, strict=False)}

    def _document(self, command: str | None) -> Document:
        return sample_document(self)


@takes(SampleOptions)
def sample_for_labelling(options: SampleOptions) -> SampleResult:
    """Write a blind sheet of answers that have no label yet, for people to label. No judge need have run.

    The sheet shows neither the judge's scores nor the systems' names. It records how it was drawn and what was asked,
    so the filled sheet can be given as `human` with no further word.

    Returns:
        A `SampleResult`, with the `files` written, the number `drawn`, the `design` and, if paired, the `cases`.

    Raises:
        InputError: A file cannot be read, nothing is left to draw, or writing would destroy a file.
    """
    _refuse_clashes(options)
    n, seed, split, extend = options.n, options.seed, options.split, options.extend
    paths = destinations(
        options.out,
        options.page,
        bool(options.second_rater),
        inputs=[*input_files(options), extend],
        force=options.force,
    )
    sources, settings = sources_of(options), settings_of(options)
    evidence = evidence_to_label(sources, settings)
    refuse_without_scores(evidence, options, "stratify", "abstained", "disputed", "lowest", "criterion", "judge")
    if options.disputed:
        return _second_labels(evidence, options, paths)
    loaded = evidence.scores
    earlier = (
        EarlierSheet("", {}, None)
        if extend is None
        else read_earlier_sheet(extend, loaded, options.reading or ReadOptions())
    )
    if extend is not None and earlier.has_labels:
        evidence = evidence_to_label(replace(sources, human=(*label_tables(options.human), extend)), settings)
    loaded, labels = evidence.scores, evidence.labels(Purpose.DECIDE)
    if not loaded.asked_ids:
        raise InputError(f"There are no scored answers to draw from. Run {Command('score')} first.")
    with_any_label = labels.ids
    ranking = ranking_of(evidence, options.criterion) if options.lowest else None
    if not (options.abstained or ranking):
        require_a_fair_pool(labels.design, "sample")
        # To skip the answers that were labelled as the least liked would leave a pool of the better ones.
        labels = labels[~labels.lowest]
    by, bands = _pool(loaded, labels.design, options, ranking)
    frame = {each: bands[each] for each in evidence.ids_in(split) & bands.keys()} if split else bands
    labelled = frame.keys() & labels.ids
    same_question = bool(options.reading and options.reading.same_question)
    edited = earlier.with_edited_checks(loaded, same_question)
    added = earlier.lacks(loaded)
    # A sheet that was drawn before the judge ran may have answers that it has not scored.
    is_plain = not (by or ranking or options.abstained)
    drawable = bands.keys() | ids_matching(loaded.items, loaded.filter) if is_plain else bands
    _check_extension(earlier, drawable, n, has_edits=bool(edited or added))
    if options.paired:
        cases, on_the_draw = draw_cases(loaded, labels, n, seed)
        ids = [each for case in cases for each in case]
    elif ranking:
        new = ranking.lowest(labelled.union(earlier.rows), n - len(earlier.rows), seed)
        cases, ids = [], _at_least_one([*earlier.rows, *new], frame)
        on_the_draw = [*ranking.notes, *ranking.notes_on(ids, labelled), *_notes_on_too_few(ids, n)]
    else:
        banded = loaded.rubric.find_or_total(by.criterion) if by else None
        new = draw(frame, labelled.union(earlier.rows), n - len(earlier.rows), seed, banded)
        cases, ids = [], _at_least_one([*earlier.rows, *new], frame)
        on_the_draw = _notes_on_too_few(ids, n)
    if not ranking and (again := len(with_any_label.intersection(ids) - labels.ids)):
        on_the_draw.append(
            f"It has {count(again, 'answer')} with a label from a sheet of the least liked. Label those again, at best "
            "by another rater, since a draw without them would not be random."
        )
    notes = [
        *evidence.notes(Purpose.DECIDE),
        *on_the_draw,
        *_notes_on_missing_texts(loaded, ids, has_page=bool(paths.pages)),
    ]

    pool, order = Pool(loaded, with_any_label, [seed]), order_of_the_draw(seed, options.paired)
    sheet = blind_sheet(
        loaded,
        ids,
        where=dict(sources.where),
        by=by,
        bands=bands,
        seed=seed,
        paired=options.paired,
        routed=options.abstained,
        lowest=options.lowest,
        places={} if ranking or options.abstained else {each: pool.place(each, order) for each in ids},
    )
    if earlier.rows:
        sheet = replace(with_earlier_work(sheet, earlier.rows, same_question), rater=earlier.rater)
        notes.append(f"It starts with the {earlier.size} of {earlier.name}, and takes that sheet's place.")
    if added:
        notes.append(f"Its earlier rows are blank on {quoted(added)}, which is new, so label those first.")
    if edited:
        notes.append(
            f"The checklists of {count(len(edited), 'answer')} ({quoted(edited)}) have been edited since. Their new "
            "and reworded checks are blank, so label those first."
        )
    notes += notes_on_sheet_limits(
        sheet, [loaded.items[each] for each in ids if each in loaded.items], bool(paths.pages)
    )
    sheets = sheets_for_raters(sheet, options.second_rater, seed, [len(case) for case in cases])
    files = write_sheets(sheets, paths) if paths.sheets else []
    by_judge, by_criterion = by or (
        (ranking.panel.judge.name, ranking.panel.criterion.name) if ranking else (None, None)
    )
    result = SampleResult(
        design="stratified" if by else "handpicked" if options.abstained or ranking else "random",
        lowest=options.lowest,
        least_liked=ids if ranking else [],
        examples=ranking.quotes(ids) if ranking else [],
        abstained=options.abstained,
        before_a_judge=bool(loaded.unjudged),
        judge=by_judge,
        criterion=by_criterion,
        seed=seed,
        scored=len(frame),
        already_labelled=len(labelled - earlier.rows.keys()),
        drawn=len(ids),
        files=files,
        notes=notes,
        cases=len(cases) if options.paired else None,
        checks=sum(len(row.checks) for row in sheet.rows) or None,
    )
    result._sheets = sheets
    return result


def _pool(
    scores: Scores, earlier: Design, options: SampleOptions, ranking: Ranking | None
) -> tuple[StratifiedBy | None, Mapping[str, int]]:
    """Return whose scores make the strata, if any do, and the stratum of each answer that may be drawn."""
    if ranking:
        return None, dict.fromkeys(ranking.liking, 0)
    strata = strata_to_draw_from(scores, earlier, options.stratify, options.judge, options.criterion)
    return (None, undecided_answers(scores)) if options.abstained else strata


def _second_labels(evidence: Evidence, options: SampleOptions, paths: Destinations) -> SampleResult:
    for name in ("stratify", "paired", "abstained", "lowest", "extend", "second_rater", "criterion"):
        if (value := getattr(options, name)) is not None and (name == "extend" or value):
            raise InputError(f"{Option('disputed')} chooses its own answers. Leave {Option(name)} out.")
    scores, (sheet, ids, pool, notes) = evidence.scores, second_sheet(evidence, options.n, options.seed)
    notes += _notes_on_missing_texts(scores, ids, has_page=bool(paths.pages))
    notes += notes_on_sheet_limits(
        sheet, [scores.items[each] for each in ids if each in scores.items], bool(paths.pages)
    )
    result = SampleResult(
        design="handpicked",
        disputed=True,
        judge=None,
        criterion=None,
        seed=options.seed,
        scored=pool,
        already_labelled=0,
        drawn=len(ids),
        files=write_sheets([sheet], paths) if paths.sheets else [],
        notes=[*scores.notes, *notes],
        checks=sum(len(row.checks) for row in sheet.rows) or None,
    )
    result._sheets = [sheet]
    return result


def _refuse_clashes(options: SampleOptions) -> None:
    paired, stratify = Option("paired"), Option("stratify")
    if options.page and not options.out:
        raise InputError(f"{Option('page')} is written beside a sheet. Give {Option('out')} too.")
    if options.paired and options.stratify:
        raise InputError(f"{paired} draws whole cases, and {stratify} single answers by their score. Choose one.")
    if options.extend is not None and (options.paired or options.second_rater):
        raise InputError(
            f"{Option('extend')} adds single answers for one rater. "
            f"Leave it out, and give that sheet as {Option('human')}."
        )
    if options.paired and options.split:
        raise InputError(f"{paired} draws whole cases, which {Option('split')} may cut in two. Choose one.")
    for name in ("paired", "stratify", "abstained") if options.lowest else ():
        if getattr(options, name):
            raise InputError(f"{Option('lowest')} chooses its own answers. Leave {Option(name)} out.")
    if options.abstained and (options.paired or options.stratify):
        raise InputError(
            f"{Option('abstained')} takes what the judge left to people. Leave {paired} and {stratify} out."
        )


def _check_extension(earlier: EarlierSheet, drawable: Collection[str], n: int, has_edits: bool) -> None:
    if gone := [each for each in earlier.rows if each not in drawable]:
        raise InputError(f"{Option('extend')}: {earlier.name} has answers that can't be drawn here ({quoted(gone)}).")
    if n < len(earlier.rows) or (n == len(earlier.rows) and not has_edits):
        raise InputError(f"{Option('n')} counts the {earlier.size} of {earlier.name} too. Give a larger one.")


def _notes_on_too_few(ids: list[str], n: int) -> list[str]:
    return [f"Only {len(ids):,} answers were left to draw, so the sheet has them all."] if len(ids) < n else []


def _at_least_one(ids: list[str], frame: Collection[str]) -> list[str]:
    if not ids:
        raise InputError(
            f"All {len(frame):,} answers have a label already. Score more, or leave {Option('human')} out."
        )
    return ids


def _notes_on_missing_texts(scores: Scores, ids: list[str], has_page: bool) -> list[str]:
    """Return a note on drawn answers with no text, which a rater can look up by id. A page refuses them."""
    if not (textless := [each for each in ids if answer_hash(scores.items.get(each)) is None]):
        return []
    lack = (
        f"{len(textless):,} of the drawn answers have no text ({quoted(textless)}). Give them with {Option('items')}."
    )
    if has_page:
        raise InputError(f"{Option('page')}: {lack}")
    return [lack]
