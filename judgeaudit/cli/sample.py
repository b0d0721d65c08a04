"""The sample command."""

from pathlib import Path
from typing import Annotated

import typer

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options


def sample(
    scores: options.Scores,
    n: Annotated[int, typer.Option("--n", help="How many answers to draw.")],
    out: Annotated[Path, typer.Option(help="The sheet to write: .xlsx or .csv.")],
    items: options.Items = None,
    rubric: options.Rubric = None,
    scale: options.Scale = None,
    page: Annotated[Path | None, typer.Option(help="Also write an offline page for labelling by keyboard.")] = None,
    human: Annotated[list[Path] | None, typer.Option(help="Skip what has a label here. May be repeated.")] = None,
    extend: Annotated[Path | None, typer.Option(help="Start with the rows and labels of this earlier sheet.")] = None,
    stratify: Annotated[bool, typer.Option("--stratify", help="Draw evenly from each band of judge score.")] = False,
    paired: Annotated[bool, typer.Option("--paired", help="Draw the same cases for each system, to compare.")] = False,
    abstained: Annotated[bool, typer.Option("--abstained", help="Draw what the judge left to people.")] = False,
    judge: Annotated[str | None, typer.Option(help="Draw from this judge's scores.")] = None,
    criterion: Annotated[str | None, typer.Option(help="With --stratify: the criterion that makes the bands.")] = None,
    second_rater: Annotated[float, typer.Option(help="The share to put on a second rater's sheet too.")] = 0.0,
    where: options.Where = None,
    split: options.OneHalf = None,
    force: options.Force = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
) -> None:
    """Draw answers for people to label, on a blind sheet that `audit --human` reads back."""
    from judgeaudit.api.sample import sample_for_labelling
    from judgeaudit.report.documents.labelling import sample_document

    result = sample_for_labelling(
        scores,
        n,
        out,
        items=items,
        rubric=rubric,
        scale=scale,
        page=page,
        human=tuple(human) if human else None,
        extend=extend,
        stratify=stratify,
        paired=paired,
        abstained=abstained,
        judge=judge,
        criterion=criterion,
        second_rater=second_rater,
        where=where,
        split=split,
        force=force,
        seed=seed,
        reading=read_options(column, label, missing, encoding, lower_is_better),
    )
    output.show(result, sample_document(result), as_json)
