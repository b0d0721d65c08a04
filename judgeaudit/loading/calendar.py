"""Which period each value of the --period column belongs to."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.dates import DateOrder, DateReader, UnreadableDate
from judgeaudit.inputs.table import quoted
from judgeaudit.loading.period_order import files_in_order, in_order, notes_on_order

Every = Literal["day", "week", "month"]
MOST_PERIODS = 2000


class Arranged(NamedTuple):
    names: list[str]
    """In order."""
    of_value: list[str]
    """Each value's period."""
    notes: list[str]


@dataclass(frozen=True)
class Calendar:
    every: Every | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        for flag, given, choices in (("--every", self.every, Every), ("--date-order", self.date_order, DateOrder)):
            if given not in (None, *get_args(choices)):
                raise InputError(f'{flag} "{given}" is unknown. Give one of {", ".join(get_args(choices))}.')

    @cached_property
    def _zone(self) -> tzinfo:
        try:
            return ZoneInfo(self.timezone) if self.timezone else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f'--timezone "{self.timezone}" is unknown. Give a name such as Europe/Paris.') from None

    @property
    def looks_a_year(self) -> int:
        """Months, and periods of unknown length, are held to the weekly rate."""
        return 365 if self.every == "day" else 52

    def arrange(self, values: Sequence[str]) -> Arranged:
        """Raises UnreadableDate, for the caller to say where."""
        if self.every is None:
            _refuse_too_many(distinct := set(values), len(values))
            return Arranged(in_order(distinct, self._moments), list(values), list(notes_on_order(distinct)))
        reader = DateReader(values, self._zone, self.date_order)
        named: dict[date, str] = {}
        of_value = [named.get(day := reader.day(value)) or named.setdefault(day, self._name(day)) for value in values]
        names = sorted(set(of_value))
        if len(names) > MOST_PERIODS:
            raise InputError(
                f"There are {len(names):,} periods, past the limit of {MOST_PERIODS:,}. Give --every month."
            )
        return Arranged(names, of_value, list(self._notes(reader, min(named), max(named), names)))

    def _name(self, day: date) -> str:
        """A week starts on Monday, and is named for it."""
        if self.every == "month":
            return f"{day:%Y-%m}"
        return (day - timedelta(days=day.weekday() if self.every == "week" else 0)).isoformat()

    def _notes(self, reader: DateReader, first: date, last: date, names: list[str]) -> Iterable[str]:
        spanned = {self._name(first + timedelta(days=days)) for days in range((last - first).days)}
        if empty := sorted(spanned - set(names)):
            yield f"Skipped {count(len(empty), self.every or '')} with no scores ({quoted(empty)})."
        if reader.zoned and reader.unzoned and not self.timezone:
            yield "Some times name no zone, and were taken as UTC. If they are local, give --timezone."
        if names[-1] == self._name(datetime.now(self._zone).date()):
            yield f"The {self.every} of {names[-1]} is not over, so its figures and alarms may still change."

    def _moments(self, texts: Collection[str]) -> dict[str, datetime]:
        reader = DateReader(texts, self._zone, self.date_order)
        moments = {text: reader.moment(text) for text in sorted(texts)}
        return {text: moment.replace(tzinfo=moment.tzinfo or self._zone) for text, moment in moments.items()}

    def order_of_files(self, names: list[str]) -> list[str]:
        try:
            return files_in_order(names, self._moments)
        except UnreadableDate as error:
            raise InputError(f"In the files' names, {error}") from None

    def period_named(self, given: str, names: list[str]) -> str:
        """For --accept. With --every, any date stands for its period."""
        name = given.strip()
        if name not in names and self.every:
            try:
                name = self._name(DateReader([name], self._zone, self.date_order).day(name))
            except UnreadableDate as error:
                raise InputError(f"--accept {error}") from None
        if name not in names:
            raise InputError(f'--accept "{given}" is no period. They run from "{names[0]}" to "{names[-1]}".')
        return name


def _refuse_too_many(names: Collection[str], answers: int) -> None:
    if len(names) > MOST_PERIODS or len(names) > max(1, answers / 2):
        raise InputError(
            f"--period makes {len(names):,} periods of {count(answers, 'answer')}, such as {quoted([min(names)])}. "
            "If those are times, give --every day, --every week or --every month."
        )
