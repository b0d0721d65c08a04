"""Writes a run file's current judgments as a table of scores."""

import os
from pathlib import Path

from judgeaudit.errors import InputError
from judgeaudit.outputs.table_file import write_table
from judgeaudit.store.export_result import ExportResult
from judgeaudit.store.read import is_run_file, read_run

_COLUMNS = ("id", "criterion", "score", "judge", "repeat", "order", "status", "explanation")


def export_scores(run: str | os.PathLike[str], out: str | os.PathLike[str]) -> ExportResult:
    """Write one row a judgment, in the format that the suffix of `out` names. A failed one has no score."""
    if is_run_file(out):
        raise InputError(f"{out}: this is a run file, and is never overwritten. Give --out another path.")
    scores = read_run(run)
    scales = {criterion.name: criterion.scale for criterion in scores.rubric.criteria}

    def cell(criterion: str, value: float) -> float | str:
        if not scales[criterion].numeric:
            return scales[criterion].label(value)
        return int(value) if value.is_integer() else value

    rows = (
        (item, name, cell(name, value) if status == "ok" else None, judge, repeat, order, status, why)
        for item, name, judge, value, repeat, order, status, why in scores.ratings.rows()
    )
    write_table(Path(out), _COLUMNS, rows)
    return ExportResult(rows=len(scores.ratings), out=str(out), notes=list(scores.notes))
