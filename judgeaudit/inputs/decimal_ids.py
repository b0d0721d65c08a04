"""Joins ids that became decimals in one file, as pandas turns 7 into 7.0 in a column that has a gap.

Ids are respelled only where they meet others, so that stored runs and sheets keep theirs.
"""

import re
from collections.abc import Collection, Iterable, Set
from dataclasses import replace
from typing import Any

from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import Table

_WHOLE = re.compile(r"-?(0|[1-9]\d{0,15})(\.0)?", re.ASCII)
_TRUE_DECIMAL = re.compile(r"-?\d+\.(?!0$)\d+", re.ASCII)
_LONG_DECIMAL = re.compile(r"-?(\d{16,}\.0|\d(\.\d+)?e\+\d\d)", re.ASCII | re.IGNORECASE)
_EXACT_BELOW = 2**53
_REMEDY = "Save the ids as text, as with dtype=str in pandas."


def with_ids_like(table: Table, known: Set[str]) -> Table:
    """Return the table with 7 and 7.0 spelled as the known ids have it. Refuse ids that lost digits as decimals."""
    if "id" not in table.columns or KEY_COLUMN in table.columns:
        return table
    ids = table.texts("id")
    for row, cell in enumerate(table.columns["id"]):
        if isinstance(cell, float) and abs(cell) >= _EXACT_BELOW:
            raise table.error(row, _lost_digits(repr(cell)))
    if not (unknown := set(ids) - known):
        return table
    _refuse_lost_digits(table, ids, unknown, known)
    if not (twins := spellings_like(ids, known)):
        return table
    return replace(table, columns=table.columns | {"id": [twins.get(each, each) for each in ids]})


def spellings_like(ids: Collection[str], known: Set[str]) -> dict[str, str]:
    """Return the new spelling of each id that needs one to meet the known ids."""
    twins = {each: twin for each in set(ids) - known if (twin := _twin(each))}
    endings = {each.endswith(".0") for each, twin in twins.items() if twin in known}
    if not endings or _has_true_decimals(ids) or _has_true_decimals(known):
        return {}
    # An id that only this table has is respelled with the rest, since it may meet a third table's.
    return {each: twin for each, twin in twins.items() if twin in known or endings == {each.endswith(".0")}}


def in_one_spelling(cells: list[Any]) -> list[Any]:
    """Return a column of ids without decimals if it has the same ones with and without, as two joined files do."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    twins = {each: twin for each in texts if each.endswith(".0") and (twin := _twin(each))}
    if texts.isdisjoint(twins.values()) or _has_true_decimals(texts):
        return cells
    return [twins.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def refuse_two_spellings(name: str, ids: Iterable[str], other: str, known: Collection[str]) -> None:
    """Name the cause where two files' ids differ by a decimal point, and can't be respelled."""
    own = set(ids)
    pairs = sorted((each, twin) for each in own if each not in known and (twin := _twin(each)) and twin in known)
    if pairs and pairs[0][1] not in own and not _has_true_decimals([*own, *known]):
        raise InputError(
            f'{name} has the id "{pairs[0][0]}" where {other} has "{pairs[0][1]}", so the ids in one of them became '
            f"decimals. {_REMEDY}"
        )


def _twin(item_id: str) -> str | None:
    """Return 7.0 for 7 and 7 for 7.0, or None for an id that is no whole number that a float holds exactly."""
    if not _WHOLE.fullmatch(item_id) or abs(float(item_id)) >= _EXACT_BELOW:
        return None
    return item_id[:-2] if item_id.endswith(".0") else f"{item_id}.0"


def _has_true_decimals(ids: Iterable[str]) -> bool:
    """Tell whether the ids are such as 1.0, 1.1 and 1.10, in which the point was meant."""
    return any(map(_TRUE_DECIMAL.fullmatch, ids))


def _refuse_lost_digits(table: Table, ids: list[str], unknown: Set[str], known: Set[str]) -> None:
    if own := {each for each in unknown if _is_inexact(each)}:
        if not any(map(_is_inexact, known)):
            row = next(row for row, each in enumerate(ids) if each in own)
            raise table.error(row, _lost_digits(ids[row]))
    elif any(each.isdecimal() and len(each) > 11 for each in unknown) and (
        theirs := min(filter(_is_inexact, known), default=None)
    ):
        raise InputError(f"{table.name} can't be joined to the answers, among which {_lost_digits(theirs)}")


def _is_inexact(item_id: str) -> bool:
    return bool(_LONG_DECIMAL.fullmatch(item_id)) and _twin(item_id) is None


def _lost_digits(item_id: str) -> str:
    return f'the id "{item_id[:40]}" became a decimal, and has lost its last digits. {_REMEDY}'
