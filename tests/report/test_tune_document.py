"""A tuning's report says whether to adopt the new rubric, and shows the change as it is."""

import html
import subprocess
import sys

import pytest

from judgeaudit import tune_rubric
from judgeaudit.core.split import half_of
from judgeaudit.report.documents.tune import tune_document
from judgeaudit.report.renderers.terminal import print_document
from tests.support.tables import rubric
from tests.support.tunable import RUBRIC, answers, luck, spec
from tests.test_manual import ROOT, blocks, commands

pytestmark = pytest.mark.slow
GUIDANCE = "-5 and 5 are different numbers.\n* Take care with kind0, kind1 and kind2.\n- Keep  two spaces & <b>."


def signed_writer(*_):
    return GUIDANCE


def overfitter(item, criterion):
    """Examples mend it on one half of the answers, and ruin it on the other."""
    error = 0.25 if not criterion.examples else 0.05 if half_of(item.id, None) == "tune" else 0.5
    return (item.truth == "pass") != (luck(item.id) < error)


def forms(result, capsys):
    print_document(tune_document(result))
    terminal = "\n".join(line.removeprefix("  ") for line in capsys.readouterr().out.splitlines())
    return [html.unescape(result.to_html().partition("</style>")[2]), result.to_markdown(), terminal]


@pytest.mark.parametrize("tail", ["", "\n\n  - indented *line*\nscore: 1\n" + "long " * 200 + "end"])
def test_a_win_opens_with_adopt_and_shows_every_example_whole(tail, capsys):
    items, labels = answers(300)
    items = [item | {"output": item["output"] + tail} for item in items]
    result = tune_rubric(items, RUBRIC, spec("learner"), labels)
    (found,), examples = result.criteria, result.rubric.criteria[0].examples
    assert found.worked_examples == list(examples) != []
    for form in forms(result, capsys):
        opening = " ".join(form.partition("Next:")[0].replace("\\", "").split())
        assert opening.index("Adopt the new rubric") < opening.index(f"a gain of {found.gain.value:+.2f}")
        assert "Kappa measures" in opening
        assert "the test half, which played no part" in opening
        assert form.count("Next:") == 1
        assert [each.id for each in examples if each.output not in form or each.input not in form] == []


def test_guidance_keeps_its_signs_and_marks(capsys):
    items, labels = answers(300)
    result = tune_rubric(items, RUBRIC, spec("reader"), labels, rounds=1, writer=f"python:{__name__}:signed_writer")
    assert result.rubric.criteria[0].guidance == GUIDANCE
    assert all(GUIDANCE in form for form in forms(result, capsys))


def test_what_is_put_before_a_template_is_shown():
    items, labels = answers(300)
    result = tune_rubric(items, rubric(template="Mark {{ output }}."), spec("learner"), labels, rounds=2)
    added = result.rubric.criteria[0].template.removesuffix("Mark {{ output }}.")
    assert added == result.criteria[0].before_template
    assert added.rstrip() in result.to_markdown()


def test_a_losing_wording_is_refused_and_is_no_winner(capsys):
    items, labels = answers(400)
    result = tune_rubric(items, RUBRIC, f"python:{__name__}:overfitter", labels, rounds=1)
    assert result.criteria[0].gain.high < 0
    for form in (" ".join(each.split()) for each in forms(result, capsys)):
        assert form.index("Do not adopt") < form.index("the new wording is worse") < form.index("and not kept")
        assert [word for word in ("winner", "Adopt the", "Label more") if word in form] == []


def test_with_no_new_wording_there_is_nothing_to_chart_or_adopt():
    items, labels = answers(200)
    page = tune_rubric(items, RUBRIC, spec("memoriser"), labels, rounds=1).to_html()
    assert "Keep your rubric as it is" in page
    assert (page.count('class="plot"'), page.count("Next:"), "Worked example" in page) == (1, 1, False)


def test_the_manual_shows_the_real_output(cli, monkeypatch):
    page = ROOT / "docs/tuning.md"
    subprocess.run([sys.executable, ROOT / "docs/examples/sums.py", "sums"], check=True)
    monkeypatch.chdir("sums")
    printed = cli(*commands(page)[1].split()[1:]).stdout.splitlines()
    assert [line for line in blocks(page, "text")[0].splitlines() if line not in (*printed, "...")] == []
