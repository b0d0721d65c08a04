"""`batch write` and `batch read`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from judgeaudit.cli import options, output
from judgeaudit.cli.reading import read_options

app = typer.Typer(no_args_is_help=True, help="Score a large job through a provider's batch service, or vLLM.")


@app.command()
@output.reporting_errors
def write(
    items: options.ItemsToJudge,
    rubric: options.RubricToJudgeBy,
    judge: Annotated[str, Option(help="openai:MODEL, anthropic:MODEL, azure:DEPLOYMENT or vllm:MODEL.")],
    run: options.RunFile,
    out: Annotated[Path, Option(help="A new folder for the request files.")],
    name: options.JudgeName = None,
    repeats: options.Repeats = 1,
    base_url: options.BaseUrl = None,
    only: options.Only = None,
    sample: options.SampleSize = None,
    seed: options.Seed = 0,
    temperature: options.Temperature = None,
    max_tokens: options.MaxTokens = None,
    param: options.Params = None,
    probabilities: options.Probabilities = False,
    ask_again: options.AskAgain = None,
    price: options.BatchPrice = None,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    as_text: options.AsText = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's pending calls as request files. Needs no key, and makes no call."""
    from judgeaudit.api.batch import write_batch
    from judgeaudit.judging.params import parse_params
    from judgeaudit.report.documents.scoring import batch_write_document

    result = write_batch(
        items,
        rubric,
        judge,
        run,
        out,
        name=name,
        repeats=repeats,
        base_url=base_url,
        only=only,
        sample=sample,
        seed=seed,
        temperature=temperature,
        max_tokens=max_tokens,
        params=parse_params(param),
        probabilities=probabilities,
        ask_again=ask_again,
        price=price,
        reading=read_options(column, label, missing, encoding, lower_is_better, as_text=as_text),
    )
    output.show(result, batch_write_document(result), as_json)


@app.command()
@output.reporting_errors
def read(
    results: Annotated[list[Path], Argument(help="Result and error files, in any order.")],
    run: Annotated[Path, Option(help="The run file that `batch write` was given.")],
    price: options.BatchPrice = None,
    as_json: options.Json = False,
) -> None:
    """Store a batch's results in the run file. Reading a file twice does no harm."""
    from judgeaudit.api.batch import read_batch
    from judgeaudit.report.documents.scoring import batch_read_document

    result = read_batch(results, run, price=price)
    output.show(result, batch_read_document(result), as_json)
    output.exit_with(result.exit_code)
