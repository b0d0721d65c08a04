"""The audit command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from judgeaudit.cli import options, output, reports
from judgeaudit.cli.reading import read_options


def audit(
    context: typer.Context,
    scores: options.Scores,
    human: Annotated[list[Path] | None, typer.Option(help="A table of human labels. May be repeated.")] = None,
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: Annotated[list[str] | None, typer.Option(help="Only this judge or wording. May be repeated.")] = None,
    by: options.By = None,
    where: options.Where = None,
    split: Annotated[
        Literal["tune", "test"] | None,
        typer.Option(help="tune: the half to read and learn from. test: the other, for the verdict."),
    ] = None,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="A verdict that holds however often you look as labels come in.")
    ] = False,
    raters: options.Raters = "each",
    judgments: options.Judgments = "each",
    label_design: options.LabelDesign = None,
    alt_epsilon: Annotated[float, typer.Option(help="The judge's head start in the alternative annotator test.")] = 0.2,
    html: options.Html = None,
    markdown: options.Markdown = None,
    force: options.Force = False,
    examples: options.Examples = None,
    no_examples: options.NoExamples = False,
    gate: options.Gate = False,
    brief: Annotated[bool, typer.Option("--brief", help="Print the verdicts without the evidence.")] = False,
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
    """Say whether a judge can be trusted on each criterion, why, and what to do next."""
    from judgeaudit.api.audit import audit_judge
    from judgeaudit.report.documents.audit import unfolded_document

    result = audit_judge(
        scores,
        tuple(human) if human else None,
        items=items,
        rubric=rubric,
        scale=scale,
        judge=judge,
        by=by,
        where=where,
        split=split,
        sequential=sequential,
        raters=raters,
        judgments=judgments,
        label_design=label_design,
        alt_epsilon=alt_epsilon,
        examples=options.examples_wanted(examples, no_examples),
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    reports.write_reports(context, result, html, markdown, force)
    document = unfolded_document(result, quotes_in_place=examples)
    output.show(result, document.brief() if brief else document, as_json)
    if gate:
        output.exit_with(result.gate_exit_code)
