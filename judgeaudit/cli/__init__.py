"""The command line: each command parses, calls the api, and renders.

Commands import the api inside their bodies, so that `--help` loads no numeric library.
"""

import atexit
import gc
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
from judgeaudit.core.collector import fewer_collections

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Prepare": (start.demo, start.init, start.rubrics, sizes.plan, texts.leakage, texts.perplexity),
    "Score": (score.score, score.export, score.reread),
    "Label": (label.label, sample.sample),
    "Audit": (audit.audit, score.probe),
    "Mend": (calibrate.calibrate, calibrate.merge, tune.review, tune.tune),
    "Ship": (compare.compare, best_of.best_of, sizes.interval),
    "Watch": (monitor.monitor, drift.drift),
}
"""By the steps of the loop, as the README lists the manual."""

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(reporting_errors(command))
app.add_typer(batch.app, name="batch", rich_help_panel="Score")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"judgeaudit {version('judgeaudit')}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Score answers with an LLM judge, and find out whether that judge can be trusted.

    Score, label and audit. Mend the judge until it is trusted, then ship with it and watch it.
    """


def _keep_freed_memory() -> None:
    """glibc hands freed arrays back to the system, only to fault them in again, until it has freed a larger one."""
    bytes(16 * 2**20)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not end the report.
        sys.stdout.reconfigure(errors="backslashreplace")
    _keep_freed_memory()
    # The process's memory goes back whole when it ends, so a last collection would only keep the user waiting.
    atexit.register(gc.freeze)
    with fewer_collections():
        app(prog_name="judgeaudit")
