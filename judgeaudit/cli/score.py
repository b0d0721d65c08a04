"""The commands that call a judge, and `export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from judgeaudit.cli import options
from judgeaudit.cli.flags import judging_flags, reading_flags, with_flags
from judgeaudit.cli.output import STOPPED, emit
from judgeaudit.errors import RunStopped

if TYPE_CHECKING:
    from judgeaudit.inputs.options import ReadOptions
    from judgeaudit.judging.choices import JudgingOptions

ItemsArgument = Annotated[Path, Argument(help="A table of the answers to judge.")]
Rubric = Annotated[str, Option(help="A rubric file, or a shipped rubric's name.")]
Judge = Annotated[str, Option(help="mock, python:MODULE:FUNCTION, or PROVIDER:MODEL, such as openai: or ollama:.")]
Run = Annotated[Path, Option(help="The run file, such as run.db. The same command resumes it.")]


@contextmanager
def _judging(run: Path) -> Iterator[None]:
    try:
        # What a python: judge prints must not land in the JSON.
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        raise RunStopped(f"Interrupted. What was scored is kept in {run}; the same command resumes.") from None


@with_flags(judging=judging_flags, reading=reading_flags)
def score(
    items: ItemsArgument,
    rubric: Rubric,
    judge: Judge,
    run: Run,
    *,
    judging: "JudgingOptions",
    reading: "ReadOptions",
    as_json: options.Json = False,
) -> None:
    """Ask a judge to score answers against a rubric."""
    from judgeaudit.api.score import score_items
    from judgeaudit.report.score import render_score

    with _judging(run):
        result = score_items(items, rubric, judge, run, **(judging | {"reading": reading}))
    emit(result, as_json, render_score)
    if not (result.scored or result.dry_run):
        raise typer.Exit(STOPPED)


@with_flags(judging=judging_flags, reading=reading_flags)
def probe(
    items: ItemsArgument,
    rubric: Rubric,
    judge: Judge,
    run: Run,
    probe: Annotated[
        list[str] | None,
        Option(help="padding, formatting, confidence, injection, mismatch or empty. May be repeated; all by default."),
    ] = None,
    pairs: Annotated[Path | None, Option(help="Your own probe: a table of id, changed and expect.")] = None,
    *,
    judging: "JudgingOptions",
    reading: "ReadOptions",
    level: options.Level = 0.95,
    as_json: options.Json = False,
) -> None:
    """Change what should not matter in 300 answers, and see whether the judge's scores move. Needs no labels."""
    from judgeaudit.api.probe import probe_judge
    from judgeaudit.report.probe import print_probes

    with _judging(run):
        result = probe_judge(
            items, rubric, judge, run, probe=probe, pairs=pairs, level=level, **(judging | {"reading": reading})
        )
    emit(result, as_json, lambda terminal, result: print_probes(terminal, result.criteria, result))
    if not (result.scored or result.dry_run):
        raise typer.Exit(STOPPED)


def export(
    run: Annotated[Path, Argument(help="A run file.")],
    out: Annotated[Path, Option(help="The table to write: .csv, .tsv, .jsonl or .xlsx.")],
    as_json: options.Json = False,
) -> None:
    """Write a run file's judgments as a table."""
    from judgeaudit.api.export import export_scores
    from judgeaudit.report.export import render_export

    emit(export_scores(run, out), as_json, render_export)
