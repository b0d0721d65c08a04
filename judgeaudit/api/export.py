"""Writes a run file's current judgments as a table of scores."""

import os
from pathlib import Path

from judgeaudit.audit.history import with_seen_and_findings
from judgeaudit.core.scores import Scores
from judgeaudit.judging.rereading import misreading_notes
from judgeaudit.loading.halves import with_uses_in_run
from judgeaudit.loading.sight import without_unseen
from judgeaudit.outputs.scores_table import EXPORT, write_scores
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.store.export_result import ExportResult
from judgeaudit.store.read import read_run, read_trail


def export_scores(run: str | os.PathLike[str], out: str | os.PathLike[str], *, force: bool = False) -> ExportResult:
    """Write a run file's current judgments as a table, one row each. A failed one has no score.

    Added columns carry the judge's history, so that an audit of the table is no kinder than one of the run.

    Args:
        run: The run file that `score_items` wrote.
        out: The table to write. Its suffix names the format: .csv, .tsv, .jsonl or .xlsx. It may replace
            an earlier export that nobody has added to.
        force: Also replace a file whose kind can't be told. Labels, rubrics and run files are never replaced.

    Returns:
        An `ExportResult`, with the number of `rows`, and `notes` on any judgments that were left out.

    Raises:
        InputError: `run` is not a run file, or `out` cannot be written or holds something else.
    """
    destination = table_destination(out, EXPORT, inputs=(), force=force)
    scores = with_history(run)
    write_scores(destination, scores)
    return ExportResult(rows=len(scores.ratings), out=str(out), notes=[*misreading_notes(Path(run)), *scores.notes])


def with_history(run: str | os.PathLike[str]) -> Scores:
    """A run's current scores, whose judges carry all that a table could not otherwise show."""
    scores = without_unseen(read_run(run), {}, os.fspath(run))
    scores = with_uses_in_run(scores, read_trail(run), set(scores.items))
    return with_seen_and_findings(scores)
