"""Reads the history that a table of scores carries in its added columns. A table without them has none."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.checklist import Check
from judgeaudit.core.compact import compact
from judgeaudit.core.formatting import count
from judgeaudit.core.history_cells import (
    ANSWER_COLUMN,
    DETAILS_COLUMN,
    HISTORY_COLUMNS,
    JUDGE_COLUMN,
    AnswerCell,
    AnswerMarks,
    DetailsCell,
    EarlierScores,
    JudgeCell,
    TableJudgeCell,
    VersionCell,
    recorded_probes,
)
from judgeaudit.core.item import as_text
from judgeaudit.core.judge import Judge, JudgeHashes, RecordedHistory, Strata, StratifiedBy
from judgeaudit.core.ratings import UNNAMED_JUDGE, Rating, Ratings, SharesLost
from judgeaudit.core.recorded_checks import ListSums, rebuilt_checklist
from judgeaudit.core.rubric import TOTAL, Rubric, Total, name_key
from judgeaudit.core.scale import parse_number
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_CHECKS
from judgeaudit.inputs.table import Table

_SEVERAL = JudgeHashes("several", "several")
"""Stands for the hashes of a judge whose rows come from different setups."""
_PLAIN_ENDING = re.compile(r'([-+.\deE]+|"[^"\\]*")}')
_CellModel = TypeVar("_CellModel", bound=BaseModel)


@dataclass
class _Recorded:
    """All that the rows of one judge and criterion say. Tables joined end to end may say several things."""

    cells: dict[str, TableJudgeCell] = field(default_factory=dict)
    """The judge's cells, by their text."""
    details: dict[str, DetailsCell] = field(default_factory=dict)
    """The details, by the text of the judge's cell in the same row."""
    in_prompt: set[str] = field(default_factory=set)
    fitted_on: set[str] = field(default_factory=set)
    regrouped: set[str] = field(default_factory=set)
    untaught: set[str] = field(default_factory=set)
    bands: dict[str, int] = field(default_factory=dict)
    earlier_tries: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    served: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    lacks_marks: bool = False
    """A row has lost its answer's cell, so what the answers' cells say together is not complete."""

    def add(self, item_id: str, marks: AnswerMarks) -> None:
        if marks.seen:
            self.in_prompt.add(item_id)
        if marks.fitted_on:
            self.fitted_on.add(item_id)
        if marks.regrouped:
            self.regrouped.add(item_id)
        if marks.untaught:
            self.untaught.add(item_id)
        if marks.band is not None:
            self.bands[item_id] = marks.band
        for wording in marks.tried_by:
            self.earlier_tries[wording].add(item_id)
        for model in marks.served:
            self.served[model].add(item_id)


@dataclass
class _RecordedList:
    """All that the rows of one answer say about its checklist."""

    sums: ListSums
    checks: dict[int, Check] = field(default_factory=dict)
    """The checks by their position, from 1."""

    def takes(self, answer: AnswerCell) -> bool:
        """Add what a row says. Returns False if it is about another list than the earlier rows."""
        assert answer.check
        said = [(answer.check.position, answer.check.check), *enumerate(answer.checks, 1)]
        return answer.check.sums == self.sums and all(self.checks.setdefault(n, each) == each for n, each in said)


class TableHistory:
    """The history in one table's added columns."""

    def __init__(self, table: Table, fallback: Mapping[str, JudgeCell] | None = None) -> None:
        """`fallback` gives, by criterion, the cell from which to take the scale if the table has none."""
        self._table = table
        self._fallback = {name_key(name): [cell] for name, cell in (fallback or {}).items()}
        if len(self._fallback) == 1:  # a table of one criterion need not name it
            self._fallback["score"] = next(iter(self._fallback.values()))
        self._recorded: defaultdict[tuple[str, str], _Recorded] = defaultdict(_Recorded)
        """What the rows say, by the judge and the `name_key` of the criterion."""
        self._records: dict[str, AnswerRecord] = {}
        self._replaced: set[str] = set()
        self._lists: dict[str, _RecordedList] = {}
        self._reworded: set[tuple[str, str]] = set()
        self._earlier: defaultdict[tuple[str, str], dict[tuple[str, str], EarlierScores]] = defaultdict(dict)
        """What replaced versions made of each id and check, by the version and the `name_key` of the criterion."""
        self.edited_rows: list[int] = []
        """The numbers of the rows whose score is not the one that was exported."""
        self._total_rows: set[int] = set()
        """The numbers of the rows that hold a total which was worked out from the others."""
        if JUDGE_COLUMN in table.columns:
            self._read_rows()

    def _read_rows(self) -> None:
        table = self._table
        of_judges, of_answers, details = map(table.texts, HISTORY_COLUMNS)
        scores, typed = table.figures("score"), table.texts("score")
        judges = zip(table.names("judge"), table.texts("criterion"), of_judges, strict=True)
        answers: dict[str, AnswerCell] = {}
        written_scores: dict[str, float | str | None] = {}
        is_as_written, last_judge, last_answer = lru_cache(1024)(_is_as_written), None, None
        # An answer's repeats follow each other and differ only in their scores, so the rest is read once for them all.
        for row, (item, judge, of_answer) in enumerate(zip(table.ids(), judges, of_answers, strict=True)):
            if judge != last_judge:
                last_judge, last_answer = judge, None
                recorded, criterion, is_total = self._read_judge(*judge, row)
            if recorded is None:
                continue
            if is_total:
                self._total_rows.add(table.numbers[row])
            if details[row]:
                recorded.details[of_judges[row]] = self._parsed(DetailsCell, details[row], row, DETAILS_COLUMN)
            if not of_answer:
                recorded.lacks_marks = True
                continue
            text, score = _apart_from_score(of_answer)
            if (item, text) != last_answer:
                last_answer = item, text
                if (answer := answers.get(text)) is None:
                    answer = answers[text] = compact(self._parsed(AnswerCell, text, row, ANSWER_COLUMN))
                self._read_answer(item, answer, recorded, criterion, row)
            if score and score not in written_scores:
                written_scores[score] = self._parsed(AnswerCell, f'{{"score":{score}', row, ANSWER_COLUMN).score
            written = written_scores[score] if score else answers[text].score
            if typed[row] != written and not is_as_written(scores[row], written):
                self.edited_rows.append(table.numbers[row])
        for item, own in self._lists.items():
            checks = rebuilt_checklist(own.checks, own.sums)
            self._records[item] = self._records[item].model_copy(update={"checks": checks})

    def _read_judge(self, judge: str, criterion: str, cell: str, row: int) -> tuple[_Recorded | None, str, bool]:
        """Return a row's record if it has a history, its criterion's `name_key`, and whether it holds a total."""
        if not cell:
            return None, "", False
        recorded = self._recorded[judge or UNNAMED_JUDGE, key := name_key(criterion)]
        if cell not in recorded.cells:
            recorded.cells[cell] = self._parsed(TableJudgeCell, cell, row, JUDGE_COLUMN)
        return recorded, key, bool(recorded.cells[cell].total) and key == TOTAL

    def _read_answer(self, item_id: str, answer: AnswerCell, recorded: _Recorded, criterion: str, row: int) -> None:
        # Tables joined end to end may use one id for two answers.
        if answer.replaced or self._records.get(item_id, answer).hash != answer.hash:
            self._replaced.add(item_id)
        self._records[item_id] = answer
        recorded.add(item_id, answer)
        check = self._read_check(item_id, answer, row)
        for version, earlier in answer.earlier.items():
            self._earlier[version, criterion][item_id, check] = earlier

    def _read_check(self, item_id: str, answer: AnswerCell, row: int) -> str:
        """Take in what a row says about its answer's checklist, and return the id of its check, if it has one."""
        if answer.check is None:
            return ""
        if answer.check.sums.checks > MAX_CHECKS:
            raise self._table.error(row, f"the {ANSWER_COLUMN} is damaged. Export the scores again.")
        if not self._lists.setdefault(item_id, _RecordedList(answer.check.sums)).takes(answer):
            raise self._table.error(
                row,
                f'id "{item_id}" was scored on another checklist here than in the rows above. Score both judges into '
                "one run file and export that, or keep the tables apart.",
            )
        self._reworded.update((item_id, check) for check in answer.reworded)
        return answer.check.check.id

    def without_totals(self, rubric: Rubric | None) -> Table:
        """Return the table without the rows of a total that we wrote, since that is worked out again from its parts.

        They stay if the user's rubric has a criterion of that name, and so asks for them as they stand.
        """
        table = self._table
        if not self._total_rows or (rubric and rubric.find(TOTAL)):
            return table
        if len(self._total_rows) == len(table.numbers):
            raise InputError(
                f'{table.name}: it has only the rows of "{TOTAL}", which is always worked out again from its parts. '
                "Keep the rows of the other criteria too."
            )
        return table.only_rows([number not in self._total_rows for number in table.numbers])

    @property
    def totals(self) -> list[Total]:
        """Every definition of a total that the rows record."""
        return [cell.total for own in self._recorded.values() for cell in own.cells.values() if cell.total]

    def _parsed(self, model: type[_CellModel], text: str, row: int, column: str) -> _CellModel:
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            is_newer = any(each["loc"] == ("format",) and each["type"] == "literal_error" for each in error.errors())
            problem = "is in a newer format. Upgrade judgeaudit" if is_newer else "is damaged. Export the scores again"
            raise self._table.error(row, f"the {column} {problem}.") from None

    def cells_on(self, criterion: str) -> list[JudgeCell]:
        """Return the cells of every judge on this criterion."""
        own = (recorded for (_, name), recorded in self._recorded.items() if name in (name_key(criterion), ""))
        cells: list[JudgeCell] = [cell for recorded in own for cell in recorded.cells.values()]
        return cells or self._fallback.get(name_key(criterion), [])

    @property
    def positions(self) -> dict[str, int]:
        """The criteria's positions in their rubric, by `name_key`. They are 0 where none is recorded."""
        return {name: cell.position for (_, name), own in sorted(self._recorded.items()) for cell in own.cells.values()}

    @property
    def rubric(self) -> tuple[str, str] | None:
        """The name and the hash of the rubric that every row was scored under, if they all record the same one."""
        cells = ((name, cell) for (_, name), own in self._recorded.items() for cell in own.cells.values())
        recorded = {cell.rubric for name, cell in cells if not (cell.total and name == TOTAL)}
        return recorded.pop() if len(recorded) == 1 else None

    def attached_to(self, scores: Scores) -> Scores:
        """Add the history to the scores that were read from the same table."""
        judges, notes = {}, []
        unread = set() if scores.rubric.find(TOTAL) else self._total_rows
        if edited := [number for number in self.edited_rows if number not in unread]:
            notes.append(
                f"{self._table.name}: {count(len(edited), 'score')} changed since the export, from row "
                f"{edited[0]}. The figures are of the table as it is, and not of the judge that made it."
            )
        if typed_over := sorted(unread.intersection(self.edited_rows)):
            notes.append(
                f"{self._table.name}: {count(len(typed_over), 'total')} changed since the export, from row "
                f"{typed_over[0]}. That has no effect, since a total is worked out again from its parts."
            )
        for name in sorted({judge for judge, _ in self._recorded}):
            if by_criterion := dict(self._of_judge(name, scores.rubric)):
                judges[name] = _judge(name, by_criterion, scores.ratings)
                if len(_setups(by_criterion)) > 1:
                    notes.append(
                        f'{self._table.name}: the rows of "{name}" come from different models, settings or prompts. '
                        'Give each its own name in the "judge" column.'
                    )
        scores = replace(
            scores,
            judges=judges,
            records=self._records,
            replaced=frozenset(self._replaced),
            reworded_checks=frozenset(self._reworded),
            notes=(*scores.notes, *notes),
        )
        return replace(scores, versions=self._versions(scores))

    def _versions(self, scores: Scores) -> dict[str, Scores]:
        """Rebuild the run file's versions of each judge, as far as they scored the answers in this table."""
        described = defaultdict[str, dict[str, VersionCell]](dict)
        for judge in scores.judges:
            for criterion, recorded in self._of_judge(judge, scores.rubric):
                for cell in (cell for details in recorded.details.values() for cell in details.versions):
                    described[cell.name][criterion] = cell
        versions = {name: self._version(name, cells, scores) for name, cells in described.items()}
        versions = {name: own for name, own in versions.items() if len(own.ratings)}
        return versions if any(not own.judge(name).is_current for name, own in versions.items()) else {}

    def _version(self, name: str, cells: Mapping[str, VersionCell], scores: Scores) -> Scores:
        if name in scores.judges:
            return replace(scores.where("source", {name}), judges={name: scores.judges[name]}, notes=())
        rows, by_criterion, version_of = list[Rating](), dict[str, _Recorded](), None
        for criterion, cell in cells.items():
            if cell.history and cell.details:
                by_criterion[criterion] = recorded = _Recorded({"": cell.history}, {"": cell.details})
                version_of = cell.version_of
                for (item_id, check), earlier in self._earlier[name, name_key(criterion)].items():
                    recorded.add(item_id, earlier)
                    for value, status, repeat, order in earlier.judgments:
                        score = math.nan if value is None else value
                        rows.append(Rating(item_id, criterion, name, score, repeat, order, status, check=check))
        ratings = Ratings.from_rows(rows)
        judges = {name: replace(_judge(name, by_criterion, ratings), version_of=version_of)} if rows else {}
        return replace(scores, ratings=ratings, judges=judges, notes=())

    def _of_judge(self, judge: str, rubric: Rubric) -> Iterator[tuple[str, _Recorded]]:
        for criterion in rubric.criteria:
            # A table of one criterion may have lost its "criterion" column.
            if recorded := self._recorded.get((judge, name_key(criterion.name))) or self._recorded.get((judge, "")):
                yield criterion.name, recorded


def _apart_from_score(cell: str) -> tuple[str, str]:
    """Return an answer's cell without its score, and the ending that held that. Any other ending stays in the cell."""
    start, found, end = cell.rpartition(',"score":')
    return (f"{start}}}", end) if found and _PLAIN_ENDING.fullmatch(end) else (cell, "")


def _is_as_written(text: str, written: float | str | None) -> bool:
    """Return whether a cell still holds the exported score. A spreadsheet may change its case or last digits."""
    if isinstance(written, float) and (number := parse_number(text)) is not None:
        return math.isclose(number, written, abs_tol=1e-9)
    return text.casefold() == as_text(written or "").strip().casefold()


def _setups(by_criterion: dict[str, _Recorded]) -> set[JudgeHashes]:
    return {
        JudgeHashes(cell.judge_hash, cell.prompt_hash) for own in by_criterion.values() for cell in own.cells.values()
    }


def _judge(name: str, by_criterion: dict[str, _Recorded], ratings: Ratings) -> Judge:
    cells = [cell for own in by_criterion.values() for cell in own.cells.values()]
    provenances = [each.provenance for own in by_criterion.values() for each in own.details.values()]
    setups, served = _setups(by_criterion), defaultdict[str, set[str]](set)
    for model, ids in (each for own in by_criterion.values() for each in own.served.items()):
        served[model] |= ids
    return Judge(
        name,
        mock=any(cell.mock for cell in cells),
        provenance=provenances[0] if provenances and len(setups) == 1 else None,
        hashes=next(iter(setups)) if len(setups) == 1 else _SEVERAL,
        derived_from=tuple(dict.fromkeys(member for cell in cells for member in cell.derived_from)),
        served=dict(served),
        recorded_together=any(cell.together for cell in cells),
        records={criterion: _history(own, ratings.of(name, criterion)) for criterion, own in by_criterion.items()},
    )


def _history(recorded: _Recorded, here: Ratings) -> RecordedHistory:
    lost_here = here.shares_lost
    histories = [
        RecordedHistory(
            questions=frozenset(cell.questions),
            in_prompt=frozenset(recorded.in_prompt),
            regrouped=frozenset(recorded.regrouped),
            untaught=frozenset(recorded.untaught),
            split_keys=frozenset(cell.split_keys),
            from_run=cell.from_run or (cell.judge_hash is not None and not cell.derived_from),
            probes=recorded_probes(cell, recorded.details.get(text, DetailsCell())),
            position_bias=cell.position_bias,
            cross_fitted=cell.cross_fitted,
            fitted_on=frozenset(recorded.fitted_on),
            both_orders=cell.both_orders,
            tuned_by=frozenset(cell.tuned_by),
            test_use=cell.test_use,
            wordings=cell.wordings,
            picked_among=cell.picked_among,
            strata=cell.stratified_by and Strata(StratifiedBy(*cell.stratified_by), recorded.bands),
            rows_removed=len(here) < sum(each.judgments for each in recorded.cells.values()),
            lost=SharesLost(
                failed=cell.failed_share if cell.failed_share > lost_here.failed else 0,
                abstained=cell.abstained_share if cell.abstained_share > lost_here.abstained else 0,
            ),
        )
        for text, cell in recorded.cells.items()
    ]
    history = RecordedHistory.combined(histories)
    if len(recorded.cells) > 1 or recorded.lacks_marks:
        return history
    ((text, cell),) = recorded.cells.items()
    tries = {wording: frozenset(ids) for wording, ids in recorded.earlier_tries.items()}
    return replace(
        history, run=cell.run, earlier_tries=tries, wording=recorded.details.get(text, DetailsCell()).wording
    )
