"""The order in time of periods that the user has named. Names that do not settle it are refused, or get a note."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from itertools import pairwise

from dateutil.parser import parserinfo

from judgeaudit.errors import InputError
from judgeaudit.inputs.dates import looks_like_a_date

Moments = Callable[[Collection[str]], dict[str, datetime]]
"""Reads texts that are all dates."""

_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_DAY_AND_MONTH = re.compile(r"\d\d?/\d\d?|\d\d\.\d\d\.?")
_MONTHS = parserinfo()
_ADD_THE_YEAR = "Put the year first, as in 2026-W01, 2026-01 or 2026-01-05."


def in_order(names: Collection[str], moments_of: Moments) -> list[str]:
    if dates := _dates_in(names):
        moments = moments_of(dates.values())
        return sorted(names, key=lambda name: (moments[dates[name]], name))
    if len(names) > 1 and all(map(_DAY_AND_MONTH.fullmatch, names)):
        raise InputError(f'The period "{min(names)}" lacks its year, so its place is unsure. {_ADD_THE_YEAR}')
    if _share_skipped_in_year(names) > 0.5:
        first, *_, last = _by_name(names)
        raise InputError(f'The period "{first}" may come before "{last}", or in the next year. {_ADD_THE_YEAR}')
    return _by_name(names)


def files_in_order(names: list[str], moments_of: Moments) -> list[str]:
    """As given, unless they differ only in dates or numbers, which a shell sorts as text."""
    if not (_dates_in(names) or _differ_only_in_numbers(names)):
        return names
    is_typed_across_a_year_end = _share_skipped_in_year(names) and _by_name(names)[0] != names[0]
    return names if is_typed_across_a_year_end else in_order(names, moments_of)


def notes_on_order(names: Collection[str]) -> Iterator[str]:
    is_known = _dates_in(names) or _differ_only_in_numbers(names) or all(map(_month, names))
    if not is_known or _share_skipped_in_year(names):
        first, last = _by_name(names)[0], _by_name(names)[-1]
        yield f'The periods were put in order by name, from "{first}" to "{last}". If that is wrong, number them.'


def _dates_in(names: Collection[str]) -> dict[str, str]:
    """Each name's date, if all have one: the whole name, or what is left of it without the words around."""
    for dates in ({name: name for name in names}, {name: re.sub(r"^\D+|\D+$", "", name) for name in names}):
        if all(map(looks_like_a_date, dates.values())):
            return dates
    return {}


def _differ_only_in_numbers(names: Collection[str]) -> bool:
    return len({re.sub(r"[\d.]+", "0", name.casefold()) for name in names}) == 1


def _month(name: str) -> int | None:
    return _MONTHS.month(name)


def _by_name(names: Collection[str]) -> list[str]:
    """So that "week 10" follows "week 9", and "Q1 2026" follows "Q4 2025"."""
    if all(map(_month, names)):
        return sorted(names, key=lambda name: (_month(name), name))
    years = {name: _YEAR.findall(name) for name in names}
    by_year = all(len(own) == 1 for own in years.values())

    def key(name: str) -> tuple[list[str], list[str | int], str]:
        parts = re.split(r"(\d{1,30})", name.casefold(), flags=re.ASCII)
        year = years[name] if by_year else []
        return year, [int(part) if at % 2 else part for at, part in enumerate(parts)], name

    return sorted(names, key=key)


def _share_skipped_in_year(names: Collection[str]) -> float:
    """The longest gap among weeks, months or quarters with no year, if they hold both ends of one."""
    numbers = [_month(name) or re.fullmatch(r"\D*(\d\d?)\D*", name) for name in names]
    places = sorted({each if isinstance(each, int) else int(each[1]) if each else 0 for each in numbers})
    if all(map(_month, names)):
        last = {12}
    else:
        last = {4} if all(re.fullmatch(r"\D*q\d", name.casefold()) for name in names) else {52, 53}
    if places[0] != 1 or places[-1] not in last:
        return 0
    return max(later - earlier - 1 for earlier, later in pairwise(places)) / (places[-1] - 1)
