"""Decides which runs, rubric, settings and texts of a run file count.

The latest count, except that a probe or a tuning never displaces what was scored.
"""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from judgeaudit.core.answer_record import answer_hash, steps_hash
from judgeaudit.core.checklist import checklist_of
from judgeaudit.core.compact import compact
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.store import format1
from judgeaudit.store.items_on_disk import ItemsOnDisk
from judgeaudit.store.records import (
    ITEM_FIRST_KEY,
    KIND_KEY,
    ItemVersion,
    Setup,
    StoredRun,
    asked_as,
    edited_items,
    wordings_of,
)


class Current:
    """The runs, rubric and items of a run file that count now.

    Without `texts_in_memory`, the items are kept on disk, and the judge's explanations are not read.
    """

    def __init__(self, db: sqlite3.Connection, texts_in_memory: bool = True) -> None:
        self._db, self.texts_in_memory = db, texts_in_memory
        every_run = runs_of(db)
        self.tuning_runs = [run for run in every_run if run.kind == "tune"]
        self.runs = [run for run in every_run if run.kind != "tune"]
        """These are the runs that can be current: all but those of tuning."""
        self.scoring_runs = [run for run in self.runs if run.kind == "score"]

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """Every setup that has scored or been probed, by its hash."""
        return {run.setup_hash: run.setup for run in self.runs}

    @cached_property
    def run_of_judge(self) -> dict[str, StoredRun]:
        """Each judge's latest scoring run or, if it has only been probed, its latest probe."""
        return {run.judge: run for run in (*self.runs, *self.scoring_runs)}

    @cached_property
    def rubric(self) -> Rubric:
        """The current rubric, which is that of the latest scores.

        A later probe may bring new gates, pass marks, exemptions or criteria, if it keeps every scored wording.
        """
        return next(run.rubric for run in reversed(self.runs) if self.keeps_scored_wordings(run.rubric))

    def keeps_scored_wordings(self, rubric: Rubric) -> bool:
        """Tell whether the scores would still count under this rubric, in each way in which they were asked."""
        ways = {run.rubric.together for run in self.run_of_judge.values() if run.kind == "score"}
        return all(
            wordings_of(asked_as(self.scoring_runs[-1].rubric, together=way)).items()
            <= wordings_of(asked_as(rubric, together=way)).items()
            for way in ways
        )

    def rubric_of(self, judge: str) -> Rubric:
        """Return the current rubric as this judge is asked it. Asking together is the judge's way, and no wording."""
        return asked_as(self.rubric, together=self.run_of_judge[judge].rubric.together)

    def stored_items(self) -> Iterator[tuple[str, str]]:
        """Yield each id with its current version, as JSON."""
        # Beside max(), SQLite takes the other columns from the row that has the maximum.
        latest = self._db.execute("SELECT id, item, max(version) FROM items GROUP BY id ORDER BY id")
        displaced = {
            item.id: item.model_dump_json(exclude_defaults=True)
            for item in format1.items_displaced_by_probes(self._db, self.scoring_runs)
        }
        return ((item_id, displaced.get(item_id, item_json)) for item_id, item_json, _ in latest)

    @cached_property
    def items(self) -> Mapping[str, Item]:
        if not self.texts_in_memory:
            return ItemsOnDisk(self.stored_items())
        return {
            sys.intern(item_id): compact(Item.model_validate_json(stored)) for item_id, stored in self.stored_items()
        }

    @cached_property
    def replaced(self) -> frozenset[str]:
        """The ids that have stood for more than one input or answer."""
        return frozenset(
            item_id
            for item_id, versions in self._edited.items()
            if are_different_answers(version.item for version in versions)
        )

    @cached_property
    def reworded_checks(self) -> frozenset[tuple[str, str]]:
        """The ids of the answers and checks that once stood for another requirement, or for one that is gone."""
        return frozenset(
            (item_id, check_id)
            for item_id, versions in self._edited.items()
            for check_id in reworded_checks(version.item for version in versions)
        )

    @cached_property
    def _edited(self) -> dict[str, list[ItemVersion]]:
        return edited_items(self._db)


def runs_of(db: sqlite3.Connection) -> list[StoredRun]:
    """Return every run in the file, the earliest first."""
    runs = []
    for run_id, judge, setup_hash, setup_json, rubric_json in db.execute(
        "SELECT id, judge, setup_hash, setup, rubric FROM runs ORDER BY id"
    ):
        setup, rubric = Setup.model_validate_json(setup_json), Rubric.model_validate_json(rubric_json)
        unhashed = json.loads(setup_json)
        kind, item_first = unhashed.get(KIND_KEY, "score"), frozenset(unhashed.get(ITEM_FIRST_KEY, ()))
        runs.append(StoredRun(run_id, judge, setup_hash, setup, rubric, kind, item_first))
    return format1.with_probes_recognised(db, runs)


def versions_of(db: sqlite3.Connection, item_id: str) -> list[Item]:
    """Return an item's stored versions, the earliest first."""
    rows = db.execute("SELECT item FROM items WHERE id = ? ORDER BY version", (item_id,))
    return [Item.model_validate_json(stored) for (stored,) in rows]


def reworded_checks(versions: Iterable[Item]) -> set[str]:
    """Return the ids of the checks that an earlier version of an item has, and the last one lacks or rewords."""
    lists = [each for each in map(checklist_of, versions) if each]
    last = {check.id: check.text_hash for each in lists[-1:] for check in each.values()}
    return {check.id for each in lists for check in each.values() if check.text_hash != last.get(check.id)}


def are_different_answers(versions: Iterable[Item]) -> bool:
    """Tell whether a label given to one of these versions may not hold for another.

    An input or steps that one version lacks, and another adds, make no difference.
    """
    inputs, answers, steps = set(), set(), set()
    for item in versions:
        inputs.add(" ".join((item.field("input") or "").split()))
        answers.add(answer_hash(item))
        steps.add(steps_hash(item))
    return len(inputs - {""}) > 1 or len(answers) > 1 or len(steps - {None}) > 1
