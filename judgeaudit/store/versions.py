"""Which version of an item a judgment was made on, and whether that still counts for the current one."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.unseen import has_more_than_its_columns, was_stored_incomplete
from judgeaudit.store.outcomes import Reopened, judgment_and_attempt
from judgeaudit.store.records import (
    ATTEMPT_COLUMNS,
    Command,
    PlannedJudgment,
    Setup,
    columns_hash,
    text_hash,
    wordings_of,
)
from judgeaudit.store.schema import JOIN_OUTCOME

Sight = Literal["whole", "raw", "unseen", "other"]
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
        self._earlier: dict[tuple[str, str], Sight] = {}
        for item_id, item in items.items():
            if item.contents:
                is_partial = has_more_than_its_columns(item, setup.reads_whole_item)
                self._earlier[item_id, columns_hash(item, setup)] = "unseen" if is_partial else "raw"
            elif was_stored_incomplete(item, setup.reads_whole_item):
                self._earlier[item_id, columns_hash(item, setup)] = "unseen"

    @property
    def are_all_plain(self) -> bool:
        return not self._earlier

    def sight(self, criterion: str, item_id: str, hashed: str) -> Sight:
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
    probed: defaultdict[Sight, set[str]] = defaultdict(set)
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
