"""The command line: each command parses, calls the api, and renders.

Commands import the api inside their bodies, so that `--help` loads no numeric library.
"""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

import typer
from typer.core import TyperCommand

from judgeaudit.cli import scoring, verdicts
from judgeaudit.core.collector import fewer_collections

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Prepare": (
        scoring.demo,
        scoring.init,
        scoring.status,
        scoring.rubrics,
        scoring.plan,
        scoring.leakage,
        scoring.perplexity,
    ),
    "Score": (scoring.score, scoring.export, scoring.reread),
    "Label": (scoring.label, scoring.sample),
    "Audit": (verdicts.audit, verdicts.probe),
    "Mend": (verdicts.calibrate, verdicts.merge, verdicts.review, verdicts.tune),
    "Ship": (verdicts.measure, verdicts.compare, verdicts.best_of, verdicts.interval),
    "Watch": (verdicts.monitor, verdicts.drift),
}
"""The commands by the step of the loop that they serve, as the README lists the manual."""


class _Command(TyperCommand):
    """A command that repeats no stray word if it may be part of a secret that was typed without quotes."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = (each.partition("=")[0] for each in args if each.startswith("--"))
        ctx.allow_extra_args = any(flag.endswith(("-header", "-token-command")) for flag in flags)
        if super().parse_args(ctx, args):
            ctx.fail("There are extra arguments. Put quotes around a --header or --token-command that has spaces.")
        return []


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(cls=_Command, rich_help_panel=panel)(command)

_batch = typer.Typer(no_args_is_help=True, help="Score a large job through a provider's batch service, or vLLM.")
_batch.command("write")(scoring.batch_write)
_batch.command("read")(scoring.batch_read)
_batch.command("release")(scoring.batch_release)
app.add_typer(_batch, name="batch", rich_help_panel="Score")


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
    """Free one large block, after which glibc stops handing arrays back to the system only to fault them in again."""
    bytes(16 * 2**20)


def _load_on_first_use(*parts: str) -> None:
    """Put off loading these parts of NumPy. Importing SciPy would load every part, though it uses none of these."""
    import numpy as np

    for part in parts:
        if (name := f"numpy.{part}") not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, part, module)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not end the report.
        sys.stdout.reconfigure(errors="backslashreplace")
    _keep_freed_memory()
    # The process's memory goes back whole when it ends, so a last collection would only keep the user waiting.
    atexit.register(gc.freeze)
    if sys.argv[1:2] == ["audit"]:
        gc.set_threshold(1_000_000)  # an audit keeps nearly all that it makes, so a collection finds little to free
        _load_on_first_use("f2py", "testing")
    with fewer_collections():
        app(prog_name="judgeaudit")
