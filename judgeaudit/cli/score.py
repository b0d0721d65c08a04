"""The score and probe commands, and export and reread, which work on their run file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from judgeaudit.cli import options, output
from judgeaudit.cli.judging import judging
from judgeaudit.cli.reading import read_options


def score(
    items: options.ItemsToJudge,
    rubric: options.RubricToJudgeBy,
    judge: options.JudgeToAsk,
    run: options.RunFile,
    name: options.JudgeName = None,
    repeats: options.Repeats = 1,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = 8,
    only: options.Only = None,
    split: options.OneHalf = None,
    sample: options.SampleSize = None,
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
    dry_run: options.DryRun = False,
    allow_unparsed: options.AllowUnparsed = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    as_text: options.AsText = None,
    as_json: options.Json = False,
) -> None:
    """Ask a judge to score answers against a rubric."""
    from judgeaudit.api.score import score_items
    from judgeaudit.judging.params import parse_params
    from judgeaudit.report.documents.scoring import score_document

    with judging(run):
        result = score_items(
            items,
            rubric,
            judge,
            run,
            name=name,
            repeats=repeats,
            base_url=base_url,
            concurrency=concurrency,
            only=only,
            split=split,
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
            reading=read_options(column, label, missing, encoding, lower_is_better, as_text=as_text),
        )
    output.show(result, score_document(result), as_json)
    output.exit_with(result.exit_code)


def probe(
    items: options.ItemsToJudge,
    rubric: options.RubricToJudgeBy,
    judge: options.JudgeToAsk,
    run: options.RunFile,
    probe: Annotated[
        list[str] | None,
        Option(
            help="padding, formatting, confidence, injection, mismatch, empty, false_success, extra_steps, "
            "shuffled_passages or swapped_passages. May be repeated; all by default."
        ),
    ] = None,
    pairs: Annotated[Path | None, Option(help="Your own probe: a table of id, changed and expect.")] = None,
    name: options.JudgeName = None,
    repeats: options.Repeats = 1,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = 8,
    only: options.Only = None,
    split: options.OneHalf = None,
    sample: options.SampleSize = None,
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
    dry_run: options.DryRun = False,
    allow_unparsed: options.AllowUnparsed = False,
    column: options.Columns = None,
    label: options.LabelWords = None,
    missing: options.MissingMarkers = None,
    encoding: options.Encodings = None,
    lower_is_better: options.LowerIsBetter = None,
    as_text: options.AsText = None,
    level: options.Level = 0.95,
    as_json: options.Json = False,
) -> None:
    """Change what should not matter in 300 answers, and see whether the judge's scores move. Needs no labels."""
    from judgeaudit.api.probe import probe_judge
    from judgeaudit.judging.params import parse_params
    from judgeaudit.report.documents.scoring import probe_document

    with judging(run):
        result = probe_judge(
            items,
            rubric,
            judge,
            run,
            probe=probe,
            pairs=pairs,
            level=level,
            name=name,
            repeats=repeats,
            base_url=base_url,
            concurrency=concurrency,
            only=only,
            split=split,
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
            reading=read_options(column, label, missing, encoding, lower_is_better, as_text=as_text),
        )
    output.show(result, probe_document(result.criteria, result), as_json)
    output.exit_with(result.exit_code)


def export(
    run: Annotated[Path, Argument(help="A run file.")],
    out: Annotated[Path, Option(help="The table to write: .csv, .tsv, .jsonl or .xlsx.")],
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a run file's judgments as a table."""
    from judgeaudit.api.run_file import export_scores
    from judgeaudit.report.documents.scoring import export_document

    result = export_scores(run, out, force=force)
    output.show(result, export_document(result), as_json)


def reread(run: Annotated[Path, Argument(help="A run file.")], as_json: options.Json = False) -> None:
    """Read the replies that an earlier release stored again, with today's parser. Makes no call."""
    from judgeaudit.api.run_file import reread_replies
    from judgeaudit.report.documents.scoring import reread_document

    result = reread_replies(run)
    output.show(result, reread_document(result), as_json)
