"""Turns what was typed into the arguments of a Python function."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from judgeaudit.errors import InputError
from judgeaudit.options.assignments import READING_PARSERS
from judgeaudit.options.groups import ItemReading, LabelReading, ScoreReading, TableReading
from judgeaudit.options.spec import Options, declarations

READS_SCORES = (TableReading, ScoreReading)
READS_LABELS = (*READS_SCORES, LabelReading)
READS_ITEMS_TO_JUDGE = (*READS_SCORES, ItemReading)

READING = frozenset(each.name for owner in (*READS_LABELS, ItemReading) for each in declarations(owner))
"""The flags that Python takes together, as `reading`."""


def python_arguments(options: type[Options], flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments that the flags stand for, among those that `options` declares."""
    given = {name: _parsed(name, value) for name, value in flags.items() if value not in (None, [], ())}
    if reading := {name: given[name] for name in READING & given.keys()}:
        from judgeaudit.inputs.options import ReadOptions

        given["reading"] = ReadOptions(**reading)
    if given.get("no_examples"):
        given["examples"] = 0
    return {each.name: given[each.name] for each in declarations(options) if each.name in given}


def _parsed(name: str, value: Any) -> Any:
    if name in _PARSERS:
        return _PARSERS[name](value)
    # To Python a list may be one table of rows, so several values go as a tuple.
    return tuple(value) if isinstance(value, list) else value


def _margin(given: Sequence[str]) -> float | dict[str, float]:
    """Return one margin for every criterion, or the margins by criterion. Of two for the same, the last counts."""
    margins = {}
    for each in given:
        criterion, _, value = map(str.strip, each.rpartition("="))
        try:
            margins[criterion] = float(value)
        except ValueError:
            raise InputError(f'--margin "{each}" cannot be used. It takes a number, or CRITERION=NUMBER.') from None
    if "" in margins and len(margins) > 1:
        raise InputError("--margin takes either one number, or CRITERION=NUMBER for each criterion, and not both.")
    return margins.get("", margins)


def _limits(flag: str, given: Sequence[str]) -> dict[str, float]:
    limits: dict[str, float] = {}
    for each in given:
        criterion, _, value = map(str.strip, each.rpartition("="))
        try:
            number = float(value)
        except ValueError:
            criterion = ""
        if not criterion:
            raise InputError(
                f'{flag} "{each}" cannot be used. It takes CRITERION=NUMBER, such as correct=0.85 for 85%.'
            )
        if criterion in limits and limits[criterion] != number:
            raise InputError(f'{flag} gives "{criterion}" two values. Give it one.')
        limits[criterion] = number
    return limits


def _params(given: Sequence[str]) -> dict[str, Any]:
    from judgeaudit.judging.params import parse_params

    return parse_params(given)


def _headers(given: Sequence[str]) -> dict[str, str]:
    from judgeaudit.judging.backends.access import parse_headers

    return parse_headers(given)


_PARSERS: dict[str, Callable[[Sequence[str]], Any]] = {
    **READING_PARSERS,
    "margin": _margin,
    "at_least": partial(_limits, "--at-least"),
    "at_most": partial(_limits, "--at-most"),
    "params": _params,
    "headers": _headers,
    "writer_headers": _headers,
}
