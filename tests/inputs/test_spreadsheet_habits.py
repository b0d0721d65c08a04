"""Tables as people keep them are read right, or refused with the true cause."""

import pytest
from xlsxwriter import Workbook

from judgeaudit import InputError, ReadOptions, audit_judge, score_items
from tests.support.tables import FIVE, audit_one, rows, rubric, write

WORDS = ["pass" if n % 3 else "fail" for n in range(100)]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(name, **tabs):
    """A cell is a value, ("format", value) or ("=formula", its stored result)."""
    with Workbook(name) as book:
        for title, lines in tabs.items():
            sheet = book.add_worksheet(title)
            for row, line in enumerate(lines):
                for column, cell in enumerate(line):
                    if not isinstance(cell, tuple):
                        sheet.write(row, column, cell)
                    elif cell[0].startswith("="):
                        sheet.write_formula(row, column, cell[0], None, cell[1])
                    else:
                        sheet.write(row, column, cell[1], book.add_format({"num_format": cell[0]}))
    return name


def lines(table):
    return [list(table[0]), *(list(row.values()) for row in table)]


def only(*sources, **options):
    return audit_judge(*sources, **options).judges[0].criteria[0]


def test_labels_on_a_second_tab_are_not_passed_over():
    labels = workbook("labels.xlsx", agreed=lines(rows(WORDS)[:60]), disputed=lines(rows(WORDS)[60:]))
    with pytest.raises(InputError, match='tab "disputed" has labels for 40 more scored answers'):
        audit_judge(rows(WORDS), labels)


def test_every_unread_tab_is_named():
    table = lines(rows(WORDS, output="An answer."))
    file = workbook("all.xlsx", cover=[["Our labels"]], main=table, backup=table, empty=[])
    named = 'all.xlsx: only the tab "main" was read, and not "cover", "backup".'
    assert audit_judge(rows(WORDS), file).notes[0] == audit_judge(file).notes[0] == named
    assert audit_judge(rows(WORDS), items=file).notes == score_items(file, rubric(), "mock", "run.db").notes == [named]


@pytest.mark.parametrize("closing", [["Average"], ["TOTAL:"], ["Mean score", "Grand total"]])
@pytest.mark.parametrize("ids", [["1", "2", "3"], ["legs", "arms", "eyes"]])
def test_closing_rows_are_named_and_not_scored(closing, ids):
    table = rows([0.8, 0.4, 0.6] + [0.6] * len(closing), id=ids + closing)
    for file in (write("scores.csv", table), workbook("scores.xlsx", scores=lines(table))):
        audit = audit_judge(file, scale="0.0-1.0")
        assert audit.judges[0].criteria[0].counts.items == 3
        assert f'left out "{closing[0]}"' in audit.notes[0]


def test_an_answer_may_be_called_total():
    for scores in (["pass", "fail", "pass"], [1, 1, 0]):
        assert only(write("scores.csv", rows(scores, id=["mode", "range", "total"]))).counts.items == 3


@pytest.mark.parametrize(("scale", "mean"), [("0-100", 42), ("0.0-1.0", 0.42), ("0-1", 0.42)])
def test_a_percentage_is_read_on_the_scale(scale, mean):
    typed = write("typed.csv", rows(["85%", "40,5 %", "0.5%"]))
    formatted = workbook("cells.xlsx", scores=lines(rows([("0%", 0.85), ("0.00%", 0.405), ("#,##0.0 %", 0.005)])))
    assert [only(file, scale=scale).score.judge.value for file in (typed, formatted)] == pytest.approx([mean] * 2)


def test_a_percentage_on_another_scale_is_refused_and_a_typed_sign_is_no_percentage():
    with pytest.raises(InputError, match=r"row 2: .*A percentage is read only"):
        audit_judge(workbook("cells.xlsx", scores=lines(rows([("0%", 0.85)]))), scale="0-10")
    assert only(workbook("sign.xlsx", scores=lines(rows([('0"%"', 85)]))), scale="0-100").score.judge.value == 85


def test_a_score_out_of_the_top_of_the_scale_is_that_score():
    assert audit_one(["1/5", "4 / 5", "4 out of 5"], scale=FIVE).score.judge.value == 3
    with pytest.raises(InputError, match='"4/10" is outside'):
        audit_one(["4/10"], scale=FIVE)


@pytest.mark.parametrize("column", ["id", "input", "output"])
def test_a_formula_error_is_no_text(column):
    item = {"id": "a", "input": "Why?", "output": "So."} | {column: ("=-because", "#NAME?")}
    with pytest.raises(InputError, match=f'row 2: "{column}" is the formula error #NAME'):
        score_items(workbook("items.xlsx", items=lines([item])), rubric(), "mock", "run.db", dry_run=True)


def test_a_formula_error_is_no_score_and_a_lookup_with_no_match_is_no_label():
    with pytest.raises(InputError, match=r"row 3: score \"#DIV/0!\".*formula's error"):
        audit_judge(workbook("scores.xlsx", scores=lines(rows([3, ("=1/0", "#DIV/0!")]))), scale="1-5")
    audit = audit_judge(rows(WORDS[:2]), workbook("labels.xlsx", labels=lines(rows(["fail", ("=NA()", "#N/A")]))))
    assert (audit.judges[0].criteria[0].counts.labelled, audit.notes) == (
        1,
        ["labels.xlsx: 1 formula error read as empty, the first in row 3."],
    )


@pytest.mark.parametrize("given", [{"scale": "1-5"}, {"rubric": rubric(FIVE)}])
def test_raters_means_are_read(given):
    audit = audit_judge(rows([4, 1, 3, 5]), rows([3.667, 1.333, 2.5, 5]), **given)
    assert audit.judges[0].criteria[0].score.human.value == pytest.approx(3.125)
    assert "raters' means" in audit.notes[0]


def test_a_column_for_each_rater_gives_the_audit_of_the_long_table():
    second = ["fail", *WORDS[1:50]] + [""] * 50
    wide = [
        {"id": row["id"], "ann": row["score"], "bob": other} for row, other in zip(rows(WORDS), second, strict=True)
    ]
    long = rows(WORDS, rater="ann") + rows(second, rater="bob")
    reading = ReadOptions(columns={"human.score": ["Ann", "bob"]})
    assert audit_judge(rows(WORDS), wide, reading=reading) == audit_judge(rows(WORDS), long)
    with pytest.raises(InputError, match="takes one column"):
        ReadOptions(columns={"items.output": ["a", "b"]})


def test_a_criterion_with_one_column_is_not_counted_once_for_each_rater():
    scores = [{"id": row["id"], "right": row["score"], "kind": row["score"]} for row in rows(WORDS)]
    labels = [{"id": row["id"], "right_1": row["right"], "right_2": row["right"], "kind": "pass"} for row in scores]
    found = audit_judge(scores, labels, reading=ReadOptions(columns={"human.right": ["right_1", "right_2"]}))
    assert {each.criterion: each.humans and each.humans.raters for each in found.judges[0].criteria} == {
        "right": 2,
        "kind": None,
    }
