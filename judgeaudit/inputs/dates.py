"""Reads dates and times as people and platforms write them. One that could mean two days is refused."""

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import get_args

from dateutil import parser, tz

from judgeaudit.advice import Option
from judgeaudit.core.scale import parse_number
from judgeaudit.options.commands import DateOrder

_THREE_NUMBERS = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)", re.ASCII | re.DOTALL)
_SPAN = re.compile(r"(\d{4}-\d\d-\d\d)(?:/| - | to |_)\d{4}-\d\d-\d\d")
_RUN_TOGETHER = re.compile(r"20\d\d(?:0[1-9]|1[0-2])(?:\d\d){1,4}")
_EXCEL_DATE = re.compile(r"(\d\d?-[A-Za-z]{3})-(\d\d)( .*|)")
_NAMED_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)")
_ZONE_IN_BRACKETS = re.compile(r"(?<=[\dZ]) ?[(\[][^\d()\[\]]+[)\]]$")
_DAY_ZERO_OF_SPREADSHEETS = datetime(1899, 12, 30)
_YEARS = range(1990, 2101)
_MAX_CHARACTERS = 100
_MAX_OFFSET_SECONDS = 14 * 3600


class UnreadableDate(Exception):
    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f'"{text[:60]}" {problem}')
        self.text = text


class DateReader:
    """Reads the dates of one column, whose texts together settle whether the day or the month comes first."""

    def __init__(self, texts: Collection[str], zone: tzinfo = UTC, order: DateOrder | None = None) -> None:
        self._zone = zone
        self._order = order or _order_of(texts)
        self.zoned = self.unzoned = False
        """These say whether any time read so far has named its zone, and whether any has not."""

    def day(self, text: str) -> date:
        """Return the day in the reader's time zone. A time that names no zone is taken to be in that one."""
        moment = self.moment(text)
        self.zoned |= moment.tzinfo is not None
        self.unzoned |= moment.tzinfo is None and moment.time() != datetime.min.time()
        return (moment.astimezone(self._zone) if moment.tzinfo else moment).date()

    def moment(self, text: str) -> datetime:
        try:
            moment = _parsed(text, self._order)
        except (ValueError, OverflowError, OSError):
            raise UnreadableDate(text, "is not a date. Write it as 2026-03-14, or 2026-03-14T09:30:00Z.") from None
        if moment.year not in _YEARS:
            raise UnreadableDate(text, f"would be in the year {moment.year}. Write it as 2026-03-14.")
        return moment


def looks_like_a_date(text: str) -> bool:
    """Return whether a text is a date, and not a number or a version, which sort well as they are."""
    if numbers := _THREE_NUMBERS.fullmatch(text):
        return numbers[2] != "." or len(numbers[4]) == 4 or len(numbers[1] + numbers[3]) == 4
    if parse_number(text) is not None:
        return False
    try:
        _parsed(text, "dmy")
    except (ValueError, OverflowError, UnreadableDate):
        return False
    return True


def _parsed(text: str, order: DateOrder) -> datetime:
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(text)
    if span := _SPAN.fullmatch(text):
        return _parsed(span[1], order)
    if _RUN_TOGETHER.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if as_excel_shows := _EXCEL_DATE.fullmatch(text):
        return _parse_with_dateutil(as_excel_shows.expand(r"\1 20\2\3"), text)
    if (number := parse_number(text)) is not None:
        return _parse_timestamp(number)
    if numbers := _THREE_NUMBERS.fullmatch(text):
        return _parse_with_dateutil(f"{_day_of(numbers, order)} {numbers[5]}", text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_with_dateutil(text, text)


def _parse_timestamp(number: float) -> datetime:
    """Read a spreadsheet's day number, or the seconds, milliseconds, microseconds or nanoseconds since 1970."""
    if 30_000 < number < 80_000:
        return _DAY_ZERO_OF_SPREADSHEETS + timedelta(days=number)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 5e8 < number / per_second < 5e9:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(number)


def _parse_with_dateutil(text: str, as_typed: str) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            raise UnreadableDate(
                as_typed, f"names the zone {name}, which may be one of several. Give its offset, as +01:00."
            )
        if abs(offset or 0) > _MAX_OFFSET_SECONDS:
            raise ValueError(offset)
        return None if offset is None else tz.tzoffset(None, offset)

    # dateutil reads GMT+1 as POSIX does, an hour behind, where people and JavaScript mean an hour ahead.
    text = _ZONE_IN_BRACKETS.sub("", _NAMED_OFFSET.sub("", text))
    first, second = (
        parser.parse(text, default=datetime(year, month, 1), tzinfos=zone) for year, month in ((2000, 1), (2004, 3))
    )
    if first != second or not re.search(r"\d{4}", text):
        raise UnreadableDate(as_typed, "lacks its month or its whole year. Write it as 2026-03-14.")
    return first


def _day_of(numbers: re.Match[str], order: DateOrder) -> date:
    parts = dict(zip(order, (numbers[1], numbers[3], numbers[4]), strict=True))
    year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
    if year < 1000:
        raise ValueError(year)
    return date(year, int(parts["m"]), int(parts["d"]))


def _order_of(texts: Collection[str]) -> DateOrder:
    """Return the order of day, month and year in which every date exists, and refuse dates that fit two."""
    dates = {found[0][: found.end(4)]: found for found in map(_THREE_NUMBERS.fullmatch, texts) if found}
    orders: list[DateOrder] = list(get_args(DateOrder))
    for _, found in sorted(dates.items()):
        # No country writes the month first with dots.
        own = [order for order in orders if _exists(found, order) and (found[2], order) != (".", "mdy")]
        if not own and any(_exists(found, order) for order in get_args(DateOrder)):
            raise UnreadableDate(
                found[0], "has its day and month in another order than other rows. Write all as 2026-03-14."
            )
        orders = own or orders
    for _, found in sorted(dates.items()):
        days = {order: _day_of(found, order) for order in orders if _exists(found, order)}
        if len(set(days.values())) > 1:
            choices = " or ".join(
                f"{day.day} {day:%B %Y} ({Option('date_order', order)})" for order, day in days.items()
            )
            raise UnreadableDate(found[0], f"is ambiguous: it may be {choices}. Say which.")
    return orders[0]


def _exists(numbers: re.Match[str], order: DateOrder) -> bool:
    try:
        _day_of(numbers, order)
    except ValueError:
        return False
    return True
