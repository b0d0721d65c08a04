"""Writes a report to a file."""

from collections.abc import Iterable
from pathlib import Path

from judgeaudit.errors import InputError


def save_report(path: Path, text: str, inputs: Iterable[str | Path]) -> None:
    if path.resolve() in (Path(each).resolve() for each in inputs):
        raise InputError(f"{path} is one of the inputs, and is never overwritten. Name another file.")
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: this cannot be written ({error.strerror}). Check the path.") from None
