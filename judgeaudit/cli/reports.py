"""Writes the reports that --html and --markdown ask for, each with the command that makes it again."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from judgeaudit.cli.flags import flag_of
from judgeaudit.options.spec import Declaration

if TYPE_CHECKING:
    from judgeaudit.report.reportable import Reportable

R = TypeVar("R", bound="Reportable")

_REPORTS = ("html", "markdown")
_WRITTEN_TO = (*_REPORTS, "out", "save", "run")
_NO_PART_OF_THE_RESULT = (*_REPORTS, "json", "gate", "brief", "force")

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


def with_reports(work: Callable[[], R], command: str, flags: Mapping[str, Any], words: Sequence[str], pays: bool) -> R:
    """Do a command's work, and write its reports together with its other files.

    Every path is checked first. `pays` says that the work makes calls, and so that no check may wait for its result.
    """
    from judgeaudit.outputs.writer import check_distinct, together
    from judgeaudit.report.saving import report_destination, save_report

    check_distinct({name: flags.get(name) for name in _WRITTEN_TO})
    asked = {name: report_destination(flags[name], words, flags["force"]) for name in _REPORTS if flags.get(name)}
    if pays:
        for destination in asked.values():
            destination.refuse_if_in_doubt()
    line = shlex.join(["judgeaudit", command, *words])
    with together():
        result = work()
        for name, destination in asked.items():
            save_report(destination, result.to_html(line) if name == "html" else result.to_markdown(line))
    for destination in asked.values():
        typer.echo(f"Wrote {typer.format_filename(destination.path)}.", err=True)
    return result
