"""The leakage and perplexity commands."""

from pathlib import Path
from typing import Annotated

import typer

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options


def leakage(
    items: Annotated[Path, typer.Argument(help="The test set.")],
    against: Annotated[list[Path] | None, typer.Option(help="A table or .txt file to search. May be repeated.")] = None,
    field: Annotated[str, typer.Option(help="The column of the items to look for.")] = "input",
    against_field: Annotated[str | None, typer.Option(help="The column to search, if it has an unusual name.")] = None,
    threshold: Annotated[float, typer.Option(help="The share of an item's words that a near copy keeps.")] = 0.75,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
) -> None:
    """Find copies of test items, within the set and in training or development files."""
    from judgeaudit.api.texts import find_leakage
    from judgeaudit.report.documents.texts import leakage_document

    result = find_leakage(
        items,
        against or (),
        field=field,
        against_field=against_field,
        threshold=threshold,
        reading=read_options(column, label, missing, encoding),
    )
    output.show(result, leakage_document(result), as_json)


def perplexity(
    items: Annotated[Path, typer.Argument(help="Items with token_logprobs, as natural logs.")],
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
) -> None:
    """Give each system's perplexity, from its token log-probabilities."""
    from judgeaudit.api.texts import measure_perplexity
    from judgeaudit.report.documents.texts import perplexity_document

    result = measure_perplexity(items, level=level, seed=seed, reading=read_options(column, label, missing, encoding))
    output.show(result, perplexity_document(result), as_json)
