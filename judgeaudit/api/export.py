"""Writes a run file's current judgments as a table of scores."""

import os
from pathlib import Path

from judgeaudit.audit.history import with_findings
from judgeaudit.core.seen import with_seen
from judgeaudit.errors import InputError
from judgeaudit.judging.rereading import misreading_notes
from judgeaudit.outputs.scores_table import write_scores
from judgeaudit.store.export_result import ExportResult
from judgeaudit.store.read import is_run_file, read_run


def export_scores(run: str | os.PathLike[str], out: str | os.PathLike[str]) -> ExportResult:
    """Write a run file's current judgments as a table, one row each. A failed one has no score.

    Added columns carry the judge's history, so that an audit of the table is no kinder than one of the run.

    Args:
        run: The run file that `score_items` wrote.
        out: The table to write. Its suffix names the format: .csv, .tsv, .jsonl or .xlsx.

    Returns:
        An `ExportResult`, with the number of `rows`, and `notes` on any judgments that were left out.

    Raises:
        InputError: `run` is not a run file, or `out` cannot be written.
    """
    if is_run_file(out):
        raise InputError(f"{out}: this is a run file, and is never overwritten. Give --out another path.")
    scores = read_run(run)
    write_scores(Path(out), with_findings(with_seen(scores, scores.ids)))
    return ExportResult(rows=len(scores.ratings), out=str(out), notes=[*misreading_notes(Path(run)), *scores.notes])
