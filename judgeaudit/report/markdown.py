"""A document as Markdown for a pull request comment: the verdicts in view, and the evidence folded away."""

import html
import re

from judgeaudit.outputs.text import printable
from judgeaudit.report import document as blocks
from judgeaudit.report import tables
from judgeaudit.report.document import Block, Document, Part
from judgeaudit.report.tables import Cells

MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of over 65,536."""
_MOST_QUOTES, _QUOTED = 3, 400
_LEFT_OUT = "Some parts were left out to fit a comment. The HTML report has them all."

# An underscore inside a word marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    """On one line, with no markup, link or mention left in it."""
    line = _MARKUP.sub(lambda match: f"\\{match[0]}", " ".join(printable(text).split()))
    return html.escape(line, quote=False).replace("@", "@&#8203;")


def as_markdown(document: Document) -> str:
    opening = [f"## {escape(document.title)}", *([f"Claim: {escape(document.claim)}"] if document.claim else [])]
    parts = [_part(part) for part in document.parts]
    # Evidence goes first, from the end; then verdicts, but never the first part or the closing two.
    droppable = sorted(range(1, len(parts) - 2), key=lambda position: (document.parts[position].is_evidence, position))
    while droppable and sum(map(len, parts)) > MOST_CHARACTERS:
        parts[droppable.pop()] = ""
    return "\n\n".join(filter(None, [*opening, *parts, "" if all(parts) else _LEFT_OUT])) + "\n"


def _part(part: Part) -> str:
    body = "\n\n".join(filter(None, map(_block, part.blocks)))
    if part.is_evidence:
        title = html.escape(" ".join(printable(part.title).split())).replace("@", "@&#8203;")
        return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return f"### {escape(part.title)}\n\n{body}"


def _block(block: Block) -> str:
    match block:
        case blocks.Heading(text):
            return f"#### {escape(text)}"
        case blocks.Text(text):
            return escape(text)
        case blocks.Caption():
            return ""
        case blocks.Bullets(lines):
            return "\n".join(f"- {escape(line)}" for line in lines)
        case blocks.Command(text):
            return "    " + " ".join(printable(text).splitlines())
        case blocks.Card(_, summary, warnings, next_step):
            lines = [*(f"Mind: {warning}" for warning in warnings), f"Next: {next_step}"]
            return f"**{escape(summary)}**\n\n{_block(blocks.Bullets(lines))}"
        case blocks.Bars(bars):
            rows = [(*bar.figure.cells, ". ".join(filter(None, (bar.result, bar.figure.meaning)))) for bar in bars]
            return _table(Cells(("", "Value", "Interval", "n", "Meaning"), list(rows)))
        case blocks.Heatmap(confusion):
            return _table(tables.confusion_table(confusion))
        case blocks.LengthChart(bands, _, write):
            return _table(tables.length_table(bands, write))
        case blocks.Quotes(title, quotes):
            return "\n".join([f"**{escape(title)}**\n", *map(_quote, quotes[:_MOST_QUOTES])])
        case Cells():
            return _table(block)


def _quote(quote: blocks.Quote) -> str:
    texts = {
        name: text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..." for name, text in quote.texts.items() if text
    }
    return "\n".join(
        [f"- {escape(quote.title)}", *(f"  - {escape(f'{name}: {text}')}" for name, text in texts.items())]
    )


def _table(table: Cells) -> str:
    header, *rows = (f"| {' | '.join(map(escape, row))} |" for row in (table.header, *table.rows))
    return "\n".join([header, "|" + " --- |" * len(table.header), *rows]) if rows else ""
