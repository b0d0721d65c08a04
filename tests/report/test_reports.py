import shlex
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from judgeaudit import audit_judge, run_demo
from judgeaudit.report.renderers.markdown import MOST_CHARACTERS
from tests.support.tables import FIVE, items, rows, rubric, write

HOSTILE = "<script>alert(1)</script> =1+1 [/bold] {{7*7}} | *c* `d` [e](f) @g \x1b[31m\n# h"
AS_SHOWN = "<script>alert(1)</script> =1+1 [/bold] {{7*7}} | *c* `d` [e](f) @g \\x1b[31m # h"
MARKDOWN = MarkdownIt("commonmark").enable("table")


def flat(text):
    return " ".join(text.replace("\u200b", "").split())


@pytest.fixture
def hostile(cli):
    """Every text that a user can supply is HOSTILE."""
    ids = [f"{HOSTILE}{n}" for n in range(12)]
    system = [HOSTILE, "other"] * 6
    write("s.jsonl", rows([1, 0, 0] * 4, id=ids, judge=HOSTILE, criterion=HOSTILE, explanation=HOSTILE))
    write("h.jsonl", rows([0, 1] * 6, id=ids, criterion=HOSTILE))
    texts = dict.fromkeys(("input", "output", "topic", "settings"), HOSTILE)
    write("i.jsonl", rows(ids, id=ids, system=system, case=[n // 2 for n in range(12)], **texts))
    return "s.jsonl", "--human", "h.jsonl", "--items", "i.jsonl", "--by", "topic"


@pytest.mark.slow
@pytest.mark.parametrize("command", [["audit"], ["compare", "--baseline", "other"]])
def test_users_text_stays_text(cli, hostile, page, command):
    result = cli(*command, *hostile, "--html", "r.html", "--markdown", "r.md")
    assert AS_SHOWN in flat(result.stdout)
    assert "\x1b" not in result.stdout + Path("r.html").read_text() + Path("r.md").read_text()
    Path("md.html").write_text(f'<meta charset="utf-8"><main>{MARKDOWN.render(Path("r.md").read_text())}</main>')
    for name in ("r.html", "md.html"):
        page.goto(Path(name).resolve().as_uri())
        text = flat(page.text_content("main"))
        assert text.count(AS_SHOWN) == text.count("alert(1)") > 5
        assert page.locator("script, a:not(.verdicts a[href^='#part-']), img, em, li h1").count() == 0


def test_no_examples_leaves_the_texts_out(cli):
    write("s.csv", rows([1, 0], explanation="secret reason"))
    write("i.csv", rows([0, 0], input="secret question", output="secret answer"))
    for flags, shown in (([], True), (["--no-examples"], False)):
        result = cli("audit", "s.csv", "--items", "i.csv", "--html", "r.html", "--markdown", "r.md", "--json", *flags)
        assert ["secret" in text for text in (result.stdout, Path("r.html").read_text(), Path("r.md").read_text())] == [
            shown
        ] * 3


def test_the_command_shown_makes_the_same_report(cli, hostile):
    cli("audit", *hostile, "--level", "0.9", "--markdown", "first.md")
    (command,) = (line for line in Path("first.md").read_text().splitlines() if line.startswith("judgeaudit"))
    cli(*shlex.split(command)[1:], "--markdown", "second.md")
    assert Path("first.md").read_text() == Path("second.md").read_text()


def test_a_report_never_overwrites_an_input(cli, hostile):
    labels = Path("h.jsonl").read_text()
    assert (cli("audit", *hostile, "--html", "h.jsonl").exit_code, Path("h.jsonl").read_text()) == (2, labels)


@pytest.mark.slow
def test_the_demos_report_opens_with_the_verdicts_and_fits_a_phone(page, tmp_path):
    demo = run_demo()
    (tmp_path / "r.html").write_text(demo.to_html())
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto((tmp_path / "r.html").as_uri())
    first_screen = [page.get_by_text(text).first for text in ("Use fair:", "simulated", "model-labelled", "Next:")]
    first_screen += [page.get_by_role("rowheader", name=name, exact=True).first for name in ("fair", "length-biased")]
    assert max(box["y"] + box["height"] for box in (each.bounding_box() for each in first_screen)) <= 720
    assert demo.to_html().count("Audit again when the judge") == 1
    assert sorted(page.locator(".card:not(.decision) .summary").all_text_contents()) == sorted(
        each.summary for judge in demo.with_all_judges().judges for each in judge.criteria
    )
    page.set_viewport_size({"width": 360, "height": 700})
    for folded in page.locator("details.part > summary").all():
        folded.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for heading in ("Against the gates", "Score against length", "Probes", "Noise", "Least stable", "Limits"):
        assert page.get_by_text(heading).first.is_visible()
    assert demo._repr_html_().count("<html") == 0 < demo._repr_html_().count("Do not trust")


@pytest.mark.slow
def test_many_judges_and_long_answers_stay_small():
    random = np.random.default_rng(0)
    scores = [
        row
        for judge in range(12)
        for repeat in (1, 2)
        for row in rows(random.integers(1, 6, 20), judge=judge, repeat=repeat, explanation="<" * 9000)
    ]
    result = audit_judge(
        scores, rows(random.integers(1, 6, 20)), items=items([50_000] * 20, input="&" * 9000), rubric=rubric(FIVE)
    )
    assert len(result.to_html()) < 3_000_000
    markdown = result.to_markdown()
    assert len(markdown) < MOST_CHARACTERS + 1000
    assert all(f"| {judge} | " in markdown for judge in range(12))
    assert "left out to fit" in markdown


def test_asking_for_more_examples_than_fit_a_comment_keeps_the_evidence():
    result = audit_judge(rows([0, 1] * 200), rows([0, 0, 1, 1] * 100), items=items([400] * 400), examples=400)
    markdown = result.to_markdown()
    assert len(markdown) < MOST_CHARACTERS + 1000
    assert "of 200, to fit a comment; the HTML report has more" in markdown
    assert "left out to fit" not in markdown
