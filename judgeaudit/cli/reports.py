"""Writes the reports that --html and --markdown ask for, each with the command that makes it again."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from judgeaudit.cli.flags import flag_of
from judgeaudit.errors import InputError
from judgeaudit.options.spec import Declaration

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

_NO_PART_OF_THE_RESULT = ("html", "markdown", "json", "gate", "brief", "force")

_ORDER = {
    "audit": "human items rubric scale judge by where split sequential raters judgments label_design alt_epsilon "
    "examples no_examples",
    "calibrate": "out human judge max_error save recipe name",
    "compare": "baseline items human rubric scale judge by where margin audit raters judgments examples no_examples "
    "strict",
    "monitor": "human items period every accept rubric scale judge by where label_design tolerance",
    "tune": "rubric judge human run out writer writer_price criterion rounds where name repeats concurrency sample "
    "seed temperature max_tokens probabilities timeout ask_again rpm max_cost price dry_run allow_unparsed",
}
"""The flags that a report lists first, so that regrouping options changes no report. Any others follow."""


def words_to_repeat(command: str, changed: Sequence[Declaration], flags: Mapping[str, Any]) -> list[str]:
    """Return the arguments and flags that shaped the result, in a fixed order, and without any that may hold a key."""
    first = {name: place for place, name in enumerate(_ORDER.get(command, "").split())}
    words = []
    for option in sorted(changed, key=lambda each: (not each.spec.argument, first.get(each.name, len(first)))):
        if option.name in _NO_PART_OF_THE_RESULT or option.spec.secret:
            continue
        given = flags[option.name]
        for value in given if isinstance(given, list | tuple) else [given]:
            if not option.spec.argument:
                words.append(flag_of(f"no_{option.name}" if value is False else option.name))
            if not isinstance(value, bool):
                words.append(str(value))
    return words


def check_reports(flags: Mapping[str, Any], words: Sequence[str]) -> None:
    """Raise InputError if a report would replace the other one, an input among `words`, or a user's work."""
    from judgeaudit.report.saving import report_destination

    html, markdown = flags["html"], flags.get("markdown")
    if html and markdown and html.resolve() == markdown.resolve():
        raise InputError(f"{html}: --html and --markdown name the same file. Give each its own.")
    for path in filter(None, (html, markdown)):
        report_destination(path, words, flags["force"])


def write_reports(result: "Reportable", command: str, flags: Mapping[str, Any], words: Sequence[str]) -> None:
    from judgeaudit.report.saving import report_destination

    check_reports(flags, words)
    line = shlex.join(["judgeaudit", command, *words])
    for path, render in ((flags["html"], result.to_html), (flags.get("markdown"), result.to_markdown)):
        if path:
            report_destination(path, words, flags["force"]).write_text(render(line))
            typer.echo(f"Wrote {typer.format_filename(path)}.", err=True)
