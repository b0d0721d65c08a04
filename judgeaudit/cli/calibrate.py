"""The calibrate and merge commands."""

from pathlib import Path
from typing import Annotated

import typer

from judgeaudit.cli import options, output, reports
from judgeaudit.cli.reading import read_options


def calibrate(
    context: typer.Context,
    scores: options.Scores,
    out: Annotated[Path, typer.Option(help="The derived judge's scores to write: .csv, .tsv, .jsonl or .xlsx.")],
    human: Annotated[list[Path] | None, typer.Option(help="The human labels to fit to. May be repeated.")] = None,
    judge: Annotated[list[str] | None, typer.Option(help="Use only this judge. May be repeated.")] = None,
    max_error: Annotated[
        float | None, typer.Option(help="Abstain so that at most this share is wrong, as 0.05.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Also write the recipe to this JSON file.")] = None,
    recipe: Annotated[Path | None, typer.Option(help="Apply this saved recipe, with no labels.")] = None,
    name: Annotated[str, typer.Option(help="The derived judge's name.")] = "calibrated",
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    where: options.Where = None,
    raters: options.Raters = "each",
    judgments: options.Judgments = "each",
    label_design: options.LabelDesign = None,
    html: options.Html = None,
    markdown: options.Markdown = None,
    force: options.Force = False,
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
    """Make a better judge from the scores in hand: refit one, form a jury, or leave the hard answers to people."""
    from judgeaudit.api.calibrate import calibrate_judge
    from judgeaudit.report.documents.calibrate import calibrate_document

    result = calibrate_judge(
        scores,
        tuple(human) if human else None,
        out,
        recipe=recipe,
        judge=judge,
        max_error=max_error,
        save=save,
        name=name,
        items=items,
        rubric=rubric,
        scale=scale,
        where=where,
        raters=raters,
        judgments=judgments,
        label_design=label_design,
        force=force,
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    reports.write_reports(context, result, html, markdown, force)
    output.show(result, calibrate_document(result), as_json)


def merge(
    scores: options.Scores,
    human: Annotated[list[Path], typer.Option(help="People's labels. May be repeated.")],
    out: Annotated[Path, typer.Option(help="The table of final decisions: .csv, .tsv, .jsonl or .xlsx.")],
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: options.OneJudge = None,
    force: options.Force = False,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    same_question: options.SameQuestion = False,
    same_answers: options.SameAnswers = False,
) -> None:
    """Join a judge's scores and people's labels into one final decision for each answer."""
    from judgeaudit.api.calibrate import merge_decisions
    from judgeaudit.report.documents.calibrate import merge_document

    reading = read_options(
        column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
    )
    result = merge_decisions(
        scores, tuple(human), out, items=items, rubric=rubric, scale=scale, judge=judge, force=force, reading=reading
    )
    output.show(result, merge_document(result), as_json)
