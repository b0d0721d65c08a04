"""A result's tables as lists of dicts, which pandas and polars both take."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from judgeaudit.stats.estimate import Estimate

Row = dict[str, Any]


def flat(section: BaseModel, prefix: str = "") -> Row:
    """Its single values. An estimate is three, and those of an inner section start with that section's name."""
    row: Row = {}
    for name, value in section:
        if isinstance(value, Estimate):
            row |= {prefix + name: value.value, f"{prefix}{name}_low": value.low, f"{prefix}{name}_high": value.high}
        elif isinstance(value, BaseModel):
            row |= flat(value, f"{prefix}{name}_")
        elif isinstance(value, str | int | float):
            row[prefix + name] = value
    return row


def uniform(rows: Iterable[Mapping[str, Any]]) -> list[Row]:
    """With every column in every row, and one type in each, since polars goes by the first rows."""
    rows = list(rows)
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    for name, cells in columns.items():
        types = {type(cell) for cell in cells if cell is not None}
        if len(types) > 1:
            as_one = str if str in types else float
            columns[name] = [None if cell is None else as_one(cell) for cell in cells]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
