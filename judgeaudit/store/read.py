"""Reads the current judgments of a run file, with the earlier versions of each judge, and changes nothing."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from judgeaudit.advice import Command
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.progress import showing_progress
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import SplitUsage
from judgeaudit.errors import InputError
from judgeaudit.store import format1
from judgeaudit.store.current import Current, runs_of
from judgeaudit.store.differences import Differences, differences
from judgeaudit.store.edited_checks import under_checklists
from judgeaudit.store.judge_rows import JudgeRows, trials_of
from judgeaudit.store.judge_versions import (
    JudgeVersion,
    split_keys_of,
    split_usage_of,
    tuned_by,
    versions_in,
    wordings_tried,
)
from judgeaudit.store.lookups import StoredReply, reopened_keys, replies_to_read
from judgeaudit.store.provenance import answers_by_served_model
from judgeaudit.store.records import PlannedJudgment, Reopened, RunCommand, Setup, StoredRun, sent_part
from judgeaudit.store.snapshot import log_of, read_snapshot

T = TypeVar("T")

_SQLITE_HEADER = b"SQLite format 3\0"


def is_run_file(path: str | os.PathLike[str]) -> bool:
    """Tell whether this is any SQLite database, so that `read_run` gets to say what is wrong with a foreign one."""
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


def check_run(path: Path) -> None:
    """Raise InputError unless this is a run file that can be read."""
    _reading(path, lambda db: None)


def read_run(path: str | os.PathLike[str]) -> Scores:
    """Read each judge's judgments under its current settings, the current rubric and each item's current text."""
    scores, _ = read_run_and_replies(path, lambda replies: None)
    return scores


def read_run_if_any(path: Path) -> Scores | None:
    """Read the run file, or return None if there is none yet or it holds no runs."""

    def read(db: sqlite3.Connection) -> Scores | None:
        current = Current(db)
        return _run_scores(db, current) if current.runs else None

    return _reading(path, read) if is_run_file(path) else None


def read_run_and_replies(
    path: str | os.PathLike[str], read: Callable[[Iterator[StoredReply]], T], texts_in_memory: bool = True
) -> tuple[Scores, T]:
    """Do `read_run` and `read_replies` at one opening, since each opening may have to upgrade a copy of the file.

    Without `texts_in_memory`, the items are kept on disk, and the ratings have no explanations.
    """

    def both(db: sqlite3.Connection) -> tuple[Scores, T]:
        return _run_scores(db, _current(db, Path(path), texts_in_memory)), read(replies_to_read(db))

    scores, of_replies = _reading(Path(path), both)
    if not scores.judge_names:
        raise InputError(" ".join((f"{path}: this run file holds no current judgments.", *scores.notes)))
    return scores, of_replies


def read_replies(path: Path, read: Callable[[Iterator[StoredReply]], T]) -> T:
    """Return what `read` makes of the replies that today's parser has not read."""
    return _reading(path, lambda db: read(replies_to_read(db)))


def _run_scores(db: sqlite3.Connection, current: Current) -> Scores:
    """Read the current scores, with every version of each judge if some are no longer current."""
    scores, versions = _scores_of(db, current, _current_judges(db, current), current.rubric), versions_in(current)
    if all(version.is_current for version in versions):
        return scores

    def read(version: JudgeVersion) -> Scores:
        name, run = version.name, version.run
        if version.is_current:
            judge = scores.judges[name]
            return replace(scores.where("source", {name}), judges={name: judge}, notes=judge.left_out)
        return _scores_of(db, current, [_rows_of(db, current, run, run.rubric, called=name)], run.rubric)

    by_name = {version.name: read(version) for version in versions}
    return replace(scores, versions={name: own for name, own in by_name.items() if len(own.ratings)})


def _current_judges(db: sqlite3.Connection, current: Current) -> list[JudgeRows]:
    return [_rows_of(db, current, run, current.rubric_of(name)) for name, run in sorted(current.run_of_judge.items())]


def _rows_of(
    db: sqlite3.Connection, current: Current, run: StoredRun, rubric: Rubric, called: str | None = None
) -> JudgeRows:
    return JudgeRows(
        db,
        run.judge,
        setup_hash=run.setup_hash,
        setup=run.setup,
        rubric=rubric,
        items=current.items,
        called=called,
        explanations=current.texts_in_memory,
    )


def _scores_of(db: sqlite3.Connection, current: Current, judges: list[JudgeRows], rubric: Rubric) -> Scores:
    """Read the scores and probes of these judges, which were all asked this rubric, in one call or in several."""
    ratings = _ratings_of(judges)
    trials = trials_of(db, (row for judge in judges for row in judge.probe_ratings()), rubric, current.items)
    if len(ratings) or trials:
        trials += tuple(trial for judge in judges for trial in judge.trials_made_otherwise(current.setups))
    histories = {
        each.name: replace(
            RecordedHistory.asked(each),
            tuned_by=tuned_by(current, rubric, each),
            wordings=wordings_tried(current, each.name),
            split_keys=split_keys_of(current),
            from_run=True,
        )
        for each in rubric.criteria
    }
    scoring = set(ratings.source)
    known = {
        judge.name: Judge(
            judge.name,
            mock=judge.setup.provider == "mock",
            provenance=judge.provenance(probes=judge.name not in scoring),
            records=histories,
            rubric=judge.rubric,
            left_out=tuple(judge.notes()),
            version_of=judge.stored_name if judge.is_earlier else None,
        )
        for judge in judges
    }
    notes = tuple(note for judge in known.values() for note in judge.left_out)
    return Scores(
        ratings,
        rubric,
        current.items,
        judges=known,
        replaced=current.replaced,
        reworded_checks=current.reworded_checks,
        trials=trials,
        notes=notes,
    )


def _ratings_of(judges: list[JudgeRows]) -> Ratings:
    parts = []
    with showing_progress("Reading the run file") as advance:
        for part in (part for judge in judges for part in judge.scores()):
            parts.append(part)
            advance(len(part))
    return Ratings.joined(parts)


def without_outdated(run: Scores, items: Mapping[str, Item], name: str) -> Scores:
    """Leave out those of a run's judgments that the user's own items show to be outdated, and add a note on them.

    The items may be empty. A judgment that only its missing item could vouch for is kept, with a note. `name` is
    what an error calls the run file, if no judgment is left.
    """
    return under_checklists(format1.without_incomplete(run, items, name), items, name)


def read_split_usage(path: str | os.PathLike[str]) -> SplitUsage:
    """Read when each wording was first scored on each answer."""
    return _reading(Path(path), split_usage_of)


def read_served_models(path: str | os.PathLike[str], judge: Judge) -> dict[str, set[str]]:
    """Read the ids that each served model scored, for one version of a judge from this run file."""
    return _reading(Path(path), lambda db: answers_by_served_model(db, judge))


def read_probes(path: Path, command: RunCommand) -> Scores:
    """Read a judge's probes under the settings, rubric and texts of this command, even if those are not current."""

    def read(db: sqlite3.Connection) -> Scores:
        setup, rubric, items = command.setup, command.rubric, {**_current(db, path).items, **command.items}
        judge = JudgeRows(db, command.judge, setup_hash=setup.hash(), setup=setup, rubric=rubric, items=items)
        return Scores(Ratings.from_rows([]), rubric, items, trials=trials_of(db, judge.probe_ratings(), rubric, items))

    return _reading(path, read)


def read_layouts(path: Path, setup: Setup) -> dict[str, bool]:
    """Read, for each criterion that this model has been asked by itself, whether its prompt put a long item first."""
    model = setup.without_sampling()
    runs = _reading(path, runs_of) if is_run_file(path) else []
    return {
        criterion.name: criterion.name in run.item_first
        for run in runs
        if not run.rubric.together and run.setup.without_sampling() == model
        for criterion in run.rubric.criteria
    }


def differences_from(path: Path, command: RunCommand) -> Differences:
    """Find how a command differs from the run file, without opening the file for writing."""
    return _reading(path, lambda db: differences(db, command)) if path.exists() else Differences()


def read_carryover(
    path: Path, command: RunCommand, plan: Iterable[PlannedJudgment], reopened: Reopened, *, renew: bool
) -> format1.Carryover:
    """Find the stored judgments that saw these items in an outdated form, and say which of them the plan keeps."""
    if not (format1.has_outdated_forms(command) and is_run_file(path)):
        return format1.Carryover()
    return _reading(path, lambda db: format1.carryover(db, command, plan, reopened, renew))


def read_probe_warnings(path: Path, command: RunCommand, ids: Set[str]) -> list[str]:
    """Return a warning if any of these items was probed in an outdated form, and so is paid for again."""
    if not (format1.has_outdated_forms(command) and is_run_file(path)):
        return []
    return _reading(path, lambda db: format1.probe_warnings(db, command, ids))


def settled_keys(path: Path, reopened: Reopened) -> set[str]:
    """Return the keys of the calls that a run would not make again, without the part on how to read the reply."""
    if not path.exists():
        return set()

    def read(db: sqlite3.Connection) -> set[str]:
        final = {key for (key,) in db.execute("SELECT key FROM attempts WHERE NOT retryable")}
        again = reopened_keys(db, "judgments", reopened)
        # A truncated joint call is made again even if its first part came whole.
        later_parts = {key for (key,) in db.execute("SELECT key FROM judgments WHERE part > 0")}
        return set(map(sent_part, final - again)).difference(map(sent_part, again & later_parts))

    return _reading(path, read)


class Progress(NamedTuple):
    """The current judgments of some judges, counted by how far they have got."""

    scored: int
    failed: int
    """These failed for good: the same command would not ask for them again."""
    pending: int
    abstained: int
    not_applicable: int


def progress(path: Path, names: Collection[str]) -> Progress:
    """Count how far these judges have got, all together."""

    def count(db: sqlite3.Connection) -> Progress:
        judges = _current_judges(db, _current(db, path))
        states = sum((judge.progress() for judge in judges if judge.name in names), Counter[str]())
        states["pending"] = states["not_asked"] + states["retryable"]
        return Progress(*(states[state] for state in Progress._fields))

    return _reading(path, count)


def _reading(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    require_database(path)
    return read_snapshot(path, read)


def require_database(path: Path) -> None:
    """Raise InputError unless `is_run_file`. Unlike `check_run`, this never has to upgrade a copy of the file."""
    if not is_run_file(path):
        problem = "this is not a run file" if os.path.exists(path) else "there is no such file"  # noqa: PTH110
        raise InputError(f"{path}: {problem}. Name the file that {Command('score')} wrote.")


def _current(db: sqlite3.Connection, path: Path, texts_in_memory: bool = True) -> Current:
    current = Current(db, texts_in_memory)
    if current.tuning_runs and not current.runs:
        raise InputError(
            f"{path}: this run file holds only an unfinished {Command('tune')}. The same command resumes it."
        )
    if not current.runs:
        raise InputError(f"{path}: this run file holds no judgments. {_advice_on_empty(path)}")
    return current


def _advice_on_empty(path: Path) -> str:
    if log_of(path).exists():
        return f"Run {Command('score')} first."
    return (
        "If it was copied during a run or after a killed one, the replies are in the file beside the original whose "
        f"name ends in -wal: copy both again, that one as {path.name}-wal, or they are paid for twice. "
        f"If not, run {Command('score')} first."
    )
