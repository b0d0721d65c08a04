"""What every command does with its result, and with an error."""

import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec

import typer

from judgeaudit.advice import worded_by
from judgeaudit.cli.flags import FlagWording
from judgeaudit.errors import ExitCode, JudgeAuditError
from judgeaudit.outputs.text import printable

if TYPE_CHECKING:
    from pydantic import BaseModel

    from judgeaudit.report.document import Document

P = ParamSpec("P")


def reporting_errors(command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            with worded_by(FlagWording()):
                command(*args, **kwargs)
        except JudgeAuditError as error:
            typer.echo(f"Error: {printable(str(error))}", err=True)
            raise typer.Exit(error.exit_code.value) from None

    return run


def show(result: "BaseModel", document: "Document", as_json: bool) -> None:
    """Print the result as JSON, or its document for people."""
    if as_json:
        typer.echo(json.dumps(result.model_dump(mode="json"), indent=2, allow_nan=False))
    else:
        from judgeaudit.report.renderers.terminal import print_document

        print_document(document)


def exit_with(code: ExitCode) -> None:
    raise typer.Exit(code.value)
