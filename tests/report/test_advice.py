"""A report advises in the words of whoever asked for it, and sets that advice as code."""

import inspect
import re
from pathlib import Path

import pytest

import judgeaudit
from judgeaudit import InputError, audit_judge, init_project, plan_sample, sample_for_labelling, score_items
from judgeaudit.advice import FUNCTIONS, Command, Option
from judgeaudit.report.document import Document, Paragraph, Part, split_at_code
from judgeaudit.report.renderers.html import as_html
from judgeaudit.report.renderers.markdown import as_markdown
from judgeaudit.report.renderers.terminal import print_document
from tests.support.tables import items, rows, write

SCORES, LABELS = rows([0, 1] * 100), rows([0, 0, 1, 1] * 50)


def saying(text):
    return Document("Title", [Part([Paragraph(text)])])


def test_a_report_made_from_python_names_arguments():
    result = audit_judge(SCORES, LABELS, items=items([40] * 200))
    assert '`by="FIELD"` splits the results' in result.to_markdown()
    assert "`examples=100` gives the rest" in result.to_markdown()
    for page in (result.to_html(), result._repr_html_()):
        assert "<code>examples=100</code> gives the rest" in page
        assert "--by" not in page


def test_a_report_made_by_the_command_line_names_flags(cli):
    files = write("s.csv", SCORES), "--human", write("h.csv", LABELS), "--items", write("i.csv", items([40] * 200))
    printed = cli("audit", *files, "--html", "r.html", "--markdown", "r.md").stdout
    page = Path("r.html").read_text()
    assert "<kbd>--by FIELD</kbd> splits" in page
    for report in (" ".join(printed.split()), re.sub("</?kbd>", "", page), Path("r.md").read_text()):
        assert "--by FIELD splits the results" in report
        assert "--examples 100" in report
        assert "examples=" not in report


def test_the_lines_to_copy_from_a_python_report_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init_project(".")
    (call,) = re.findall("```\n(.*)\n```", score_items("items.csv", "rubric.yaml", "mock", "run.db").to_markdown())
    assert eval(call.replace("LABELS.csv", "labels.csv"), {"audit_judge": audit_judge}).judges[0].judge == "mock"
    report = sample_for_labelling("run.db", 4, "sheet.csv").to_markdown()
    assert 'Then add this to `audit_judge()`:\n\n```\nhuman="sheet.csv"\n```' in report


def test_a_plan_made_from_python_names_arguments():
    assert "Set yours with `rate`." in plan_sample().assumptions[0]
    with pytest.raises(InputError, match="`half_width=5` is not between"):
        plan_sample(half_width=5)


@pytest.mark.parametrize(
    "advice",
    [
        Command("sample", n=100),
        Command("audit", "run.db", same_answers=True, html=True),
        Option("split", "test"),
        Option("repeats"),
        Option("same_question", True),
        Option("columns", {"items.output": "answer"}),
        Option("json"),
    ],
    ids=str,
)
def test_pythons_advice_is_set_as_code(advice):
    shown = saying(f"Try {advice} next.")
    assert f"Try {advice} next." in as_markdown(shown)
    assert re.search('Try <code( class="runs-on")?>[^`<]+</code> next', as_html(shown))


def test_every_argument_of_a_public_function_is_set_as_code():
    """An argument that fails here belongs in _ONE_WORD_ARGUMENTS."""
    names = {name for each in FUNCTIONS.values() for name in inspect.signature(getattr(judgeaudit, each)).parameters}
    assert sorted(name for name in names if split_at_code(f"`{name}`") != [(name, True)]) == []


@pytest.mark.parametrize("text", ["`x`", "`print`", "`print(1)`", "`x=1`", "`my_function(x)`", "`split it`"])
def test_a_users_backticks_stay_text(text):
    assert split_at_code(text) == [(text, False)]


@pytest.mark.parametrize("code", ["`judgeaudit sample run.db --n 100`", '`audit_judge("run.db", split="test")`'])
def test_a_terminal_does_not_wrap_code_in_the_middle(capsys, code):
    for words in range(20):
        print_document(saying(f"{'word ' * words}{code} follows."))
        assert code in capsys.readouterr().out


def test_code_too_long_for_a_line_wraps_between_its_words(capsys):
    code = f"`judgeaudit audit{' --human labels.csv' * 9}`"
    print_document(saying(code))
    assert capsys.readouterr().out.split() == code.split()
