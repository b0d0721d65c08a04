"""Reads human labels from one table or several, and works out how each one came about."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from judgeaudit.advice import Option
from judgeaudit.core.answer_record import answer_hash, steps_hash
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.history_cells import JUDGE_COLUMN
from judgeaudit.core.item import ANSWER_COLUMNS, Item
from judgeaudit.core.question import Question
from judgeaudit.core.ratings import FINAL_RATER
from judgeaudit.core.rubric import Rubric, name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import ASKED_COLUMN, UNSAVED_STEM, SheetKey, opaque_name
from judgeaudit.errors import InputError
from judgeaudit.evidence.check_ids import on_known_checks
from judgeaudit.evidence.designs import Design
from judgeaudit.evidence.labels import LabelOrigin, Labels, telling_names
from judgeaudit.evidence.shown_checks import CheckNow, is_outdated, on_checks_as_shown
from judgeaudit.inputs.column_hints import HUMAN_COLUMN_NAME, JUDGE_COLUMN_NAME
from judgeaudit.inputs.label_columns import FINAL, FINAL_COLUMN, open_sheet, with_finals_marked
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import BLIND_COLUMN, TableRatings, label_detail, read_ratings
from judgeaudit.inputs.table import Table, TableSource, UnrecordedDraw
from judgeaudit.stats.estimate import Bools

_TEXT_COLUMNS = ("input", *ANSWER_COLUMNS)
_MIN_TRUNCATED_LETTERS = 150
"""A copy of at least this many letters may be the start of a text that a spreadsheet cut short."""
_RARE_SHARE = 0.1
LabelSources: TypeAlias = TableSource | list[str] | list[os.PathLike[str]] | tuple[TableSource, ...]
"""One table, a list of paths, or a tuple of tables."""


@dataclass(frozen=True)
class LabelFile:
    """The labels of one table, with all that was learned in reading it."""

    name: str
    labels: Labels
    keys: list[SheetKey]
    """The keys of its labelled rows, if it is a sheet."""
    read: TableRatings
    notes: list[str]
    draw: UnrecordedDraw | None = None
    """What is assumed about the draw, if the labels are from a platform that does not record it."""
    is_unsaved: bool = False
    """The table is the download of what a served page could not save, so its labels may have been given again."""
    all_keys: Sequence[SheetKey] = ()
    """The keys of all its rows, labelled or not."""


def label_tables(human: LabelSources | None) -> list[TableSource]:
    if isinstance(human, list | tuple) and human and not isinstance(human[0], Mapping):
        return cast(list[TableSource], list(human))
    return [] if human is None else [cast(TableSource, human)]


def read_labels(given: Table, scores: Scores, options: ReadOptions, unlike_items: Set[str]) -> LabelFile:
    """Read one table's labels, and find their origins.

    `unlike_items` holds the ids whose text in the given items is not the text that was scored.
    """
    table, keys = open_sheet(with_finals_marked(given, scores.rubric), scores.rubric, options)
    if any(key.compared and key.id not in scores.ids for key in keys):  # as in the download of a comparison's page
        ids = {opaque_name(each): each for each in scores.ids}
        keys = [key._replace(id=ids.get(key.id, key.id)) for key in keys]
        table = replace(table, columns=table.columns | {"id": [key.id for key in keys]})
    if keys and all(key.kind == "sequential" for key in keys):
        options = replace(options, labels={}, missing=())  # the page wrote the scale's own words
    read = read_ratings(table, scores.rubric, options, _scored_0_or_1(scores))
    read, matches = on_checks_as_shown(read, keys, scores)
    read = on_known_checks(read, table, scores, is_sheet=bool(keys))
    labelled = set(read.ratings.id)
    _refuse_unread_labels(table, set(read.columns.values()), options, scores.ids - set(table.ids()))
    filled = {row: key for row, key in enumerate(keys) if key.id in labelled}
    origins = _OriginFinder(
        table=table,
        keys=keys,
        matches=matches,
        scores=scores,
        options=options,
        unlike_items=unlike_items,
    ).of(read)
    labels = Labels(
        read.ratings,
        origins,
        pass_fail=read.pass_fail,
        sequential=any(key.kind == "sequential" for key in filled.values()),
        filters=frozenset(name for key in filled.values() if key.was_drawn for name in key.where),
        passed_over=_passed_over(table, keys, read, scores) if any(key.was_drawn for key in keys) else frozenset(),
    )
    notes = [*read.notes, *_notes_on_pass_fail(table.name, read, scores), *_check_answers(table, filled, scores)]
    notes += _notes_on_edits(table, keys)
    is_download = "criterion" not in table.columns or Path(table.name).name.startswith(UNSAVED_STEM)
    is_unsaved = labels.sequential and is_download
    return LabelFile(table.name, labels, list(filled.values()), read, notes, table.draw, is_unsaved, keys)


def _scored_0_or_1(scores: Scores) -> set[str]:
    """Return the criteria with a pass mark on which the judge seldom gives more than 1."""
    ratings, found = scores.ratings, set()
    for criterion in scores.rubric.criteria:
        if criterion.pass_at is not None:
            own = ratings.value[ratings.criterion == criterion.name]
            if (own > 1).sum() < _RARE_SHARE * len(own):
                found.add(criterion.name)
    return found


def _refuse_unread_labels(table: Table, columns: set[str], options: ReadOptions, unlisted: set[str]) -> None:
    """Refuse a workbook that has labels for more of the scored answers on a tab that is not read.

    Labels are seldom split among tabs at random: one may hold the agreed answers, and another the disputed ones.
    """
    theirs = {options.source_column("human", column) for column in columns}
    for tab in table.unread_tabs:
        if theirs <= tab.columns and tab.columns.isdisjoint({"judge", JUDGE_COLUMN}) and (more := tab.ids & unlisted):
            raise InputError(
                f'{table.name}: the tab "{tab.name}" has labels for {count(len(more), "more scored answer")}, and '
                "only one tab is read. Put all the labels on the first tab, or save each tab as a file of its own."
            )


def _passed_over(sheet: Table, keys: list[SheetKey], read: TableRatings, scores: Scores) -> frozenset[str]:
    """Return the ids that a rater left blank, on any criterion, before labelling a later row.

    A sheet is shuffled, so stopping early leaves a fair sample, but skipping rows may not.
    """
    raters, ids = sheet.texts("rater"), sheet.ids()
    asked = sheet.texts(ASKED_COLUMN if "criterion" in sheet.columns else "")
    filled_in: dict[str, set[int]] = {}
    for row, criterion in zip(read.rows, read.ratings.criterion, strict=True):
        if keys[row].kind != "lowest":  # such rows may have been pasted in among the drawn ones
            filled_in.setdefault(read.columns[criterion], set()).add(row)
    # A label that an edit to its check has voided was not passed over.
    typed = sheet.texts("score")
    rows = [row for row, key in enumerate(keys) if asked[row].casefold() != "false" and not is_outdated(key, scores)]
    on_others = [bool(name) and not scores.rubric.find(name) for name in sheet.texts("criterion")]
    rows = [row for row in rows if keys[row].kind != "lowest" and not on_others[row]]
    of_checks = {read.columns.get(each.name) for each in scores.rubric.criteria if each.scale.per_check}
    passed_over: set[str] = set()
    for column, filled in filled_in.items():
        last_filled = {raters[row]: row for row in sorted(filled)}
        blank = [row for row in rows if row not in filled and not (keys[row].check and typed[row])]
        if "criterion" not in sheet.columns and column not in of_checks:  # any one of an answer's rows may hold it
            done = {(raters[row], ids[row]) for row in filled}
            blank = [row for row in blank if not (keys[row].check and (raters[row], ids[row]) in done)]
        passed_over.update(ids[row] for row in blank if row < last_filled.get(raters[row], 0))
    return frozenset(passed_over)


def _notes_on_pass_fail(name: str, read: TableRatings, scores: Scores) -> Iterator[str]:
    for criterion in scores.rubric.criteria:
        if criterion.name in read.pass_fail:
            yield (
                f'{name}: the labels on "{criterion.name}" are pass or fail, so the scores are too '
                f"(a pass is {criterion.pass_at:g} or {'more' if criterion.higher_is_better else 'less'})."
            )


def _check_answers(table: Table, keys: Mapping[int, SheetKey], scores: Scores) -> list[str]:
    """Refuse a sheet whose answers have changed since it was drawn, and note any that can't be checked."""
    now = {
        row: answer_hash(scores.items.get(key.id)) or scores.answer_hash(key.id)
        for row, key in keys.items()
        if key.answer
    }
    if changed := [row for row, answer in now.items() if answer not in (None, keys[row].answer)]:
        rows = ", ".join(str(table.numbers[row]) for row in changed[:30]) + (", ..." if len(changed) > 30 else "")
        answers = len({keys[row].id for row in changed})
        raise table.error(
            changed[0],
            f'the answer of "{keys[changed[0]].id}" has changed since it was labelled. Give the items as they were, '
            f"or clear the labels of the changed answers ({answers:,} in all; rows {rows}).",
        )
    if unknown := len({keys[row].id for row, answer in now.items() if answer is None}):
        unchecked = f"{unknown:,} labelled answers were not checked for changes"
        return [f"{table.name}: {unchecked}. Give them with {Option('items')}."]
    return []


def _notes_on_edits(table: Table, keys: list[SheetKey]) -> list[str]:
    """Say how many labels on a review sheet were changed in sight of the judge's score."""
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


@dataclass(frozen=True, kw_only=True)
class _OriginFinder:
    """Works out the `LabelOrigin` of each label in one table."""

    table: Table
    keys: list[SheetKey]
    """A sheet has a key for each row. Any other table has none."""
    matches: Mapping[tuple[int, str], CheckNow]
    scores: Scores
    options: ReadOptions
    unlike_items: Set[str]

    def of(self, read: TableRatings) -> NDArray[Any]:
        """Return a `LabelOrigin` for each rating."""
        blind, other_answer = self._blind(read), self._of_other_answers()
        final = [cell == FINAL for cell in label_detail(self.table, FINAL_COLUMN, self.scores.rubric)]
        asked_otherwise = cache(self._judge_was_asked_otherwise)
        shared = cache(LabelOrigin)  # a file has few different origins

        def origin(row: int, item_id: str, criterion: str, check: str) -> LabelOrigin:
            key, question = self.keys[row] if self.keys else None, self._question(row, criterion)
            return shared(
                question=question,
                blind=blind[row] and not (key and key.shows_the_judge),
                routed=key is not None and (key.routed or key.kind == "conflict"),
                other_question=not self.options.same_question and asked_otherwise(criterion, question),
                other_wording=not self.options.same_question and self._is_reworded(row, item_id, criterion, check),
                other_answer=other_answer[row] and not self.options.same_answers,
                final=final[row],
                second=key is not None and key.kind == "second",
                lowest=key is not None and key.kind == "lowest",
            )

        rated = read.ratings
        return np.fromiter(map(origin, read.rows, rated.id, rated.criterion, rated.check), object, len(read.rows))

    def _is_reworded(self, row: int, item_id: str, criterion: str, check: str) -> bool:
        """Say whether the rater may have seen another wording of the check. A sheet's key knows best."""
        if (match := self.matches.get((row, criterion))) and match.is_reworded is not None:
            return match.is_reworded
        return (item_id, check) in self.scores.reworded_checks

    def _question(self, row: int, criterion: str) -> Question | None:
        if not self.keys:
            return None
        questions = self.keys[row].questions
        # A bare "score" column is read as whatever the criterion is now called.
        if "score" in self.table.columns and len(questions) == 1:
            return next(iter(questions.values()))
        return questions.get(name_key(criterion))

    def _judge_was_asked_otherwise(self, criterion: str, question: Question | None) -> bool:
        if question is None:
            return False
        if self.scores.unjudged and (found := self.scores.rubric.find(criterion)) and (stated := Question.of(found)):
            return not question.is_same_as(stated)
        histories = (self.scores.judge(name).recorded(criterion) for name in self.scores.judge_names)
        return any(not question.is_same_as(asked) for history in histories for asked in history.questions)

    def _blind(self, read: TableRatings) -> list[bool]:
        """Return, for each row, whether it was labelled without sight of the judge's score.

        A rater with the judge's name is not blind. Nor is a row of the judge's own table, unless it says that it is.
        """
        said = map(cache(Binary().find), label_detail(self.table, BLIND_COLUMN, self.scores.rubric))
        by_default = not self._is_the_judges_table(read)
        judges = telling_names(self.scores.judge_names)
        return [
            rater.casefold() not in judges and (by_default if cell is None else bool(cell))
            for cell, rater in zip(said, self.table.texts("rater"), strict=True)
        ]

    def _is_the_judges_table(self, read: TableRatings) -> bool:
        """Return whether the labels were typed into the judge's table, over the scores that they began as."""
        columns = self.table.columns
        if any(self.options.source_column("human", column) != column for column in read.columns.values()):
            return False
        names_the_judge = "judge" in columns and set(self.table.names("judge")) <= set(self.scores.judge_names)
        return JUDGE_COLUMN in columns or (names_the_judge and "rater" not in columns)

    def _of_other_answers(self) -> list[bool]:
        """Return, for each row, whether the rater may have seen another answer than the one that was scored.

        A sheet's key records which text it showed, and another table may hold a copy of the text.
        """
        columns = [name for name in _TEXT_COLUMNS if name in self.table.columns and not self.scores.rubric.find(name)]
        copies = {name: self.table.texts(name) for name in columns}

        def is_other(row: int, item_id: str) -> bool:
            if item_id in self.unlike_items:
                return True
            item = self.scores.items.get(item_id)
            if self.keys and self.keys[row].answer:
                if item and self.keys[row].showed_only_text(item):
                    return steps_hash(item) is not None
                return len({self.keys[row].input, self.scores.input_hash(item_id)} - {None}) > 1
            if not copies:
                return item_id in self.scores.replaced
            alike = {name: _is_copy_of(texts[row], item, name) for name, texts in copies.items()}
            if answer_hash(item) is None and (scored := self.scores.answer_hash(item_id)):
                # An export has only the answer's hash, so a copy that is not exact needs the items to confirm it.
                copy = {name: texts[row] for name, texts in copies.items() if name in ANSWER_COLUMNS and texts[row]}
                alike |= dict.fromkeys(copy, answer_hash(Item.model_validate({"id": item_id} | copy)) == scored)
            if False in alike.values():
                return True
            shows_the_answer = any(alike.get(name) for name in ANSWER_COLUMNS)
            return item_id in self.scores.replaced and not shows_the_answer

        return [is_other(row, item_id) for row, item_id in enumerate(self.table.ids())]


def _is_copy_of(cell: str, item: Item | None, column: str) -> bool | None:
    """Return whether a cell is a copy of the item's column, or None if either is unknown.

    A trace may be copied as it was logged, as it is shown, or as its final message alone.
    """
    if item is None or column not in item.contents:
        return _is_copy(cell, getattr(item, column, None))
    forms = getattr(item, column), item.text(column), item.final_message(column)
    return any(_is_copy(cell, form) for form in forms) or _is_copy(cell, getattr(item, column))


def _is_copy(cell: str, text: object) -> bool | None:
    """Return whether a cell is a copy of the text, or None if either is unknown.

    Spacing, punctuation and the end of a long text may be lost in a spreadsheet, so they do not count.
    """
    if not (cell and isinstance(text, str)):
        return None
    copy, original = _letters(cell), _letters(text)
    if parse_number(cell) is not None and parse_number(cell) == parse_number(text.strip()):
        return True
    was_cut = cell.endswith(("...", "…")) or len(copy) >= _MIN_TRUNCATED_LETTERS
    return copy == original or (was_cut and original.startswith(copy))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def merge_label_files(files: list[LabelFile], design: Design, rubric: Rubric, options: ReadOptions) -> Labels:
    """Join the labels of several files. Refuses if two of them hold the same rater's label of one answer."""
    parts = _without_superseded(_without_lowest_given_again(_without_labels_given_again(files).parts))
    first_file: dict[tuple[str, ...], str] = {}
    for file, part in zip(files, parts, strict=True) if len(files) > 1 else ():
        for row in part.ratings.rows():
            if first := first_file.get(label := (*row.subject, row.source)):
                raise InputError(
                    f'{file.name}: id "{row.id}" already has a label for "{row.criterion}" in {first}. '
                    + (
                        "Keep one final label."
                        if row.source == FINAL_RATER
                        else 'Remove one, or tell the raters apart in a "rater" column.'
                    )
                )
            first_file[label] = file.name
    remedy = next((file.draw.remedy for file in files if file.draw), "")
    labels = Labels.joined(parts, design, rubric).with_lowest_followed
    return replace(labels, same_question=options.same_question, remedy=remedy)


def _without_lowest_given_again(parts: list[Labels]) -> list[Labels]:
    """Drop each label from a sheet of the least liked answers whose rater has labelled that answer in a draw too.

    A random draw does not skip those answers, so this is no mistake of the user's.
    """
    if not any(part.lowest.any() for part in parts):
        return parts
    slots = [[(*row.subject, row.source) for row in part.ratings.rows()] for part in parts]
    drawn = {slot for part, own in zip(parts, slots, strict=True) for slot in compress(own, ~part.lowest)}
    again = (np.array([slot in drawn for slot in own], bool) for own in slots)
    return [part[~(part.lowest & is_again)] for part, is_again in zip(parts, again, strict=True)]


class _GivenOnce(NamedTuple):
    parts: list[Labels]
    notes: list[str]


def _without_labels_given_again(files: list[LabelFile]) -> _GivenOnce:
    """Return each file's labels, without the unsaved ones that the same rater has in another file too."""
    parts, notes = [file.labels for file in files], list[str]()
    if not any(file.is_unsaved for file in files):
        return _GivenOnce(parts, notes)
    given: dict[tuple[str, str, str, str], str] = {}
    for number in sorted(range(len(files)), key=lambda number: files[number].is_unsaved):
        file = files[number]
        own = {(*row.subject, row.source.casefold()): f"{row.status} {row.value}" for row in file.labels.ratings.rows()}
        if file.is_unsaved:
            slots = ((*row.subject, row.source.casefold()) for row in file.labels.ratings.rows())
            parts[number] = file.labels[np.array([slot not in given for slot in slots], bool)]
            if differing := sorted({slot[0] for slot, label in own.items() if given.get(slot, label) != label}):
                notes.append(
                    f"{file.name}: its rater has another label for {count(len(differing), 'answer')} "
                    f"({quoted(differing)}). The saved label counts, or else the one in the file that was given first."
                )
        given = own | given
    return _GivenOnce(parts, notes)


def notes_on_unsaved_labels(files: list[LabelFile]) -> list[str]:
    return _without_labels_given_again(files).notes


def _without_superseded(parts: list[Labels]) -> list[Labels]:
    """Drop each label of unfit origin whose answer also has an eligible label."""
    if not any(part.has_unfit_origin.any() for part in parts):
        return parts
    settled = {row.subject for part in parts for row in part.with_fit_origin.ratings.rows()}

    def superseded(part: Labels) -> Bools:
        is_settled: Bools = np.array([row.subject in settled for row in part.ratings.rows()], bool)
        return part.has_unfit_origin & is_settled

    notes = {
        (*row.subject, row.value): row.explanation
        for part in parts
        for row in part[superseded(part)].of_this_text.ratings.rows()
        if row.explanation
    }
    return [_with_explanations(part[~superseded(part)], notes) for part in parts]


def _with_explanations(labels: Labels, notes: Mapping[tuple[str, str, str, float], str]) -> Labels:
    """Add to each label the explanation of a superseded label that has the same value.

    An explanation that was written in sight of the judge moves no figure, and can still help to tune a prompt.
    """
    both = ((row.explanation, notes.get((*row.subject, row.value), "")) for row in labels.ratings.rows())
    joined = np.array([" ".join(dict.fromkeys(filter(None, own))) for own in both], dtype=object)
    return replace(labels, ratings=replace(labels.ratings, explanation=joined))


def is_same_source(first: object, second: object) -> bool:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return Path(first).exists() and Path(second).exists() and Path(first).samefile(second)
    return first is second


def refuse_shared_columns(
    name: str, scores: Mapping[str, str], labels: Mapping[str, str], options: ReadOptions
) -> None:
    """Refuse scores and labels that were read from the same column of the table called `name`.

    `scores` and `labels` give each criterion's column.
    """
    shared = [
        column
        for criterion, column in labels.items()
        if criterion in scores
        and options.source_column("scores", scores[criterion]) == options.source_column("human", column)
    ]
    if not shared:
        return
    theirs = [options.source_column("human", column) for column in shared]
    raise InputError(
        f"{name}: the scores and the labels are the same column ({quoted(sorted(set(theirs)), 6)}), so the judge "
        f"would be compared with itself. Give {Option('human')} another file, or say which column is whose: "
        f"{_columns_hint(shared, theirs)}"
    )


def _columns_hint(ours: list[str], theirs: list[str]) -> str:
    """Say how to tell the columns apart. The option is written out only where their names leave no doubt."""
    by_judge = [name for name in theirs if JUDGE_COLUMN_NAME.search(name) and not HUMAN_COLUMN_NAME.search(name)]
    by_people = [name for name in theirs if HUMAN_COLUMN_NAME.search(name) and not JUDGE_COLUMN_NAME.search(name)]
    if len(by_judge) == len(by_people) == 1:
        return str(Option("columns", {"scores.score": by_judge[0], "human.score": by_people[0]}))
    column = ours[0] if len(set(ours)) == 1 else "score"
    return (
        f"{Option('columns')} takes scores.{column} or human.{column} and the name of your column, as a key=value pair."
    )
