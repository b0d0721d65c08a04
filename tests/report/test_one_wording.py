"""Every medium shows a Document's words, all of them and no others."""

import json
import re
from collections import Counter
from dataclasses import fields, is_dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from judgeaudit.core.formatting import decimal
from judgeaudit.report import charts, document
from judgeaudit.report.renderers import terminal
from judgeaudit.report.renderers import terminal as screen
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown
from judgeaudit.stats.estimate import Estimate
from tests.support.server import scored
from tests.support.tables import write

STYLE = {"Headline.tone", "Card.tone", "Figure.tone", "GridCell.tone", "GridCell.evidence", "Part.tone", "Part.role"}
DRAWINGS = {
    "Figures.legend",
    "Heatmap.legend",
    "LineChart.legend",
    "ErrorCurve.legend",
    "Figure.mark_names",
    "Timeline",
}
# All that a medium may leave out.
LEFT_OUT = {
    "html": {"Document.recap"},
    "markdown": {"Document.recap", *DRAWINGS},
    "terminal": {"Document.title", *DRAWINGS, "LineChart", "ErrorCurve", "Figure.meaning", "Quote.further_texts"},
}
QUOTED_CHARACTERS = 100
COLUMN_WORDS = {"Value", "undefined", "Interval", "interval", "to", "n", "Result", "Meaning"}
CURVE_WORDS = {"with", "its", "Share", "decided", "Error", "allowed", "error", "chosen"}
FOLD_WORDS = {"of", "examples", "gives", "the", "rest", "Read", "it", "whole"}
FOLD_WORDS |= {"This", "browser", "does", "not", "print", "a", "folded", "part", "so", "unfold", "first"}


def texts(node, medium):
    """Walks the fields, so a block or field that is added is checked without a change here."""
    kind = type(node).__name__
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict):
        yield from texts([pair for pair in node.items() if pair[1] is not None], medium)
    elif isinstance(node, list | tuple):
        for each in node:
            yield from texts(each, medium)
    elif isinstance(node, document.Quotes) and medium != "html":
        shown = node.quotes[: node.essential] if medium == "terminal" else node.quotes
        yield from (text[:QUOTED_CHARACTERS] for text in texts([node.title, shown] if shown else [], medium))
    elif isinstance(node, document.Part) and not node.blocks:
        return
    elif is_dataclass(node) and kind not in LEFT_OUT.get(medium, ()):
        if isinstance(node, charts.Figure):
            yield from (node.value, node.interval, node.n)
        for field in fields(node):
            if f"{kind}.{field.name}" not in STYLE | LEFT_OUT[medium]:
                yield from texts(getattr(node, field.name), medium)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(re.sub(r"<(style|title)>.*?</\1>", "", html, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        is_in_a_sentence = tag in ("kbd", "samp", "bdi") or ("class", "whole") in attributes
        self.text += "`" if tag == "code" else "" if is_in_a_sentence else " "

    def handle_endtag(self, tag):
        self.text += "`" * (tag == "code")

    def handle_data(self, data):
        self.text += data


def markdown_page(shown):
    return Page(MarkdownIt("commonmark").enable("table").render(as_markdown(shown)))


def flat(text):
    return " ".join(text.replace("\u200b", "").split())


def words(text):
    return set(re.findall("[A-Za-z]+", text))


@pytest.fixture
def check(capsys, monkeypatch):
    print_document = terminal.print_document
    # Wide enough that no cell wraps into its neighbours' lines.
    monkeypatch.setenv("COLUMNS", "1000")
    monkeypatch.setattr(screen, "WIDTH", 1000)

    def check(shown):
        print_document(shown)
        media = {
            "terminal": flat(capsys.readouterr().out),
            "markdown": flat(markdown_page(shown).text),
            "html": flat(Page(as_html(shown)).text),
        }
        known = words(" ".join([*texts(shown, "html"), *texts(shown.recap, "html")])) | COLUMN_WORDS
        known |= CURVE_WORDS | FOLD_WORDS
        for medium, output in media.items():
            assert [text for text in texts(shown, medium) if flat(text) not in output] == [], medium
            assert words(re.sub(r"\S*\.\.\.", "", output)) - known == set(), medium
        return media

    return check


@pytest.fixture
def document_of(cli, monkeypatch):
    """The one Document that a command prints."""

    def document_of(command):
        printed = []
        with monkeypatch.context() as patch:
            patch.setattr(terminal, "print_document", printed.append)
            result = cli(*command.split())
        assert result.stdout == "", "a command prints nothing beside its Document"
        assert len(printed) == 1, result.stderr
        return printed[0]

    return document_of


JOB = "items.csv --rubric rubric.yaml --judge"
COMMANDS = [
    "init",
    "rubrics",
    f"score {JOB} mock:fail_rate=0.2 --name old --repeats 2 --run run.db",
    f"score {JOB} mock:noise=0.4 --name new --run run.db",
    f"score {JOB} mock --name third --run run.db",
    f"score {JOB} openai:m --run dry.db --dry-run",
    f"probe {JOB} mock --name third --run run.db",
    "audit run.db --human labels.csv",
    "audit run.db --human labels.csv --brief",
    "drift run.db --judge old --judge new",
    "sample run.db --judge new --n 4 --out sheet.csv --second-rater 0.5",
    "export run.db --out scores.csv",
    "score pairs.csv --rubric rubric.yaml --judge mock:noise=0.5 --run pairs.db",
    "audit pairs.db --by topic",
    "audit pairs.db --by topic --human pair-labels.csv",
    "compare pairs.db --baseline a --by topic",
    "score attempts.csv --rubric rubric.yaml --judge mock --run attempts.db",
    "best-of attempts.db --human pair-labels.csv",
    "interval 37 50",
    "plan --rate 0.75 --cases 100 --half-width 0.05 --difference 0.05 --tpr 0.99 --tnr 0.99",
    "leakage pairs.csv --against attempts.csv",
    "perplexity tokens.jsonl",
    f"batch write {JOB} openai:m --run batch.db --out batch",
]


@pytest.mark.slow
def test_every_commands_document(document_of, check):
    answers = [
        {"id": n, "case": n // 2, "input": f"Question {n // 2}?", "output": "word " * (n + 1), "reference": "word"}
        for n in range(24)
    ]
    write("attempts.csv", answers)
    write("pairs.csv", [each | {"system": "ab"[n % 2], "topic": "xy"[n // 12]} for n, each in enumerate(answers)])
    write("pair-labels.csv", [{"id": n, "criterion": "correct", "score": int(n % 3 > 0)} for n in range(24)])
    write("tokens.jsonl", [{"id": n, "token_logprobs": [-1, -n]} for n in range(5)])
    for command in COMMANDS:
        check(document_of(command))
    request = json.loads(Path("batch/requests-001.jsonl").read_text().splitlines()[0])
    response = {"status_code": 200, "body": scored(1).body}
    write("results.jsonl", [{"custom_id": request["custom_id"], "response": response}])
    check(document_of("batch read results.jsonl --run batch.db"))


@pytest.mark.slow
def test_the_demos_document(document_of, check):
    check(document_of("demo"))


def every_block(text):
    """With `text()` in each place that takes words."""
    estimate = Estimate.of(0.5, 0.4, 0.6, 10, "exact")

    def figures():
        figure = charts.Figure(text(), estimate, decimal, text(), (0, 1), (0.5,), {"Score": text()}, text())
        return charts.Figures(text(), [figure], text())

    def card():
        return document.Card("bad", text(), [document.Note("Mind", text())], document.Note("Next", text()), text())

    blocks = [
        document.Headline(text(), "good"),
        document.Paragraph(text()),
        document.Note("Note", text()),
        document.Bullets([text(), text()]),
        document.Verbatim(text()),
        card(),
        card(),
        document.Quotes(text(), [document.Quote(text(), {text(): text()}, {text(): text()})], essential=1),
        charts.Cells((text(), text()), [(text(), text())]),
        charts.Grid(text(), [text()], [(text(), [charts.GridCell(text(), text(), "good")])]),
        figures(),
        figures(),
        charts.Heatmap(text(), text(), text(), text(), ["yes"], [[1]]),
        charts.LineChart(text(), text(), text(), [charts.Band(1, 9, 10)], {text(): [estimate]}, (0, 1), decimal),
        charts.ErrorCurve(text(), text(), {1: estimate}, 0.7, 1),
        charts.Timeline(text(), [text()], {text(): [estimate]}, (0, 1), decimal, [], []),
    ]
    assert set(map(type, blocks)) == set(get_args(document.Block))
    parts = [document.Part(blocks, text(), "evidence"), document.Part([document.Paragraph(text())], text())]
    return document.Document(text(), parts, document.Note("Claim", text()), [document.Headline(text())])


def numbered(pattern):
    numbers = iter(range(1000))
    return lambda: pattern.replace("NUMBER", f"{next(numbers):03}")


def test_no_sentence_is_shown_twice(check):
    for output in check(every_block(numbered("Sentence NUMBER."))).values():
        assert set(Counter(re.findall(r"Sentence \d+", output)).values()) == {1}


@pytest.mark.parametrize(
    "pattern",
    [
        "<script>NUMBER</script> [/bold] [red]x :smile: {{7*7}} | *c* `d` [e](f) ![g](h) @i &amp; ~~j~~ _k_ \\",
        "```\n<img src=NUMBER>\n```\n# h",
        "NUMBER. item",
        "> NUMBER",
        "- NUMBER",
    ],
)
def test_markup_stays_text_in_every_block(check, pattern):
    plain, marked_up = every_block(numbered("NUMBER")), every_block(numbered(pattern))
    check(marked_up)
    assert markdown_page(marked_up).tags == markdown_page(plain).tags
    # Code in a quoted text is set in a fixed-width font, and keeps every character.
    assert Page(as_html(marked_up)).tags - {"samp"} == Page(as_html(plain)).tags


def test_control_codes_are_spelled_out_in_every_block(capsys):
    shown = every_block(numbered("\x1b[2J\u202e\x07NUMBER"))
    terminal.print_document(shown)
    assert not set("\x1b\u202e\x07") & set(capsys.readouterr().out + as_markdown(shown) + as_html(shown))
