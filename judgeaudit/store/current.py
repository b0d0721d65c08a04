"""Decides which runs, rubric, settings and texts of a run file count: the latest, but for probes and tuning."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from judgeaudit.core.answer_record import answer_hash, steps_hash
from judgeaudit.core.format1 import has_more_than_its_columns, was_stored_incomplete
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.store.outcomes import Reopened, judgment_and_attempt
from judgeaudit.store.records import (
    ATTEMPT_COLUMNS,
    KIND_KEY,
    Command,
    CommandKind,
    PlannedJudgment,
    Setup,
    columns_hash,
    text_hash,
    wording_hash,
    wordings_of,
)
from judgeaudit.store.schema import JOIN_OUTCOME


class StoredRun(NamedTuple):
    id: int
    judge: str
    setup_hash: str
    setup: Setup
    rubric: Rubric
    kind: CommandKind
    by_first_release: bool
    """Which did not record a command's kind, and let a probe store its own texts over scored ones."""


def runs_of(db: sqlite3.Connection) -> list[StoredRun]:
    """The earliest first."""
    runs = []
    for run_id, judge, setup_hash, setup_json, rubric_json in db.execute(
        "SELECT id, judge, setup_hash, setup, rubric FROM runs ORDER BY id"
    ):
        setup, rubric = Setup.model_validate_json(setup_json), Rubric.model_validate_json(rubric_json)
        kind = json.loads(setup_json).get(KIND_KEY)
        runs.append(StoredRun(run_id, judge, setup_hash, setup, rubric, kind or "score", by_first_release=kind is None))
    if any(run.by_first_release for run in runs) and db.execute("SELECT 1 FROM variants").fetchone():
        return _with_kinds_inferred(db, runs)
    return runs


def _with_kinds_inferred(db: sqlite3.Connection, runs: list[StoredRun]) -> list[StoredRun]:
    """A run was a probe if it made a probe's call, or if no score was ever asked for with its setup and rubric."""
    probe_keys = "SELECT key FROM judgments WHERE variant > ''"
    probing = {run_id for (run_id,) in db.execute(f"SELECT DISTINCT run FROM attempts WHERE key IN ({probe_keys})")}
    scored = set(db.execute("SELECT DISTINCT judge, setup_hash, wording_hash FROM judgments WHERE variant = ''"))

    def was_probe(run: StoredRun) -> bool:
        asked = {(run.judge, run.setup_hash, wording_hash(run.rubric, each)) for each in run.rubric.criteria}
        return run.id in probing or not asked <= scored

    return [run._replace(kind="probe") if run.by_first_release and was_probe(run) else run for run in runs]


ItemVersionMatch = Literal["whole", "raw", "unseen", "other"]
"""What the judge saw: the item as it is shown today, its raw JSON, only a part of it, or another text."""


class Slot(NamedTuple):
    """What a judge is asked once."""

    criterion: str
    item: str
    repeat: int
    shown_order: str
    variant: str

    @classmethod
    def of(cls, judgment: PlannedJudgment) -> "Slot":
        return cls(judgment.criterion, judgment.item, judgment.repeat, judgment.shown_order, judgment.variant)


def versions_of(db: sqlite3.Connection, item_id: str, setup: Setup, own_columns: tuple[str, ...]) -> dict[str, Item]:
    """By the hash of their text, the earliest first."""
    rows = db.execute("SELECT item FROM items WHERE id = ? ORDER BY version", (item_id,))
    versions = (Item.model_validate_json(stored) for (stored,) in rows)
    return {text_hash(item, setup, own_columns): item for item in versions}


class Texts:
    """Today's items, as one judge reads them."""

    def __init__(self, items: Mapping[str, Item], setup: Setup, rubric: Rubric) -> None:
        by_columns = {
            shows: {item_id: text_hash(item, setup, shows) for item_id, item in items.items()}
            for shows in {criterion.shows for criterion in rubric.criteria}
        }
        self._whole = {criterion.name: by_columns[criterion.shows] for criterion in rubric.criteria}
        self._earlier: dict[tuple[str, str], ItemVersionMatch] = {}
        for item_id, item in items.items():
            if item.contents:
                is_partial = has_more_than_its_columns(item, setup.reads_whole_item)
                self._earlier[item_id, columns_hash(item, setup)] = "unseen" if is_partial else "raw"
            elif was_stored_incomplete(item, setup.reads_whole_item):
                self._earlier[item_id, columns_hash(item, setup)] = "unseen"

    @property
    def are_all_plain(self) -> bool:
        return not self._earlier

    def sight(self, criterion: str, item_id: str, hashed: str) -> ItemVersionMatch:
        if self._earlier and (sight := self._earlier.get((item_id, hashed))):
            return sight
        return "whole" if hashed == self._whole[criterion][item_id] else "other"


class Earlier(NamedTuple):
    """A command's scores that the first release made, and that have not been asked for since."""

    raw: dict[Slot, PlannedJudgment] = {}
    unseen: frozenset[Slot] = frozenset()
    probed: frozenset[str] = frozenset()
    """The items that only the first release has probed."""


def earlier_judgments(db: sqlite3.Connection, command: Command, reopened: Reopened) -> Earlier:
    structured = {item_id: item for item_id, item in command.items.items() if item.contents}
    if not structured:
        return Earlier()
    texts = Texts(structured, command.setup, command.rubric)
    wordings = wordings_of(command.rubric)
    rows = db.execute(
        f"SELECT asked.{', asked.'.join(PlannedJudgment._fields)}, {ATTEMPT_COLUMNS} "
        f"FROM judgments AS asked {JOIN_OUTCOME} WHERE setup_hash = ? AND status IS NOT NULL",
        (command.setup.hash(),),
    )
    raw, unseen, asked_since = {}, set(), set()
    probed: defaultdict[ItemVersionMatch, set[str]] = defaultdict(set)
    for judgment, outcome in map(judgment_and_attempt, rows):
        if judgment.item not in structured or judgment.wording_hash != wordings.get(judgment.criterion):
            continue
        sight = texts.sight(judgment.criterion, judgment.item, judgment.text_hash)
        if judgment.variant:
            probed[sight].add(judgment.item)
        elif sight == "whole":
            asked_since.add(Slot.of(judgment))
        elif sight == "unseen":
            unseen.add(Slot.of(judgment))
        elif sight == "raw" and not (outcome.retryable or reopened(outcome)):
            raw[Slot.of(judgment)] = judgment
    return Earlier(
        {slot: each for slot, each in raw.items() if slot not in asked_since},
        frozenset(unseen - asked_since),
        frozenset((probed["raw"] | probed["unseen"]) - probed["whole"]),
    )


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
