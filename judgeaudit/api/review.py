"""Lists the answers on which a judge and the people disagree."""

from collections.abc import Iterable
from itertools import chain, compress, filterfalse, zip_longest

from pydantic import PrivateAttr

from judgeaudit.advice import Option
from judgeaudit.api.arguments import input_files, settings_of, sources_of
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import PATTERN_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.unjudged import evidence_to_label, refuse_without_scores
from judgeaudit.labelling.failure_notes import failure_notes
from judgeaudit.labelling.review import (
    REVIEW,
    Review,
    ReviewedCriterion,
    ReviewRow,
    Selection,
    conflicts_of,
    disagreements_of,
    review_table,
    rows_of_notes,
    totals_apart,
    write_review,
)
from judgeaudit.labelling.review_patterns import every_panel, patterns_as_audited, subject_of
from judgeaudit.options.commands import ReviewOptions
from judgeaudit.options.groups import Half
from judgeaudit.options.spec import takes
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.outputs.writer import Destination
from judgeaudit.report.document import Document
from judgeaudit.report.documents.labelling import review_document
from judgeaudit.report.reportable import Reportable, Row
from judgeaudit.stats.estimate import Confidence


class ReviewResult(Review, Reportable):
    """What `review_labels` returns. `to_rows` gives the disagreements, as the sheet has them.

    Where the rubric has a total, the table "totals" has the answers whose totals are far apart.

    Attributes:
        split: The half that they are from, or "all".
        criteria: For each judge and criterion, how many answers or checks were `labelled` there, and how many
            `disagreements`.
        patterns: The audit's patterns, each with its `number`, its `text` and the `ids` that are listed in it.
        failure_notes: With `notes`, or before any judge has run, the raters' notes on failures, in `listed`. `to_rows`
            then gives those.
        out: The sheet, if one was written.
        notes: What was left out or assumed in reading the inputs.
    """

    _rows: list[ReviewRow] = PrivateAttr([])
    _totals: list[ReviewRow] = PrivateAttr([])

    def _tables(self) -> dict[str, Iterable[Row]]:
        if self.failure_notes:
            return {"notes": self._rows, "totals": []}
        return {"disagreements": self._rows, "totals": self._totals}

    def _document(self, command: str | None) -> Document:
        return review_document(self, self._rows, self._totals)


@takes(ReviewOptions)
def review_labels(options: ReviewOptions) -> ReviewResult:
    """List the answers on which a judge and the people disagree, the most telling first.

    Each has its question and texts, the judge's score and explanation, and the raters' labels and notes. Its "pattern"
    is the one that an audit of the same files puts it in. A label that is edited there is not blind: an audit goes by
    the first one. With `notes`, or before any judge has run, it lists the raters' notes on failures instead.

    Returns:
        A `ReviewResult`, with the number of `disagreements` in each of its `criteria`.

    Raises:
        InputError: A file cannot be read or written, or no answer of that half has both a score and a label.

    Example:
        >>> review_labels([{"id": "q1", "score": "pass"}], [{"id": "q1", "score": "fail"}], split="all").criteria
        [ReviewedCriterion(judge='judge', criterion='score', labelled=1, disagreements=1)]
    """
    raters, out = options.raters, options.out
    _refuse_clashes(options)
    sheet = None if out is None else table_destination(out, REVIEW, input_files(options), options.force)
    split = options.split or ("all" if raters else "tune")
    half = None if split == "all" else split
    settings = settings_of(options, split=half, raters="each", confidence=Confidence(seed=options.seed))
    evidence = evidence_to_label(sources_of(options), settings)
    refuse_without_scores(evidence, options, "raters", "pattern", "by_pattern", "judge")
    if options.notes or evidence.scores.unjudged:
        return _notes_on_failures(evidence, options.criterion, half, sheet)
    everything = [panel for panel in every_panel(evidence, Purpose.REVIEW) if panel.labelled]
    panels = [panel for panel in everything if not panel.formula]
    if not panels:
        among = f" of the {half} half" if half else ""
        why = evidence.notes_on(evidence.left_out(Purpose.REVIEW)) or [f"Label more, or give {Option('split', 'all')}."]
        raise InputError(" ".join([f"No answer{among} has both a score and a label.", *why]))
    chosen = _on_criterion(panels if raters else everything, evidence.scores.rubric, options.criterion)
    if raters:
        chosen = list({panel.criterion.name: panel for panel in chosen}.values())
    selections = [Selection()] * len(chosen) if raters else _selections(evidence, chosen, options)

    def rows_of(panel: Panel, selection: Selection) -> Iterable[ReviewRow]:
        if not (panel.formula and (total := evidence.scores.rubric.total)):
            return conflicts_of(panel) if raters else disagreements_of(panel, selection)
        parts = [each for each in panels if each.criterion.name in total.parts and each.judge.name == panel.judge.name]
        return totals_apart(panel, parts, selection)

    found = [list(rows_of(*each)) for each in zip(chosen, selections, strict=True)]
    is_total = [panel.formula is not None for panel in chosen]
    rows = review_table(_in_order([own for own, skip in zip(found, is_total, strict=True) if not skip], options))
    totals = _in_order(list(compress(found, is_total)), options)
    if sheet and rows:
        write_review(sheet, rows)
    result = ReviewResult(
        split=split,
        raters=raters,
        criteria=[
            ReviewedCriterion(
                judge=None if raters else panel.judge.name,
                criterion=panel.criterion.name,
                labelled=len(panel.all_labels if raters else panel.labelled),
                disagreements=len(own),
            )
            for panel, own in zip(chosen, found, strict=True)
        ],
        patterns=[each for panel, own in zip(chosen, selections, strict=True) for each in own.summaries(panel)],
        by_pattern=options.by_pattern,
        pattern=options.pattern,
        out=str(sheet.path) if sheet and rows else None,
        notes=[*(sheet.notes_if_not_written() if sheet and not rows else []), *evidence.notes(Purpose.REVIEW)],
    )
    result._rows, result._totals = rows, totals
    return result


def _refuse_clashes(options: ReviewOptions) -> None:
    if options.human is None:
        raise InputError(f"Give the labels to review as {Option('human')}.")
    if options.raters and options.notes:
        raise InputError(f"{Option('raters')} and {Option('notes')} list different things. Choose one.")
    if (options.raters or options.notes) and (options.pattern or options.by_pattern):
        mode = Option("raters" if options.raters else "notes")
        given = Option("pattern" if options.pattern else "by_pattern")
        raise InputError(f"{mode} shows nothing of the judge, so it has no patterns. Leave {given} out.")


def _notes_on_failures(
    evidence: Evidence, name: str | None, half: Half | None, sheet: Destination | None
) -> ReviewResult:
    scores, labels = evidence.scores, evidence.labels(Purpose.NOTES)
    if name is not None:
        if (criterion := scores.rubric.find(name)) is None:
            names = [each.name for each in scores.rubric.criteria]
            raise InputError(f"{Option('criterion', name)} is not in the rubric. Choose one of {quoted(names, 12)}.")
        labels = labels.where("criterion", {criterion.name})
    found = failure_notes(scores, labels, half and evidence.ids_in(half))
    rows = review_table(list(rows_of_notes(found, scores)))
    if sheet and rows:
        write_review(sheet, rows)
    result = ReviewResult(
        split=half or "all",
        criteria=[],
        failure_notes=found,
        out=str(sheet.path) if sheet and rows else None,
        notes=[*(sheet.notes_if_not_written() if sheet and not rows else []), *evidence.notes(Purpose.NOTES)],
    )
    result._rows = rows
    return result


def _on_criterion(panels: list[Panel], rubric: Rubric, name: str | None) -> list[Panel]:
    if name is None:
        return panels
    found = rubric.find_or_total(name)
    if not (kept := [panel for panel in panels if found and panel.criterion.name == found.name]):
        names = list(dict.fromkeys(panel.criterion.name for panel in panels))
        raise InputError(
            f"{Option('criterion', name)} has no labelled answers here. Choose one of {quoted(names, 12)}."
        )
    return kept


def _selections(evidence: Evidence, panels: list[Panel], options: ReviewOptions) -> list[Selection]:
    """Return what to list of each panel. Refuses the number of a pattern that none has."""
    patterns = patterns_as_audited(evidence, None if options.split == "all" else options.split, panels)
    if options.pattern and options.pattern > (most := max(map(len, patterns.values()))):
        found = f"only {count(most, 'pattern')}" if most else "no pattern"
        raise InputError(
            f"{Option('pattern', options.pattern)}: an audit of these files finds {found} for a judge and criterion. "
            f"Give the {Option('items')}, {Option('where')} and {Option('split')} that the audit had, or leave it out."
        )
    return [Selection(patterns[subject_of(panel)], options.pattern) for panel in panels]


def _in_order(lists: list[list[ReviewRow]], options: ReviewOptions) -> list[ReviewRow]:
    """Join the panels' rows in turns, so that the top has the most telling of each, or else pattern by pattern."""
    in_turns = [row for row in chain(*zip_longest(*lists)) if row]
    if not options.by_pattern:
        return in_turns

    def first_pattern(row: ReviewRow) -> str:
        return row[PATTERN_COLUMN].partition("\n")[0]

    in_patterns = (row for own in lists for row in sorted(filter(first_pattern, own), key=first_pattern))
    return [*in_patterns, *filterfalse(first_pattern, in_turns)]
