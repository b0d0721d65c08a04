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


@pytest.mark.parametrize(("folds", "printed"), [(12, True), (13, False)])
def test_evidence_is_folded_on_a_screen_and_printed_unless_there_is_much(page, folds, printed):
    show(page, *[Part([Paragraph("Detail")], "Evidence", "evidence")] * folds)
    detail = "document.querySelector('details p').checkVisibility()"
    assert not page.evaluate(detail)
    page.emulate_media(media="print")
    assert page.evaluate(detail) == printed
    assert page.get_by_text("unfold it first").is_visible() != printed


@pytest.mark.parametrize(("words", "printed"), [(10, True), (10_000, False)])
def test_examples_are_printed_unless_they_would_fill_many_pages(page, words, printed):
    show(page, Part([Quotes("Lost", [Quote("q1", {"Answer": "word " * words})], essential=1)], "Evidence", "evidence"))
    page.emulate_media(media="print")
    assert page.evaluate("document.querySelector('.quote').checkVisibility()") == printed
    assert page.get_by_text("unfold it first").is_visible() != printed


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
