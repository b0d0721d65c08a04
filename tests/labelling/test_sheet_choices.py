import re
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from judgeaudit import sample_for_labelling
from tests.support.tables import BINARY, FIVE, rows, rubric


def workbook(folder, scale, score, **criterion):
    """The rows of its rubric tab, and the rule of its column of labels."""
    scores, path = rows([score]), folder / "sheet.xlsx"
    items = [{"id": scores[0]["id"], "output": "x"}]
    sample_for_labelling(scores, 1, path, items=items, rubric=rubric(scale, **criterion))
    with ZipFile(path) as archive:
        rule = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml")).find(".//{*}dataValidation")
    return CalamineWorkbook.from_path(path).get_sheet_by_name("Rubric").to_python(), rule


def drop_down(tab, rule):
    first, last = map(int, re.findall(r"\d+", rule.findtext("{*}formula1")))
    return dict(tab[first - 1 : last])


def test_a_fault_offers_yes_and_no_with_their_levels(tmp_path):
    tab, rule = workbook(tmp_path, BINARY, "yes", higher_is_better=False, levels={"yes": "It insults someone."})
    assert drop_down(tab, rule) == {"yes": "It insults someone.", "no": "The answer does not have this fault."}
    assert '"yes" means that the answer has it' in rule.get("prompt")


def test_not_applicable_joins_the_drop_down_only_where_allowed(tmp_path):
    assert list(drop_down(*workbook(tmp_path, FIVE, 3))) == [1, 2, 3, 4, 5]
    tab, rule = workbook(tmp_path, FIVE, 3, allow_not_applicable=True, higher_is_better=False)
    assert list(drop_down(tab, rule)) == [1, 2, 3, 4, 5, "not_applicable"]
    assert "1 is best and 5 is worst" in tab[2][1]


def test_a_continuous_column_takes_a_number_or_the_word(tmp_path):
    _, rule = workbook(tmp_path, {"type": "continuous", "min": 0, "max": 1}, 0.5, allow_not_applicable=True)
    assert rule.get("sqref") == "C2"
    assert rule.findtext("{*}formula1") == 'OR(C2="not_applicable",AND(ISNUMBER(C2),C2>=0.0,C2<=1.0))'


def test_the_page_words_its_commands_for_whoever_wrote_it(tmp_path, cli):
    scores, items = tmp_path / "scores.csv", tmp_path / "items.csv"
    scores.write_text("id,score\na,pass\n")
    items.write_text("id,output\na,x\n")
    sample_for_labelling(scores, 1, tmp_path / "called.csv", items=items, page=tmp_path / "called.html")
    cli(
        "sample", scores, "--n", 1, "--items", items, "--out", tmp_path / "typed.csv", "--page", tmp_path / "typed.html"
    )
    called, typed = ((tmp_path / f"{name}.html").read_text(encoding="utf-8") for name in ("called", "typed"))
    assert "<code>sample_for_labelling()</code>" in called
    assert "audit_judge(human=" in called
    assert "<code>judgeaudit sample</code>" in typed
    assert "judgeaudit audit --human typed-filled.csv" in typed
