"""What a result that has a report can do."""

from abc import abstractmethod
from collections.abc import Iterable

from judgeaudit.errors import InputError
from judgeaudit.report.document import Document
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown
from judgeaudit.report.rows import Row, uniform


class Reportable:
    @abstractmethod
    def _document(self, command: str | None) -> Document: ...

    @abstractmethod
    def _tables(self) -> dict[str, Iterable[Row]]:
        """By name, the main one first."""

    def to_rows(self, table: str | None = None) -> list[Row]:
        """One of the result's tables, as a list of dicts that `pandas.DataFrame` and `polars.DataFrame` take.

        Args:
            table: Its name, as the result's own help gives them. Default: the first.

        Raises:
            InputError: The result has no such table. The message names those that it has.
        """
        tables = self._tables()
        if table is not None and table not in tables:
            raise InputError(f'This result has no table "{table}". Its tables are {", ".join(tables)}.')
        return uniform(tables[table or next(iter(tables))])

    def to_html(self, command: str | None = None) -> str:
        """The report as the text of one HTML page, which opens offline.

        Args:
            command: A command line to show as the way to make the report again. Default: none is shown.
        """
        return as_html(self._document(command))

    def to_markdown(self, command: str | None = None) -> str:
        """The report as Markdown, sized for a pull request comment.

        Args:
            command: A command line to show as the way to make the report again. Default: none is shown.
        """
        return as_markdown(self._document(command))

    def _repr_html_(self) -> str:
        return as_html(self._document(None), whole_page=False)
