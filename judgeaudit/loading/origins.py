"""How each label in a table came about: was it blind, and is it of the question and the answer that were scored?"""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.history_cells import JUDGE_COLUMN
from judgeaudit.core.item import ANSWER_COLUMNS, Item
from judgeaudit.core.question import Question
from judgeaudit.core.ratings import UNNAMED_JUDGE, UNNAMED_RATER
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet_key import SheetKey
from judgeaudit.core.unseen import has_more_than_its_columns
from judgeaudit.inputs.final_labels import FINAL, FINAL_COLUMN
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import BLIND_COLUMN, TableRatings, label_detail
from judgeaudit.inputs.table import Table
from judgeaudit.study.labels import LabelOrigin

_TEXT_COLUMNS = ("input", *ANSWER_COLUMNS)
_FEWEST_BEFORE_A_CUT = 150


@dataclass(frozen=True, kw_only=True)
class Origins:
    table: Table
    keys: list[SheetKey]
    """One for each row of a sheet; none for any other table."""
    scores: Scores
    options: ReadOptions
    unlike_items: Set[str]

    def of(self, read: TableRatings) -> NDArray[Any]:
        """A LabelOrigin for each rating."""
        blind, other_answer = self._blind(read), self._of_other_answers()
        final = [cell == FINAL for cell in label_detail(self.table, FINAL_COLUMN, self.scores.rubric)]
        asked_otherwise = cache(self._judge_was_asked_otherwise)
        shared = cache(LabelOrigin)  # a file has few different origins

        def origin(row: int, criterion: str) -> LabelOrigin:
            key, question = self.keys[row] if self.keys else None, self._question(row, criterion)
            return shared(
                question=question,
                blind=blind[row] and not (key and key.shows_the_judge),
                routed=key is not None and (key.routed or key.kind == "conflict"),
                other_question=not self.options.same_question and asked_otherwise(criterion, question),
                other_answer=other_answer[row] and not self.options.same_answers,
                final=final[row],
            )

        return np.fromiter(map(origin, read.rows, read.ratings.criterion), object, len(read.rows))

    def _question(self, row: int, criterion: str) -> Question | None:
        questions = self.keys[row].questions if self.keys else {}
        # A bare "score" column is read as whatever the criterion is now called.
        if "score" in self.table.columns and len(questions) == 1:
            return next(iter(questions.values()))
        return questions.get(name_key(criterion))

    def _judge_was_asked_otherwise(self, criterion: str, question: Question | None) -> bool:
        if question is None:
            return False
        histories = (self.scores.judge(name).history(criterion) for name in self.scores.judge_names)
        return any(not question.is_same_as(asked) for history in histories for asked in history.questions)

    def _blind(self, read: TableRatings) -> list[bool]:
        """For each row. A rater with the judge's name is not blind; nor, unless it says so, is its own table."""
        said = map(cache(Binary().find), label_detail(self.table, BLIND_COLUMN, self.scores.rubric))
        by_default = not self._is_the_judges_table(read)
        # A short name, such as "1", may belong to a judge and a rater by chance.
        judges = {name.casefold() for name in self.scores.judge_names if len(name) > 2} - {UNNAMED_JUDGE, UNNAMED_RATER}
        return [
            rater.casefold() not in judges and (by_default if cell is None else bool(cell))
            for cell, rater in zip(said, self.table.texts("rater"), strict=True)
        ]

    def _is_the_judges_table(self, read: TableRatings) -> bool:
        """Its labels stand in the column of the judge's scores, where they began as those scores."""
        columns = self.table.columns
        if any(self.options.source_column("human", column) != column for column in read.columns.values()):
            return False
        names_the_judge = "judge" in columns and set(self.table.names("judge")) <= set(self.scores.judge_names)
        return JUDGE_COLUMN in columns or (names_the_judge and "rater" not in columns)

    def _of_other_answers(self) -> list[bool]:
        """For each row. A sheet knows which text it showed, and another table may have a copy of it."""
        columns = [name for name in _TEXT_COLUMNS if name in self.table.columns and not self.scores.rubric.find(name)]
        copies = {name: self.table.texts(name) for name in columns}

        def is_other(row: int, item_id: str) -> bool:
            if item_id in self.unlike_items:
                return True
            item = self.scores.items.get(item_id)
            if self.keys and self.keys[row].answer:
                if self.keys[row].input is None and item and item.input is not None:
                    # A sheet of format 1, which left out the same tool calls and images as the prompt did.
                    return has_more_than_its_columns(item)
                return len({self.keys[row].input, self.scores.input_hash(item_id)} - {None}) > 1
            alike = {name: _is_copy_of(texts[row], item, name) for name, texts in copies.items()}
            if False in alike.values():
                return True
            shows_the_answer = any(alike.get(name) for name in ANSWER_COLUMNS)
            return item_id in self.scores.replaced and not shows_the_answer

        return [is_other(row, item_id) for row, item_id in enumerate(self.table.ids())]


def _is_copy_of(cell: str, item: Item | None, column: str) -> bool | None:
    """A trace may be copied as it was logged, as it is shown, or by its last words."""
    if item is None or column not in item.contents:
        return _is_copy(cell, getattr(item, column, None))
    forms = getattr(item, column), item.text(column), item.final_message(column)
    return any(_is_copy(cell, form) for form in forms) or _is_copy(cell, getattr(item, column))


def _is_copy(cell: str, text: object) -> bool | None:
    """None where either is unknown. Spacing, punctuation and the end of a long text may be lost in a spreadsheet."""
    if not (cell and isinstance(text, str)):
        return None
    copy, original = _letters(cell), _letters(text)
    if parse_number(cell) is not None and parse_number(cell) == parse_number(text.strip()):
        return True
    was_cut = cell.endswith(("...", "…")) or len(copy) >= _FEWEST_BEFORE_A_CUT
    return copy == original or (was_cut and original.startswith(copy))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
