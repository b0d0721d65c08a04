"""What a result that has a report can do."""

from abc import abstractmethod

from judgeaudit.report.document import Document
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown


class Reportable:
    @abstractmethod
    def _document(self, command: str | None) -> Document: ...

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
