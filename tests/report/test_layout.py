"""What a page looks like on a phone and on paper."""

from pathlib import Path

import pytest

from judgeaudit.advice import worded_by
from judgeaudit.cli.flags import FlagWording
from judgeaudit.core.formatting import decimal, points
from judgeaudit.report.charts import Cells, Figure, Figures, Grid, GridCell, Heatmap
from judgeaudit.report.document import Document, Note, Paragraph, Part, Quote, Quotes
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown
from judgeaudit.stats.estimate import Estimate
from tests.support.tables import rows, write

A4_TEXT_WIDTH = 718
CUT_OFF = "[...document.querySelectorAll('*')].filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1).length"

EACH_TEXT = """const walk = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT), nodes = [];
    while (walk.nextNode()) nodes.push(walk.currentNode);
    const boxes = (node, start, length) => {
        const range = new Range();
        range.setStart(node, start);
        range.setEnd(node, start + length);
        return [...range.getClientRects()];
    };"""
BROKEN_WORDS = f"""() => {{ {EACH_TEXT}
    return nodes.flatMap(node => [...node.data.matchAll(/\\S+/g)]
        .filter(word => new Set(boxes(node, word.index, word[0].length).map(box => box.top)).size > 1)
        .map(word => word[0])) }}"""
LEFT_EDGE = f"""text => {{ {EACH_TEXT}
    const node = nodes.find(each => each.data.includes(text));
    return boxes(node, node.data.indexOf(text), text.length)[0].left }}"""


def between(low, high):
    return Estimate.of((low + high) / 2, low, high, 50, "exact")


def show(page, *parts):
    page.set_content(as_html(Document("Title", list(parts))))


@pytest.mark.slow
@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (1000, "screen"), (A4_TEXT_WIDTH, "print")])
def test_no_table_is_cut_off(page, width, media):
    name = "provider/a-very-long-model-name-with_no_spaces_in_it_at_all_2025_08_07"
    wide = Cells(("Judge", *(f"Criterion{n}" for n in range(8))), [(name, *["0.61 [0.54, 0.68]"] * 8)] * 3)
    narrow = Cells(("Setting", "Value"), [("prompt", "f" * 200)])
    levels = Heatmap("Scores", "", "People", "Judge", [str(n) for n in range(1, 11)], [[1234.5] * 10] * 10)
    grid = Grid("Against v1", ["completeness"] * 4, [("experimental", [GridCell("looks better", "+1.25", "open")] * 4)])
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    show(page, Part([wide, narrow, levels, grid]))
    assert page.evaluate(CUT_OFF) == 0


@pytest.mark.parametrize(("folds", "words"), [(2, 10), (40, 10), (2, 10_000)])
def test_a_report_is_folded_on_a_screen_and_printed_whole(page, folds, words):
    quotes = Quotes("Lost", [Quote("q1", {"Answer": "word " * words})], essential=1)
    show(page, *[Part([Paragraph("Detail"), quotes], "Evidence", "evidence")] * folds)
    shown = "[...document.querySelectorAll('details p, dd')].filter(each => each.checkVisibility()).length"
    assert page.evaluate(shown) == 0
    page.emulate_media(media="print")
    assert page.evaluate(shown) == 2 * folds
    assert page.evaluate("[...document.querySelectorAll('.folded')].every(e => e.scrollHeight <= e.clientHeight + 1)")
    assert not page.get_by_text("unfold it first").is_visible()


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 390, 660])
@pytest.mark.parametrize("names", [["v1", "v2"], ["gpt-4o-mini", "instructgpt-zeroshot", "GPT-4/Metrics_Reference"]])
def test_no_name_or_figure_breaks_in_the_middle(page, width, names):
    labels = ["billing_question", "cancellation", "technical-support", "other"]
    counts = [[112.4, 1225.7, 0, 33.3] * 3] * 12
    cell = GridCell("looks better", "+1.25", "open")
    blocks = [
        Paragraph(f"Of all the judges that were audited, {' and then '.join(names * 4)} come first."),
        Cells(("Judge", "Kappa", "Against"), [(name, "0.61 [0.54, 0.68]", name) for name in names]),
        Grid("Against v0", ["factual_accuracy", "completeness", "tone"], [(name, [cell] * 3) for name in names]),
        Heatmap("Topics", "", "People said", "Judge said", labels, [row[:4] for row in counts[:4]]),
        Heatmap("Levels", "", "People said", "Judge said", list("12345"), [row[:5] for row in counts[:5]]),
        Heatmap("More levels", "", "People said", "Judge said", list(map(str, range(12))), counts),
    ]
    page.set_viewport_size({"width": width, "height": 800})
    show(page, Part(blocks, f"Evidence on the answers, for {names[-1]}"))
    assert (page.evaluate(BROKEN_WORDS), page.evaluate(CUT_OFF)) == ([], 0)
    assert page.locator(".heat thead").nth(1).is_visible(), "a table that fits stays a table"


def test_code_is_in_a_fixed_width_font_and_prose_is_not(page):
    texts = {
        "Fenced": "Try this:\n```python\nx = 1\n```\nIt sets `x` once.",
        "Bare": "def add(a, b):\n    return (a + b)",
        "Prose": "Dear Sam,\n  I am late (again).\nSorry about that.\nAnn",
    }
    advice = Note("Next", "Give --judge gpt-4o, or --split test to `judgeaudit audit`.")
    show(page, Part([advice, Quotes("", [Quote("q1", texts)], essential=1)]))
    fixed = """[...document.querySelectorAll('main section *')]
        .filter(each => getComputedStyle(each).fontFamily.includes('monospace')).map(each => each.textContent)"""
    flags = ["--judge gpt-4o", "--split", "judgeaudit audit"]
    assert page.evaluate(fixed) == [*flags, "```python\nx = 1\n```", "`x`", texts["Bare"]]
    assert page.locator("dd").all_text_contents() == list(texts.values())


@pytest.mark.parametrize("padding", [0, 2000])
def test_each_line_and_each_name_takes_its_own_direction(page, padding):
    quote = Quote("q1", {"Answer": "שלום עולם!\nHello world!\n" + "." * padding})
    show(page, Part([Paragraph("It gives דיוק 78 wins."), Quotes("", [quote], essential=1)]))
    left = {text: page.evaluate(LEFT_EDGE, text) for text in ("שלום", "עולם", "Hello", "דיוק", "78")}
    assert left["Hello"] < 300 < left["עולם"] < left["שלום"]
    assert left["דיוק"] < left["78"]


def test_a_verdict_links_to_its_evidence_which_then_unfolds(page, tmp_path):
    grid = Grid("", ["Verdict"], [("a", [GridCell("worse", evidence="On a")]), ("b", [GridCell("new", evidence="?")])])
    parts = [Part([grid]), *(Part([Paragraph(f"All about {name}.")], f"On {name}", "evidence") for name in "ca")]
    (tmp_path / "r.html").write_text(as_html(Document("Title", parts)))
    page.goto((tmp_path / "r.html").as_uri())
    page.get_by_role("link").click()
    page.get_by_text("All about a.").wait_for()
    assert not page.get_by_text("All about c.").is_visible()
    assert "<a " not in as_html(Document("Title", parts), whole_page=False)


def test_an_axis_widens_to_hold_its_bars_and_stays_shared():
    far = Figure("far", between(-0.8, -0.6), points, axis=(-0.5, 0.5), marks=(0,))
    near = Figure("near", between(0, 0.1), points, axis=(-0.5, 0.5))
    kappa = Figure("kappa", between(-0.24, -0.12), decimal, axis=(0, 1))
    far, near, kappa = Figures("", [far, near, kappa]).fitted
    assert (far.axis, near.axis, kappa.axis) == ((-1, 0.5), (-1, 0.5), (-0.25, 1))
    assert 0 < far.place(-0.8) < far.place(-0.6)


def test_a_command_is_shown_as_code():
    shown = Document("Title", [Part([Note("Next", "Run `judgeaudit sample <b> --n 5`, or set `pass_at`. Not `x`.")])])
    assert "<code>judgeaudit sample &lt;b&gt; --n 5</code>, or set <code>pass_at</code>. Not `x`." in as_html(shown)
    assert "Run `judgeaudit sample <b> --n 5`, or set `pass_at`. Not \\`x\\`." in as_markdown(shown)


def test_quotes_say_how_many_there_are_in_all():
    quotes = Quotes("Lost", [Quote("q1", {})] * 5, essential=2, total=30)
    assert quotes.heading(5) == "Lost (5 of 30; `examples=30` gives the rest)"
    with worded_by(FlagWording()):
        assert quotes.heading(5) == "Lost (5 of 30; `--examples 30` gives the rest)"
    assert quotes.heading(30) == "Lost (30)"


def test_one_path_for_both_reports_is_refused(cli):
    result = cli("audit", write("s.csv", rows([1, 0])), "--html", "report", "--markdown", "./report")
    assert (result.exit_code, Path("report").exists()) == (2, False)
    assert "the same file" in result.stderr
