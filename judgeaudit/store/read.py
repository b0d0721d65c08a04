"""Reads the current judgments of a run file, changing nothing."""

import math
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from judgeaudit.core.item import Item
from judgeaudit.core.judge import History, Judge
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.store.provenance import provenance_of
from judgeaudit.store.records import READING, Setup, text_hash, wording_hash
from judgeaudit.store.schema import JOIN_OUTCOME
from judgeaudit.store.snapshot import log_of, read_snapshot
from judgeaudit.store.trials import trials_of

T = TypeVar("T")

_SQLITE_HEADER = b"SQLite format 3\0"
_HASHED = "setup_hash, criterion, wording_hash, item, text_hash"
_OF_JUDGE = {False: "judge = ? AND variant = ''", True: "judge = ? AND variant > ''"}
_LEFT_OUT = {
    "setup": "made with another model, address or settings",
    "criterion": "on criteria that the latest rubric does not have",
    "wording": "made under an earlier wording or scale of a criterion",
    "text": "of an earlier text of an item",
    "unmade": "planned but never made; the same command makes them",
}


class Progress(NamedTuple):
    """Counts of current judgments."""

    scored: int
    failed: int
    """For good: the same command would not ask them again."""
    pending: int


def is_run_file(path: str | os.PathLike[str]) -> bool:
    """True of any SQLite database, so that `read_run` gets to say what is wrong with a foreign one."""
    try:
        if not Path(path).is_file():
            return False
        # Closing a file drops this process's locks on it, those of a run in progress too.
        if log_of(Path(path)).exists():
            return True
        with Path(path).open("rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError:
        return False


def read_run(path: str | os.PathLike[str]) -> Scores:
    """Each judge's judgments under its latest settings, the latest rubric and each item's latest text."""
    return _reading(Path(path), lambda db: _read(db, Path(path)))


def settled_keys(path: Path) -> set[str]:
    """The calls that a run would not make again."""
    if not path.exists():
        return set()
    final = "SELECT key FROM attempts WHERE NOT retryable"
    return _reading(path, lambda db: {key.partition(READING)[0] for (key,) in db.execute(final)})


def check_run(path: Path) -> None:
    """Raises InputError unless this is a run file that can be read."""
    _reading(path, lambda db: None)


def progress(path: Path, names: Collection[str]) -> Progress:
    """How far these judges have got, all together."""

    def count(db: sqlite3.Connection) -> Progress:
        _, _, judges = _current(db, path)
        states = sum((judge.progress() for judge in judges if judge.name in names), Counter[str]())
        return Progress(scored=states["scored"], failed=states["failed"], pending=states["pending"])

    return _reading(path, count)


def _reading(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    if not is_run_file(path):
        problem = "this is not a run file" if os.path.exists(path) else "there is no such file"  # noqa: PTH110
        raise InputError(f"{path}: {problem}. Name the file that `judgeaudit score --run` wrote.")
    return read_snapshot(path, read)


def _current(db: sqlite3.Connection, path: Path) -> tuple[Rubric, dict[str, Item], list["_Judge"]]:
    """The latest rubric, each item's latest text, and each judge under its latest setup."""
    latest_runs = db.execute(
        "SELECT judge, setup_hash, setup FROM runs WHERE id IN (SELECT max(id) FROM runs GROUP BY judge)"
    ).fetchall()
    if not latest_runs:
        raise InputError(f"{path}: this run file holds no judgments. Run `judgeaudit score` first.")
    (rubric_json,) = db.execute("SELECT rubric FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    rubric = Rubric.model_validate_json(rubric_json)
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    latest_items = db.execute("SELECT id, item, max(version) FROM items GROUP BY id ORDER BY id")
    items = {item_id: Item.model_validate_json(item_json) for item_id, item_json, _ in latest_items}
    judges = [
        _Judge(db, name, setup_hash=setup_hash, setup=Setup.model_validate_json(setup_json), rubric=rubric, items=items)
        for name, setup_hash, setup_json in latest_runs
    ]
    return rubric, items, sorted(judges, key=lambda judge: judge.name)


def _read(db: sqlite3.Connection, path: Path) -> Scores:
    rubric, items, judges = _current(db, path)
    ratings = Ratings.from_rows(rating for judge in judges for _, rating in judge.ratings(probes=False))
    trials = trials_of(db, (row for judge in judges for row in judge.ratings(probes=True)), rubric)
    notes = tuple(
        f'Left out {count} judgment{"s" * (count != 1)} by "{judge.name}" {_LEFT_OUT[why]}.'
        for judge in judges
        for why, count in sorted(judge.left_out.items())
    )
    if not (len(ratings) or trials):
        raise InputError(" ".join((f"{path}: this run file holds no current judgments.", *notes)))
    scoring = set(ratings.source)
    known = {
        judge.name: Judge(
            judge.name,
            mock=judge.setup.provider == "mock",
            provenance=judge.provenance(probes=judge.name not in scoring),
            histories={criterion.name: History.asked(criterion) for criterion in rubric.criteria},
        )
        for judge in judges
    }
    return Scores(ratings, rubric, items, judges=known, trials=trials, notes=notes)


class _Judge:
    """One judge's rows, and which of them still count."""

    def __init__(
        self,
        db: sqlite3.Connection,
        name: str,
        *,
        setup_hash: str,
        setup: Setup,
        rubric: Rubric,
        items: Mapping[str, Item],
    ) -> None:
        self.name, self.setup = name, setup
        self.left_out: Counter[str] = Counter()
        self._db, self._setup_hash, self._rubric, self._items = db, setup_hash, rubric, items
        self._wordings = {criterion.name: wording_hash(rubric, criterion) for criterion in rubric.criteria}
        self._texts = {item_id: text_hash(item, setup) for item_id, item in items.items()}

    def _why_stale(self, setup: str, criterion: str, wording: str, item: str, text: str) -> str:
        """Given a judgment's _HASHED columns: a key of _LEFT_OUT, or "" if the judgment is current."""
        if setup != self._setup_hash:
            return "setup"
        if criterion not in self._wordings:
            return "criterion"
        if wording != self._wordings[criterion]:
            return "wording"
        return "text" if text != self._texts[item] else ""

    def ratings(self, probes: bool) -> Iterator[tuple[str, Rating]]:
        """The current scores or the current probe judgments, each with its variant."""
        criteria = {criterion.name: criterion for criterion in self._rubric.criteria}
        # A few labels recur in every row, so each is read once.
        read_label = {name: lru_cache(1024)(criterion.scale.read) for name, criterion in criteria.items()}
        rows = self._db.execute(
            f"SELECT {_HASHED}, variant, repeat, shown_order, status, score, explanation "
            f"FROM judgments AS asked {JOIN_OUTCOME} "
            f"WHERE {_OF_JUDGE[probes]} "
            "ORDER BY variant, criterion, item, repeat, shown_order",
            (self.name,),
        )
        for setup, criterion, wording, item, text, variant, repeat, order, status, score, explanation in rows:
            if why := self._why_stale(setup, criterion, wording, item, text):
                if status is not None:
                    self.left_out[why] += 1
            elif status is None:
                self.left_out["unmade"] += 1
            else:
                # SQLite makes new strings for every row. Shared ones keep a large run small in memory.
                rating = Rating(
                    id=self._items[item].id,
                    criterion=criteria[criterion].name,
                    source=self.name,
                    value=read_label[criterion](score) if status == "ok" else math.nan,
                    repeat=repeat,
                    order=sys.intern(order),
                    status=sys.intern(status),
                    explanation=str.strip(explanation),  # a TypeError, and so a damaged row, unless it is text
                )
                yield variant, rating

    def progress(self) -> Counter[str]:
        rows = self._db.execute(
            f"SELECT {_HASHED}, CASE WHEN status IS NULL OR retryable THEN 'pending' "
            "WHEN status = 'ok' THEN 'scored' ELSE 'failed' END "
            f"FROM judgments AS asked {JOIN_OUTCOME} WHERE {_OF_JUDGE[False]}",
            (self.name,),
        )
        return Counter(state for *hashed, state in rows if not self._why_stale(*hashed))

    def provenance(self, probes: bool) -> Provenance:
        self._db.create_function("why_stale", 5, self._why_stale)
        current = f"(SELECT key, repeat FROM judgments WHERE {_OF_JUDGE[probes]} AND why_stale({_HASHED}) = '')"
        return provenance_of(self._db, current, [self.name], self.setup, self._rubric)
