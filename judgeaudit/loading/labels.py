"""Human labels from one table or several, each with its origin."""

import os
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

import numpy as np

from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.history_cells import JUDGE_COLUMN
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet_key import SheetKey
from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.final_labels import FINAL_RATER, with_finals_marked
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import TableRatings, read_ratings
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import Table, TableSource, UnrecordedDraw
from judgeaudit.loading.origins import Origins
from judgeaudit.stats.estimate import Bools
from judgeaudit.study.designs.base import Design
from judgeaudit.study.labels import Labels

LabelSources: TypeAlias = TableSource | list[str] | list[os.PathLike[str]] | tuple[TableSource, ...]
"""One table, a list of paths, or a tuple of tables."""
_RARE = 0.1


@dataclass(frozen=True)
class LabelFile:
    name: str
    labels: Labels
    keys: list[SheetKey]
    """Of its labelled rows, where it is a sheet."""
    read: TableRatings
    notes: list[str]
    draw: UnrecordedDraw | None = None


def label_tables(human: LabelSources | None) -> list[TableSource]:
    if isinstance(human, list | tuple) and human and not isinstance(human[0], Mapping):
        return cast(list[TableSource], list(human))
    return [] if human is None else [cast(TableSource, human)]


def read_labels(given: Table, scores: Scores, options: ReadOptions, unlike_items: Set[str]) -> LabelFile:
    """`unlike_items` are the ids whose text in --items is not the one that was scored."""
    table, keys = open_sheet(with_finals_marked(given, scores.rubric), scores.rubric)
    if keys and all(key.kind == "sequential" for key in keys):
        options = replace(options, labels={}, missing=())  # the page wrote the scale's own words
    read = read_ratings(table, scores.rubric, options, _scored_0_or_1(scores))
    labelled = set(read.ratings.id)
    _refuse_unread_labels(table, set(read.columns.values()), options, scores.ids - set(table.ids()))
    filled = {row: key for row, key in enumerate(keys) if key.id in labelled}
    origins = Origins(table=table, keys=keys, scores=scores, options=options, unlike_items=unlike_items).of(read)
    labels = Labels(
        read.ratings,
        origins,
        pass_fail=read.pass_fail,
        sequential=any(key.kind == "sequential" for key in filled.values()),
        filters=frozenset(name for key in filled.values() if key.was_drawn for name in key.where),
        passed_over=_passed_over(table, set(read.rows)) if any(key.was_drawn for key in keys) else frozenset(),
    )
    notes = [*read.notes, *_notes_on_pass_fail(table.name, read, scores), *_check_answers(table, filled, scores)]
    notes += _notes_on_edits(table, keys)
    return LabelFile(table.name, labels, list(filled.values()), read, notes, table.draw)


def _notes_on_edits(table: Table, keys: list[SheetKey]) -> list[str]:
    typed = zip(keys, table.texts("score"), strict=False)
    edited = sum(
        key.shows_the_judge and key.reviewed is not None and key.reviewed.label.casefold() != text.casefold()
        for key, text in typed
    )
    note = (
        f"{table.name}: {count(edited, 'label')} changed in sight of the judge's score, which can only raise "
        "agreement. Where the first, blind label is given too, that one counts."
    )
    return [note] if edited else []


def _passed_over(sheet: Table, filled_rows: set[int]) -> frozenset[str]:
    """A sheet is shuffled, so stopping early leaves a fair sample. Skipping rows may not."""
    raters, ids = sheet.texts("rater"), sheet.ids()
    last_filled = {raters[row]: row for row in sorted(filled_rows)}
    blank = (row for row in range(len(ids)) if row not in filled_rows)
    return frozenset(ids[row] for row in blank if row < last_filled.get(raters[row], 0))


def _refuse_unread_labels(table: Table, columns: set[str], options: ReadOptions, unlisted: set[str]) -> None:
    """Labels are seldom split among tabs at random: one may hold the agreed, and another the disputed."""
    theirs = {options.source_column("human", column) for column in columns}
    for tab in table.unread_tabs:
        if theirs <= tab.columns and tab.columns.isdisjoint({"judge", JUDGE_COLUMN}) and (more := tab.ids & unlisted):
            raise InputError(
                f'{table.name}: the tab "{tab.name}" has labels for {count(len(more), "more scored answer")}, and '
                "only one tab is read. Put all the labels on the first tab, or save each tab as a file of its own."
            )


def _scored_0_or_1(scores: Scores) -> set[str]:
    ratings, found = scores.ratings, set()
    for criterion in scores.rubric.criteria:
        if criterion.pass_at is not None:
            own = ratings.value[ratings.criterion == criterion.name]
            if (own > 1).sum() < _RARE * len(own):
                found.add(criterion.name)
    return found


def _notes_on_pass_fail(name: str, read: TableRatings, scores: Scores) -> Iterator[str]:
    for criterion in scores.rubric.criteria:
        if criterion.name in read.pass_fail:
            yield (
                f'{name}: the labels on "{criterion.name}" are pass or fail, so the scores are too '
                f"(a pass is {criterion.pass_at:g} or {'more' if criterion.higher_is_better else 'less'})."
            )


def _check_answers(table: Table, keys: Mapping[int, SheetKey], scores: Scores) -> list[str]:
    now = {
        row: answer_hash(scores.items.get(key.id)) or scores.answer_hash(key.id)
        for row, key in keys.items()
        if key.answer
    }
    if changed := [row for row, answer in now.items() if answer not in (None, keys[row].answer)]:
        rows = ", ".join(str(table.numbers[row]) for row in changed[:30]) + (", ..." if len(changed) > 30 else "")
        raise table.error(
            changed[0],
            f'the answer of "{keys[changed[0]].id}" has changed since it was labelled. Give the items as they were, '
            f"or clear the labels of the changed answers ({len(changed):,} in all; rows {rows}).",
        )
    if unknown := sum(answer is None for answer in now.values()):
        return [f"{table.name}: {unknown:,} labelled answers were not checked for changes. Give them with --items."]
    return []


def merged(files: list[LabelFile], design: Design, rubric: Rubric, options: ReadOptions) -> Labels:
    parts = _without_superseded([file.labels for file in files])
    first_file: dict[tuple[str, str, str], str] = {}
    for file, part in zip(files, parts, strict=True) if len(files) > 1 else ():
        for row in part.ratings.rows():
            if first := first_file.get(label := (row.id, row.criterion, row.source)):
                raise InputError(
                    f'{file.name}: id "{row.id}" already has a label for "{row.criterion}" in {first}. '
                    + (
                        "Keep one final label."
                        if row.source == FINAL_RATER
                        else 'Remove one, or tell the raters apart in a "rater" column.'
                    )
                )
            first_file[label] = file.name
    way_out = next((file.draw.way_out for file in files if file.draw), "")
    return replace(Labels.joined(parts, design, rubric), same_question=options.same_question, way_out=way_out)


def _without_superseded(parts: list[Labels]) -> list[Labels]:
    """A label that is in doubt gives way to a sound one on the same answer."""
    if not any(part.in_doubt.any() for part in parts):
        return parts
    settled = {(row.id, row.criterion) for part in parts for row in part.sound.ratings.rows()}

    def superseded(part: Labels) -> Bools:
        is_settled: Bools = np.array([(row.id, row.criterion) in settled for row in part.ratings.rows()], bool)
        return part.in_doubt & is_settled

    notes = {
        (row.id, row.criterion, row.value): row.explanation
        for part in parts
        for row in part[superseded(part)].of_this_text.ratings.rows()
        if row.explanation
    }
    return [_with_notes(part[~superseded(part)], notes) for part in parts]


def _with_notes(labels: Labels, notes: Mapping[tuple[str, str, float], str]) -> Labels:
    """A reason that was written for the same label in sight of the judge moves no figure, and can teach a prompt."""
    both = ((row.explanation, notes.get((row.id, row.criterion, row.value), "")) for row in labels.ratings.rows())
    joined = np.array([" ".join(dict.fromkeys(filter(None, own))) for own in both], dtype=object)
    return replace(labels, ratings=replace(labels.ratings, explanation=joined))
