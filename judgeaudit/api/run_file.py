"""The functions that work on a run file without a judge: exporting its scores, and reading its replies again."""

import os
from pathlib import Path

from judgeaudit.core.scores import Scores
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.judging.rereading import RereadResult, reread_stored
from judgeaudit.outputs.scores_table import EXPORT, ExportResult, write_scores
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.store.read import check_run
from judgeaudit.store.write import open_run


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
    return ExportResult(rows=len(scores.ratings), out=str(out), notes=list(scores.notes))


def with_history(run: str | os.PathLike[str]) -> Scores:
    """A run's current scores, whose judges carry all that a table could not otherwise show."""
    check_run(Path(run))
    return build_evidence(Sources(run)).recorded()


def reread_replies(run: str | os.PathLike[str]) -> RereadResult:
    """Read again, with today's parser, the replies that an earlier release stored. Makes no call and needs no key.

    Where a reply reads differently a row is added, and the earlier reading stays in the file. `score_items`,
    `probe_judge` and `write_batch` do the same before they start.

    Args:
        run: The run file that `score_items` wrote.

    Returns:
        A result with the number of replies that `changed`: `corrected` to another score, `withdrawn` as doubtful, or
        `recovered` where there was none.

    Raises:
        InputError: `run` is not a run file, or another process is scoring into it.
        RunStopped: The run file cannot be written to.
    """
    check_run(path := Path(run))
    with open_run(path) as writer:
        return reread_stored(writer, path)
