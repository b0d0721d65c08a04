import re
from collections import Counter
from pathlib import Path

import pytest

from judgeaudit import InputError, compare_systems, sample_for_labelling
from tests.support.tables import read, write

ITEMS = [
    {"id": f"{case}{letter}", "system": system, "case": f"q{case}", "input": f"q{case}", "output": f"{case}{letter}"}
    for letter, system in zip("xyz", ("base", "next", "last"), strict=True)
    for case in range(60)
]
SCORES = [{"id": item["id"], "score": "pass" if number % 7 else "fail"} for number, item in enumerate(ITEMS)]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw(n, out="sheet.csv", scores=SCORES, **options):
    return sample_for_labelling(scores, n, out, **{"items": ITEMS, "paired": True} | options)


def cases(path="sheet.csv"):
    return Counter(row["input"] for row in read(path))


def fill(path="sheet.csv"):
    return write(path, [row | {"score": "pass"} for row in read(path)])


def passes(*ids):
    return [{"id": each, "score": "pass"} for each in ids]


@pytest.mark.parametrize(("n", "whole", "note"), [(30, 10, None), (32, 10, "rounded down"), (1, 1, "less than one")])
def test_n_is_rounded_down_to_whole_cases(n, whole, note):
    result = draw(n)
    assert (result.cases, result.drawn, list(cases().values())) == (whole, 3 * whole, [3] * whole)
    assert [note in each for each in result.notes] == [True] * bool(note)


def test_the_command_says_what_it_drew(cli):
    files = write("s.csv", SCORES), "--items", write("i.csv", ITEMS)
    said = " ".join(cli("sample", *files, "--paired", "--n", 32, "--out", "o.csv").stdout.split())
    assert all(words in said for words in ("30 of 180 answers as 10 whole cases", "rounded down", "judgeaudit compare"))


def test_the_draw_is_seeded_and_ignores_row_order():
    draw(30), draw(30, "reversed.csv", SCORES[::-1], items=ITEMS[::-1]), draw(30, "other.csv", seed=1)
    assert read("sheet.csv") == read("reversed.csv")
    assert cases() != cases("other.csv")


def test_the_sheet_is_blind_and_keeps_a_case_together():
    draw(90, page="page.html")
    sheet = read("sheet.csv")
    assert list(sheet[0]) == ["id", "input", "output", "score", "sheet_key"]
    assert not {row["id"] for row in sheet} & {item["id"] for item in ITEMS}
    assert {row["output"][-1] for row in sheet[::3]} == set("xyz")
    assert [row["input"] for row in sheet[::3]] == [row["input"] for row in sheet[2::3]]
    assert re.findall(r"item-[0-9a-f]{12}", Path("page.html").read_text()) == [row["id"] for row in sheet]


def test_only_cases_that_every_chosen_system_answered():
    scores = [row for row in SCORES if row["id"][-1] != "z" or int(row["id"][:-1]) < 5]
    result = draw(100, scores=scores)
    assert (result.cases, result.notes[0][:27]) == (5, "Left out 110 scored answers")
    assert draw(100, scores=scores, where="system=base,next").cases == 50


def test_a_group_stands_in_for_the_case():
    assert draw(9, items=[item | {"group": item["case"], "case": None} for item in ITEMS]).cases == 3


def test_a_top_up_completes_begun_cases_and_skips_finished_ones():
    result = draw(9, human=passes("0x", "0y", "0z", "1x", "2y", "2z"))
    drawn = cases()
    assert (result.drawn, drawn["q0"], drawn["q1"], drawn["q2"]) == (9, 0, 2, 1)
    with pytest.raises(InputError, match=r"All 60 cases .* labelled already"):
        draw(9, human=list(SCORES))


def test_a_short_top_up_does_not_favour_the_cases_that_lack_least():
    first = Counter()
    for seed in range(40):
        draw(1, human=passes("1x", "2y", "2z"), seed=seed)
        first.update(list(cases()))
    assert set(first) == {"q1", "q2"}
    assert min(first.values()) >= 12


def test_the_second_rater_gets_whole_cases():
    draw(30, second_rater=0.3)
    assert list(cases("sheet-rater2.csv").values()) == [3] * 3
    assert cases("sheet-rater2.csv") <= cases()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stratify": True}, "Choose one"),
        ({"items": None}, "no scored item names its system"),
        ({"where": "system=base"}, 'only "base" is scored'),
        ({"items": [item | {"case": None} for item in ITEMS]}, "has no case"),
        ({"items": [item | {"case": item["id"]} for item in ITEMS]}, "no case was answered by all"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        draw(30, **options)
    assert not Path("sheet.csv").exists()


def test_it_cannot_follow_a_stratified_sheet():
    draw(30, paired=False, stratify=True)
    with pytest.raises(InputError, match="cannot top up a stratified sheet"):
        draw(30, "more.csv", human=fill())


def test_a_sheet_and_its_top_up_are_compared_as_labelled_pairs():
    draw(30)
    draw(45, "more.csv", human=fill())
    result = compare_systems(SCORES, baseline="base", items=ITEMS, human=("sheet.csv", fill("more.csv")))
    found = {(each.corrected.n, each.corrected.method) for each in result.comparisons}
    assert found == {(25, "post-stratified envelope")}


def test_separate_files_draw_the_same_ids_from_one_seed():
    old, new = ([{"id": f"q{case}", "score": int(case % step > 0)} for case in range(60)] for step in (3, 4))
    for scores, out in ((old, "old.csv"), (new[::-1], "new.csv")):
        sample_for_labelling(scores, 20, out, seed=5)
    assert [row["id"] for row in read("old.csv")] == [row["id"] for row in read("new.csv")]
    assert compare_systems(old, new, human=(fill("old.csv"), fill("new.csv"))).comparisons[0].corrected.n == 20
