"""Turns a run file's rows into scores: the current ones, with the earlier versions of each judge beside them."""

import sqlite3
from dataclasses import replace

from judgeaudit.core.judge import History, Judge
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.store.current import Current
from judgeaudit.store.judge_rows import JudgeRows
from judgeaudit.store.runs import StoredRun
from judgeaudit.store.trials import trials_of
from judgeaudit.store.wordings import JudgeVersion, tuned_by, versions_in, wordings_tried


def current_judges(db: sqlite3.Connection, current: Current) -> list[JudgeRows]:
    return [_rows_of(db, current, run, current.rubric) for _, run in sorted(current.run_of_judge.items())]


def _rows_of(
    db: sqlite3.Connection, current: Current, run: StoredRun, rubric: Rubric, called: str | None = None
) -> JudgeRows:
    return JudgeRows(
        db, run.judge, setup_hash=run.setup_hash, setup=run.setup, rubric=rubric, items=current.items, called=called
    )


def run_scores(db: sqlite3.Connection, current: Current) -> Scores:
    scores, versions = _scores_of(db, current, current_judges(db, current)), versions_in(current)
    if all(version.is_current for version in versions):
        return scores

    def read(version: JudgeVersion) -> Scores:
        name, run = version.name, version.run
        if version.is_current:
            judge = scores.judges[name]
            return replace(scores.where("source", {name}), judges={name: judge}, notes=judge.left_out)
        return _scores_of(db, current, [_rows_of(db, current, run, run.rubric, called=name)])

    by_name = {version.name: read(version) for version in versions}
    return replace(scores, versions={name: own for name, own in by_name.items() if len(own.ratings)})


def _scores_of(db: sqlite3.Connection, current: Current, judges: list[JudgeRows]) -> Scores:
    """These judges were all asked with one rubric."""
    rubric = judges[0].rubric
    ratings = Ratings.joined([part for judge in judges for part in judge.scores()])
    trials = trials_of(db, (row for judge in judges for row in judge.probe_ratings()), rubric)
    if len(ratings) or trials:
        trials += tuple(trial for judge in judges for trial in judge.trials_made_otherwise(current.setups))
    histories = {
        each.name: replace(
            History.asked(each), tuned_by=tuned_by(current, rubric, each), wordings=wordings_tried(current, each.name)
        )
        for each in rubric.criteria
    }
    scoring = set(ratings.source)
    known = {
        judge.name: Judge(
            judge.name,
            mock=judge.setup.provider == "mock",
            provenance=judge.provenance(probes=judge.name not in scoring),
            histories=histories,
            rubric=rubric,
            left_out=tuple(judge.notes()),
            version_of=judge.stored_name if judge.is_earlier else None,
        )
        for judge in judges
    }
    notes = tuple(note for judge in known.values() for note in judge.left_out)
    return Scores(ratings, rubric, current.items, judges=known, replaced=current.replaced, trials=trials, notes=notes)
