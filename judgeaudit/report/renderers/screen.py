"""Plain, wrapped lines and tables that read the same with or without colour."""

from collections.abc import Container

from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from judgeaudit.outputs.text import printable
from judgeaudit.report.charts import Cells

WIDTH = 80


class Screen:
    """Takes plain text only: nothing that it is given is read as markup."""

    def __init__(self) -> None:
        self._console = Console(width=min(Console().width, WIDTH))
        self._at_a_start = True
        self._gap_is_due = False

    def gap(self) -> None:
        """One empty line before whatever comes next, unless that opens the output or follows a heading."""
        self._gap_is_due = not self._at_a_start

    def heading(self, text: str, colour: str = "", indent: int = 0) -> None:
        self.say(text, f"bold {colour}", indent)
        self._at_a_start = True

    def say(self, text: str, style: str = "", indent: int = 0, bullet: str = "") -> None:
        bullet = _one_line(bullet)
        margin = indent + len(bullet)
        lines = Text(_one_line(text), style).wrap(self._console, max(20, self._console.width - margin))
        for number, line in enumerate(lines):
            line.rstrip()
            lead = " " * margin if number else " " * indent + bullet
            self._print(Text(lead if line else "") + line)

    def verbatim(self, text: str, indent: int) -> None:
        for line in printable(text).split("\n"):
            self._print(Text(" " * indent + line))

    def table(self, cells: Cells, bold_rows: Container[int] = ()) -> None:
        if not cells.rows:
            return
        table = Table(box=None, pad_edge=False, show_header=any(cells.header), header_style="bold")
        for title in cells.header:
            table.add_column(Text(_one_line(title)), overflow="fold")
        # A row's name stays whole, unless that would crowd out the rest.
        longest_name = max(cell_len(_one_line(row[0])) for row in (cells.header, *cells.rows))
        table.columns[0].no_wrap = longest_name <= self._console.width // 3
        for number, row in enumerate(cells.rows):
            table.add_row(*(Text(_one_line(cell)) for cell in row), style="bold" if number in bold_rows else None)
        for segments in self._console.render_lines(Padding(table, (0, 0, 0, 2), expand=False), pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            self._print(line)
        self.gap()

    def _print(self, line: Text) -> None:
        if self._gap_is_due:
            self._console.print()
        self._at_a_start = self._gap_is_due = False
        self._console.print(line, soft_wrap=True)


def _one_line(text: str) -> str:
    """A line break in a user's text must not start what looks like a line of the report."""
    return printable(text).replace("\n", " ")
