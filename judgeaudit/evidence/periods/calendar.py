"""Decides which period each date or name belongs to, and puts the periods in order."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil.parser import parserinfo

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.errors import InputError
from judgeaudit.inputs.dates import DateReader, UnreadableDate, looks_like_a_date
from judgeaudit.options.commands import DateOrder, Every

_MAX_PERIODS = 2000
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_DAY_AND_MONTH = re.compile(r"\d\d?/\d\d?|\d\d\.\d\d\.?")
_MONTHS = parserinfo()
_ADD_THE_YEAR = "Put the year first, as in 2026-W01, 2026-01 or 2026-01-05."
_ReadDates = Callable[[Collection[str]], dict[str, datetime]]
"""A function that reads texts which are all dates."""


class Arranged(NamedTuple):
    """The periods that some dates or names fall into."""

    names: list[str]
    """The periods' names, in order."""
    of_value: list[str]
    """Each value's period."""
    notes: list[str]


@dataclass(frozen=True)
class Calendar:
    """Groups dates into days, weeks or months. Without `every`, each distinct value is a period."""

    every: Every | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None

    @cached_property
    def _zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"{Option('timezone', self.timezone)} is unknown. Give a name such as Europe/Paris."
            ) from None

    @property
    def looks_a_year(self) -> int:
        """How often a year the monitor looks. Months, and periods of unknown length, are counted as weeks."""
        return 365 if self.every == "day" else 52

    def arrange(self, values: Sequence[str]) -> Arranged:
        """Put each value into its period. Raises `UnreadableDate`, so that the caller can say where that stands."""
        if self.every is None:
            _refuse_too_many(distinct := set(values), len(values))
            return Arranged(_in_order(distinct, self._moments), list(values), list(_notes_on_order(distinct)))
        reader = DateReader(values, self._zone, self.date_order)
        named: dict[date, str] = {}
        of_value = [named.get(day := reader.day(value)) or named.setdefault(day, self._name(day)) for value in values]
        names = sorted(set(of_value))
        if len(names) > _MAX_PERIODS:
            raise InputError(
                f"There are {len(names):,} periods, past the limit of {_MAX_PERIODS:,}. "
                f"Give {Option('every', 'month')}."
            )
        return Arranged(names, of_value, list(self._notes(reader, min(named), max(named), names)))

    def _name(self, day: date) -> str:
        """Return the name of the day's period. A week starts on Monday, and is named after that date."""
        if self.every == "month":
            return f"{day:%Y-%m}"
        return (day - timedelta(days=day.weekday() if self.every == "week" else 0)).isoformat()

    def _notes(self, reader: DateReader, first: date, last: date, names: list[str]) -> Iterable[str]:
        spanned = {self._name(first + timedelta(days=days)) for days in range((last - first).days)}
        if empty := sorted(spanned - set(names)):
            yield f"Skipped {count(len(empty), self.every or '')} with no scores ({quoted(empty)})."
        if reader.zoned and reader.unzoned and not self.timezone:
            yield f"Some times name no zone, and were taken as UTC. If they are local, give {Option('timezone')}."
        if names[-1] == self._name(datetime.now(self._zone).date()):
            yield f"The {self.every} of {names[-1]} is not over, so its figures and alarms may still change."

    def _moments(self, texts: Collection[str]) -> dict[str, datetime]:
        reader = DateReader(texts, self._zone, self.date_order)
        moments = {text: reader.moment(text) for text in sorted(texts)}
        return {text: moment.replace(tzinfo=moment.tzinfo or self._zone) for text, moment in moments.items()}

    def order_of_files(self, names: list[str]) -> list[str]:
        try:
            return _files_in_order(names, self._moments)
        except UnreadableDate as error:
            raise InputError(f"In the files' names, {error}") from None

    def period_named(self, given: str, names: list[str]) -> str:
        """Return the period that a value of `accept` names. With `every`, any date stands for its period."""
        name = given.strip()
        if name not in names and self.every:
            try:
                name = self._name(DateReader([name], self._zone, self.date_order).day(name))
            except UnreadableDate as error:
                raise InputError(f"In {Option('accept')}, {error}") from None
        if name not in names:
            raise InputError(
                f'{Option("accept")} names "{given}", which is not a period. '
                f'The periods run from "{names[0]}" to "{names[-1]}".'
            )
        return name


def _refuse_too_many(names: Collection[str], answers: int) -> None:
    if len(names) > _MAX_PERIODS or len(names) > max(1, answers / 2):
        raise InputError(
            f"{Option('period')} makes {len(names):,} periods of {count(answers, 'answer')}, such as "
            f"{quoted([min(names)])}. If those are times, give {Option('every', 'day')}, {Option('every', 'week')} or "
            f"{Option('every', 'month')}."
        )


def _in_order(names: Collection[str], read_dates: _ReadDates) -> list[str]:
    """Sort the periods' names by their dates, or else by name. Refuses if the order depends on a missing year."""
    if dates := _dates_in(names):
        moments = read_dates(dates.values())
        return sorted(names, key=lambda name: (moments[dates[name]], name))
    if len(names) > 1 and all(map(_DAY_AND_MONTH.fullmatch, names)):
        raise InputError(f'The period "{min(names)}" lacks its year, so its place is unsure. {_ADD_THE_YEAR}')
    if _share_skipped_in_year(names) > 0.5:
        first, *_, last = _by_name(names)
        raise InputError(f'The period "{first}" may come before "{last}", or in the next year. {_ADD_THE_YEAR}')
    return _by_name(names)


def _files_in_order(names: list[str], read_dates: _ReadDates) -> list[str]:
    """Return the files' names as given, unless they differ only in dates or numbers, which a shell sorts as text."""
    if not (_dates_in(names) or _differ_only_in_numbers(names)):
        return names
    is_typed_across_a_year_end = _share_skipped_in_year(names) and _by_name(names)[0] != names[0]
    return names if is_typed_across_a_year_end else _in_order(names, read_dates)


def _notes_on_order(names: Collection[str]) -> Iterator[str]:
    is_known = _dates_in(names) or _differ_only_in_numbers(names) or all(map(_month, names))
    if not is_known or _share_skipped_in_year(names):
        first, last = _by_name(names)[0], _by_name(names)[-1]
        yield f'The periods were put in order by name, from "{first}" to "{last}". If that is wrong, number them.'


def _dates_in(names: Collection[str]) -> dict[str, str]:
    """Return each name's date, if all have one: the whole name, or what is left without the words around it."""
    for dates in ({name: name for name in names}, {name: re.sub(r"^\D+|\D+$", "", name) for name in names}):
        if all(map(looks_like_a_date, dates.values())):
            return dates
    return {}


def _differ_only_in_numbers(names: Collection[str]) -> bool:
    return len({re.sub(r"[\d.]+", "0", name.casefold()) for name in names}) == 1


def _month(name: str) -> int | None:
    return _MONTHS.month(name)


def _by_name(names: Collection[str]) -> list[str]:
    """Sort names so that "week 10" follows "week 9", and "Q1 2026" follows "Q4 2025"."""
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
    """Return the longest gap among weeks, months or quarters that name no year, as a share of a year.

    It is 0 unless they include both the first and the last of a year. A long gap suggests that they cross a year's end.
    """
    numbers = [_month(name) or re.fullmatch(r"\D*(\d\d?)\D*", name) for name in names]
    places = sorted({each if isinstance(each, int) else int(each[1]) if each else 0 for each in numbers})
    if all(map(_month, names)):
        last = {12}
    else:
        last = {4} if all(re.fullmatch(r"\D*q\d", name.casefold()) for name in names) else {52, 53}
    if places[0] != 1 or places[-1] not in last:
        return 0
    return max(later - earlier - 1 for earlier, later in pairwise(places)) / (places[-1] - 1)
