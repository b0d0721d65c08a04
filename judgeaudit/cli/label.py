"""The label command."""

from pathlib import Path
from typing import Annotated

import typer

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options


def label(
    scores: options.Scores,
    out: Annotated[Path, typer.Option(help="The labels file, as .csv. The same command resumes it.")],
    rater: Annotated[str, typer.Option(help="Who is labelling. Raters who share a file get an overlap.")] = "rater1",
    split: options.OneHalf = None,
    port: Annotated[int, typer.Option(help="Default: any free one.", show_default=False)] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the page's address.")] = False,
    human: Annotated[list[Path] | None, typer.Option(help="Labels already in hand. May be repeated.")] = None,
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    judge: Annotated[list[str] | None, typer.Option(help="Settle only this judge. May be repeated.")] = None,
    where: options.Where = None,
    judgments: options.Judgments = "each",
    label_design: options.LabelDesign = None,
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
    """Label answers in the browser, blind to the judge, until the verdict is settled."""
    from judgeaudit.api.label import label_answers
    from judgeaudit.report.documents.labelling import label_document

    result = label_answers(
        scores,
        out,
        rater=rater,
        split=split,
        port=port,
        open_page=not no_open,
        human=tuple(human) if human else None,
        items=items,
        rubric=rubric,
        scale=scale,
        judge=judge,
        where=where,
        judgments=judgments,
        label_design=label_design,
        level=level,
        seed=seed,
        reading=read_options(
            column, label, missing, encoding, lower_is_better, same_question=same_question, same_answers=same_answers
        ),
    )
    output.show(result, label_document(result), as_json)
