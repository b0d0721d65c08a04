"""The review and tune commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from judgeaudit.cli import options, output, reports
from judgeaudit.cli.judging import judging
from judgeaudit.cli.reading import read_options


def review(
    scores: options.Scores,
    human: Annotated[list[Path], typer.Option(help="A table of human labels. May be repeated.")],
    out: Annotated[Path, typer.Option(help="The sheet to write: .xlsx or .csv.")],
    raters: Annotated[
        bool, typer.Option("--raters", help="The raters' conflicts instead, blind to the judge, to be settled.")
    ] = False,
    split: Annotated[
        Literal["tune", "test", "all"] | None,
        typer.Option(help="Default: tune, which leaves the test half unread; with --raters, all."),
    ] = None,
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: Annotated[list[str] | None, typer.Option(help="Only this judge or wording. May be repeated.")] = None,
    where: options.Where = None,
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
    """Write the answers on which the judge and the people disagree as a sheet to read, the most telling first."""
    from judgeaudit.api.review import review_labels
    from judgeaudit.report.documents.labelling import review_document

    result = review_labels(
        scores,
        tuple(human),
        out,
        raters=raters,
        split=split,
        items=items,
        rubric=rubric,
        scale=scale,
        judge=judge,
        where=where,
        force=force,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    output.show(result, review_document(result, result.to_rows()), as_json)


def tune(
    context: typer.Context,
    items: options.ItemsToJudge,
    rubric: options.RubricToJudgeBy,
    judge: options.JudgeToAsk,
    human: Annotated[list[Path], typer.Option(help="The human labels, with any notes. May be repeated.")],
    run: options.RunFile,
    out: Annotated[Path, typer.Option(help="The rubric to write, as YAML.")],
    writer: Annotated[str | None, typer.Option(help="A model that drafts guidance, named as a judge is.")] = None,
    writer_base_url: Annotated[str | None, typer.Option(help="Its server, if not the judge's.")] = None,
    writer_price: Annotated[str | None, typer.Option(help="Its price, if not its list price or --price.")] = None,
    criterion: Annotated[list[str] | None, typer.Option(help="Tune only this criterion. May be repeated.")] = None,
    rounds: Annotated[int, typer.Option(help="How many times to add examples, and to draft guidance.")] = 4,
    where: options.Where = None,
    name: options.JudgeName = None,
    repeats: options.Repeats = 1,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = 8,
    sample: Annotated[int | None, typer.Option(help="Use a seeded draw of this many labelled items.")] = None,
    seed: options.Seed = 0,
    temperature: options.Temperature = None,
    max_tokens: options.MaxTokens = None,
    param: options.Params = None,
    probabilities: options.Probabilities = False,
    timeout: options.Timeout = None,
    ask_again: options.AskAgain = None,
    rpm: options.Rpm = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the most that it could cost.")] = False,
    allow_unparsed: options.AllowUnparsed = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
    force: options.Force = False,
    level: options.Level = 0.95,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    as_text: options.AsText = None,
    same_question: options.SameQuestion = False,
    same_answers: options.SameAnswers = False,
) -> None:
    """Look for a better wording of the rubric on one half of the labels, and measure it on the other."""
    from judgeaudit.api.tune import tune_rubric
    from judgeaudit.judging.params import parse_params
    from judgeaudit.report.documents.tune import tune_document

    reports.check_reports(context, html, markdown, force)
    with judging(run):
        result = tune_rubric(
            items,
            rubric,
            judge,
            tuple(human),
            run,
            out,
            writer=writer,
            writer_base_url=writer_base_url,
            writer_price=writer_price,
            criterion=criterion,
            rounds=rounds,
            where=where,
            force=force,
            level=level,
            name=name,
            repeats=repeats,
            base_url=base_url,
            concurrency=concurrency,
            sample=sample,
            seed=seed,
            temperature=temperature,
            max_tokens=max_tokens,
            params=parse_params(param),
            probabilities=probabilities,
            timeout=timeout,
            ask_again=ask_again,
            rpm=rpm,
            max_cost=max_cost,
            price=price,
            dry_run=dry_run,
            progress=True,
            allow_unparsed=allow_unparsed,
            reading=read_options(
                column,
                label,
                missing,
                encoding,
                lower_is_better,
                as_text=as_text,
                same_question=same_question,
                same_answers=same_answers,
            ),
        )
    reports.write_reports(context, result, html, markdown, force)
    output.show(result, tune_document(result), as_json)
