"""Which rubric, settings and texts of a run file count. The latest do, but no probe or tuning displaces scores."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from judgeaudit.core.answer_record import answer_hash, steps_hash
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.store.records import Setup, text_hash, wordings_of
from judgeaudit.store.runs import StoredRun, runs_of


class _Version(NamedTuple):
    number: int
    item: Item


def are_different_answers(versions: Iterable[Item]) -> bool:
    """Whether a label given to one of these may not hold for another. What was only added changes nothing."""
    inputs, answers, steps = set(), set(), set()
    for item in versions:
        inputs.add(" ".join((item.field("input") or "").split()))
        answers.add(answer_hash(item))
        steps.add(steps_hash(item))
    return len(inputs - {""}) > 1 or len(answers) > 1 or len(steps - {None}) > 1


class Current:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        every_run = runs_of(db)
        self.tuning_runs = [run for run in every_run if run.kind == "tune"]
        self.runs = [run for run in every_run if run.kind != "tune"]
        """Those that can be current."""
        self.scoring_runs = [run for run in self.runs if run.kind == "score"]

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """All that were ever used, by hash."""
        return {run.setup_hash: run.setup for run in self.runs}

    @cached_property
    def run_of_judge(self) -> dict[str, StoredRun]:
        """Each judge's latest scoring run or, if it has only been probed, its latest probe."""
        return {run.judge: run for run in (*self.runs, *self.scoring_runs)}

    @cached_property
    def rubric(self) -> Rubric:
        """A later probe may bring new gates, pass marks, exemptions or criteria, if it keeps every scored wording."""
        scored = wordings_of(self.scoring_runs[-1].rubric).items() if self.scoring_runs else set()
        return next(run.rubric for run in reversed(self.runs) if scored <= wordings_of(run.rubric).items())

    def stored_items(self) -> Iterator[tuple[str, str]]:
        """Each id with its current version, as JSON."""
        # Beside max(), SQLite takes the other columns from the row that has the maximum.
        latest = self._db.execute("SELECT id, item, max(version) FROM items GROUP BY id ORDER BY id")
        displaced = {item.id: item.model_dump_json(exclude_defaults=True) for item in self._displaced_by_probes()}
        return ((item_id, displaced.get(item_id, item_json)) for item_id, item_json, _ in latest)

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item_id: Item.model_validate_json(item_json) for item_id, item_json in self.stored_items()}

    @cached_property
    def replaced(self) -> frozenset[str]:
        """The ids that have stood for more than one input or answer."""
        return frozenset(
            item_id
            for item_id, versions in self._edited.items()
            if are_different_answers(version.item for version in versions)
        )

    @cached_property
    def _edited(self) -> dict[str, list[_Version]]:
        """The versions of each id that has several, the earliest first."""
        versions = defaultdict(list)
        for item_id, number, item_json in self._db.execute(
            "SELECT id, version, item FROM items WHERE id IN (SELECT id FROM items GROUP BY id HAVING count(*) > 1) "
            "ORDER BY version"
        ):
            versions[item_id].append(_Version(number, Item.model_validate_json(item_json)))
        return versions

    def _displaced_by_probes(self) -> list[Item]:
        """The scored versions over which a probe by the first release stored texts of its own.

        A version does not say which run stored it. Where such a probe came after all scoring, it is taken to have
        stored the edits that nobody asked to score, and that follow the last edit that somebody did.
        """
        last_scoring = self.scoring_runs[-1].id if self.scoring_runs else 0
        if not (any(run.by_first_release and run.id > last_scoring for run in self.runs) and self._edited):
            return []
        asked = set(self._db.execute("SELECT DISTINCT item, text_hash FROM judgments WHERE variant = ''"))
        setups = {run.setup_hash: run.setup for run in self.scoring_runs}.values()

        displaced, last_scored_edit = [], 0
        for item_id, versions in self._edited.items():
            texts = [{(item_id, text_hash(version.item, setup)) for setup in setups} for version in versions]
            scored = [position for position, hashes in enumerate(texts) if hashes & asked]
            if not scored:
                continue
            if texts[scored[-1]] != texts[0]:
                last_scored_edit = max(last_scored_edit, versions[scored[-1]].number)
            if scored[-1] < len(versions) - 1:
                displaced.append((versions[scored[-1]].item, versions[-1].number))
        return [item for item, edit in displaced if edit > last_scored_edit]
