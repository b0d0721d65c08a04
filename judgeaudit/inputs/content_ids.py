"""Gives ids to the rows of a table that has none, from what they say.

Run files and labels store these ids, so the way they are made must never change.
"""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any

from judgeaudit.core.groups import CONTENT_ID_START
from judgeaudit.core.item import ANSWER_COLUMNS, as_text
from judgeaudit.inputs.column_names import named_as
from judgeaudit.inputs.table import unpack_data

IDENTIFYING = ("input", *ANSWER_COLUMNS, "context", "system", "case")
"""An id is a hash of these. A reference or a topic may be added later, and leaves it alone."""

_HEX_DIGITS = 16
"""Ten million rows then share a hash by chance once in 400,000 files."""
_OF_A_RATING = ("criterion", "check", "judge", "rater", "repeat", "order")
_ADDED_LATER = frozenset({"reference", "score", "label", "note", "explanation", "status", "blind", "final"})
_WHOLE_DECIMAL = re.compile(r"-?\d+\.0", re.ASCII)
_LINE_END = re.compile(r"\r+\n?")
_ENCODER = json.JSONEncoder(sort_keys=True, ensure_ascii=False)


def content_ids(columns: Mapping[str, list[Any]], identifying: Sequence[str], of_ratings: bool = False) -> list[str]:
    """Return an id for each row. Rows that agree in the `identifying` columns are numbered from the second on.

    Among scores and labels, the rows of one answer on different criteria, or by different raters, share its id.
    """
    ids = [content_id(identifying, cells) for cells in zip(*(columns[name] for name in identifying), strict=True)]
    repeated = {each for each, times in Counter(ids).items() if times > 1}
    slots = [columns[name] for name in _OF_A_RATING if of_ratings and name in columns]
    alike = defaultdict[tuple[str, ...], list[int]](list)
    for row, own in enumerate(ids):
        if own in repeated:
            alike[own, *(_comparable(cells[row]).casefold() for cells in slots)].append(row)
    tied = [rows for rows in alike.values() if len(rows) > 1]
    times = _times(columns, [row for rows in tied for row in rows])
    others = [columns[name] for name in sorted(columns.keys() - identifying, key=_precedence)]
    for rows in tied:
        rows.sort(key=lambda row: (times.get(row, 0), [_in_order(cells[row]) for cells in others]))
        for number, row in enumerate(rows[1:], 2):
            ids[row] += f"-{number}"
    return ids


def content_id(names: Sequence[str], cells: Sequence[Any]) -> str:
    texts = {name: text for name, cell in zip(names, cells, strict=True) if (text := _comparable(cell))}
    return CONTENT_ID_START + hashlib.sha256(_ENCODER.encode(texts).encode()).hexdigest()[:_HEX_DIGITS]


def _comparable(cell: Any) -> str:
    """Return a cell as a text that is the same in every format that the table may be saved in."""
    if cell is None:
        return ""
    if not isinstance(cell, str) or cell.lstrip().startswith(("[", "{", "array(")):
        cell = _without_nulls(unpack_data(cell))
    text = as_text(cell).replace("\xa0", " ").strip()
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    if text in ("True", "TRUE", "False", "FALSE"):
        return text.lower()
    if text.endswith(".0") and _WHOLE_DECIMAL.fullmatch(text):
        return text[:-2]
    return unicodedata.normalize("NFC", text)


def _without_nulls(value: Any) -> Any:
    """Undo what Parquet does to an object: it adds the keys of its neighbours, and may make 1 into 1.0."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return list(map(_without_nulls, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _times(columns: Mapping[str, list[Any]], rows: list[int]) -> dict[int, float]:
    """Return when these rows were logged, or nothing if the table does not say so clearly."""
    if not rows or not (names := named_as("time", list(columns))):
        return {}
    from judgeaudit.inputs.dates import DateReader, UnreadableDate  # few tables need the parser of dates

    texts = [_comparable(cell) for cell in columns[names[0]]]
    with suppress(UnreadableDate):
        reader = DateReader(set(texts) - {""})
        moments = {row: reader.moment(texts[row]) for row in rows if texts[row]}
        return {row: each.replace(tzinfo=each.tzinfo or UTC).timestamp() for row, each in moments.items()}
    return {}


def _precedence(column: str) -> tuple[bool, bool, str]:
    """Put first the columns that logs have from the start, so that one added later seldom changes the rows' order."""
    return column in _ADDED_LATER, not (column in ("group", "latency") or column.endswith("id")), column


def _in_order(cell: Any) -> tuple[int, str]:
    """Return a key by which counters sort as numbers do: 9 before 10."""
    text = _comparable(cell)
    return len(text), text
