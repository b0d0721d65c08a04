"""Which period each answer is in: by one of its fields, or by its file."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from judgeaudit.core.wording import count, listed, percent
from judgeaudit.errors import InputError
from judgeaudit.inputs.dates import UnreadableDate
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.loading.calendar import Calendar
from judgeaudit.loading.feed import Feed


class Placed(NamedTuple):
    names: list[str]
    """Of the periods, in order."""
    periods: list[dict[str, str]]
    """For each feed, by id."""
    notes: list[str]


def placed_by_field(feeds: list[Feed], ids: list[list[str]], field: str, calendar: Calendar) -> Placed:
    """`ids` has a list for each feed, of answers that it scored."""
    found = [_values(feed, own, field) for feed, own in zip(feeds, ids, strict=True)]
    if not any(found):
        raise InputError(f'--period: no scored answer has a "{field}". Fill it in.')
    unscored = _unscored(feeds, field)
    seconds = [
        {each: value for own in feed.outlines for each, value in own.second_values[field].items()} for feed in feeds
    ]
    try:
        arranged = calendar.arrange([value for own in (*found, *seconds, unscored) for value in own.values()])
    except UnreadableDate as error:
        place = next(filter(None, (feed.place_of(field, error.text) for feed in feeds)), feeds[0].name)
        raise InputError(f"{place}: {field} {error}") from None
    in_turn = iter(arranged.of_value)
    periods = [{each: next(in_turn) for each in own} for own in found]
    for feed, first, second in zip(feeds, periods, seconds, strict=True):
        _require_one_period_each(feed, first, {each: next(in_turn) for each in second})
    sizes, notes = Counter(name for own in periods for name in own.values()), arranged.notes
    if undated := [each for own, dated in zip(ids, found, strict=True) for each in own if each not in dated]:
        notes.append(f'Left out {count(len(undated), "scored answer")} with no "{field}" ({quoted(undated)}).')
    if unscored:
        notes.append(_note_on_unscored(Counter(in_turn), sizes, arranged.names))
    return Placed([name for name in arranged.names if sizes[name]], periods, notes)


def _values(feed: Feed, ids: Iterable[str], field: str) -> dict[str, str]:
    return {each: value for each in ids if (value := (feed.field(each, field) or "").strip())}


def _unscored(feeds: list[Feed], field: str) -> dict[str, str]:
    scored, where = set[str]().union(*(feed.ids for feed in feeds)), feeds[0].sources.where
    found: dict[str, str] = {}
    each_once = {outlines: feed for feed in feeds for outlines in feed.outlines}
    for outlines, feed in each_once.items():
        found |= _values(feed, (each for each in outlines.ids if each not in scored and feed.fits(each, where)), field)
    return found


def _note_on_unscored(unscored: Counter[str], scored: Counter[str], names: list[str]) -> str:
    latest = [name for name in names if unscored[name]][-3:]
    shares = [f"{percent(unscored[name] / (unscored[name] + scored[name]))} of those in {name}" for name in latest]
    return (
        f"{count(unscored.total(), 'item')} had no score, and went unwatched: {listed(shares)}. If their calls "
        'failed, give each a row with the status "error", so that failures can raise an alarm.'
    )


def _require_one_period_each(feed: Feed, first: dict[str, str], second: dict[str, str]) -> None:
    """A few answers may be scored on both sides of a midnight."""
    apart = [each for each, name in second.items() if first.get(each, name) != name]
    if len(apart) > len(second) / 2:
        raise InputError(
            f'{feed.name}: id "{apart[0]}" is in both {first[apart[0]]} and {second[apart[0]]}. Give each answer its '
            "own id, or each period its own file."
        )


def placed_by_file(feeds: list[Feed], ids: list[list[str]], calendar: Calendar) -> Placed:
    names = _names_of([feed.sources.scores for feed in feeds])
    in_order = calendar.order_of_files([name for name, own in zip(names, ids, strict=True) if own])
    return Placed(in_order, [dict.fromkeys(own, name) for name, own in zip(names, ids, strict=True)], [])


def _names_of(files: list[TableSource]) -> list[str]:
    """The shortest part of their paths that tells them apart."""
    paths = [Path(each) for each in files if isinstance(each, str | os.PathLike)]
    if len(paths) < len(files):
        return [str(number) for number, _ in enumerate(files, 1)]
    for names in ([path.stem for path in paths], [path.parent.name for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(paths) and all(names):
            return names
    twice = next(path for path in paths if paths.count(path) > 1)
    raise InputError(f"{twice} is given twice. Give each period's file once.")
