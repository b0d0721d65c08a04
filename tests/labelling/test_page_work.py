"""The offline page neither loses a label nor puts one on the wrong answer."""

import json
from dataclasses import replace

import pytest

from judgeaudit import audit_judge
from judgeaudit.core.digest import digest
from judgeaudit.labelling import sheet_file
from judgeaudit.labelling.page import write_label_page
from tests.support.label_pages import FIRST_CHOICE, SECOND_CHOICE, answers, labels_in, page_of, table
from tests.support.tables import BINARY, FIVE, rubric

UP_TO_TWO = rubric({"type": "continuous", "min": 0, "max": 2})


@pytest.mark.parametrize("way", ["click", "tap"])
def test_a_double_click_or_tap_gives_one_label_and_single_ones_each_count(tab, tmp_path, way):
    tab.open(page_of(tmp_path, answers(6)))
    point = getattr(tab, way)
    point(FIRST_CHOICE, times=2)
    assert (tab.text("#progress"), tab.item) == ("1 of 6 labelled", 2)
    point(FIRST_CHOICE)
    point(SECOND_CHOICE)
    point(SECOND_CHOICE)
    point("#undo", times=2)
    assert list(labels_in(tab.download(lambda: point("#download"))).values()) == ["pass", "pass", "fail"]


def test_a_double_click_in_the_list_does_not_reach_a_choice_under_it(tab, tmp_path):
    tab.resize(390, 720)
    tab.open(page_of(tmp_path, answers(40, 3, rubric(FIVE, levels=dict.fromkeys("12345", "So.")))))
    tab.click("#open-list")
    tab.click("#rows button:nth-child(21)", times=2)
    assert (tab.text("#progress"), tab.item) == ("0 of 40 labelled", 21)


def test_keys_are_never_too_fast_and_one_too_many_overwrites_nothing(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(20)))
    tab.type("p" * 20 + "f")
    assert list(labels_in(tab.download()).values()) == ["pass"] * 20


def test_a_held_key_gives_one_label(chromium_tab, tmp_path):
    tab = chromium_tab.open(page_of(tmp_path, answers(6)))
    tab.of(FIRST_CHOICE, "it.focus()")
    for key in ["p"] * 3 + ["Enter"] * 3:
        tab.page.keyboard.down(key)
    assert tab.text("#progress") == "2 of 6 labelled"


def test_space_after_a_click_does_not_press_the_choice_again(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(3)))
    tab.click(FIRST_CHOICE)
    tab.press(" ", "Enter")
    assert tab.text("#progress") == "1 of 3 labelled"


def test_any_change_to_what_the_rater_is_shown_starts_empty_and_destroys_nothing(tab, tmp_path):
    def progress(asked):
        return tab.open(page_of(tmp_path, answers(2, 3, asked))).text("#progress")

    progress(rubric(FIVE))
    tab.type("cso so\n33")
    for revised in (
        rubric(FIVE, levels={"3": "Fair."}),
        rubric(FIVE, higher_is_better=False),
        rubric(FIVE, examples=[{"output": "x", "score": 1}]),
        rubric(FIVE) | {"instructions": "Be strict."},
    ):
        assert (progress(revised), tab.of("#note", "it.value")) == ("0 of 2 labelled", "")
    assert progress(rubric(FIVE, guidance="For the judge.")) == "2 of 2 labelled"


def test_starting_again_asks_first_and_can_be_undone(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(3)))
    tab.type("cwhy\nppl")
    tab.click("#restart")
    assert tab.text("#progress") == "2 of 3 labelled"
    tab.click("#restart-yes")
    assert (tab.text("#progress"), tab.item, tab.of("#note", "it.value")) == ("0 of 3 labelled", 1, "")
    tab.press("u")
    assert [(row["score"], row["note"]) for row in table(tab.download())] == [("pass", "why"), ("pass", ""), ("", "")]


def test_two_tabs_lose_nothing(tab, tmp_path):
    page = page_of(tmp_path, answers(4))
    tab.open(page).press("p")
    second = tab.another().open(page)
    second.wait_for("#progress", "1 of 4")
    second.type("fff")
    tab.wait_for("#progress", "4 of 4")
    assert list(labels_in(tab.download()).values()) == ["pass", "fail", "fail", "fail"]


def test_undo_leaves_what_another_tab_has_changed_since(tab, tmp_path):
    page = page_of(tmp_path, answers(3))
    second = tab.another().open(page)
    tab.open(page).press("p")
    second.wait_for("#progress", "1 of 3")
    second.type("ff")
    tab.wait_for("#progress", "2 of 3")
    tab.press("u")
    assert list(labels_in(tab.download()).values()) == ["fail", "fail"]


def test_a_larger_sample_keeps_the_work(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(30), n=5)).type("pfpfp")
    before = labels_in(tab.download())
    tab.open(page_of(tmp_path, answers(30), n=20))
    assert (tab.text("#progress"), labels_in(tab.download())) == ("5 of 20 labelled", before)


def test_skipped_answers_come_round_and_an_unfinished_download_says_so(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(14)))
    tab.press(*("ArrowRight" if item in (3, 12) else "p" for item in range(1, 15)))
    assert (tab.item, tab.text("#skipped")) == (3, " · 2 skipped")
    assert len(labels_in(tab.download())) == 12
    assert "2 answers still to label" in tab.text("#notice")
    tab.press("ArrowRight")
    assert tab.item == 12
    tab.press("ArrowRight", "f")
    assert tab.item == 12
    tab.press("f")
    assert [n for n, label in enumerate(labels_in(tab.download()).values(), 1) if label == "fail"] == [3, 12]


def test_the_list_gives_each_state_and_jumps_and_undo_goes_back_in_turn(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(4)))
    tab.press("p", "c", "x", "Enter", "ArrowRight", "l", "p")
    assert tab.texts("#rows button") == ["1 ✓ labelled", "2 skipped · note", "3 to do", "4 to do"]
    tab.press("ArrowLeft", "ArrowLeft", "Enter")
    assert tab.item == 1
    tab.press("f", "u")
    assert (tab.item, tab.text("#choices [aria-pressed=true] b")) == (1, "pass")
    tab.press("u")
    assert tab.text("#progress") == "0 of 4 labelled"


def test_a_typed_number_is_kept_however_the_box_is_left(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(5, 1.5, UP_TO_TWO)))
    tab.type("1.5")
    tab.click(".answer .body")
    assert (tab.text("#progress"), tab.item) == ("1 of 5 labelled", 1)
    tab.press("ArrowRight", "2", "5", "ArrowLeft", "ArrowLeft", ".")
    assert (tab.item, tab.of("#entry", "it.value")) == (2, ".25")
    tab.click("#skip")
    tab.type("7")
    tab.click("#skip")
    assert '"7" is not on the scale' in tab.text("#status")
    tab.click(".answer .body")
    tab.type("0,5")
    assert [row["score"] for row in table(tab.download())] == ["1.5", "0.25", "", "0.5", ""]


def test_a_note_stays_on_its_answer_and_its_letters_are_no_keys(tab, tmp_path):
    given, note = answers(3), '=pfx, "dé"'
    tab.open(page_of(tmp_path, given))
    first = tab.answer
    tab.type(f"c{note}")
    tab.click(SECOND_CHOICE)
    assert tab.of("#note", "it.value") == ""
    tab.type("cno label")
    tab.reload()
    path = tab.download()
    assert [(row["score"], row["note"].strip()) for row in table(path)] == [("fail", note), ("", "no label"), ("", "")]
    assert labels_in(path) == {first: "fail"}
    audit = audit_judge(human=path, **given)
    assert (audit.judges[0].criteria[0].counts.labelled, audit.notes) == (1, [])


@pytest.mark.parametrize("names", [["id"], ["ID", "good"], ["note", "Rater"], ["score", "criterion"], ["output"]])
def test_a_criterion_named_as_a_column_reads_back(chromium_tab, tmp_path, names):
    criteria = [{"name": name, "question": f"Is its {name} right?", "scale": BINARY} for name in names]
    given = answers(2, asked={"name": "test", "criteria": criteria})
    given["scores"] = [row | {"criterion": name} for row in given["scores"] for name in names]
    chromium_tab.open(page_of(tmp_path, given, n=2)).type("cwhy\n" + "pp" * len(names))
    audit = audit_judge(human=chromium_tab.download(), **given)
    results = [(each.counts.labelled, each.agreement.accuracy.value) for each in audit.judges[0].criteria]
    assert results == [(2, 1)] * len(names)


def test_a_label_with_a_comma_between_digits_reads_back(chromium_tab, tmp_path):
    given = answers(2, "other", rubric({"type": "nominal", "labels": ["3,5", "other"]}))
    chromium_tab.open(page_of(tmp_path, given)).type("12")
    path = chromium_tab.download()
    assert list(labels_in(path).values()) == ["3,5", "other"]
    assert audit_judge(human=path, **given).judges[0].criteria[0].agreement.accuracy.value == 0.5


def page_with_earlier(folder, monkeypatch, label):
    def write(to, sheet, name):
        first = replace(sheet.rows[0], labels={"score": label}, note="earlier")
        write_label_page(to, replace(sheet, rows=(first, *sheet.rows[1:])), name)

    monkeypatch.setattr(sheet_file, "write_label_page", write)
    return page_of(folder, answers(2))


def test_earlier_labels_are_filled_in_and_can_be_cleared(tab, tmp_path, monkeypatch):
    tab.open(page_with_earlier(tmp_path, monkeypatch, "fail"))
    assert (tab.text("#progress"), tab.item) == ("1 of 2 labelled", 2)
    assert [(row["score"], row["note"]) for row in table(tab.download())] == [("fail", "earlier"), ("", "")]
    tab.press("ArrowLeft", "x")
    tab.reload()
    assert tab.text("#progress") == "0 of 2 labelled"


@pytest.mark.parametrize(("downloaded", "stands"), [(True, "fail"), (False, "pass")])
def test_a_later_sheet_overrules_only_what_was_downloaded(chromium_tab, tmp_path, monkeypatch, downloaded, stands):
    chromium_tab.open(page_of(tmp_path, answers(2))).press("p")
    if downloaded:
        chromium_tab.download()
    chromium_tab.open(page_with_earlier(tmp_path, monkeypatch, "fail"))
    assert list(labels_in(chromium_tab.download()).values()) == [stands]


def test_the_first_version_s_work_is_offered_and_left_in_place(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(3)))
    # The first version's keys had no seal.
    keys = [row["sheet_key"].partition(".judgeaudit-seal-")[0] for row in table(tmp_path / "sheet.csv")]
    store = f"judgeaudit-labels-{digest([None, {'score': BINARY}, ['Good?'], keys])}"
    work = json.dumps({"labels": {"0": "fail", "2": "fail"}, "step": 1})
    tab.run("localStorage.setItem(arguments[0], arguments[1])", store, work)
    tab.reload()
    tab.press("p")
    tab.click("#take-older")
    assert (list(labels_in(tab.download()).values()), tab.text("#older")) == (["pass", "fail"], "")
    assert tab.run("return localStorage.getItem(arguments[0])", store) == work


def test_where_the_browser_keeps_nothing_it_says_so_and_the_download_is_whole(chromium_tab, tmp_path):
    tab = chromium_tab.open(page_of(tmp_path, answers(3)))
    tab.run("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }")
    tab.type("pf")
    assert ("will not keep" in tab.text("#trouble"), tab.warns_before_leaving()) == (True, True)
    assert list(labels_in(tab.download()).values()) == ["pass", "fail"]
    assert not tab.warns_before_leaving()


@pytest.mark.parametrize(("apart", "labels"), [(330, 6), (150, 1)])
def test_steady_clicks_each_count_though_the_system_calls_them_one_multiple_click(
    chromium_tab, tmp_path, apart, labels
):
    tab = chromium_tab.open(page_of(tmp_path, answers(8)))
    tab.page.hover(FIRST_CHOICE)
    for number in range(1, 7):
        tab.run("clock += arguments[0]", apart)
        tab.page.mouse.down(click_count=number)
        tab.page.mouse.up(click_count=number)
    assert tab.text("#progress") == f"{labels} of 8 labelled"


def test_one_press_skips_every_criterion_of_an_answer_and_a_reload_remembers_it(tab, tmp_path):
    given = answers(4) | {"rubric": None}
    given["scores"] = [{"id": row["id"]} | dict.fromkeys("xyz", "pass") for row in given["scores"]]
    tab.open(page_of(tmp_path, given)).press("s")
    tab.tap("#next-answer")
    assert (tab.item, tab.text("#skipped")) == (3, " · 2 skipped")
    tab.reload()
    assert tab.text("#skipped") == " · 2 skipped"
    tab.type("ppp")
    assert (tab.text("#progress"), tab.text("#skipped")) == ("1 of 4 labelled", " · 1 skipped")
