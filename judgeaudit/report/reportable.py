"""Lets a result give its tables as rows, and its report as HTML or Markdown."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from judgeaudit.errors import InputError
from judgeaudit.options.spec import checked_argument
from judgeaudit.report.document import Document
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown
from judgeaudit.stats.estimate import Estimate

Row = dict[str, Any]


def flat(section: BaseModel, prefix: str = "") -> Row:
    """Flatten a section's single values into one row.

    An estimate takes three columns, and the columns of an inner section start with that section's name.
    """
    row: Row = {}
    for name, value in section:
        if isinstance(value, Estimate):
            row |= {prefix + name: value.value, f"{prefix}{name}_low": value.low, f"{prefix}{name}_high": value.high}
        elif isinstance(value, BaseModel):
            row |= flat(value, f"{prefix}{name}_")
        elif isinstance(value, str | int | float):
            row[prefix + name] = value
    return row


def _uniform(rows: Iterable[Mapping[str, Any]]) -> list[Row]:
    """Give every row every column, and each column one type, since polars infers both from the first rows."""
    rows = list(rows)
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    for name, cells in columns.items():
        types = {type(cell) for cell in cells if cell is not None}
        if len(types) > 1:
            as_one = str if str in types else float
            columns[name] = [None if cell is None else as_one(cell) for cell in cells]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


class Reportable:
    """The base class of every result that has a report."""

    @abstractmethod
    def _document(self, command: str | None) -> Document: ...

    @abstractmethod
    def _tables(self) -> dict[str, Iterable[Row]]:
        """Return the result's tables by name, with the main one first."""

    def to_rows(self, table: str | None = None) -> list[Row]:
        """Return one of the result's tables, as a list of dicts that `pandas.DataFrame` and `polars.DataFrame` take.

        Args:
            table: The table's name. The result's own help lists them. Default: the first.

        Raises:
            InputError: The result has no such table. The message names those that it has.
        """
        table, tables = checked_argument("table", str | None, table), self._tables()
        if table is not None and table not in tables:
            raise InputError(f'This result has no table "{table}". Its tables are {", ".join(tables)}.')
        return _uniform(tables[table or next(iter(tables))])

    def to_html(self, command: str | None = None) -> str:
        """Return the report as the text of one HTML page, which opens offline.

        Args:
            command: A command line to show as the way to make the report again. Default: none is shown.
        """
        return as_html(self._document(checked_argument("command", str | None, command)))

    def to_markdown(self, command: str | None = None) -> str:
        """Return the report as Markdown, sized for a pull request comment.

        Args:
            command: A command line to show as the way to make the report again. Default: none is shown.
        """
        return as_markdown(self._document(checked_argument("command", str | None, command)))

    def _repr_html_(self) -> str:
        return as_html(self._document(None), whole_page=False)
