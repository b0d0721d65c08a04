"""The compare command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from judgeaudit.cli import options, output, reports
from judgeaudit.cli.reading import read_options


def compare(
    context: typer.Context,
    scores: Annotated[
        list[Path], Argument(help="One file of scores with --baseline, or one a system, baseline first.")
    ],
    baseline: Annotated[str | None, Option(help="The system that the others are compared with.")] = None,
    items: Annotated[list[Path] | None, Option(help="The answers; once, or once for each file of scores.")] = None,
    human: Annotated[
        list[Path] | None, Option(help="Human labels. May be repeated; with several files, once for each.")
    ] = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: options.OneJudge = None,
    by: options.By = None,
    where: options.Where = None,
    margin: Annotated[float | None, Option(help="A loss that you can accept: 0.02 is 2 points of pass rate.")] = None,
    audit: Annotated[Path | None, Option(help="A saved `audit --json` of this judge and rubric.")] = None,
    raters: options.Raters = "each",
    judgments: options.Judgments = "each",
    html: options.Html = None,
    markdown: options.Markdown = None,
    force: options.Force = False,
    examples: options.Examples = None,
    no_examples: options.NoExamples = False,
    gate: options.Gate = False,
    strict: Annotated[
        bool, Option("--strict", help="With --gate, exit 4 unless labels or a saved audit vouch for the judge.")
    ] = False,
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
    """Say whether a system is really better than a baseline, on the same cases."""
    from judgeaudit.api.compare import compare_systems
    from judgeaudit.report.documents.compare import compare_document

    result = compare_systems(
        *scores,
        baseline=baseline,
        items=tuple(items) if items else None,
        human=tuple(human) if human else None,
        rubric=rubric,
        scale=scale,
        judge=judge,
        by=by,
        where=where,
        margin=margin,
        audit=audit,
        strict=strict,
        raters=raters,
        judgments=judgments,
        examples=options.examples_wanted(examples, no_examples),
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    reports.write_reports(context, result, html, markdown, force)
    output.show(result, compare_document(result, quotes_in_place=examples), as_json)
    if gate:
        output.exit_with(result.gate_exit_code)
