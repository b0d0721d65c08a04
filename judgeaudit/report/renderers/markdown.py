"""Renders a document as Markdown for a pull request comment, with the verdicts in view and the evidence folded away."""

import html
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import assert_never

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
    Verbatim,
    split_at_code,
)

MOST_CHARACTERS = 60_000
"""The size to stay under, since GitHub refuses a comment of over 65,536 characters."""
_QUOTED = 400
_FEWEST_QUOTES = 5

# An underscore inside a word marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|:(?=//)|(?<=www)\.")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def as_markdown(document: Document) -> str:
    document = _with_fewer_quotes(document)
    fitted = document.without(_parts_over_the_limit(document.shown_parts))
    claim = _block(fitted.claim) if fitted.claim else ""
    return _paragraphs([f"## {_escape(fitted.title)}", claim, *map(_part, fitted.shown_parts)]) + "\n"


def _with_fewer_quotes(document: Document) -> Document:
    """Shorten the long lists of examples, which is tried before any whole part is left out."""
    lists = [block for part in document.parts for block in part.blocks if isinstance(block, Quotes)]
    fitted, most = document, max((len(each.quotes) for each in lists), default=0)
    while most > _FEWEST_QUOTES and _parts_over_the_limit(fitted.shown_parts):
        most = max(_FEWEST_QUOTES, most // 2)
        parts = [replace(part, blocks=[_cut(block, most) for block in part.blocks]) for part in document.parts]
        fitted = replace(document, parts=parts)
    return fitted


def _cut(block: Block, most: int) -> Block:
    if not isinstance(block, Quotes) or len(block.quotes) <= most:
        return block
    shown = f"{most:,} of {block.total or len(block.quotes):,}, to fit a comment; the HTML report has more"
    return replace(block, title=f"{block.title} ({shown})", quotes=block.quotes[:most], total=None)


def _parts_over_the_limit(parts: list[Part]) -> set[int]:
    """Return the positions of the parts to drop: evidence from the end, and then any answer but the first."""
    answers = [position for position, part in enumerate(parts) if part.role == "answer"]
    evidence = [position for position, part in enumerate(parts) if part.role == "evidence"]
    droppable = answers[1:] + evidence
    sizes = [len(_part(part)) for part in parts]
    excess = sum(sizes) - MOST_CHARACTERS
    dropped = set()
    while droppable and excess > 0:
        position = droppable.pop()
        dropped.add(position)
        excess -= sizes[position]
    return dropped


def _part(part: Part) -> str:
    body = _paragraphs(map(_block, part.blocks))
    if part.role == "evidence":
        return f"<details><summary>{_escape_html(_one_line(part.title))}</summary>\n\n{body}\n\n</details>"
    return f"### {_escape(part.title)}\n\n{body}" if part.title else body


def _block(block: Block) -> str:
    match block:
        case Headline():
            return _bold(block.text)
        case Paragraph():
            return _prose(block.text)
        case Note():
            return f"{block.label}: {_prose(block.text)}"
        case Bullets():
            return "\n".join(f"- {_prose(line)}" for line in block.lines)
        case Verbatim():
            return _fenced(printable(block.text))
        case Card():
            notes = "\n".join(f"- {_block(note)}" for note in (*block.warnings, block.next_step) if note)
            return _paragraphs([_bold(block.summary), _prose(block.reason), notes])
        case Quotes():
            quotes = "\n".join(map(_quote, block.quotes))
            return _paragraphs([_bold(block.heading(len(block.quotes))), quotes]) if quotes else ""
        case Cells():
            return _table(block)
        case Grid():
            return _table(block.table())
        case Figures():
            return f"#### {_escape(block.title)}\n\n{_table(block.table(with_meanings=True))}"
        case Heatmap() | LineChart() | ErrorCurve():
            return f"#### {_escape(block.title)}\n\n{_table(block.table())}"
        case Timeline():
            return ""
        case _:
            assert_never(block)


def _quote(quote: Quote) -> str:
    lines = [f"- {_escape(quote.title)}"]
    for label in quote.all_texts:
        steps = [shorten_in_middle(text, _QUOTED) for text in quote.lines_of(label)]
        if len(steps) == 1:
            lines.append(f"  - {_escape(f'{label}: {steps[0]}')}")
        else:
            lines += [f"  - {_escape(label)}:", *(f"    - {_escape(step)}" for step in steps)]
    return "\n".join(lines)


def _table(table: Cells) -> str:
    header, *rows = (f"| {' | '.join(map(_escape, row))} |" for row in (table.header, *table.rows))
    return "\n".join([header, "|" + " --- |" * len(table.header), *rows]) if rows else ""


def _fenced(text: str) -> str:
    """Put the text in a code block, whose fence is longer than any run of backticks that could close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _bold(text: str) -> str:
    return f"**{_prose(text)}**" if text else ""


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _prose(text: str) -> str:
    pieces = split_at_code(_one_line(text))
    return "".join(f"`{piece}`" if is_code else _without_markup(piece) for piece, is_code in pieces)


def _escape(text: str) -> str:
    return _without_markup(_one_line(text))


def _without_markup(line: str) -> str:
    """Escape a line so that nothing in it becomes markup, a link or a mention."""
    line = _MARKUP.sub(lambda match: f"\\{match[0]}", line)
    return _escape_html(_LIST_NUMBER.sub(r"\1\\\2", line))


def _escape_html(text: str) -> str:
    return html.escape(text, quote=False).replace("@", "@&#8203;")


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
