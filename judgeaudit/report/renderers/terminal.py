"""Lays a document out in the terminal, with the drawings as tables. It reads the same with or without colour."""

import re
from collections.abc import Iterator, Mapping
from typing import assert_never

from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from judgeaudit.core.item import shorten_in_middle
from judgeaudit.outputs.text import printable
from judgeaudit.report.charts import Cells, ErrorCurve, Figures, Grid, Heatmap, LineChart, Timeline
from judgeaudit.report.document import (
    Block,
    Bullets,
    Card,
    Document,
    Headline,
    Note,
    Paragraph,
    Part,
    Quote,
    Quotes,
    Tone,
    Verbatim,
    split_at_code,
)

WIDTH = 80
_UNBREAKABLE_SPACE = "\ufdd0"
"""Stands for a space in code while a line is wrapped. It is a noncharacter, since rich breaks at a no-break space."""
_FLAG = r"""--[a-z][a-z-]*(?: (?!--)(?:'[^']*'|"'"|[^\s'])+)?"""
_FLAGS = re.compile(rf"(?<![\w-]){_FLAG}(?: {_FLAG})*")
"""This matches flags as a shell takes them. A switch takes the next word with it, which does no harm."""

_COLOURS: dict[Tone | None, str] = {"good": "green", "bad": "red", "open": "yellow", None: ""}
_QUOTED, _QUOTED_STEPS = 280, 10


def print_document(document: Document) -> None:
    screen = _Screen()
    if document.claim:
        _note(screen, document.claim)
    for part in document.shown_parts:
        screen.gap()
        _part(screen, part)
    screen.gap()
    for headline in document.recap:
        _block(screen, headline)


class _Screen:
    """Writes to the terminal. It takes plain text only, and reads nothing that it is given as markup."""

    def __init__(self) -> None:
        self._console = Console(width=min(Console().width, WIDTH))
        self._at_a_start = True
        self._gap_is_due = False

    def gap(self) -> None:
        """Leave one empty line before whatever comes next, unless that opens the output or follows a heading."""
        self._gap_is_due = not self._at_a_start

    def heading(self, text: str, colour: str = "", indent: int = 0) -> None:
        self.say(text, f"bold {colour}", indent)
        self._at_a_start = True

    def say(self, text: str, style: str = "", indent: int = 0, bullet: str = "", is_quoted: bool = False) -> None:
        """Print wrapped text. What a user would paste is never broken, even if it is longer than the line.

        A quoted text is always wrapped, so that no part of it can start what looks like a line of the report.
        """
        bullet = _one_line(bullet)
        margin = indent + len(bullet)
        width = max(20, self._console.width - margin)
        text = _one_line(text)
        lines: list[Text] = []
        for stretch, may_wrap in [(text, True)] if is_quoted else _stretches(_with_code_unbreakable(text), width):
            lines += Text(stretch, style).wrap(self._console, width) if may_wrap else [Text(stretch, style)]
        for number, line in enumerate(lines):
            line.plain = line.plain.replace(_UNBREAKABLE_SPACE, " ")
            line.rstrip()
            lead = " " * margin if number else " " * indent + bullet
            self._print(Text(lead if line else "") + line)

    def verbatim(self, text: str, indent: int) -> None:
        for line in printable(text).split("\n"):
            self._print(Text(" " * indent + line))

    def table(self, cells: Cells, styles: Mapping[tuple[int, int], str] | None = None) -> None:
        """Print a table, with any styles by the positions of their row and column."""
        if not cells.rows:
            return
        styles = styles or {}
        table = Table(box=None, pad_edge=False, show_header=any(cells.header), header_style="bold")
        for title in cells.header:
            table.add_column(Text(_one_line(title)), overflow="fold")
        # A row's name stays whole, unless that would crowd out the rest.
        longest_name = max(cell_len(_one_line(row[0])) for row in (cells.header, *cells.rows))
        table.columns[0].no_wrap = longest_name <= self._console.width // 3
        for number, row in enumerate(cells.rows):
            table.add_row(*(Text(_one_line(cell), styles.get((number, at), "")) for at, cell in enumerate(row)))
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
    """Put text on one line, so that a user's line break cannot start what looks like a line of the report."""
    return printable(text).replace("\n", " ")


def _with_code_unbreakable(text: str) -> str:
    """Join the words of each piece of code, and of each run of flags with their values."""

    def joined(words: str) -> str:
        return words.replace(" ", _UNBREAKABLE_SPACE)

    return "".join(
        f"`{joined(piece)}`" if is_code else _FLAGS.sub(lambda flags: joined(flags[0]), piece)
        for piece, is_code in split_at_code(text)
    )


def _stretches(text: str, width: int) -> Iterator[tuple[str, bool]]:
    """Split a text at the code that is too long for a line. Yield each stretch, and whether it may be wrapped."""
    start = 0
    for word in re.finditer(r"\S+", text):
        if cell_len(word[0]) > width and (_UNBREAKABLE_SPACE in word[0] or "`" in word[0] or "--" in word[0]):
            if before := text[start : word.start()].strip():
                yield before, True
            yield word[0], False
            start = word.end()
    if not start or text[start:].strip():
        yield text[start:].lstrip() if start else text, True


def _note(screen: _Screen, note: Note, indent: int = 0) -> None:
    screen.say(note.text, indent=indent, bullet=f"{note.label}: ")


def _part(screen: _Screen, part: Part) -> None:
    if part.title:
        screen.heading(part.title if part.tone else f"== {part.title} ==", _COLOURS[part.tone])
    is_introduced = False
    for number, run in enumerate(_runs(part.blocks)):
        # A table stands apart, except from the opening lines that lead into it.
        if isinstance(run[0], Cells | Grid | Figures | Heatmap) and not is_introduced:
            screen.gap()
        is_introduced = isinstance(run[0], Note) or (number == 0 and isinstance(run[0], Paragraph))
        if cards := [block for block in run if isinstance(block, Card)]:
            _cards(screen, cards)
        elif groups := [block for block in run if isinstance(block, Figures)]:
            _figures(screen, groups)
        else:
            _block(screen, run[0])


def _runs(blocks: list[Block]) -> list[list[Block]]:
    """Group the neighbouring blocks that take fewer lines together. Every other block is a group of its own."""
    runs: list[list[Block]] = []
    for block in blocks:
        if runs and _go_together(runs[-1][-1], block):
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _go_together(first: Block, second: Block) -> bool:
    if isinstance(first, Figures) and isinstance(second, Figures):
        return first.table().header == second.table().header
    return isinstance(first, Card) and isinstance(second, Card)


def _cards(screen: _Screen, cards: list[Card]) -> None:
    """Print cards. Neighbours with the same next step show it once, under the last of them."""
    for card, following in zip(cards, [*cards[1:], None], strict=True):
        screen.say(card.summary, f"{'bold ' if card.reason else ''}{_COLOURS[card.tone]}", bullet="* ")
        if card.reason:
            screen.say(card.reason, indent=2)
        for warning in card.warnings:
            _note(screen, warning, indent=2)
        if card.next_step and (following is None or following.next_step != card.next_step):
            _note(screen, card.next_step, indent=2)


def _figures(screen: _Screen, groups: list[Figures]) -> None:
    """Print groups of figures as one table, with the first title in its corner and each other on a bold row."""
    first, *others = groups
    margin = "  " if others else ""
    rows: list[tuple[str, ...]] = []
    styles = {}
    for group in groups:
        if group is not first:
            styles[len(rows), 0] = "bold"
            rows.append((group.title,))
        for figure, (name, *cells) in zip(group.figures, group.table().rows, strict=True):
            styles |= {(len(rows), at): _COLOURS[figure.tone] for at in range(1, len(cells) + 1)}
            rows.append((margin + name, *cells))
    screen.table(Cells((first.title, *first.table().header[1:]), rows), styles)


def _grid(screen: _Screen, grid: Grid) -> None:
    rows = enumerate(cells for _, cells in grid.rows)
    screen.table(grid.table(), {(row, at): _COLOURS[each.tone] for row, own in rows for at, each in enumerate(own, 1)})


def _block(screen: _Screen, block: Block) -> None:
    match block:
        case Headline():
            screen.say(block.text, f"bold {_COLOURS[block.tone]}")
        case Paragraph():
            screen.say(block.text)
        case Note():
            _note(screen, block)
        case Bullets():
            for line in block.lines:
                screen.say(line, bullet="- ")
        case Verbatim():
            screen.verbatim(block.text, indent=2 if block.indented else 0)
        case Card():
            _cards(screen, [block])
        case Quotes():
            _quotes(screen, block)
        case Cells():
            screen.table(block)
        case Grid():
            _grid(screen, block)
        case Figures():
            _figures(screen, [block])
        case Heatmap():
            screen.heading(block.title, indent=2)
            screen.table(block.table())
        case LineChart() | ErrorCurve() | Timeline():
            pass
        case _:
            assert_never(block)


def _quotes(screen: _Screen, block: Quotes) -> None:
    shown = block.quotes[: block.essential]
    if shown and block.title:
        screen.gap()
        screen.heading(block.heading(len(shown)), indent=2)
    for quote in shown:
        _quote(screen, quote)


def _quote(screen: _Screen, quote: Quote) -> None:
    screen.say(quote.title, indent=2)
    labels = [label for label, text in quote.texts.items() if text and text.strip()]
    for label in labels:
        bullet = f"{label}: ".ljust(max(map(len, labels)) + 2)
        lines = [" ".join(step.split()) for step in quote.lines_of(label)]
        if (left_out := len(lines) - _QUOTED_STEPS) > 0:
            lines[_QUOTED_STEPS - 2 : -2] = [f"[... {left_out} more]"]
        for line in lines:
            shown = shorten_in_middle(line, _QUOTED)
            # With a mark before each step, a line that is only wrapped cannot pass for one.
            screen.say(shown, indent=4, bullet=f"{bullet}> " if len(lines) > 1 else bullet, is_quoted=True)
            bullet = " " * len(bullet)
