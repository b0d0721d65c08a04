"""How a command differs from what its run file already holds."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from judgeaudit.core.format1 import has_more_than_its_columns
from judgeaudit.core.item import Item
from judgeaudit.store.current import Current, are_different_answers
from judgeaudit.store.records import Command, Setup, text_hash, wordings_of


class Differences(NamedTuple):
    """All but `replaced` are a probe's or a tuning's, from the scores."""

    replaced: frozenset[str] = frozenset()
    """The ids whose input or answer the command replaces."""
    other_texts: frozenset[str] = frozenset()
    """The scored ids of which a judge would read something else. They stay as they were scored."""
    other_setup: tuple[Setup, Setup] | None = None
    """That of the judge's scores, and that of the probe."""
    other_wordings: tuple[str, ...] = ()
    """The criteria that the scores' rubric words otherwise or lacks, where the probe's cannot take its place."""


class _Edit(NamedTuple):
    stored: Item
    given: Item


def differences(db: sqlite3.Connection, command: Command) -> Differences:
    current = Current(db)
    edits = dict(_edits(current, command))
    replaced = frozenset(item_id for item_id, edit in edits.items() if are_different_answers(edit))
    if command.kind == "score" or not current.scoring_runs:
        return Differences(replaced)
    other_texts = _scored_otherwise(db, current, edits)
    return Differences(
        replaced=replaced - other_texts,
        other_texts=other_texts,
        other_setup=_other_setup(current, command),
        other_wordings=_other_wordings(current, command),
    )


def _edits(current: Current, command: Command) -> Iterator[tuple[str, _Edit]]:
    for item_id, stored in current.stored_items():
        given = command.items.get(item_id)
        if given and given.model_dump_json(exclude_defaults=True) != stored:
            yield item_id, _Edit(Item.model_validate_json(stored), given)


def _scored_otherwise(db: sqlite3.Connection, current: Current, edits: dict[str, _Edit]) -> frozenset[str]:
    if not edits:
        return frozenset()
    setups = [run.setup for run in current.run_of_judge.values() if run.kind == "score"]
    scored = {item_id for (item_id,) in db.execute("SELECT DISTINCT item FROM judgments WHERE variant = ''")}
    own_columns = current.rubric.columns_shown

    def is_other(stored: Item, given: Item) -> bool:
        if not (stored.contents or has_more_than_its_columns(given)):
            given = given.model_copy(update={"contents": {}})  # scores made on its raw JSON still count
        return any(text_hash(stored, each, own_columns) != text_hash(given, each, own_columns) for each in setups)

    return frozenset(item_id for item_id, edit in edits.items() if item_id in scored and is_other(*edit))


def _other_setup(current: Current, command: Command) -> tuple[Setup, Setup] | None:
    run = current.run_of_judge.get(command.judge)
    if run is None or run.kind != "score" or run.setup_hash == command.setup.hash():
        return None
    return run.setup, command.setup


def _other_wordings(current: Current, command: Command) -> tuple[str, ...]:
    scored, probed = wordings_of(current.scoring_runs[-1].rubric), wordings_of(command.rubric)
    if scored.items() <= probed.items():
        return ()
    return tuple(name for name, wording in probed.items() if scored.get(name) != wording)
