"""The command line: each command parses, calls the api, and renders.

Commands import the api inside their bodies, so that `--help` loads no numeric library.
"""

import io
import sys
from collections.abc import Callable

import typer

from judgeaudit.cli import (
    audit,
    batch,
    best_of,
    calibrate,
    compare,
    drift,
    label,
    monitor,
    sample,
    score,
    sizes,
    start,
    texts,
    tune,
)
from judgeaudit.cli.output import reporting_errors

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": (start.demo, start.init, start.rubrics),
    "Judge": (score.score, score.probe, score.export, score.reread),
    "Audit": (label.label, sample.sample, audit.audit),
    "Mend": (tune.review, tune.tune, calibrate.calibrate, calibrate.merge),
    "Decide": (compare.compare, best_of.best_of, sizes.interval, sizes.plan, texts.leakage, texts.perplexity),
    "Watch": (monitor.monitor, drift.drift),
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(reporting_errors(command))
app.add_typer(batch.app, name="batch", rich_help_panel="Judge")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"judgeaudit {version('judgeaudit')}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Score answers with an LLM judge, and find out whether that judge can be trusted."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not end the report.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="judgeaudit")
