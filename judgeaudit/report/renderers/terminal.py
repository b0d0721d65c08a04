"""A document in the terminal: the same words as on a page, with the drawings as tables and the folds left shut."""

from typing import assert_never

from judgeaudit.core.excerpt import both_ends
from judgeaudit.report.charts import Cells, ErrorCurve, Figures, Heatmap, LineChart, Timeline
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
)
from judgeaudit.report.renderers.screen import Screen

_COLOURS: dict[Tone | None, str] = {"good": "green", "bad": "red", "open": "yellow", None: ""}
_QUOTED, _QUOTED_STEPS = 280, 10


def print_document(document: Document) -> None:
    screen = Screen()
    if document.claim:
        _note(screen, document.claim)
    for part in document.shown_parts:
        screen.gap()
        _part(screen, part)
    screen.gap()
    for headline in document.recap:
        _block(screen, headline)


def _part(screen: Screen, part: Part) -> None:
    if part.title:
        screen.heading(part.title if part.tone else f"== {part.title} ==", _COLOURS[part.tone])
    is_introduced = False
    for number, run in enumerate(_runs(part.blocks)):
        # A table stands apart, except from the opening lines that lead into it.
        if isinstance(run[0], Cells | Figures | Heatmap) and not is_introduced:
            screen.gap()
        is_introduced = isinstance(run[0], Note) or (number == 0 and isinstance(run[0], Paragraph))
        if cards := [block for block in run if isinstance(block, Card)]:
            _cards(screen, cards)
        elif groups := [block for block in run if isinstance(block, Figures)]:
            _figures(screen, groups)
        else:
            _block(screen, run[0])


def _runs(blocks: list[Block]) -> list[list[Block]]:
    """Neighbours that take fewer lines together, and every other block alone."""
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


def _block(screen: Screen, block: Block) -> None:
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
        case Figures():
            _figures(screen, [block])
        case Heatmap():
            screen.heading(block.title, indent=2)
            screen.table(block.table())
        case LineChart() | ErrorCurve() | Timeline():
            pass
        case _:
            assert_never(block)


def _note(screen: Screen, note: Note, indent: int = 0) -> None:
    screen.say(note.text, indent=indent, bullet=f"{note.label}: ")


def _cards(screen: Screen, cards: list[Card]) -> None:
    """Neighbours with the same next step show it once, under the last of them."""
    for card, following in zip(cards, [*cards[1:], None], strict=True):
        screen.say(card.summary, _COLOURS[card.tone], bullet="* ")
        for warning in card.warnings:
            _note(screen, warning, indent=2)
        if card.next_step and (following is None or following.next_step != card.next_step):
            _note(screen, card.next_step, indent=2)


def _figures(screen: Screen, groups: list[Figures]) -> None:
    """One table, with the first title in its corner and each other on a bold row."""
    first, *others = groups
    margin = "  " if others else ""
    rows: list[tuple[str, ...]] = []
    title_rows = set()
    for group in groups:
        if group is not first:
            title_rows.add(len(rows))
            rows.append((group.title,))
        rows += [(margin + name, *cells) for name, *cells in group.table().rows]
    screen.table(Cells((first.title, *first.table().header[1:]), rows), title_rows)


def _quotes(screen: Screen, block: Quotes) -> None:
    shown = block.quotes[: block.essential]
    if shown and block.title:
        screen.gap()
        screen.heading(block.heading(len(shown)), indent=2)
    for quote in shown:
        _quote(screen, quote)


def _quote(screen: Screen, quote: Quote) -> None:
    screen.say(quote.title, indent=2)
    labels = [label for label, text in quote.texts.items() if text and text.strip()]
    for label in labels:
        bullet = f"{label}: ".ljust(max(map(len, labels)) + 2)
        lines = [" ".join(step.split()) for step in quote.lines_of(label)]
        if (left_out := len(lines) - _QUOTED_STEPS) > 0:
            lines[_QUOTED_STEPS - 2 : -2] = [f"[... {left_out} more]"]
        for line in lines:
            shown = both_ends(line, _QUOTED)
            # With a mark before each step, a line that is only wrapped cannot pass for one.
            screen.say(shown, indent=4, bullet=f"{bullet}> " if len(lines) > 1 else bullet)
            bullet = " " * len(bullet)
