"""Reads the current judgments of a run file, changing nothing."""

import math
import os
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from judgeaudit.core.item import Item
from judgeaudit.core.judge import History, Judge
from judgeaudit.core.probe import Trial
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.store.current import Current
from judgeaudit.store.differences import Differences, differences
from judgeaudit.store.outcomes import Reopened, reopened_keys
from judgeaudit.store.provenance import provenance_of
from judgeaudit.store.records import READING, Command, Setup, text_hash, wording_hash
from judgeaudit.store.replies import StoredReply, replies_to_read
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
_PROBES_LEFT_OUT = {
    "criterion": "on criteria that the current rubric does not have",
    "wording": "made under another wording or scale of a criterion",
    "text": "of another text of an item",
}
"""Where the words differ: these may be later than the scores."""


class Progress(NamedTuple):
    """Counts of current judgments."""

    scored: int
    failed: int
    """For good: the same command would not ask them again."""
    pending: int
    abstained: int
    not_applicable: int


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
    """Each judge's judgments under its current settings, the current rubric and each item's current text."""
    return _reading(Path(path), lambda db: _read(db, Path(path)))


def read_probes(path: Path, command: Command) -> Scores:
    """A judge's probes under the settings, rubric and texts of this command, whether or not those are current."""

    def read(db: sqlite3.Connection) -> Scores:
        setup, rubric, items = command.setup, command.rubric, {**_current(db, path).items, **command.items}
        judge = _Judge(db, command.judge, setup_hash=setup.hash(), setup=setup, rubric=rubric, items=items)
        return Scores(Ratings.from_rows([]), rubric, items, trials=trials_of(db, judge.ratings(probes=True), rubric))

    return _reading(path, read)


def read_replies(path: Path, read: Callable[[Iterator[StoredReply]], T]) -> T:
    """What `read` makes of the replies that today's parser has not read."""
    return _reading(path, lambda db: read(replies_to_read(db)))


def differences_from(path: Path, command: Command) -> Differences:
    """For a command that is not going to write."""
    return _reading(path, lambda db: differences(db, command)) if path.exists() else Differences()


def settled_keys(path: Path, reopened: Reopened) -> set[str]:
    """The calls that a run would not make again."""
    if not path.exists():
        return set()

    def read(db: sqlite3.Connection) -> set[str]:
        final = {key for (key,) in db.execute("SELECT key FROM attempts WHERE NOT retryable")}
        return {key.partition(READING)[0] for key in final - reopened_keys(db, "judgments", reopened)}

    return _reading(path, read)


def check_run(path: Path) -> None:
    """Raises InputError unless this is a run file that can be read."""
    _reading(path, lambda db: None)


def progress(path: Path, names: Collection[str]) -> Progress:
    """How far these judges have got, all together."""

    def count(db: sqlite3.Connection) -> Progress:
        judges = _judges(db, _current(db, path))
        states = sum((judge.progress() for judge in judges if judge.name in names), Counter[str]())
        return Progress(*(states[state] for state in Progress._fields))

    return _reading(path, count)


def _reading(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    if not is_run_file(path):
        problem = "this is not a run file" if os.path.exists(path) else "there is no such file"  # noqa: PTH110
        raise InputError(f"{path}: {problem}. Name the file that `judgeaudit score --run` wrote.")
    return read_snapshot(path, read)


def _current(db: sqlite3.Connection, path: Path) -> Current:
    current = Current(db)
    if not current.runs:
        raise InputError(f"{path}: this run file holds no judgments. {_mend_for_empty(path)}")
    return current


def _mend_for_empty(path: Path) -> str:
    if log_of(path).exists():
        return "Run `judgeaudit score` first."
    return (
        "If it was copied during a run or after a killed one, the replies are in the file beside the original whose "
        f"name ends in -wal: copy both again, that one as {path.name}-wal, or they are paid for twice. "
        "If not, run `judgeaudit score` first."
    )


def _judges(db: sqlite3.Connection, current: Current) -> list["_Judge"]:
    return [
        _Judge(db, name, setup_hash=run.setup_hash, setup=run.setup, rubric=current.rubric, items=current.items)
        for name, run in sorted(current.run_of_judge.items())
    ]


def _read(db: sqlite3.Connection, path: Path) -> Scores:
    current = _current(db, path)
    rubric, judges = current.rubric, _judges(db, current)
    ratings = Ratings.from_rows(rating for judge in judges for _, rating in judge.ratings(probes=False))
    trials = trials_of(db, (row for judge in judges for row in judge.ratings(probes=True)), rubric)
    notes = tuple(note for judge in judges for note in judge.notes())
    if not (len(ratings) or trials):
        raise InputError(" ".join((f"{path}: this run file holds no current judgments.", *notes)))
    trials += tuple(trial for judge in judges for trial in judge.trials_made_otherwise(current.setups))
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
    return Scores(ratings, rubric, current.items, judges=known, replaced=current.replaced, trials=trials, notes=notes)


class _Row(NamedTuple):
    """A judgment and its outcome. The last three are NULL if it was never made."""

    setup_hash: str
    criterion: str
    wording_hash: str
    item: str
    text_hash: str
    variant: str
    repeat: int
    shown_order: str
    status: Any
    score: Any
    explanation: Any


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
        self._left_out: Counter[tuple[bool, str]] = Counter()
        self._db, self._setup_hash, self._rubric, self._items = db, setup_hash, rubric, items
        self._wordings = {criterion.name: wording_hash(rubric, criterion) for criterion in rubric.criteria}
        # A few labels recur in every row, so each is read once.
        self._read_label = {each.name: lru_cache(1024)(each.scale.read) for each in rubric.criteria}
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

    def _rows(self, probes: bool) -> Iterator[_Row]:
        """Each judgment, current or not."""
        rows = self._db.execute(
            f"SELECT {', '.join(_Row._fields)} "
            f"FROM judgments AS asked {JOIN_OUTCOME} "
            f"WHERE {_OF_JUDGE[probes]} "
            "ORDER BY variant, criterion, item, repeat, shown_order",
            (self.name,),
        )
        return map(_Row._make, rows)

    def _rating(self, row: _Row) -> Rating:
        # SQLite makes new strings for every row. Shared ones keep a large run small in memory.
        return Rating(
            id=self._items[row.item].id,
            criterion=sys.intern(row.criterion),
            source=self.name,
            value=self._read_label[row.criterion](row.score) if row.status == "ok" else math.nan,
            repeat=row.repeat,
            order=sys.intern(row.shown_order),
            status=sys.intern(row.status),
            explanation=str.strip(row.explanation),  # a TypeError, and so a damaged row, unless it is text
        )

    def ratings(self, probes: bool) -> Iterator[tuple[str, Rating]]:
        """The current scores or the current probe judgments, each with its variant."""
        for row in self._rows(probes):
            if why := self._why_stale(row.setup_hash, row.criterion, row.wording_hash, row.item, row.text_hash):
                if row.status is not None:
                    self._left_out[probes, why] += 1
            elif row.status is None:
                self._left_out[probes, "unmade"] += 1
            else:
                yield row.variant, self._rating(row)

    def notes(self) -> Iterator[str]:
        """On what `ratings` has passed over."""
        for (probes, why), number in sorted(self._left_out.items()):
            judgments = f"{number} {'probe ' * probes}judgment{'s' * (number != 1)}"
            cause = _PROBES_LEFT_OUT.get(why, _LEFT_OUT[why]) if probes else _LEFT_OUT[why]
            yield f'Left out {judgments} by "{self.name}" {cause}.'

    def trials_made_otherwise(self, setups: Mapping[str, Setup]) -> Iterator[Trial]:
        """The probes of this very model and wording that are stale only for their sampling settings or texts."""
        model = self.setup.without_sampling()
        alike = {setup_hash for setup_hash, setup in setups.items() if setup.without_sampling() == model}
        judged: defaultdict[tuple[str, bool], list[tuple[str, Rating]]] = defaultdict(list)
        other_text: dict[tuple[str, str], str] = {}
        for row in self._rows(probes=True):
            is_alike = row.setup_hash in alike and row.wording_hash == self._wordings.get(row.criterion)
            if not is_alike or row.status is None:
                continue
            same_text = row.text_hash == self._texts[row.item]
            # One text of each item, so that a changed answer is set against its own original.
            if same_text or row.text_hash == other_text.setdefault((row.setup_hash, row.item), row.text_hash):
                judged[row.setup_hash, same_text].append((row.variant, self._rating(row)))
        judged.pop((self._setup_hash, True), None)
        for (setup_hash, _), ratings in sorted(judged.items()):
            made_with = "other texts" if setup_hash == self._setup_hash else "other settings"
            yield from trials_of(self._db, ratings, self._rubric, made_with)

    def progress(self) -> Counter[str]:
        rows = self._db.execute(
            f"SELECT {_HASHED}, CASE WHEN status IS NULL OR retryable THEN 'pending' "
            "WHEN status = 'ok' THEN 'scored' WHEN status IN ('abstained', 'not_applicable') THEN status "
            f"ELSE 'failed' END FROM judgments AS asked {JOIN_OUTCOME} WHERE {_OF_JUDGE[False]}",
            (self.name,),
        )
        return Counter(state for *hashed, state in rows if not self._why_stale(*hashed))

    def provenance(self, probes: bool) -> Provenance:
        self._db.create_function("why_stale", 5, self._why_stale)
        current = f"(SELECT key, repeat FROM judgments WHERE {_OF_JUDGE[probes]} AND why_stale({_HASHED}) = '')"
        return provenance_of(self._db, current, [self.name], self.setup, self._rubric)
