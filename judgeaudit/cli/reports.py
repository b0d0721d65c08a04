"""Writes the reports that --html and --markdown ask for, each with the command that makes it again."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from judgeaudit.errors import InputError

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

_NO_PART_OF_THE_RESULT = ("html", "markdown", "as_json", "gate", "brief", "force")
_MAY_HOLD_A_SECRET = ("base_url", "writer_base_url", "param")


def check_reports(context: typer.Context, html: Path | None, markdown: Path | None, force: bool) -> None:
    """A command that pays for calls does this first, before it has anything to report."""
    from judgeaudit.report.saving import report_destination

    if html and markdown and html.resolve() == markdown.resolve():
        raise InputError(f"{html}: --html and --markdown name the same file. Give each its own.")
    for path in filter(None, (html, markdown)):
        report_destination(path, _arguments(context), force)


def write_reports(
    context: typer.Context, result: "Reportable", html: Path | None, markdown: Path | None, force: bool
) -> None:
    from judgeaudit.report.saving import report_destination

    arguments = _arguments(context)
    command = shlex.join(["judgeaudit", context.command.name or "", *arguments])
    check_reports(context, html, markdown, force)
    for path, render in ((html, result.to_html), (markdown, result.to_markdown)):
        if path:
            report_destination(path, arguments, force).write_text(render(command))
            typer.echo(f"Wrote {typer.format_filename(path)}.", err=True)


def _arguments(context: typer.Context) -> list[str]:
    """Those that shaped the result, in a fixed order."""
    words = []
    for parameter in context.command.params:
        given = context.params[parameter.name or ""]
        if parameter.name in _NO_PART_OF_THE_RESULT + _MAY_HOLD_A_SECRET or given == parameter.default:
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            if parameter.param_type_name == "option":
                words.append(parameter.opts[0])
            if not isinstance(value, bool):
                words.append(str(value))
    return words
