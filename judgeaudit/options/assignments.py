"""Parses the options that are typed as NAME=VALUE, on the command line or in a project's file."""

from collections.abc import Callable, Sequence
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.errors import InputError


def _columns(given: Sequence[str]) -> dict[str, list[str]]:
    return _assignments("columns", given, "TABLE.COLUMN=YOURS")


def _labels(given: Sequence[str]) -> dict[str, str]:
    labels = {}
    for word, meanings in _assignments("labels", given, "WORD=LABEL").items():
        if len(set(meanings)) > 1:
            raise InputError(f'{Option("labels")} "{word}={meanings[-1]}" cannot be used. Give each word one meaning.')
        labels[word] = meanings[0]
    return labels


def _assignments(option: str, given: Sequence[str], form: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for each in given:
        name, _, value = map(str.strip, each.partition("="))
        if not (name and value):
            raise InputError(f'{Option(option)} "{each}" cannot be used. It takes {form}.')
        values.setdefault(name, []).append(value)
    return values


def _encodings(given: Sequence[str]) -> dict[str, str]:
    """Return the encodings by table. The one for every table stands under the empty name."""
    return {table: name for table, _, name in (each.rpartition("=") for each in given)}


READING_PARSERS: dict[str, Callable[[Sequence[str]], Any]] = {
    "columns": _columns,
    "labels": _labels,
    "encoding": _encodings,
}
