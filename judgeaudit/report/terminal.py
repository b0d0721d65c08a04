"""Plain, wrapped lines and tables that read the same with or without colour."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from judgeaudit.outputs.text import printable

WIDTH = 80
_QUOTED = 125


class Terminal:
    """Takes plain text only: nothing that it is given is read as markup."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(width=min(Console().width, WIDTH))

    def say(self, text: str = "", style: str = "", indent: int = 0, bullet: str = "") -> None:
        margin = indent + len(bullet)
        lines = Text(printable(text), style).wrap(self._console, max(20, self._console.width - margin))
        for number, line in enumerate(lines):
            line.rstrip()
            lead = " " * margin if number else " " * indent + bullet
            self._console.print(Text(lead if line else "") + line, soft_wrap=True)

    def quote(self, name: str, text: str | None) -> None:
        """The start of a user's text, if there is any."""
        if line := " ".join((text or "").split()):
            self.say(line if len(line) <= _QUOTED else f"{line[: _QUOTED - 3]}...", indent=4, bullet=name)

    def verbatim(self, text: str) -> None:
        """Unwrapped, so that a command or a file can be copied."""
        self._console.print(Text(printable(text)), soft_wrap=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], indent: int = 2) -> None:
        if not (rows := list(rows)):
            return
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
        for title in header:
            table.add_column(Text(printable(title)), overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        for segments in self._console.render_lines(Padding(table, (0, 0, 0, indent), expand=False), pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            self._console.print(line, soft_wrap=True)
