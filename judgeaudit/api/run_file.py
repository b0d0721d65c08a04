"""The functions that work on a run file without a judge: exporting its scores, and reading its replies again."""

from pathlib import Path

from judgeaudit.core.scores import Scores
from judgeaudit.evidence.build import Sources, build_evidence, with_total_rows
from judgeaudit.judging.rereading import RereadResult, reread_stored
from judgeaudit.options.commands import ExportOptions, RereadOptions
from judgeaudit.options.groups import FilePath
from judgeaudit.options.spec import takes
from judgeaudit.outputs.scores_table import EXPORT, ExportResult, write_scores
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.store.read import check_run, require_database
from judgeaudit.store.write import open_run


@takes(ExportOptions)
def export_scores(options: ExportOptions) -> ExportResult:
    """Write a run file's current judgments as a table, one row each. A failed one has no score.

    A checklist has a row for each check, and a rubric's total has rows of its own.
    Added columns carry the judge's history, so that an audit of the table is no kinder than one of the run.

    Returns:
        An `ExportResult`, with the number of `rows`, and `notes` on any judgments that were left out.

    Raises:
        InputError: `run` is not a run file, or `out` cannot be written or holds something else.
    """
    destination = table_destination(options.out, EXPORT, inputs=[options.run], force=options.force)
    scores = with_history(options.run)
    write_scores(destination, scores, with_items=options.with_items)
    return ExportResult(rows=len(scores.ratings), out=str(options.out), notes=list(scores.notes))


def with_history(run: FilePath) -> Scores:
    """Return a run's current scores and any total, whose judges carry all that a table could not otherwise show."""
    require_database(Path(run))
    return with_total_rows(build_evidence(Sources(run)).recorded())


@takes(RereadOptions)
def reread_replies(options: RereadOptions) -> RereadResult:
    """Read again, with today's parser, the replies that an earlier release stored. Makes no call and needs no key.

    Where a reply reads differently a row is added, and the earlier reading stays in the file. `score_items`,
    `probe_judge` and `write_batch` do the same before they start.

    Returns:
        A result with the number of replies that `changed`: `corrected` to another score, `withdrawn` as doubtful, or
        `recovered` where there was none.

    Raises:
        InputError: `run` is not a run file, or another process is scoring into it.
        RunStopped: The run file cannot be written to.
    """
    check_run(path := Path(options.run))
    with open_run(path) as writer:
        return reread_stored(writer, path)
