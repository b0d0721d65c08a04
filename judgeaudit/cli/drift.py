"""The drift command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options


def drift(
    before: Annotated[Path, Argument(help="The earlier run file, or table of scores.")],
    after: Annotated[Path | None, Argument(help="The later one. Leave it out for two judges of one file.")] = None,
    human: options.Human = None,
    items: Annotated[list[Path] | None, Option(help="The answers; once, or once for each run.")] = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: Annotated[list[str] | None, Option(help="Whose scores to use; once, or once for each run.")] = None,
    by: options.By = None,
    tolerance: Annotated[float, Option(help="A change that you can accept: 0.05 is 5 points in 100.")] = 0.05,
    gate: options.Gate = False,
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    same_question: options.SameQuestion = False,
    same_answers: options.SameAnswers = False,
) -> None:
    """Say whether the judge changed between two runs, or whether the answers did."""
    from judgeaudit.api.monitor import check_drift
    from judgeaudit.report.documents.drift import drift_document

    result = check_drift(
        before,
        after,
        human=human,
        items=tuple(items) if items else None,
        rubric=rubric,
        scale=scale,
        judge=judge,
        by=by,
        tolerance=tolerance,
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    output.show(result, drift_document(result), as_json)
    if gate:
        output.exit_with(result.gate_exit_code)
