"""--html and --markdown."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

_NO_PART_OF_THE_RESULT = (
    "html",
    "markdown",
    "as_json",
    "gate",
    "brief",
    "force",
    "base_url",
    "writer_base_url",
    "param",
)
"""The last three may hold a secret."""


def check_reports(context: typer.Context, html: Path | None, markdown: Path | None, force: bool) -> None:
    """For a command that pays for calls before it has anything to report."""
    from judgeaudit.report.saving import report_destination

    for path in filter(None, (html, markdown)):
        report_destination(path, _arguments(context), force)


def write_reports(
    context: typer.Context, result: "Reportable", html: Path | None, markdown: Path | None, force: bool
) -> None:
    from judgeaudit.report.saving import report_destination

    arguments = _arguments(context)
    command = shlex.join(["judgeaudit", context.command.name or "", *arguments])
    wanted = ((html, result.to_html), (markdown, result.to_markdown))
    for destination, render in [
        (report_destination(path, arguments, force), render) for path, render in wanted if path
    ]:
        destination.write_text(render(command))
        typer.echo(f"Wrote {typer.format_filename(destination.path)}.", err=True)


def _arguments(context: typer.Context) -> list[str]:
    """Those that shaped the result, in a fixed order."""
    words = []
    for parameter in context.command.params:
        given = context.params[parameter.name or ""]
        if parameter.name in _NO_PART_OF_THE_RESULT or given == parameter.default:
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            if parameter.param_type_name == "option":
                words.append(parameter.opts[0])
            if not isinstance(value, bool):
                words.append(str(value))
    return words
