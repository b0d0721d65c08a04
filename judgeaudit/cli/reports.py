"""--html and --markdown."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judgeaudit.errors import InputError

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

Html = Annotated[Path | None, typer.Option("--html", help="Write a report that opens offline.")]
Markdown = Annotated[Path | None, typer.Option("--markdown", help="Write a report for a pull request comment.")]
NoExamples = Annotated[bool, typer.Option("--no-examples", help="Leave the answers' texts out of every report.")]

_NO_PART_OF_THE_RESULT = ("html", "markdown", "as_json", "gate", "brief")


def write_reports(context: typer.Context, result: "Reportable", html: Path | None, markdown: Path | None) -> None:
    words = list(_words(context))
    for path, render in ((html, result.to_html), (markdown, result.to_markdown)):
        if path is None:
            continue
        if path.resolve() in (Path(word).resolve() for word in words):
            raise InputError(f"{path} is one of the inputs, and is never overwritten. Name another file.")
        try:
            path.write_text(render(shlex.join(["judgeaudit", context.command.name or "", *words])), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: this cannot be written ({error.strerror}). Check the path.") from None
        typer.echo(f"Wrote {typer.format_filename(path)}.", err=True)


def _words(context: typer.Context) -> Iterator[str]:
    """The arguments that shaped the result, in a fixed order."""
    for parameter in context.command.params:
        given = context.params[parameter.name or ""]
        if parameter.name in _NO_PART_OF_THE_RESULT or given == parameter.default:
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            yield from parameter.opts[:1] if parameter.param_type_name == "option" else ()
            yield from () if isinstance(value, bool) else [str(value)]
