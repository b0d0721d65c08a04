"""Lays out for review the answers on which a judge and people disagree, or on which the raters do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import multimode
from typing import Any, Literal, NamedTuple

import numpy as np

from judgeaudit.audit.checks.examples import most_telling_errors
from judgeaudit.audit.checks.raters import in_conflict
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.checklist import CHECK_COLUMN, Check
from judgeaudit.core.content import as_plain_text
from judgeaudit.core.digest import digest
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.question import Question
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import CHECK_TEXT_COLUMN, KEY_COLUMN, PATTERN_COLUMN, AsReviewed, SheetKey
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.inputs.label_columns import FINAL, FINAL_COLUMN
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.failure_notes import FailureNotes
from judgeaudit.labelling.review_patterns import NumberedPattern
from judgeaudit.labelling.sheet_file import fit_to_cell, text_styles
from judgeaudit.outputs.table_file import new_workbook, write_table, write_text
from judgeaudit.outputs.users_work import read_lone_table
from judgeaudit.outputs.writer import Destination, OutputKind

ReviewRow = dict[str, str]

_COLUMNS = (
    *("id", "criterion", CHECK_COLUMN, "judge", PATTERN_COLUMN, "question", *SHOWN_COLUMNS, CHECK_TEXT_COLUMN),
    *("judge_score", "judge_explanation", "labels", "notes"),
    *("score", "note", "rater", "blind", FINAL_COLUMN, KEY_COLUMN),
)
_EDITABLE_COLUMNS = ("labels", "notes", "score", "note")
"""A reviewer may type in these columns, so a change to any of them marks the file as someone's work."""
_OPTIONAL_COLUMNS = (*SHOWN_COLUMNS, "question")
"""These columns are left out where no row has any text in them."""
_WIDE_COLUMNS = (*SHOWN_COLUMNS, CHECK_TEXT_COLUMN, PATTERN_COLUMN, "judge_explanation", "notes")


class ReviewedCriterion(Section):
    judge: str | None
    criterion: str
    labelled: int
    """This counts answers or, on a checklist, checks."""
    disagreements: int
    """This counts disagreements with the judge or, in a review of the raters, among them."""


class ReviewedPattern(Section):
    judge: str
    criterion: str
    number: int
    """This is its place among the patterns of that judge and criterion in the audit, from 1."""
    text: str
    ids: list[str]
    """These answers of the review are in it."""
    mistakes: int
    """The audit counts this many mistakes in it, of which `listed` are in the half that is reviewed."""
    listed: int


class Review(Section):
    schema_version: Literal[1] = 1
    split: Literal["tune", "test", "all"]
    raters: bool = False
    criteria: list[ReviewedCriterion]
    out: str | None
    notes: list[str]
    patterns: list[ReviewedPattern] = []
    by_pattern: bool = False
    pattern: int | None = None
    """Only the mistakes in the pattern of this number are listed and counted."""
    failure_notes: FailureNotes | None = None
    """Where the raters' notes are listed in place of disagreements, these are they."""


class Selection(NamedTuple):
    """Which of one panel's disagreements to list, and in what order."""

    patterns: Sequence[NumberedPattern] = ()
    only: int | None = None
    """If it is given, only the mistakes in the pattern of this number are listed."""

    def of(self, panel: Panel) -> Iterator[tuple[int, str]]:
        """Yield each one's position among the labelled answers and its patterns, the most telling first."""
        labelled, within = panel.labelled, defaultdict[int, list[NumberedPattern]](list)
        places = np.cumsum(labelled.items) - 1
        for pattern in self.patterns:
            for position in filter(labelled.items.__getitem__, pattern.mistakes):
                within[int(places[position])].append(pattern)
        for answer in dict.fromkeys([*most_telling_errors(labelled, panel.criterion).tolist(), *within]):
            own = [each for each in within[answer] if self.only in (None, each.number)]
            if own or self.only is None:
                yield answer, "\n".join(each.cell for each in own)

    def summaries(self, panel: Panel) -> Iterator[ReviewedPattern]:
        for pattern in (each for each in self.patterns if self.only in (None, each.number)):
            listed = list(filter(panel.labelled.items.__getitem__, pattern.mistakes))
            yield ReviewedPattern(
                judge=panel.judge.name,
                criterion=panel.criterion.name,
                number=pattern.number,
                text=pattern.text,
                ids=list(dict.fromkeys(panel.catalog.ids[position] for position in listed)),
                mistakes=len(pattern.mistakes),
                listed=len(listed),
            )


def disagreements_of(panel: Panel, selection: Selection) -> Iterator[ReviewRow]:
    """Yield a row for each answer or check on which the judge and raters disagree, the most telling first."""
    if not (labelled := panel.labelled):
        return
    scored, positions = panel.as_scored, np.flatnonzero(labelled.items)
    for answer, patterns in selection.of(panel):
        subject = _Subject(panel, positions[answer])
        judged = scored.judgments.ratings[(scored.judgments.item == positions[answer]) & ~scored.judgments.no_score]
        label = _consensus(subject.words(labelled.raters.value[labelled.raters.item == answer]))
        row = {
            **_as_labelled(subject, labelled, answer),
            "judge": panel.judge.name,
            PATTERN_COLUMN: patterns,
            "judge_score": ", ".join(_Subject(scored, positions[answer]).words(judged.value)),
            "judge_explanation": "\n".join(dict.fromkeys(filter(None, judged.explanation))),
            "score": label,
            "rater": f"review of {panel.judge.name}",
            "blind": "no",
        }
        yield row | {KEY_COLUMN: _key(subject, AsReviewed(label, _digest_of_cells(row))).encode()}


def conflicts_of(panel: Panel) -> Iterator[ReviewRow]:
    """Yield a row for each answer on which the raters disagree. No row, nor their order, depends on the judge."""
    labelled, criterion = panel.all_labels, panel.criterion
    positions, conflicts = np.flatnonzero(labelled.items), dict[str, list[int]]()
    for answer in np.flatnonzero(in_conflict(labelled.raters, criterion)).tolist():
        conflicts.setdefault(panel.catalog.ids[positions[answer]], []).append(answer)
    for answer in (each for item_id in shuffled(conflicts, 0, "conflicts") for each in conflicts[item_id]):
        subject = _Subject(panel, positions[answer])
        row = {**_as_labelled(subject, labelled, answer), "score": "", FINAL_COLUMN: FINAL}
        key = _key(subject, AsReviewed("", _digest_of_cells(row)))
        yield row | {KEY_COLUMN: key._replace(kind="conflict").encode()}


def rows_of_notes(notes: FailureNotes, scores: Scores) -> Iterator[ReviewRow]:
    """Yield a row for each note, with its answer's texts in full. It has no "score", and so is never read as labels."""
    for each in notes.listed:
        item = scores.items.get(each.id) or Item(id=each.id)
        texts = {name: as_plain_text(item.shown_to_people(name, scores.rubric.columns_shown)) for name in SHOWN_COLUMNS}
        row = {"id": each.id, **texts, "labels": "\n".join(each.labels), "notes": each.note, "rater": each.rater}
        key = SheetKey(each.id, answer_hash(item), {}, None, reviewed=AsReviewed("", _digest_of_cells(row)))
        yield row | {KEY_COLUMN: key.encode()}


def totals_apart(total: Panel, parts: Sequence[Panel], selection: Selection) -> Iterator[ReviewRow]:
    """Yield the answers whose totals are far apart, with each part that differs. Nobody can relabel such a row.

    `parts` are the same judge's panels on the criteria that the total is made from.
    """
    if not (labelled := total.labelled):
        return
    ids, differing = total.catalog.ids_of(labelled.items), defaultdict[str, list[str]](list)
    for panel in (each for each in parts if each.labelled):
        own, positions = panel.labelled, np.flatnonzero(panel.labelled.items)
        for answer in range(len(own)):
            judge, people = (votes.value[votes.item == answer] for votes in (own.judge, own.raters))
            if set(judge) != set(people):
                subject = _Subject(panel, positions[answer])
                said = (", ".join(subject.words(values)) for values in (judge, people))
                differing[subject.item.id].append("{}: judge {}; people {}".format(subject.name, *said))
    for answer, patterns in selection.of(total):
        yield {
            "id": ids[answer],
            "judge": total.judge.name,
            PATTERN_COLUMN: patterns,
            "judge_total": f"{labelled.judge.means[answer]:.2f}",
            "people_total": f"{labelled.human.means[answer]:.2f}",
            "parts": "\n".join(differing[ids[answer]]),
        }


class _Subject(NamedTuple):
    """The answer, or the check of one, at a position in a panel."""

    panel: Panel
    position: int

    @property
    def item(self) -> Item:
        return self.panel.catalog.item(self.position) or Item(id=self.panel.catalog.ids[self.position])

    @property
    def check(self) -> Check | None:
        return self.panel.catalog.check(self.position)

    @property
    def criterion(self) -> Criterion:
        """Return the criterion as it was asked."""
        return self.panel.history.criterion if self.check else self.panel.as_scored.criterion

    @property
    def name(self) -> str:
        return f"{self.criterion.name}, check {self.check.id}" if self.check else self.criterion.name

    def words(self, values: Iterable[float]) -> list[str]:
        """Return the panel's values as a rater gives them. It holds passes, and a fault passes if it is unmet."""
        if (check := self.check) is None:
            return list(map(self.panel.criterion.scale.label, values))
        return [self.criterion.scale.label(1 - value if check.is_fault else value) for value in values]


def _as_labelled(subject: _Subject, labelled: Labelled, answer: int) -> ReviewRow:
    """Return what the raters saw and what they said. `answer` is the subject's position among the labelled ones."""
    own, item, criterion, check = labelled.raters.item == answer, subject.item, subject.criterion, subject.check
    raters = labelled.rater_names[own].tolist()
    return {
        "id": item.id,
        "criterion": criterion.name,
        "question": criterion.question if Question.of(criterion) else "",
        **{column: as_plain_text(item.shown_to_people(column, criterion.shows)) for column in SHOWN_COLUMNS},
        **({CHECK_COLUMN: check.id, CHECK_TEXT_COLUMN: check.text or ""} if check else {}),
        "labels": _by_rater(raters, subject.words(labelled.raters.value[own])),
        "notes": _by_rater(raters, labelled.notes[own].tolist()),
    }


def _by_rater(raters: list[str], texts: list[str]) -> str:
    return "\n".join(
        f"{rater}: {text}" if len(raters) > 1 else text for rater, text in zip(raters, texts, strict=True) if text
    )


def _consensus(labels: list[str]) -> str:
    """Return the commonest label, or an empty string where several are equally common."""
    return commonest[0] if len(commonest := multimode(labels)) == 1 else ""


def _key(subject: _Subject, reviewed: AsReviewed) -> SheetKey:
    item, criterion = subject.item, subject.criterion
    question = Question.of(criterion)
    questions = {name_key(criterion.name): question} if question else {}
    return SheetKey(
        id=item.id,
        answer=answer_hash(item),
        where={},
        stratum=None,
        questions=questions,
        input=input_hash(item),
        reviewed=reviewed,
    ).for_check(subject.check)


def _digest_of_cells(row: ReviewRow) -> str:
    """Hash the cells that a reviewer may type in. Spacing is ignored, since a file's format may change it."""
    return digest(["".join(fit_to_cell(row.get(name, "")).split()) for name in _EDITABLE_COLUMNS])


def review_table(rows: list[ReviewRow]) -> list[ReviewRow]:
    """Give all rows the same columns: with an empty `note` for the reviewer, and without the texts that no row has."""
    given = {name for row in rows for name, cell in row.items() if cell or name not in _OPTIONAL_COLUMNS}
    header = [name for name in _COLUMNS if name in given or name == "note"]
    return [{name: row.get(name, "") for name in header} for row in rows]


def write_review(to: Destination, table: list[ReviewRow]) -> None:
    header, rows = list(table[0]), [list(map(fit_to_cell, row.values())) for row in table]
    if to.path.suffix.lower() != ".xlsx":
        write_table(to, header, rows)
        return
    with new_workbook(to) as book:
        _fill_workbook(book, header, rows)


def _fill_workbook(book: Any, header: list[str], rows: list[list[str]]) -> None:
    styles = text_styles(book)
    tab = book.add_worksheet("Disagreements" if "score" in header else "Notes")
    tab.freeze_panes(1, 1)
    for column, name in enumerate(header):
        tab.set_column(column, column, 42 if name in _WIDE_COLUMNS else 24 if name in ("question", "note") else 13)
        write_text(tab, 0, column, name, styles.heading)
        style = styles.aside if name in ("rater", "blind", FINAL_COLUMN, KEY_COLUMN) else styles.plain
        for line, row in enumerate(rows, 1):
            write_text(tab, line, column, row[column], style)


def _is_untouched_review(path: Path) -> bool:
    table = read_lone_table(path)
    if table is None or not {KEY_COLUMN, "labels"} <= table.columns.keys() <= set(_COLUMNS):
        return False
    try:
        as_written = [SheetKey.decode(text).reviewed for text in table.texts(KEY_COLUMN)]
    except ValueError:
        return False
    columns = {name: table.texts(name) for name in table.columns}
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    if set(table.texts(FINAL_COLUMN)) - {"", FINAL}:
        return False
    return all(own and own.cells == _digest_of_cells(row) for own, row in zip(as_written, rows, strict=True))


REVIEW = OutputKind("a review", _is_untouched_review)
