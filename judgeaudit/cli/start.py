"""Commands for a first run."""

from pathlib import Path
from typing import Annotated

import typer

from judgeaudit.cli import options, output, reports


def demo(
    context: typer.Context, html: options.Html = None, force: options.Force = False, as_json: options.Json = False
) -> None:
    """Audit a fair, a biased and a harsh mock judge on sample answers, and mend the last. Works offline."""
    from judgeaudit.api.demo import run_demo
    from judgeaudit.report.documents.start import demo_document

    result = run_demo()
    reports.write_reports(context, result, html, None, force)
    output.show(result, demo_document(result.with_all_judges()), as_json)


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path(),
    template: Annotated[str | None, typer.Option(help="Start from agent, retrieval or support.")] = None,
) -> None:
    """Write a rubric, items and labels to edit."""
    from judgeaudit.api.start import init_project
    from judgeaudit.report.documents.start import init_document
    from judgeaudit.report.renderers.terminal import print_document

    print_document(init_document(folder, init_project(folder, template=template)))


def rubrics(name: Annotated[str | None, typer.Argument(help="Print this one as YAML.")] = None) -> None:
    """List the shipped rubrics, or print one."""
    from judgeaudit.api.start import list_rubrics, rubric_text
    from judgeaudit.report.documents.start import rubrics_document
    from judgeaudit.report.renderers.terminal import print_document

    if name is None:
        print_document(rubrics_document(list_rubrics()))
    else:
        typer.echo(rubric_text(name), nl=False)
