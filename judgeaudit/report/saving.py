"""Saves a report. It may replace an unedited earlier report, but not a user's own file."""

import re
from collections.abc import Sequence
from pathlib import Path

from judgeaudit.outputs.seal import AS_COMMENT
from judgeaudit.outputs.users_work import start_of_file
from judgeaudit.outputs.writer import Destination, OutputKind, text_destination

_TITLES = (
    "((Can the judge be trusted on|Which judge can be trusted on|Is anything better than|Has anything moved in"
    r"|Tuning the judge|The (derived|calibrated) judge:|Should [^\n]+ replace) |How good are the answers\?)"
)
_OPENING = re.compile(rf"## {_TITLES}|<!doctype html>.*?Content-Security-Policy[^>]*>\s*<title>{_TITLES}", re.DOTALL)

_REPORT = OutputKind("a report", lambda path: bool(_OPENING.match(start_of_file(path))))
"""A file is recognised as a report by its title, which is all that every release's reports have in common."""


def report_destination(path: Path, inputs: Sequence[object], force: bool) -> Destination:
    return text_destination(path, _REPORT, inputs, force)


def save_report(to: Destination, text: str) -> None:
    to.write_text(text + AS_COMMENT)
