"""What every command does with its result, and with an error."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import typer

from judgeaudit.errors import InputError, JudgeAuditError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from judgeaudit.report.terminal import Terminal

P = ParamSpec("P")
Result = TypeVar("Result", bound="BaseModel")

STOPPED, BAD_INPUT, GATE_FAILED, GATE_UNDECIDED = 1, 2, 3, 4


def reporting_errors(command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except JudgeAuditError as error:
            from judgeaudit.outputs.text import printable

            typer.echo(f"Error: {printable(str(error))}", err=True)
            raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else STOPPED) from None

    return run


def emit(result: Result, as_json: bool, render: "Callable[[Terminal, Result], None]") -> None:
    """Print one JSON document, or the result for people."""
    if as_json:
        import json

        typer.echo(json.dumps(result.model_dump(mode="json"), indent=2, allow_nan=False))
    else:
        from judgeaudit.report.terminal import Terminal

        render(Terminal(), result)
