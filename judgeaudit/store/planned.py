"""Finds the call behind a key, as it was planned, for replies that arrive after their command has ended."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, OwnPrompt, Rubric
from judgeaudit.core.status import UNDECIDED
from judgeaudit.store.records import ATTEMPT_COLUMNS, Attempt, Setup, wording_hash
from judgeaudit.store.versions import versions_of


class _Asking(NamedTuple):
    """The latest run in which a judge, under one setup, was asked one wording of a criterion."""

    run: int
    setup: Setup
    criterion: Criterion
    own: OwnPrompt


class Planned(NamedTuple):
    """All that is needed to read the reply to one call, and to store it."""

    run: int
    judge: str
    setup: Setup
    criterion: Criterion
    own: OwnPrompt
    item: Item
    order: str
    key: str


class PlannedCalls:
    """Adds no run, so the current rubric and settings stay as they are."""

    def __init__(self, db: sqlite3.Connection, add: Callable[[str, Attempt, int], None]) -> None:
        self._db, self._add = db, add
        self._askings: dict[tuple[str, str, str], _Asking] = {}
        for run, judge, setup_hash, setup_json, rubric_json in db.execute(
            "SELECT id, judge, setup_hash, setup, rubric FROM runs ORDER BY id"
        ):
            setup, rubric = Setup.model_validate_json(setup_json), Rubric.model_validate_json(rubric_json)
            for criterion in rubric.criteria:
                asking = _Asking(run, setup, criterion, own=rubric.prompt_for(criterion))
                self._askings[judge, setup_hash, wording_hash(rubric, criterion)] = asking
        db.execute(
            "CREATE TEMP TABLE planned AS SELECT key, judge, setup_hash, wording_hash, item, text_hash, shown_order "
            "FROM judgments WHERE variant = '' GROUP BY key"
        )
        db.execute("CREATE INDEX temp.planned_by_key ON planned (key)")

    def find(self, key: str) -> Planned | None:
        """None for a key that no score in this file has."""
        if not key.isascii():  # no key is, and SQLite refuses a lone surrogate
            return None
        row = self._db.execute(
            "SELECT judge, setup_hash, wording_hash, item, text_hash, shown_order FROM planned WHERE key = ?", (key,)
        ).fetchone()
        if row is None:
            return None
        judge, setup_hash, wording, item_id, text_as_sent, order = row
        asking = self._askings[judge, setup_hash, wording]
        return Planned(
            run=asking.run,
            judge=judge,
            setup=asking.setup,
            criterion=asking.criterion,
            own=asking.own,
            item=versions_of(self._db, item_id, asking.setup, asking.criterion.shows)[text_as_sent],
            order=order,
            key=key,
        )

    def add_once(self, planned: Planned, attempt: Attempt) -> bool:
        """False if a batch has brought the same reply or error before. Only a batch's attempts have no latency."""
        earlier = self._db.execute(f"SELECT {ATTEMPT_COLUMNS} FROM attempts WHERE key = ?", (planned.key,)).fetchall()
        attempts = list(map(Attempt._make, earlier))
        if any(each.latency is None and _as_sent(each) == _as_sent(attempt) for each in attempts):
            return False
        if any(each.status in ("ok", *UNDECIDED) for each in attempts):
            # Kept for its cost, but not as final: the latest final attempt would replace the score.
            attempt = attempt._replace(retryable=True)
        self._add(planned.key, attempt, planned.run)
        return True


def _as_sent(attempt: Attempt) -> tuple[object, ...]:
    """What the provider sent, without what was worked out from it here, such as the score and the cost."""
    said = attempt.explanation if attempt.reply is None else attempt.reply
    return said, attempt.finish_reason, attempt.input_tokens, attempt.output_tokens
