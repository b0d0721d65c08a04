"""The monitor command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from judgeaudit.cli import options, output, reports
from judgeaudit.cli.reading import read_options


def monitor(
    context: Context,
    scores: Annotated[list[Path], Argument(help="A run file, a table of scores or an export; or one for each period.")],
    human: Annotated[list[Path] | None, Option(help="A table of human labels. May be repeated.")] = None,
    items: Annotated[list[Path] | None, Option(help="The answers; once, or once for each file of scores.")] = None,
    period: Annotated[str | None, Option(help="The items' column with each answer's period or date.")] = None,
    every: Annotated[Literal["day", "week", "month"] | None, Option(help="Cut dates into periods this long.")] = None,
    accept: Annotated[
        list[str] | None, Option(metavar="PERIOD", help="Start a new baseline here. May be repeated.")
    ] = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: Annotated[list[str] | None, Option(help="Whose scores to watch; again for each successor.")] = None,
    by: Annotated[list[str] | None, Option(help="Watch the mix of this column of the items. May be repeated.")] = None,
    where: options.Where = None,
    label_design: options.LabelDesign = None,
    tolerance: Annotated[float, Option(help="The least change worth an alarm: 0.05 is 5 points in 100.")] = 0.05,
    decline: Annotated[float, Option(help="Say how many labels would catch this rise in the judge's errors.")] = 0.1,
    within: Annotated[int, Option(help="The number of periods in which to catch that rise.")] = 8,
    timezone: Annotated[str | None, Option(help="Where days begin, such as Europe/Paris. Default: UTC.")] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 03/04/2026.")] = None,
    html: options.Html = None,
    markdown: options.Markdown = None,
    force: options.Force = False,
    gate: Annotated[bool, Option("--gate", help="Exit 3 while an alarm stands.")] = False,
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
    """Watch a judge over time, and say whether it, the score, the failures or the answers moved."""
    from judgeaudit.api.monitor import monitor_judge
    from judgeaudit.report.documents.monitor import LATEST_PERIODS, monitor_document

    result = monitor_judge(
        tuple(scores),
        tuple(human) if human else None,
        items=tuple(items) if items else None,
        period=period,
        every=every,
        accept=accept,
        rubric=rubric,
        scale=scale,
        judge=judge,
        by=by,
        where=where,
        label_design=label_design,
        tolerance=tolerance,
        decline=decline,
        within=within,
        timezone=timezone,
        date_order=date_order,
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    reports.write_reports(context, result, html, markdown, force)
    output.show(result, monitor_document(result, most_periods=LATEST_PERIODS), as_json)
    if gate:
        output.exit_with(result.gate_exit_code)
