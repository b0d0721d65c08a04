"""--html and --markdown."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from judgeaudit.report.saving import save_report

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

_NO_PART_OF_THE_RESULT = ("html", "markdown", "as_json", "gate", "brief")


def write_reports(context: typer.Context, result: "Reportable", html: Path | None, markdown: Path | None) -> None:
    arguments = _arguments(context)
    command = shlex.join(["judgeaudit", context.command.name or "", *arguments])
    for path, render in ((html, result.to_html), (markdown, result.to_markdown)):
        if path is not None:
            save_report(path, render(command), inputs=arguments)
            typer.echo(f"Wrote {typer.format_filename(path)}.", err=True)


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
